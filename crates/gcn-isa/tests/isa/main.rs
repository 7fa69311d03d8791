mod cases;
mod dialects;
mod offers;
mod processors;
mod properties;

use gcn_isa::{Decoder, Encoder, NoExpressions, Target};

/// Faults are let pass.
fn assemble(target: Target, line: &str) -> Result<Vec<u8>, String> {
    let encoded = Encoder::new(target).encode_anyway(line.as_bytes(), &mut NoExpressions);
    encoded.map(|encoded| encoded.bytes().to_vec()).map_err(|problem| problem.into_details().message)
}

/// The text of the first instruction, and its bytes.
fn list(target: Target, code: &[u8]) -> Option<(String, &[u8])> {
    let instruction = Decoder::new(target).decode(code).ok()?;
    let mut text = Vec::new();
    instruction.print(&mut text);
    Some((String::from_utf8(text).unwrap(), &code[..instruction.size()]))
}

fn hex(code: &[u8]) -> String {
    code.iter().map(|byte| format!("{byte:02x}")).collect()
}
