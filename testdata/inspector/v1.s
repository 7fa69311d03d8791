	.hsa_code_object_version 1, 0
	.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"

	.hsatext
	.globl count
	.p2align 8
	.amdgpu_hsa_kernel count
count:
	.amd_kernel_code_t
		compute_pgm_rsrc1_vgprs = 7
		compute_pgm_rsrc2_user_sgpr = 2
		enable_sgpr_kernarg_segment_ptr = 1
		workgroup_group_segment_byte_size = 128
	.end_amd_kernel_code_t
.Lagain:
	s_sub_u32 s0, s0, 1
	s_cbranch_scc0 .Lagain
	s_endpgm

	.hsadata_global_program
	.p2align 3
	.amdgpu_hsa_program_global total
total:
	.quad limit

	.hsarodata_readonly_agent
	.amdgpu_hsa_module_global limit
limit:
	.long 100
