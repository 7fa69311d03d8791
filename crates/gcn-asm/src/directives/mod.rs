//! The table of directives. Each handler reads its operands and leaves the end of the line to its caller.

mod arguments;
mod conditionals;
mod control;
mod data;
mod include;
mod kernels;
mod macros;
mod notes;
mod sections;
mod space;
mod symbols;
mod target;

pub(crate) use conditionals::Conditionals;
pub(crate) use kernels::Kernel;
pub(crate) use macros::Macros;
pub(crate) use sections::SectionStack;
pub(crate) use target::ObjectFacts;

use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Name};
use crate::dwarf::CfiRule;
use crate::report::already_reported;
use conditionals::Test;
use gcn_isa::{Float, Problem};
use gcn_object::{Binding, Scope, Visibility};
use space::Unit;

pub(crate) struct Directive {
    pub handler: fn(&mut Assembler, &mut Cursor) -> Result,
    /// Whether it only shapes the source, and so has no place in an expanded listing.
    pub is_macro_language: bool,
}

macro_rules! directives {
    (|$assembler:ident, $line:ident| $($macro_language:literal => { $($($name:literal)|+ => $action:expr,)* })*) => {
        const NAMES: &[&[u8]] = &[$($($($name,)+)*)*];

        #[allow(unused_variables, reason = "not every handler needs both")]
        fn find_lower_case(name: &[u8]) -> Option<Directive> {
            Some(match name {
                $($($($name)|+ => Directive { handler: |$assembler, $line| $action, is_macro_language: $macro_language },)*)*
                _ => return None,
            })
        }
    };
}

directives! { |asm, line|
    true => {
        b".macro" => asm.define_macro(line),
        b".purgem" => asm.purge_macro(line),
        b".exitm" => asm.exit_macro(line),
        b".altmacro" => asm.set_alternate_syntax(true),
        b".noaltmacro" => asm.set_alternate_syntax(false),
        b".rept" | b".rep" => asm.repeat(line),
        b".irp" => asm.repeat_for_values(line),
        b".irpc" => asm.repeat_for_characters(line),
        b".endm" | b".endmacro" => Err(unmatched(line, ".macro")),
        b".endr" => Err(unmatched(line, ".rept")),
        b".if" | b".ifne" => asm.begin_conditional(line, Test::Value(|value| value != 0)),
        b".ifeq" => asm.begin_conditional(line, Test::Value(|value| value == 0)),
        b".ifgt" => asm.begin_conditional(line, Test::Value(|value| value > 0)),
        b".ifge" => asm.begin_conditional(line, Test::Value(|value| value >= 0)),
        b".iflt" => asm.begin_conditional(line, Test::Value(|value| value < 0)),
        b".ifle" => asm.begin_conditional(line, Test::Value(|value| value <= 0)),
        b".ifdef" => asm.begin_conditional(line, Test::Defined(true)),
        b".ifndef" | b".ifnotdef" => asm.begin_conditional(line, Test::Defined(false)),
        b".ifb" => asm.begin_conditional(line, Test::Blank(true)),
        b".ifnb" => asm.begin_conditional(line, Test::Blank(false)),
        b".ifc" => asm.begin_conditional(line, Test::SameText(true)),
        b".ifnc" => asm.begin_conditional(line, Test::SameText(false)),
        b".ifeqs" => asm.begin_conditional(line, Test::SameString(true)),
        b".ifnes" => asm.begin_conditional(line, Test::SameString(false)),
        b".elseif" => asm.next_branch(line, Some(Test::Value(|value| value != 0))),
        b".else" => asm.next_branch(line, None),
        b".endif" => asm.end_conditional(line),
        b".include" => asm.include(line),
        b".end" => asm.end(),
        b".print" => asm.print(line),
        b".warning" => asm.user_warning(line),
        b".error" | b".err" => asm.user_error(line),
        b".abort" => asm.abort(line),
    }
    false => {
        b".byte" | b".dc.b" => asm.integers(line, 1),
        b".short" | b".2byte" | b".value" | b".dc" | b".dc.w" => asm.integers(line, 2),
        b".long" | b".int" | b".4byte" | b".dc.l" => asm.integers(line, 4),
        b".quad" | b".8byte" | b".dc.a" => asm.integers(line, 8),
        b".octa" => asm.wide_integers(line),
        b".float" | b".single" | b".dc.s" => asm.floats(line, Float::Single),
        b".double" | b".dc.d" => asm.floats(line, Float::Double),
        b".ascii" => asm.strings(line, b""),
        b".asciz" | b".string" => asm.strings(line, b"\0"),
        b".base64" => asm.base64(line),
        b".uleb128" => asm.leb128(line, false),
        b".sleb128" => asm.leb128(line, true),
        b".incbin" => asm.include_binary(line),
        b".reloc" => asm.relocation(line),

        b".zero" | b".space" | b".skip" | b".ds.b" | b".dcb.b" => asm.space(line, 1),
        b".ds" | b".ds.w" | b".dcb" | b".dcb.w" => asm.space(line, 2),
        b".ds.l" | b".ds.s" | b".dcb.l" => asm.space(line, 4),
        b".ds.d" => asm.space(line, 8),
        b".fill" => asm.fill(line),
        b".org" => asm.origin(line),
        b".align" | b".balign" => asm.align(line, Unit::Bytes, 1),
        b".balignw" => asm.align(line, Unit::Bytes, 2),
        b".balignl" | b".align32" => asm.align(line, Unit::Bytes, 4),
        b".p2align" => asm.align(line, Unit::Log2, 1),
        b".p2alignw" => asm.align(line, Unit::Log2, 2),
        b".p2alignl" => asm.align(line, Unit::Log2, 4),

        b".section" => asm.section(line),
        b".pushsection" => asm.push_section(line),
        b".popsection" => asm.pop_section(line),
        b".previous" => asm.previous_section(line),
        b".subsection" => asm.subsection(line, asm.program.sections.current),
        b".text" => asm.standard_section(line, b".text"),
        b".data" => asm.standard_section(line, b".data"),
        b".rodata" => asm.standard_section(line, b".rodata"),
        b".bss" => asm.standard_section(line, b".bss"),
        b".tdata" => asm.standard_section(line, b".tdata"),
        b".tbss" => asm.standard_section(line, b".tbss"),
        b".hsatext" => asm.hsa_section(line, b".text"),
        b".hsadata_global_agent" => asm.hsa_section(line, b".hsadata_global_agent"),
        b".hsadata_global_program" => asm.hsa_section(line, b".hsadata_global_program"),
        b".hsarodata_readonly_agent" => asm.hsa_section(line, b".hsarodata_readonly_agent"),
        b".ident" => asm.ident(line),
        b".version" => asm.version_note(line),

        b".set" | b".equ" => asm.set(line),
        b".equiv" => asm.set_once(line),
        b".globl" | b".global" => asm.bind(line, Binding::Global),
        b".local" => asm.bind(line, Binding::Local),
        b".weak" => asm.bind(line, Binding::Weak),
        b".weakref" => asm.weak_reference(line),
        b".hidden" => asm.set_visibility(line, Visibility::Hidden),
        b".protected" => asm.set_visibility(line, Visibility::Protected),
        b".internal" => asm.set_visibility(line, Visibility::Internal),
        b".extern" => line.list(|line| line.name("a symbol").map(drop)),
        b".no_dead_strip" => line.list(|line| asm.symbol(line).map(drop)),
        b".type" => asm.set_type(line),
        b".size" => asm.set_size(line),
        b".comm" | b".common" => asm.common(line, None),
        b".lcomm" => asm.common(line, Some(Binding::Local)),
        b".addrsig" => asm.address_significance(None),
        b".addrsig_sym" => asm.address_significance(Some(line.name("a symbol")?)),
        b".amdgpu_lds" => asm.lds(line),
        b".amdgpu_hsa_kernel" => asm.hsa_kernel(line),
        b".amdgpu_hsa_module_global" => asm.hsa_global(line, Scope::Module),
        b".amdgpu_hsa_program_global" => asm.hsa_global(line, Scope::Program),

        b".amdgcn_target" => asm.amdgcn_target(line),
        b".amdhsa_code_object_version" => asm.code_object_version(line),
        b".gcn_syntax" => asm.instruction_syntax(line),
        b".gcn_wavefront_size" => asm.wavefront_size(line),
        b".hsa_code_object_version" => asm.legacy_version_note(line),
        b".hsa_code_object_isa" => asm.isa_note(line),
        b".amd_amdgpu_isa" => asm.isa_name_note(line),
        b".amdhsa_kernel" => asm.kernel_descriptor(line),
        b".amd_kernel_code_t" => asm.kernel_code(line),
        b".amdgpu_metadata" => asm.metadata(line),
        b".amd_amdgpu_hsa_metadata" => asm.legacy_metadata(line, ".end_amd_amdgpu_hsa_metadata"),
        b".amdgpu_code_object_metadata" => asm.legacy_metadata(line, ".end_amdgpu_code_object_metadata"),
        b".amdgpu_pal_metadata" => asm.pal_metadata(line),
        b".amd_amdgpu_pal_metadata" => asm.pal_registers(line),

        b".file" => asm.file(line),
        b".loc" => asm.loc(line),
        b".line" => asm.program.constant(line).map(drop),
        b".cfi_sections" => asm.cfi_sections(line),
        b".cfi_startproc" => asm.begin_frame(line),
        b".cfi_endproc" => asm.end_frame(line),
        b".cfi_def_cfa" => asm.cfi(line, CfiRule::Cfa),
        b".cfi_llvm_def_aspace_cfa" => asm.cfi(line, CfiRule::CfaInAddressSpace),
        b".cfi_def_cfa_register" => asm.cfi(line, CfiRule::CfaRegister),
        b".cfi_def_cfa_offset" => asm.cfi(line, CfiRule::CfaOffset),
        b".cfi_adjust_cfa_offset" => asm.cfi(line, CfiRule::AdjustCfaOffset),
        b".cfi_offset" => asm.cfi(line, CfiRule::Offset),
        b".cfi_rel_offset" => asm.cfi(line, CfiRule::RelativeOffset),
        b".cfi_val_offset" => asm.cfi(line, CfiRule::ValueOffset),
        b".cfi_register" => asm.cfi(line, CfiRule::Register),
        b".cfi_restore" => asm.cfi(line, CfiRule::Restore),
        b".cfi_undefined" => asm.cfi(line, CfiRule::Undefined),
        b".cfi_same_value" => asm.cfi(line, CfiRule::SameValue),
        b".cfi_remember_state" => asm.cfi(line, CfiRule::RememberState),
        b".cfi_restore_state" => asm.cfi(line, CfiRule::RestoreState),
        b".cfi_escape" => asm.cfi(line, CfiRule::Escape),
        b".cfi_return_column" => asm.return_column(line),
        b".cfi_signal_frame" => asm.signal_frame(line),
    }
}

pub(crate) fn find(name: &[u8]) -> Option<Directive> {
    find_lower_case(name).or_else(|| find_lower_case(&name.to_ascii_lowercase()))
}

/// The span of a line's statement, for a problem with all of it.
pub(crate) fn whole(line: &Cursor) -> crate::cursor::Span {
    Cursor::new(line.text).start()..line.text.len()
}

fn unmatched(line: &Cursor, opener: &str) -> Problem {
    Problem::new(whole(line), format!("no `{opener}` is open here"))
}

/// The directives without which the lines after them make no sense.
#[rustfmt::skip]
const STRUCTURAL: [&str; 15] = [
    ".macro", ".rept", ".irp", ".if", ".ifdef", ".ifndef", ".elseif", ".else", ".endif", ".set", ".include",
    ".amdgcn_target", ".amdhsa_kernel", ".amd_kernel_code_t", ".amdgpu_metadata",
];

impl Assembler<'_> {
    /// Where the name looks like a structural directive's, reports it and goes on as if it were.
    #[cold]
    pub fn unknown_directive(&mut self, name: &Name, line: &Cursor) -> Result<Directive> {
        let known = NAMES.iter().flat_map(|name| str::from_utf8(name)).chain(self.macros.names());
        let close = gcn_isa::closest(&name.to_string(), known);
        let problem = name.unknown("directive", close);
        match name.text {
            b".word" | b".hword" => Err(problem.with_hint("write `.short` for 16 bits, or `.long` for 32")),
            text if text.starts_with(b".end_") => Err(name.problem(format!("`{name}` closes no block"))),
            text if text.starts_with(b".amdhsa_") && close.is_none() => {
                Err(problem.with_hint("a descriptor's fields go between `.amdhsa_kernel` and `.end_amdhsa_kernel`"))
            }
            _ => match close.filter(|close| STRUCTURAL.contains(close)).and_then(|close| find(close.as_bytes())) {
                Some(meant) => {
                    self.report(problem, line.text);
                    if self.reports.stopped { Err(already_reported()) } else { Ok(meant) }
                }
                None => Err(problem),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_reference_has_every_directive() {
        let reference = include_str!("../../../../docs/language.md");
        let is_listed = |name: &str| ['`', ' '].iter().any(|end| reference.contains(&format!("`{name}{end}")));
        let names = super::NAMES.iter().map(|name| String::from_utf8_lossy(name));
        assert_eq!(names.filter(|name| !is_listed(name)).collect::<Vec<_>>(), [""; 0]);
    }
}
