//! The names that a release of LLVM knows, from the strings of its library.

use super::reference::Reference;
use anyhow::{Result, ensure};
use fastrand::Rng;
use std::collections::BTreeSet;

const MNEMONIC_STARTS: [&str; 13] = [
    "v_", "s_", "ds_", "lds_", "buffer_", "tbuffer_", "flat_", "global_", "scratch_", "cluster_", "image_", "tensor_",
    "export",
];

/// An alias is compiled into comparisons, so it leaves no string. These are the ways in which LLVM has made them.
const REWRITINGS: [(&str, &str); 12] = [
    ("_rsub_", "_subrev_"),
    ("3_u32", "3_nc_u32"),
    ("_nc_", "_"),
    ("_co_", "_"),
    ("_num_", "_"),
    ("_flt", "_num_flt"),
    ("_t_", "_tru_"),
    ("image_bvh", "bvh"),
    ("_bfrev_", "_brev_"),
    ("_mix_f32", "_mix_f32_f16"),
    ("_min_num_f64", "_fmin_x2"),
    ("_max_num_f64", "_fmax_x2"),
];

/// For each kind of named value, how its names start and a line that has a place for one.
const NAMED_VALUES: [(&str, &str); 5] = [
    ("HW_REG_", "s_getreg_b32 s0, hwreg(#)"),
    ("MSG_", "s_sendmsg sendmsg(#)"),
    ("UC_VERSION_", "s_version #"),
    ("depctr_", "s_waitcnt_depctr #(0)"),
    ("src_", "v_mov_b32 v0, #"),
];

const EXPORT_TARGETS: [&str; 9] =
    ["mrt7", "mrtz", "null", "pos3", "pos4", "prim", "param0", "param31", "dual_src_blend1"];

pub struct Vocabulary {
    /// Each is an instruction on some processor.
    pub mnemonics: Vec<String>,
    pub lines_with_names: Vec<String>,
}

impl Vocabulary {
    pub fn read(reference: &Reference, share: f64, random: &mut Rng) -> Result<Vocabulary> {
        let library = std::fs::read(reference.release.library()?)?;
        let words = library.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        let starts = || MNEMONIC_STARTS.into_iter().chain(NAMED_VALUES.map(|(start, _)| start));
        let is_wanted =
            |word: &&[u8]| (5..48).contains(&word.len()) && starts().any(|start| word.starts_with(start.as_bytes()));
        let words: BTreeSet<_> = words.filter(is_wanted).filter_map(|word| str::from_utf8(word).ok()).collect();
        ensure!(words.contains("s_endpgm"), "the library of LLVM {} has no mnemonics", reference.release.0);

        let lines = NAMED_VALUES.iter().flat_map(|(start, line)| {
            words.iter().filter(move |word| word.starts_with(start)).map(|word| line.replace('#', word))
        });
        let lines = lines.chain(EXPORT_TARGETS.map(|target| format!("exp {target} v0, v0, v0, v0")));
        let names = words.iter().filter(|word| MNEMONIC_STARTS.iter().any(|start| word.starts_with(start)));
        let candidates = names
            .flat_map(|name| REWRITINGS.map(|(from, to)| name.replace(from, to)).into_iter().chain([name.to_string()]));
        let mut candidates: BTreeSet<_> = candidates.map(|name| name.to_ascii_lowercase()).collect();
        candidates.retain(|_| random.f64() < share);
        let verdicts = reference.assemble(&candidates.iter().map(String::as_str).collect::<Vec<_>>())?;
        let known = candidates
            .into_iter()
            .zip(verdicts)
            .filter(|(_, verdict)| !verdict.as_ref().is_err_and(|message| message.starts_with("invalid instruction")));
        Ok(Vocabulary { mnemonics: known.map(|(name, _)| name).collect(), lines_with_names: lines.collect() })
    }
}

/// Those of `mnemonics` that the reference has on its processor.
pub fn available<'a>(reference: &Reference, mnemonics: &[&'a str]) -> Result<Vec<&'a str>> {
    let verdicts = mnemonics.iter().zip(reference.assemble(mnemonics)?);
    let known = verdicts.filter(|(_, verdict)| verdict.as_ref().err().is_none_or(|why| why.starts_with("too few")));
    Ok(known.map(|(&mnemonic, _)| mnemonic).collect())
}
