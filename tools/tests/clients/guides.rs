//! The commands of the README and the guides, as they are printed.

use crate::builds::{cargo_folder, checkout, release_script};
use crate::support::{Sandbox, assert_contains, blocks, testdata};

/// With `testdata`, and the files that the pages take for granted.
fn furnished(sandbox: Sandbox) -> Sandbox {
    sandbox.ok(&format!("cp -R '{}' .", testdata("")));
    let kernel = blocks("docs/first-kernel.md", "asm");
    for name in ["scale.s", "kernel.s", "k.s"] {
        sandbox.write(name, &kernel);
    }
    sandbox.script("gcn-as --shared k.s -o library.so");
    sandbox
}

#[test]
fn the_first_kernel() {
    let sandbox = furnished(Sandbox::new());
    let output = sandbox.script(&blocks("docs/first-kernel.md", "sh"));
    assert_contains(&output, "v_mul_f32_e32 v2, s3, v2");
    assert_contains(&output, &blocks("docs/first-kernel.md", "text"));
    assert_eq!(sandbox.read_text("plain.s").matches("; inserted").count(), 2);
}

#[test]
fn kernel_blocks() {
    let sandbox = furnished(Sandbox::new());
    sandbox.write("k.s", sandbox.read_text("k.s").replace("=256", "=256, waits=manual"));
    sandbox.script(&blocks("docs/kernel-blocks.md", "sh"));
    assert_contains(&sandbox.read_text("k.s"), "s_waitcnt vmcnt(0)");
}

#[test]
fn checking() {
    assert_contains(&furnished(Sandbox::new()).script(&blocks("docs/checking.md", "sh")), "Reason:");
}

#[test]
fn build_systems() {
    let sandbox = Sandbox::new();
    let commands = blocks("docs/build-systems.md", "sh");
    // Its first block is the installation, which has a test of its own.
    let (_, commands) = commands.split_once('\n').unwrap();
    let folders = "mkdir -p ~/.local/share/bash-completion/completions ~/.local/share/man/man1";
    sandbox.script(&format!("HOME=$PWD\n{folders}\n{commands}"));
    assert_contains(&sandbox.read_text(".local/share/man/man1/gcn-ld.1"), ".TH gcn-ld");
}

#[test]
#[ignore = "needs librocrand1, binutils and Python, and builds the tools afresh"]
fn the_readme() {
    let sandbox = furnished(checkout());
    let setting = format!(
        "mkdir -p '{0}'\nln -s '{0}' target\n\
         export CARGO_INSTALL_ROOT=$PWD\npython3 -m venv venv\n. venv/bin/activate\n\
         ln -s $(dpkg -L librocrand1 | grep 'so\\.1$') librocrand.so\n\
         for name in a b x; do sed s/scale/$name/ k.s | gcn-as -o $name.o; done\nar rcs libx.a x.o\n",
        cargo_folder()
    );
    // This test is part of `cargo test`.
    let output =
        release_script(&sandbox, &(setting + &blocks("README.md", "sh").replace("cargo test --workspace\n", "")));
    assert_contains(&output, "vector_add");
    assert_contains(&output, "rocrand");
    assert_contains(&sandbox.ok("bin/gcn-as k.s -E"), "global_store_dword");
}
