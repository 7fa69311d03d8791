//! `--replace-in`. The tests with host files load them, and a stand-in for HIP records what they register.

use crate::support::assert_contains;
use crate::*;

/// Source with these kernels, each of which has one argument of `size` bytes.
fn kernels(target: &str, names: &[&str], size: u32, body: &str) -> String {
    let code = |name| {
        format!(
            ".text\n.globl {name}\n.p2align 8\n{name}: {body}\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel {name}\n\
             .amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel\n"
        )
    };
    let entry = |name| {
        format!(
            "{{.name: {name}, .symbol: {name}.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .sgpr_count: 1, \
             .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64, .vgpr_count: 1, \
             .max_flat_workgroup_size: 64, .args: [{{.offset: 0, .size: {size}, .value_kind: by_value}}]}}"
        )
    };
    let (code, entries) =
        (names.iter().map(code).collect::<String>(), names.iter().map(entry).collect::<Vec<_>>().join(","));
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{target}\"\n{code}.amdgpu_metadata\namdhsa.version: [1, 2]\n\
         amdhsa.kernels: [{entries}]\n.end_amdgpu_metadata"
    )
}

fn build(sandbox: &Sandbox, name: &str, source: &str) -> Vec<u8> {
    sandbox.run_with_input(&format!("gcn-as --shared - -o {name}"), source.as_bytes()).expect_status(0);
    sandbox.read(name)
}

fn code_objects(file: &[u8]) -> Vec<Vec<u8>> {
    gcn_toolchain::inspect(file).unwrap().into_iter().map(|it| it.bytes.into()).collect()
}

/// Three bundles: `a b` for gfx900 and gfx906, then `a` twice for gfx900, once compressed.
fn shipped() -> Sandbox {
    let sandbox = Sandbox::new();
    build(&sandbox, "0.co", &kernels("gfx900", &["a", "b"], 4, ""));
    build(
        &sandbox,
        "1.co",
        &kernels("gfx906:xnack-", &["a", "b", "c"], 4, ".data\n.globl x\n.type x,@object\nx = .\n.text"),
    );
    build(&sandbox, "2.co", &kernels("gfx900", &["a"], 4, ""));
    let bundles = ["0.co 1.co", "2.co", "--compress 2.co"].map(|inputs| link(&sandbox, &format!("--bundle {inputs}")));
    sandbox.write("shipped", bundles.concat());
    sandbox
}

#[test]
fn the_target_and_the_kernels_choose_the_entry_and_all_others_keep_their_bytes() {
    let sandbox = shipped();
    let (original, grown) = (sandbox.read("shipped"), ".fill 3000, 4, 0xbf800001");
    for (names, option, index) in [(&["a", "b"][..], "", 0), (&["b", "a", "new"], "", 0), (&["a"], "--index 3", 3)] {
        let mut expected = code_objects(&original);
        expected[index] = build(&sandbox, "new.co", &kernels("gfx900", names, 4, grown));
        assert!(
            code_objects(&link(&sandbox, &format!("--replace-in shipped {option} new.co"))) == expected,
            "{names:?}"
        );
    }
    assert_contains(&sandbox.fails("gcn-ld --replace-in shipped new.co --index 3 -o ./shipped"), "is also an input");
    assert!(sandbox.read("shipped") == original);
}

#[test]
fn a_replacement_that_the_host_could_not_use_is_refused() {
    let sandbox = shipped();
    for (target, names, size, option, expected) in [
        ("gfx900", &["a"][..], 4, "", "2 code objects have this target and these kernels: 2 (gfx900, "),
        ("gfx900", &["b"], 4, "", "it cannot replace code object 0 of shipped: it lacks the kernel `a`"),
        (
            "gfx900",
            &["a", "b"],
            8,
            "",
            "`a` have changed: argument 0 was by_value of 4 bytes at offset 0, and is by_value of 8",
        ),
        ("gfx906", &["a", "b", "c"], 4, "", "it lacks the variable `x`"),
        ("gfx906:xnack+", &["a", "b", "c"], 4, "", "no code object is for gfx906:xnack+"),
        ("gfx900", &["z"], 4, "", "no code object for gfx900 has any of the new one's kernels"),
        ("gfx900", &["a", "b", "c"], 4, "--index 1", "it is for gfx900, and that one for gfx906:xnack-"),
        ("gfx900", &["a"], 4, "--index 4", "there is no code object 4; the last is 3"),
    ] {
        build(&sandbox, "new.co", &kernels(target, names, size, ""));
        assert_contains(&sandbox.fails(&format!("gcn-ld --replace-in shipped {option} new.co -o out")), expected);
        assert!(!sandbox.path("out").exists());
    }
    assert_contains(&sandbox.fails("gcn-ld --replace-in 0.co new.co"), "0.co: this is a code object by itself");
    assert_contains(&sandbox.fails("gcn-ld --replace-in shipped shipped"), "this is not a code object");
}

#[test]
fn each_change_that_breaks_the_host_is_refused_until_it_is_allowed() {
    let sandbox = Sandbox::new();
    let variable = ".data\n.globl x\n.type x,@object\nx: .long 0\n.size x, 4\n.text";
    let limit = ".max_flat_workgroup_size: 64";
    let old =
        kernels("gfx900", &["a"], 4, "").replace(limit, &format!("gcn.dynamic_lds: true, {limit}")) + "\n" + variable;
    let old = old.replace(".size: 4", ".type_name: int, .size: 4");
    build(&sandbox, "old.co", &old);
    sandbox.ok("gcn-ld --bundle old.co -o shipped");
    let with_key = |key: &str| old.replace(limit, &format!("{key}, {limit}"));
    let with_lds = old.replace("segment_fixed_size: 0, .private", "segment_fixed_size: 8, .private");
    for (name, source) in [
        ("workgroup-limit", old.replace(limit, ".max_flat_workgroup_size: 32")),
        ("required-size", with_key(".reqd_workgroup_size: [64, 1, 1]")),
        ("uniform-workgroups", with_key(".uniform_work_group_size: 1")),
        ("cluster-size", with_key(".cluster_dims: [2, 1, 1]")),
        ("kernel-kind", with_key(".kind: init")),
        ("static-lds", with_lds.replace(".end_amdhsa", ".amdhsa_group_segment_fixed_size 8\n.end_amdhsa")),
        ("code-object-version", format!(".amdhsa_code_object_version 5\n{old}")),
        ("missing-kernel", old.replace(".name: a", ".name: b")),
        ("arguments", old.replace(".size: 4", ".size: 8")),
        ("variable", old.replace(".size x, 4", ".size x, 2")),
        ("variable", old.replace(".data", ".rodata")),
        ("static-lds", old.replace(".end_amdhsa", ".amdhsa_group_segment_fixed_size 8\n.end_amdhsa")),
        ("arguments", old.replace(".type_name: int", ".type_name: float")),
        ("target", old.replace("gfx900", "gfx900:xnack-")),
    ] {
        let new = build(&sandbox, "new.co", &source);
        let errors = sandbox.fails("gcn-ld --replace-in shipped --index 0 --allow linking new.co");
        assert_contains(&errors, &format!("pass `--allow {name}`"));
        assert_eq!(errors.matches("error:").count(), 1, "{errors}");
        for allowed in [name, "all"] {
            let patched = link(&sandbox, &format!("--replace-in shipped --index 0 --allow {allowed} new.co"));
            assert!(code_objects(&patched) == [new.clone()], "{name}");
        }
    }
    build(&sandbox, "new.co", &old.replace(".symbol: a.kd", ".symbol: typo.kd"));
    assert_contains(&sandbox.fails("gcn-ld --replace-in shipped --allow arguments new.co"), "--allow missing-kernel");
    build(&sandbox, "new.co", &old.replace(limit, ".max_flat_workgroup_size: 128"));
    link(&sandbox, "--replace-in shipped new.co");
    sandbox.run("gcn-ld --replace-in shipped --allow everything new.co").expect_status(2);
}

/// Recovers the selected code object, adds `nops` instructions and a marker, and puts it back.
fn patch(sandbox: &Sandbox, file: &str, selection: &str, nops: usize, output: &str) -> Vec<u8> {
    let source = sandbox.ok(&format!("gcn-objdump --emit-asm {selection} {file}"));
    let longer = source.replacen("\ts_endpgm", &format!("{}\ts_endpgm", "\ts_nop 1\n".repeat(nops)), 1);
    let new = build(sandbox, "new.co", &format!("{longer}\n.section .marker\n.ascii \"patched by a test\""));
    sandbox.ok(&format!("gcn-ld --replace-in {file} new.co -o {output}"));
    new
}

/// rocm-kpack's own writer made the archive, of testdata/vector_add.s for two libraries.
#[test]
fn a_kpack_archive_is_shown_and_patched() {
    let (sandbox, archive) = (Sandbox::new(), format!("'{}'", testdata("linker/twice.kpack")));
    for (view, expected) in
        [("--list", "lib/b.so#0"), ("--kernels", "vector_add"), ("-d", "s_endpgm"), ("--notes", "amdhsa.kernels")]
    {
        assert_contains(&sandbox.ok(&format!("gcn-objdump {view} {archive}")), expected);
    }
    let new = patch(&sandbox, &archive, "--index 1", 500, "patched.kpack --index 1");
    let old = code_objects(&std::fs::read(testdata("linker/twice.kpack")).unwrap());
    assert!(code_objects(&sandbox.read("patched.kpack")) == [old[0].clone(), new]);
}

/// The code objects of the bundles that a command registers.
fn registered(sandbox: &Sandbox, command: &str, expected_output: &str) -> Vec<Vec<u8>> {
    sandbox.ok("sh -c 'rm -f registered-*'");
    assert_eq!(sandbox.ok(command), expected_output);
    let names = (0..).map(|number| format!("registered-{number}")).take_while(|name| sandbox.path(name).exists());
    names.flat_map(|name| code_objects(&sandbox.read(&name))).collect()
}

fn with_shim() -> Sandbox {
    let (sandbox, shim) = (Sandbox::new(), testdata("linker/shim.c"));
    sandbox.ok(&format!("gcc -D_GNU_SOURCE -c -fPIC '{shim}' -o shim.o"));
    sandbox.ok(&format!("gcc -D_GNU_SOURCE -DLOADER -rdynamic '{shim}' -o load"));
    sandbox
}

#[test]
#[ignore = "needs LLVM and GCC"]
fn what_clang_built_from_hip_registers_the_new_code_object_also_after_strip() {
    let sandbox = with_shim();
    let options =
        "-x hip -nogpuinc -nogpulib --offload-arch=gfx90a --offload-arch=gfx1100 -fhip-new-launch-api -O2 -fPIC -c";
    for (name, more) in [("first", "-DMAIN"), ("second", "--offload-compress"), ("third", "")] {
        sandbox.ok(&format!("clang-22 {options} -DKERNEL={name} {more} '{}' -o {name}.o", testdata("linker/host.hip")));
    }
    let lld = "--ld-path=ld.lld-22";
    for (number, flags) in [
        "",
        "-no-pie",
        "-static",
        "-shared",
        "-shared -z noseparate-code",
        lld,
        &format!("{lld} -shared -z pack-relative-relocs"),
        &format!("{lld} -no-pie"),
    ]
    .into_iter()
    .enumerate()
    {
        println!("{flags}");
        let is_library = flags.contains("-shared");
        let shim = if is_library { "" } else { "shim.o" };
        sandbox.ok(&format!("clang++-22 {flags} first.o second.o third.o {shim} -o host"));
        let run = |file: &str| match is_library {
            true => registered(&sandbox, &format!("./load ./{file}"), ""),
            false => registered(&sandbox, &format!("env ./{file}"), "unwound\n"),
        };
        let mut expected = run("host");
        assert_eq!(expected.len(), 6);
        // The second round starts from a file that has been patched and stripped.
        for (index, input) in [(number % 6, "host"), ((number + 3) % 6, "stripped")] {
            expected[index] = patch(&sandbox, input, &format!("--index {index}"), 5000, "patched");
            assert!(run("patched") == expected && code_objects(&sandbox.read("patched")) == expected);
            // llvm-strip refuses static executables, patched or not.
            for strip in &["llvm-strip-22", "strip"][usize::from(flags == "-static")..] {
                assert_eq!(sandbox.run(&format!("{strip} patched -o stripped")).expect_status(0).stderr, "");
                assert!(run("stripped") == expected, "{strip}");
            }
        }
    }

    sandbox.ok("ld -r second.o third.o -o both.o");
    sandbox.ok("ar rcs lib.a both.o shim.o");
    let new = patch(&sandbox, "lib.a", "--kernel second --target gfx90a", 5000, "patched.a");
    sandbox.ok("clang++-22 first.o -u third patched.a -o host");
    let found = registered(&sandbox, "env ./host", "unwound\n");
    assert!(found.len() == 6 && found.contains(&new));
}

/// Patches a code object of one of Debian's libraries, which then loads with the system's dynamic linker.
fn check_library(package: &str, selection: &str) -> (Sandbox, String) {
    let sandbox = with_shim();
    let library =
        sandbox.ok(&format!("dpkg -L {package}")).lines().find(|path| path.contains(".so.")).unwrap().to_owned();
    let new = patch(&sandbox, &library, selection, 5000, "patched.so");
    sandbox.ok("strip patched.so -o stripped.so");
    for file in ["patched.so", "stripped.so"] {
        assert!(registered(&sandbox, &format!("env 'ONLY_WITH=patched by a test' ./load ./{file}"), "").contains(&new));
        let diff = sandbox.run(&format!("gcn-objdump --diff {library} {file}")).expect_status(1).text();
        assert_eq!((diff.matches("\nchanged ").count(), diff.matches("\n+\ts_nop 1").count()), (1, 5000));
    }
    let [before, after] = [&*library, "patched.so"].map(|file| std::fs::metadata(sandbox.path(file)).unwrap());
    assert!(after.len() < before.len() + (100 << 10) && after.permissions() == before.permissions());
    (sandbox, library)
}

#[test]
#[ignore = "needs librocrand1 and GCC"]
fn rocrand_takes_a_larger_kernel() {
    let (sandbox, library) = check_library("librocrand1", "--target gfx1030");
    let [before, after] = [&*library, "patched.so"].map(|file| code_objects(&sandbox.read(file)));
    assert_eq!(
        before.iter().zip(&after).map(|(old, new)| old == new).collect::<Vec<_>>(),
        [false, true, true, true, true, true, true]
    );
}

#[test]
#[ignore = "needs librocsparse0 and GCC"]
fn rocsparse_with_its_many_bundles_takes_a_larger_kernel_in_little_memory() {
    let (sandbox, library) = check_library("librocsparse0", "--index 16");
    // The limit leaves room for mapping the library once, and not for a copy.
    let limit = std::fs::metadata(&library).unwrap().len() / 1024 * 5 / 4;
    sandbox.ok(&format!("sh -c 'ulimit -v {limit}; gcn-ld --replace-in {library} new.co -o /dev/null'"));
}
