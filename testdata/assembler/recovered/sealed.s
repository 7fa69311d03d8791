; Recovered by gcn-objdump. To rebuild: gcn-as k.s -o k.o
	.gcn_recovered 0x33e9de77fac13e2f

	.amdhsa_code_object_version 6
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1200"

	.text
	.p2align 2
	v_s_exp_f16 s0, 1.0
	v_dot4_i32_iu8 v0, v1, v2, v3
	v_cmp_lt_i64_e32 vcc_lo, 0xffffff00, v[0:1]
	s_endpgm
