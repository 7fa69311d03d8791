//! Writes the embedded code object to `fill.co`. A real program would hand it to `hipModuleLoadData`.

static FILL: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/fill.co"));

fn main() -> std::io::Result<()> {
    std::fs::write("fill.co", FILL)
}
