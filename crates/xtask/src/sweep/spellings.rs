//! Other ways in which people write a line, which no listing has.

use std::collections::BTreeSet;

/// Every modifier that some release of LLVM has. This is written apart from the table, so that it finds what that lacks.
const VECTOR_MODIFIERS: &str = "clamp mul:2 div:2 high op_sel:[1] op_sel:[0,1] op_sel:[0,0,1] op_sel:[0,0,0,1] \
    op_sel_hi:[0] op_sel_hi:[1] neg_lo:[1] neg_hi:[1] neg_lo:[0,0,1] neg_hi:[0,0,1] neg:[1,0,0] byte_sel:1 scale_sel:1 \
    bitop3:1 cbsz:1 abid:1 blgp:1 index_key:1 matrix_a_reuse matrix_b_reuse matrix_a_fmt:1 matrix_b_fmt:1 \
    matrix_a_scale:1 matrix_b_scale:1 matrix_a_scale_fmt:1 matrix_b_scale_fmt:1 wait_exp:1";
const SDWA_MODIFIERS: &str = "dst_sel:WORD_1 dst_unused:UNUSED_SEXT src0_sel:WORD_1 src1_sel:WORD_1 clamp mul:2";
const DPP_MODIFIERS: &str =
    "bound_ctrl:0 bound_ctrl:1 fi:1 row_newbcast:1 row_share:1 row_xmask:1 row_bcast:15 wave_shl:1";
const MEMORY_MODIFIERS: &str = "glc slc dlc scc sc0 sc1 nt nv noglc noslc nodlc noscc nosc0 nosc1 nont nonv swz lds gds \
    nogds tfe lwe d16 a16 r128 da unorm addr64 offset:4 inst_offset:4 offset0:1 offset1:1 scale_offset dfmt:2 nfmt:1 \
    format:5 scope:SCOPE_SE th:TH_DEFAULT th:TH_LOAD_NT th:TH_STORE_NT th:TH_ATOMIC_NT th:TH_STORE_RT_WB th:TH_LOAD_RT_WB \
    th:TH_STORE_LU th:TH_ATOMIC_CASCADE_NT compr vm done row_en wait_vdst:1 wait_va_vdst:1 wait_vm_vsrc:1";

const SOURCES: [&str; 14] =
    ["v4", "v[4:5]", "v4.l", "s4", "s[4:5]", "vcc_lo", "vcc", "m0", "ttmp4", "src_scc", "1", "0.5", "0x1234", "-v4"];

/// A line in its parts.
pub struct Line<'a> {
    mnemonic: &'a str,
    operands: Vec<&'a str>,
    modifiers: &'a str,
}

impl<'a> Line<'a> {
    pub fn split(text: &'a str) -> Line<'a> {
        let (mnemonic, rest) = text.split_once(' ').unwrap_or((text, ""));
        let last = rest.rfind(", ").map_or(0, |comma| comma + 2);
        let (operands, modifiers) = rest.split_at(rest[last..].find(' ').map_or(rest.len(), |blank| last + blank));
        Line { mnemonic, operands: operands.split_terminator(", ").collect(), modifiers }
    }

    /// Lines of one form have the same.
    pub fn form(&self) -> (&'a str, usize, bool) {
        (self.mnemonic, self.operands.len(), self.modifiers.contains("dpp8"))
    }

    fn stem(&self) -> &'a str {
        ["_dpp", "_sdwa", "_e32", "_e64"].iter().fold(self.mnemonic, |name, suffix| name.trim_end_matches(suffix))
    }

    pub fn bare(&self) -> String {
        format!("{} {}", self.mnemonic, self.operands.join(", "))
    }

    fn join(&self, mnemonic: &str, operands: &[&str]) -> String {
        format!("{mnemonic} {}{}", operands.join(", "), self.modifiers)
    }

    /// Without its suffix, and under each of `aliases` that is for it.
    pub fn renamed(&self, aliases: &[(&str, &str)]) -> Vec<String> {
        let stem = self.stem();
        let names = aliases.iter().filter(|(_, own)| *own == stem).map(|(alias, _)| *alias);
        let with_suffix = names.clone().map(|alias| format!("{alias}{}", &self.mnemonic[stem.len()..]));
        let all = names.chain([stem]).map(str::to_owned).chain(with_suffix);
        all.map(|mnemonic| self.join(&mnemonic, &self.operands)).collect()
    }

    /// Without its last operand, or without VCC. What follows then moves up, so each kind of source stands there.
    pub fn shortened(&self) -> BTreeSet<String> {
        let mut lines = BTreeSet::new();
        // LLVM would take a cache policy for the missing operand.
        let modifiers = if self.mnemonic.starts_with("s_") { "" } else { self.modifiers };
        let others = self.operands.split_last().map(|(_, others)| others.join(", "));
        lines.extend(others.map(|others| format!("{} {others}{modifiers}", self.mnemonic)));
        let is_vcc = |index: &usize| matches!(self.operands[*index], "vcc" | "vcc_lo");
        let masks: Vec<_> = (0..self.operands.len()).filter(is_vcc).collect();
        if masks.is_empty() || !self.mnemonic.starts_with("v_") {
            return lines;
        }
        for left_out in masks.chunks(1).chain([&masks[..]]) {
            let kept = (0..self.operands.len()).filter(|index| !left_out.contains(index));
            let kept: Vec<_> = kept.map(|index| self.operands[index]).collect();
            let first_source = usize::from(!self.mnemonic.starts_with("v_cmp"));
            for source in kept.get(first_source).into_iter().flat_map(|&own| SOURCES.into_iter().chain([own])) {
                let mut operands = kept.clone();
                operands[first_source] = source;
                lines.extend([self.mnemonic, self.stem()].map(|mnemonic| self.join(mnemonic, &operands)));
            }
        }
        lines
    }

    /// With one more modifier: first, last, and in place of the others, since LLVM insists on their order.
    pub fn modified(&self) -> BTreeSet<String> {
        let modifiers = match self.mnemonic {
            name if name.ends_with("_e32") => "",
            name if name.ends_with("_sdwa") => SDWA_MODIFIERS,
            _ if self.modifiers.contains("row_mask") || self.modifiers.contains("dpp8") => DPP_MODIFIERS,
            name if name.starts_with("v_") => VECTOR_MODIFIERS,
            _ => MEMORY_MODIFIERS,
        };
        let (bare, own) = (self.bare(), self.modifiers);
        let name = |modifier: &'a str| modifier.split(':').next().unwrap_or_default().trim_start_matches("no");
        let new = modifiers.split_whitespace().filter(|&modifier| !own.contains(name(modifier)));
        new.flat_map(|new| [format!("{bare} {new}{own}"), format!("{bare}{own} {new}"), format!("{bare} {new}")])
            .collect()
    }
}
