; out[i] = how often the commonest hexadecimal digit comes in in[i]. A work-item counts in a table of its own, which
; it indexes by a VGPR, so the table is in scratch memory. For GFX9 and later.

DIGITS = 16

.gcn_kernel digits, workgroup_size=64, scratch=4 * DIGITS
    .arg in, global
    .arg out, global
    .input kernarg_ptr, workgroup_id_x, workitem_id_x
    .sgpr pointers:4
    .sgpr in = pointers[0:1], out = pointers[2:3]
    .vgpr at, word, most, slot

    s_load_dwordx4 pointers, kernarg_ptr, arg.in
    v_lshl_add_u32 at, workgroup_id_x, 6, workitem_id_x
    v_lshlrev_b32 at, 2, at
    global_load_dword word, at, in

    v_mov_b32 most, 0
    v_mov_b32 slot, 0
    entry = 0
    .rept DIGITS
        scratch_store_dword slot, most, off offset:4 * entry
        entry = entry + 1
    .endr

    .rept 8
        .scope
            .vgpr count
            v_and_b32 slot, DIGITS - 1, word
            v_lshlrev_b32 slot, 2, slot
            v_lshrrev_b32 word, 4, word
            scratch_load_dword count, slot, off
            v_add3_u32 count, count, 1, 0
            scratch_store_dword slot, count, off
            v_max_u32 most, most, count
        .end_scope
    .endr
    global_store_dword at, most, out
    s_endpgm
.end_gcn_kernel
