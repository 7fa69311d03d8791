#define EMPTY
#define STR(...) #__VA_ARGS__
#define XSTR(...) STR(__VA_ARGS__)
#define CAT(a, b) a ## b
#define XCAT(a, b) CAT(a, b)
#define WIDTH 4
#define self self + 1
#define ping(x) x pong
#define pong(x) x ping
#define TWICE(f, x) f(f(x))
#define INC(x) (x + 1)
#define OPEN INC(
#define LATER(f) f EMPTY
#define AGAIN(...) __VA_ARGS__
self ping(1)(2)(3) TWICE(INC, WIDTH) OPEN 2) INC
LATER(INC)(1) AGAIN(LATER(INC)(1)) AGAIN(self) AGAIN(INC)(5)
CAT(v, WIDTH) XCAT(v, WIDTH) CAT(WID, TH) CAT(, WIDTH) CAT(WIDTH,) CAT(1, .5e) CAT(<, <) CAT(a b, c d)
STR(WIDTH) XSTR(WIDTH) STR() STR( a ,  b ) XSTR(a EMPTY b) XSTR(INC( EMPTY )) STR(a
  b)
#define THREE(a, b, c) [a ## b ## c]
THREE(1,2,3) THREE(,2,3) THREE(1,,3) THREE(1,2,) THREE(,,3) THREE(,,)
#define LIST(first, rest...) .long first , ## rest
LIST(1)
LIST(1, 2, WIDTH)
#define ONLY(...) f(0, ## __VA_ARGS__)
ONLY() ONLY(1) ONLY(,)
#define OPT(a, ...) a __VA_OPT__(: __VA_ARGS__ a ## a) #__VA_OPT__(a  b) x ## __VA_OPT__(y)
OPT(p) OPT(p, EMPTY) OPT(p, q, r)
#define COUNT(...) PICK(__VA_ARGS__, 3, 2, 1, 0)
#define PICK(a, b, c, n, ...) n
COUNT(a) COUNT(a, (b, c)) COUNT(a, b, c)
#define NONE() none
NONE() NONE( ) NONE
#define UNIQUE XCAT(.Llabel, __COUNTER__)
#define BOTH(x) x x
UNIQUE UNIQUE BOTH(__COUNTER__) __COUNTER__
#define HERE(x) x __LINE__
HERE(
__LINE__
)
INC(
#if WIDTH == 4
four
#else
other
#endif
)
#define GLUED v ## 1
GLUED
#define VREG(n) v[n:n+WIDTH-1]
    global_load_dwordx4 VREG(8), v0, s[0:1] offset:WIDTH*4
.macro step n
1:  s_cbranch_scc1 1f ; WIDTH
.Lx\@: s_nop \n+WIDTH
.endm
#pragma push_macro("WIDTH")
#undef WIDTH
WIDTH
#pragma pop_macro("WIDTH")
WIDTH
.amdgpu_metadata
amdhsa.kernels:
  - .name:    two  words
	.size: WIDTH
    # a comment
.end_amdgpu_metadata
