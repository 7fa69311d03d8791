// Each work-item prints one line.
kernel void greet(float step) {
    const int id = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x();
    printf("%03d of a format that needs more than one piece: %.2f %ld %s %#x|\n", id, id * step, -(long)id, "words", id);
}
