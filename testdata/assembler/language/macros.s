; flags: -mcpu=gfx900 --defsym=GIVEN=0x10
.data
.macro show a, b=2 c:vararg
    .ascii "[\a][\b][\c]\@,\+;"
.endm
show 1 2 3
show 1 + 2 3 , 4 ,5
show 1 -2 (3, 4)
show v[0 : 1] x
show a,,b
show b=1, a=2
show a == 3
show 7 % 4
show "x y", ""
show !x ~y, - 1
.macro .dotted name:req
    \name\()_end = GIVEN
.endm
.dotted region
.macro countdown n
    .if \n == 0
        .exitm
    .endif
    .byte \n
    countdown (\n-1)
.endm
countdown 3
.macro define name, value
    .macro \name extra
        .byte \value + \extra
    .endm
.endm
define five 5
five 1
.purgem five
define five 6
five 1
i = 0
.rept 3
    .rept 2
        .byte i
        i = i + 1
    .endr
.endr
.rept 2
    .byte \+
.endr
.rept 0
    never
.endr
.irp x, 1, 2 3
    .irpc y, 45
        .byte \x\y
    .endr
.endr
.altmacro
.macro pasted a b
    .ascii "a \b a&b ab"
.endm
pasted <x, !>y>, %GIVEN+2
.noaltmacro
.macro label
label\@: .long label\@ - label_base /* a comment
    over two lines */ + 1
.endm
label_base: label
label

; A comment that comes out of quotes is a comment, and a lone dot joins its neighbours.
.noaltmacro
.macro as_statement text
    \text
.endm
as_statement ".byte 1 ; one"
as_statement ".byte /* three */ 2 // two"
.macro as_text text
    .ascii "\text"
.endm
as_text a . b
commented: # a label may stand before this kind too
