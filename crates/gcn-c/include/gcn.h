// Assemble, link, disassemble, inspect and check AMD GPU code objects in memory.
//
// Each job returns a gcn_result, never NULL, which the caller frees with gcn_result_free. The result owns every
// pointer that is read from it, and no function keeps a pointer that it is given. Strings are UTF-8 and end in a zero.
// A NULL for the options means the defaults; any other NULL that is not described is an error in the result.
//
// There is no global state. Any number of threads can run jobs, and share options and results that none of them
// changes or frees. Nothing unwinds out of a function.
//
// The structures that a result points to may gain fields at their ends, so do not copy them or take their size.

#ifndef GCN_H
#define GCN_H

// Made from the Rust source by `UPDATE=1 cargo test -p gcn-c`.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call went.
typedef enum gcn_status {
    GCN_OK = 0,
    // The input or the value of an option is wrong. The diagnostics say how.
    GCN_ERROR_INPUT = 1,
    // A pointer is NULL, a string is not UTF-8, or an option was not taken.
    GCN_ERROR_ARGUMENT = 2,
    // A bug in gcn. Later calls are not affected.
    GCN_ERROR_INTERNAL = 3,
} gcn_status;

// The options for gcn_options_set_string. Those that add to a list can be set more than once.
typedef enum gcn_string_option {
    // A target ID such as "gfx90a:xnack-". Without it, a source must name its target. Code is decoded as this,
    // whatever its file says.
    GCN_TARGET = 1,
    // A list such as "+wavefrontsize64,-xnack".
    GCN_FEATURES = 2,
    // Such as "amdgcn-amd-amdpal".
    GCN_TRIPLE = 3,
    // Whose reading to take where releases of LLVM differ: "llvm-3.8", "llvm-16", "llvm-22" or "llvm-24".
    GCN_SYNTAX = 4,
    // What diagnostics call a source. One that ends in ".S" goes through the C preprocessor.
    GCN_SOURCE_NAME = 5,
    // Adds a folder to search for included files, as -I does. Without one, no file is opened.
    GCN_INCLUDE_FOLDER = 6,
    // Adds a rule whose findings are left out.
    GCN_ALLOW = 7,
    // Adds a rule that is left out by default, or "strict" or "performance". It implies GCN_CHECK.
    GCN_WARN = 8,
    // Adds a rule whose findings are errors, or "all". It implies GCN_CHECK.
    GCN_DENY = 9,
    // Adds a symbol that gcn_link takes from archives and keeps, though nothing refers to it.
    GCN_REQUIRED_SYMBOL = 10,
    // Adds a pattern for the kernels to disassemble or compare. It can have * and ?.
    GCN_SELECT_KERNEL = 11,
    // The same for the targets of a container's code objects.
    GCN_SELECT_TARGET = 12,
    // Adds a refusal of gcn_replace_in that is lifted, such as "workgroup-limit", or "all".
    GCN_ALLOW_CHANGE = 13,
} gcn_string_option;

// The options for gcn_options_set_number. A switch is off by default, and on for any number but 0.
typedef enum gcn_number_option {
    // From 1 to 6. Without it, the source decides, or else 6.
    GCN_CODE_OBJECT_VERSION = 101,
    // A switch: run the C preprocessor first, whatever the source's name.
    GCN_PREPROCESS = 102,
    // A switch: describe the source's lines in DWARF.
    GCN_DEBUG_INFO = 103,
    // A switch: report the checker's findings as diagnostics at source lines.
    GCN_CHECK = 104,
    // A switch: insert the waits and the padding that a source lacks.
    GCN_INSERT_WAITS = 105,
    // A switch: make a source's warnings errors.
    GCN_FATAL_WARNINGS = 106,
    // Stop after so many errors; 0 for never. By default 20.
    GCN_ERROR_LIMIT = 107,
    // How deep macro calls, repeats and includes may nest, as for --max-nesting.
    GCN_MAX_NESTING = 108,
    // The bytes that macros and repeats may produce, as for --max-expansion.
    GCN_MAX_EXPANSION = 109,
    // The bytes that a source's sections may hold, as for --max-output.
    GCN_MAX_OUTPUT = 110,
    // The most threads that a large input may use. By default 1, the caller's.
    GCN_THREADS = 111,
    // A switch for gcn_link: leave undefined symbols for the loader to find.
    GCN_ALLOW_UNDEFINED = 112,
    // A switch for gcn_link: make one object, to link later.
    GCN_RELOCATABLE = 113,
    // A switch for gcn_link: drop sections that nothing reachable refers to.
    GCN_GC_SECTIONS = 114,
    // A switch for gcn_link: leave out debug sections.
    GCN_STRIP_DEBUG = 115,
    // A switch for gcn_link: also leave out the symbols that the loader does not read.
    GCN_STRIP_ALL = 116,
    // A switch for gcn_bundle: compress with zstd.
    GCN_COMPRESS = 117,
    // The one code object of a container to disassemble, compare or replace.
    GCN_INDEX = 118,
    // A switch: the input to disassemble or compare is bare machine code for GCN_TARGET.
    GCN_RAW = 119,
    // A switch: write a listing or a comparison as JSON.
    GCN_JSON = 120,
    // A switch: show C++ names in a listing or a comparison.
    GCN_DEMANGLE = 121,
    // The most bytes that a compressed bundle may unpack to when it is disassembled, compared or replaced in.
    GCN_MAX_UNPACKED_SIZE = 122,
} gcn_number_option;

// The options of all jobs. Each job uses those that concern it.
typedef struct gcn_options gcn_options;

// All that a job gave.
typedef struct gcn_result gcn_result;

// A file in memory.
typedef struct gcn_input {
    // What diagnostics call it, or NULL.
    const char *name;
    const void *data;
    size_t size;
} gcn_input;

// An error or a warning. Its wording may change between releases.
typedef struct gcn_diagnostic {
    bool is_error;
    const char *message;
    // All of it as the tools print it, with its source line, notes and hint.
    const char *text;
    // The source or the input that it is about, or NULL.
    const char *file;
    // From 1, or 0 if it is not about source text.
    uint32_t line;
    // The same, in bytes.
    uint32_t column;
    // How to mend it, or NULL.
    const char *hint;
    // The stable name by which GCN_ALLOW knows it, or NULL.
    const char *rule;
} gcn_diagnostic;

// One argument of a kernel, and its place in the argument block.
typedef struct gcn_argument {
    // Its name in the source, or NULL.
    const char *name;
    // The metadata's value kind, such as "global_buffer", or NULL.
    const char *kind;
    uint64_t offset;
    uint64_t size;
} gcn_argument;

// A kernel and what it needs to run.
typedef struct gcn_kernel {
    // As hipModuleGetFunction takes it.
    const char *name;
    uint64_t code_bytes;
    uint64_t kernarg_bytes;
    uint32_t wavefront_size;
    uint32_t vgprs;
    uint32_t agprs;
    uint32_t sgprs;
    // For each workgroup.
    uint32_t lds_bytes;
    // For each work-item.
    uint32_t scratch_bytes;
    // The waves that one SIMD can hold.
    uint32_t occupancy;
    // As its metadata gives them, hidden ones included.
    const struct gcn_argument *const *arguments;
    size_t argument_count;
} gcn_kernel;

// One AMD GPU ELF file.
typedef struct gcn_code_object {
    // Its place in the list of gcn-objdump, as GCN_INDEX takes it.
    size_t index;
    // A copy of the file.
    const void *data;
    size_t size;
    // Such as "gfx90a:xnack-", or NULL if the processor is not a known one.
    const char *target;
    // From 1 to 6, or 0 in an object for PAL or Mesa.
    uint32_t version;
    // Whether it can be loaded, rather than linked.
    bool is_linked;
    const struct gcn_kernel *const *kernels;
    size_t kernel_count;
} gcn_code_object;

// A place in a code object.
typedef struct gcn_site {
    const char *section;
    // As a listing shows it.
    uint64_t address;
    // The text of the instruction there, or NULL.
    const char *instruction;
} gcn_site;

// A likely bug in a code object.
typedef struct gcn_finding {
    // The rule's stable name, such as "missing-wait".
    const char *name;
    // Whether GCN_DENY names it.
    bool denied;
    const char *message;
    // What to change.
    const char *fix;
    // The kernel or function that it is in, or NULL.
    const char *function;
    // The instruction that goes wrong, or the kernel's descriptor. NULL if only the metadata is concerned.
    const struct gcn_site *at;
    // The earlier instruction or the descriptor that it conflicts with, or NULL.
    const struct gcn_site *cause;
} gcn_finding;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library, such as "0.1.0".
const char *gcn_version(void);

// Assembles and links a source of `size` bytes, which needs no zero. The data is ready for hipModuleLoadData.
struct gcn_result *gcn_build(const char *source, size_t size, const struct gcn_options *options);

// Assembles a source. The data is an object for gcn_link.
struct gcn_result *gcn_assemble(const char *source, size_t size, const struct gcn_options *options);

// Links objects, and the members that they need from archives. The data is a loadable code object.
struct gcn_result *gcn_link(const struct gcn_input *inputs, size_t count, const struct gcn_options *options);

// Packs code objects for different targets. The data is an offload bundle, from which HIP picks one for its device.
struct gcn_result *gcn_bundle(const struct gcn_input *inputs, size_t count, const struct gcn_options *options);

// Describes each code object in a file: a bare one, or those in an archive, a bundle or a host library.
// gcn_result_code_object gives them.
struct gcn_result *gcn_inspect(const void *data, size_t size, const struct gcn_options *options);

// Lists any file that gcn_inspect takes, or bare machine code. The data is the text of gcn-objdump -d.
struct gcn_result *gcn_disassemble(const void *data, size_t size, const struct gcn_options *options);

// The data is source that builds back to this one code object. The warnings name what it has lost.
struct gcn_result *gcn_recover_source(const void *data, size_t size, const struct gcn_options *options);

// Looks for missing waits, hazards and wrong declarations in one code object. gcn_result_finding gives them.
struct gcn_result *gcn_check(const void *data, size_t size, const struct gcn_options *options);

// The data is a copy of a bundle, an archive or a host library, with `code_object` in place of its original. It must
// have the old one's kernels, with their arguments, and its variables. Its target and kernels choose, or GCN_INDEX.
struct gcn_result *gcn_replace_in(const struct gcn_input *file,
                                  const struct gcn_input *code_object,
                                  const struct gcn_options *options);

// Compares two code objects or containers. The data is the text of gcn-objdump --diff; see gcn_result_differs.
struct gcn_result *gcn_diff(const struct gcn_input *before,
                            const struct gcn_input *after,
                            const struct gcn_options *options);

// Options with the defaults, to be freed with gcn_options_free. Never NULL.
//
// After a setting has been refused, every job with these options fails and says why. So the status of each setting
// need not be tested.
struct gcn_options *gcn_options_new(void);

// NULL is ignored. Results do not depend on the options that they were made with.
void gcn_options_free(struct gcn_options *options);

// Sets a gcn_string_option.
enum gcn_status gcn_options_set_string(struct gcn_options *options, int option, const char *value);

// Sets a gcn_number_option.
enum gcn_status gcn_options_set_number(struct gcn_options *options, int option, uint64_t value);

// Defines a symbol before a source's first line, as --defsym does. A later value replaces an earlier one.
enum gcn_status gcn_options_define_symbol(struct gcn_options *options, const char *name, int64_t value);

// The same for a float, as --defsym SCALE=0.125 does. With one that is not finite, assembling fails.
enum gcn_status gcn_options_define_float_symbol(struct gcn_options *options, const char *name, double value);

// Defines a macro of the C preprocessor, as -D does. A later text replaces an earlier one.
enum gcn_status gcn_options_define_macro(struct gcn_options *options, const char *name, const char *value);

// Copies in a file for .include, .incbin and #include, under its name as a source writes it.
enum gcn_status gcn_options_add_include(struct gcn_options *options, const char *name, const void *data, size_t size);

// Frees a result and all that was read from it. NULL is ignored.
void gcn_result_free(struct gcn_result *result);

// How the job went. Warnings, findings and differences leave it GCN_OK.
enum gcn_status gcn_result_status(const struct gcn_result *result);

// The file or the text that was made, or NULL if there is none. A zero follows it, so text is a C string.
const void *gcn_result_data(const struct gcn_result *result);

// The size of the data, without that zero.
size_t gcn_result_size(const struct gcn_result *result);

// All errors and warnings as the tools print them, or "". Never NULL.
const char *gcn_result_log(const struct gcn_result *result);

// How many errors and warnings there are. A job that failed has at least one error.
size_t gcn_result_diagnostic_count(const struct gcn_result *result);

// One of them, or NULL past the last.
const struct gcn_diagnostic *gcn_result_diagnostic(const struct gcn_result *result, size_t index);

// How many code objects gcn_inspect found.
size_t gcn_result_code_object_count(const struct gcn_result *result);

// One of them, or NULL past the last.
const struct gcn_code_object *gcn_result_code_object(const struct gcn_result *result, size_t index);

// How many findings gcn_check has.
size_t gcn_result_finding_count(const struct gcn_result *result);

// One of them, or NULL past the last.
const struct gcn_finding *gcn_result_finding(const struct gcn_result *result, size_t index);

// Whether gcn_diff found a difference.
bool gcn_result_differs(const struct gcn_result *result);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* GCN_H */
