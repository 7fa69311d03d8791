// Needed only by library.s.
	.text
	.globl	helper
	.hidden	helper
	.p2align 2
	.type	helper,@function
helper:
	s_setpc_b64 s[30:31]
