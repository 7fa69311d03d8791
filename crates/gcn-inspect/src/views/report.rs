//! The summary and the kernel table.

use crate::code_object::CodeObject;
use crate::code_object::resources::{Argument, InstructionMix, KernelReport};
use crate::text::Align::{Left, Right};
use crate::text::{printable, put, put_table};
use gcn_object::FileKind;
use std::collections::BTreeMap;

/// How many of the commonest mnemonics the mix shows.
const TOP_MNEMONICS: usize = 10;

pub(crate) fn kind_name(kind: FileKind) -> &'static str {
    match kind {
        FileKind::Relocatable => "relocatable",
        FileKind::Executable => "executable",
        FileKind::Shared => "shared",
    }
}

pub(crate) fn summary(owner: &CodeObject, out: &mut Vec<u8>) {
    let header = &owner.object.header;
    let target = owner.shown_target.map_or("unknown processor".to_owned(), |id| id.to_string());
    let version = owner.version.map(|version| format!("{version}, ")).unwrap_or_default();
    put!(out, "\nTarget:       {}--{target}\n", header.os_abi.triple());
    put!(out, "Code object:  {version}{}\nKernels:      {}\n", kind_name(header.kind), owner.kernels.len());
}

pub(crate) fn kernels(reports: &[KernelReport], demangle: bool, out: &mut Vec<u8>) {
    let row = |it: &KernelReport| {
        let name = match &it.demangled_name {
            Some(demangled) if demangle => demangled,
            _ => &it.name,
        };
        [
            it.wavefront_size.to_string(),
            it.vgprs.to_string(),
            it.agprs.to_string(),
            it.sgprs.to_string(),
            it.lds_bytes.to_string(),
            format!("{}{}", it.scratch_bytes, if it.uses_dynamic_stack { "+" } else { "" }),
            [it.vgpr_spills, it.sgpr_spills].map(|count| count.map_or("-".to_owned(), |it| it.to_string())).join("/"),
            it.code_bytes.to_string(),
            format!("{}/{}", it.occupancy, it.max_occupancy),
            if it.occupancy_limits.is_empty() { "-".to_owned() } else { it.occupancy_limits.join("+") },
            printable(name.as_bytes()).into_owned(),
        ]
    };
    let columns = [
        ("Wave", Right),
        ("VGPRs", Right),
        ("AGPRs", Right),
        ("SGPRs", Right),
        ("LDS", Right),
        ("Scratch", Right),
        ("Spills V/S", Right),
        ("Code", Right),
        ("Occupancy", Right),
        ("Limit", Left),
        ("Kernel", Left),
    ];
    out.push(b'\n');
    put_table(out, columns, &reports.iter().map(row).collect::<Vec<_>>());
    if let [only @ KernelReport { instruction_mix: Some(mix), .. }] = reports {
        arguments(only, out);
        instruction_mix(mix, out);
    }
}

fn arguments(kernel: &KernelReport, out: &mut Vec<u8>) {
    put!(out, "\nArguments: {} bytes\n", kernel.kernarg_bytes);
    let row = |it: &Argument| {
        let [kind, space, type_name, name] = [&it.kind, &it.address_space, &it.type_name, &it.name]
            .map(|text| printable(text.as_deref().unwrap_or("-").as_bytes()).into_owned());
        [it.offset.to_string(), it.size.to_string(), kind, space, type_name, name]
    };
    if !kernel.arguments.is_empty() {
        let columns =
            [("Offset", Right), ("Size", Right), ("Kind", Left), ("Space", Left), ("Type", Left), ("Name", Left)];
        put_table(out, columns, &kernel.arguments.iter().map(row).collect::<Vec<_>>());
    }
}

fn instruction_mix(mix: &InstructionMix, out: &mut Vec<u8>) {
    let commonest = |counts: &BTreeMap<&str, u64>, limit| {
        let mut counts: Vec<_> = counts.iter().collect();
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let share = |count: u64| format!("{:.1}%", count as f64 * 100.0 / mix.total as f64);
        let rows = counts.into_iter().take(limit);
        rows.map(|(name, &count)| [count.to_string(), share(count), name.to_string()]).collect::<Vec<_>>()
    };
    put!(out, "\nInstructions: {}\n", mix.total);
    put_table(out, [("Count", Right), ("Share", Right), ("Unit", Left)], &commonest(&mix.by_unit, usize::MAX));
    out.push(b'\n');
    put_table(
        out,
        [("Count", Right), ("Share", Right), ("Mnemonic", Left)],
        &commonest(&mix.by_mnemonic, TOP_MNEMONICS),
    );
}
