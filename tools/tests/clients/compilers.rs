//! clang, GCC and AMD's code object manager.

use crate::support::{Sandbox, assert_contains, root, testdata, tool_folder};

#[test]
#[ignore = "needs LLVM"]
fn clang_links_through_gcn_ld() {
    let sandbox = Sandbox::new();
    let sources = ["calls", "pointers"].map(|name| format!("'{}'", testdata(&format!("opencl/{name}.cl")))).join(" ");
    let clang = format!("clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx90a:xnack- -nogpulib -cl-std=CL2.0 -g {sources}");
    sandbox.ok(&format!("{clang} --ld-path=gcn-ld -o ours.co"));
    sandbox.ok(&format!("{clang} --ld-path=ld.lld-22 -o theirs.co"));
    assert_contains(&sandbox.ok("llvm-readelf-22 -p .comment ours.co"), "gcn-ld");
    sandbox.assert_same_object("ours.co", "theirs.co");
}

/// GCC runs `as` and `ld` from a folder given with `-B`.
#[test]
#[cfg(unix)]
#[ignore = "needs gcc-12-offload-amdgcn and LLVM"]
fn gcc_offloads_through_gcn_as_and_gcn_ld() {
    let offload = |assembler: &str, linker: &str| {
        let sandbox = Sandbox::new();
        for (name, program) in [("as", assembler), ("ld", linker)] {
            use std::os::unix::fs::PermissionsExt;
            sandbox.write(&format!("tools/{name}"), format!("#!/bin/sh\necho {name} >> ran\nexec {program} \"$@\"\n"));
            std::fs::set_permissions(sandbox.path(&format!("tools/{name}")), PermissionsExt::from_mode(0o755)).unwrap();
        }
        let options = format!("-march=gfx900 -lm -B{}/", sandbox.path("tools").display());
        let source = testdata("linker/offload.c");
        sandbox.ok(&format!(
            "gcc-12 -O2 -fopenmp -foffload=amdgcn-amdhsa '-foffload-options={options}' -save-temps '{source}' -lm"
        ));
        assert_eq!(sandbox.read_text("ran"), "as\nld\n");
        sandbox
    };
    let ours = |tool| format!("'{}'", tool_folder().join(tool).display());
    let sandbox = offload(&ours("gcn-as"), &ours("gcn-ld"));
    // GCC's libraries are code object v4, which was llvm-mc's default when they were built.
    let reference = offload("llvm-mc-22 --amdhsa-code-object-version=4", "ld.lld-22");
    let output = "a.xamdgcn-amdhsa.mkoffload.hsaco";
    assert_contains(&sandbox.ok(&format!("llvm-nm-22 {output}")), " printf\n");
    sandbox.assert_same_object(output, &reference.path(output).display().to_string());
}

#[test]
#[ignore = "needs libamd-comgr-dev and a C compiler"]
fn the_code_object_manager_reads_our_objects() {
    let sandbox = Sandbox::new();
    let kernels = root().join("tools/examples/kernels");
    let source = std::fs::read_to_string(kernels.join("fill.s")).unwrap();
    sandbox.write("fill.s", source.replace("[1, 2]", "[1, 1]"));
    sandbox
        .ok(&format!("gcn-as --mcpu=gfx906:xnack- --code-object-version=4 -I '{}' fill.s -o k.o", kernels.display()));
    sandbox.ok("gcn-ld k.o -o k.co");
    sandbox.ok(&format!("cc '{}' -lamd_comgr -o reader", testdata("linker/comgr.c")));
    let report = sandbox.ok(&format!("'{}' k.co", sandbox.path("reader").display()));
    assert_eq!(report, "amdgcn-amd-amdhsa--gfx906:xnack-\nfill takes 8 bytes\nfill.kd is an object of 64 bytes\n");
}
