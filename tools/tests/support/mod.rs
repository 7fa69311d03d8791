//! Helpers for the command-line tests. A test binary includes them with
//! `#[path = "../support/mod.rs"] pub mod support;`, where `pub` excuses the helpers that it does not use.

mod random;
pub mod same_object;

pub use random::Random;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The root of the checkout.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tools/ lies in the checkout").into()
}

/// The absolute path of a file under `testdata/`.
pub fn testdata(name: &str) -> String {
    root().join("testdata").join(name).display().to_string()
}

/// The absolute path of a script that runs a reference tool.
pub fn reference(script: &str) -> String {
    root().join("tools/reference").join(script).display().to_string()
}

/// The contents of a page's blocks in one language.
pub fn blocks(page: &str, language: &str) -> String {
    let text = fs::read_to_string(root().join(page)).unwrap();
    let joined: String =
        text.split(&format!("```{language}\n")).skip(1).map(|block| block.split_once("```").unwrap().0).collect();
    assert!(!joined.is_empty(), "{page} has no {language} block");
    joined
}

/// The folder that holds the freshly built tools.
pub fn tool_folder() -> PathBuf {
    let test_binary = std::env::current_exe().expect("the test knows its path");
    test_binary.ancestors().nth(2).expect("tests run from target/PROFILE/deps").into()
}

/// A temporary folder in which to write files and run programs.
pub struct Sandbox(tempfile::TempDir);

impl Default for Sandbox {
    fn default() -> Sandbox {
        Sandbox(tempfile::tempdir().expect("a temporary folder"))
    }
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox::default()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("inside the sandbox")).unwrap();
        fs::write(path, contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
    }

    #[track_caller]
    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).expect("the file is text")
    }

    /// A command line, split as a shell would, to run in the sandbox with our tools first on `PATH`.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).expect("quotes are closed");
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths([tool_folder()].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(self.0.path()).env("PATH", path);
        command
    }

    /// Runs a command line such as `gcn-as k.s -o k.o`. Panics if the program is not installed.
    #[track_caller]
    pub fn run(&self, line: &str) -> Outcome {
        self.run_with_input(line, b"")
    }

    #[track_caller]
    pub fn run_with_input(&self, line: &str, input: &[u8]) -> Outcome {
        let child = self.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("cannot start `{line}`: {error}"));
        let mut stdin = child.stdin.take().expect("piped above");
        let output = std::thread::scope(|scope| {
            // A program may stop reading early, so a failed write says nothing.
            scope.spawn(move || stdin.write_all(input).is_ok());
            child.wait_with_output().unwrap()
        });
        let stderr = String::from_utf8_lossy(&output.stderr).into();
        Outcome { line: line.into(), status: output.status.code(), stdout: output.stdout, stderr }
    }

    /// Runs a command line that must succeed, and returns its standard output.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line).expect_status(0).text()
    }

    /// Runs a command line that must refuse its input, and returns its standard error.
    #[track_caller]
    pub fn fails(&self, line: &str) -> String {
        self.run(line).expect_status(1).stderr
    }

    /// Runs shell commands that must all succeed, and returns their standard output.
    #[track_caller]
    pub fn script(&self, commands: &str) -> String {
        self.write("script.sh", commands);
        self.ok("sh -e script.sh")
    }

    /// Compiles one function of libclc in `every`, starting at `first`, to `real.s` with these options of clang.
    pub fn compile_libclc(&self, options: &str, every: usize, first: usize) {
        self.ok(&format!("'{}' real.s --every={every} --first={first} {options}", reference("compile_libclc.py")));
    }

    /// Asserts that [`same_object`] finds no difference between two ELF files.
    #[track_caller]
    pub fn assert_same_object(&self, ours: &str, reference: &str) {
        let found = same_object::differences(&self.read(ours), &self.read(reference));
        assert!(found.is_empty(), "{ours} differs from {reference}:\n{}", found.join("\n"));
    }
}

pub struct Outcome {
    line: String,
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn expect_status(self, status: i32) -> Outcome {
        assert_eq!(self.status, Some(status), "`{}` printed:\n{}\n{}", self.line, self.text(), self.stderr);
        self
    }

    /// Standard output as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into()
    }
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected `{expected}` in:\n{text}");
}

/// A test for each processor, which needs LLVM and gives `check` the processor's name and wave sizes.
#[macro_export]
macro_rules! test_each_processor {
    ($check:ident; $($name:ident: $wave_sizes:expr,)*) => {$(
        #[test]
        #[ignore = "needs LLVM"]
        fn $name() {
            $check(stringify!($name), &$wave_sizes);
        }
    )*};
}
