; c[i] = a[i] + b[i] for i < count, in workgroups of 256.

.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"

.set WORKGROUP_SIZE, 256

; The hardware fills these in before the first instruction.
.set s_arguments, 0             ; s[0:1]: the address of the arguments
.set s_workgroup, 2
.set v_index, 0                 ; the work-item's number in its workgroup

.set s_count, 3
.set s_a, 4
.set s_b, 6
.set s_c, 8

.macro load_pointer register, offset
    s_load_dwordx2 s[\register:\register+1], s[s_arguments:s_arguments+1], \offset
.endm

.text
.globl vector_add
.p2align 8
.type vector_add, @function
vector_add:
    load_pointer s_a, 0
    load_pointer s_b, 8
    load_pointer s_c, 16
    s_load_dword s[s_count], s[s_arguments:s_arguments+1], 24
    s_mul_i32 s[s_workgroup], s[s_workgroup], WORKGROUP_SIZE
    v_add_u32 v[v_index], s[s_workgroup], v[v_index]
    s_waitcnt lgkmcnt(0)

    ; Turn off the lanes past the end.
    v_cmp_gt_u32 vcc, s[s_count], v[v_index]
    s_and_b64 exec, exec, vcc
    s_cbranch_execz .Ldone

    v_lshlrev_b32 v1, 2, v[v_index]
    global_load_dword v2, v1, s[s_a:s_a+1]
    global_load_dword v3, v1, s[s_b:s_b+1]
    s_waitcnt vmcnt(0)
    v_add_f32 v2, v2, v3
    global_store_dword v1, v2, s[s_c:s_c+1]
.Ldone:
    s_endpgm
.size vector_add, . - vector_add

.rodata
.p2align 6
.amdhsa_kernel vector_add
    .amdhsa_kernarg_size 28
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
    .amdhsa_accum_offset 4
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx90a
amdhsa.kernels:
  - .name: vector_add
    .symbol: vector_add.kd
    .kernarg_segment_size: 28
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 16
    .vgpr_count: 4
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [256, 1, 1]
    .args:
      - { .name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: c, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: count, .offset: 24, .size: 4, .value_kind: by_value }
...
.end_amdgpu_metadata
