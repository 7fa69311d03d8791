; flags: --mcpu=gfx900
# 1 "kernel.S"
# an ordinary comment
# 40 "include/helpers.h" 1
.byte 1

.byte 1000
# 7 "kernel.S" 2
.warning "check this"
