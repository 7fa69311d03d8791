//! gcn-ld from the command line. The tests that need LLVM compare with ld.lld and llvm-mc.

#[path = "../support/mod.rs"]
pub mod support;

mod against_lld;
mod bundles;
mod compiled;
mod errors;
mod files;
mod image;
mod legacy;
mod loader;
mod odd_links;
mod replace;

use gcn_object::{Object, Symbol};
use support::{Sandbox, testdata};

/// The objects that together leave nothing undefined.
const PROGRAM: &str = "main.o library.o helper.o";

/// A sandbox with the objects of `testdata/linker`, made by this assembler.
fn with_objects(assembler: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["main", "library", "helper", "spare"] {
        sandbox.ok(&format!("{assembler} -mcpu=gfx900 '{}' -o {name}.o", testdata(&format!("linker/{name}.s"))));
    }
    let mut archive = b"!<arch>\n".to_vec();
    for name in ["helper.o", "spare.o", "library.o"] {
        let member = sandbox.read(name);
        archive.extend(
            format!("{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", format!("{name}/"), 0, 0, 0, 644, member.len()).bytes(),
        );
        archive.extend(member);
    }
    sandbox.write("lib/libx.a", archive);
    sandbox
}

/// A sandbox with `a.o`, `b.o` and so on, assembled from these sources for gfx900 unless they name a target.
fn assembled(sources: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, source) in ('a'..).zip(sources) {
        let processor = if source.contains(".amdgcn_target") { "" } else { "--mcpu=gfx900" };
        sandbox.run_with_input(&format!("gcn-as {processor} - -o {name}.o"), source.as_bytes()).expect_status(0);
    }
    sandbox
}

/// Links with these arguments, expecting no warning.
#[track_caller]
fn link(sandbox: &Sandbox, arguments: &str) -> Vec<u8> {
    let outcome = sandbox.run(&format!("gcn-ld {arguments} -o -")).expect_status(0);
    assert_eq!(outcome.stderr, "");
    outcome.stdout
}

fn find<'o>(object: &'o Object, name: &str) -> Option<&'o Symbol<'o>> {
    object.symbols.iter().find(|symbol| *symbol.name == *name.as_bytes())
}

#[track_caller]
fn address(object: &Object, name: &str) -> u64 {
    find(object, name).unwrap_or_else(|| panic!("no symbol {name}")).value
}

/// The loaded bytes from an address to the end of its section.
#[track_caller]
fn memory<'o>(object: &'o Object, address: u64) -> &'o [u8] {
    let mut loaded = object.sections.iter().filter(|section| section.is_loaded());
    let section = loaded.find(|section| (section.address..section.address + section.size()).contains(&address));
    let section = section.expect("the address is loaded");
    &section.bytes()[(address - section.address) as usize..]
}

#[track_caller]
fn word(object: &Object, address: u64) -> u32 {
    u32::from_le_bytes(*memory(object, address).first_chunk().unwrap())
}
