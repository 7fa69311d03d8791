//! The expected bytes here were recorded from llvm-mc 22 and, for code object v2, from llvm-mc 16.

mod descriptor;
mod kernel_code;
mod metadata;

use gcn_isa::Target;

/// Such as `gfx1030,+wavefrontsize64`.
fn target(text: &str) -> Target {
    let (id, features) = text.split_once(',').unwrap_or((text, ""));
    let mut target = Target::new(id.parse().unwrap());
    target.apply_features(features).unwrap();
    target
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn the_reference_page_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/kernel-fields.md");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(path, gcn_hsa::field_reference()).unwrap();
    }
    let page = std::fs::read_to_string(path).unwrap();
    assert!(page == gcn_hsa::field_reference(), "docs/kernel-fields.md is stale: UPDATE=1 cargo test -p gcn-hsa");
}
