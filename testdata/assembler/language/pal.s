; flags: -triple=amdgcn--amdpal -mcpu=gfx900
.amd_amdgpu_isa "amdgcn-unknown-amdpal--gfx900"
.amd_amdgpu_pal_metadata 0x2e12, 0xac0040, 0x2e13, 0x80
main:
    s_mov_b32 s4, table@abs32@lo+4
    .long .kernel.sgpr_count
    .quad main + 8
