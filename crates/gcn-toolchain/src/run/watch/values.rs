//! The values in registers, as text.

use super::registers;
use gcn_flow::Places;
use gcn_isa::RegisterFile;
use gcn_run::runtime::NumberType;
use gcn_run::{Wave, layout};

const INDENT: &str = "      ";

/// One or more lines. `exec` has the lanes that count.
pub fn describe(label: &str, wave: &Wave, places: Places, exec: u64, ty: Option<NumberType>) -> String {
    let read = |place| wave.read(registers::of(Places::new(place, 1))?, 0);
    let Some(rows) = places.iter().map(read).collect::<Option<Vec<_>>>() else {
        return format!("{INDENT}{label} is beyond the kernel's registers\n");
    };
    let is_scalar = registers::of(places).is_some_and(|it| matches!(it.file, RegisterFile::Scalar | RegisterFile::Scc));
    let exec = if is_scalar { 1 } else { exec };
    // A pair of scalars is nearly always an address or a mask.
    let is_wide = ty.map_or(is_scalar && rows.len() == 2, |ty| ty.size() == 8);
    let is_mask = Places::VCC.contains(places) || Places::EXEC.contains(places);
    let groups: Vec<_> = rows.chunks(if is_wide { 2 } else { 1 }).collect();
    let mut text = String::new();
    for (index, group) in groups.iter().enumerate() {
        let bits = |lane: usize| group.iter().rev().fold(0, |bits, row| bits << 32 | u64::from(row[lane]));
        let lanes: Vec<_> = (0..group[0].len()).map(|lane| (exec >> lane & 1 != 0).then(|| bits(lane))).collect();
        let values = match ty {
            Some(ty) => list(&lanes, |bits| typed(bits, ty)),
            None if is_wide || is_mask => list(&lanes, |bits| format!("{bits:#x}")),
            None if are_floats(&lanes) => list(&lanes, |bits| NumberType::F32.text_of(bits)),
            None => progression(&lanes).unwrap_or_else(|| list(&lanes, word)),
        };
        let part = if groups.len() == 1 { String::new() } else { format!(" #{index}") };
        text += &format!("{INDENT}{label}{part} = {values}\n");
    }
    text
}

/// `_` stands for a lane that is not active.
fn list(lanes: &[Option<u64>], text: impl Fn(u64) -> String) -> String {
    let used = &lanes[..lanes.iter().rposition(Option::is_some).map_or(0, |last| last + 1)];
    match *used {
        [] => "nothing, since no lane is active".to_owned(),
        [Some(only)] if lanes.len() == 1 => text(only),
        [Some(first), ..] if lanes.iter().all(|&lane| lane == Some(first)) => format!("{} in all lanes", text(first)),
        _ => {
            let words: Vec<_> = used.iter().map(|lane| lane.map_or("_".to_owned(), &text)).collect();
            words.join(" ") + if used.len() < lanes.len() { " _ ..." } else { "" }
        }
    }
}

/// Such as `0 4 ... 252`, if every lane is active and adds the same to the one before.
fn progression(lanes: &[Option<u64>]) -> Option<String> {
    let words: Vec<u64> = lanes.iter().copied().collect::<Option<_>>()?;
    let &[first, second, .., last] = &words[..] else { return None };
    let is_even = words.array_windows().all(|[a, b]| b.wrapping_sub(*a) == second.wrapping_sub(first));
    (is_even && first != second).then(|| format!("{} {} ... {}", word(first), word(second), word(last)))
}

fn word(bits: u64) -> String {
    match bits as i32 {
        _ if bits == u64::from(layout::POISON) => "unset".to_owned(),
        small @ -0xffff..=0xf_ffff => small.to_string(),
        _ => format!("{bits:#010x}"),
    }
}

/// Integers, addresses and masks seldom look like floats of an everyday size.
fn are_floats(lanes: &[Option<u64>]) -> bool {
    let mut not_zero = lanes.iter().flatten().filter(|&&bits| bits != 0).peekable();
    not_zero.peek().is_some() && not_zero.all(|&bits| (1e-9..1e9).contains(&f32::from_bits(bits as u32).abs()))
}

/// A register that holds several shows them from its low end.
fn typed(bits: u64, ty: NumberType) -> String {
    let count = (4 / ty.size()).max(1);
    (0..count).map(|index| ty.text_of(bits >> (8 * ty.size() * index))).collect::<Vec<_>>().join(",")
}
