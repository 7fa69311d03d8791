//! The macros that a source starts with.

use crate::definition::{Computed, Macros, Meaning};
use crate::interface::{Definition, Options};
use gcn_isa::{Feature, Processor, Setting, Target};
use std::sync::LazyLock;

/// clang 22's, as `NAME=VALUE`, but for those that describe C's types and library. The time is fixed, so that the
/// same source gives the same bytes.
const COMMON: &str = "__ASSEMBLER__ __AMDGCN__ __AMDGPU__ __AMD__ __ELF__ __LP64__ _LP64 __PIC__=2 __pic__=2 \
    __clang__ __llvm__ __clang_major__=22 __clang_minor__=1 __clang_patchlevel__=8 \
    __GNUC__=4 __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=1 __STDC__ __STDC_HOSTED__ __STDC_VERSION__=201710L \
    __LITTLE_ENDIAN__ __BYTE_ORDER__=__ORDER_LITTLE_ENDIAN__ __ORDER_LITTLE_ENDIAN__=1234 \
    __ORDER_BIG_ENDIAN__=4321 __ORDER_PDP_ENDIAN__=3412 __USER_LABEL_PREFIX__= __CHAR_BIT__=8 __POINTER_WIDTH__=64 \
    __SIZEOF_SHORT__=2 __SIZEOF_INT__=4 __SIZEOF_LONG__=8 __SIZEOF_LONG_LONG__=8 __SIZEOF_INT128__=16 \
    __SIZEOF_FLOAT__=4 __SIZEOF_DOUBLE__=8 __SIZEOF_POINTER__=8 __SIZEOF_SIZE_T__=8 __SIZEOF_PTRDIFF_T__=8 \
    __SCHAR_MAX__=127 __SHRT_MAX__=32767 __INT_MAX__=2147483647 __LONG_MAX__=9223372036854775807L \
    __LONG_LONG_MAX__=9223372036854775807LL __HAS_FMAF__ __HAS_FP64__ __HAS_LDEXPF__ FP_FAST_FMA \
    __TIME__=\"00:00:00\"";

const QUERIES: &str = "__has_include __has_include_next __has_feature __has_extension __has_builtin __has_attribute \
    __has_c_attribute __has_declspec_attribute __has_warning";

fn define(flag: &str) -> String {
    let line = flag.lines().next().unwrap_or_default();
    let (name, value) = line.split_once('=').unwrap_or((line, "1"));
    format!("#define {name} {value}")
}

fn processor_macros(processor: Processor) -> [String; 2] {
    [format!("__{}__", processor.name().replace('-', "_")), format!("__GFX{}__", processor.version().major)]
}

/// The macros that depend on the target, as `NAME=VALUE`.
fn target_macros(target: Target) -> Vec<String> {
    let processor = target.processor();
    let has_workgroup_processors = processor.has(Feature::WorkgroupProcessors);
    let mut flags = processor_macros(processor).to_vec();
    flags.push(format!("__amdgcn_processor__=\"{}\"", processor.name().replace('-', "_")));
    flags.push(format!("__amdgcn_target_id__=\"{}\"", target.id));
    flags.push(format!("__AMDGCN_CUMODE__={}", u8::from(target.cu_mode || !has_workgroup_processors)));
    for (name, setting) in [("xnack", target.id.xnack), ("sramecc", target.id.sramecc)] {
        if matches!(setting, Setting::On | Setting::Off) {
            flags.push(format!("__amdgcn_feature_{name}__={}", u8::from(setting == Setting::On)));
        }
    }
    if processor.has(Feature::FastFmaF32) {
        flags.push("FP_FAST_FMAF".to_owned());
    }
    flags
}

pub(crate) fn text(target: Option<Target>) -> String {
    let of_target = target.map(target_macros).unwrap_or_default();
    let flags = COMMON.split(' ').chain(["__DATE__=\"Jan  1 1970\""]).chain(of_target.iter().map(String::as_str));
    flags.map(|flag| define(flag) + "\n").collect()
}

/// One directive for each flag. Each is read as a file, so that it cannot run on into the next.
pub(crate) fn command_line(options: &Options) -> impl Iterator<Item = String> {
    let definitions = options.definitions.iter().map(|definition| match definition {
        Definition::Define(flag) => define(flag),
        Definition::Undefine(name) => format!("#undef {}", name.lines().next().unwrap_or_default()),
    });
    definitions.chain(options.preludes.iter().map(|name| format!("#include \"{name}\"")))
}

/// Adds the names that are not plain macros.
pub(crate) fn add_computed(macros: &mut Macros, has_target: bool) {
    static OF_PROCESSORS: LazyLock<Vec<String>> =
        LazyLock::new(|| Processor::all().flat_map(processor_macros).collect());
    const OF_TARGETS: &str = "__amdgcn_processor__ __amdgcn_target_id__ __AMDGCN_CUMODE__ __amdgcn_feature_xnack__ \
        __amdgcn_feature_sramecc__ FP_FAST_FMAF";
    let computed = [
        ("__LINE__", Computed::Line),
        ("__FILE__", Computed::File),
        ("__FILE_NAME__", Computed::FileName),
        ("__BASE_FILE__", Computed::BaseFile),
        ("__COUNTER__", Computed::Counter),
        ("__INCLUDE_LEVEL__", Computed::IncludeLevel),
        ("_Pragma", Computed::Pragma),
    ];
    macros.extend(computed.map(|(name, computed)| (name.as_bytes(), Meaning::Computed(computed))));
    macros.extend(QUERIES.split(' ').map(|name| (name.as_bytes(), Meaning::Query)));
    if !has_target {
        let names = OF_PROCESSORS.iter().map(String::as_str).chain(OF_TARGETS.split(' '));
        macros.extend(names.map(|name| (name.as_bytes(), Meaning::NeedsTarget)));
    }
}
