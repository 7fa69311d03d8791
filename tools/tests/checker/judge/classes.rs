//! The classes of instruction that a processor has. No rule on waits or hazards should tell two of one class apart.

use super::llvm::{Judge, Version};
use super::members::Member;
use super::places;
use gcn_flow::Kinds;
use gcn_isa::{Access, Decoder, Generation, Instruction, Location, Name, Portion, RegisterFile, Target, WaveSize};
use std::collections::{BTreeMap, BTreeSet};

/// Parts of a mnemonic that LLVM's rules go by.
const FAMILIES: [&str; 10] =
    ["atomic", "store", "lds", "gws", "bvh", "v_dot", "permlane", "readlane", "writelane", "mfmac"];

/// What is padding itself, or touches nothing.
const IDLE: [&str; 6] = ["s_wait", "v_nop", "v_illegal", "v_clrexcp", "v_pipeflush", "s_atc_probe"];

/// Forms that LLVM cannot write from machine IR, or only with operands that overlap in a certain way.
fn is_outside_machine_ir(name: &str) -> bool {
    let is_indexing = name.starts_with("v_movrel") || name.starts_with("s_set_gpr_idx_");
    let is_dot_with_dpp = name.starts_with("v_dot") && name.ends_with("_dpp");
    is_indexing || is_dot_with_dpp || matches!(name, "v_div_fmas_f64_e64_dpp" | "v_interp_p2_f16")
}

/// What an instruction is, what it touches unasked, and what it writes.
fn class_of(instruction: &Instruction, target: Target) -> String {
    // Only the rules on values ask which lane is named.
    let mut kinds = Kinds::of(instruction) - Kinds::SELECTS_LANE;
    if kinds.intersects(Kinds::DPP | Kinds::TRANSCENDENTAL | Kinds::INTERPOLATION) {
        kinds -= Kinds::PACKED | Kinds::SELECTING;
    }
    let mut traits = accesses(instruction, kinds);
    let name = instruction.mnemonic();
    traits.extend(FAMILIES.into_iter().filter(|family| name.contains(family)).map(str::to_owned));
    if instruction.is_sampled() {
        traits.insert("sampled".to_owned());
    }
    if kinds.contains(Kinds::MATRIX) {
        traits.insert(pipeline(instruction, target));
    }
    format!("{kinds:?} {traits:?}")
}

fn accesses(instruction: &Instruction, kinds: Kinds) -> BTreeSet<String> {
    let mut accesses = BTreeSet::new();
    instruction.for_each_effect(|effect| {
        let Location::Registers(registers) = effect.location else { return };
        let part = if effect.portion == Portion::Whole || kinds.contains(Kinds::DPP) { "" } else { " half" };
        let access = match (registers.file, effect.access) {
            (RegisterFile::Scc, _) => return,
            _ if effect.implicit => format!("{:?} of operand {}", effect.access, registers.first),
            (_, Access::Read) if effect.operand != Name::Vdata => return,
            (_, Access::Read) => (if registers.count > 2 { "wide data" } else { "data" }).to_owned(),
            // A template has 0 in every field, which stands for an SGPR in one that takes both kinds.
            (RegisterFile::Scalar, _) if effect.operand == Name::Src0 => return,
            (RegisterFile::Scalar, _) => "writes a scalar".to_owned(),
            _ => format!("writes a vector{part}"),
        };
        accesses.insert(access);
    });
    accesses
}

/// What decides how long a matrix instruction runs.
fn pipeline(instruction: &Instruction, target: Target) -> String {
    let name = instruction.mnemonic();
    let shape = name.split('_').find(|word| word.contains('x')).unwrap_or_default();
    if target.processor().generation() >= Generation::Gfx11 {
        let inputs = name.rsplit('_').next().unwrap_or_default().replace("bf", "f").replace("fp", "f");
        return format!("{shape} {inputs} scaled: {}", name.contains("scale"));
    }
    let inputs = ["_f32", "f64"].into_iter().find(|inputs| name.ends_with(inputs));
    format!("{:?} passes of {inputs:?}, scaled: {}", instruction.passes(), name.contains("scale"))
}

/// Each class with the text of one of its forms. Branches, calls and waits are the frame of a test, and in none.
fn classes(target: Target) -> BTreeMap<String, String> {
    let decoder = Decoder::new(target);
    let frame = Kinds::BRANCH | Kinds::TRANSFER | Kinds::NOP | Kinds::CLAUSE | Kinds::DELAY | Kinds::READS_PC;
    let mut classes = BTreeMap::new();
    for template in gcn_isa::templates(target.processor()) {
        let bytes = [template.bits.to_le_bytes(), [0; 16]].concat();
        let Ok(instruction) = decoder.decode(&bytes) else { continue };
        let text = gcn_flow::Placed::at(&decoder, &bytes, 0).text().unwrap_or_default();
        let is_frame = Kinds::of(&instruction).intersects(frame) || IDLE.iter().any(|start| text.starts_with(start));
        if text.starts_with("v_dual_") && target.wave_size == WaveSize::Wave64 {
            continue;
        }
        let name = text.split(' ').next().unwrap();
        if is_frame || is_outside_machine_ir(name) {
            continue;
        }
        classes.entry(class_of(&instruction, target)).or_insert(text);
    }
    classes
}

/// A line for each class of the table that no member is in.
pub fn without_member(judge: &Judge, members: &[Member]) -> String {
    let mut classes = classes(judge.target);
    // The way into LLVM 24 starts before the pass that puts these in whole quad mode.
    classes.retain(|class, _| judge.version == Version::Llvm22 || !class.contains("LDS_DIRECT"));
    // LLVM 22 has no WMMA on doubles.
    classes.retain(|_, form| judge.version == Version::Llvm24 || !form.starts_with("v_wmma_f64"));
    // LLVM has no loads to LDS for GFX6.
    classes.retain(|_, form| judge.generation() > Generation::Gfx6 || !form.ends_with(" lds"));
    let mut program: Vec<_> = members.iter().map(Member::as_listed).collect();
    program.push("S_ENDPGM 0".to_owned());
    for place in places::split(&judge.pad(&[program])[0]).1 {
        classes.remove(&class_of(&places::decode(&place.instruction, judge.target), judge.target));
    }
    classes.into_iter().map(|(class, form)| format!("{judge}: no member is like `{form}`: {class}\n")).collect()
}
