//! Compiles the text files of `table/` into the static arrays that the crate interprets.

mod arrays;
mod blocks;
mod emit;
mod forms;
#[path = "../src/table/hash.rs"]
mod hash;
mod index;
mod layouts;
mod operands;
mod ops;
mod processors;
mod rows;
mod shapes;
mod signatures;
mod symbols;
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
    let rows = rows::read(&processors)?;
    let forms = forms::expand(&processors, &rows)?;
    std::fs::write(Path::new(&out).join("processors.rs"), processors.emit()?)?;
    std::fs::write(Path::new(&out).join("table.rs"), emit::table(&processors, &rows, &forms)?)?;
    Ok(())
}
