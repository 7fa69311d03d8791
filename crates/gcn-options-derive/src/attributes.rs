//! What is written in front of a field or a struct.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, Expr, ExprLit, Ident, Lit, LitInt, LitStr, Meta, Result};

/// Each field but `doc` is a key of `#[option(...)]`.
#[derive(Default)]
pub struct Attributes {
    /// The first paragraph of the doc comment.
    pub doc: String,
    pub of: Option<Ident>,
    pub name: Option<LitStr>,
    pub kind: Option<Ident>,
    pub with: Option<Ident>,
    pub c: Option<LitInt>,
    pub c_name: Option<LitStr>,
    pub no_c: bool,
    pub flatten: bool,
    pub skip: bool,
}

impl Attributes {
    pub fn read(all: &[Attribute]) -> Result<Attributes> {
        let lines: Vec<_> = all.iter().filter_map(doc_line).take_while(|line| !line.is_empty()).collect();
        let mut attributes = Attributes { doc: lines.join("\n"), ..Attributes::default() };
        for attribute in all.iter().filter(|attribute| attribute.path().is_ident("option")) {
            attribute.parse_nested_meta(|entry| attributes.take(&entry))?;
        }
        Ok(attributes)
    }

    fn take(&mut self, entry: &ParseNestedMeta) -> Result<()> {
        match entry.path.require_ident()?.to_string().as_str() {
            "of" => self.of = Some(entry.value()?.parse()?),
            "name" => self.name = Some(entry.value()?.parse()?),
            "kind" => self.kind = Some(entry.value()?.parse()?),
            "with" => self.with = Some(entry.value()?.parse()?),
            "c" => self.c = Some(entry.value()?.parse()?),
            "c_name" => self.c_name = Some(entry.value()?.parse()?),
            "no_c" => self.no_c = true,
            "flatten" => self.flatten = true,
            "skip" => self.skip = true,
            _ => return Err(entry.error("unknown key; the documentation of `gcn_options::Options` lists them")),
        }
        Ok(())
    }
}

fn doc_line(attribute: &Attribute) -> Option<String> {
    let Meta::NameValue(pair) = &attribute.meta else { return None };
    match &pair.value {
        Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) if pair.path.is_ident("doc") => Some(line.value().trim().into()),
        _ => None,
    }
}
