// Stands in for the HIP runtime. It writes each bundle that a host file registers to registered-N, and when it is a
// program, loads the library that it is given.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct wrapper {
    uint32_t magic, version;
    const char *bundle;
};

static uint64_t number(const char *at, size_t width) {
    uint64_t value = 0;
    memcpy(&value, at, width);
    return value;
}

// As HIP does, this takes the end of the last entry for the end of a plain bundle.
static uint64_t size_of(const char *bundle) {
    if (memcmp(bundle, "CCOB", 4) == 0) return number(bundle + 8, bundle[4] == 2 ? 4 : 8);
    if (memcmp(bundle, "__CLANG_OFFLOAD_BUNDLE__", 24) != 0) abort();
    uint64_t end = 0;
    const char *entry = bundle + 32;
    for (uint64_t left = number(bundle + 24, 8); left > 0; left--, entry += 24 + number(entry + 16, 8))
        end = number(entry, 8) + number(entry + 8, 8);
    return end;
}

void **__hipRegisterFatBinary(const struct wrapper *wrapper) {
    static int count;
    static void *handle;
    const char *only = getenv("ONLY_WITH");
    uint64_t size = size_of(wrapper->bundle);
    if (wrapper->magic != 0x48495046 || (uintptr_t)wrapper->bundle % 4096 != 0) abort();
    if (only && !memmem(wrapper->bundle, size, only, strlen(only))) return &handle;
    char name[32];
    snprintf(name, sizeof name, "registered-%d", count++);
    FILE *file = fopen(name, "wb");
    if (!file || fwrite(wrapper->bundle, 1, size, file) != size || fclose(file) != 0) abort();
    return &handle;
}

void __hipUnregisterFatBinary(void) {}
void __hipRegisterFunction(void) {}
void __hipRegisterVar(void) {}
void __hipPopCallConfiguration(void) {}
void hipLaunchKernel(void) {}

#ifdef LOADER
int main(int count, char **arguments) {
    if (count == 2 && dlopen(arguments[1], RTLD_LAZY)) return 0;
    fprintf(stderr, "%s\n", dlerror());
    return 1;
}
#endif
