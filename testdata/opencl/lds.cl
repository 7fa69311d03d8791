// Local data share, barriers and atomics.
#define GROUP 256

__attribute__((always_inline)) static void barrier_all(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void reduce(global const float *in, global float *out) {
    local float partial[GROUP];
    uint lane = __builtin_amdgcn_workitem_id_x(), group = __builtin_amdgcn_workgroup_id_x();
    partial[lane] = in[group * GROUP + lane];
    for (uint step = GROUP / 2; step > 0; step /= 2) {
        barrier_all();
        if (lane < step)
            partial[lane] += partial[lane + step];
    }
    if (lane == 0)
        out[group] = partial[0];
}

kernel void histogram(global const uchar *in, global uint *out, local uint *bins, uint count) {
    uint lane = __builtin_amdgcn_workitem_id_x();
    bins[lane] = 0;
    barrier_all();
    for (uint i = lane; i < count; i += GROUP)
        __sync_fetch_and_add(&bins[in[i]], 1);
    barrier_all();
    __sync_fetch_and_add(&out[lane], bins[lane]);
}
