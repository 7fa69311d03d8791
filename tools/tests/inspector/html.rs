//! `--html`, as a file. `tools/browser` tests what a browser makes of it.

use crate::support::assert_contains;
use crate::{built, built_from};

fn functions(page: &str) -> usize {
    page.matches("<script type=\"application/zlib\"").count()
}

#[test]
fn a_page_has_the_selected_functions_and_is_the_librarys() {
    let sandbox = built("calls.s");
    let page = sandbox.ok("gcn-objdump --html k.co");
    assert_contains(&page, "content=\"default-src 'none';");
    assert!(functions(&page) > 2 && page.ends_with("</html>\n") && !page.contains("\nimport "));
    assert_eq!(functions(&sandbox.ok("gcn-objdump --html --kernel 'scale*' k.co")), 1);

    let mut options = gcn_toolchain::DumpOptions::default();
    options.job = gcn_toolchain::Job::Html;
    assert!(gcn_toolchain::dump("k.co", &sandbox.read("k.co"), &options).output == page.as_bytes());
}

#[test]
fn names_stay_text() {
    let sandbox = built_from("--mcpu=gfx900", ".type \"</script><img>\",@function\n\"</script><img>\": s_endpgm");
    sandbox.write("<img>.co", sandbox.read("k.co"));
    let page = sandbox.ok("gcn-objdump --html '<img>.co'");
    assert!(!page.contains("<img"));
    assert_contains(&page, "&#60;/script&#62;&#60;img&#62;");
}

#[test]
fn a_failure_leaves_an_earlier_page() {
    let sandbox = built("calls.s");
    sandbox.write("k.html", "earlier");
    sandbox.write("cut.co", &sandbox.read("k.co")[..200]);
    assert_contains(&sandbox.fails("gcn-objdump --html --kernel none k.co -o k.html"), "no kernel matches");
    sandbox.fails("gcn-objdump --html cut.co -o k.html");
    sandbox.run("gcn-objdump --html k.co k.o -o k.html").expect_status(2);
    sandbox.run("gcn-objdump --html --json k.co -o k.html").expect_status(2);
    assert_eq!(sandbox.read_text("k.html"), "earlier");
}

#[test]
fn findings_change_the_status_only_with_check() {
    let sandbox = built_from("--mcpu=gfx900", "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\ns_endpgm");
    assert_contains(&sandbox.ok("gcn-objdump --html k.co"), "findings&#34;:1,");
    assert_contains(&sandbox.ok("gcn-objdump --html --allow=all k.co"), "findings&#34;:0,");
    sandbox.fails("gcn-objdump --html --check k.co -o k.html");
    assert_eq!(functions(&sandbox.read_text("k.html")), 1);
}

#[test]
#[ignore = "needs librocsparse0"]
fn a_library_that_no_browser_could_hold_is_refused() {
    let sandbox = crate::support::Sandbox::new();
    let message = sandbox.fails(&format!("gcn-objdump --html {} -o k.html", crate::library(&sandbox, "rocsparse")));
    assert_contains(&message, "a report holds at most 64; choose with --target");
}
