//! Real compiler output. Needs Debian's libclc-22, clang-22 and llvm-22.

use super::Sandbox;

impl Sandbox {
    /// Compiles one function of libclc in `every`, starting at `first`, to `real.s` with these options of clang.
    pub fn compile_libclc(&self, options: &str, every: usize, first: usize) {
        let files = self.ok("dpkg -L libclc-22");
        let bitcode = files.lines().find(|path| path.ends_with("/amdgcn-amd-amdhsa.bc")).expect("libclc's bitcode");
        let names = self.ok(&format!("llvm-nm-22 --defined-only --just-symbol-name {bitcode}"));
        // The wide vector forms only repeat the narrow ones.
        let is_wanted =
            |name: &&str| name.starts_with("_Z") && !["Dv3_", "Dv8_", "Dv16_"].iter().any(|it| name.contains(it));
        let chosen = (1..).zip(names.lines().filter(is_wanted)).filter(|(number, _)| number % every == first);
        self.write("functions", chosen.map(|(_, name)| format!("--func={name}\n")).collect::<String>());
        self.ok(&format!("llvm-extract-22 --recursive --rglob=.* @functions {bitcode} -o part.bc"));
        self.ok(&format!("clang-22 --target=amdgcn-amd-amdhsa {options} -nogpulib -O2 -S -x ir part.bc -o real.s"));
    }
}
