; flags: --mcpu=gfx900 --code-object-version=4 --syntax=llvm-16
; llvm-16: -mcpu=gfx900 --amdhsa-code-object-version=4
.altmacro
size = 1
.macro sizes size
    .byte size, \size
.endm
sizes %1+1
