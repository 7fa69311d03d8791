// One translation unit of a HIP program, which needs no headers. KERNEL names its kernel.
struct dim3 {
    unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" int puts(const char *);

extern "C" __attribute__((global)) void KERNEL(float *data, float factor) {
    data[__builtin_amdgcn_workitem_id_x()] *= factor;
}

#ifdef MAIN
// Each of these lies behind the device code in one linker's layout or another.
char zeros[100000];
const char *volatile words[] = {"first", "unwound"};

int main() {
    try {
        throw 1 + zeros[99999];
    } catch (int index) {
        puts(words[index]);
    }
}
#endif
