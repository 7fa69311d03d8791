.macro byte_of value:req
    .byte \value
.endm
.macro static_assert condition
    .if !(\condition)
        .error "\condition does not hold"
    .endif
.endm
