; flags: -mcpu=gfx90a
.data
.quad 1+2&4, 1|2<<1, 1+1==2, 2*3%4, -8>>1, -7/2, -7%2, 5!1, !5, ~0, 1<2, 2<>2, 3>=3, 2&&3, 0||0, 1||0&&0
.quad 0b101, 017, 0x1F, 10U, 10ULL, 'a', '\n', ';', 1.5, .5, [1+2]*3, 0xffffffffffffffff
.long max(1, 5, 3), or(1, 4), alignto(5, 4), totalnumvgprs(3, 5), extrasgprs(1, 0, 1), occupancy(8, 8, 512, 8, 8, 90, 100)
; A use before any assignment takes the first one.
.long early, chained
early = 1
early = 2
chained = later + early
early = 3
later = 10
later = 20
.long chained, early
.equiv once, 7
.equ "with space", once * 2
.long "with space"
1: .long 1f - 1b
1: .long 1f - 1b, . - 1b
1:
.long .amdgcn.gfx_generation_number, .amdgcn.gfx_generation_minor, .amdgcn.gfx_generation_stepping, UC_VERSION_W64_BIT
