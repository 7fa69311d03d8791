// Kernels with no atomics, and no fences but for LDS, so that the checker can know the reason for every wait in them.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define VECTOR(element, count) element __attribute__((ext_vector_type(count)))
#define LANE __builtin_amdgcn_workitem_id_x()
#define ID (__builtin_amdgcn_workgroup_id_x() * 256 + LANE)
typedef VECTOR(float, 4) Four;
typedef VECTOR(ushort, 2) Pair;

kernel void axpy(global const Four *x, global Four *y, float a, uint count) {
    for (uint i = ID; i < count; i += 4096)
        y[i] = a * x[i] + y[i];
}

kernel void stencil(global const float *in, global float *out, constant float *weights, int width, int height) {
    int x = ID % width, y = ID / width;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1)
        return;
    float sum = 0;
    for (int row = -1; row <= 1; row++)
        for (int column = -1; column <= 1; column++)
            sum += weights[row * 3 + column + 4] * in[(y + row) * width + x + column];
    out[ID] = sum;
}

kernel void sparse(global const uint *starts, global const uint *columns, global const double *values,
                   global const double *x, global double *y) {
    double sum = 0;
#pragma unroll 4
    for (uint k = starts[ID]; k < starts[ID + 1]; k++)
        sum += values[k] * x[columns[k]];
    y[ID] = sum / y[ID];
}

kernel void search(global const ulong *keys, global const ulong *wanted, global int *places, int count) {
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (keys[middle] == wanted[ID]) {
            places[ID] = middle;
            return;
        }
        if (keys[middle] < wanted[ID])
            low = middle + 1;
        else
            high = middle;
    }
    places[ID] = -(int)(wanted[ID] % (ulong)count);
}

kernel void softmax(global const half *in, global half *out, uint count) {
    float largest = -1e30f, sum = 0;
    for (uint i = 0; i < count; i++)
        largest = __builtin_fmaxf(largest, in[i * 256 + LANE]);
    for (uint i = 0; i < count; i++)
        sum += __builtin_exp2f(in[i * 256 + LANE] - largest);
    for (uint i = 0; i < count; i++)
        out[i * 256 + LANE] = __builtin_exp2f(in[i * 256 + LANE] - largest) / __builtin_sqrtf(sum);
}

kernel void tiles(global const float *in, global float *out, uint steps) {
    local float tile[1024];
    for (uint i = 0; i < 4; i++)
        tile[i * 256 + LANE] = in[i * 4096 + ID];
    float sum = 0;
    for (uint step = 0; step < steps; step++)
        sum += tile[(LANE + step) % 1024] * tile[(LANE * 3 + step) % 1024] - tile[step % 1024];
    out[ID] = sum;
}

kernel void bytes(global const uchar *text, global const ushort *table, global Pair *out, uint count) {
    Pair hash = 0;
    for (uint i = ID; i + 1 < count; i += 512)
        hash = hash * (ushort)31 + (Pair){table[text[i]], table[text[i + 1] + 256]};
    out[ID] = hash;
}

kernel void histogram(global const uint *in, global uint *out, uint count) {
    uint bins[64] = {0};
    for (uint i = 0; i < count; i++)
        bins[in[i * 256 + LANE] % 64]++;
    out[ID] = bins[out[ID] % 64];
}

kernel void machine(global const uint *restrict program, global int *data, uint length) {
    int value = data[ID];
    for (uint i = 0; i < length; i++)
        switch (program[i] & 3) {
        case 0: value += data[program[i] >> 2]; break;
        case 1: value /= (int)program[i + 1]; break;
        case 2: data[ID + program[i]] = value; break;
        default: value = value > 0 ? __builtin_amdgcn_readlane(value, program[i] >> 27) : -value;
        }
    data[ID] = value;
}

kernel void scan(global int *data) {
    int value = data[ID];
#if !defined(__GFX6__) && !defined(__GFX7__)
    value += __builtin_amdgcn_update_dpp(0, value, 0x111, 15, 15, true);
    value += __builtin_amdgcn_update_dpp(0, value, 0x112, 15, 15, true);
    value += __builtin_amdgcn_update_dpp(0, value, 0x114, 15, 15, true);
    value += __builtin_amdgcn_ds_bpermute(LANE * 4 ^ 64, value);
#endif
    data[ID] = value + data[__builtin_amdgcn_readfirstlane(value)];
}

__attribute__((noinline)) static float norm(const float *values, uint count) {
    float sum = 0;
    for (uint i = 0; i < count; i++)
        sum += values[i] * values[i];
    return __builtin_amdgcn_rsqf(sum);
}

kernel void calls(global float *data, uint count) {
    float copy[16];
    for (uint i = 0; i < 16; i++)
        copy[i] = data[ID * 16 + i];
    data[ID] = norm(copy, count % 16) * data[count];
}

#define BARRIER                                                                                                        \
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");                                                    \
    __builtin_amdgcn_s_barrier();                                                                                      \
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local")

kernel void reduce(global const float *in, global float *out, uint count) {
    local float sums[256];
    sums[LANE] = in[ID];
    for (uint half_size = count / 2; half_size > 0; half_size /= 2) {
        BARRIER;
        if (LANE < half_size)
            sums[LANE] += sums[LANE + half_size];
    }
    BARRIER;
    out[ID] = sums[0];
}

kernel void transpose(global const float *in, global float *out, uint tiles) {
    local float tile[16][17];
    for (uint i = 0; i < tiles; i++) {
        tile[LANE / 16][LANE % 16] = in[i * 256 + LANE];
        BARRIER;
        float value = tile[LANE % 16][LANE / 16];
        BARRIER;
        out[i * 256 + LANE] = value;
    }
}

#if defined(__GFX9__) || defined(__GFX10__)
kernel void staged(global float *in, global float *out, uint count) {
    local float stage[256];
    __amdgpu_buffer_rsrc_t buffer = __builtin_amdgcn_make_buffer_rsrc(in, 0, -1, 0);
    float sum = 0;
    for (uint i = 0; i < count; i++) {
        __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer, stage, 4, (i * 256 + LANE) * 4, 0, 0, 0);
        __builtin_amdgcn_s_waitcnt(0x3f70); // vmcnt(0), which clang leaves out.
        sum += stage[(LANE + i) % 64];
    }
    out[ID] = sum;
}
#endif
