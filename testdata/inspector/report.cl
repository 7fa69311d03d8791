// Kernels for the report in the browser: one that loses a wave to its registers, one to LDS, and one to neither.
#define TILE 6

// Each work-item weighs a tile of the image, over a window that ends at the image's edge.
kernel __attribute__((reqd_work_group_size(256, 1, 1))) void
blur(global const float *image, global float *out, constant float *weights, uint width, uint radius) {
    uint corner = TILE * (__builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x());
    if (corner >= width)
        return;
    float sum[TILE][TILE] = {0};
    for (uint y = 0; y < radius; y++) {
        for (uint x = 0; x < radius && corner + x < width; x++) {
            float weight = weights[y * radius + x];
#pragma unroll
            for (uint i = 0; i < TILE * TILE; i++)
                sum[i / TILE][i % TILE] += weight * image[(y + i / TILE) * width + corner + x + i % TILE];
        }
    }
#pragma unroll
    for (uint i = 0; i < TILE * TILE; i++)
        out[i / TILE * width + corner + i % TILE] = sum[i / TILE][i % TILE];
}

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void reverse(global float *data) {
    local float copy[8192];
    uint lane = __builtin_amdgcn_workitem_id_x();
    for (uint i = lane; i < 8192; i += 256)
        copy[i] = data[i];
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    for (uint i = lane; i < 8192; i += 256)
        data[i] = copy[8191 - i];
}

kernel void scale(global float *data, float factor) { data[__builtin_amdgcn_workitem_id_x()] *= factor; }
