; flags: --mcpu=gfx900
.sett COUNT, 2
.macor load register
    v_mov_b32 v[\register], COUNT
.endm
.ifdeff COUNT
    load 1
.endiff
.amdhsa_kernl first
    .amdhsa_next_free_vgpr 2
    .amdhsa_next_free_sgpr 0
.end_amdhsa_kernel
.amdhsa_kernel never_closed
    .amdhsa_next_free_vgpr 2
.text
    s_endpgm
