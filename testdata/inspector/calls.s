; Two kernels with every kind of reference that recovered source has to keep: branches, calls, a long jump,
; constant data, the global offset table and pointers in data.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack-"

	.text
	.p2align 2
	.type _Z6helperi, @function
_Z6helperi:
	v_add_u32 v0, 1, v0
	s_setpc_b64 s[30:31]
	.size _Z6helperi, .-_Z6helperi

	.globl _Z5scalePfi
	.protected _Z5scalePfi
	.p2align 8
	.type _Z5scalePfi, @function
_Z5scalePfi:
	s_load_dword s2, s[0:1], 0x8
	s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, table@rel32@lo+12
	s_addc_u32 s5, s5, table@rel32@hi+20
	s_getpc_b64 s[6:7]
	s_add_u32 s6, s6, _Z6helperi@rel32@lo+4
	s_addc_u32 s7, s7, _Z6helperi@rel32@hi+12
	s_waitcnt lgkmcnt(0)
.Lloop:
	s_cmp_eq_u32 s2, 0
	s_cbranch_scc1 .Ldone
	s_swappc_b64 s[30:31], s[6:7]
	s_sub_u32 s2, s2, 1
	s_branch .Lloop
.Ldone:
	s_endpgm
	.size _Z5scalePfi, .-_Z5scalePfi

	.globl far
	.p2align 8
	.type far, @function
far:
	s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, shared@gotpcrel32@lo+4
	s_addc_u32 s5, s5, shared@gotpcrel32@hi+12
	s_call_b64 s[30:31], subroutine
	s_getpc_b64 s[6:7]
.Lpc:
	s_add_u32 s6, s6, (.Lend-.Lpc)&0xffffffff
	s_addc_u32 s7, s7, (.Lend-.Lpc)>>32
	s_setpc_b64 s[6:7]
subroutine:
	v_mov_b32 v1, 7
	s_setpc_b64 s[30:31]
.Lend:
	v_mov_b32 v2, 9
	s_endpgm
	.size far, .-far

	.rodata
	.p2align 6
	.amdhsa_kernel _Z5scalePfi
		.amdhsa_group_segment_fixed_size 32768
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 1
		.amdhsa_next_free_sgpr 32
		.amdhsa_accum_offset 4
	.end_amdhsa_kernel
	.amdhsa_kernel far
		.amdhsa_next_free_vgpr 168
		.amdhsa_next_free_sgpr 32
		.amdhsa_accum_offset 40
	.end_amdhsa_kernel
	.type table, @object
table:
	.long 0x11111111, 0x22222222, 0x33333333, 0x44444444
	.size table, 16
	.asciz "a string; with \"quotes\"\n"

	.data
	.p2align 3
	.globl shared
	.type shared, @object
shared:
	.quad table+4, _Z6helperi, shared+8, imported
	.size shared, 32
	.weak imported

	.bss
	.type scratch, @object
scratch:
	.zero 100
	.size scratch, 100

	.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: _Z5scalePfi
    .symbol: _Z5scalePfi.kd
    .kernarg_segment_size: 12
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 32768
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 38
    .vgpr_count: 1
    .vgpr_spill_count: 2
    .sgpr_spill_count: 3
    .max_flat_workgroup_size: 256
    .args:
      - {.name: data, .type_name: float*, .size: 8, .offset: 0, .value_kind: global_buffer, .address_space: global}
      - {.name: count, .type_name: int, .size: 4, .offset: 8, .value_kind: by_value}
	.end_amdgpu_metadata
