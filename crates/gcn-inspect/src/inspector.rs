//! The jobs that work on a whole file.

use crate::code_object::CodeObject;
use crate::error::{Error, Result};
use crate::json::{self, Entry, SCHEMA_VERSION};
use crate::members::{Member, visit_groups};
use crate::parallel::map_in_order;
use crate::text::Align::{Left, Right};
use crate::text::{printable, put_table};
use crate::{FindingReport, Options, Source, Views, check, views};
use gcn_object::container::Format;
use std::collections::BTreeSet;
use std::io::Write;
use std::num::NonZeroUsize;

/// From this size on, an object's functions are shared among the threads and its text is streamed.
/// Smaller objects get a thread each.
const LARGE_OBJECT: usize = 1 << 20;

/// News from a job that is under way.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Warning {
        object: String,
        message: String,
    },
    /// One code object of a container cannot be shown. The job goes on with the others.
    Error {
        object: String,
        message: String,
    },
    /// The checker found something in a code object.
    Findings,
    /// The share of the file that is done, from 0 to 1.
    Progress(f64),
}

/// Stores a file of the given name and contents, and returns its path.
pub type FileSink<'a> = &'a mut dyn FnMut(&str, &[u8]) -> Result<String>;

/// What `--extract` writes for each code object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extraction {
    Bytes,
    Source,
}

/// A file of any kind that holds code objects.
pub struct Inspector<'a> {
    /// For headings and messages.
    pub name: &'a str,
    pub file: &'a [u8],
    pub options: &'a Options<'a>,
    pub observer: &'a (dyn Fn(Event) + Sync),
}

/// A result for one member, with the warnings that came up on the way.
type Outcome<T> = (Result<T>, Vec<String>);

impl Inspector<'_> {
    /// Whether the file is something other than one code object.
    pub fn is_container(&self) -> bool {
        !self.options.raw && Format::of(self.file) != Some(Format::CodeObject)
    }

    fn title(&self, member: &Member) -> String {
        let title = match (member.archive_member, member.id) {
            (None, None) => self.name.to_owned(),
            (Some(name), None) => format!("{}({name})", self.name),
            (_, Some(id)) => format!("{}({}: {id})", self.name, member.index),
        };
        printable(title.as_bytes()).into_owned()
    }

    /// Runs `work` on the selected members, several at once, and gives `consume` the results in order.
    fn each_selected<T: Send>(
        &self,
        work: impl Fn(&Member, &mut Vec<String>) -> Result<T> + Sync,
        mut consume: impl FnMut(&Member, T, &mut Vec<String>) -> Result<()>,
    ) -> Result<()> {
        let options = self.options;
        let mut targets = BTreeSet::new();
        let (mut wanted, mut selected) = (0, 0);
        let attempt = |&(_, member): &(usize, &Member)| -> Option<Outcome<T>> {
            let mut warnings = Vec::new();
            let result = match self.has_selected_kernel(member) {
                Ok(true) => work(member, &mut warnings),
                Ok(false) => return None,
                Err(error) => Err(error),
            };
            Some((result, warnings))
        };
        visit_groups(self.file, options, |members, share| {
            let present = members.iter().filter(|member| !member.bytes.is_empty() || options.raw);
            targets.extend(present.clone().map(|it| it.target.map_or("unknown".to_owned(), |id| id.to_string())));
            let chosen: Vec<_> = present.filter(|member| member.is_wanted(options)).enumerate().collect();
            wanted += chosen.len();
            map_in_order(&chosen, options.threads, attempt, |&(position, member), outcome| {
                if let Some((result, mut warnings)) = outcome {
                    selected += 1;
                    let result = result.and_then(|done| consume(member, done, &mut warnings));
                    self.conclude(member, (result, warnings))?;
                }
                let done = (position + 1) as f64 / chosen.len() as f64;
                (self.observer)(Event::Progress(share.start + (share.end - share.start) * done));
                Ok(())
            })
        })?;
        match (targets.is_empty(), wanted, selected) {
            (true, ..) => Err(Error::input("the file holds no AMD GPU code objects")),
            (_, 0, _) => {
                let targets = targets.into_iter().collect::<Vec<_>>().join(", ");
                Err(Error::Input(format!("no code object is selected; the file has code for {targets}")))
            }
            (_, _, 0) => Err(Error::input("no kernel matches; --kernels lists them, and a pattern can have * and ?")),
            _ => Ok(()),
        }
    }

    fn collect_selected<T: Send>(&self, describe: impl Fn(&Member) -> T + Sync) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each_selected(
            |member, _| Ok(describe(member)),
            |_, item, _| {
                all.push(item);
                Ok(())
            },
        )?;
        Ok(all)
    }

    fn has_selected_kernel(&self, member: &Member) -> Result<bool> {
        let patterns = &self.options.kernels;
        let has_one = |object: CodeObject| object.kernels.iter().any(|kernel| patterns.match_kernel(&kernel.name));
        Ok(patterns.is_empty() || (member.is_code && has_one(member.open(self.options)?)))
    }

    fn conclude(&self, member: &Member, (result, warnings): Outcome<()>) -> Result<()> {
        for message in warnings {
            (self.observer)(Event::Warning { object: self.title(member), message });
        }
        match result {
            Err(Error::Input(message)) if self.is_container() => {
                (self.observer)(Event::Error { object: self.title(member), message });
                Ok(())
            }
            result => result,
        }
    }

    /// Writes one line for each selected code object.
    pub fn list(&self, out: &mut dyn Write) -> Result<()> {
        if self.options.json {
            return self.as_json(out, |array| {
                self.each_selected(|it, _| to_json(&Entry::listed(it)), |_, it, _| array.push(&it))
            });
        }

        let row = |member: &Member| {
            let version = member.version.map_or(member.format_name().to_owned(), |version| version.to_string());
            let source = [member.archive_member, member.id].into_iter().flatten().collect::<Vec<_>>().join(" ");
            [
                member.index.to_string(),
                member.target.map_or("-".to_owned(), |id| id.to_string()),
                version,
                member.bytes.len().to_string(),
                member.offset.map_or("compressed".to_owned(), |offset| format!("{offset:#x}")),
                printable(source.as_bytes()).into_owned(),
            ]
        };
        let rows = self.collect_selected(row)?;
        let format = Format::of(self.file).filter(|_| !self.options.raw).map_or("machine code", Format::description);
        let mut text = format!("\n{}:\t{format}\n\n", printable(self.name.as_bytes())).into_bytes();
        let columns =
            [("Index", Right), ("Target", Left), ("Version", Left), ("Size", Right), ("Offset", Right), ("Name", Left)];
        put_table(&mut text, columns, &rows);
        Ok(out.write_all(&text)?)
    }

    /// Writes the views of the options for each selected code object.
    pub fn show(&self, out: &mut dyn Write) -> Result<()> {
        if self.options.json {
            return self.as_json(out, |array| {
                self.each_selected(|it, warnings| self.json_views(it, warnings), |_, it, _| array.push(&it))
            });
        }
        let Views { disassembly, contents, control_flow, .. } = self.options.views;
        let is_streamed = |member: &Member| {
            !self.is_container() || ((disassembly || contents || control_flow) && member.bytes.len() >= LARGE_OBJECT)
        };
        let one_thread = Options { threads: NonZeroUsize::MIN, ..self.options.clone() };
        let buffer = |member: &Member, warnings: &mut Vec<String>| {
            let mut text = Vec::new();
            let listed = (!is_streamed(member)).then(|| self.text_views(member, &one_thread, warnings, &mut text));
            listed.transpose().map(|listed| listed.map(|()| text))
        };
        self.each_selected(buffer, |member, text, warnings| match text {
            Some(text) => Ok(out.write_all(&text)?),
            None => self.text_views(member, self.options, warnings, out),
        })
    }

    fn open_code<'m>(&self, member: &Member<'m>, warnings: &mut Vec<String>) -> Result<Option<CodeObject<'m>>> {
        if !member.is_code {
            warnings
                .push(format!("skipped: its format is {}, and it holds no AMD GPU machine code", member.format_name()));
            return Ok(None);
        }
        let object = member.open(self.options)?;
        // Few objects of a container would have a given symbol.
        if !self.is_container() {
            views::check_names(&object, self.options, warnings);
        }
        Ok(Some(object))
    }

    fn text_views(
        &self,
        member: &Member,
        options: &Options,
        warnings: &mut Vec<String>,
        out: &mut dyn Write,
    ) -> Result<()> {
        let Some(object) = self.open_code(member, warnings)? else { return Ok(()) };
        // Graphviz alone stays valid input for `dot`.
        if options.views != (Views { control_flow: true, ..Views::default() }) {
            let format = if options.raw { "binary" } else { "elf64-amdgpu" };
            write!(out, "\n{}:\tfile format {format}\n", self.title(member))?;
        }
        views::write(&object, options, views::line_table(&object, options, warnings).as_ref(), out)?;
        self.findings(&object)?.map_or(Ok(()), |findings| check::write(&findings, options, out))
    }

    fn findings(&self, object: &CodeObject) -> Result<Option<Vec<FindingReport>>> {
        let Options { views, policy, kernels, .. } = self.options;
        let findings = views.check.then(|| object.finding_reports(policy, kernels)).transpose()?;
        if findings.as_ref().is_some_and(|findings| !findings.is_empty()) {
            (self.observer)(Event::Findings);
        }
        Ok(findings)
    }

    fn json_views(&self, member: &Member, warnings: &mut Vec<String>) -> Result<Vec<u8>> {
        let object = self.open_code(member, warnings)?;
        let lines = object.as_ref().and_then(|object| views::line_table(object, self.options, warnings));
        let mut entry = Entry::listed(member);
        if let Some(object) = &object {
            entry.add_views(object, self.options, lines.as_ref())?;
            entry.findings = self.findings(object)?;
        }
        to_json(&entry)
    }

    /// Writes the document around the entries that `fill` pushes. Nothing is written if it fails before the first.
    fn as_json(&self, out: &mut dyn Write, fill: impl FnOnce(&mut JsonArray) -> Result<()>) -> Result<()> {
        let file = serde_json::Value::from(self.name);
        let opening = format!("{{\"schema_version\":{SCHEMA_VERSION},\"file\":{file},\"code_objects\":[");
        let mut array = JsonArray { opening: Some(opening), out };
        let filled = fill(&mut array);
        match (array.opening, &filled) {
            (Some(_), Err(_)) => {}
            (opening, _) => writeln!(array.out, "{}]}}", opening.unwrap_or_default())?,
        }
        filled
    }

    fn source_of(&self, member: &Member, warnings: &mut Vec<String>) -> Result<Option<Source>> {
        let source = self.open_code(member, warnings)?.map(|object| object.recover_source()).transpose()?;
        warnings.extend(source.iter().flat_map(|source| source.warnings.clone()));
        Ok(source)
    }

    /// Writes source for the one selected code object or, as JSON, for each.
    pub fn emit_source(&self, out: &mut dyn Write) -> Result<()> {
        if self.options.json {
            let entry = |member: &Member, warnings: &mut Vec<String>| {
                let source = self.source_of(member, warnings)?;
                to_json(&Entry::listed(member).with("source", source.as_ref().map(json::source).into()))
            };
            return self.as_json(out, |array| self.each_selected(entry, |_, entry, _| array.push(&entry)));
        }
        let indices = self.collect_selected(|member| member.index)?;
        if indices.len() > 1 {
            return Err(Error::Input(format!(
                "{} code objects are selected, and a source holds one; choose with --target, --kernel or --index, \
                 or add --extract DIR for a file each",
                indices.len()
            )));
        }
        self.each_selected(
            |member, warnings| self.source_of(member, warnings)?.ok_or_else(|| Error::input("it is no code object")),
            |_, source, _| Ok(out.write_all(&source.text)?),
        )
    }

    /// Stores each selected code object, under a name that is safe whatever the file says, and lists the paths.
    pub fn extract(&self, form: Extraction, store: FileSink, out: &mut dyn Write) -> Result<()> {
        let stem = safe_name(self.name.rsplit(['/', '\\']).next().unwrap_or_default());
        let prepare = |member: &Member, warnings: &mut Vec<String>| match form {
            Extraction::Bytes => Ok(None),
            Extraction::Source => self.source_of(member, warnings),
        };
        let mut save = |member: &Member, source: Option<Source>| {
            let target = member.target.map_or("unknown".to_owned(), |id| safe_name(&id.to_string()));
            let (extension, bytes) = source.as_ref().map_or((member.extension(), member.bytes), |it| ("s", &it.text));
            store(&format!("{stem}-{}-{target}.{extension}", member.index), bytes)
        };
        if !self.options.json {
            return self.each_selected(prepare, |member, source, _| Ok(writeln!(out, "{}", save(member, source)?)?));
        }
        self.as_json(out, |array| {
            self.each_selected(prepare, |it, source, _| {
                array.push(&to_json(&Entry::listed(it).with("path", save(it, source)?.into()))?)
            })
        })
    }
}

struct JsonArray<'a> {
    /// What precedes the first item, until that is written.
    opening: Option<String>,
    out: &'a mut dyn Write,
}

impl JsonArray<'_> {
    fn push(&mut self, item: &[u8]) -> Result<()> {
        self.out.write_all(self.opening.take().as_deref().unwrap_or(",").as_bytes())?;
        Ok(self.out.write_all(item)?)
    }
}

fn to_json(entry: &Entry) -> Result<Vec<u8>> {
    serde_json::to_vec(entry).map_err(Error::input)
}

/// A part of a file name that is harmless on every system and in a shell.
fn safe_name(text: &str) -> String {
    const LONGEST: usize = 100;
    let safe =
        |character: char| if character.is_ascii_alphanumeric() || "._+-".contains(character) { character } else { '_' };
    text.trim_start_matches(['.', '-']).chars().take(LONGEST).map(safe).collect()
}
