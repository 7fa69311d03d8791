#define TWO 2
#define IS(x) defined x
#if 1 + TWO * 3 == 7 && (1 + 2) * 3 == 9 && 7 / 2 == 3 && -7 % 2 == -1 && 10 - 3 - 2 == 5
arithmetic
#endif
#if -1 < 0 && -1 > 0u && (1 ? -1 : 0u) > 0 && -1 >> 63 == -1 && ~0u >> 63 == 1 && 0xffffffffffffffff > 0
signs
#endif
#if 010 == 8 && 0b11 == 3 && 0X1fUL == 31 && 'a' == 97 && '\n' == 10 && '\377' < 0 && '\x41' == 65 && L'a' == 97
literals
#endif
#if (0 && 1 / 0) || (1 || 1 % 0) && (0 ? 1 / 0 : 2) == 2
lazy
#endif
#if (1 ? 2 : 0 ? 3 : 4) == 2 && (0 ? 1 : 0 ? 3 : 4) == 4 && (1 ? 0 ? 5 : 6 : 7) == 6 && (1 | 2 ^ 3 & 4) == 3
choices
#endif
#if defined TWO && defined(TWO) && !defined THREE && !THREE && !true && defined __has_include
names
#endif
#if 0
  it's skipped /* and no comment
  skipped, with /* a comment
#endif
  */
#  if 1 / 0
#  else
#    error no
#  endif
#elif TWO == 1
one
#elifndef TWO
none
#elifdef TWO
two
#elif 1 / 0
#else
#endif
#
#if defined(__gfx942__) && __GFX9__ && !defined __GFX10__ && __ASSEMBLER__ && !defined(__amdgcn_feature_xnack__)
.ascii __amdgcn_processor__
#endif
#line 100
__LINE__
#line TWO "other\\name.S"
__LINE__ __FILE__
