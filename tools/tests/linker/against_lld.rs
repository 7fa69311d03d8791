//! The loaded image is lld's, option by option.

use crate::*;

#[test]
#[ignore = "needs LLVM"]
fn the_loaded_image_is_llds() {
    let sandbox = with_objects("llvm-mc-22 -triple=amdgcn-amd-amdhsa -filetype=obj");
    sandbox.ok("llvm-ar-22 rcT thin.a helper.o spare.o library.o");
    sandbox.ok("gcn-ld -r main.o library.o -o both.o");
    sandbox.ok("llvm-objcopy-22 --compress-debug-sections main.o compressed.o");
    let with_program = [
        "-shared",
        "-shared --gc-sections -z nostart-stop-gc",
        "-shared -Bsymbolic -z now -z norelro -soname k --hash-style=gnu",
        "-shared -Bsymbolic-functions --hash-style=sysv --discard-none",
        "-shared -z notext -z separate-code -z max-page-size=65536 --build-id=0x12345678 -x -S",
        "--pie -e kernel",
        "--pie --export-dynamic -e kernel --gc-sections -z nostart-stop-gc",
    ];
    let others = [
        "-shared main.o",
        "-shared spare.o",
        "-shared helper.o",
        "-shared -Llib -lx main.o",
        "-shared main.o thin.a -u spare",
        "-shared main.o --whole-archive lib/libx.a",
        "-shared compressed.o lib/libx.a",
        "-shared both.o helper.o",
    ];
    for arguments in
        with_program.map(|options| format!("{options} {PROGRAM}")).into_iter().chain(others.map(String::from))
    {
        println!("{arguments}");
        sandbox.ok(&format!("gcn-ld --noinhibit-exec {arguments} -o ours.co"));
        sandbox.ok(&format!("ld.lld-22 {arguments} -o theirs.co"));
        sandbox.assert_same_object("ours.co", "theirs.co");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn debug_information_survives_linking() {
    let sandbox = Sandbox::new();
    for name in ["calls", "pointers"] {
        let options = "--target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -cl-std=CL2.0 -O2 -g -ffunction-sections -c";
        sandbox.ok(&format!("clang-22 {options} '{}' -o {name}.o", testdata(&format!("opencl/{name}.cl"))));
    }
    let dumps = ["gcn-ld", "ld.lld-22"].map(|linker| {
        sandbox.ok(&format!("{linker} -shared --gc-sections calls.o pointers.o -o k.co"));
        sandbox.ok("llvm-dwarfdump-22 --debug-info --debug-line --debug-frame k.co")
    });
    assert!(dumps[0].contains("fibonacci") && dumps[0] == dumps[1]);
}

#[test]
#[ignore = "needs LLVM"]
fn odd_corners_are_llds() {
    let constants = |flags: &str| format!(".section .rodata.cst4,\"aM{flags}\",@progbits,4");
    let comdat = ".section .data.g,\"awG\",@progbits,g,comdat\n";
    for sources in [
        // The linker defines what only a dropped section names.
        [".data\n.quad __init_array_start, _end", ""],
        // A frame table keeps the common entry of dropped functions.
        [".cfi_startproc\ns_endpgm\n.cfi_endproc", ""],
        [&format!("{}\n.long 1, 2, 3", constants("R")), ""],
        [&format!("{},g,comdat\n.long 1\n.globl x\nx: .long 2\n{comdat}.long 3", constants("G")), ""],
        [
            &format!(
                ".data\nx: .long 1\n{comdat}.globl y\ny: .long 2\n.section .debug_x,\"G\",@progbits,g,comdat\n.quad x"
            ),
            "",
        ],
        [".data\n.globl x\nx: .quad second", ".comm first, 8\n.comm second, 8"],
        [&format!("{comdat}.globl y\ny: .quad x"), &format!("{comdat}.globl x\n.type x,@object\nx: .long 1")],
    ] {
        println!("{sources:?}");
        let sandbox = assembled(&sources);
        for (linker, output) in [("gcn-ld", "ours.co"), ("ld.lld-22", "theirs.co")] {
            sandbox.ok(&format!("{linker} -shared --noinhibit-exec --gc-sections -u nowhere a.o b.o -o {output}"));
        }
        sandbox.assert_same_object("ours.co", "theirs.co");
    }
}
