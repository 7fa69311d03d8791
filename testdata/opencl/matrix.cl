// One tile of a matrix product, with the matrix instruction of the processor if it has one.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define VECTOR(element, count) element __attribute__((ext_vector_type(count)))

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
typedef VECTOR(half, 4) Input;
typedef VECTOR(float, 16) Sum;
#define MULTIPLY_ADD(a, b, c) __builtin_amdgcn_mfma_f32_32x32x8f16(a, b, c, 0, 0, 0)
#elif defined(__gfx1250__)
typedef VECTOR(half, 16) Input;
typedef VECTOR(float, 8) Sum;
#define MULTIPLY_ADD(a, b, c) __builtin_amdgcn_wmma_f32_16x16x32_f16(0, a, 0, b, 0, c, false, false)
#elif defined(__GFX12__) && WAVE == 32
typedef VECTOR(half, 8) Input;
typedef VECTOR(float, 8) Sum;
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#elif defined(__GFX12__)
typedef VECTOR(half, 4) Input;
typedef VECTOR(float, 4) Sum;
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12
#elif defined(__GFX11__) && WAVE == 32
typedef VECTOR(half, 16) Input;
typedef VECTOR(float, 8) Sum;
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#elif defined(__GFX11__)
typedef VECTOR(half, 16) Input;
typedef VECTOR(float, 4) Sum;
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w64
#else
typedef VECTOR(half, 4) Input;
typedef VECTOR(float, 4) Sum;
#define MULTIPLY_ADD(a, b, c) (__builtin_convertvector(a * b, Sum) + c)
#endif

kernel void tile(global const Input *a, global const Input *b, global Sum *c, uint depth) {
    uint lane = __builtin_amdgcn_workitem_id_x();
    Sum sum = c[lane];
    for (uint k = 0; k < depth; k++)
        sum = MULTIPLY_ADD(a[k * 64 + lane], b[k * 64 + lane], sum);
    c[lane] = sum;
}
