; out[y][x] = the lesser distance from (x, y) to two points, for an image whose sides are multiples of 16.
; It shows a function, and IDs that are unpacked on whichever processor packs them. For GFX9 and later.

.gcn_kernel distance, workgroup_size=[16, 16]
    .arg out, global
    .arg width, u32
    .arg points, bytes(16, 16)
    .input kernarg_ptr
    .input x = workitem_id_x, y = workitem_id_y, tile_x = workgroup_id_x, tile_y = workgroup_id_y
    .sgpr out:2, width, points:4

    ; What `measure` takes and gives.
    .sgpr point:2
    .vgpr length

    s_load_dwordx2 out, kernarg_ptr, arg.out
    s_load_dword width, kernarg_ptr, arg.width
    s_load_dwordx4 points, kernarg_ptr, arg.points
    v_lshl_add_u32 x, tile_x, 4, x
    v_lshl_add_u32 y, tile_y, 4, y

    .scope
        .vgpr least, at
        s_mov_b64 point, points[0:1]
        .call measure
        v_mov_b32 least, length
        s_mov_b64 point, points[2:3]
        .call measure
        v_min_f32 least, least, length

        v_mul_lo_u32 at, y, width
        v_add_lshl_u32 at, at, x, 2
        global_store_dword at, least, out
    .end_scope
    s_endpgm

    .function measure
        .vgpr across, down
        v_cvt_f32_u32 across, x
        v_cvt_f32_u32 down, y
        v_sub_f32 across, point[0], across
        v_sub_f32 down, point[1], down
        v_mul_f32 length, across, across
        v_fma_f32 length, down, down, length
        v_sqrt_f32 length, length
    .end_function
.end_gcn_kernel
