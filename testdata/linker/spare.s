// Needed by nothing but a weak reference, which takes no member from an archive. It has no code.
	.data
	.globl	optional, spare
	.type	optional,@object
	.type	spare,@object
optional:
	.long	3
spare:
	.quad	_end, _etext, _edata, __ehdr_start, __fini_array_end
	.protected _end, _etext, _edata
