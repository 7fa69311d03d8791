// fill(global int *out): each work-item of one workgroup stores VALUE. For gfx900 to gfx908.
	.include "value.inc"

	.text
	.globl	fill
	.p2align 8
	.type	fill,@function
fill:
	s_load_dwordx2 s[0:1], s[0:1], 0
	v_lshlrev_b32 v0, 2, v0
	v_mov_b32 v1, VALUE
	s_waitcnt lgkmcnt(0)
	global_store_dword v0, v1, s[0:1]
	s_endpgm
	.size	fill, .-fill

	.rodata
	.p2align 6
	.amdhsa_kernel fill
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_kernarg_size 8
		.amdhsa_next_free_vgpr 2
		.amdhsa_next_free_sgpr 2
	.end_amdhsa_kernel

	.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: fill
    .symbol: fill.kd
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 2
    .max_flat_workgroup_size: 256
    .args:
      - {.name: out, .size: 8, .offset: 0, .value_kind: global_buffer, .address_space: global}
...
	.end_amdgpu_metadata
