; flags: --allow sgpr-count
; llvm-16: -mcpu=gfx803 --amdhsa-code-object-version=2
.hsa_code_object_version 2, 1
.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
.amd_amdgpu_isa "amdgcn-amd-amdhsa--gfx803"
.amdgpu_hsa_kernel k
k:
    .amd_kernel_code_t
        granulated_workitem_vgpr_count = (8 - 1) / 4
        enable_sgpr_kernarg_segment_ptr = 1
    .end_amd_kernel_code_t
    v_mov_b32 v7, s3
    .long .kernel.vgpr_count, .kernel.sgpr_count, .option.machine_version_stepping
.amd_amdgpu_hsa_metadata
Version: [1, 0]
Kernels:
  - Name: k
    SymbolName: k@kd
    Args:
      - { Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global }
.end_amd_amdgpu_hsa_metadata
