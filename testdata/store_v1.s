; Code object v1: stores 42 where the first argument points, beside one variable of each kind.

.hsa_code_object_version 1, 0
.hsa_code_object_isa 7, 0, 0, "AMD", "AMDGPU"

.hsatext
.p2align 8
.globl store
.amdgpu_hsa_kernel store
store:
    .amd_kernel_code_t
        enable_sgpr_kernarg_segment_ptr = 1
        is_ptr64 = 1
        compute_pgm_rsrc1_vgprs = 0
        compute_pgm_rsrc1_sgprs = 0
        compute_pgm_rsrc2_user_sgpr = 2
        kernarg_segment_byte_size = 8
        wavefront_sgpr_count = 2
        workitem_vgpr_count = 3
    .end_amd_kernel_code_t
    s_load_dwordx2 s[0:1], s[0:1], 0
    v_mov_b32 v2, 42
    s_waitcnt lgkmcnt(0)
    v_mov_b32 v0, s0
    v_mov_b32 v1, s1
    flat_store_dword v[0:1], v2
    s_endpgm
.size store, . - store

.hsadata_global_program
.p2align 3
.amdgpu_hsa_program_global table_address
table_address:
    .quad table
.size table_address, 8

.hsadata_global_agent
.p2align 2
.amdgpu_hsa_module_global counter
counter:
    .long 0
.size counter, 4

.hsarodata_readonly_agent
.p2align 2
.amdgpu_hsa_program_global table
table:
    .long 1, 2, 3, 4
.size table, 16
