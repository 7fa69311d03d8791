//! How soon diagnostics follow an edit of a large kernel, through the protocol.

use super::measure::{Cost, Runner, milliseconds, timed};
use anyhow::{Context, Result, ensure};
use gcn_toolchain::{AssembleOptions, IncludeFolders};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use std::io::BufReader;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

const LINES: usize = 20_000;
const EDITS: usize = 40;
const URI: &str = "untitled:large";

/// The edits take its semicolon away and put it back. It reads a register that nothing sets, which only the checker sees.
const EDITED_LINE: &str = ";   v_add_f32 v200, v201, v201";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// With symbols for its registers, and its waits written out.
    Plain,
    Block,
}

pub fn run(runner: &Runner) -> Result<()> {
    println!("\n| Diagnostics after an edit of | Lines | Fastest | Median | Slowest |\n|---|--:|--:|--:|--:|");
    for (title, style) in [("A kernel", Style::Plain), ("A kernel block, with its waits inserted", Style::Block)] {
        let source = kernel(style)?;
        let times = edit(runner, &source)?;
        let (slowest, cost) = (times.iter().copied().max().unwrap_or_default(), Cost::of(times));
        let figures = [cost.time, cost.median, slowest].map(milliseconds).join(" | ");
        println!("| {title} | {} | {figures} |", source.lines().count());
    }
    Ok(())
}

fn edit(runner: &Runner, source: &str) -> Result<Vec<std::time::Duration>> {
    let mut server = Command::new(runner.tools.join("gcn-lsp")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (input, output) = server.stdin.take().zip(server.stdout.take()).context("the server has no pipes")?;
    let mut client = Client { input, output: BufReader::new(output) };
    client.send(Request::new(0.into(), "initialize".into(), json!({ "capabilities": {} })))?;
    client.notify("initialized", json!({}))?;
    let document = json!({ "uri": URI, "languageId": "asm", "version": 0, "text": source });
    client.notify("textDocument/didOpen", json!({ "textDocument": document }))?;
    client.expect_diagnostics(0, 0)?;

    let line = source.lines().position(|line| line == EDITED_LINE).context("the kernel has no line to edit")?;
    let range = json!({ "start": { "line": line, "character": 0 }, "end": { "line": line, "character": 1 } });
    let one_edit = |version: usize| {
        let changes = json!([{ "range": range, "text": ([";", " "][version % 2]) }]);
        let params = json!({ "textDocument": { "uri": URI, "version": version }, "contentChanges": changes });
        timed(|| {
            client
                .notify("textDocument/didChange", params)
                .and_then(|()| client.expect_diagnostics(version, version % 2))
        })
    };
    let times = (1..=EDITS).map(one_edit).collect::<Result<_>>()?;
    client.send(Request::new(1.into(), "shutdown".into(), ()))?;
    client.notify("exit", Value::Null)?;
    ensure!(server.wait()?.success(), "the server failed");
    Ok(times)
}

struct Client {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Client {
    fn send(&mut self, message: impl Into<Message>) -> Result<()> {
        Ok(message.into().write(&mut self.input)?)
    }

    fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(Notification::new(method.into(), params))
    }

    fn expect_diagnostics(&mut self, version: usize, count: usize) -> Result<()> {
        loop {
            if let Message::Notification(told) = Message::read(&mut self.output)?.context("the server has stopped")?
                && told.params["version"] == version
            {
                let found = &told.params["diagnostics"];
                ensure!(found.as_array().map(Vec::len) == Some(count), "expected {count} diagnostics: {found:#}");
                return Ok(());
            }
        }
    }
}

/// Each name, its file, its first register in a plain kernel, and how many it has.
const REGISTERS: [(&str, char, usize, usize); 10] = [
    ("address", 'v', 1, 3),
    ("loaded", 'v', 4, 32),
    ("tile", 'v', 36, 32),
    ("work", 'v', 68, 32),
    ("sums", 'a', 0, 64),
    ("base", 's', 4, 4),
    ("factors", 's', 8, 16),
    ("count", 's', 24, 2),
    ("saved", 's', 26, 2),
    ("mask", 's', 28, 2),
];

/// A tiled matrix product for gfx942 in many stages, each with its own registers, offsets and lengths.
struct Writer {
    style: Style,
    random: fastrand::Rng,
    text: String,
}

impl Writer {
    fn at(&self, name: &str, first: usize, count: usize) -> String {
        let file = REGISTERS.iter().find(|it| it.0 == name).map_or('v', |it| it.1);
        let (start, base) =
            if self.style == Style::Block { (name.into(), "".into()) } else { (file.to_string(), format!("{name}+")) };
        if count == 1 {
            format!("{start}[{base}{first}]")
        } else {
            format!("{start}[{base}{first}:{base}{}]", first + count - 1)
        }
    }

    /// Any aligned registers of a name.
    fn any(&mut self, name: &str, count: usize) -> String {
        let size = REGISTERS.iter().find(|it| it.0 == name).map_or(count, |it| it.3);
        let first = self.random.usize(..size / count) * count;
        self.at(name, first, count)
    }

    /// `{name}` and `{name:count}` stand for any of those registers, and `{#}` for an offset.
    fn line(&mut self, template: &str) {
        self.text += "    ";
        for (index, part) in template.split(['{', '}']).enumerate() {
            let filled = match (index % 2, part.split_once(':')) {
                (0, _) => part.to_owned(),
                _ if part == "#" => format!("{}*16", self.random.usize(..128)),
                (_, Some((name, count))) => self.any(name, count.parse().unwrap_or(1)),
                _ => self.any(part, 1),
            };
            self.text += &filled;
        }
        self.text.push('\n');
    }

    fn some(&mut self, counts: std::ops::Range<usize>, templates: &[&str]) {
        for _ in 0..self.random.usize(counts) {
            let template = templates[self.random.usize(..templates.len())];
            self.line(template);
        }
    }

    fn stage(&mut self, number: usize) {
        let (count, saved, mask) = (self.at("count", 0, 1), self.at("saved", 0, 2), self.at("mask", 0, 2));
        self.line(&format!("s_mov_b32 {count}, {}", number % 13 + 2));
        self.line("s_load_dwordx4 {factors:4}, {base:2}, {#}");
        self.text += &format!(".Lloop{number}:  ; stage {number}\n");
        self.some(3..9, &["global_load_dwordx4 {loaded:4}, {address}, {base:2} offset:{#}"]);
        self.some(2..8, &["v_add_u32 {address}, {factors}, {address}", "s_mul_i32 {factors}, {factors}, {#}"]);
        self.some(3..9, &["ds_write_b128 {address}, {loaded:4} offset:{#}"]);
        self.line("s_barrier");
        for _ in 0..self.random.usize(2..6) {
            self.some(2..5, &["ds_read_b128 {tile:4}, {address} offset:{#}"]);
            for _ in 0..self.random.usize(4..12) {
                let sums = self.any("sums", 4);
                self.line(&format!("v_mfma_f32_16x16x16_f16 {sums}, {{tile:2}}, {{tile:2}}, {sums}"));
            }
        }
        ["s_barrier", &format!("s_sub_u32 {count}, {count}, 1"), &format!("s_cbranch_scc0 .Lloop{number}")]
            .into_iter()
            .for_each(|it| self.line(it));
        self.line(&format!("v_cmp_lt_u32 {mask}, {{address}}, {{factors}}"));
        self.line(&format!("s_and_saveexec_b64 {saved}, {mask}"));
        self.line(&format!("s_cbranch_execz .Lskip{number}"));
        let arithmetic = [
            "v_accvgpr_read_b32 {work}, {sums}",
            "v_fma_f32 {work}, {work}, {factors}, {work}  // scale",
            "v_pk_mul_f32 {work:2}, {work:2}, {work:2}",
            "v_exp_f32 {work}, -{work}",
            "v_add_f32_dpp {work}, {work}, {work} row_shr:1 bound_ctrl:0",
            "v_cvt_pkrtz_f16_f32 {work}, {work}, {work}",
            &format!("v_cndmask_b32 {{work}}, 0, {{work}}, {mask}"),
        ];
        self.some(15..50, &arithmetic);
        self.some(1..4, &["global_store_dwordx4 {address}, {work:4}, {base:2} offset:{#}"]);
        self.text += &format!(".Lskip{number}:\n");
        self.line(&format!("s_mov_b64 exec, {saved}"));
    }
}

/// One kernel of at least [`LINES`] lines, in which the checker finds nothing.
fn kernel(style: Style) -> Result<String> {
    let mut writer = Writer { style, random: fastrand::Rng::with_seed(1), text: String::new() };
    let names = REGISTERS.iter().map(|(name, file, first, count)| match style {
        Style::Plain => format!(".set {name}, {first}\n"),
        Style::Block => format!("    .{file}gpr {name}:{count}\n"),
    });
    let (names, base) = (names.collect::<String>(), writer.at("base", 0, 4));
    let (start, inputs, end) = match style {
        Style::Plain => {
            (format!("{names}.globl large\n.p2align 8\n.type large,@function\nlarge:\n"), ["s[0:1]", "v0"], DESCRIPTOR)
        }
        Style::Block => (format!("{HEADER}{names}"), ["kernarg_ptr", "workitem_id_x"], ".end_gcn_kernel\n"),
    };
    writer.line(&format!("s_load_dwordx4 {base}, {}, 0", inputs[0]));
    for (name, file, _, count) in REGISTERS.into_iter().filter(|it| it.0 != "base") {
        let (mnemonic, value) = match file {
            's' => ("s_mov_b32", "0"),
            'a' => ("v_accvgpr_write_b32", "0"),
            _ => ("v_mov_b32", inputs[1]),
        };
        (0..count).for_each(|index| writer.line(&format!("{mnemonic} {}, {value}", writer.at(name, index, 1))));
    }
    let (mut source, mut stages) = (String::new(), 0..);
    while source.lines().count() < LINES {
        stages.by_ref().take(4).for_each(|number| writer.stage(number));
        let middle = writer.text[..writer.text.len() / 2].rfind(".Lloop").and_then(|at| writer.text[..at].rfind('\n'));
        let (first, second) = writer.text.split_at(middle.map_or(0, |at| at + 1));
        source = format!("{TARGET}{start}{first}{EDITED_LINE}\n{second}    s_endpgm\n{end}");
        if style == Style::Plain && source.lines().count() > LINES / 2 {
            let fixed = gcn_toolchain::fix(&source, &AssembleOptions::default(), &mut IncludeFolders::new([""; 0]))?;
            source = String::from_utf8(fixed.text)?;
        }
    }
    Ok(source)
}

const TARGET: &str = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n";

const HEADER: &str = "\
.gcn_kernel large, workgroup_size=256
    .arg input, global
    .arg output, global
    .input kernarg_ptr, workitem_id_x
    .lds tiles, 32768
";

const DESCRIPTOR: &str = "\
.rodata
.p2align 6
.amdhsa_kernel large
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 16
    .amdhsa_group_segment_fixed_size 32768
    .amdhsa_next_free_vgpr 272
    .amdhsa_next_free_sgpr 32
    .amdhsa_accum_offset 208
.end_amdhsa_kernel
";
