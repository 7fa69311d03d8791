; flags: -mcpu=gfx900
.data
.byte -128, 255
.short -1, 0x1234
.2byte 1
.value 2
.int 3
.4byte 4
.8byte 5
.dc.b 1
.dc.w 2
.dc.l 3
.octa 0x0102030405060708090a0b0c0d0e0f10
.ascii "a;b//c" "\x41\101\t\"\\", "/* */"
.asciz "", "z"
.float 1.5, -0.0, 1e-3, inf, 3, inf, -nan, 0x1.8p1, 0x1.000001p0, 0x1.000003p0, 0x1p-149
.double 0.1, -2.5e-310, 0x1.fffffffffffff8p0
.uleb128 0, 127, 128, last - first
.sleb128 -1, 63, 64, -65, first - last
first:
.zero 3
.space 2, 0xee
.skip 1
.ds.l 1
.dcb.w 2, 0x1122
.fill 2, 3, 0x010203
.fill 1, 8, 0x11223344
.fill size, 2, 7
.balign 16, 0xaa
.byte 1
.p2align 4, , 2
.byte 1
.p2alignw 3, 0x1234
.org first + 140, 0x55
. = . + 2
last:
size = 3
.rodata
.byte 1
.subsection 2
.p2align 2
second: .byte 2, second - middle
.pushsection .rodata, 1
middle: .byte 3
.popsection
.byte 4
.rodata
.byte 5
.previous
.byte 6
.bss
.zero 1000000
.p2align 5
.long 0

.data
.base64 "QUJD", "QQ=="
.version "1.0"
.section .first, "aG", @progbits, 7, comdat
.section .joined, "a?", @progbits
.section .options, "e", @llvm_linker_options
