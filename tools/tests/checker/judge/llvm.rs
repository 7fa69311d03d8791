//! Runs the last passes of a code generator on programs in machine IR.

use crate::support::{Sandbox, reference};
use gcn_isa::{Generation, Target};
use std::fmt::{self, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    Llvm22 = 22,
    Llvm24 = 24,
}

/// Lines of machine IR: instructions, and labels such as `bb.1:`.
pub type MachineProgram = Vec<String>;

/// Each program starts with this, which tells it from what LLVM puts at an entry.
pub const FIRST_INSTRUCTION: &str = "s_incperflevel 0";

pub struct Judge {
    /// As [`crate::options`] takes it.
    pub name: &'static str,
    pub target: Target,
    pub version: Version,
    /// The programs run in expert scheduling mode.
    pub is_expert: bool,
}

impl fmt::Display for Judge {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mode = if self.is_expert { " in expert mode" } else { "" };
        write!(f, "LLVM {} for {}{mode}", self.version as u8, self.name)
    }
}

impl Judge {
    pub fn new(name: &'static str, version: Version) -> Judge {
        let is_expert = name.ends_with(" expert");
        let name = name.trim_end_matches(" expert");
        Judge { name, target: crate::target(name), version, is_expert }
    }

    pub fn generation(&self) -> Generation {
        self.target.processor().generation()
    }

    /// The instructions and labels of each program, with LLVM's padding.
    pub fn pad(&self, programs: &[MachineProgram]) -> Vec<Vec<String>> {
        let sandbox = Sandbox::new();
        sandbox.write("programs.mir", self.module(programs));
        let generator = match self.version {
            Version::Llvm22 => "llc-22 -mtriple=amdgcn-amd-amdpal -start-before=si-memory-legalizer".to_owned(),
            Version::Llvm24 => format!("'{}'", reference("llvm_24_llc.py")),
        };
        let mut features = vec![format!("+wavefrontsize{}", self.target.wave_size.lanes())];
        if self.generation() >= Generation::Gfx11 {
            features.push("+real-true16".to_owned());
        }
        let (processor, features) = (self.target.processor(), features.join(","));
        sandbox.ok(&format!("{generator} -mcpu={processor} -mattr={features} programs.mir -o programs.s"));

        let assembly = sandbox.read_text("programs.s");
        let code = |lines: Vec<&str>| {
            let lines = lines.into_iter().map(|line| line.split(';').next().unwrap().trim());
            let lines = lines.filter(|line| crate::editing::is_instruction(line) || line.starts_with(".LBB"));
            lines.map(str::to_owned).collect()
        };
        let padded: Vec<_> = crate::functions(&assembly).map(|(_, lines)| code(lines)).collect();
        assert_eq!(padded.len(), programs.len());
        padded
    }

    /// With `optnone`, no instruction is moved, merged or dropped, and with `strictfp` none sets the rounding mode.
    pub fn module(&self, programs: &[MachineProgram]) -> String {
        let mut module = String::from("--- |\n");
        for number in 0..programs.len() {
            writeln!(module, "  define amdgpu_cs void @f{number}() #0 {{ ret void }}").unwrap();
        }
        let mode = format!("\"amdgpu-expert-scheduling-mode\"=\"{}\"", self.is_expert);
        writeln!(module, "  attributes #0 = {{ noinline nounwind optnone strictfp {mode} }}\n...").unwrap();
        for (number, program) in programs.iter().enumerate() {
            writeln!(module, "---\nname: f{number}\nmachineFunctionInfo:\n  isEntryFunction: true").unwrap();
            writeln!(module, "body: |\n  bb.0:\n    S_INCPERFLEVEL 0").unwrap();
            for line in program {
                writeln!(module, "  {}{line}", if is_label(line) { "" } else { "  " }).unwrap();
            }
            module += "...\n";
        }
        module
    }
}

pub fn is_label(line: &str) -> bool {
    line.ends_with(':')
}
