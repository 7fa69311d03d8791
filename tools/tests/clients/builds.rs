//! The example projects, and installation.

use crate::support::{Sandbox, assert_contains, root};
use std::sync::{Mutex, PoisonError};

/// A copy of the sources, so that a test can edit them. They keep their times, so Cargo compiles them once for all.
pub fn checkout() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in
        ["Cargo.toml", "Cargo.lock", "pyproject.toml", "LICENSE-APACHE", "LICENSE-MIT", "crates", "docs", "tools"]
    {
        sandbox.ok(&format!("cp -Rp '{}' .", root().join(name).display()));
    }
    // What was built from another copy's edits must not seem newer than these.
    sandbox.ok("find tools/examples -exec touch {} +");
    sandbox
}

/// Makes a checkout a repository.
pub fn commit(repository: &Sandbox) {
    repository.ok("git init --quiet");
    repository.ok("git add .");
    repository.ok("git -c user.name=test -c user.email=test@example.invalid commit --quiet --message=all");
}

/// Runs `build`, edits the included file, runs it again, and checks the outputs each time.
fn assert_follows_the_include(sandbox: &Sandbox, build: &str, outputs: &[&str]) {
    for value in [42, 43] {
        sandbox.ok(build);
        for output in outputs {
            assert_contains(&sandbox.ok(&format!("gcn-objdump -d {output}")), &format!("v_mov_b32_e32 v1, {value}"));
        }
        // Longer than any clock tick of a file system that build tools work well on.
        std::thread::sleep(std::time::Duration::from_millis(50));
        sandbox.write("tools/examples/kernels/value.inc", ".set VALUE, 43\n");
    }
}

/// The tests share what they can of their dependencies.
pub fn cargo_folder() -> &'static str {
    concat!(env!("CARGO_TARGET_TMPDIR"), "/clients")
}

/// Cargo, unoptimised: what is tested is that it builds.
fn cargo(arguments: &str) -> String {
    let folder = cargo_folder();
    let profile = "CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0";
    format!("env {profile} 'CARGO_TARGET_DIR={folder}' cargo {arguments}")
}

/// Runs shell commands whose release builds are unoptimised. They take turns, since each leaves its products in the
/// same folder.
pub fn release_script(sandbox: &Sandbox, commands: &str) -> String {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let profile = "CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off";
    sandbox.script(&format!("export {profile} 'CARGO_TARGET_DIR={}'\n{commands}", cargo_folder()))
}

#[test]
fn the_bindings_refuse_to_abort_on_a_panic() {
    for name in ["gcn-c", "gcn-python"] {
        let source = root().join(format!("crates/{name}/src/lib.rs"));
        let rustc = format!("rustc --edition=2024 --crate-type=lib --emit=metadata '{}'", source.display());
        let errors = |panic| Sandbox::new().fails(&format!("{rustc} '--cfg=feature=\"extension\"' -Cpanic={panic}"));
        // Either way the dependencies are missing.
        assert_eq!(["abort", "unwind"].map(|panic| errors(panic).contains("a panic would end")), [true, false]);
    }
}

#[test]
#[ignore = "needs CMake, Ninja and Make"]
fn the_cmake_example_builds_with_both_generators() {
    for generator in ["Ninja", "Unix Makefiles"] {
        let sandbox = checkout();
        sandbox.ok(&format!("cmake -G '{generator}' -S tools/examples/cmake -B 'build here'"));
        let outputs = ["'build here/fill.co'", "'build here/fill.hsaco'"];
        assert_follows_the_include(&sandbox, "cmake --build 'build here'", &outputs);
    }
}

#[test]
#[ignore = "needs Make"]
fn the_make_example_builds() {
    assert_follows_the_include(&checkout(), "make -C tools/examples/make", &["tools/examples/make/fill.co"]);
}

#[test]
#[ignore = "builds the library afresh"]
fn the_cargo_example_builds() {
    let sandbox = checkout();
    sandbox.write("tools/examples/cargo/Cargo.lock", sandbox.read("Cargo.lock"));
    assert_follows_the_include(&sandbox, &cargo("run --manifest-path tools/examples/cargo/Cargo.toml"), &["fill.co"]);
}

#[test]
#[ignore = "needs git, and builds the tools afresh"]
fn an_install_from_git_runs_the_main_job() {
    let (repository, user) = (checkout(), Sandbox::new());
    commit(&repository);
    repository.ok(&cargo("package --workspace --locked --no-verify"));
    // In a folder that an earlier run has used, Cargo would take that run's checkout for this one.
    user.ok(&cargo(&format!(
        "install --debug --locked --target-dir build --root . --git 'file://{}' gcn-tools",
        repository.path("").display()
    )));
    for name in ["fill.s", "value.inc"] {
        user.write(name, repository.read(&format!("tools/examples/kernels/{name}")));
    }
    drop(repository);
    let installed = |line| user.ok(&format!("'{}'/{line}", user.path("bin").display()));
    installed("gcn-as --mcpu=gfx900 fill.s -o k.o");
    installed("gcn-ld k.o -o k.co");
    assert_contains(&installed("gcn-objdump k.co"), "global_store_dword v0, v1, s[0:1]");
    assert_contains(&installed("gcn-run --version"), "gcn-run");
}
