// jit [TARGET]: builds a kernel in memory, as a JIT would, and says what a launch needs to know about it.

#include <gcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// fill(global int *out): each work-item of one workgroup stores VALUE.
static const char source[] = ".gcn_kernel fill, workgroup_size=64\n"
                             "    .arg out, global\n"
                             "    .input kernarg_ptr, workitem_id_x\n"
                             "    .sgpr base:2\n"
                             "    .vgpr at, x\n"
                             "    s_load_dwordx2 base, kernarg_ptr, arg.out\n"
                             "    v_lshlrev_b32 at, 2, workitem_id_x\n"
                             "    v_mov_b32 x, VALUE\n"
                             "    global_store_dword at, x, base\n"
                             "    s_endpgm\n"
                             ".end_gcn_kernel\n";

// Prints a job's errors and warnings.
static bool succeeded(const gcn_result *result) {
    fputs(gcn_result_log(result), stderr);
    return gcn_result_status(result) == GCN_OK;
}

static bool describe(const void *image, size_t size) {
    gcn_result *inspected = gcn_inspect(image, size, NULL);
    const bool is_read = succeeded(inspected);
    if (is_read) {
        const gcn_code_object *object = gcn_result_code_object(inspected, 0);
        const gcn_kernel *kernel = object->kernels[0];
        printf("%s for %s takes %" PRIu64 " bytes of arguments\n", kernel->name, object->target, kernel->kernarg_bytes);
    }
    gcn_result_free(inspected);
    return is_read;
}

int main(int argc, char **argv) {
    // With HIP, the target is the gcnArchName of hipGetDeviceProperties.
    gcn_options *options = gcn_options_new();
    gcn_options_set_string(options, GCN_TARGET, argc > 1 ? argv[1] : "gfx942");
    gcn_options_define_symbol(options, "VALUE", 42);
    gcn_result *built = gcn_build(source, strlen(source), options);
    gcn_options_free(options);

    // The data is ready for hipModuleLoadData(&module, gcn_result_data(built)).
    const bool is_done = succeeded(built) && describe(gcn_result_data(built), gcn_result_size(built));
    gcn_result_free(built);
    return is_done ? 0 : 1;
}
