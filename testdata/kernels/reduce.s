; sums[workgroup] = the sum of that workgroup's 256 floats. For GFX9 and later: gcn-as --mcpu=gfx942 reduce.s

.macro barrier
.if .amdgcn.gfx_generation_number >= 12
    s_barrier_signal -1
    s_barrier_wait -1
.else
    s_barrier
.endif
.endm

ITEMS = 256

.gcn_kernel reduce, workgroup_size=ITEMS
    .arg data, global
    .arg sums, global
    .input kernarg_ptr, workgroup_id_x, workitem_id_x
    .lds partial, ITEMS * 4
    .sgpr pointers:4, first, stride
    .vgpr sum, own

    s_load_dwordx4 pointers, kernarg_ptr, arg.data
    s_mul_i32 first, workgroup_id_x, ITEMS
    v_lshlrev_b32 own, 2, workitem_id_x
    .scope
        .vgpr at
        v_lshl_add_u32 at, first, 2, own
        global_load_dword sum, at, pointers[0:1]
    .end_scope

    ; Each step adds what the work-item `stride` bytes away has, so all end with the whole sum.
    s_mov_b32 stride, ITEMS * 2
1:  .scope
        .vgpr partner, other
        ds_write_b32 own, sum offset:partial
        barrier
        v_xor_b32 partner, stride, own
        ds_read_b32 other, partner offset:partial
        barrier
        v_add_f32 sum, sum, other
    .end_scope
    s_lshr_b32 stride, stride, 1
    s_cmp_ge_u32 stride, 4
    s_cbranch_scc1 1b

    .vgpr at
    v_lshlrev_b32 at, 2, workgroup_id_x
    global_store_dword at, sum, pointers[2:3]
    s_endpgm
.end_gcn_kernel
