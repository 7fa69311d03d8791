//! Where an address of a running kernel is in its source.

use super::Listener;
use crate::Location;
use gcn_inspect::{SourceLine, SourceMap};
use std::collections::HashMap;

pub struct Sources<'o> {
    pub map: SourceMap<'o>,
    /// The address that stands for the file's address 0.
    base: u64,
    /// The lines of each file that the listener was asked for.
    files: HashMap<String, Vec<Vec<u8>>>,
}

impl<'o> Sources<'o> {
    pub fn new(map: SourceMap<'o>, base: u64) -> Sources<'o> {
        Sources { map, base, files: HashMap::new() }
    }

    pub fn in_file(&self, address: u64) -> u64 {
        address.wrapping_sub(self.base)
    }

    /// Such as `scale+0x1c`.
    pub fn symbolic(&self, address: u64) -> String {
        match self.map.symbol(self.in_file(address)) {
            Some((symbol, offset)) => format!("{symbol}+{offset:#x}"),
            None => format!("{address:#x}"),
        }
    }

    /// Its text is empty if the line is not to be had.
    pub fn location(&mut self, address: u64, listener: &mut dyn Listener) -> Option<Location> {
        let SourceLine { path, line, embedded } = self.map.line(self.in_file(address))?;
        let text = match embedded {
            Some(text) => text.as_bytes(),
            None => {
                let lines = self.files.entry(path.to_owned()).or_insert_with(|| {
                    let text = listener.read_source(path).unwrap_or_default();
                    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
                    text.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect()
                });
                lines.get(line as usize - 1).map_or(&[][..], Vec::as_slice)
            }
        };
        let text = text.trim_ascii_end();
        Some(Location::new(path, line, text, text.len() - text.trim_ascii_start().len()..text.len()))
    }
}
