; out = left * transposed(right), from f16 to f32. Both inputs have rows of `depth` elements, and `out` has rows of
; `width`. A workgroup of four waves makes a tile of 32 by 32, so all sizes are multiples of 32.

.amdgcn_target "amdgcn-amd-amdhsa--gfx942"

TILE = 32
ROW_BYTES = TILE * 2

.gcn_kernel product, workgroup_size=256, occupancy=8
    .arg left, global
    .arg right, global
    .arg out, global
    .arg depth, u32
    .arg width, u32
    .input kernarg_ptr, workgroup_id_x, workgroup_id_y, workitem_id_x
    .lds left_tile, TILE * ROW_BYTES, 16
    .lds right_tile, TILE * ROW_BYTES, 16
    .sgpr inputs:4, out:2, sizes:2, top, edge, done
    .vgpr from_left, from_right, to_tile, row, column, quarter, left_at, right_at
    .agpr sums:4

    s_load_dwordx4 inputs, kernarg_ptr, arg.left
    s_load_dwordx2 out, kernarg_ptr, arg.out
    s_load_dwordx2 sizes, kernarg_ptr, arg.depth
    s_mul_i32 top, workgroup_id_y, TILE
    s_mul_i32 edge, workgroup_id_x, TILE

    ; Eight work-items bring in one row of each tile, four elements each.
    .scope
        .vgpr line, element
        v_lshrrev_b32 line, 3, workitem_id_x
        v_and_b32 element, 7, workitem_id_x
        v_lshlrev_b32 element, 2, element
        v_add_u32 from_left, top, line
        v_add_u32 from_right, edge, line
        .irp from, from_left, from_right
            v_mul_lo_u32 \from, \from, sizes[0]
            v_add_lshl_u32 \from, \from, element, 1
        .endr
        v_lshlrev_b32 to_tile, 3, workitem_id_x
    .end_scope

    ; A wave has one quarter of the tile. A lane reads four elements of one row of each input.
    .scope
        .vgpr lane_row
        v_and_b32 lane_row, 15, workitem_id_x
        v_bfe_u32 quarter, workitem_id_x, 4, 2
        v_bfe_u32 row, workitem_id_x, 7, 1
        v_bfe_u32 column, workitem_id_x, 6, 1
        v_lshl_add_u32 left_at, row, 4, lane_row
        v_lshl_add_u32 column, column, 4, lane_row
        v_lshl_add_u32 left_at, left_at, 3, quarter
        v_lshl_add_u32 right_at, column, 3, quarter
        v_lshlrev_b32 left_at, 3, left_at
        v_lshlrev_b32 right_at, 3, right_at
    .end_scope

    .irp index, 0, 1, 2, 3
        v_accvgpr_write_b32 sums[\index], 0
    .endr
    s_mov_b32 done, 0
.Lnext_tiles:
    .scope
        .vgpr a:4, b:4
        global_load_dwordx2 a[0:1], from_left, inputs[0:1]
        global_load_dwordx2 b[0:1], from_right, inputs[2:3]
        v_add_u32 from_left, ROW_BYTES, from_left
        v_add_u32 from_right, ROW_BYTES, from_right
        s_barrier
        ds_write_b64 to_tile, a[0:1] offset:left_tile
        ds_write_b64 to_tile, b[0:1] offset:right_tile
        s_barrier
        .irp half, 0, 2
            ds_read_b64 a[\half:\half+1], left_at offset:left_tile + \half * 16
            ds_read_b64 b[\half:\half+1], right_at offset:right_tile + \half * 16
        .endr
        v_mfma_f32_16x16x16_f16 sums, a[0:1], b[0:1], sums
        v_mfma_f32_16x16x16_f16 sums, a[2:3], b[2:3], sums
    .end_scope
    s_add_u32 done, done, TILE
    s_cmp_lt_u32 done, sizes[0]
    s_cbranch_scc1 .Lnext_tiles

    ; A lane ends with four rows of one column.
    .vgpr at, value
    v_lshl_add_u32 row, row, 2, quarter
    v_lshl_add_u32 row, row, 2, top
    v_mul_lo_u32 at, row, sizes[1]
    v_add3_u32 at, at, column, edge
    v_lshlrev_b32 at, 2, at
    .irp index, 0, 1, 2, 3
        v_accvgpr_read_b32 value, sums[\index]
        global_store_dword at, value, out
        v_lshl_add_u32 at, sizes[1], 2, at
    .endr
    s_endpgm
.end_gcn_kernel
