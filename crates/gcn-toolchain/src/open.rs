//! For the functions that take no container.

use crate::{Diagnostic, Error};
use gcn_container::Format;
use gcn_inspect::TargetOptions;

/// Opens a file that must be one code object.
pub(crate) fn open_one(file: &[u8]) -> Result<gcn_inspect::CodeObject<'_>, Error> {
    match Format::of(file) {
        None | Some(Format::CodeObject | Format::Bitcode) => {
            gcn_inspect::CodeObject::open(file, &TargetOptions::default()).map_err(Error::one)
        }
        Some(container) => {
            let refusal = Diagnostic::error(format!("expected one code object, not this {}", container.description()));
            Err(refusal.with_hint("`inspect` gives the code objects that it holds".to_owned()).into())
        }
    }
}
