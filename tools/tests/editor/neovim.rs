//! A real editor, set up with the lines of the manual.

use crate::UNWAITED;
use crate::support::{Sandbox, assert_contains, blocks, root};

#[test]
#[ignore = "needs Neovim 0.11 or later"]
fn a_diagnostic_appears_is_fixed_and_goes_away() {
    let sandbox = Sandbox::new();
    let version = sandbox.run("nvim --clean --headless -i NONE -c 'execute has(\"nvim-0.11\") ? \"quit\" : \"cquit\"'");
    assert_eq!(version.status, Some(0), "this Neovim is older than 0.11");
    // The target is the one in the manual's settings.
    let source = format!("    /* é😀 */ s_nop 0\n{UNWAITED}");
    sandbox.write("a folder [1]/k.s", &source);
    sandbox.write("init.lua", blocks("docs/editors.md", "lua"));
    let driver = root().join("tools/tests/editor/neovim.lua");
    let folders =
        ["CONFIG", "DATA", "STATE", "CACHE"].map(|it| format!("XDG_{it}_HOME='{}'", sandbox.path("home").display()));
    let line = format!(
        "env {} nvim --headless -n -u init.lua -l '{}' 'a folder [1]/k.s'",
        folders.join(" "),
        driver.display()
    );
    assert_contains(&sandbox.ok(&line), "line 3: missing-wait");
    assert_eq!(sandbox.read_text("a folder [1]/k.s"), source.replace("    v_mov", "    s_waitcnt vmcnt(0)\n    v_mov"));
}
