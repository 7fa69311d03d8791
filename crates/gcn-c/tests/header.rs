//! `include/gcn.h` is what cbindgen makes of the source, with the constants that the library's options declare.

use gcn::constants::{Binding, Setter, bindings};
use gcn_options::Kind;
use std::collections::BTreeMap;
use std::path::Path;

fn by_number() -> BTreeMap<i32, Vec<Binding>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for binding in bindings() {
        all.entry(binding.constant.number).or_default().push(binding);
    }
    all
}

/// What a constant means for one of its options.
fn description(binding: &Binding) -> String {
    let option = binding.option;
    let mut heading = format!("For {}", binding.jobs);
    match option.kind {
        Kind::Switch => heading += ", a switch",
        Kind::Choice(words) => heading += &format!(", one of {}", words().join(", ")),
        Kind::Text | Kind::Path if option.is_list => heading += ", a list",
        _ => {}
    }
    format!("{heading}:\n  {}", option.doc.replace('\n', "\n  "))
}

fn enumeration(setter: Setter, comment: &str) -> String {
    let name = setter.enumeration();
    let mut text = format!("\n// {comment}\ntypedef enum {name} {{\n");
    for (number, alike) in by_number() {
        if Setter::of(alike[0].option.kind) != Some(setter) {
            continue;
        }
        for binding in &alike {
            text.extend(description(binding).lines().map(|line| format!("    // {line}\n")));
        }
        text += &format!("    {} = {number},\n", alike[0].constant.name);
    }
    text + &format!("}} {name};")
}

#[test]
fn a_constant_has_one_name_one_number_and_one_setter() {
    let mut numbers = BTreeMap::new();
    for (number, alike) in by_number() {
        let name = alike[0].constant.name;
        let setter = Setter::of(alike[0].option.kind);
        assert!(setter.is_some(), "{name} takes neither a string nor a number");
        assert_eq!(numbers.insert(name, number), None, "{name} has two numbers");
        for other in &alike {
            assert_eq!((other.constant.name, Setter::of(other.option.kind)), (name, setter), "{number} is taken twice");
        }
    }
}

#[test]
fn the_header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let strings = "The options for gcn_options_set_string. Each call adds to one that is a list.\n\
                   // Those about rules also serve gcn_check.";
    let numbers = "The options for gcn_options_set_number. A switch is off for 0, and on for any other number.";
    config.after_includes = Some(enumeration(Setter::String, strings) + "\n" + &enumeration(Setter::Number, numbers));
    let header = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs")).generate().unwrap();
    let path = folder.join("include/gcn.h");
    let mut made = Vec::new();
    header.write(&mut made);
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, &made).unwrap();
    }
    assert!(
        std::fs::read(path).unwrap() == made,
        "gcn.h is out of date; run `UPDATE=1 cargo test -p gcn-c -p gcn-python`"
    );
}
