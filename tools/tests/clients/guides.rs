//! The commands of the README and the guides, as they are printed.

use crate::builds::{cargo_folder, checkout};
use crate::support::{Sandbox, assert_contains, root, testdata};

/// The contents of a page's blocks in one language.
fn blocks(page: &str, language: &str) -> String {
    let text = std::fs::read_to_string(root().join(page)).unwrap();
    let joined: String =
        text.split(&format!("```{language}\n")).skip(1).map(|block| block.split_once("```").unwrap().0).collect();
    assert!(!joined.is_empty(), "{page} has no {language} block");
    joined
}

fn run(sandbox: &Sandbox, commands: &str) -> String {
    sandbox.write("guide.sh", commands);
    sandbox.ok("sh -e guide.sh")
}

/// With `testdata`, and the files that the pages take for granted.
fn furnished(sandbox: Sandbox) -> Sandbox {
    sandbox.ok(&format!("cp -R '{}' .", testdata("")));
    let kernel = blocks("docs/first-kernel.md", "asm");
    for name in ["scale.s", "kernel.s", "k.s"] {
        sandbox.write(name, &kernel);
    }
    run(&sandbox, "gcn-as --shared k.s -o library.so");
    sandbox
}

#[test]
fn the_first_kernel() {
    let sandbox = furnished(Sandbox::new());
    assert_contains(&run(&sandbox, &blocks("docs/first-kernel.md", "sh")), "v_mul_f32_e32 v2, s3, v2");
    assert_eq!(sandbox.read_text("plain.s").matches("; inserted").count(), 2);
}

#[test]
fn kernel_blocks() {
    let sandbox = furnished(Sandbox::new());
    sandbox.write("k.s", sandbox.read_text("k.s").replace("=256", "=256, waits=manual"));
    run(&sandbox, &blocks("docs/kernel-blocks.md", "sh"));
    assert_contains(&sandbox.read_text("k.s"), "s_waitcnt vmcnt(0)");
}

#[test]
fn checking() {
    assert_contains(&run(&furnished(Sandbox::new()), &blocks("docs/checking.md", "sh")), "Reason:");
}

#[test]
fn build_systems() {
    let sandbox = Sandbox::new();
    let commands = blocks("docs/build-systems.md", "sh");
    // Its first block is the installation, which has a test of its own.
    let (_, commands) = commands.split_once('\n').unwrap();
    let folders = "mkdir -p ~/.local/share/bash-completion/completions ~/.local/share/man/man1";
    run(&sandbox, &format!("HOME=$PWD\n{folders}\n{commands}"));
    assert_contains(&sandbox.read_text(".local/share/man/man1/gcn-ld.1"), ".TH gcn-ld");
}

#[test]
#[ignore = "needs librocrand1 and binutils, and builds the tools afresh"]
fn the_readme() {
    let sandbox = furnished(checkout());
    let setting = format!(
        "mkdir -p '{0}'\nln -s '{0}' target\n\
         export CARGO_INSTALL_ROOT=$PWD CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off\n\
         ln -s $(dpkg -L librocrand1 | grep 'so\\.1$') librocrand.so\n\
         for name in a b x; do sed s/scale/$name/ k.s | gcn-as -o $name.o; done\nar rcs libx.a x.o\n",
        cargo_folder()
    );
    // This test is part of `cargo test`.
    let output = run(&sandbox, &(setting + &blocks("README.md", "sh").replace("cargo test --workspace\n", "")));
    assert_contains(&output, "vector_add");
    assert_contains(&output, "rocrand");
    assert_contains(&sandbox.ok("bin/gcn-as k.s -E"), "global_store_dword");
}
