; flags: -mcpu=gfx90a
first = 4
start:
    v_add_f32 v[first], v[first+1], |v[first*2]|
    v_accvgpr_write_b32 acc[first], v0
    s_mov_b64 s[first:first+1], first - 5
middle:
    s_mov_b32 s0, middle - start
    s_getpc_b64 s[2:3]
    s_add_u32 s2, s2, table@rel32@lo+4
    s_addc_u32 s3, s3, table@rel32@hi+12
    s_add_u32 s2, s2, external@gotpcrel32@lo+4
    s_mov_b32 s0, table@abs32@hi
    s_mov_b32 s0, start
    s_mov_b32 s0, external
    s_mov_b32 s0, (.Lfar - start) & 0xffff
1:  s_cbranch_scc0 1b
    s_branch 1f
    s_branch global
    s_branch cold
.p2align 6
1:  s_nop 0
.globl global
global:
.Lfar: .long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr
.set .amdgcn.next_free_vgpr, 0
    v_mov_b32 v2, 0
.section .text.cold
cold: s_endpgm
.rodata
table: .long 1
.text
    v_mov_b32 v0, 0x1.8p1
    v_mov_b32 v0, -0X1.00000000000001P+0
