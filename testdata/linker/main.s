// A kernel that uses every kind of reference. The symbols that it lacks are in library.s and helper.s.
	.section .text.kernel,"ax",@progbits
	.globl	kernel
	.protected kernel
	.p2align 8
	.type	kernel,@function
kernel:
	.cfi_startproc
	s_getpc_b64 s[0:1]
	s_add_u32 s0, s0, shared_inline@rel32@lo+4
	s_addc_u32 s1, s1, shared_inline@rel32@hi+12
	s_add_u32 s2, s0, counter@gotpcrel32@lo+4
	s_addc_u32 s3, s1, counter@gotpcrel32@hi+12
	s_add_u32 s4, s0, own_data@gotpcrel+4
	s_add_u32 s5, s0, library_function@gotpcrel32@lo+4
	s_add_u32 s6, s0, .Lgreeting@rel32@lo+4
	s_add_u32 s7, s0, .Lone@rel32@lo+4
	s_add_u32 s8, s0, optional@gotpcrel32@lo+4
	s_add_u32 s9, s0, pointers@rel32@lo+4
	s_cbranch_scc1 cold_path
	s_endpgm
	.cfi_endproc
	.size	kernel, .-kernel

	.section .text.cold,"ax",@progbits
	.p2align 2
cold_path:
	s_endpgm

	.section .text.unused,"ax",@progbits
	.p2align 2
	.type	unused,@function
unused:
	.cfi_startproc
	s_add_u32 s6, s0, .Lfarewell@rel32@lo+4
	s_endpgm
	.cfi_endproc

	.section .text.shared_inline,"axG",@progbits,shared_inline,comdat
	.weak	shared_inline
	.hidden	shared_inline
	.p2align 2
	.type	shared_inline,@function
shared_inline:
	s_mov_b32 s0, 1
	s_setpc_b64 s[30:31]

	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_next_free_vgpr 1
		.amdhsa_next_free_sgpr 32
	.end_amdhsa_kernel

	.section .rodata.str1.1,"aMS",@progbits,1
.Lgreeting:
	.asciz	"hello"
.Lfarewell:
	.asciz	"goodbye"
.Lname:
	.asciz	"in both files"

	.section .rodata.cst8,"aM",@progbits,8
	.p2align 3
.Lone:
	.quad	0x3ff0000000000000
	.quad	0x4000000000000000

	.data
	.p2align 3
own_data:
	.long	7, 8
	.weak	overridden
	.type	overridden,@object
overridden:
	.long	1

	.section .data.rel.ro,"aw",@progbits
	.p2align 3
pointers:
	.quad	own_data + 4, counter + 8, overridden, .Lname, .Lname + 3, scratch
	.quad	__init_array_start, __init_array_end, __start_registry, __stop_registry
	.quad	kernel - .
	.long	cold_path - .

	.section registry,"aw",@progbits
	.long	1

	.section .init_array,"aw",@init_array
	.p2align 3
	.quad	cold_path

	.weak	optional
	.hidden	optional
	.comm	scratch, 16, 2

	.section .debug_info,"",@progbits
	.quad	kernel, unused
	.long	.Ldebug_name
	.section .debug_str,"MS",@progbits,1
	.asciz	"first"
.Ldebug_name:
	.asciz	"kernel"
