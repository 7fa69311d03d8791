// What main.s needs, and second copies of some things that it has.
	.text
	.globl	library_function
	.p2align 2
	.type	library_function,@function
library_function:
	.cfi_startproc
	s_add_u32 s0, s0, helper@rel32@lo+4
	s_add_u32 s0, s0, shared_inline@rel32@lo+4
	s_add_u32 s0, s0, .Lname@rel32@lo+4
	s_setpc_b64 s[30:31]
	.cfi_endproc
	.size	library_function, .-library_function

	.section .text.shared_inline,"axG",@progbits,shared_inline,comdat
	.weak	shared_inline
	.hidden	shared_inline
	.p2align 2
	.type	shared_inline,@function
shared_inline:
	s_mov_b32 s0, 2
	s_setpc_b64 s[30:31]

	.section .rodata.str1.1,"aMS",@progbits,1
.Lname:
	.asciz	"in both files"
	.section .rodata.str4.4,"aMS",@progbits,4
	.p2align 2
	.long	'w', 0, 'x', 'y', 0
	.section .rodata.cst8,"aM",@progbits,8
	.p2align 3
	.quad	0x4000000000000000

	.data
	.globl	overridden
	.type	overridden,@object
overridden:
	.long	2

	.section .bss.counter,"aw",@nobits
	.globl	counter
	.type	counter,@object
	.p2align 4
counter:
	.zero	32
	.size	counter, 32

	.section registry,"aw",@progbits
	.long	2

	.section .init_array.101,"aw",@init_array
	.p2align 3
	.quad	library_function
	.section .fini_array,"aw",@fini_array
	.p2align 3
	.quad	helper

	.comm	scratch, 64, 5

	.section .debug_str,"MS",@progbits,1
	.asciz	"kernel"
