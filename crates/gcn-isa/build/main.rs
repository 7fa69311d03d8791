//! Compiles the text files of `table/` into the static arrays that the crate interprets.

mod processors;
mod text;

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=table");
    if let Err(fault) = compile() {
        println!("cargo::error={fault}");
    }
}

fn compile() -> Result<(), Box<dyn std::error::Error>> {
    let out = std::env::var("OUT_DIR")?;
    let processors = processors::Processors::read()?;
    std::fs::write(Path::new(&out).join("processors.rs"), processors.emit()?)?;
    Ok(())
}
