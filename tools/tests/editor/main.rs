//! `gcn-lsp`, through the protocol.

mod client;
mod completion;
mod diagnostics;
mod fixes;
mod hover;
mod navigation;
mod neovim;
mod options;
mod protocol;
mod robustness;
#[path = "../support/mod.rs"]
pub mod support;

/// A source for gfx942, whose own lines start at the second.
fn gfx942(lines: &str) -> String {
    format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n{lines}")
}

/// It lacks a wait in front of its second line.
const UNWAITED: &str = "    global_load_dword v1, v[2:3], off\n    v_mov_b32 v0, v1\n    s_endpgm\n";

/// The kernel block of the first guide.
fn scale() -> String {
    support::blocks("docs/first-kernel.md", "asm")
}
