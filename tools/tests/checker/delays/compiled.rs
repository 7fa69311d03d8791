//! Compiler output that has lost its delays gets the same ones back.

use crate::editing::{delayed, is_instruction};
use crate::support::{Sandbox, reference, testdata};
use crate::{functions, target};
use gcn_isa::{Dialect, Target};

/// The tests take one function of libclc in so many. Each processor starts at another one.
const EVERY: usize = 32;

/// So that a comparison of nothing does not pass.
const FEWEST_DELAYS: usize = 200;

fn is_delay(line: &str) -> bool {
    line.starts_with("s_delay_alu")
}

/// Each line that is no delay, with the delay in front of it.
fn places(lines: &[String]) -> Vec<(&str, Option<&str>)> {
    let mut places = Vec::new();
    let mut delay = None;
    for line in lines {
        if is_delay(line) {
            delay = Some(line.as_str());
        } else {
            places.push((line.as_str(), delay.take()));
        }
    }
    places
}

/// Counts of the places where either has a delay.
#[derive(Default)]
pub struct Agreement {
    same: usize,
    different: usize,
}

impl Agreement {
    pub fn add(&mut self, assembly: &str, target: &str, as_compiled: Target) {
        for (name, lines) in functions(&assembly.replace("; %bb.", ".Lbb")) {
            // The manual for gfx1250 and LLVM 24 have overruled LLVM 22 on the pipe that these run in.
            let is_overruled =
                |line: &&str| ["v_rcp_f64", "v_rsq_f64", "v_sqrt_f64"].iter().any(|it| line.starts_with(it));
            if as_compiled.dialect == Dialect::Llvm22 && target.starts_with("gfx125") && lines.iter().any(is_overruled)
            {
                continue;
            }
            let code = lines.iter().take_while(|line| !line.starts_with(".section"));
            let code = code.map(|line| line.split(';').next().unwrap().trim().to_owned());
            let is_label = |line: &str| line.ends_with(':') && !line.starts_with(".Ltmp") && line.starts_with(".L");
            let mut theirs = vec![format!(".type {name},@function"), format!("{name}:")];
            theirs.extend(code.filter(|line| is_instruction(line) || is_label(line)));
            // LLVM packs no delays across the start of a block, even of one that the machine code does not show.
            let starts = theirs.iter().filter(|line| line.starts_with(".Lbb") || line.starts_with(".LBB"));
            let branches: Vec<_> = starts.map(|line| format!("s_branch {}", line.trim_end_matches(':'))).collect();
            theirs.push("s_endpgm".to_owned());
            theirs.extend(branches);
            let bare: Vec<_> = theirs.iter().filter(|line| !is_delay(line)).cloned().collect();
            self.compare(&places(&theirs), &places(&delayed(&bare, target, as_compiled)), target);
        }
    }

    fn compare(&mut self, theirs: &[(&str, Option<&str>)], ours: &[(&str, Option<&str>)], target: &str) {
        assert_eq!(theirs.len(), ours.len());
        let mut last_shown = None;
        for (at, (their, our)) in theirs.iter().zip(ours).enumerate() {
            if their == our {
                self.same += usize::from(their.1.is_some());
                continue;
            }
            self.different += 1;
            // One difference shifts the packing of those that follow.
            if last_shown.replace(at).is_none_or(|last| at > last + 12) {
                println!("{target}: LLVM has {:?}, and we have {:?}", their.1, our.1);
                for (line, delay) in &theirs[at.saturating_sub(6)..theirs.len().min(at + 5)] {
                    let mark = if std::ptr::eq(line, &their.0) { '>' } else { ' ' };
                    println!("  {mark} {line:70} {}", delay.unwrap_or_default());
                }
            }
        }
    }

    pub fn assert_whole(&self, what: &str) {
        let all = self.same + self.different;
        println!("{what}: {} of {all} delays are the same", self.same);
        assert!(all >= FEWEST_DELAYS && self.different == 0, "{what}");
    }
}

fn clang(processor: &str, wave_sizes: &[u32]) {
    let sandbox = Sandbox::new();
    let mut agreement = Agreement::default();
    let first = processor.bytes().map(usize::from).sum::<usize>() % EVERY;
    sandbox.compile_libclc(&format!("-mcpu={processor}"), EVERY, first);
    agreement.add(&sandbox.read_text("real.s"), processor, target(processor));
    for wave_size in wave_sizes {
        let wave_option = if *wave_size == 64 { "-mwavefrontsize64" } else { "" };
        let options = format!("-mcpu={processor} {wave_option} -DWAVE={wave_size} -nogpulib -cl-std=CL2.0 -O2 -S");
        for name in ["checker/kernels", "opencl/matrix", "opencl/lds", "opencl/calls", "opencl/pointers"] {
            let source = testdata(&format!("{name}.cl"));
            sandbox.ok(&format!("clang-22 --target=amdgcn-amd-amdhsa {options} '{source}' -o k.s"));
            let in_mode = format!("{processor}/{wave_size}");
            agreement.add(&sandbox.read_text("k.s"), &in_mode, target(&in_mode));
        }
    }
    agreement.assert_whole(&format!("clang 22 for {processor}"));
}

crate::test_each_processor! {
    clang;
    gfx1100: [32, 64],
    gfx1151: [32, 64],
    gfx1201: [32, 64],
    gfx1250: [32],
}

#[test]
#[ignore = "needs LLVM and Triton"]
fn llvm_24() {
    let sandbox = Sandbox::new();
    for (first, processor) in ["gfx1100", "gfx1151", "gfx1170", "gfx1201", "gfx1250", "gfx1251"].into_iter().enumerate()
    {
        let mut agreement = Agreement::default();
        let as_compiled = Target::in_dialect(target(processor).id, Dialect::Llvm24);
        sandbox.compile_libclc("-mcpu=gfx1100 -emit-llvm", EVERY, first);
        sandbox.ok(&format!("python3 '{}' real.s -mcpu={processor} -o k.s", reference("llvm_24_llc.py")));
        agreement.add(&sandbox.read_text("k.s"), processor, as_compiled);
        if ["gfx1100", "gfx1201", "gfx1250"].contains(&processor) {
            sandbox.ok(&format!("python3 '{}' {processor} .", testdata("triton/kernels.py")));
            for name in ["product", "attention", "reduction", "scan", "atomics"] {
                agreement.add(&sandbox.read_text(&format!("{name}.s")), processor, as_compiled);
            }
        }
        agreement.assert_whole(&format!("LLVM 24 for {processor}"));
    }
}
