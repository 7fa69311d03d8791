//! Linking objects, for builds that call clang for that step too.

use gcn_tools::Failure;
use gcn_tools::assembler::Cli;
use std::env::consts::EXE_SUFFIX;
use std::process::Command;

/// Runs the `gcn-ld` that is installed beside this program, with the options that clang gives ld.lld.
pub fn link_objects(cli: &Cli) -> Result<(), Failure> {
    let cannot_run = |error| Failure::Input(format!("cannot run gcn-ld: {error}"));
    let linker = std::env::current_exe().map_err(cannot_run)?.with_file_name(format!("gcn-ld{EXE_SUFFIX}"));
    let mut command = Command::new(linker);
    command.args(["--no-undefined", "-shared"]).args(&cli.linker_options).args(&cli.inputs);
    if let Some(output) = &cli.output {
        command.arg("-o").arg(output);
    }
    if command.status().map_err(cannot_run)?.success() { Ok(()) } else { Err(Failure::Reported) }
}
