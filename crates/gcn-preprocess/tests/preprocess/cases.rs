use crate::{FILES, folder, messages, options, text};
use gcn_preprocess::{Definition, Options};

#[test]
fn files_give_their_recorded_text() {
    for name in FILES {
        insta::assert_snapshot!(name, text(&std::fs::read(folder().join(name)).unwrap(), &options("gfx942")));
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    for name in FILES {
        let clean = std::fs::read_to_string(folder().join(name)).unwrap();
        let saved = [clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), format!("\u{feff}{}", clean.trim_end())];
        for source in saved {
            assert_eq!(text(source.as_bytes(), &options("gfx942")), text(clean.as_bytes(), &options("gfx942")));
        }
    }
}

#[test]
fn flags_act_in_order() {
    let define = |flag: &str| Definition::Define(flag.into());
    let definitions =
        vec![define("A"), define("B=2"), Definition::Undefine("B".into()), define("F(x)=x\\"), define("C=")];
    let options = Options { definitions, preludes: vec!["once.h".into()], ..Options::default() };
    assert_eq!(text(b"A B F(y) C", &options), "# 2 \"once.h\"\nonce\n# 1 \"k.S\"\n1 B y\\\n");
}

#[test]
fn columns_stay_where_there_is_room() {
    let source = b"#define LONG_NAME v1\n\tv_mov_b32   LONG_NAME, /* x */ 0\n";
    assert_eq!(text(source, &Options::default()), "# 2 \"k.S\"\n v_mov_b32   v1,                0\n");
}

#[test]
fn comments_that_allow_findings_reach_the_assembler() {
    let source = "#define wait 1\n#define USE c // gcn-check: allow(x)\na // gcn-check: allow(missing-wait)\n\
        b ; gcn-check: allow(missing-wait)\nUSE\nd\n#include \"once.h\" /* gcn-check: allow(y) */\ne";
    let expected = "# 3 \"k.S\"\na // gcn-check: allow(missing-wait)\nb ; gcn-check: allow(missing-wait)\n\
        c // gcn-check: allow(x)\nd\n# 2 \"once.h\"\nonce // gcn-check: allow(y) */\n# 8 \"k.S\"\ne\n";
    assert_eq!(text(source.as_bytes(), &Options::default()), expected);
}

#[test]
fn comments_that_name_buffers_reach_the_assembler() {
    let source = "#define i 1\na // gcn-check: buffer(t[i+1])\nb ; gcn-check: buffer(t[i-1])\n";
    let expected = "# 2 \"k.S\"\na // gcn-check: buffer(t[i+1])\nb ; gcn-check: buffer(t[i-1])\n";
    assert_eq!(text(source.as_bytes(), &Options::default()), expected);
}

#[test]
fn problems_say_where_and_why() {
    let sources = [
        "#if 1\n",
        "#else",
        "#if 0\n#else\n#elif 1\n#endif",
        "#if 1 ; why\n#endif",
        "#if (1\n#endif",
        "#if 1 +\n#endif",
        "#if 1.5\n#endif",
        "#if 4 / (2 - 2)\n#endif",
        "#ifdef __gfx942__\n#endif",
        "#if __GFX9__\n#endif",
        "#if __AMDGCN_WAVEFRONT_SIZE__ == 64\n#endif",
        "#if __has_builtin(__builtin_amdgcn_permlane16)\n#endif",
        "#define F(a, a)",
        "#define F(a) ## a",
        "#define F(a, b) a\n  F(1)",
        "#define F(a) a\nF(1",
        "#define A 1\n#define A  1\n#define A 2",
        "#include \"absent.h\"",
        "#include absent",
        "#ifdef AGAIN\n#error it's \"over\"\n#endif\n#define AGAIN\n#warning once more\n#include \"k.S\"",
        "#line 7 \"old.S\"\n /* open",
        "_Pragma(\"GCC error \\\"no\\\"\")",
    ];
    insta::assert_snapshot!(sources.map(|source| messages(source, &Options::default())).join("\n"));
}
