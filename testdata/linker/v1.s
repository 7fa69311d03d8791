// Code object v1 with something in each of its four segments.
	.hsa_code_object_version 1,0
	.hsa_code_object_isa 8,0,3,"AMD","AMDGPU"

	.hsatext
	.p2align 8
	.globl	kernel
	.amdgpu_hsa_kernel kernel
kernel:
	.amd_kernel_code_t
		wavefront_sgpr_count = 8
	.end_amd_kernel_code_t
	s_mov_b32 s0, table@abs32@lo
	s_mov_b32 s1, table@abs32@hi
	s_endpgm

	.hsadata_global_program
	.long	0
	.amdgpu_hsa_program_global total
total:
	.long	1

	.hsadata_global_agent
	.p2align 3
	.amdgpu_hsa_module_global addresses
addresses:
	.quad	total + 4, label

	.hsarodata_readonly_agent
	.amdgpu_hsa_program_global table
table:
	.long	2, 3
label:
	.long	4
