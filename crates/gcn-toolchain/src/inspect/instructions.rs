//! Code as values.

use super::dump::{collect, run};
use crate::{Diagnostic, DumpOptions, Error, Instructions};
use gcn_inspect::Inspector;

/// The instructions that [`dump`](crate::dump) would list for a code object, a container or bare machine code, and any
/// warnings. Of the options, those that select and decode count. `name` is for diagnostics.
///
/// ```
/// # use gcn_toolchain::{AssembleOptions, DumpOptions, build, instructions};
/// let code_object = build("s_add_u32 s0, s2, 7", &AssembleOptions::for_target("gfx942"))?.bytes;
/// let (mut all, _warnings) = instructions("k.co", &code_object, &DumpOptions::default())?;
/// let add = all.next().unwrap();
/// assert_eq!(add.mnemonic, Some("s_add_u32"));
/// assert_eq!(add.operands, ["s0", "s2", "7"]);
/// assert_eq!(add.reads, ["s2"]);
/// assert_eq!(add.writes, ["s0", "scc"]);
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn instructions(name: &str, file: &[u8], options: &DumpOptions) -> Result<(Instructions, Vec<Diagnostic>), Error> {
    let mut found = Instructions::default();
    let done = collect(|_, environment| {
        run(name, options, environment, |options, observer| {
            Inspector { name, file, options, observer }.instructions().map(|all| found = all)
        })
    });
    Ok((found, done.into_result()?.diagnostics))
}
