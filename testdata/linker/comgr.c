// Reads a code object through AMD's code object manager as HIP does: the ISA name, the first kernel's metadata,
// and the descriptor symbol that the metadata names.
#include <amd_comgr.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) \
    if ((call) != AMD_COMGR_STATUS_SUCCESS) \
        fprintf(stderr, "failed: %s\n", #call), exit(1)

static char *text_of(amd_comgr_metadata_node_t map, const char *key) {
    amd_comgr_metadata_node_t node;
    size_t size;
    CHECK(amd_comgr_metadata_lookup(map, key, &node));
    CHECK(amd_comgr_get_metadata_string(node, &size, NULL));
    char *text = calloc(size + 1, 1);
    CHECK(amd_comgr_get_metadata_string(node, &size, text));
    return text;
}

int main(int count, char **arguments) {
    static char bytes[1 << 20];
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    if (!file)
        return 2;
    amd_comgr_data_t data;
    CHECK(amd_comgr_create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data));
    CHECK(amd_comgr_set_data(data, fread(bytes, 1, sizeof bytes, file), bytes));

    char isa[128] = {0};
    size_t isa_size;
    CHECK(amd_comgr_get_data_isa_name(data, &isa_size, NULL));
    CHECK(amd_comgr_get_data_isa_name(data, &isa_size, isa));
    puts(isa);

    amd_comgr_metadata_node_t root, kernels, kernel;
    CHECK(amd_comgr_get_data_metadata(data, &root));
    CHECK(amd_comgr_metadata_lookup(root, "amdhsa.kernels", &kernels));
    CHECK(amd_comgr_index_list_metadata(kernels, 0, &kernel));
    printf("%s takes %s bytes\n", text_of(kernel, ".name"), text_of(kernel, ".kernarg_segment_size"));

    const char *name = text_of(kernel, ".symbol");
    amd_comgr_symbol_t symbol;
    amd_comgr_symbol_type_t type;
    uint64_t size;
    CHECK(amd_comgr_symbol_lookup(data, name, &symbol));
    CHECK(amd_comgr_symbol_get_info(symbol, AMD_COMGR_SYMBOL_INFO_TYPE, &type));
    CHECK(amd_comgr_symbol_get_info(symbol, AMD_COMGR_SYMBOL_INFO_SIZE, &size));
    printf("%s is %s of %d bytes\n", name, type == AMD_COMGR_SYMBOL_TYPE_OBJECT ? "an object" : "no object", (int)size);
}
