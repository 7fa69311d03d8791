//! Makes the text of `-E` one that llvm-mc assembles to the same object.
//!
//! A line stays as it is written if llvm-mc reads it alike. Otherwise it gets its values, or the text that a disassembly
//! would have, and where even that will not do, its bytes as data.

use crate::block::Blocks;
use crate::draft::Draft;
use crate::foreign::{Part, Substitute};
use crate::formula::{Node, Stage, Value};
use crate::grammar::DESCRIPTOR_SUFFIX;
use crate::input::Input;
use crate::instruction::Record;
use crate::kernels::Launch;
use crate::listing::{ForeignLine, ListedInstruction, ListingText, commented};
use crate::options::Options;
use crate::program::Program;
use crate::review::{ALLOW, allowed_names};
use crate::symbols::Meaning;
use crate::text::quoted_name;
use foldhash::HashMap;
use gcn_hsa::{Descriptor, LaunchRecord, RecordForm};
use gcn_isa::{Decoder, Dialect, Encoder, NoExpressions, Number, Setting, Syntax, Target, WaveSize};
use gcn_object::{
    Binding, CodeObjectVersion, Definition, Object, OsAbi, Relocation, RelocationKind, Symbol, SymbolKind, Visibility,
};
use std::cmp::Reverse;

/// Stands for an operand while the text around it is made. No instruction has it.
const HOLE: u8 = b'\0';

/// The one target that llvm-mc is given, with its release as the dialect. The wave size is that of the options, unless
/// nothing has that.
pub(super) fn target_of_llvm(listing: &ListingText, draft: &Draft) -> Option<Target> {
    if !draft.program.foreign.is_kept() {
        return None;
    }
    let target = draft.program.target.for_llvm()?;
    let instructions = listing.instructions.iter().filter_map(|it| it.reading.as_ref()).map(|it| it.target.wave_size);
    let launches = draft.kernels.launches.all.iter().map(|launch| launch.target.wave_size);
    let sizes: Vec<WaveSize> = instructions.chain(launches).collect();
    let given = draft.program.target.at_start()?.wave_size;
    let wave_size = if sizes.contains(&given) { given } else { sizes.first().copied().unwrap_or(given) };
    Some(Target { wave_size, ..target })
}

/// Whether the source by itself tells llvm-mc all but what its own `.amdgcn_target` shows.
fn needs_no_options(listing: &ListingText, blocks: &Blocks, options: &Options, llvm: Target) -> bool {
    let is_hidden = |line: &ForeignLine| line.parts.iter().any(|it| matches!(it.substitute, Substitute::Hidden));
    blocks.closed.is_empty()
        && llvm.wave_size == llvm.processor().default_wave_size()
        && options.target.is_none()
        && options.triple.is_none()
        && options.features.is_empty()
        && options.code_object_version.is_none()
        && options.syntax == Syntax::Current
        && !listing.foreign_lines.iter().any(is_hidden)
}

fn command_line(program: &Program, llvm: Target) -> String {
    let (release, usual_version) = match llvm.dialect {
        Dialect::Llvm24 => (24, CodeObjectVersion::V6),
        Dialect::Llvm22 => (22, CodeObjectVersion::V6),
        Dialect::Llvm19 => (19, CodeObjectVersion::V5),
        _ => (16, CodeObjectVersion::V4),
    };
    let mut line =
        format!("; llvm-mc-{release} -triple={} -mcpu={}", program.target.triple_for(llvm), llvm.processor());
    let usual = Target::in_dialect(llvm.id, llvm.dialect);
    let mut features = Vec::new();
    for (name, setting) in [("sramecc", llvm.id.sramecc), ("xnack", llvm.id.xnack)] {
        if matches!(setting, Setting::On | Setting::Off) {
            features.push((name, setting == Setting::On));
        }
    }
    if llvm.wave_size != usual.wave_size {
        // Older releases keep the default beside the size that is asked for.
        if llvm.dialect < Dialect::Llvm22 {
            features.push(("wavefrontsize32", false));
        }
        features.push(("wavefrontsize64", true));
    }
    if llvm.real_true16 != usual.real_true16 && llvm.dialect >= Dialect::Llvm22 {
        features.push(("real-true16", llvm.real_true16));
    }
    features.extend([("cumode", llvm.cu_mode), ("tgsplit", llvm.tg_split)].into_iter().filter(|&(_, is_on)| is_on));
    for (index, (name, is_on)) in features.into_iter().enumerate() {
        line += if index == 0 { " -mattr=" } else { "," };
        line += if is_on { "+" } else { "-" };
        line += name;
    }
    let version = program.target.version();
    if program.target.os_abi() == OsAbi::Hsa && version != usual_version {
        line += &format!(" --amdhsa-code-object-version={}", version.number());
    }
    line + "\n"
}

/// This comes before any other change, so that the first line stays the first.
pub(super) fn state_options(
    listing: &mut ListingText,
    program: &Program,
    blocks: &Blocks,
    options: &Options,
    llvm: Target,
) {
    if !needs_no_options(listing, blocks, options, llvm) {
        listing.change(0..0, command_line(program, llvm));
    }
}

/// Gives each recorded instruction the allow comments of its own line, and of the calls that led to it.
pub(super) fn keep_allow_comments(listing: &mut ListingText, input: &Input, records: &[Record]) {
    let mut comments = HashMap::default();
    for record in records.iter().filter(|record| record.size != 0) {
        let rules = allowed_names(input, record.place);
        let names: Vec<_> = rules.iter().flatten().map(|rule| rule.as_str()).collect();
        if !names.is_empty() {
            comments.insert(record.point, format!("{ALLOW}{})", names.join(", ")));
        }
    }
    for index in 0..listing.instructions.len() {
        let ListedInstruction { point, size, line, .. } = &listing.instructions[index];
        if *size != 0
            && let Some(comment) = comments.get(point)
        {
            listing.remark(line.clone(), comment);
        }
    }
}

/// Puts in the substitutes of what is foreign in directives and assignments.
pub(super) fn list_statements(listing: &mut ListingText, program: &mut Program) {
    for ForeignLine { line, mut parts } in std::mem::take(&mut listing.foreign_lines) {
        if parts.iter().any(|part| matches!(part.substitute, Substitute::Hidden)) {
            listing.change(line.start..line.start, ".ifdef .gcn.assembler\n\t");
            listing.change(line.end..line.end, "\n\t.endif");
            continue;
        }
        let written = listing.text(line.clone());
        // The outermost part that has a substitute hides those within it.
        parts.reverse();
        parts.sort_by_key(|part| (part.span.start, Reverse(part.span.end)));
        let mut plain = Vec::new();
        let mut copied = 0;
        let mut end_of_formula = 0;
        for Part { span, substitute } in parts {
            if span.start < copied {
                continue;
            }
            let Some(text) = text_of(substitute, program) else {
                end_of_formula = end_of_formula.max(span.end);
                continue;
            };
            let needs_brackets = text.starts_with('-') && span.start < end_of_formula;
            plain.extend(&written[copied..span.start]);
            plain.extend(if needs_brackets { format!("({text})") } else { text }.bytes());
            copied = span.end;
        }
        plain.extend(&written[copied..]);
        if plain != written {
            let text = commented(&plain, written);
            listing.change(line, text);
        }
    }
}

/// `None` for an address.
fn text_of(substitute: Substitute, program: &mut Program) -> Option<String> {
    match substitute {
        Substitute::Value(Number::Integer(value)) => Some(value.to_string()),
        Substitute::Value(Number::Real(value)) => Some(format!("{:#018x}", value.to_bits())),
        Substitute::Value(Number::Deferred(formula)) => {
            Some(program.value(Value::Deferred(formula), Stage::LaidOut).ok()?.to_string())
        }
        Substitute::Text(text) => Some(text),
        Substitute::Hidden => None,
    }
}

pub(super) fn list_instructions(listing: &mut ListingText, program: &mut Program, object: &Object, llvm: Target) {
    let mut relocations = HashMap::default();
    for section in program.sections.ids() {
        relocations.extend(object.section(section).relocations.iter().map(|it| ((section, it.offset), it)));
    }
    for index in 0..listing.instructions.len() {
        let instruction = listing.instructions[index].clone();
        let Some(reading) = &instruction.reading else { continue };
        let is_late = has_late_constant(&instruction, program);
        let section = instruction.point.section;
        let offset = program.sections.byte_offset(instruction.point);
        let Some(bytes) = object.section(section).bytes().get(offset as usize..offset as usize + instruction.size)
        else {
            continue;
        };
        let words = (0..bytes.len()).step_by(4).map(|word| word as u64);
        let relocation = words.filter_map(|word| relocations.get(&(section, offset + word)).copied()).next_back();
        // LLVM 16 takes either half of an address for the whole.
        let is_half = |it: &Relocation| matches!(it.kind, RelocationKind::ABS32_LO | RelocationKind::ABS32_HI);
        let is_misrelocated = llvm.dialect == Dialect::Llvm16 && relocation.is_some_and(is_half);
        let is_read_alike = reading.is_portable && !is_late && !is_misrelocated;
        if is_read_alike && reading.target.wave_size == llvm.wave_size {
            continue;
        }
        let keeps_operand = !instruction.open_operand.is_empty() && !is_late && !reading.has_foreign_expression;
        let own = Target { real_true16: llvm.real_true16, ..reading.target };
        let has_text = relocation.is_none() || keeps_operand && !is_misrelocated;
        let text = if has_text { disassembled(bytes, own, llvm, keeps_operand) } else { None };
        match text {
            Some(_) if is_read_alike => {}
            Some(text) => respell(listing, &instruction, &text),
            None => {
                if let Some(relocation) = relocation {
                    let start = instruction.text.start;
                    listing.change(start..start, relocation_text(object, relocation, offset) + "\n\t");
                }
                respell(listing, &instruction, as_words(bytes).as_bytes());
            }
        }
    }
}

/// Whether an operand has waited for a variable, or for anything else that LLVM would take for an address.
fn has_late_constant(instruction: &ListedInstruction, program: &mut Program) -> bool {
    let Some((first_node, formula)) = instruction.reading.as_ref().and_then(|it| it.open_nodes) else { return false };
    if program.value(Value::Deferred(formula), Stage::LaidOut).is_err() {
        return false;
    }
    let is_variable = |node: u32| match program.formulas.node(gcn_isa::ExprId(node)) {
        Node::Symbol(id, _) => !matches!(program.symbols[id].meaning, Meaning::Label(_)),
        _ => false,
    };
    program.formulas.is_pc_relative(formula) || (first_node..=formula.0).any(is_variable)
}

/// The text of which both llvm-mc and we make `bytes`, with [`HOLE`] for the literal or the branch target if asked.
fn disassembled(bytes: &[u8], own: Target, llvm: Target, has_hole: bool) -> Option<Vec<u8>> {
    let instruction = Decoder::new(Target { wave_size: own.wave_size, ..llvm }).decode(bytes).ok()?;
    let mut text = Vec::new();
    instruction.print(&mut text);
    if Encoder::new(own).try_encode(&text, &mut NoExpressions)?.bytes() != bytes {
        return None;
    }
    if !has_hole {
        return Encoder::new(llvm).llvm_gives(bytes, &text, &mut NoExpressions).then_some(text);
    }
    // A literal that is left to the linker is 0, whose own text needs `lit`.
    let mut sample = bytes.to_vec();
    if let Some(literal) = instruction.literal().filter(|literal| literal.size == 4) {
        sample[literal.offset.into()..][..4].copy_from_slice(&0x1234u32.to_le_bytes());
    }
    disassembled(&sample, own, llvm, false)?;
    text.clear();
    instruction.print_symbolic(&mut text, &[HOLE]);
    (text.iter().filter(|&&byte| byte == HOLE).count() == 1).then_some(text)
}

/// Lists `text` for an instruction, with what was written as its comment. The open operand takes the place of a
/// [`HOLE`], and can still be changed.
fn respell(listing: &mut ListingText, instruction: &ListedInstruction, text: &[u8]) {
    let comment = listing.text(instruction.text.end..instruction.line.end).trim_ascii_start().strip_prefix(b"; ");
    let remark = comment.unwrap_or(listing.text(instruction.text.clone())).to_vec();
    let Some(hole) = text.iter().position(|&byte| byte == HOLE) else {
        return listing.change(instruction.text.start..instruction.line.end, commented(text, &remark));
    };
    let operand = instruction.open_operand.clone();
    let line = commented(&[&text[..hole], listing.text(operand.clone()), &text[hole + 1..]].concat(), &remark);
    listing.change(instruction.text.start..operand.start, &line[..hole]);
    listing.change(operand.end..instruction.line.end, &line[hole + operand.len()..]);
}

fn as_words(bytes: &[u8]) -> String {
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| format!("{:#010x}", u32::from_le_bytes(word))).collect();
    format!(".long {}", words.join(", "))
}

/// For the line in front of the data at `start`.
fn relocation_text(object: &Object, relocation: &Relocation, start: u64) -> String {
    let symbol = relocation.symbol.map(|id| object.symbol(id));
    let name = match symbol {
        Some(&Symbol { kind: SymbolKind::SECTION, definition: Definition::Section(section), .. }) => {
            quoted_name(&object.section(section).name)
        }
        Some(symbol) => quoted_name(&symbol.name),
        None => "0".to_owned(),
    };
    // LLVM 16 drops a symbol that nothing else mentions.
    let is_external = symbol.is_some_and(|it| it.definition == Definition::Undefined && it.binding == Binding::Global);
    let mention = if is_external { format!(".globl {name}\n\t") } else { String::new() };
    format!("{mention}.reloc . + {}, {}, {name}{:+}", relocation.offset - start, relocation.kind, relocation.addend)
}

/// Whether llvm-mc would give a descriptor that does not state its wave size the other one. LLVM 16 always takes 64.
pub(super) fn must_state_wave_size(launch: &Launch, llvm: Target) -> bool {
    let own = launch.target.wave_size;
    own != llvm.wave_size || llvm.dialect == Dialect::Llvm16 && own == WaveSize::Wave32
}

/// Gives llvm-mc a descriptor or a header as data, if its directives cannot say the same.
pub(super) fn list_launch(
    listing: &mut ListingText,
    program: &mut Program,
    launch: &Launch,
    record: &LaunchRecord,
    llvm: Target,
) {
    let mut lines = Vec::new();
    match (&record.form, launch.code) {
        (RecordForm::Header(_), _) if record.wave_size != llvm.wave_size => {
            lines.extend(record.bytes().chunks(32).map(as_words));
        }
        (RecordForm::Descriptor(_), Some(code)) if !launch.is_known_to(llvm.dialect, program) => {
            let code = &program.symbols[code];
            let own_name = [code.name, DESCRIPTOR_SUFFIX.as_bytes()].concat();
            let Some(own) = program.symbols.find(&own_name).map(|id| &program.symbols[id]) else { return };
            let name = quoted_name(&own_name);
            lines.push(match own.effective_binding() {
                Binding::Local => format!(".local {name}"),
                Binding::Weak => format!(".weak {name}"),
                _ => format!(".globl {name}"),
            });
            for symbol in [code, own].into_iter().filter(|symbol| symbol.visibility != Visibility::Default) {
                lines.push(format!(".{:?} ", symbol.visibility).to_lowercase() + &quoted_name(symbol.name));
            }
            lines.push(format!(".type {name}, @object\n\t.size {name}, {}\n{name}:", Descriptor::SIZE));
            let entry = Descriptor::ENTRY_FIELD_OFFSET;
            lines.push(as_words(&record.bytes()[..entry]));
            lines.push(format!(".quad {}@rel64 + {entry}", quoted_name(code.name)));
            lines.push(as_words(&record.bytes()[entry + 8..]));
        }
        _ => return,
    }
    let opening = listing.start_of_line_before(launch.listed.start);
    listing.change(opening..opening, "\t.ifdef .gcn.assembler\n");
    let end = launch.listed.end;
    listing.change(end..end, format!("\t.else\n\t{}\n\t.endif\n", lines.join("\n\t")));
}
