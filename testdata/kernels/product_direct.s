; out = left * transposed(right), from f16 to f32, as in product_mfma.s. Here the tiles go straight from memory to LDS,
; in three buffers: while the waves multiply one, the loads of the next two are in flight.
; All sizes are multiples of 32, and `depth` is a multiple of 96.

.amdgcn_target "amdgcn-amd-amdhsa--gfx942"

TILE = 32
ROW_BYTES = TILE * 2
TILE_BYTES = TILE * ROW_BYTES
BUFFER_BYTES = 2 * TILE_BYTES

; Starts the loads of the next two tiles. Each brings a word for each lane, so a wave fills four rows at a time.
; Past the last tiles it loads those again, and nobody reads them.
.macro fetch buffer
    .scope
        .sgpr from:2
        .irp side, 0, 1
            s_add_u32 from[0], inputs[2 * \side], fetched
            s_addc_u32 from[1], inputs[2 * \side + 1], 0
            .irp half, 0, 1
                s_add_u32 m0, slice, tiles + \buffer * BUFFER_BYTES + \side * TILE_BYTES + \half * TILE_BYTES / 2
                global_load_lds_dword offsets[2 * \side + \half], from
            .endr
        .endr
        s_add_u32 fetched, fetched, ROW_BYTES
        s_min_u32 fetched, fetched, last
    .end_scope
.endm

.macro multiply buffer
    .scope
        .vgpr a:4, b:4
        .irp half, 0, 2
            ds_read_b64 a[\half:\half+1], left_at offset:tiles + \buffer * BUFFER_BYTES + \half * 16
            ds_read_b64 b[\half:\half+1], right_at offset:tiles + \buffer * BUFFER_BYTES + TILE_BYTES + \half * 16
        .endr
        v_mfma_f32_16x16x16_f16 sums, a[0:1], b[0:1], sums
        v_mfma_f32_16x16x16_f16 sums, a[2:3], b[2:3], sums
    .end_scope
.endm

.gcn_kernel product, workgroup_size=256
    .arg left, global
    .arg right, global
    .arg out, global
    .arg depth, u32
    .arg width, u32
    .input kernarg_ptr, workgroup_id_x, workgroup_id_y, item = workitem_id_x
    .lds tiles, 3 * BUFFER_BYTES, 16
    .sgpr inputs:4, out:2, sizes:2, top, edge, slice, fetched, last, done
    .sgpr depth = sizes[0], width = sizes[1]
    .vgpr offsets:4, row, column, quarter, left_at, right_at
    .agpr sums:4

    s_load_dwordx4 inputs, kernarg_ptr, arg.left
    s_load_dwordx2 out, kernarg_ptr, arg.out
    s_load_dwordx2 sizes, kernarg_ptr, arg.depth
    s_mul_i32 top, workgroup_id_y, TILE
    s_mul_i32 edge, workgroup_id_x, TILE

    ; Sixteen work-items bring in one row of the upper half of each tile, and one of the lower half.
    .scope
        .vgpr line, element
        v_lshrrev_b32 line, 6, item
        v_readfirstlane_b32 slice, line
        s_lshl_b32 slice, slice, 8
        v_lshrrev_b32 line, 4, item
        v_and_b32 element, 15, item
        v_lshlrev_b32 element, 1, element
        v_add_u32 offsets[0], top, line
        v_add_u32 offsets[2], edge, line
        v_add_u32 offsets[1], TILE / 2, offsets[0]
        v_add_u32 offsets[3], TILE / 2, offsets[2]
        .irp index, 0, 1, 2, 3
            v_mul_lo_u32 offsets[\index], offsets[\index], depth
            v_add_lshl_u32 offsets[\index], offsets[\index], element, 1
        .endr
    .end_scope

    ; A wave has one quarter of the tile. A lane reads four elements of one row of each input.
    .scope
        .vgpr lane_row
        v_and_b32 lane_row, 15, item
        v_bfe_u32 quarter, item, 4, 2
        v_bfe_u32 row, item, 7, 1
        v_bfe_u32 column, item, 6, 1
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
    s_lshl_b32 last, depth, 1
    s_sub_u32 last, last, ROW_BYTES
    s_mov_b32 fetched, 0
    s_mov_b32 done, 0
    fetch 0
    fetch 1
.Lnext_tiles:
    ; Each barrier gets `vmcnt(4)`: its own buffer has landed, and the next one's four loads stay in flight.
    .irp buffer, 0, 1, 2
        s_barrier
        fetch ((\buffer + 2) % 3)
        multiply \buffer
    .endr
    s_add_u32 done, done, 3 * TILE
    s_cmp_lt_u32 done, depth
    s_cbranch_scc1 .Lnext_tiles

    ; A lane ends with four rows of one column.
    .vgpr at, value
    v_lshl_add_u32 row, row, 2, quarter
    v_lshl_add_u32 row, row, 2, top
    v_mul_lo_u32 at, row, width
    v_add3_u32 at, at, column, edge
    v_lshlrev_b32 at, 2, at
    .irp index, 0, 1, 2, 3
        v_accvgpr_read_b32 value, sums[\index]
        global_store_dword at, value, out
        v_lshl_add_u32 at, width, 2, at
    .endr
    s_endpgm
.end_gcn_kernel
