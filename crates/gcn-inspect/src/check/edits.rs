//! Which of the checker's edits can be offered for a code object.

use crate::code_object::CodeObject;
use gcn_check::{Edit, Finding};
use gcn_flow::{Address, Placed};
use gcn_isa::{Decoder, Instruction};

/// A place in the code that an edit would make longer or shorter.
fn resized(owner: &CodeObject, edit: &Edit) -> Option<Address> {
    match edit {
        Edit::Insert { before, .. } => Some(*before),
        Edit::Replace { at, instructions } => {
            let target = owner.target?;
            let code = owner.object.section(at.section).bytes();
            let old = Placed::at(&Decoder::new(target), code, at.offset as usize).size;
            let new: usize = instructions.iter().map(Instruction::size).sum();
            (new != old).then_some(*at)
        }
        _ => None,
    }
}

/// Takes its edits from each finding whose fix would change a distance that the code counts on.
pub(super) fn withhold(owner: &CodeObject, findings: &mut [Finding]) {
    let mut rigid = None;
    for finding in findings {
        let mut places = finding.edits.iter().filter_map(|edit| resized(owner, edit));
        if places.any(|at| rigid.get_or_insert_with(|| owner.rigid_code()).contains(at)) {
            finding.edits.clear();
            finding.fix += "; the code counts on a distance that this would change";
        }
    }
}
