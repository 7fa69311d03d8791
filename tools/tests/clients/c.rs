//! The C library, as CMake builds and installs it.

use crate::builds::{cargo_folder, checkout, release_script};
use crate::support::{Sandbox, assert_contains, blocks, root};

const STRICT: &str =
    "-Wall -Wextra -Wpedantic -Wconversion -Werror -g -fsanitize=address,undefined -fno-sanitize-recover";

/// One test, since each part needs the same installed copy.
#[test]
#[ignore = "needs CMake, pkg-config and compilers for C and C++, and builds the library afresh"]
fn an_installed_copy_serves_c_and_cpp() {
    let (sources, user) = (checkout(), Sandbox::new());
    let commands = blocks("docs/c.md", "sh");
    let (install, usage) = commands.split_at(commands.find("export ").unwrap());
    let configure = format!("cmake -S crates/gcn-c -B build '-DGCN_CARGO_TARGET_DIR={}'", cargo_folder());
    // Cargo keeps its own home.
    release_script(&sources, &format!("{configure}\n{}", install.replace("$HOME", "$PWD")));

    // It is moved, and nothing else is left of the build.
    user.ok(&format!("mv '{}' .", sources.path(".local").display()));
    drop(sources);
    user.script(&format!("mkdir tools\ncp -R '{}' tools", root().join("tools/examples").display()));
    the_manual_holds(&user, usage);
    the_example_is_clean_under_address_sanitizer(&user);
    each_function_works_in_both_languages(&user);
    the_cmake_package_has_both_libraries_and_the_tools(&user);
}

fn the_manual_holds(user: &Sandbox, commands: &str) {
    user.write("main.c", blocks("docs/c.md", "c"));
    assert_eq!(
        user.script(&format!("HOME=$PWD\n{commands}")).lines().last(),
        Some("fill for gfx1100 takes 8 bytes of arguments")
    );
    assert_contains(&user.ok("gcn-objdump -d nothing.co"), "<nothing>:\n\ts_endpgm");
    assert_contains(&user.ok("readelf --dynamic main"), "[libgcn.so.0.");
    let exported = user.ok("nm --dynamic --defined-only --format=just-symbols .local/lib/libgcn.so");
    let header = user.read_text(".local/include/gcn.h");
    assert_eq!(exported.lines().filter(|name| !header.contains(&format!("{name}("))).collect::<Vec<_>>(), [""; 0]);
}

fn configure(user: &Sandbox, project: &str, options: &str) {
    let prefix = user.path(".local");
    user.ok(&format!("cmake -S {project} -B {project}/build '-DCMAKE_PREFIX_PATH={}' {options}", prefix.display()));
    user.ok(&format!("cmake --build {project}/build"));
}

fn the_example_is_clean_under_address_sanitizer(user: &Sandbox) {
    configure(user, "tools/examples/c", &format!("'-DCMAKE_C_FLAGS=-std=c99 {STRICT}'"));
    let jit = user.path("tools/examples/c/build/jit").display().to_string();
    assert_contains(&user.ok(&format!("nm '{jit}'")), "__asan_init");
    let run = user.run(&format!("'{jit}'")).expect_status(0);
    assert_eq!((&*run.text(), &*run.stderr), ("fill for gfx942 takes 8 bytes of arguments\n", ""));
    assert_eq!(user.fails(&format!("'{jit}' gfx1")), "error: unknown processor `gfx1`\n");
}

fn each_function_works_in_both_languages(user: &Sandbox) {
    let test = root().join("crates/gcn-c/tests/interface.c").display().to_string();
    let output = user.script(&format!(
        "export PKG_CONFIG_PATH=$PWD/.local/lib/pkgconfig LD_LIBRARY_PATH=$PWD/.local/lib\n\
         cd tools/examples\npkg-config --modversion gcn\n\
         cc -std=c99 {STRICT} -pthread '{test}' $(pkg-config --cflags --libs gcn) -o shared\n./shared\n\
         c++ -std=c++11 {STRICT} -x c++ '{test}' $(pkg-config --static --cflags --libs gcn | sed s/-lgcn/-l:libgcn.a/) -o static\n\
         LD_LIBRARY_PATH= ./static"
    ));
    assert_eq!(output, concat!(env!("CARGO_PKG_VERSION"), "\n").repeat(3));
}

fn the_cmake_package_has_both_libraries_and_the_tools(user: &Sandbox) {
    let catch = "int main() { try { build(\"s_endpgm\", nullptr); } catch (const std::runtime_error &) { return 0; } return 1; }";
    user.write("project/main.c", blocks("docs/c.md", "c"));
    user.write("project/wrapped.cpp", blocks("docs/c.md", "cpp") + catch);
    let lists = format!(
        "cmake_minimum_required(VERSION 3.20)\nproject(both C CXX)\n{}\
         add_executable(wrapped wrapped.cpp)\ntarget_link_libraries(wrapped PRIVATE gcn::static)\n\
         gcn_add_code_object(fill SOURCES ../tools/examples/kernels/fill.s TARGETS gfx900)\n",
        blocks("docs/c.md", "cmake")
    );
    user.write("project/CMakeLists.txt", lists);
    configure(user, "project", "-DCMAKE_CXX_STANDARD=17");
    user.script("project/build/main > nothing.co\nproject/build/wrapped");
    assert!(!user.ok("readelf --dynamic project/build/wrapped").contains("libgcn"));
    assert_contains(&user.read_text("project/build/CMakeCache.txt"), ".local/bin/gcn-as\n");
    assert_contains(&user.ok("gcn-objdump -d project/build/fill.co"), "v_mov_b32_e32 v1, 42");
}
