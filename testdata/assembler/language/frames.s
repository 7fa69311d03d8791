; flags: -mcpu=gfx900
.cfi_sections .eh_frame, .debug_frame
.cfi_startproc
    .long 0
.cfi_def_cfa 64, 0
.cfi_llvm_def_aspace_cfa 64, 8, 6
.cfi_adjust_cfa_offset 16
.cfi_offset 40, 8
.cfi_offset 2600, 16
.cfi_offset 41, -8
.cfi_rel_offset 42, 32
    .zero 400
.cfi_remember_state
.cfi_register 16, 62
.cfi_undefined 33
.cfi_same_value 34
.cfi_escape 0x10, 0x10, 0x01, 0x30
.cfi_restore 40
.cfi_restore_state
.cfi_endproc
.cfi_startproc
    .long 0
.cfi_def_cfa_register 65
.cfi_endproc

.cfi_startproc
.cfi_register s30, v40
.cfi_undefined s70
.cfi_same_value exec
.cfi_endproc
