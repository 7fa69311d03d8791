; flags: -mcpu=gfx900
.data
.irp test, if, ifne, ifeq, ifgt, ifge, iflt, ifle
.irp value, -1, 0, 1
    .\test \value
        .byte 1
    .else
        .byte 0
    .endif
.endr
.endr
defined = 0
.irp name, defined, missing, .amdgcn.next_free_vgpr, .option.machine_version_major
    .ifdef \name
        .byte 2
    .endif
    .ifnotdef \name
        .byte 3
    .endif
.endr
.ifb
    .byte 4
.endif
.ifnb x
    .byte 5
.endif
.ifc a b, a b
    .byte 6
.endif
.ifnc a,A
    .byte 7
.endif
.ifeqs "a", "a"
    .byte 8
.endif
.IF 0
    not assembled
    .if missing
    .else
        .error "nor this"
    .endif
.elseif 1
    .byte 9
.elseif missing
.else
    .err
.ENDIF
start: .long 0
end:
.if end - start == 4
    .byte 10
.endif

; A name counts as defined once it has a value or an address.
waiting = elsewhere
.comm allocated_later, 4
.irp name, waiting, allocated_later, .text
    .ifdef \name
        .ascii "\name"
    .endif
.endr
.end
nor this
