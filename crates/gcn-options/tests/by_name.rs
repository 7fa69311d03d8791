//! What the derive macros make of a struct.

use gcn_options::{CConstant, Choice, Limits, OptionSet, Options, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Choice)]
enum Pace {
    #[default]
    Slow,
    VeryFast,
}

#[derive(Default, Options)]
#[option(of = Read)]
struct Sample {
    /// How fast,
    /// in two lines.
    ///
    /// Only Rust shows this.
    #[option(c = 1)]
    pace: Pace,
    /// Some names.
    #[option(of = Diff, name = "names", no_c)]
    list: Option<Vec<String>>,
    #[option(flatten)]
    limits: Limits,
}

fn text(text: &str) -> Value {
    Value::Text(text.into())
}

#[test]
fn a_set_has_its_own_options_and_those_of_its_bases() {
    let names = |set| Vec::from_iter(Sample::declarations_in(set).iter().map(|option| option.name));
    assert_eq!(names(OptionSet::Read), ["pace"]);
    assert_eq!(names(OptionSet::Dump), ["pace", "names"]);
    assert_eq!(names(OptionSet::Assemble), ["max_nesting", "max_expansion", "max_output"]);
    let pace = Sample::declarations()[0];
    assert_eq!((pace.doc, pace.c), ("How fast,\nin two lines.", Some(CConstant { name: "GCN_PACE", number: 1 })));
}

#[test]
fn a_value_is_added_to_a_list_and_a_list_replaces_it() {
    let mut sample = Sample::default();
    sample.set("names", text("a")).unwrap();
    sample.set("names", text("b")).unwrap();
    assert_eq!(sample.list.as_deref().unwrap(), ["a", "b"]);
    sample.set("names", Value::List(Vec::new())).unwrap();
    assert_eq!(sample.list, Some(Vec::new()));
}

#[test]
fn a_bad_value_is_refused_and_changes_nothing() {
    let mut sample = Sample::default();
    sample.set("pace", text("very_fast")).unwrap();
    sample.set("max_output", Value::Integer(8)).unwrap();
    let mut refusal = |name, value| sample.set(name, value).unwrap_err().to_string();
    assert_eq!(refusal("pace", text("quick")), "`quick` is none of slow, very_fast");
    assert_eq!(refusal("max_output", Value::Integer(-1)), "-1 is out of range");
    assert_eq!(refusal("list", text("a")), "there is no option `list`");
    assert_eq!((sample.pace, sample.limits.output), (Pace::VeryFast, 8));
}
