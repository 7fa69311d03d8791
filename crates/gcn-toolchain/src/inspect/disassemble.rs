//! The two short ways to a listing.

use super::dump::dump;
use crate::{Diagnostic, DumpOptions, Error, ObjectPlace, Output, Syntax};
use gcn_inspect::{MachineCodeListing, TargetOptions};

/// What diagnostics call the input.
const NAME: &str = "<input>";

/// How to disassemble.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DisassembleOptions {
    /// A target ID to take in place of the file's.
    pub target: Option<String>,
    /// A list such as `+wavefrontsize64,+real-true16`, as for `--mattr`.
    pub features: String,
    /// The input is bare machine code for `target`.
    pub raw: bool,
    /// Whose convention the code follows. By default, the code says.
    pub syntax: Syntax,
    /// For [`disassemble_instructions`]: follow each instruction with its bytes.
    pub show_encoding: bool,
}

/// The listing that `gcn-objdump -d` prints, for any file that [`inspect`](crate::inspect) takes.
///
/// ```
/// # use gcn_toolchain::{DisassembleOptions, disassemble};
/// let mut options = DisassembleOptions::default();
/// options.target = Some("gfx900".into());
/// options.raw = true;
/// assert!(disassemble(&[0x80, 0x02, 0x02, 0x7e], &options)?.contains("v_mov_b32_e32 v1, 0"));
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn disassemble(file: &[u8], options: &DisassembleOptions) -> Result<String, Error> {
    let mut all = DumpOptions::default();
    all.target = options.target.clone();
    all.features = options.features.clone();
    all.raw = options.raw;
    all.syntax = options.syntax;
    all.views.disassembly = true;
    Ok(String::from_utf8_lossy(&dump(NAME, file, &all).into_result()?.output).into())
}

/// Bare machine code as `llvm-mc --disassemble` prints it: an instruction a line, with no addresses. Bytes that are no
/// instruction get a warning, whose [`ObjectPlace::section`] has their offset.
///
/// ```
/// # use gcn_toolchain::{DisassembleOptions, disassemble_instructions};
/// let mut options = DisassembleOptions::default();
/// options.target = Some("gfx900".into());
/// options.show_encoding = true;
/// let listing = disassemble_instructions(&[0xff, 0xff, 0xff, 0xff, 0x00, 0x00, 0x81, 0xbf], &options)?;
/// assert_eq!(listing.bytes, b"\ts_endpgm                                ; encoding: [0x00,0x00,0x81,0xbf]\n");
/// assert_eq!(listing.warnings[0].to_string(), "<input>:(.text+0x0): warning: invalid instruction encoding");
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn disassemble_instructions(code: &[u8], options: &DisassembleOptions) -> Result<Output, Error> {
    let target = TargetOptions::parse(options.target.as_deref(), &options.features, options.syntax)?;
    let listing = MachineCodeListing::new(code, &target, options.show_encoding).map_err(Error::one)?;
    let warning = |bytes: &std::ops::Range<usize>| {
        let mut place = ObjectPlace::new(NAME);
        place.section = Some((".text".into(), bytes.start as u64));
        Diagnostic::warning("invalid instruction encoding").in_object(place)
    };
    Ok(Output { warnings: listing.invalid.iter().map(warning).collect(), bytes: listing.text.into_bytes() })
}
