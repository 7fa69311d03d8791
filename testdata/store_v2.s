; Code object v2: stores 42 where the first argument points.

.hsa_code_object_version 2, 1
.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"

.text
.p2align 8
.globl store
.amdgpu_hsa_kernel store
store:
    .amd_kernel_code_t
        enable_sgpr_kernarg_segment_ptr = 1
        is_ptr64 = 1
        granulated_workitem_vgpr_count = 0
        granulated_wavefront_sgpr_count = 0
        user_sgpr_count = 2
        kernarg_segment_byte_size = 8
        wavefront_sgpr_count = 2
        workitem_vgpr_count = 3
    .end_amd_kernel_code_t
    s_load_dwordx2 s[0:1], s[0:1], 0
    v_mov_b32 v2, 42
    s_waitcnt lgkmcnt(0)
    v_mov_b32 v0, s0
    v_mov_b32 v1, s1
    flat_store_dword v[0:1], v2
    s_endpgm
.size store, . - store

.amd_amdgpu_hsa_metadata
Version: [1, 0]
Kernels:
  - Name: store
    SymbolName: 'store@kd'
    Args:
      - { Name: out, Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global }
    CodeProps:
      KernargSegmentSize: 8
      KernargSegmentAlign: 8
      GroupSegmentFixedSize: 0
      PrivateSegmentFixedSize: 0
      WavefrontSize: 64
      NumSGPRs: 2
      NumVGPRs: 3
      MaxFlatWorkGroupSize: 256
.end_amd_amdgpu_hsa_metadata
