//! What a processor has in the place of another generation's mnemonic or modifier.

use super::mnemonic::Spelled;
use crate::operands::modifier::{PATTERNS, answers_to};
use crate::suggest::Hint;
use crate::table::schema::{Kind, Slot};
use crate::table::{Form, Mnemonic, SymbolSet};
use crate::target::{Feature, Generation, Processor};

/// Instructions that do another's job without being the same. The first that a processor has is offered.
const SUCCESSORS: [(&[&str], &[&str]); 13] = [
    (&["s_waitcnt"], &["s_wait_loadcnt N`, `s_wait_storecnt N`, `s_wait_dscnt N` and `s_wait_kmcnt N"]),
    (
        &["s_wait_loadcnt", "s_wait_samplecnt", "s_wait_bvhcnt", "s_waitcnt_vmcnt"],
        &["s_wait_loadcnt N", "s_waitcnt vmcnt(N)"],
    ),
    (&["s_wait_storecnt", "s_waitcnt_vscnt"], &["s_wait_storecnt N", "s_waitcnt_vscnt null, N", "s_waitcnt vmcnt(N)"]),
    (
        &["s_wait_dscnt", "s_wait_kmcnt", "s_waitcnt_lgkmcnt"],
        &["s_wait_dscnt N` and `s_wait_kmcnt N", "s_waitcnt lgkmcnt(N)"],
    ),
    (&["s_wait_expcnt", "s_waitcnt_expcnt"], &["s_wait_expcnt N", "s_waitcnt expcnt(N)"]),
    (&["s_wait_loadcnt_dscnt"], &["s_waitcnt vmcnt(N) lgkmcnt(N)"]),
    (&["s_barrier"], &["s_barrier_signal -1` and `s_barrier_wait -1"]),
    (&["s_barrier_signal", "s_barrier_wait"], &["s_barrier"]),
    (
        &["buffer_wbinvl1", "buffer_wbinvl1_vol", "buffer_inv", "buffer_gl0_inv", "buffer_gl1_inv", "global_inv"],
        &["global_inv", "buffer_gl0_inv` and `buffer_gl1_inv", "buffer_inv", "buffer_wbinvl1"],
    ),
    (&["buffer_wbl2", "global_wb"], &["global_wb", "buffer_wbl2"]),
    (&["v_mad_f32"], &["v_fma_f32"]),
    (&["v_mac_f32", "v_fmac_f32"], &["v_fmac_f32", "v_mac_f32"]),
    (&["s_memtime", "s_memrealtime"], &["s_sendmsg_rtn_b64 SGPRS, sendmsg(MSG_RTN_GET_REALTIME)"]),
];

/// The names that one bit or field has had.
const SYNONYMS: [&[&str]; 4] =
    [&["glc", "sc0"], &["slc", "nt"], &["wait_vdst", "wait_va_vdst"], &["row_newbcast", "row_share"]];

const OLD_POLICIES: [&str; 7] = ["glc", "slc", "dlc", "scc", "sc0", "sc1", "nt"];

fn quote<'a>(names: impl IntoIterator<Item = &'a str>, joint: &str) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(joint)
}

fn other_spelling(written: &str, names: &[&str], processor: Processor) -> Hint {
    Hint::respell(format!("{processor} spells it {}", quote(names.iter().copied(), " or ")), written, names)
}

/// `written` is the text of `spelled`.
pub fn mnemonic(spelled: Spelled, written: &str, processor: Processor) -> Option<Hint> {
    let mut rows: Vec<_> = Processor::all().flat_map(|other| spelled.mnemonic.forms(other)).map(Form::row).collect();
    rows.dedup();
    let is_same = |name: &Mnemonic| name.forms(processor).any(|it| it.mnemonic() == *name && rows.contains(&it.row()));
    let names: Vec<_> = Mnemonic::all().filter(is_same).collect();
    if names.contains(&spelled.mnemonic) {
        return None;
    }
    if !names.is_empty() {
        let names: Vec<_> = names.into_iter().map(Mnemonic::text).collect();
        return Some(other_spelling(written, &names, processor));
    }
    let (_, successors) = SUCCESSORS.iter().find(|(names, _)| names.contains(&spelled.mnemonic.text()))?;
    let is_here = |text: &&&str| {
        let name = text.split([' ', '`']).next().and_then(|name| Mnemonic::find(name.as_bytes()));
        name.is_some_and(|name| name.forms(processor).next().is_some())
    };
    let successor = successors.iter().find(is_here)?;
    let takes_scope = ["buffer_inv", "buffer_wbl2", "global_inv", "global_wb"].contains(successor);
    let text = match scopes(processor) {
        Some(scopes) if takes_scope => {
            format!("{processor} has `{successor}` in its place, which needs a scope: {scopes}")
        }
        _ => format!("{processor} has `{successor}` in its place"),
    };
    Some(text.into())
}

/// The choices, on a processor whose memory instructions say how far they reach.
fn scopes(processor: Processor) -> Option<&'static str> {
    if processor.generation() >= Generation::Gfx12 {
        Some("`scope:SCOPE_SE` for the workgroup, `scope:SCOPE_DEV` for the device, `scope:SCOPE_SYS` for the system")
    } else if processor.has(Feature::MemoryScopes) {
        Some("`sc0` for the workgroup, `sc1` for the device, `sc0 sc1` for the system")
    } else {
        None
    }
}

/// For a bit that orders memory. The bit in its place on another processor can be a weaker one.
fn ordering(word: &str, mnemonic: &str, processor: Processor) -> Option<String> {
    let is_atomic = mnemonic.contains("_atomic");
    match (word, scopes(processor)) {
        ("glc" | "scc", Some(_)) if is_atomic && processor.has(Feature::Cdna3) => {
            Some(format!("{processor} has `sc0` to return the old value, and `sc1` for the scope of the system"))
        }
        ("glc" | "sc0", Some(scopes)) if is_atomic => {
            Some(format!("{processor} has `th:TH_ATOMIC_RETURN` in its place, and needs a scope: {scopes}"))
        }
        ("glc" | "dlc" | "scc" | "sc0" | "sc1", Some(scopes)) => {
            Some(format!("{processor} has a scope in its place: {scopes}"))
        }
        ("sc0" | "sc1" | "scope", None) if !is_atomic => {
            let bits = if processor.generation() == Generation::Gfx10 { "glc dlc" } else { "glc" };
            Some(format!("{processor} has no scopes; a load with `{bits}` passes its compute unit's cache"))
        }
        _ => None,
    }
}

pub fn modifier(spelled: Spelled, word: &str, processor: Processor) -> Option<Hint> {
    let slots = spelled.mnemonic.forms(processor).flat_map(|form| form.shape().modifiers());
    let is_here = |word: &str| {
        let is_elsewhere = PATTERNS.iter().any(|pattern| pattern.name == word && !(pattern.is_on)(processor));
        !is_elsewhere && slots.clone().any(|slot| answers_to(slot, word.as_bytes(), true))
    };
    if is_here(word) {
        return None;
    }
    let takes_policy = ["glc", "sc0", "scope"].into_iter().any(is_here);
    if takes_policy && let Some(text) = ordering(word, spelled.mnemonic.text(), processor) {
        return Some(text.into());
    }
    let mut synonyms = SYNONYMS.iter().filter(|names| names.contains(&word)).flat_map(|names| names.iter());
    if let Some(name) = synonyms.find(|name| is_here(name)) {
        return Some(other_spelling(word, &[name], processor));
    }
    let hints =
        slots.clone().find_map(|slot: &Slot| if let Kind::TemporalHint(set) = slot.kind { Some(set) } else { None });
    let successor = match (word, hints) {
        ("slc" | "nt", Some(set)) => {
            format!("`th:{}`", set.name(processor, 1 + u64::from(set == SymbolSet::AtomicHint))?)
        }
        ("th" | "scope", None) => quote(OLD_POLICIES.into_iter().filter(|name| is_here(name)), ", "),
        ("op_sel", _) if is_here("byte_sel") => "`byte_sel`".to_owned(),
        _ => return None,
    };
    if successor.is_empty() {
        return None;
    }
    Some(format!("{processor} has {successor} in its place").into())
}
