; flags: --mcpu=gfx1100
; What LLVM 23 and 24 added to the language.
.amdgcn_target "amdgpu11.00-amd-amdhsa-unknown-gfx1100"

.cfi_sections .debug_frame
.globl caller
caller:
    .cfi_startproc
    .cfi_llvm_register_pair 16, 62, 32, 5, 33
    .cfi_llvm_vector_registers 16, 2600, 1, 32
    .cfi_llvm_vector_registers 17, 2600, 0, 32, 2601, 40, 32
    v_mul_lo_u32 v2, v26, s8
    .cfi_llvm_vector_offset 2600, 32, 17, 64, 768
    .cfi_llvm_vector_register_mask 2600, 3072, 32, 1, 32
    s_nop 0
    .cfi_endproc

.prefalign 6, .Lshort_end, nop
short:
    .fill 3, 4, 0xbf800001
.Lshort_end:
.prefalign 5, .Llong_end, 0xee
long:
    .fill 40, 4, 0xbf800002
.Llong_end:

.data
.long min(3, -1, 2), instprefsize(.Llong_end - long), instprefsize(100000)
.long occupancy(10, 4, 256, 9, 800, 16, 0, 0, 60), occupancy(10, 4, 256, 10, 800, 16, 16, 90, 0)

.amdgpu_info short
    .amdgpu_typeid "vi"
    .amdgpu_call caller
.end_amdgpu_info
.amdgpu_info caller
    .amdgpu_typeid "vi"
    .amdgpu_indirect_call "xy"
    .amdgpu_call short
    .amdgpu_use tile
    .amdgpu_num_vgpr 27
    .amdgpu_num_sgpr 9
    .amdgpu_flags 3
.end_amdgpu_info
.amdgpu_info long
    .amdgpu_num_agpr 2
    .amdgpu_private_segment_size 16
    .amdgpu_typeid ""
.end_amdgpu_info
