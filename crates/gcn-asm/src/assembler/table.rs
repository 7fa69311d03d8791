//! The table of directives. Each row shows which parts of the assembler its handler may change.
//!
//! One that opens, closes or defines something has a row in `grammar.rs` too.

use super::Assembler;
use crate::directives::conditionals::{self, Test};
use crate::directives::space::{self, Unit};
use crate::directives::{control, data, sections, symbols, target};
use crate::dwarf::CfiRule;
use crate::kernels::isa_name_note;
use crate::macros::Macros;
use crate::problem::{Problem, Result};
use crate::reader::Reader;
use crate::recovered::Provenance;
use crate::text::{Cursor, Name};
use gcn_isa::{Float, Hint, Hints};
use gcn_object::{Binding, Scope, Visibility};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It only shapes the source, and so has no place in an expanded listing.
    Shapes,
    /// It writes bytes that a `.loc` describes.
    Data,
    /// It writes bytes that are only a filler.
    Space,
    /// No other assembler has it, and the source has a meaning without it.
    Own,
    Other,
}

pub(super) struct Directive {
    pub handler: fn(&mut Assembler, &mut Cursor) -> Result,
    pub role: Role,
}

macro_rules! directives {
    (|$parts:pat, $reader:ident . $input:ident, $line:ident| $($role:expr => { $($($name:literal)|+ => $action:expr,)* })*) => {
        pub(crate) const NAMES: &[&[u8]] = &[$($($($name,)+)*)* b".gcn_kernel", b".end_gcn_kernel"];

        #[allow(unused_variables, reason = "no handler needs every part")]
        fn find_lower_case(name: &[u8]) -> Option<Directive> {
            Some(match name {
                $($($($name)|+ => Directive {
                    handler: |$parts, $line| {
                        let $input = &mut $reader.input;
                        $action
                    },
                    role: $role,
                },)*)*
                b".gcn_kernel" => Directive { handler: |assembler, line| assembler.open_block(line), role: Role::Shapes },
                b".end_gcn_kernel" => Directive { handler: |assembler, line| assembler.close_block(line), role: Role::Shapes },
                _ => return None,
            })
        }
    };
}

directives! { |Assembler { reader, macros, program, kernels, recovery, instructions, may_edit, debug, printed, .. }, reader.input, line|
    Role::Shapes => {
        b".macro" => macros.define(reader, line),
        b".purgem" => macros.purge(line),
        b".exitm" => input.exit_expansion(line),
        b".altmacro" => macros.set_alternate_syntax(true),
        b".noaltmacro" => macros.set_alternate_syntax(false),
        b".rept" | b".rep" => macros.repeat(program, reader, line),
        b".irp" => macros.repeat_for_values(program, reader, line),
        b".irpc" => macros.repeat_for_characters(program, reader, line),
        b".endm" | b".endmacro" => Err(line.unmatched(".macro")),
        b".endr" => Err(line.unmatched(".rept")),
        b".if" | b".ifne" => conditionals::begin(program, input, line, Test::Value(|value| value != 0)),
        b".ifeq" => conditionals::begin(program, input, line, Test::Value(|value| value == 0)),
        b".ifgt" => conditionals::begin(program, input, line, Test::Value(|value| value > 0)),
        b".ifge" => conditionals::begin(program, input, line, Test::Value(|value| value >= 0)),
        b".iflt" => conditionals::begin(program, input, line, Test::Value(|value| value < 0)),
        b".ifle" => conditionals::begin(program, input, line, Test::Value(|value| value <= 0)),
        b".ifdef" => conditionals::begin(program, input, line, Test::Defined(true)),
        b".ifndef" | b".ifnotdef" => conditionals::begin(program, input, line, Test::Defined(false)),
        b".ifb" => conditionals::begin(program, input, line, Test::Blank(true)),
        b".ifnb" => conditionals::begin(program, input, line, Test::Blank(false)),
        b".ifc" => conditionals::begin(program, input, line, Test::SameText(true)),
        b".ifnc" => conditionals::begin(program, input, line, Test::SameText(false)),
        b".ifeqs" => conditionals::begin(program, input, line, Test::SameString(true)),
        b".ifnes" => conditionals::begin(program, input, line, Test::SameString(false)),
        b".elseif" => conditionals::next_branch(program, input, line, Some(Test::Value(|value| value != 0))),
        b".else" => conditionals::next_branch(program, input, line, None),
        b".endif" => conditionals::end(input, line),
        b".include" => input.include(line),
        b".gcn_recovered" => recovery.read_seal(program, input, line).map(|()| {
            if recovery.provenance == Provenance::Edited {
                instructions.start_checking();
            }
        }),
        b".gcn_inputs" => recovery.read_start(program, input, line, kernels.launches.all.len()),
        b".gcn_body" => recovery.read_body(program, input, line),
        b".end" => line.expect_end().map(|()| input.stop()),
        b".print" => control::print(printed, line),
        b".warning" => control::message(line, "the source raises a warning").map(|it| reader.warn(it, line.text)),
        b".error" | b".err" => Err(control::message(line, "the source raises an error")?),
        b".abort" => Err(Problem::new(line.whole(), "the source aborts the assembly").fatal()),
    }
    Role::Own => {
        b".gcn_syntax" => program.target.read_instruction_syntax(line),
        b".gcn_wavefront_size" => target::wavefront_size(program, input, line),
        b".gcn_pin" => recovery.read_pin(program, input, line),
    }
    Role::Data => {
        b".byte" | b".dc.b" => data::integers(program, input, line, 1),
        b".short" | b".2byte" | b".value" | b".dc" | b".dc.w" => data::integers(program, input, line, 2),
        b".long" | b".int" | b".4byte" | b".dc.l" => data::integers(program, input, line, 4),
        b".quad" | b".8byte" | b".dc.a" => data::integers(program, input, line, 8),
        b".octa" => data::wide_integers(&mut program.sections, line),
        b".float" | b".single" | b".dc.s" => data::floats(program, reader, line, Float::Single),
        b".double" | b".dc.d" => data::floats(program, reader, line, Float::Double),
        b".ascii" => data::strings(&mut program.sections, line, b""),
        b".asciz" | b".string" => data::strings(&mut program.sections, line, b"\0"),
        b".base64" => data::base64(&mut program.sections, line),
        b".uleb128" => data::variable_integers(program, input, line, false, *may_edit),
        b".sleb128" => data::variable_integers(program, input, line, true, *may_edit),
        b".incbin" => data::include_binary(program, input, line),
    }
    Role::Space => {
        b".zero" | b".space" | b".skip" | b".ds.b" | b".dcb.b" => space::space(program, input, line, 1),
        b".ds" | b".ds.w" | b".dcb" | b".dcb.w" => space::space(program, input, line, 2),
        b".ds.l" | b".ds.s" | b".dcb.l" => space::space(program, input, line, 4),
        b".ds.d" => space::space(program, input, line, 8),
        b".fill" => space::fill(program, reader, line),
        b".org" => space::origin(program, input, line),
        b".align" | b".balign" => space::align(program, input, line, Unit::Bytes, 1),
        b".balignw" => space::align(program, input, line, Unit::Bytes, 2),
        b".balignl" | b".align32" => space::align(program, input, line, Unit::Bytes, 4),
        b".p2align" => space::align(program, input, line, Unit::Log2, 1),
        b".p2alignw" => space::align(program, input, line, Unit::Log2, 2),
        b".p2alignl" => space::align(program, input, line, Unit::Log2, 4),
        b".prefalign" => space::preferred_align(program, input, line),
    }
    Role::Other => {
        b".reloc" => data::relocation(program, input, line),

        b".section" => sections::section(program, input, line),
        b".pushsection" => { program.sections.push(); sections::section(program, input, line) },
        b".popsection" => program.sections.pop().ok_or_else(|| line.unmatched(".pushsection")),
        b".previous" => sections::previous_section(&mut program.sections, line),
        b".subsection" => sections::subsection(program, line, program.sections.here().section),
        b".text" => sections::standard_section(program, line, b".text"),
        b".data" => sections::standard_section(program, line, b".data"),
        b".rodata" => sections::standard_section(program, line, b".rodata"),
        b".bss" => sections::standard_section(program, line, b".bss"),
        b".tdata" => sections::standard_section(program, line, b".tdata"),
        b".tbss" => sections::standard_section(program, line, b".tbss"),
        b".hsatext" => sections::hsa_section(program, line, b".text"),
        b".hsadata_global_agent" => sections::hsa_section(program, line, b".hsadata_global_agent"),
        b".hsadata_global_program" => sections::hsa_section(program, line, b".hsadata_global_program"),
        b".hsarodata_readonly_agent" => sections::hsa_section(program, line, b".hsarodata_readonly_agent"),
        b".ident" => sections::ident(&mut program.sections, line),
        b".version" => sections::version_note(&mut program.sections, line),

        b".set" | b".equ" => symbols::set(program, input, line),
        b".equiv" => symbols::set_once(program, input, line),
        b".globl" | b".global" => symbols::bind(&mut program.symbols, line, Binding::Global),
        b".local" => symbols::bind(&mut program.symbols, line, Binding::Local),
        b".weak" => symbols::bind(&mut program.symbols, line, Binding::Weak),
        b".weakref" => symbols::weak_reference(program, input, line),
        b".hidden" => symbols::set_visibility(&mut program.symbols, line, Visibility::Hidden),
        b".protected" => symbols::set_visibility(&mut program.symbols, line, Visibility::Protected),
        b".internal" => symbols::set_visibility(&mut program.symbols, line, Visibility::Internal),
        b".extern" => line.list(|line| line.name("a symbol").map(drop)),
        b".no_dead_strip" => line.list(|line| symbols::symbol(&mut program.symbols, line).map(drop)),
        b".type" => symbols::set_type(&mut program.symbols, line),
        b".size" => symbols::set_size(program, input, line),
        b".comm" | b".common" => symbols::common(program, input, line, None),
        b".lcomm" => symbols::common(program, input, line, Some(Binding::Local)),
        b".addrsig" => symbols::address_significance(&mut program.symbols, None),
        b".addrsig_sym" => symbols::address_significance(&mut program.symbols, Some(line.name("a symbol")?)),
        b".amdgpu_lds" => symbols::lds(program, input, line),
        b".amdgpu_hsa_kernel" => symbols::hsa_kernel(program, line),
        b".amdgpu_hsa_module_global" => symbols::hsa_global(program, line, Scope::Module),
        b".amdgpu_hsa_program_global" => symbols::hsa_global(program, line, Scope::Program),

        b".amdgcn_target" => target::target_id(program, line),
        b".amdhsa_code_object_version" => target::code_object_version(program, line),
        b".hsa_code_object_version" => kernels.notes.read_version(program, line),
        b".hsa_code_object_isa" => kernels.notes.read_isa(program, line),
        b".amd_amdgpu_isa" => isa_name_note(program, line),
        b".amdhsa_kernel" => kernels.launches.read_descriptor(program, reader, line, |name| is_statement(macros, name)),
        b".amd_kernel_code_t" => kernels.launches.read_header(program, reader, line),
        b".amdgpu_info" => kernels.info.read(program, reader, line),
        b".amdgpu_metadata" => kernels.notes.read_metadata(program, reader, line, ".end_amdgpu_metadata"),
        b".amd_amdgpu_hsa_metadata" => kernels.notes.read_metadata(program, reader, line, ".end_amd_amdgpu_hsa_metadata"),
        b".amdgpu_code_object_metadata" => kernels.notes.read_metadata(program, reader, line, ".end_amdgpu_code_object_metadata"),
        b".amdgpu_pal_metadata" => kernels.notes.read_pal_metadata(program, reader, line),
        b".amd_amdgpu_pal_metadata" => kernels.notes.read_pal_registers(program, line),

        b".file" => debug.lines.read_file(line),
        b".loc" => debug.lines.read_location(program, line),
        b".line" => program.constant(line).map(drop),
        b".cfi_sections" => debug.frames.choose_sections(line),
        b".cfi_startproc" => debug.frames.begin(&program.sections, input, line),
        b".cfi_endproc" => debug.frames.end(&program.sections, line),
        b".cfi_def_cfa" => debug.frames.add_rule(program, line, CfiRule::Cfa),
        b".cfi_llvm_def_aspace_cfa" => debug.frames.add_rule(program, line, CfiRule::CfaInAddressSpace),
        b".cfi_def_cfa_register" => debug.frames.add_rule(program, line, CfiRule::CfaRegister),
        b".cfi_def_cfa_offset" => debug.frames.add_rule(program, line, CfiRule::CfaOffset),
        b".cfi_adjust_cfa_offset" => debug.frames.add_rule(program, line, CfiRule::AdjustCfaOffset),
        b".cfi_offset" => debug.frames.add_rule(program, line, CfiRule::Offset),
        b".cfi_rel_offset" => debug.frames.add_rule(program, line, CfiRule::RelativeOffset),
        b".cfi_val_offset" => debug.frames.add_rule(program, line, CfiRule::ValueOffset),
        b".cfi_register" => debug.frames.add_rule(program, line, CfiRule::Register),
        b".cfi_restore" => debug.frames.add_rule(program, line, CfiRule::Restore),
        b".cfi_undefined" => debug.frames.add_rule(program, line, CfiRule::Undefined),
        b".cfi_same_value" => debug.frames.add_rule(program, line, CfiRule::SameValue),
        b".cfi_remember_state" => debug.frames.add_rule(program, line, CfiRule::RememberState),
        b".cfi_restore_state" => debug.frames.add_rule(program, line, CfiRule::RestoreState),
        b".cfi_escape" => debug.frames.add_rule(program, line, CfiRule::Escape),
        b".cfi_llvm_register_pair" => debug.frames.add_rule(program, line, CfiRule::RegisterPair),
        b".cfi_llvm_vector_registers" => debug.frames.add_rule(program, line, CfiRule::VectorLanes),
        b".cfi_llvm_vector_offset" => debug.frames.add_rule(program, line, CfiRule::VectorOffset),
        b".cfi_llvm_vector_register_mask" => debug.frames.add_rule(program, line, CfiRule::VectorRegister),
        b".cfi_return_column" => debug.frames.set_return_column(program, line),
        b".cfi_signal_frame" => debug.frames.mark_as_signal(&program.sections, line),
    }
}

pub(super) fn find(name: &[u8]) -> Option<Directive> {
    find_lower_case(name).or_else(|| find_lower_case(&name.to_ascii_lowercase()))
}

fn is_statement(macros: &Macros, name: &[u8]) -> bool {
    find(name).is_some() || macros.find(name).is_some()
}

/// The directives without which the lines after them make no sense.
#[rustfmt::skip]
const STRUCTURAL: [&str; 17] = [
    ".macro", ".rept", ".irp", ".if", ".ifdef", ".ifndef", ".elseif", ".else", ".endif", ".set", ".include",
    ".amdgcn_target", ".gcn_kernel", ".end_gcn_kernel", ".amdhsa_kernel", ".amd_kernel_code_t", ".amdgpu_metadata",
];

/// Where the name looks like a structural directive's, reports it and goes on as if it were.
#[cold]
pub(super) fn unknown(macros: &Macros, reader: &mut Reader, name: &Name, line: &Cursor) -> Result<Directive> {
    let known = || NAMES.iter().flat_map(|name| str::from_utf8(name)).chain(macros.names());
    let close = match reader.hints() {
        Hints::Searched => gcn_isa::closest(&name.to_string(), known()),
        Hints::AtHand => None,
    };
    let problem = name.unknown("directive", close);
    match name.text {
        b".word" | b".hword" => {
            let text = "write `.short` for 16 bits, or `.long` for 32";
            Err(problem.with_hint(Hint::respell(text, &name.to_string(), &[".short", ".long"])))
        }
        text if crate::grammar::block_directives().any(|known| known.as_bytes() == text) => {
            Err(name.problem(format!("`{name}` can stand only between `.gcn_kernel` and `.end_gcn_kernel`")))
        }
        text if text.starts_with(b".end_") => Err(name.problem(format!("`{name}` closes no block"))),
        text if text.starts_with(b".amdhsa_") && close.is_none() => {
            Err(problem.with_hint("a descriptor's fields go between `.amdhsa_kernel` and `.end_amdhsa_kernel`"))
        }
        _ => match close.filter(|close| STRUCTURAL.contains(close)).and_then(|close| find(close.as_bytes())) {
            Some(meant) => {
                reader.report(problem, line.text);
                if reader.is_stopped() { Err(Problem::already_reported()) } else { Ok(meant) }
            }
            None => Err(problem),
        },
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
