; flags:
; llvm-16: -mcpu=gfx908 -mattr=-xnack,+sramecc --amdhsa-code-object-version=3
.amdgcn_target "amdgcn-amd-amdhsa--gfx908+sram-ecc"
.globl k
k:
    v_dot4_i32_i8 v0, v1, v2, v3 op_sel:[0,0,0] op_sel_hi:[1,1,1]
    .p2align 4, 0           ; pads with s_nop
    s_endpgm
.rodata
.amdhsa_kernel k
    .amdhsa_next_free_vgpr 4
    .amdhsa_next_free_sgpr 9
    .amdhsa_reserve_xnack_mask 0
.end_amdhsa_kernel
