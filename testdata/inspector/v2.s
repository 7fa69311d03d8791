	.hsa_code_object_version 2, 1
	.hsa_code_object_isa 9, 0, 0, "AMD", "AMDGPU"

	.text
	.globl count
	.p2align 8
	.amdgpu_hsa_kernel count
count:
	.amd_kernel_code_t
		wavefront_sgpr_count = 12
		workitem_vgpr_count = 5
		kernarg_segment_byte_size = 16
	.end_amd_kernel_code_t
.Lagain:
	s_sub_u32 s0, s0, 1
	s_cbranch_scc0 .Lagain
	s_endpgm
	.size count, .-count

	.amd_amdgpu_hsa_metadata
Version: [1, 0]
Kernels:
  - Name: count
    SymbolName: count@kd
    Args:
      - {Name: n, Size: 4, Align: 4, ValueKind: ByValue}
      - {Name: out, TypeName: int*, Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global}
	.end_amd_amdgpu_hsa_metadata
