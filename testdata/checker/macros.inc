; What every case of the checker can use.
.macro function
    .type f,@function
f:
.endm

.macro begin
    .text
    .p2align 8
    .type k,@function
k:
.endm

.macro launch vgprs=8, sgprs=8, more:vararg
    .rodata
    .p2align 6
    .amdhsa_kernel k
        .amdhsa_next_free_vgpr \vgprs
        .amdhsa_next_free_sgpr \sgprs
        \more
    .end_amdhsa_kernel
.endm

.macro end arguments:vararg
    s_endpgm
    launch \arguments
.endm

.macro describe symbol=k.kd, lds=0, scratch=0, bytes=16, lanes=64, vgprs=8, sgprs=8, second=8
    .amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: \symbol, .group_segment_fixed_size: \lds, .private_segment_fixed_size: \scratch,
     .kernarg_segment_size: \bytes, .kernarg_segment_align: 8, .wavefront_size: \lanes, .vgpr_count: \vgprs,
     .sgpr_count: \sgprs, .max_flat_workgroup_size: 256,
     .args: [{.name: in, .offset: 0, .size: 8, .value_kind: by_value},
             {.name: out, .offset: \second, .size: 8, .value_kind: by_value}]}
    .end_amdgpu_metadata
.endm
