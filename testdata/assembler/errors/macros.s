; flags: --mcpu=gfx900
.include "macros.inc"
.macro outer value
    .rept 3
        byte_of \value
    .endr
.endm
outer 300
static_assert 1 > 2
static_assert 3 > 4
byte_of
byte_of 1, 2
byte_of valu=1
.macro outer
.endm
.macro labelled
again:
.endm
labelled
labelled
.altmacro
.macro sized size
    .set size, \size
.endm
sized 4
