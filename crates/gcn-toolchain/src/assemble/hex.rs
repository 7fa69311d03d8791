//! Machine code that has been pasted as text.

use crate::{Diagnostic, DisassembleOptions, Error, Location, Output, disassemble_instructions};
use std::ops::Range;

/// Bytes, each with the offset of its line and its own span in the text.
type Group = Vec<(u8, usize, Range<usize>)>;

/// Lists bytes that are written as `llvm-mc --disassemble` reads them: numbers with commas or space between them, and
/// `#` in front of a comment. No instruction crosses a bracket. With `is_bare`, each byte is two hexadecimal digits.
///
/// ```
/// # use gcn_toolchain::{DisassembleOptions, disassemble_hex};
/// let mut options = DisassembleOptions::default();
/// options.target = Some("gfx900".into());
/// assert_eq!(disassemble_hex("pasted", b"[0x00,0x00,0x81,0xbf]", false, &options)?.bytes, b"\ts_endpgm\n");
/// assert_eq!(disassemble_hex("pasted", b"000081bf", true, &options)?.bytes, b"\ts_endpgm\n");
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn disassemble_hex(name: &str, text: &[u8], is_bare: bool, options: &DisassembleOptions) -> Result<Output, Error> {
    let lines: Vec<_> = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).split(|&byte| byte == b'\n').collect();
    let locate = |line: usize, span| Location::new(name, line as u32 + 1, lines[line].trim_ascii_end(), span);
    let refuse = |(line, span)| {
        let expected = if is_bare { "pairs of hexadecimal digits" } else { "a byte such as 0x7e" };
        let hint = (!is_bare).then(|| "`--hex` takes digits without `0x`, in the order of memory".to_owned());
        Error {
            diagnostics: vec![Diagnostic::error(format!("expected {expected}")).at(locate(line, span)).with_hint(hint)],
        }
    };
    let mut all = Output { bytes: Vec::new(), warnings: Vec::new() };
    for group in read(&lines, is_bare).map_err(refuse)? {
        let listed = disassemble_instructions(&group.iter().map(|it| it.0).collect::<Vec<_>>(), options)?;
        all.bytes.extend(listed.bytes);
        all.warnings.extend(listed.warnings.into_iter().map(|warning| {
            let offset =
                warning.object.as_ref().and_then(|place| place.section.as_ref()).map_or(0, |(_, offset)| *offset);
            warning.at(group.get(offset as usize).map(|(_, line, span)| locate(*line, span.clone())))
        }));
    }
    Ok(all)
}

fn read(lines: &[&[u8]], is_bare: bool) -> Result<Vec<Group>, (usize, Range<usize>)> {
    let mut groups = vec![Group::new()];
    for (number, line) in lines.iter().enumerate() {
        let line = line.split(|&byte| byte == b'#').next().unwrap_or_default();
        let mut start = 0;
        for word in line.chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()) {
            let span = start..start + word.len();
            let text = str::from_utf8(word).unwrap_or("?");
            start = span.end;
            let bytes: Option<Vec<u8>> = match word {
                b"[" | b"]" => {
                    groups.push(Group::new());
                    continue;
                }
                [b',' | b' ' | b'\t' | b'\r'] => continue,
                _ if is_bare => {
                    (0..word.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok()).collect()
                }
                _ => gcn_asm::parse_integer(text).and_then(|byte| byte.try_into().ok()).map(|byte| vec![byte]),
            };
            let bytes = bytes.ok_or((number, span.clone()))?.into_iter().map(|byte| (byte, number, span.clone()));
            if let Some(group) = groups.last_mut() {
                group.extend(bytes);
            }
        }
    }
    Ok(groups)
}
