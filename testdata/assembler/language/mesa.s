; flags: -triple=amdgcn-mesa-mesa3d -mcpu=gfx803
.amdgpu_hsa_kernel main
main:
.amd_kernel_code_t
    workitem_vgpr_count = registers
.end_amd_kernel_code_t
    s_mov_b32 s0, SCRATCH_RSRC_DWORD0
registers = 4
