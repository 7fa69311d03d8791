//! Colour for terminals.

pub(super) const RESET: &[u8] = b"\x1b[0m";

#[derive(Clone, Copy)]
pub(super) enum Style {
    Label,
    Mnemonic,
    Register,
    Number,
    Encoding,
    Source,
    Arrow,
}

impl Style {
    pub fn start(self) -> &'static [u8] {
        match self {
            Style::Label => b"\x1b[33m",
            Style::Mnemonic => b"\x1b[1m",
            Style::Register => b"\x1b[36m",
            Style::Number => b"\x1b[35m",
            Style::Encoding => b"\x1b[2m",
            Style::Source => b"\x1b[32m",
            Style::Arrow => b"\x1b[34m",
        }
    }
}

/// Colours the instruction that is the end of `out`, from `start` on.
pub(super) fn highlight(out: &mut Vec<u8>, start: usize) {
    let text = out.split_off(start);
    let in_word = |byte: &u8| !b" ,|()".contains(byte);
    let mut expects_mnemonic = true;
    for run in text.chunk_by(|a, b| in_word(a) == in_word(b)) {
        let style = match run.strip_prefix(b"-").unwrap_or(run) {
            _ if !in_word(&run[0]) => None,
            _ if std::mem::replace(&mut expects_mnemonic, run == b"::") => Some(Style::Mnemonic),
            [b'0'..=b'9', ..] => Some(Style::Number),
            word => (word == b"off" || gcn_isa::starts_with_register(word)).then_some(Style::Register),
        };
        match style {
            Some(style) => out.extend([style.start(), run, RESET].concat()),
            None => out.extend(run),
        }
    }
}
