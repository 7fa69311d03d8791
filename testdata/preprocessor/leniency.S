#define N 4
#define F(a,b) a + b
#define S(x) #x # y
#define P(a,b) a##b
#define E
#define H # foo
#define M(x) v_mov x; s_nop 0
# a comment N
#foo N
# 12 N
#!bang
	s_nop N ; it's N
	s_nop N ; it's N isn't N
  v_add N$ $N a$N .N N.x 1N 1.N 1e+N 0x1e+N \N \@ \()N @N
  a "N  N
  F(1,
    2) tail
next
  - .name:   N /* x
  y */ z
/* c */   lead N
S(a  "b\n" 'c') P(.,x) P(1,f) P(+,-) P(v,[) P(,) P(/,/) 
E x
  E x
H
-E- +E+ N.N F(.,x)F(1,2)x F(a,)b  E.x
M(1)
F
(1,2)
F
#define Z
(1,2)
a\
b N\
N c
x // foo \
y
u8"N" L'N' ''  N
__LINE__ __FILE__ __COUNTER__ __INCLUDE_LEVEL__ __BASE_FILE__ __FILE_NAME__
%:define Q 1
Q é N éN \u00e9N 1'000'N
#define I(x) x
I(.)text I(v)1 I(1)f I(1).0 I(a)I(b) I(<)< I(.)5 I(a).b I(-)> I(L)"x" I(:): I(1)+ I(1e)+ I(%)x I(#)# I(/)/ I(/)* I(&)= I($)a I(a)$ I(.).
#define LBL(x) .L##x: \n .L ## x##_y a.x
LBL(3)
#define W(x)   x  ;  y
W( a   b )
#define T(a,...) a __VA_OPT__(x,) ,##__VA_ARGS__
T(1) T(1,) T(1,2) T(1,E)
#define D$x 5
D
