; flags: -mcpu=gfx900
.file "symbols.c"
.ident "first"
.ident "second"
.amdgpu_lds shared, 16, 8
.comm common, 8, 4
.local private
.comm private, 8, 3
.lcomm small, 3
.weak maybe
.protected elsewhere
.weakref reference, target
.globl function
.hidden function
.type function, @function
function: .long 0
.size function, .Lend - function
.Lend:
alias = function
.globl inside
inside = function + 2
.data
local: .long reference, local + 1, function, inside + 1, alias, function - ., elsewhere@rel32@lo + 4
.long .rodata.str1.1 + 1, .text
.quad .Lend, maybe, elsewhere - local, .Lsecond, .Lsecond + 1
.reloc local, R_AMDGPU_NONE, common
.reloc 4, R_AMDGPU_ABS32_HI, maybe + 8
.section .rodata.str1.1, "aMS", @progbits, 1
.asciz "a"
.Lsecond: .asciz "b"
.section .text.function, "axG", @progbits, function, comdat
.pushsection .old, "aw"
.section .older, #alloc, #write
.byte 1
.section .note.custom
.previous
.byte 2
.popsection
.byte 3
.section .twin, "a", @progbits, unique, 1
.section .twin, "a", @progbits, unique, 2
.section .init_array
.section .order, "ao", @progbits, local
.addrsig
.addrsig_sym function

.data
becomes_label = 1
.long becomes_label
becomes_label:
.weakref unused_alias, never_listed
.long (outside + 4)@rel32@lo, outside - 8 @abs32@hi
.no_dead_strip kept
.type typed_alias, @object
typed_alias = function
.text
same: s_mov_b32 s0, same - same
