//! The report in the browser: one HTML file. Its template, style and script are in the crate's `page` folder.
//!
//! The file is a shell, and then an element for each function. That has the row of the table as JSON, and the rest
//! packed, so that opening the file costs little for the functions that nobody chooses.

mod data;

use crate::code_object::CodeObject;
use crate::code_object::lines::LineTable;
use crate::error::{Error, Result};
use crate::{Options, pressure};
use askama::Template;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use data::{FunctionDetails, Row};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::io::Write;

const STYLE: &str = concat!(
    include_str!("../../page/base.css"),
    include_str!("../../page/table.css"),
    include_str!("../../page/function.css"),
    include_str!("../../page/panels.css")
);

/// Each after those that it imports.
const MODULES: [&str; 10] = [
    include_str!("../../page/dom.js"),
    include_str!("../../page/data.js"),
    include_str!("../../page/registers.js"),
    include_str!("../../page/table.js"),
    include_str!("../../page/listing.js"),
    include_str!("../../page/plot.js"),
    include_str!("../../page/layout.js"),
    include_str!("../../page/graph.js"),
    include_str!("../../page/panels.js"),
    include_str!("../../page/main.js"),
];

pub(crate) const CLOSING: &str = "</body>\n</html>\n";

#[derive(Template)]
#[template(path = "report.html")]
struct Shell<'a> {
    name: &'a str,
    style: &'a str,
    script: &'a str,
}

#[derive(Template)]
#[template(source = r#"<script type="application/zlib" data-row="{{ row }}">{{ details }}</script>"#, ext = "html")]
struct Function {
    row: String,
    details: String,
}

impl Shell<'_> {
    /// By which the page's policy allows its own style and script, and no others.
    fn hash(&self, text: &str) -> String {
        BASE64_STANDARD.encode(Sha256::digest(text))
    }
}

/// A module within a page cannot import another, so they are joined into one.
fn without_imports(module: &str) -> &str {
    let last = module.rsplit_once("\nimport ");
    last.and_then(|(_, rest)| rest.split_once(';')).map_or(module, |(_, rest)| rest)
}

pub(crate) fn opening(name: &str) -> Result<String> {
    // A browser hashes the text with the line ends that it has normalised.
    let [style, script] = [STYLE, &MODULES.map(without_imports).concat()].map(|text| text.replace('\r', ""));
    Shell { name, style: &style, script: &script }.render().map_err(Error::input)
}

/// The elements for the selected functions of the code object with this index. Says whether there are findings.
pub(crate) fn write_functions(
    owner: &CodeObject,
    index: usize,
    options: &Options,
    out: &mut dyn Write,
) -> Result<bool> {
    let lines = LineTable::read(owner, options.unpack_limit, Some(options.read_source)).ok();
    let all = owner.finding_reports(&options.policy, &options.kernels)?;
    let mut findings = HashMap::<_, Vec<_>>::new();
    for finding in all.iter() {
        findings.entry(finding.function.as_deref()).or_default().push(finding);
    }
    // What concerns no function in particular is shown with the first.
    let mut general = findings.remove(&None).unwrap_or_default();
    pressure::each_function(owner, options, |function| {
        let mut own = std::mem::take(&mut general);
        own.extend(findings.get(&Some(function.name.as_str())).into_iter().flatten());
        let row = Row::new(&function, owner, index, own.len());
        let details =
            serde_json::to_vec(&FunctionDetails::new(&function, owner, lines.as_ref(), &own)).map_err(Error::input)?;
        let mut packer = ZlibEncoder::new(Vec::new(), Compression::default());
        packer.write_all(&details)?;
        let row = serde_json::to_string(&row).map_err(Error::input)?;
        let details = packer.finish()?;
        Ok(writeln!(out, "{}", Function { row, details: BASE64_STANDARD.encode(details) })?)
    })?;
    Ok(!all.is_empty())
}
