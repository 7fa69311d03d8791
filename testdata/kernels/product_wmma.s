; out = left * transposed(right), from f16 to f32, for GFX11 and GFX12: gcn-as --mcpu=gfx1201 product_wmma.s
; Both inputs have rows of `depth` elements, and `out` has rows of `width`. A workgroup of four waves makes a tile of
; 32 by 32, so all sizes are multiples of 32.

TILE = 32
ROW_BYTES = TILE * 2
IS_GFX12 = .amdgcn.gfx_generation_number >= 12

.macro barrier
.if IS_GFX12
    s_barrier_signal -1
    s_barrier_wait -1
.else
    s_barrier
.endif
.endm

.gcn_kernel product, workgroup_size=128
    .arg left, global
    .arg right, global
    .arg out, global
    .arg depth, u32
    .arg width, u32
    .input kernarg_ptr, workgroup_id_x, workgroup_id_y, workitem_id_x
    .lds left_tile, TILE * ROW_BYTES, 16
    .lds right_tile, TILE * ROW_BYTES, 16
    .sgpr inputs:4, out:2, sizes:2, top, edge, done
    .vgpr sums:8, from_left, from_right, to_tile, row, column, half, left_at, right_at

    s_load_b128 inputs, kernarg_ptr, arg.left
    s_load_b64 out, kernarg_ptr, arg.out
    s_load_b64 sizes, kernarg_ptr, arg.depth
    ; GFX12 has the ID in z in the upper half of the same register.
    s_and_b32 top, workgroup_id_y, 0xffff
    s_mul_i32 top, top, TILE
    s_mul_i32 edge, workgroup_id_x, TILE

    ; Four work-items bring in one row of each tile, eight elements each.
    .scope
        .vgpr line, element
        v_lshrrev_b32 line, 2, workitem_id_x
        v_and_b32 element, 3, workitem_id_x
        v_lshlrev_b32 element, 3, element
        v_add_nc_u32 from_left, top, line
        v_add_nc_u32 from_right, edge, line
        .irp from, from_left, from_right
            v_mul_lo_u32 \from, \from, sizes[0]
            v_add_lshl_u32 \from, \from, element, 1
        .endr
        v_lshlrev_b32 to_tile, 4, workitem_id_x
    .end_scope

    ; A wave has one quarter of the tile. A lane reads one row of each input: 16 elements, or on GFX12 a half of them.
    .scope
        .vgpr lane_row
        v_and_b32 lane_row, 15, workitem_id_x
        v_bfe_u32 half, workitem_id_x, 4, 1
        v_bfe_u32 row, workitem_id_x, 6, 1
        v_bfe_u32 column, workitem_id_x, 5, 1
        v_lshl_add_u32 left_at, row, 4, lane_row
        v_lshl_add_u32 column, column, 4, lane_row
        v_lshlrev_b32 left_at, 6, left_at
        v_lshlrev_b32 right_at, 6, column
        .if IS_GFX12
            v_lshl_add_u32 left_at, half, 4, left_at
            v_lshl_add_u32 right_at, half, 4, right_at
        .endif
    .end_scope

    .rept 8
        v_mov_b32 sums[\+], 0
    .endr
    s_mov_b32 done, 0
.Lnext_tiles:
    .scope
        .vgpr a:8, b:8
        global_load_b128 a[0:3], from_left, inputs[0:1]
        global_load_b128 b[0:3], from_right, inputs[2:3]
        v_add_nc_u32 from_left, ROW_BYTES, from_left
        v_add_nc_u32 from_right, ROW_BYTES, from_right
        barrier
        ds_store_b128 to_tile, a[0:3] offset:left_tile
        ds_store_b128 to_tile, b[0:3] offset:right_tile
        barrier
        .irp start, 0, 32
            ds_load_b128 a[0:3], left_at offset:left_tile + \start
            ds_load_b128 b[0:3], right_at offset:right_tile + \start
            .if IS_GFX12
                v_wmma_f32_16x16x16_f16 sums, a[0:3], b[0:3], sums
            .else
                ds_load_b128 a[4:7], left_at offset:left_tile + \start + 16
                ds_load_b128 b[4:7], right_at offset:right_tile + \start + 16
                v_wmma_f32_16x16x16_f16 sums, a, b, sums
            .endif
        .endr
    .end_scope
    s_add_u32 done, done, TILE
    s_cmp_lt_u32 done, sizes[0]
    s_cbranch_scc1 .Lnext_tiles

    ; A lane ends with eight rows of one column: one after the other on GFX12, and every second on GFX11.
    .vgpr at
    v_lshl_add_u32 row, row, 4, top
    v_lshl_add_u32 row, half, IS_GFX12 & 3, row
    v_mul_lo_u32 at, row, sizes[1]
    v_add3_u32 at, at, column, edge
    v_lshlrev_b32 at, 2, at
    .rept 8
        global_store_b32 at, sums[\+], out
        v_lshl_add_u32 at, sizes[1], 3 + IS_GFX12, at
    .endr
    s_endpgm
.end_gcn_kernel
