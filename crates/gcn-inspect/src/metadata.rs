//! What the metadata says of each kernel.

use gcn_hsa::metadata::Value;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Argument {
    pub name: Option<String>,
    pub type_name: Option<String>,
    pub kind: Option<String>,
    pub address_space: Option<String>,
    pub offset: u64,
    pub size: u64,
}

/// A kernel's entry in the metadata, whose keys have other names in code object v2.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry<'m>(Option<&'m Value>);

impl<'m> Entry<'m> {
    /// The kernels of all the documents, by the symbol on their launch record.
    pub fn by_symbol(documents: &'m [Value]) -> BTreeMap<&'m [u8], Entry<'m>> {
        let kernels = documents.iter().flat_map(|it| Entry(Some(it)).list("amdhsa.kernels", &["Kernels"]));
        let entries = kernels.map(|kernel| Entry(Some(kernel)));
        entries.filter_map(|entry| Some((entry.text(".symbol", "Name")?.as_bytes(), entry))).collect()
    }

    fn get(self, key: &str, legacy_path: &[&str]) -> Option<&'m Value> {
        self.0?.get(key).or_else(|| legacy_path.iter().try_fold(self.0?, |value, key| value.get(key)))
    }

    pub fn text(self, key: &str, legacy_key: &str) -> Option<&'m str> {
        self.get(key, &[legacy_key])?.as_str()
    }

    pub fn count(self, key: &str, legacy_key: &str) -> Option<u32> {
        self.get(key, &["CodeProps", legacy_key])?.as_u64()?.try_into().ok()
    }

    /// As `count`, without a key for code object v2.
    pub fn modern_count(self, key: &str) -> Option<u32> {
        self.0?.get(key)?.as_u64()?.try_into().ok()
    }

    pub fn list(self, key: &str, legacy_path: &[&str]) -> &'m [Value] {
        self.get(key, legacy_path).map_or(&[], Value::items)
    }

    pub fn arguments(self) -> Vec<Argument> {
        let mut end = 0_u64;
        let argument = |value| {
            let entry = Entry(Some(value));
            let number = |key, legacy_key| entry.get(key, &[legacy_key]).and_then(Value::as_u64);
            let text = |key, legacy_key| entry.text(key, legacy_key).map(str::to_owned);
            // Code object v2 has no offsets: each argument follows the last, at its alignment.
            let packed = value.get("Align").and_then(Value::as_u64).and_then(|it| end.checked_next_multiple_of(it));
            let offset = value.get(".offset").and_then(Value::as_u64).or(packed).unwrap_or(end);
            let size = number(".size", "Size").unwrap_or(0);
            end = offset.saturating_add(size);
            Argument {
                name: text(".name", "Name"),
                type_name: text(".type_name", "TypeName"),
                kind: text(".value_kind", "ValueKind"),
                address_space: text(".address_space", "AddrSpaceQual"),
                offset,
                size,
            }
        };
        self.list(".args", &["Args"]).iter().map(argument).collect()
    }
}
