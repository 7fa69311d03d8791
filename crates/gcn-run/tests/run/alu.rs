//! The cases in `alu.txt`.

use crate::harness::{End, Kernel};

/// `v3`, `v3@5` for its lane 5, `s3`, `a3`, `vcc`, `exec` or `scc`.
fn register(end: &End, name: &str) -> u32 {
    let (name, lane) = name.split_once('@').map_or((name, 0), |(name, lane)| (name, lane.parse().unwrap()));
    let number = || name[1..].parse::<usize>().unwrap();
    match name {
        "scc" => end.scc,
        "vcc" => end.s[106],
        "vcc_hi" => end.s[107],
        "exec" => end.s[126],
        _ if name.starts_with('s') => end.s[number()],
        _ if name.starts_with('a') => end.a[number()][lane],
        _ => end.v[number()][lane],
    }
}

fn bits(text: &str) -> u32 {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).unwrap(),
        None if text.contains('.') => text.parse::<f32>().unwrap().to_bits(),
        None => text.parse::<i32>().unwrap() as u32,
    }
}

/// `v1=5` stands for the move that sets the register.
fn statement(text: &str) -> String {
    let moves = text.split_whitespace().map(|word| {
        let (name, value) = word.split_once('=')?;
        let unit = if name.starts_with('v') && !name.starts_with("vcc") { 'v' } else { 's' };
        Some(format!("{unit}_mov_b32 {name}, {:#x}\n", bits(value)))
    });
    moves.collect::<Option<String>>().unwrap_or_else(|| format!("{text}\n"))
}

#[test]
fn gives_the_recorded_results() {
    let mut failures = Vec::new();
    let mut directives = "";
    for line in include_str!("alu.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(given) = line.strip_prefix('[') {
            directives = given.trim_end_matches(']');
            continue;
        }
        let (processors, rest) = line.split_once(' ').unwrap();
        let (code, expected) = rest.split_once("=>").unwrap();
        for processor in processors.split(',') {
            let mut kernel = Kernel::new(processor, &code.split(';').map(statement).collect::<String>());
            kernel.directives = directives.replace(';', "\n");
            let end = kernel.run();
            for (name, value) in expected.split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
                let found = register(&end, name);
                if found != bits(value) {
                    failures.push(format!("{processor}:{code}gives {name}={found:#x}, not {value}"));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
