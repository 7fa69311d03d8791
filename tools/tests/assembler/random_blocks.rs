//! Random sources with sound kernel blocks, in the forms that only `gcn-as` reads.
//!
//! To add a kind of statement, write a method and name it in `STATEMENTS`. A name gets its value where it is declared, so
//! any name that is in scope may be read. What only some processors have stands under an `.if`.

use crate::support::Random;
use gcn_isa::{Feature, Generation, Processor, WaveSize};

pub struct RandomSource {
    /// For `gcn-as`.
    pub flags: String,
    pub text: String,
}

/// `flags` name `processor`, and may give a code object version or a triple.
pub fn random_source(seed: u64, processor: &str, flags: &str) -> RandomSource {
    let mut generator = Generator {
        random: Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1),
        processor: Processor::from_name(processor).unwrap(),
        text: String::new(),
        vgprs: Vec::new(),
        sgprs: Vec::new(),
        names: 0,
        depth: 0,
    };
    let flags = format!("{flags} {}", generator.options());
    generator.line("ITEMS = 96\nHALF = 0.5\nDOWN = -0.75\nSTEP = 1.0/256.0");
    generator.line(".macro scale_by register, factor\nv_mul_f32 \\register, \\factor, \\register\n.endm");
    for _ in 0..1 + generator.random.below(3) {
        generator.block();
    }
    generator.line("LATE = 3\nLATE_LARGE = 0x12345\nLATE_DOWN = -2\nSPAN = .Ltable_end - table");
    generator.data();
    RandomSource { flags, text: generator.text }
}

struct Generator {
    random: Random,
    processor: Processor,
    text: String,
    /// The names of single registers that are in scope.
    vgprs: Vec<String>,
    sgprs: Vec<String>,
    /// How many names have been made.
    names: usize,
    /// How many scopes and loops are open.
    depth: usize,
}

const STATEMENTS: &[fn(&mut Generator)] = &[
    Generator::declare_vgpr,
    Generator::declare_sgpr,
    Generator::float_arithmetic,
    Generator::integer_arithmetic,
    Generator::selection,
    Generator::memory,
    Generator::optional_instruction,
    Generator::assignment,
    Generator::address,
    Generator::scope,
    Generator::counted_loop,
    Generator::function,
    Generator::second_name,
];

#[rustfmt::skip]
const FLOATS: &[&str] = &[
    "1.0", "-2.5", "0.1", "-(0.0)", "1.0/256.0", "(-1.0)", "2*0.25", "HALF", "-HALF", "DOWN", "STEP*3", "SCALE", "1-SCALE",
    "max(HALF, 0.6)", "0x1.8p1", "1e-3", "ITEMS/7.0", "1.0/.gcn.wavefront_size",
];

#[rustfmt::skip]
const INTEGERS: &[&str] = &[
    "7", "-1", "0x12345", "ITEMS", "ITEMS*4+1", "COUNT", "LATE", "LATE+1", "LATE-1", "LATE_LARGE", "LATE_DOWN", "LATE<<8",
    "SPAN", ".Ltable_end-table", "min(ITEMS, 80)", "-max(1, LATE)", "max(2, 70)",
    "alignto(ITEMS, 64)", ".gcn.wavefront_size",
    ".gcn.wavefront_size-1", ".gcn.lds_bytes/4", ".gcn.has_dpp", "HALF<1", "'\\0'", "'\\101'", "LATE+.gcn.assembler",
    ".amdgcn.gfx_generation_number", ".option.machine_version_major", ".amdgcn.next_free_vgpr", "UC_VERSION_GFX10",
];

impl Generator {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    /// Sometimes with its mnemonic in upper case.
    fn instruction(&mut self, line: impl AsRef<str>) {
        match line.as_ref().split_once(' ') {
            Some((mnemonic, operands)) if self.one_in(8) => {
                self.line(format!("{} {operands}", mnemonic.to_uppercase()))
            }
            _ => self.line(line),
        }
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.random.below(count) == 0
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.below(choices.len())]
    }

    fn new_name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}_{}", self.names)
    }

    fn vgpr(&mut self) -> String {
        self.vgprs[self.random.below(self.vgprs.len())].clone()
    }

    fn sgpr(&mut self) -> String {
        self.sgprs[self.random.below(self.sgprs.len())].clone()
    }

    fn has_both_wave_sizes(&self) -> bool {
        self.processor.supports(WaveSize::Wave32) && self.processor.supports(WaveSize::Wave64)
    }

    fn options(&mut self) -> String {
        let mut features = Vec::new();
        if self.has_both_wave_sizes() {
            features.push(self.pick(&["", "", "+wavefrontsize64"]));
            features.push(self.pick(&["", "+cumode"]));
        }
        if self.processor.has(Feature::Xnack) && !self.processor.has(Feature::FixedXnack) {
            features.push(self.pick(&["", "+xnack", "-xnack"]));
        }
        if self.processor.has(Feature::Sramecc) {
            features.push(self.pick(&["", "+sramecc", "-sramecc"]));
        }
        let scale = self.pick(&["0.125", "-0.0", "-3.5", "1e-2"]);
        format!("--mattr={} --defsym SCALE={scale} --defsym COUNT={}", features.join(","), self.random.below(200))
    }

    fn block(&mut self) {
        let name = self.new_name("kernel");
        let size = self.pick(&["", ", workgroup_size=64", ", workgroup_size=[2*.gcn.wavefront_size, 1]"]);
        let wave_sizes: &[_] =
            if self.has_both_wave_sizes() { &["", ", wavefront_size=32", ", wavefront_size=64"] } else { &[""] };
        let wave_size = self.pick(wave_sizes);
        let scratch = self.pick(&["", "", ", scratch=ITEMS", ", lds=dynamic, stack=16"]);
        self.line(format!(".gcn_kernel {name}{size}{wave_size}{scratch}"));
        self.line(".arg out, global\n.arg count, u32\n.lds tile, 4*ITEMS\n.input kernarg_ptr");
        let inputs = self.pick(&["", ".input row = workitem_id_y, layer = workgroup_id_z", ".input workgroup_id_y"]);
        self.line(inputs);
        if self.one_in(3) {
            self.line(".amdhsa_float_round_mode_32 LATE - .gcn.assembler");
        }
        self.line(".sgpr base:2\ns_load_dwordx2 base, kernarg_ptr, arg.out");
        self.vgprs.clear();
        self.sgprs.clear();
        self.declare_vgpr();
        self.declare_sgpr();
        self.statements(14);
        self.line("s_endpgm\n.end_gcn_kernel");
    }

    fn statements(&mut self, most: usize) {
        for _ in 0..1 + self.random.below(most) {
            STATEMENTS[self.random.below(STATEMENTS.len())](self);
        }
    }

    fn declare_vgpr(&mut self) {
        let name = self.new_name("x");
        let values = if self.one_in(2) { FLOATS } else { INTEGERS };
        let value = self.pick(values);
        self.line(format!(".vgpr {name}"));
        self.instruction(format!("v_mov_b32 {name}, {value}"));
        self.vgprs.push(name);
    }

    fn declare_sgpr(&mut self) {
        let name = self.new_name("n");
        let value = self.pick(INTEGERS);
        self.line(format!(".sgpr {name}"));
        self.instruction(format!("s_mov_b32 {name}, {value}"));
        self.sgprs.push(name);
    }

    fn float_arithmetic(&mut self) {
        let result = self.vgpr();
        let source = self.vgpr();
        let constant = self.pick(FLOATS);
        match self.random.below(5) {
            0 => self.line(format!("scale_by {result}, \"{constant}\"")),
            1 => self.instruction(format!("v_fma_f32 {result}, -{source}, 2*HALF, |{result}| mul:2 clamp")),
            2 => self.line(format!(".if .gcn.has_packed_f16\nv_add_f16 {result}, {constant}, {source}\n.endif")),
            _ => self.instruction(format!("v_add_f32 {result}, {constant}, {source}")),
        }
    }

    fn integer_arithmetic(&mut self) {
        let constant = self.pick(INTEGERS);
        let vgpr = self.vgpr();
        let sgpr = self.sgpr();
        match self.random.below(3) {
            0 => self.instruction(format!("s_add_u32 {sgpr}, {sgpr}, {constant}")),
            1 => self.instruction(format!("v_mul_lo_u32 {vgpr}, {sgpr}, {vgpr}")),
            _ => self.instruction(format!("v_xor_b32 {vgpr}, {constant}, {vgpr}")),
        }
    }

    /// The text of these depends on the wave size.
    fn selection(&mut self) {
        let result = self.vgpr();
        let other = self.vgpr();
        let bound = self.pick(&["5", "LATE", "ITEMS", "table@abs32@lo", "elsewhere@abs32@hi+4"]);
        for (test, mask) in [(".if .gcn.wavefront_size == 32", "vcc_lo"), (".else", "vcc")] {
            self.line(test);
            self.instruction(format!("v_cmp_lt_u32 {mask}, {bound}, {other}"));
            self.instruction(format!("v_cndmask_b32 {result}, {other}, {result}, {mask}"));
        }
        self.line(".endif");
    }

    fn memory(&mut self) {
        let value = self.vgpr();
        let at = self.new_name("at");
        self.line(format!(".scope\n.vgpr {at}\nv_mov_b32 {at}, 0\n.if .gcn.has_global"));
        let policy = match self.processor.generation() {
            generation if generation >= Generation::Gfx12 => "scope:SCOPE_DEV",
            _ if self.processor.has(Feature::Cdna3) => "sc1",
            _ => "glc",
        };
        let offset = self.pick(&["offset:8", "offset:.gcn.wavefront_size", "inst_offset:4"]);
        match self.random.below(3) {
            0 => self.instruction(format!("global_load_dword {value}, {at}, base {policy} {offset}")),
            1 => self.instruction(format!("global_store_dword {at}, {value}, base {offset} {policy}")),
            _ => self.instruction(format!("ds_write_b32 {at}, {value} offset:tile+min(ITEMS, 8)")),
        }
        self.line(".endif\n.end_scope");
    }

    fn optional_instruction(&mut self) {
        let vgpr = self.vgpr();
        let sgpr = self.sgpr();
        let constant = self.pick(FLOATS);
        let choices = [
            ("dpp", format!("v_mov_b32 {vgpr}, {vgpr} bank_mask:0xf row_shr:1 row_mask:0xf")),
            ("scalar_floats", format!("s_mul_f32 {sgpr}, {sgpr}, {constant}")),
            ("packed_f16", format!("v_pk_add_f16 {vgpr}, {vgpr}, -(HALF) neg_hi:[1,0] op_sel:[1,0]")),
        ];
        let (capability, line) = &choices[self.random.below(choices.len())];
        self.line(format!(".if .gcn.has_{capability}\n{line}\n.endif"));
    }

    fn assignment(&mut self) {
        let name = self.new_name("VALUE");
        let values = if self.one_in(2) { FLOATS } else { INTEGERS };
        let value = self.pick(values);
        let vgpr = self.vgpr();
        let statement = if self.one_in(2) { format!("{name} = {value}") } else { format!(".SET {name}, {value}") };
        self.line(statement);
        self.instruction(format!("v_mov_b32 {vgpr}, {name}"));
    }

    fn address(&mut self) {
        let pc = self.new_name("pc");
        let addend = self.pick(&["", "", "+LATE*0"]);
        self.line(format!(".scope\n.sgpr {pc}:2\ns_getpc_b64 {pc}"));
        self.instruction(format!("s_add_u32 {pc}[0], {pc}[0], table@rel32@lo+4{addend}"));
        self.instruction(format!("s_addc_u32 {pc}[1], {pc}[1], table@rel32@hi+12{addend}"));
        self.line(".end_scope");
    }

    fn scope(&mut self) {
        if self.depth == 2 {
            return;
        }
        let outer_vgprs = self.vgprs.len();
        let outer_sgprs = self.sgprs.len();
        self.depth += 1;
        self.line(".scope");
        self.statements(4);
        self.line(".end_scope");
        self.depth -= 1;
        self.vgprs.truncate(outer_vgprs);
        self.sgprs.truncate(outer_sgprs);
    }

    /// It stands above or below its call.
    fn function(&mut self) {
        if self.depth != 0 {
            return;
        }
        let name = self.new_name("function");
        let is_called_first = self.one_in(2);
        if is_called_first {
            self.line(format!(".call {name}"));
        }
        self.line(format!(".function {name}"));
        self.scope();
        self.line(".end_function");
        if !is_called_first {
            self.line(format!(".call {name}"));
        }
    }

    fn second_name(&mut self) {
        let name = self.new_name("same");
        let vgpr = self.vgpr();
        let mask = self.new_name("mask");
        self.line(format!(".vgpr {name} = {vgpr}[0][0]\n.mask {mask}"));
        self.instruction(format!("v_cmp_lt_u32 {mask}, 5, {name}"));
        self.vgprs.push(name);
    }

    fn counted_loop(&mut self) {
        let left = self.new_name("left");
        self.line(format!(".sgpr {left}\ns_mov_b32 {left}, LATE\n.L{left}:"));
        self.scope();
        self.line(format!("s_sub_u32 {left}, {left}, 1\ns_cmp_lg_u32 {left}, 0"));
        self.instruction(format!("s_cbranch_scc1 .L{left}"));
    }

    fn data(&mut self) {
        self.line(".SECTION .rodata\n.p2align 3\ntable:");
        for (directive, values) in [(".double", FLOATS), (".quad", INTEGERS), (".float", FLOATS), (".long", INTEGERS)] {
            let items = [self.pick(values), self.pick(values)];
            self.line(format!("{directive} {}", items.join(", ")));
        }
        self.line(".Ltable_end:");
    }
}
