//! The lines of the table files, each with its place for error messages.

use std::fmt::Display;

/// A fault in the table, as `FILE:LINE: message`.
pub type Fault = String;

#[derive(Clone)]
pub struct Line {
    file: String,
    number: usize,
    pub text: String,
}

impl Line {
    pub fn words(&self) -> Vec<&str> {
        self.text.split_whitespace().collect()
    }

    pub fn place(&self) -> String {
        format!("table/{}:{}", self.file, self.number)
    }

    pub fn fault(&self, message: impl Display) -> Fault {
        format!("{}: {message}", self.place())
    }

    /// A decimal or `0x` number.
    pub fn number(&self, word: &str) -> Result<u64, Fault> {
        match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => word.parse(),
        }
        .map_err(|_| self.fault(format!("`{word}` is not a number")))
    }
}

/// The lines of `table/FILE` that are left after comments are removed.
pub fn read(file: &str) -> Result<Vec<Line>, Fault> {
    let text = std::fs::read_to_string(format!("table/{file}")).map_err(|e| format!("table/{file}: {e}"))?;
    let lines =
        text.lines().enumerate().map(|(index, line)| (index + 1, line.split('#').next().unwrap_or("").trim_end()));
    let kept = lines.filter(|(_, line)| !line.is_empty());
    Ok(kept.map(|(number, line)| Line { file: file.to_owned(), number, text: line.to_owned() }).collect())
}

/// The lines of all files in `table/FOLDER`.
pub fn read_folder(folder: &str) -> Result<Vec<Line>, Fault> {
    let entries = std::fs::read_dir(format!("table/{folder}")).map_err(|e| format!("table/{folder}: {e}"))?;
    let mut files: Vec<_> =
        entries.flatten().map(|entry| format!("{folder}/{}", entry.file_name().display())).collect();
    files.retain(|file| file.ends_with(".txt"));
    files.sort();
    Ok(files.iter().map(|file| read(file)).collect::<Result<Vec<_>, _>>()?.concat())
}

/// `sgpr-init-bug` or `sgpr_init_bug` as `SgprInitBug`.
pub fn camel_case(name: &str) -> String {
    name.split(['-', '_']).filter(|part| !part.is_empty()).map(|part| part[..1].to_uppercase() + &part[1..]).collect()
}
