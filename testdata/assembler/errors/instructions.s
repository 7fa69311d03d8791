; flags: --mcpu=gfx900
v_sum = 3
loop:
    v_add_f32 v[v_sun], v0, v1
    s_branch lop
