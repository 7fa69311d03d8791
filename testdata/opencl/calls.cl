// Calls, recursion, and an array in scratch memory.
__attribute__((noinline)) double horner(global const double *coefficients, int count, double x) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum = sum * x + coefficients[i];
    return sum;
}

__attribute__((noinline)) static uint fibonacci(uint n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

kernel void evaluate(global const double *coefficients, global double *values, int count) {
    uint lane = __builtin_amdgcn_workitem_id_x();
    values[lane] = horner(coefficients, count, values[lane]) / fibonacci(lane & 7);
}

kernel void shuffle(global const uint *order, global ulong *values) {
    volatile ulong kept[96];
    for (uint i = 0; i < 96; i++)
        kept[order[i] % 96] = values[i];
    values[0] = kept[__builtin_amdgcn_workitem_id_x() % 96] % (values[1] | 1);
}
