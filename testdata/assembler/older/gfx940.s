; flags: --mcpu=gfx940 --code-object-version=4
; llvm-16: -mcpu=gfx940 --amdhsa-code-object-version=4
    global_load_dword v0, v[2:3], off sc0 sc1
.amdgpu_metadata
tuning: { Batched: True, Transposed: off, Name: Maybe }
amdhsa.version: [1, 1]
amdhsa.kernels: []
.end_amdgpu_metadata
