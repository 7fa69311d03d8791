//! What all three tools share: response files, standard streams, and outputs that lose nothing.

use crate::support::assert_contains;
use crate::*;

#[test]
fn response_files_and_standard_input_give_the_same_output() {
    let sandbox = assembled(&["s_endpgm"]);
    let expected = link(&sandbox, "a.o");
    sandbox.write("with space.o", sandbox.read("a.o"));
    sandbox.write("outer", "\u{feff}-shared\r\n@inner");
    sandbox.write("inner", "\"with space.o\"\r\n");
    assert_eq!(link(&sandbox, "@outer"), expected);
    assert_eq!(sandbox.run_with_input("gcn-ld - -o -", &sandbox.read("a.o")).stdout, expected);
    sandbox.write("loop", "@loop");
    assert_contains(&sandbox.run("gcn-ld @loop").expect_status(2).stderr, "does it name itself?");
}

#[test]
fn a_failure_keeps_the_earlier_output() {
    let sandbox = assembled(&[".globl f\nf:"]);
    sandbox.write("k.co", "earlier");
    sandbox.fails("gcn-ld a.o a.o -o k.co");
    assert_eq!(sandbox.read_text("k.co"), "earlier");
    assert_contains(&sandbox.fails("gcn-ld a.o -o ./a.o"), "is also an input");
    assert_contains(&sandbox.fails("gcn-ld a.o -o missing/k.co"), "cannot write missing/k.co");
    assert_contains(&sandbox.fails("gcn-ld a.o -o ."), "cannot write .");
}

#[test]
#[cfg(target_os = "linux")]
fn devices_and_links_stay_what_they_are() {
    let sandbox = assembled(&["s_endpgm"]);
    sandbox.ok("gcn-ld a.o -o /dev/null");
    assert!(!std::path::Path::new("/dev/null").is_file());
    assert_contains(&sandbox.fails("gcn-ld a.o -o /dev/full"), "No space left");
    sandbox.write("real.co", "");
    std::os::unix::fs::symlink("real.co", sandbox.path("link.co")).unwrap();
    sandbox.ok("gcn-ld a.o -o link.co");
    assert_eq!(sandbox.read("real.co"), link(&sandbox, "a.o"));
}

#[test]
fn completions_and_man_pages_come_from_the_options() {
    let sandbox = Sandbox::new();
    for tool in ["gcn-as", "gcn-ld", "gcn-objdump"] {
        assert_contains(&sandbox.ok(&format!("{tool} --completions bash")), "--version");
        assert_contains(&sandbox.ok(&format!("{tool} --man")), &format!(".TH {tool} 1"));
    }
    assert_contains(&sandbox.ok("gcn-ld --completions zsh"), "--gc-sections");
}

#[test]
#[cfg(unix)]
fn an_output_keeps_its_permissions_and_a_dangling_link_is_followed() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = assembled(&["s_endpgm"]);
    let expected = link(&sandbox, "a.o");
    for mode in [0o600, 0o777, 0o440] {
        sandbox.write("sub/k.co", "earlier");
        std::fs::set_permissions(sandbox.path("sub/k.co"), PermissionsExt::from_mode(mode)).unwrap();
        sandbox.ok("gcn-ld a.o -o sub/k.co");
        assert_eq!(std::fs::metadata(sandbox.path("sub/k.co")).unwrap().permissions().mode() & 0o7777, mode);
    }
    for (name, target) in [("first", "sub/second"), ("sub/second", "new.co"), ("loop", "loop")] {
        symlink(target, sandbox.path(name)).unwrap();
    }
    sandbox.ok("gcn-ld a.o -o first");
    assert!(sandbox.path("first").is_symlink() && sandbox.read("sub/new.co") == expected);
    assert_contains(&sandbox.fails("gcn-ld a.o -o loop"), "too many levels of symbolic links");
    assert_eq!(sandbox.run("gcn-ld a.o -o /dev/stdout").stdout, expected);
}
