mod building;
mod cases;
mod dialects;
mod facts;
mod offers;
mod processors;
mod properties;

use gcn_isa::{Decoder, Encoder, Instruction, NoExpressions, Processor, Target, TargetId, templates};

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

fn target(name: &str) -> Target {
    Target::new(name.parse().unwrap())
}

fn decode(processor: &str, line: &str) -> Instruction {
    let target = target(processor);
    Decoder::new(target).decode(&assemble(target, line).unwrap()).unwrap()
}

/// One instruction of each form, on each processor.
fn every_form() -> impl Iterator<Item = Instruction> {
    Processor::all().flat_map(|processor| {
        let decoder = Decoder::new(Target::new(TargetId::new(processor)));
        templates(processor).into_iter().filter_map(move |template| {
            let mut code = template.bits.to_le_bytes()[..4 * usize::from(template.words)].to_vec();
            code.extend([0; 12]);
            decoder.decode(&code).ok()
        })
    })
}
