// Branches to every kind of place.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"

.globl first
.protected first
.type first,@function
first:
    s_cbranch_execz .Lnear
    s_branch .Lelsewhere
.Lnear:
    s_nop 0
    s_cbranch_scc1 named
    s_branch 100
    s_branch -100
    s_call_b64 s[4:5], second
    s_cbranch_scc0 Upper
named:
    s_branch .Lzeros
    .long 0, 0
.Lzeros:
    .long 0, 0, 0
    s_endpgm

.type second,@function
second:
    s_nop 0
.Lelsewhere:
    s_branch first

.type Upper,@function
Upper:
    s_endpgm

.section .text.loop,"ax"
.Lagain:
    s_branch .Lagain
