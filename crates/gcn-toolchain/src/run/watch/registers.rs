//! Registers by their own names, and by those of a kernel block.

use gcn_flow::Places;
use gcn_inspect::SourceMap;
use gcn_isa::{Generation, Processor, RegisterFile, Registers, Target};

/// `None` for what a wave does not keep in its files, such as a hardware register.
pub fn of(places: Places) -> Option<Registers> {
    let files = [
        (Places::SCALAR, RegisterFile::Scalar),
        (Places::SCC, RegisterFile::Scc),
        (Places::VGPR, RegisterFile::Vector),
        (Places::AGPR, RegisterFile::Accumulator),
    ];
    let (all, file) = files.into_iter().find(|(all, _)| all.contains(places))?;
    Some(Registers { file, first: places.start - all.start, count: places.count().try_into().ok()? })
}

/// Such as `sum[1] (v5)`, or `v5` if no one name has all of them.
pub fn label(places: Places, map: &SourceMap, address: u64, processor: Processor) -> String {
    let own = places.text(processor);
    let Some((name, whole)) = map.holder(places.start, address).filter(|(_, whole)| whole.contains(places)) else {
        return own;
    };
    let first = places.start - whole.start;
    match places.count() {
        _ if places == whole => format!("{name} ({own})"),
        1 => format!("{name}[{first}] ({own})"),
        count => format!("{name}[{first}:{}] ({own})", first + count - 1),
    }
}

/// Takes `v3`, `s[4:5]`, `exec`, or one of `names` with or without an index.
pub fn find(text: &str, names: &[(&str, Places)], target: Target) -> Option<Places> {
    let (name, index) = match text.strip_suffix(']') {
        Some(open) => open.split_once('[').map(|(name, index)| (name, Some(index)))?,
        None => (text, None),
    };
    let processor = target.processor();
    let mask = |pair: Places| Places::new(pair.start, target.wave_size.lanes() as u16 / 32);
    let m0 = Places::new(Places::M0.start + u16::from(processor.generation() >= Generation::Gfx11), 1);
    let special = [("vcc", mask(Places::VCC)), ("exec", mask(Places::EXEC)), ("scc", Places::SCC), ("m0", m0)];
    if let Some(&(_, whole)) = names.iter().chain(&special).find(|known| known.0 == name) {
        return index.map_or(Some(whole), |index| part(whole, index));
    }
    let first_ttmp = if processor.generation() >= Generation::Gfx9 { 108 } else { 112 };
    let trap_temporaries = Places { start: first_ttmp, ..Places::TRAP_TEMPORARIES };
    let files = [("s", Places::SGPR), ("v", Places::VGPR), ("a", Places::AGPR), ("ttmp", trap_temporaries)];
    files.into_iter().find_map(|(prefix, file)| match (name.strip_prefix(prefix)?, index) {
        ("", Some(index)) | (index, None) => part(file, index),
        _ => None,
    })
}

/// `index` is `3` or `2:5`.
fn part(whole: Places, index: &str) -> Option<Places> {
    let (first, last) = index.split_once(':').unwrap_or((index, index));
    let first: u16 = first.parse().ok()?;
    let last: u16 = last.parse().ok()?;
    (first <= last && last < whole.count()).then(|| Places::new(whole.start + first, last - first + 1))
}
