//! Builds the kernel into `OUT_DIR`, and again whenever a file that it reads has changed.

use gcn_toolchain::{AssembleOptions, IncludedFile, LinkInput, LinkOptions, assemble_with_includes, link};
use std::path::Path;
use std::{env, fs, io};

fn read(name: &str) -> io::Result<IncludedFile> {
    let path = format!("../kernels/{name}");
    println!("cargo::rerun-if-changed={path}");
    Ok(IncludedFile::new(&path, fs::read(&path)?))
}

fn build() -> Result<(), Box<dyn std::error::Error>> {
    let source = read("fill.s")?;
    let mut options = AssembleOptions::for_target("gfx900");
    options.name = Some(source.name);
    let object = assemble_with_includes(source.contents, &options, |name, _| read(name))?;
    let linked = link(&[LinkInput::new("fill.o", &object.bytes)], &LinkOptions::default())?;
    for warning in object.warnings.iter().chain(&linked.warnings) {
        warning.to_string().lines().for_each(|line| println!("cargo::warning={line}"));
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("fill.co"), linked.bytes)?)
}

fn main() {
    if let Err(error) = build() {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}
