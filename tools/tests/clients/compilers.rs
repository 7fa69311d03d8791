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

/// The host compiler passes no tool paths to the step that assembles and links for the GPU. So that step is run
/// again from its saved arguments, with `-B` naming a folder in which `as` and `ld` are the tools under test.
#[test]
#[cfg(unix)]
#[ignore = "needs gcc-12-offload-amdgcn and LLVM"]
fn gcc_offloads_through_gcn_as_and_gcn_ld() {
    let sandbox = Sandbox::new();
    let options = "-O2 -fopenmp -foffload=amdgcn-amdhsa '-foffload-options=-march=gfx900 -lm' -save-temps";
    sandbox.ok(&format!("gcc-12 {options} '{}' -lm", testdata("linker/offload.c")));
    let ours = ["gcn-as", "gcn-ld"].map(|tool| tool_folder().join(tool));
    let theirs = ["/usr/bin/llvm-mc-22", "/usr/bin/lld-22"].map(std::path::PathBuf::from);
    for (folder, tools) in [("ours", ours), ("theirs", theirs)] {
        std::fs::create_dir(sandbox.path(folder)).unwrap();
        for (name, tool) in ["as", "ld"].into_iter().zip(tools) {
            std::os::unix::fs::symlink(tool, sandbox.path(folder).join(name)).unwrap();
        }
        // GCC 12 does not say that its libraries are version 4, which was the default when they were built.
        let options = format!("-B{folder}/ -Wa,--amdhsa-code-object-version=4 @a.xamdgcn-amdhsa.ld_args -v");
        let step = sandbox.run(&format!("x86_64-linux-gnu-accel-amdgcn-amdhsa-gcc-12 {options}")).expect_status(0);
        assert_contains(&step.stderr, &format!("{folder}/as -triple"));
        sandbox.write(&format!("{folder}.co"), sandbox.read("a.xamdgcn-amdhsa.mkoffload.hsaco"));
    }
    assert_contains(&sandbox.ok("llvm-readelf-22 -p .comment ours.co"), "gcn-ld");
    assert_contains(&sandbox.ok("llvm-nm-22 --dynamic ours.co"), " printf\n");
    sandbox.assert_same_object("ours.co", "theirs.co");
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
