//! The decoder's index, and the check that no bits mean two instructions.
//!
//! The top 9 bits of the first word choose an opcode space; the space's opcode field then chooses a bucket.

use crate::arrays::numbers;
use crate::forms::{Form, Forms};
use crate::layouts::Field;
use crate::processors::{GENERATIONS, Processors};
use crate::rows::Row;
use crate::text::Fault;
use indexmap::IndexMap;
use std::cmp::Reverse;
use std::fmt::Write;

const TOP_BITS: u32 = 9;
const TOP_SHIFT: u32 = 32 - TOP_BITS;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Space {
    generation: usize,
    prefix_mask: u128,
    prefix: u128,
    /// The second halves of dual instructions are found after the first.
    is_second: bool,
    op: Field,
}

/// `ordered` lists the forms as the emitted array has them.
pub fn emit(processors: &Processors, rows: &[Row], forms: &Forms, ordered: &[&Form]) -> Result<String, Fault> {
    let mut spaces: IndexMap<Space, Vec<Vec<usize>>> = IndexMap::new();
    for (position, form) in ordered.iter().enumerate() {
        let shape = &forms.shapes[form.shape];
        if form.spelling != form.name || shape.is_spelling() {
            continue;
        }
        let (sets, layout) = forms.all[*form];
        let layout = &forms.layouts[layout];
        let (op, prefix_mask) = (layout.index_field(), layout.fields["prefix"].mask());
        for generation in (0..GENERATIONS.len()).filter(|&generation| sets & processors.sets_of(generation) != 0) {
            let is_second = shape.traits.contains("second");
            let space =
                Space { generation, prefix_mask, prefix: shape.pattern & prefix_mask, is_second, op: op.clone() };
            let buckets = spaces.entry(space).or_insert_with(|| vec![Vec::new(); 1 << op.width()]);
            buckets[op.get(shape.pattern | shape.op.place(form.opcode)) as usize].push(position);
        }
    }
    let (mut entries, mut starts, mut described) = (Vec::new(), Vec::new(), String::new());
    for (space, buckets) in &spaces {
        let is_partner = |other: &Space| {
            other.is_second && *other == Space { is_second: true, op: other.op.clone(), ..space.clone() }
        };
        let partner = spaces.keys().position(is_partner).unwrap_or(u8::MAX.into());
        _ = writeln!(
            described,
            "Space {{ op: {}, first_bucket: {}, partner: {partner} }},",
            space.op.rust(),
            starts.len()
        );
        for bucket in buckets {
            check_bucket(
                processors,
                rows,
                forms,
                &bucket.iter().map(|&position| ordered[position]).collect::<Vec<_>>(),
            )?;
            let mut bucket = bucket.clone();
            bucket.sort_by_key(|&position| Reverse(identity(forms, ordered[position]).0.count_ones()));
            starts.push(entries.len());
            entries.extend(bucket);
        }
    }
    starts.push(entries.len());
    let first_words = entries.iter().map(|&position| identity(forms, ordered[position]));
    let tests: Vec<_> =
        first_words.map(|(mask, value)| u64::from(mask as u32) << 32 | u64::from(value as u32)).collect();
    let tops: Vec<Vec<_>> = (0..GENERATIONS.len())
        .map(|generation| (0..1 << TOP_BITS).map(|top| space_of(&spaces, generation, top << TOP_SHIFT)).collect())
        .collect();
    Ok(format!(
        "pub(super) static SPACES: [Space; {}] = [{described}];\npub(super) static SPACE_BY_TOP_BITS: [[u8; {}]; {}] = {tops:?};\n{}{}{}",
        spaces.len(),
        1 << TOP_BITS,
        tops.len(),
        numbers("BUCKET_STARTS", "u32", &starts),
        numbers("BUCKET_FORMS", "u16", &entries),
        numbers("BUCKET_TESTS", "u64", &tests),
    ))
}

/// The longest prefix wins: SOP1, for one, lies inside what would be SOP2.
fn space_of(spaces: &IndexMap<Space, Vec<Vec<usize>>>, generation: usize, word: u128) -> usize {
    let matching = spaces.keys().enumerate().filter(|(_, space)| {
        space.generation == generation && !space.is_second && word & space.prefix_mask == space.prefix
    });
    matching.max_by_key(|(_, space)| space.prefix_mask).map_or(u8::MAX.into(), |(index, _)| index)
}

/// The mask of the bits that identify a form, and their values.
fn identity(forms: &Forms, form: &Form) -> (u128, u128) {
    let shape = &forms.shapes[form.shape];
    (shape.select | shape.op.mask(), shape.pattern | shape.op.place(form.opcode))
}

/// Two rows may share an opcode only if other bits tell them apart, or one is the first part of the other.
fn check_bucket(processors: &Processors, rows: &[Row], forms: &Forms, bucket: &[&Form]) -> Result<(), Fault> {
    for (index, first) in bucket.iter().enumerate() {
        for second in bucket[..index].iter().filter(|second| second.row != first.row) {
            let shared = forms.all[*first].0 & forms.all[*second].0;
            let ((mask, value), (other_mask, other_value)) = (identity(forms, first), identity(forms, second));
            let same_opcode_field = forms.shapes[first.shape].op == forms.shapes[second.shape].op;
            if shared != 0 && same_opcode_field && (value ^ other_value) & mask & other_mask == 0 {
                let processor = processors.first_of(shared);
                let (name, place) = (&second.name, rows[second.row].line.place());
                return Err(rows[first.row]
                    .line
                    .fault(format!("on {processor}, the same opcode as {name} at {place}")));
            }
        }
    }
    Ok(())
}
