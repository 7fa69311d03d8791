//! What each directive opens, closes and defines: all that can be told of it without carrying it out.
//!
//! The assembler finds the end of a body and a macro's own names by this table, and an editor its scopes and names.
//! A directive that does none of these has only its row in `assembler/table.rs`.

/// What a kernel block puts in front of an argument's name, to name its offset.
pub const ARGUMENT_PREFIX: &str = "arg.";

/// What `.amdhsa_kernel` puts behind a kernel's name, to name its descriptor.
pub const DESCRIPTOR_SUFFIX: &str = ".kd";

/// They select the low and the high half of a register.
pub const HALF_SUFFIXES: [&str; 2] = [".l", ".h"];

/// Lines that belong together, from one directive to its partner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    Macro,
    Repeat,
    Conditional,
    KernelBlock,
    /// Of a kernel block's names. A function is one too.
    Scope,
    Descriptor,
    /// `amd_kernel_code_t`
    Header,
    Info,
    Metadata,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    Flat,
    /// With the directive that closes it.
    Opens(Construct, &'static str),
    /// It ends one branch of a conditional, and starts the next.
    NextBranch,
    Closes(Construct),
}

/// What a directive does with the name or the names that follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Other,
    /// `NAME PARAMETERS`
    DefinesMacro,
    PurgesMacro,
    /// `NAME, VALUES`
    DefinesParameter,
    /// Whether a parameter is replaced without its backslash from here on.
    SetsBareParameters(bool),
    IncludesFile,
    NamesTarget,
    LeavesSection,
    AssignsSymbol,
    ReservesStorage,
    /// Its binding or its visibility.
    MarksSymbol,
    TypesSymbol,
    SizesSymbol,
    /// It makes a kernel of a label that is defined elsewhere.
    MarksKernel,
    /// `NAME, KEY=VALUE...`
    DefinesKernel,
    /// `NAME, TYPE`
    DeclaresArgument,
    /// A list of `INPUT` and `NAME = INPUT`
    DeclaresInputs,
    /// A list whose items each start with a name
    DeclaresRegisters,
    DeclaresLds,
    DefinesFunction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub nesting: Nesting,
    pub effect: Effect,
}

macro_rules! shapes {
    ($($(#[$doc:meta])* $group:ident { $($($name:literal)|+ => $nesting:expr, $effect:expr;)* })*) => {
        $($(#[$doc])* const $group: &[&[u8]] = &[$($($name,)+)*];)*

        fn of_lower_case(name: &[u8]) -> Shape {
            use {Construct::*, Effect::*, Nesting::*};
            match name {
                $($($($name)|+ => Shape { nesting: $nesting, effect: $effect },)*)*
                _ => Shape::PLAIN,
            }
        }
    };
}

shapes! {
    GENERAL {
        b".macro" => Opens(Macro, ".endm"), DefinesMacro;
        b".endm" | b".endmacro" => Closes(Macro), Other;
        b".purgem" => Flat, PurgesMacro;
        b".altmacro" => Flat, SetsBareParameters(true);
        b".noaltmacro" => Flat, SetsBareParameters(false);
        b".rept" | b".rep" => Opens(Repeat, ".endr"), Other;
        b".irp" | b".irpc" => Opens(Repeat, ".endr"), DefinesParameter;
        b".endr" => Closes(Repeat), Other;
        b".if" | b".ifne" | b".ifeq" | b".ifgt" | b".ifge" | b".iflt" | b".ifle" | b".ifdef" | b".ifndef" | b".ifnotdef"
            | b".ifb" | b".ifnb" | b".ifc" | b".ifnc" | b".ifeqs" | b".ifnes" => Opens(Conditional, ".endif"), Other;
        b".elseif" | b".else" => NextBranch, Other;
        b".endif" => Closes(Conditional), Other;
        b".include" => Flat, IncludesFile;
        b".amdgcn_target" => Flat, NamesTarget;

        b".section" | b".text" | b".data" | b".rodata" | b".bss" => Flat, LeavesSection;
        b".set" | b".equ" | b".equiv" | b".weakref" => Flat, AssignsSymbol;
        b".comm" | b".common" | b".lcomm" | b".amdgpu_lds" => Flat, ReservesStorage;
        b".globl" | b".global" | b".local" | b".weak" | b".hidden" | b".protected" | b".internal" => Flat, MarksSymbol;
        b".type" => Flat, TypesSymbol;
        b".size" => Flat, SizesSymbol;

        b".amdgpu_hsa_kernel" => Flat, MarksKernel;
        b".amdhsa_kernel" => Opens(Descriptor, ".end_amdhsa_kernel"), MarksKernel;
        b".amd_kernel_code_t" => Opens(Header, ".end_amd_kernel_code_t"), Other;
        b".amdgpu_info" => Opens(Info, ".end_amdgpu_info"), Other;
        b".amdgpu_metadata" => Opens(Metadata, ".end_amdgpu_metadata"), Other;
        b".amd_amdgpu_hsa_metadata" => Opens(Metadata, ".end_amd_amdgpu_hsa_metadata"), Other;
        b".amdgpu_code_object_metadata" => Opens(Metadata, ".end_amdgpu_code_object_metadata"), Other;
        b".amdgpu_pal_metadata" => Opens(Metadata, ".end_amdgpu_pal_metadata"), Other;
        b".gcn_kernel" => Opens(KernelBlock, ".end_gcn_kernel"), DefinesKernel;
        b".end_gcn_kernel" => Closes(KernelBlock), Other;
    }
    /// The directive that opens such lines reads them all, so these have no handler.
    ENDS_OF_FIELDS {
        b".end_amdhsa_kernel" => Closes(Descriptor), Other;
        b".end_amd_kernel_code_t" => Closes(Header), Other;
        b".end_amdgpu_info" => Closes(Info), Other;
        b".end_amdgpu_metadata" | b".end_amd_amdgpu_hsa_metadata" | b".end_amdgpu_code_object_metadata"
            | b".end_amdgpu_pal_metadata" => Closes(Metadata), Other;
    }
    OF_KERNEL_BLOCK {
        b".arg" => Flat, DeclaresArgument;
        b".input" => Flat, DeclaresInputs;
        b".sgpr" | b".vgpr" | b".agpr" | b".mask" => Flat, DeclaresRegisters;
        b".lds" => Flat, DeclaresLds;
        b".scope" => Opens(Scope, ".end_scope"), Other;
        b".end_scope" => Closes(Scope), Other;
        b".function" => Opens(Scope, ".end_function"), DefinesFunction;
        b".end_function" => Closes(Scope), Other;
        b".call" | b".return" => Flat, Other;
    }
}

impl Shape {
    /// Of any other directive, and of a statement that is none.
    pub const PLAIN: Shape = Shape { nesting: Nesting::Flat, effect: Effect::Other };

    /// `word` is the first of a statement, in any case.
    pub fn of(word: &[u8]) -> Shape {
        if !word.starts_with(b".") {
            Shape::PLAIN
        } else if word.iter().any(u8::is_ascii_uppercase) {
            of_lower_case(&word.to_ascii_lowercase())
        } else {
            of_lower_case(word)
        }
    }
}

fn as_text(names: &'static [&'static [u8]]) -> impl Iterator<Item = &'static str> {
    names.iter().flat_map(|name| str::from_utf8(name))
}

/// Those that only a kernel block has, but for the descriptor's fields.
pub fn block_directives() -> impl Iterator<Item = &'static str> {
    as_text(OF_KERNEL_BLOCK)
}

/// The directives that have an effect.
pub fn directives_with(effect: Effect) -> impl Iterator<Item = &'static str> {
    let all = [GENERAL, ENDS_OF_FIELDS, OF_KERNEL_BLOCK].into_iter().flat_map(as_text);
    all.filter(move |name| Shape::of(name.as_bytes()).effect == effect)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Options, Source, vocabulary};

    fn messages(text: &str) -> String {
        let options = Options { target: "gfx900".parse().ok(), ..Options::default() };
        let assembly = crate::assemble(Source { name: "k.s", text: text.as_bytes() }, &options, &mut crate::NoIncludes);
        assembly.diagnostics.into_iter().map(|it| it.message + "\n").collect()
    }

    #[test]
    fn the_assembler_carries_out_every_directive_that_has_a_shape() {
        for name in as_text(GENERAL) {
            assert!(vocabulary::directives().any(|it| it == name), "{name}");
        }
        for name in block_directives() {
            assert!(!messages(&format!(".gcn_kernel k\n{name}\n.end_gcn_kernel")).contains("directive"), "{name}");
        }
    }

    #[test]
    fn a_directive_has_a_partner_here_if_the_assembler_asks_for_one() {
        for name in vocabulary::directives() {
            let alone = ["", ".hsa_code_object_version 2, 1\n"].map(|start| messages(&format!("{start}{name} k")));
            let asked = alone.iter().find_map(|it| Some(it.split_once(" has no `")?.1.split_once('`')?.0));
            match Shape::of(name.as_bytes()).nesting {
                Nesting::Opens(construct, closer) => {
                    assert_eq!(asked, Some(closer), "{name}");
                    assert_eq!(Shape::of(closer.as_bytes()).nesting, Nesting::Closes(construct));
                }
                _ => assert_eq!(asked, None, "{name}"),
            }
        }
    }
}
