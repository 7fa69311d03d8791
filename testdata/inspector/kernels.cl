// Calls, constant and global data, pointers in data, LDS and scratch.
__constant int table[4] = {1, 2, 3, 4};
__global int counter = 5;
__global int *__global pointers[2] = {&counter, &counter};

__attribute__((noinline)) int helper(int x) { return table[x & 3] + counter; }

__kernel void calls(__global int *out, int n) {
  for (int i = 0; i < n; i++)
    out[i] = helper(out[i]) + *pointers[i & 1];
}

__kernel void spills(__global int *out, int n) {
  volatile int stack[40];
  stack[n] = n;
  out[0] = stack[out[1]];
}

// Each of these has its occupancy set by one resource.
#define REGISTER(name)                                                                                                 \
  __kernel void up_to_##name(__global int *out) { __asm__ volatile("" ::: #name); }
REGISTER(v23) REGISTER(v24) REGISTER(v40) REGISTER(v64) REGISTER(v84) REGISTER(v96) REGISTER(v128) REGISTER(v200)
REGISTER(s45) REGISTER(s60) REGISTER(s77) REGISTER(s85) REGISTER(s89) REGISTER(s95)

#define LDS(name, bytes, ...)                                                                                          \
  __kernel __VA_ARGS__ void lds_##name(__global int *out, int n) {                                                     \
    volatile __local char shared[bytes];                                                                               \
    shared[n] = 1;                                                                                                     \
  }
#define GROUP(size) __attribute__((reqd_work_group_size(size, 1, 1)))
LDS(small, 1000) LDS(middle, 9000) LDS(large, 30000)
LDS(narrow, 5000, GROUP(64)) LDS(two, 4, GROUP(128)) LDS(odd, 7000, GROUP(192)) LDS(wide, 4, GROUP(1024))
LDS(uneven, 20000, GROUP(768)) LDS(any, 25000, __attribute__((amdgpu_flat_work_group_size(1, 1024))))
LDS(between, 3900, __attribute__((amdgpu_flat_work_group_size(1, 384))))

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
REGISTER(a40) REGISTER(a130)
__kernel void both_files(__global int *out) { __asm__ volatile("" ::: "v50", "a77"); }
#endif
#if defined(__gfx950__) || defined(__gfx1250__)
LDS(huge, 70000)
#endif
