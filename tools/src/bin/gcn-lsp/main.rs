//! `gcn-lsp`: the Language Server Protocol over `gcn-editor`.

mod commands;
mod database;
mod disk;
mod positions;
mod publisher;
mod requests;
mod server;
mod settings;
mod snapshot;
mod translate;
mod uri;
mod worker;

use clap::Parser;
use gcn_tools::Failure;
use lsp_server::{Connection, ProtocolError};
use server::Server;
use std::process::ExitCode;

const EXAMPLES: &str = r#"An editor starts it, and speaks the Language Server Protocol on standard input and output.

Examples:
  Neovim:  vim.lsp.config("gcn", { cmd = { "gcn-lsp" }, filetypes = { "asm" } })
           vim.lsp.enable("gcn")
  Emacs:   (add-to-list 'eglot-server-programs '(asm-mode "gcn-lsp"))

The target and the options come from the source, from compile_commands.json, or from the editor's settings,
such as { "gcn": { "target": "gfx942", "arguments": ["-I", "include"] } }."#;

/// Serves AMD GPU assembly to editors
#[derive(Parser)]
#[command(name = "gcn-lsp", version = concat!("version ", env!("CARGO_PKG_VERSION")), after_help = EXAMPLES)]
struct Cli {
    /// Use standard input and output, as it always does
    #[arg(long)]
    stdio: bool,
}

fn main() -> ExitCode {
    gcn_tools::run(Ok, run)
}

fn run(_: Cli) -> Result<(), Failure> {
    let (connection, threads) = Connection::stdio();
    let cannot_talk = |error: &dyn std::fmt::Display| Failure::Input(format!("cannot talk to the editor: {error}"));
    let outcome = match Server::start(connection) {
        Ok(server) => server.serve(),
        // The thread that reads knows why.
        Err(error) if error.downcast_ref().is_some_and(ProtocolError::channel_is_disconnected) => {
            Err(cannot_talk(&error))
        }
        Err(error) => return Err(cannot_talk(&error)),
    };
    // This waits for the last answer to be written.
    threads.join().map_err(|error| cannot_talk(&error)).and(outcome)
}
