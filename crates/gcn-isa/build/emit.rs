//! Writes the expanded table as Rust arrays that hold no pointers, so that they need no work at start-up.

use crate::arrays::{Strings, numbers};
use crate::forms::{Form, Forms};
use crate::hash::mnemonic_hash;
use crate::processors::Processors;
use crate::rows::Row;
use crate::shapes::Shape;
use crate::text::{Fault, camel_case};
use crate::{index, symbols};
use indexmap::{IndexMap, IndexSet};
use std::fmt::Write;

pub fn table(processors: &Processors, rows: &[Row], forms: &Forms) -> Result<String, Fault> {
    let mut strings = Strings::default();
    let mut ordered: Vec<&Form> = forms.all.keys().collect();
    // An instruction's own name goes before another's alias, and old spellings go last.
    ordered.sort_by_key(|form| {
        (
            &form.spelling,
            forms.shapes[form.shape].traits.contains("llvm38"),
            form.spelling != form.name,
            form.row,
            form.rank,
        )
    });
    let mut out = mnemonics(forms, &ordered, &mut strings);
    out += &shapes(&forms.shapes, &mut strings);
    out += &forms.ops.emit()?;
    out += &forms_by_op(forms, &ordered);
    out += &index::emit(processors, rows, forms, &ordered)?;
    out += &symbols::emit(processors, &mut strings)?;
    Ok(out + &format!("pub(super) static STRINGS: &str = {:?};\n", strings.0))
}

fn mnemonics(forms: &Forms, ordered: &[&Form], strings: &mut Strings) -> String {
    let mut first_forms = IndexMap::new();
    for (position, form) in ordered.iter().enumerate() {
        first_forms.entry(form.spelling.as_str()).or_insert(position);
    }
    let texts: Vec<_> = first_forms.keys().map(|name| strings.add(name)).collect();
    let starts: Vec<_> = first_forms.values().copied().chain([ordered.len()]).collect();
    // Open addressing, less than half full; 0 is an empty place.
    let mut places = vec![0; (first_forms.len() * 2).next_power_of_two()];
    for (index, name) in first_forms.keys().enumerate() {
        let hash = mnemonic_hash(name.as_bytes());
        let mut probes = (hash..).map(|place| place % places.len());
        let place = probes.find(|&place| places[place] == 0).unwrap_or_default();
        places[place] = index + 1;
    }
    // One array of numbers for each member: rustc takes far longer over as many structs.
    let column = |value: &dyn Fn(&Form) -> u64| ordered.iter().map(|form| value(form)).collect::<Vec<_>>();
    let name_index = |form: &Form| first_forms.get_index_of(form.name.as_str()).unwrap_or_default() as u64;
    [
        format!("pub(super) static MNEMONICS: [Text; {}] = [{}];\n", texts.len(), texts.join(",")),
        numbers("FIRST_FORMS", "u16", &starts),
        numbers("MNEMONIC_PLACES", "u16", &places),
        numbers("FORM_SETS", "u64", &column(&|form| forms.all[form].0)),
        numbers("FORM_SHAPES", "u16", &column(&|form| form.shape as u64)),
        numbers("FORM_ROWS", "u16", &column(&|form| form.row as u64)),
        numbers("FORM_OPS", "u16", &column(&|form| form.op as u64)),
        numbers("FORM_OPCODES", "u16", &column(&|form| form.opcode)),
        numbers("FORM_MNEMONICS", "u16", &column(&name_index)),
    ]
    .concat()
}

/// The forms that an instruction can be built in, the shortest first.
fn forms_by_op(forms: &Forms, ordered: &[&Form]) -> String {
    let mut by_op = vec![Vec::new(); forms.ops.count()];
    for (position, form) in ordered.iter().enumerate() {
        let shape = &forms.shapes[form.shape];
        let is_half = shape.traits.contains("partner") || shape.traits.contains("second");
        if form.spelling == form.name && !shape.is_spelling() && !is_half {
            by_op[form.op].push(position);
        }
    }
    let mut starts = vec![0];
    for positions in &mut by_op {
        positions.sort_by_key(|&position| ordered[position].rank);
        starts.push(starts[starts.len() - 1] + positions.len());
    }
    numbers("FIRST_OP_FORMS", "u16", &starts) + &numbers("OP_FORMS", "u16", &by_op.concat())
}

fn shapes(shapes: &IndexSet<Shape>, strings: &mut Strings) -> String {
    let (mut slots, mut lists, mut members) = (IndexSet::new(), IndexMap::new(), Vec::new());
    let mut described = String::new();
    for shape in shapes {
        let all = shape.operands.iter().chain(&shape.modifiers).chain(&shape.implicit);
        let list: Vec<_> = all.map(|slot| slots.insert_full(slot).0).collect();
        let first_slot = *lists.entry(list).or_insert_with_key(|list| {
            members.extend(list.iter().copied());
            members.len() - list.len()
        });
        let traits = shape.traits.iter().map(|name| format!("Traits::{}.0", name.to_uppercase().replace('-', "_")));
        _ = writeln!(
            described,
            "Shape {{ base: {:#x}, select: {:#x}, pattern: {:#x}, covered: {:#x}, llvm24_flips: {:#x}, op: {}, \
             first_slot: {first_slot}, operands: {}, modifiers: {}, implicit: {}, words: {}, unit: Unit::{}, suffix: Suffix::{}, \
             passes: {}, traits: Traits({}) }},",
            shape.base,
            shape.select,
            shape.pattern,
            shape.covered,
            shape.llvm24_flips,
            shape.op.rust(),
            shape.operands.len(),
            shape.modifiers.len(),
            shape.implicit.len(),
            shape.words,
            camel_case(&shape.unit),
            camel_case(&shape.suffix),
            shape.passes,
            traits.reduce(|all, next| format!("{all}|{next}")).unwrap_or("0".to_owned()),
        );
    }
    let names: IndexSet<_> = slots.iter().map(|slot| slot.name.as_str()).collect();
    let variants: Vec<_> = names.iter().map(|name| camel_case(name)).collect();
    let texts: Vec<_> = names.iter().map(|name| strings.add(name)).collect();
    let slots: Vec<_> =
        slots.iter().map(|slot| format!("Slot {{ name: Name::{}, {} }}", camel_case(&slot.name), slot.rust)).collect();
    [
        "/// The name of an operand or a modifier.\n#[derive(Clone, Copy, Debug, PartialEq, Eq)]\n".to_owned(),
        format!("pub enum Name {{ {} }}\n", variants.join(",")),
        format!("pub(super) static NAMES: [Text; {}] = [{}];\n", texts.len(), texts.join(",")),
        format!("pub(super) static SLOTS: [Slot; {}] = [{}];\n", slots.len(), slots.join(",\n")),
        numbers("SHAPE_SLOTS", "u16", &members),
        format!("pub(super) static SHAPES: [Shape; {}] = [{described}];\n", shapes.len()),
    ]
    .concat()
}
