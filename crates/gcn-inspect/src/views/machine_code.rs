//! Bare machine code, in the format of `llvm-mc --disassemble`.

use crate::TargetOptions;
use crate::code_object::CodeObject;
use crate::error::Result;
use gcn_flow::decode_range;
use gcn_isa::Decoder;
use std::ops::Range;

/// The columns that text is padded to before its encoding.
const TEXT_WIDTH: usize = 39;

#[derive(Clone, Debug, Default)]
pub struct MachineCodeListing {
    pub text: String,
    /// The bytes that are no instruction, and have no line.
    pub invalid: Vec<Range<usize>>,
}

impl MachineCodeListing {
    pub fn new(code: &[u8], options: &TargetOptions, show_encoding: bool) -> Result<MachineCodeListing> {
        let target = CodeObject::from_machine_code(code, options)?.require_target()?;
        let mut listing = MachineCodeListing::default();
        for placed in decode_range(Decoder::new(target), code, 0..code.len()) {
            let range = placed.offset..placed.end();
            let mut text = Vec::new();
            let Some(instruction) = placed.instruction else {
                listing.invalid.push(range);
                continue;
            };
            instruction.print(&mut text);
            let text = String::from_utf8_lossy(&text);
            listing.text += &if show_encoding {
                let bytes: Vec<_> = code[range].iter().map(|byte| format!("{byte:#04x}")).collect();
                format!("\t{text:TEXT_WIDTH$} ; encoding: [{}]\n", bytes.join(","))
            } else {
                format!("\t{text}\n")
            };
        }
        Ok(listing)
    }
}
