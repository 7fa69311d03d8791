//! The reference page that the two field tables give.

use crate::descriptor::fields::{self, Fallback, Storage};
use crate::{KernelCode, LegacyVersion, kernel_code};
use gcn_isa::Target;

/// The text of `docs/kernel-fields.md`.
pub fn field_reference() -> String {
    include_str!("reference.md").replace("{descriptor}\n", &descriptor_rows()).replace("{header}\n", &header_rows())
}

fn descriptor_rows() -> String {
    let row = |field: &fields::DescriptorField| {
        let place = match field.storage {
            Storage::Direct(bits) => bits.to_string(),
            Storage::UserSgprs(bits, sgprs) => format!("{bits}; user SGPRs: {sgprs}"),
            Storage::Overlay(bits) => format!("ORed into {bits}"),
            Storage::Counted(_) => "see [Register counts](#register-counts)".to_owned(),
        };
        let fallback = match field.fallback {
            Fallback::Value(value) => &value.to_string(),
            Fallback::Required => "required",
            Fallback::Wave32 => "1; 0 with `+wavefrontsize64`",
            Fallback::WgpMode => "1; 0 with `+cumode`",
            Fallback::TgSplit => "0; 1 with `+tgsplit`",
            Fallback::Xnack => "1 if xnack is on or \"any\"",
            Fallback::ForwardProgress => "1; 0 in code object v3",
            Fallback::EnabledUserSgprs => "the user SGPRs enabled",
        };
        format!("| `{}` | {place} | {fallback} | {} |\n", field.name, field.on.describe())
    };
    fields::FIELDS.iter().map(row).collect()
}

fn header_rows() -> String {
    let example = Target::new("gfx803".parse().expect("gfx803 is a processor"));
    let defaults = [LegacyVersion::V1, LegacyVersion::V2].map(|version| KernelCode::new(example, version));
    let row = |field: &kernel_code::KernelCodeField| {
        let old_name = field.old_name.map(|name| format!("`{name}`")).unwrap_or_default();
        let [v1, v2] = defaults.each_ref().map(|header| header.value(field));
        format!("| `{}` | {old_name} | {} | {v1} | {v2} |\n", field.name, field.bits)
    };
    kernel_code::FIELDS.iter().map(row).collect()
}
