; flags: --mcpu=gfx906
k:
.amdhsa_kernel k
    .amdhsa_next_free_vgpr 1
    .amdhsa_next_free_sgpr 1
    .amdhsa_reserve_xnack_mask 0
.end_amdhsa_kernel
.amdhsa_kernel misspelled
    .amdhsa_next_free_vgprs 1
    .amdhsa_next_free_sgpr 1
.end_amdhsa_kernel
.amdhsa_kernel incomplete
    .amdhsa_next_free_vgpr 1
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k            ; lacks .vgpr_count
    .symbol: k.kd
    .kernarg_segment_size: 0
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: wide
    .sgpr_count: 1
    .max_flat_workgroup_size: 64
.end_amdgpu_metadata
