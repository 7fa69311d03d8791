// Two loops for the benchmark of gcn-run. The same source is compiled for a GPU and for the host.

enum { ITEMS = 256, TABLE = 4096 };

static inline float arithmetic_of(unsigned item, unsigned rounds) {
    float value = (float)item, sum = 0;
    unsigned bits = item;
#pragma nounroll
    for (unsigned round = 0; round < rounds; round++) {
        value = __builtin_fmaf(value, 0.5f, 3.0f);
        bits = (bits ^ bits >> 7) * 0x9e3779b9u + round;
        sum += value * (float)(bits >> 24);
    }
    return sum;
}

static inline float loads_of(const float *table, unsigned item, unsigned rounds) {
    float sum = 0;
#pragma nounroll
    for (unsigned round = 0; round < rounds; round++) {
        const float *row = table + (round * ITEMS + item) % TABLE;
        sum += row[0] + row[TABLE] + row[2 * TABLE] + row[3 * TABLE];
    }
    return sum;
}

#ifdef __AMDGPU__
#define KERNEL(name, value)                                                                                            \
    __attribute__((device_kernel, visibility("default"))) void name(const float *table, float *out, unsigned rounds) { \
        unsigned item = __builtin_amdgcn_workitem_id_x();                                                              \
        out[__builtin_amdgcn_workgroup_id_x() * ITEMS + item] = value;                                                 \
    }
#else
#define KERNEL(name, value)                                                                                            \
    void name(const float *table, float *out, unsigned rounds, unsigned workgroups) {                                  \
        for (unsigned index = 0; index < workgroups * ITEMS; index++) {                                                \
            unsigned item = index % ITEMS;                                                                             \
            out[index] = value;                                                                                        \
        }                                                                                                              \
    }
#endif

KERNEL(arithmetic, arithmetic_of(item, rounds))
KERNEL(loads, loads_of(table, item, rounds))
