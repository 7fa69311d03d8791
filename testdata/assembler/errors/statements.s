; flags: --mcpu=gfx900 --error-limit=0
.globle main
.byte 256
.long 1 2
.long (1 + 2
.ascii "open
.ascii "\q"
.long 1 # comment
.long 12abc
.balign 3
.section .x, "aq"
.type main, @fuction
.long table@rel32@low
.long 3b
twice:
twice:
.set broken, 1 +
.long broken
.if broken
.else
    neither branch is read
.endif
tile_size = 4
.rept tile_sise
.endr
.long 1 / (tile_size - 4)
.long .Lnowhere
.byte twice
circle = circle_two
circle_two = circle
.endif
.bss
.long 1
.if 1
