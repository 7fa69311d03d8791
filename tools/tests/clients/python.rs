//! The Python package, as pip builds and installs it.

use crate::builds::{checkout, commit, release_script};
use crate::support::{Sandbox, assert_contains, root, testdata};
use std::path::PathBuf;
use std::sync::LazyLock;

/// Builds a wheel in a copy of the checkout, and leaves it in a folder of this name.
fn wheel(name: &str, setting: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    let pip = format!("{setting} python3 -m pip wheel . --wheel-dir '{}'", folder.display());
    release_script(&checkout(), &format!("rm -rf '{}'\n{pip}", folder.display()));
    std::fs::read_dir(folder).unwrap().next().unwrap().unwrap().path()
}

static WHEEL: LazyLock<PathBuf> = LazyLock::new(|| wheel("wheel", ""));

/// Builds and lists a kernel with nothing on `PATH` but the environment, so with no Rust and no other tools.
fn assert_works_in_its_environment(user: &Sandbox) {
    user.write("k.s", std::fs::read(testdata("vector_add.s")).unwrap());
    let listing = |commands: &str| user.script(&format!("PATH=$PWD/venv/bin\n{commands}"));
    let from_shell = listing("gcn-as k.s -o k.o\ngcn-ld k.o -o k.co\ngcn-objdump -d k.co");
    assert_contains(&from_shell, "s_endpgm");
    let program = "import gcn, pathlib\n\
                   pathlib.Path('k.co').write_bytes(gcn.build(pathlib.Path('k.s')).bytes)\n\
                   print(gcn.disassemble('k.co'), end='')";
    assert_eq!(listing(&format!("python -I -c \"{program}\"")), from_shell);
    for source in std::fs::read_dir(root().join("tools/src/bin")).unwrap() {
        let tool = source.unwrap().path().file_stem().unwrap().display().to_string();
        assert!(user.read(&format!("venv/bin/{tool}")).starts_with(b"\x7fELF"), "{tool} is not the executable itself");
    }
}

#[test]
#[ignore = "needs Python and git, and builds the package afresh"]
fn an_install_from_git_builds_and_lists_a_kernel() {
    let (repository, user) = (checkout(), Sandbox::new());
    commit(&repository);
    let install = format!("python3 -m venv venv\nvenv/bin/pip install 'git+file://{}'", repository.path("").display());
    release_script(&user, &install);
    drop(repository);
    assert_works_in_its_environment(&user);
}

#[test]
#[ignore = "needs Python, and builds the package afresh"]
fn the_wheel_builds_and_lists_a_kernel() {
    let user = Sandbox::new();
    assert_contains(&WHEEL.display().to_string(), "-cp310-abi3-");
    user.script(&format!("python3 -m venv venv\nvenv/bin/pip install --no-index '{}'", WHEEL.display()));
    assert_works_in_its_environment(&user);
}

/// Runs commands with a wheel added to the packages of the Python on `PATH`.
fn with_wheel(wheel: &std::path::Path, commands: &str) -> String {
    Sandbox::new().script(&format!(
        "python3 -m pip install --quiet --no-index --target site '{}'\n\
         export PYTHONPATH=$PWD/site PATH=$PWD/site/bin:$PATH PYTHONDONTWRITEBYTECODE=1\n{commands}",
        wheel.display()
    ))
}

#[test]
#[ignore = "needs Python with pytest and Triton, and builds the package afresh"]
fn the_wheel_passes_the_tests_in_python() {
    let tests = root().join("crates/gcn-python/tests");
    with_wheel(&WHEEL, &format!("python3 -m pytest --quiet '{}'", tests.display()));
}

#[test]
#[ignore = "needs Python with mypy, and builds the package afresh"]
fn the_wheel_has_its_types() {
    let settings = root().join("pyproject.toml");
    let stubtest = format!("python3 -m mypy.stubtest --mypy-config-file '{}' gcn._native", settings.display());
    let user = "import gcn\nreveal_type(gcn.build('', target='gfx942').bytes)\ngcn.build('', target=942)";
    let report = with_wheel(&WHEEL, &format!("{stubtest}\n! python3 -m mypy -c \"{user}\""));
    assert_contains(&report, "bytes\"");
    assert_contains(&report, "<string>:3: error: Argument \"target\"");
}

#[test]
#[ignore = "needs Python, and builds the package afresh"]
fn a_panic_is_an_error_that_the_interpreter_outlives() {
    let wheel = wheel("wheel-that-panics", "MATURIN_PEP517_ARGS=--features=always-panic");
    let program = "import gcn\n\
                   for job in gcn.build, gcn.link, gcn.inspect, gcn.instructions:\n \
                       try: job(b'')\n \
                       except gcn.Error as error: print(error.diagnostics[0].message)";
    let messages = with_wheel(&wheel, &format!("python3 -c \"{program}\""));
    assert_eq!(messages, "internal error: this build always panics\n".repeat(4));
}
