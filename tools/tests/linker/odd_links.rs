//! Seeded random links of odd objects, against ld.lld.

use crate::support::{Random, Sandbox, same_object};
use gcn_toolchain::{AssembleOptions, assemble};

const NAMES: usize = 8;

/// The arguments of `.section`, and what may stand in it.
const SECTIONS: [(&str, Filling); 26] = {
    use Filling::*;
    [
        (".text,\"ax\",@progbits", Code),
        (".text.a,\"ax\",@progbits", Code),
        (".text.unlikely.b,\"ax\",@progbits", Code),
        ("code,\"ax\",@progbits", Code),
        ("mixed,\"awx\",@progbits", Code),
        (".data,\"aw\",@progbits", Pointers),
        (".data.a,\"aw\",@progbits", Pointers),
        (".data.rel.ro.a,\"aw\",@progbits", Pointers),
        (".init_array,\"aw\",@init_array", Pointers),
        (".init_array.7,\"aw\",@init_array", Pointers),
        (".fini_array.200,\"aw\",@fini_array", Pointers),
        (".ctors.5,\"aw\",@progbits", Pointers),
        (".dtors,\"aw\",@progbits", Pointers),
        ("registry,\"aw\",@progbits", Pointers),
        (".debug_info,\"\",@progbits", Pointers),
        (".rodata,\"a\",@progbits", Numbers),
        (".rodata.a,\"a\",@progbits", Numbers),
        ("table,\"a\",@progbits", Numbers),
        (".rodata.cst4,\"aM\",@progbits,4", Numbers),
        ("constants,\"aM\",@progbits,4", Numbers),
        (".rodata.str1.1,\"aMS\",@progbits,1", Strings),
        (".bss,\"aw\",@nobits", Zeros),
        (".bss.a,\"aw\",@nobits", Zeros),
        (".bss.rel.ro,\"aw\",@nobits", Zeros),
        ("spare,\"aw\",@nobits", Zeros),
        (".note.a,\"a\",@note", Note),
    ]
};

#[derive(Clone, Copy, PartialEq)]
enum Filling {
    Code,
    Pointers,
    Numbers,
    Strings,
    Zeros,
    Note,
}

fn pick<'t>(random: &mut Random, choices: &[&'t str]) -> &'t str {
    choices[random.below(choices.len())]
}

fn item(random: &mut Random, filling: Filling, labels: usize) -> String {
    let provided = [
        "__start_registry",
        "__stop_table",
        "_end",
        "_etext",
        "_edata",
        "__bss_start",
        "__init_array_end",
        "__ehdr_start",
    ];
    let (name, local) = (format!("g{}", random.below(NAMES)), format!(".L{}", random.below(labels)));
    let any = if random.below(6) == 0 { pick(random, &provided) } else { pick(random, &[&name, &name, &local]) };
    match filling {
        Filling::Code if random.below(6) == 0 => ".cfi_startproc\ns_nop 2\n.cfi_endproc".into(),
        Filling::Code if random.below(2) == 0 => format!("s_add_u32 s0, s0, {any}@gotpcrel32@lo+4"),
        Filling::Code => format!("s_add_u32 s0, s0, {local}@rel32@lo"),
        Filling::Pointers => format!(".quad {any}"),
        Filling::Numbers => format!(".long {}", random.below(4)),
        Filling::Strings => format!(".asciz \"{}\"", pick(random, &["", "a", "ba", "text"])),
        Filling::Zeros => format!(".zero {}", pick(random, &["1", "8", "5000"])),
        Filling::Note => ".long 0, 0, 9".into(),
    }
}

fn source(random: &mut Random, file: usize, files: usize) -> String {
    let (mut lines, labels) = (Vec::new(), 1 + random.below(6));
    // Each name has at most one strong definition, in a file of its own choice.
    let mut names: Vec<_> = (0..NAMES).filter(|_| random.below(2) == 0).collect();
    for label in 0..labels {
        let (arguments, filling) = SECTIONS[random.below(SECTIONS.len())];
        let (group, is_grouped) = (random.below(2), random.below(7) == 0);
        lines.push(match random.below(9) {
            _ if is_grouped => format!(".section {},c{group},comdat", arguments.replace("\",@", "G\",@")),
            0 => format!(".section {},unique,{label}", arguments.replace("\",@", "R\",@")),
            _ => format!(".section {arguments}"),
        });
        lines.push(format!(
            ".p2align {}",
            pick(random, &["2", "2", "2", "3", "4", "8", "13"][..if filling == Filling::Note { 3 } else { 7 }])
        ));
        lines.push(format!(".L{label}:"));
        if let Some(name) = names.pop_if(|_| !is_grouped && filling != Filling::Note) {
            let binding = if name % files == file { pick(random, &[".globl", ".weak"]) } else { ".weak" };
            lines.push(format!(
                "{binding} g{name}\n.type g{name},{}\ng{name}:",
                pick(random, &["@object", "@function"])
            ));
        }
        let is_merged = arguments.contains('M');
        lines.extend((0..random.below(4) + usize::from(is_merged)).map(|_| item(random, filling, labels)));
    }
    for name in names {
        lines.push(match random.below(6) {
            0 => format!(".comm g{name}, {}, {}", 1 + random.below(40), random.below(7)),
            1 => format!(".weak g{name}\ng{name} = 7"),
            2 => format!(".weak g{name}"),
            _ => String::new(),
        });
    }
    lines.push(format!("{} g{}", pick(random, &[".hidden", ".protected", ";", ";"]), random.below(NAMES)));
    lines.join("\n")
}

/// `ODD_LINKS=5000` tries more.
#[test]
#[ignore = "needs LLVM"]
fn odd_links_give_llds_image() {
    let count = std::env::var("ODD_LINKS").map_or(250, |count| count.parse().unwrap());
    let (sandbox, mut compared, mut failures) = (Sandbox::new(), 0, Vec::new());
    for seed in 1..=count {
        let random = &mut Random(0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(seed));
        let files = 1 + random.below(3);
        let sources: Vec<_> = (0..files).map(|file| source(random, file, files)).collect();
        let mut arguments =
            pick(random, &["-shared", "-shared", "-shared", "--pie -e g0", "--pie -E -e g1"]).to_owned();
        let options = [
            "--gc-sections",
            "--gc-sections",
            "-Bsymbolic",
            "-Bsymbolic-functions",
            "-z norelro",
            "-z now",
            "-z separate-code",
            "-z max-page-size=16384",
            "--hash-style=gnu",
            "-u g2",
            "-X",
            "--build-id=0x01020304",
        ];
        (0..random.below(4)).for_each(|_| arguments += &format!(" {}", pick(random, &options)));
        for (file, source) in sources.iter().enumerate() {
            let object =
                assemble(source, &AssembleOptions::for_target("gfx900")).unwrap_or_else(|error| panic!("{error}"));
            sandbox.write(&format!("{file}.o"), object.bytes);
            let is_lazy = file > 0 && random.below(3) == 0;
            arguments += &if is_lazy { format!(" --start-lib {file}.o --end-lib") } else { format!(" {file}.o") };
        }
        if sandbox.run(&format!("ld.lld-22 --threads=1 -z nostart-stop-gc {arguments} -o theirs.co")).status != Some(0)
        {
            continue;
        }
        let ours = sandbox.run(&format!("gcn-ld --noinhibit-exec {arguments} -o -"));
        let found = match ours.status {
            Some(0) => same_object::differences(&ours.stdout, &sandbox.read("theirs.co")),
            _ => vec![ours.stderr],
        };
        compared += 1;
        if !found.is_empty() {
            failures.push(format!(
                "seed {seed}: {arguments}\n{}\n{}",
                found.join("\n"),
                sources.join("\n-- next file\n")
            ));
        }
    }
    failures.sort_by_key(String::len);
    assert!(failures.is_empty(), "{} of {compared} differ:\n\n{}", failures.len(), failures.join("\n\n"));
    assert!(compared > count / 2, "{compared}");
}
