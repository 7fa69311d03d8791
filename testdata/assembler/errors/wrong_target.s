; flags: --mcpu=gfx900
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
