//! The jobs that work on a whole file.

mod diff;
mod extract;
mod html;
mod instructions;
mod json;
mod members;
mod offloading;
mod selection;

pub use extract::Extraction;
pub use instructions::{Instruction, Instructions};

use crate::code_object::CodeObject;
use crate::error::{Error, Result};
use crate::text::Align::{Left, Right};
use crate::text::{printable, put_table};
use crate::{Finding, Findings, Job, Options, RecoveredSource, Views, check, pressure, views};
use gcn_container::Format;
use json::ObjectJson;
use members::Member;
use std::io::Write;
use std::num::NonZeroUsize;

/// From this size on, an object's functions are shared among the threads and its text is streamed.
/// Smaller objects get a thread each.
const LARGE_OBJECT: usize = 1 << 20;

/// Stores a file of the given name and contents, and returns its path.
pub type FileSink<'a> = &'a mut dyn FnMut(&str, &[u8]) -> Result<String>;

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
    /// The checker found something in a code object that no baseline knows, or two files differ.
    Findings,
    /// The share of the file that is done, from 0 to 1.
    Progress(f64),
}

/// What a thread makes of one code object. Its findings wait, since a baseline takes them in the file's order.
struct Rendered {
    text: Vec<u8>,
    findings: Option<Vec<Finding>>,
}

/// A file of any kind that holds code objects.
pub struct Inspector<'a> {
    /// For headings and messages.
    pub name: &'a str,
    pub file: &'a [u8],
    pub options: &'a Options<'a>,
    pub observer: &'a (dyn Fn(Event) + Sync),
}

impl Inspector<'_> {
    /// Does the job that the options name.
    pub fn do_job(&self, store: FileSink, out: &mut dyn Write) -> Result<()> {
        let given = self.options.given;
        let selects = !(given.indices.is_empty() && given.targets.is_empty() && given.kernels.is_empty());
        match given.job {
            Job::Show if selects || given.views != Views::default() || !self.is_container() => self.show(out),
            Job::Show | Job::List => self.list(out),
            Job::Html => self.html(out),
            Job::Source => self.emit_source(out),
            Job::Extract => self.extract(Extraction::Bytes, store, out),
            Job::ExtractSource => self.extract(Extraction::Source, store, out),
            Job::Offloading => self.offloading(store, out),
        }
    }

    /// Whether the file is something other than one code object.
    pub fn is_container(&self) -> bool {
        !self.options.raw && Format::of(self.file) != Some(Format::CodeObject)
    }

    fn title(&self, member: &Member) -> String {
        let title = match (member.archive_member, member.id) {
            (None, None) => self.name.to_owned(),
            (Some(name), None) => format!("{}({name})", self.name),
            (Some(host), Some(id)) if member.part.1 == Format::Kpack => {
                format!("{}({}: {host} {id})", self.name, member.index)
            }
            (_, Some(id)) => format!("{}({}: {id})", self.name, member.index),
        };
        printable(title.as_bytes()).into_owned()
    }

    /// Writes one line for each selected code object.
    pub fn list(&self, out: &mut dyn Write) -> Result<()> {
        if self.options.json {
            return json::document(self.name, out, |array| {
                self.each_selected(|it, _| ObjectJson::listed(it).to_json(), |_, it, _| array.push(&it))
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
        let format = match Format::of(self.file) {
            Some(format) if !self.options.raw => format.description(),
            _ => "machine code",
        };
        let mut text = format!("\n{}:\t{format}\n\n", printable(self.name.as_bytes())).into_bytes();
        let columns =
            [("Index", Right), ("Target", Left), ("Version", Left), ("Size", Right), ("Offset", Right), ("Name", Left)];
        put_table(&mut text, columns, &rows);
        Ok(out.write_all(&text)?)
    }

    /// Writes the views of the options for each selected code object.
    pub fn show(&self, out: &mut dyn Write) -> Result<()> {
        if self.options.json {
            return json::document(self.name, out, |array| {
                let views = |member: &Member, warnings: &mut Vec<String>| self.json_views(member, warnings);
                self.each_selected(views, |_, Rendered { mut text, findings }, _| {
                    if let Some(findings) = findings {
                        json::add_findings(&mut text, &self.judge(findings))?;
                    }
                    array.push(&text)
                })
            });
        }
        let Views { disassembly, contents, control_flow, liveness, .. } = self.options.views;
        let is_streamed = |member: &Member| {
            !self.is_container()
                || ((disassembly || contents || control_flow || liveness) && member.bytes.len() >= LARGE_OBJECT)
        };
        let one_thread = Options { threads: NonZeroUsize::MIN, ..self.options.clone() };
        let buffer = |member: &Member, warnings: &mut Vec<String>| {
            if is_streamed(member) {
                return Ok(None);
            }
            let mut text = Vec::new();
            let findings = self.text_views(member, &one_thread, warnings, &mut text)?;
            Ok(Some(Rendered { text, findings }))
        };
        self.each_selected(buffer, |member, rendered, warnings| {
            let findings = match rendered {
                Some(Rendered { text, findings }) => {
                    out.write_all(&text)?;
                    findings
                }
                None => self.text_views(member, self.options, warnings, out)?,
            };
            findings.map_or(Ok(()), |findings| check::write(&self.judge(findings), self.options, out))
        })
    }

    /// Gives `consume` the findings of each selected code object, with its index.
    pub fn check(&self, mut consume: impl FnMut(usize, Findings)) -> Result<()> {
        let find = |member: &Member, warnings: &mut Vec<String>| match self.open_code(member, warnings)? {
            Some(object) => object.finding_reports(&self.options.policy, &self.options.kernels),
            None => Ok(Vec::new()),
        };
        self.each_selected(find, |member, findings, _| {
            consume(member.index, self.judge(findings));
            Ok(())
        })
    }

    fn open_code<'m>(&self, member: &Member<'m>, warnings: &mut Vec<String>) -> Result<Option<CodeObject<'m>>> {
        if !member.is_code {
            warnings
                .push(format!("skipped: its format is {}, and it holds no AMD GPU machine code", member.format_name()));
            return Ok(None);
        }
        let mut object = member.open(self.options)?;
        // Few objects of a container would have a given symbol, and they share the threads among them.
        if !self.is_container() {
            object.threads = self.options.threads;
            views::check_names(&object, self.options, warnings);
        }
        Ok(Some(object))
    }

    /// Writes all but the findings, and gives those.
    fn text_views(
        &self,
        member: &Member,
        options: &Options,
        warnings: &mut Vec<String>,
        out: &mut dyn Write,
    ) -> Result<Option<Vec<Finding>>> {
        let Some(object) = self.open_code(member, warnings)? else { return Ok(None) };
        // Graphviz alone stays valid input for `dot`.
        if options.views != (Views { control_flow: true, ..Views::default() }) {
            let format = if options.raw { "binary" } else { "elf64-amdgpu" };
            write!(out, "\n{}:\tfile format {format}\n", self.title(member))?;
        }
        let lines = views::line_table(&object, options, warnings);
        views::write(&object, options, lines.as_ref(), out)?;
        if options.views.liveness {
            pressure::write(&object, options, lines.as_ref(), out)?;
        }
        self.findings(&object)
    }

    fn findings(&self, object: &CodeObject) -> Result<Option<Vec<Finding>>> {
        let Options { views, policy, kernels, .. } = self.options;
        if !views.check {
            return Ok(None);
        }
        object.finding_reports(policy, kernels).map(Some)
    }

    fn judge(&self, findings: Vec<Finding>) -> Findings {
        let findings = Findings::judged(findings, self.options.audit.as_ref());
        if !findings.reported.is_empty() {
            (self.observer)(Event::Findings);
        }
        findings
    }

    fn json_views(&self, member: &Member, warnings: &mut Vec<String>) -> Result<Rendered> {
        let object = self.open_code(member, warnings)?;
        let lines = object.as_ref().and_then(|object| views::line_table(object, self.options, warnings));
        let mut entry = ObjectJson::listed(member);
        let mut findings = None;
        if let Some(object) = &object {
            entry.add_views(object, self.options, lines.as_ref())?;
            findings = self.findings(object)?;
        }
        Ok(Rendered { text: entry.to_json()?, findings })
    }

    fn source_of(&self, member: &Member, warnings: &mut Vec<String>) -> Result<Option<RecoveredSource>> {
        let source = self.open_code(member, warnings)?.map(|object| object.recover_source()).transpose()?;
        warnings.extend(source.iter().flat_map(|source| source.warnings.clone()));
        Ok(source)
    }

    /// Writes source for the one selected code object or, as JSON, for each.
    pub fn emit_source(&self, out: &mut dyn Write) -> Result<()> {
        if self.options.json {
            let entry = |member: &Member, warnings: &mut Vec<String>| {
                let source = self.source_of(member, warnings)?;
                ObjectJson::listed(member).with("source", source.as_ref().map(json::source).into()).to_json()
            };
            return json::document(self.name, out, |array| self.each_selected(entry, |_, entry, _| array.push(&entry)));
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
}
