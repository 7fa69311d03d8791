//! The promises that the documentation's examples do not show.

use gcn_toolchain::*;

#[test]
fn threads_do_not_disturb_each_other() {
    let job = |count: i64| {
        let mut options = AssembleOptions::for_target(["gfx803", "gfx942", "gfx1201"][count as usize % 3]);
        options.symbols.push(("COUNT".into(), count));
        build(".rept COUNT * 50\nv_mov_b32 v0, COUNT\n.endr", &options).unwrap()
    };
    let together = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..12).map(|count| scope.spawn(move || job(count))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Vec<_>>()
    });
    assert_eq!(together, (0..12).map(job).collect::<Vec<_>>());
}

#[test]
fn an_error_in_an_included_file_has_its_trail() {
    let mut options = AssembleOptions::for_target("gfx900");
    options.name = Some("k.s".into());
    let resolve = |name: &str, from: &str| Ok(IncludedFile::new(format!("{from}/{name}"), "\n.error \"no\""));
    let error = assemble_with_includes(".include \"a.inc\"", &options, resolve).unwrap_err();
    let Diagnostic { severity, location: Some(location), notes, .. } = &error.diagnostics[0] else { panic!("{error}") };
    assert_eq!((*severity, &*location.file, location.line), (Severity::Error, "k.s/a.inc", 2));
    assert_eq!(notes[0].location.file, "k.s");
}

#[test]
fn warnings_of_both_steps_come_with_the_output() {
    let built = build(".warning \"look\"\n.data\n.weak x\n.quad x", &AssembleOptions::for_target("gfx900")).unwrap();
    assert_eq!(
        built.warnings.iter().map(|warning| warning.location.as_ref().unwrap().line).collect::<Vec<_>>(),
        [1, 4]
    );
}

#[test]
fn bad_options_and_bad_files_are_errors() {
    let message = |error: Error| error.to_string();
    assert!(message(assemble("", &AssembleOptions::for_target("gfx9000")).unwrap_err()).contains("unknown processor"));
    assert!(message(inspect(b"\x7fELF").unwrap_err()).contains("cut short"));
    assert!(disassemble(b"text", &DisassembleOptions::default()).is_err());
    assert!(link(&[], &LinkOptions::default()).is_err());
}

#[test]
fn instructions_come_from_each_code_object_with_their_banks() {
    let built = |source, target| build(source, &AssembleOptions::for_target(target)).unwrap().bytes;
    let old = built("ds_read_b64 v[2:3], v1 offset:8", "gfx803");
    let new = built("s_set_vgpr_msb 0x42\ns_branch next\nnext: v_mov_b32 v1, v2\ns_endpgm", "gfx1250");
    let both = bundle(&[LinkInput::new("old", &old), LinkInput::new("new", &new)], &BundleOptions::default()).unwrap();
    let all: Vec<_> = instructions("both", &both.bytes, &DumpOptions::default()).unwrap().0.collect();
    assert_eq!(all.iter().map(|it| it.code_object).collect::<Vec<_>>(), [0, 1, 1, 1, 1]);
    assert_eq!([all[0].operands.join("|"), all[0].modifiers.join("|")], ["v[2:3]|v1", "offset:8"]);
    assert_eq!(all[2].branch_target, Some(all[3].address));
    assert_eq!([all[3].reads.join(" "), all[3].writes.join(" ")], ["v514 exec_lo", "v257"]);
    assert!(check(&both.bytes, &CheckOptions::default()).unwrap_err().to_string().contains("offload bundle"));
}
