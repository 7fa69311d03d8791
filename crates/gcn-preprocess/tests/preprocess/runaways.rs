use crate::{messages, text};
use gcn_preprocess::Options;

fn small() -> Options {
    let mut options = Options::default();
    options.limits.expansion = 1 << 20;
    options
}

#[test]
fn runaways_name_their_limit() {
    let doubling: String = (0..60).map(|level| format!("#define M{level} M{0} M{0}\n", level + 1)).collect();
    let nested = |depth| format!("{}x{}", "F(".repeat(depth), ")".repeat(depth));
    let chain: String = (0..2000).map(|level| format!("#define M{level} M{}\n", level + 1)).collect();
    let cases = [
        (format!("{doubling}M0"), "--max-expansion"),
        (format!("{doubling}#define M60\nM0"), "--max-expansion"),
        (format!("#define F(x) x x\n{}", nested(60)), "--max-expansion"),
        (format!("#define G(x) x ## x\n#define F(x) G(x)\n{}", nested(60)), "--max-expansion"),
        (format!("#define F(x) x\n{}", nested(100_000)), "--max-expansion"),
        ("#if __INCLUDE_LEVEL__ < 60\n#include \"k.S\"\n#include \"k.S\"\n#endif".into(), "--max-expansion"),
        (format!("{chain}M0"), "--max-nesting"),
        ("#include \"k.S\"".into(), "--max-nesting"),
    ];
    for (source, flag) in cases {
        assert!(messages(&source, &small()).contains(flag), "{source:.80}");
    }
}

#[test]
fn depth_takes_no_stack() {
    let depth = 200_000;
    let brackets = format!("#if {}1{}\nyes\n#endif", "(-".repeat(depth), ")".repeat(depth));
    let groups = format!("{}yes\n{}", "#if 1\n".repeat(depth), "#endif\n".repeat(depth));
    for source in [brackets, groups] {
        assert!(text(source.as_bytes(), &small()).ends_with("\nyes\n"));
    }
}

#[test]
fn a_guarded_file_is_not_paid_for_again() {
    let (padding, includes) = ("// padding\n".repeat(10_000), "#include \"k.S\"\n".repeat(1000));
    let source = format!("#ifndef K\n#define K\n{padding}{includes}yes\n#endif\n");
    assert!(text(source.as_bytes(), &small()).ends_with("\nyes\n"));
}
