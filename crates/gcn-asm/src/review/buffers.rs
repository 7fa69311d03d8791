//! The comments that name buffers in LDS: `gcn-check: buffer(tile[i+1])` and `gcn-check: rotate(tile, 2)`.

use crate::anchors::address;
use crate::draft::SourceMap;
use crate::input::{Files, Input};
use crate::place::{FileId, Place, Position};
use crate::problem::Problem;
use crate::reader::Reader;
use foldhash::{HashMap, HashSet};
use gcn_flow::{BufferClaim, BufferComment, CommentId};
use std::ops::RangeInclusive;

const PREFIX: &str = "gcn-check:";
const STAGES: RangeInclusive<u8> = 2..=16;

/// A comment for the checker, other than `allow`.
struct Written {
    position: Position,
    length: usize,
    meaning: Result<(String, BufferClaim), Problem>,
}

impl Written {
    fn names_access(&self) -> bool {
        matches!(self.meaning, Ok((_, BufferClaim::Access { .. })))
    }

    fn place(&self) -> Place {
        Place { span: Some((0, self.length as u32)), ..self.position.into() }
    }
}

/// All those of a source, in its order.
pub(crate) struct BufferComments {
    written: Vec<Written>,
    by_line: HashMap<(FileId, usize), Vec<CommentId>>,
}

/// A line is known by its end, which is the same from anywhere in it.
fn line_of(files: &Files, position: Position) -> (FileId, usize) {
    (position.file, position.offset as usize + files.line_text(position).len())
}

fn name(text: &str) -> Option<String> {
    let text = text.trim();
    let is_name = !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    is_name.then(|| text.to_owned())
}

/// `tile`, `tile[i]` or `tile[i+2]`.
fn access(text: &str) -> Option<(String, BufferClaim)> {
    let Some((buffer, index)) = text.split_once('[') else {
        return Some((name(text)?, BufferClaim::Access { stage: None }));
    };
    let index: String = index.split_whitespace().collect();
    let stage = match index.strip_prefix('i')?.strip_suffix(']')? {
        "" => 0,
        signed if signed.starts_with(['+', '-']) => signed.parse().ok()?,
        _ => return None,
    };
    Some((name(buffer)?, BufferClaim::Access { stage: Some(stage) }))
}

/// `tile, 3`.
fn rotation(text: &str) -> Option<(String, BufferClaim)> {
    let (buffer, stages) = text.split_once(',')?;
    let stages = stages.trim().parse().ok().filter(|stages| STAGES.contains(stages))?;
    Some((name(buffer)?, BufferClaim::Rotation { stages }))
}

/// Reads a comment from its prefix on. `None` for `allow`, and for prose that only mentions the checker.
fn read(position: Position, line: &[u8]) -> Option<Written> {
    let length = memchr::memchr(b')', line).map_or(line.trim_ascii_end().len(), |at| at + 1);
    let text = String::from_utf8_lossy(&line[PREFIX.len()..length]);
    let (word, rest) = text.split_once('(').unwrap_or((&text, ""));
    let inside = rest.strip_suffix(')');
    let after = String::from_utf8_lossy(&line[length..]);
    let after = after.trim_start_matches([' ', '\t', ',', ';']);
    let has_second = after.starts_with("buffer(") || after.starts_with("rotate(");
    let meaning = match word.trim() {
        "buffer" | "rotate" | "allow" if has_second => Err(Problem::whole("this comment says more than one thing")
            .with_hint("start each with `gcn-check:`; an access to two buffers cannot have a name")),
        "buffer" => inside.and_then(access).ok_or_else(|| {
            Problem::whole("this comment does not name a buffer").with_hint(
                "write `buffer(NAME)`, `buffer(NAME[i])` or `buffer(NAME[i+1])`; a macro's arguments are not put in",
            )
        }),
        "rotate" => inside.and_then(rotation).ok_or_else(|| {
            Problem::whole("this comment does not give a buffer and its number of stages").with_hint(format!(
                "write `rotate(NAME, STAGES)`, with {} to {} stages",
                STAGES.start(),
                STAGES.end()
            ))
        }),
        word if word == "allow" || word == "known" || inside.is_none() || name(word).is_none() => return None,
        word => Err(Problem::whole(format!("the checker has no comment `{word}`"))
            .with_hint("it has `allow`, `buffer` and `rotate`")),
    };
    Some(Written { position, length, meaning })
}

impl BufferComments {
    pub fn find(files: &Files) -> BufferComments {
        let mut found = BufferComments { written: Vec::new(), by_line: HashMap::default() };
        for file in files.ids() {
            let text = files.text(file);
            let mut starts = memchr::memmem::find_iter(text, PREFIX).peekable();
            let mut line = (file, 0);
            let mut named_line = None;
            while let Some(start) = starts.next() {
                let position = Position { file, offset: start as u32 };
                if start >= line.1 {
                    line = line_of(files, position);
                }
                let end = starts.peek().map_or(line.1, |&next| next.min(line.1));
                let Some(mut written) = read(position, &text[start..end]) else { continue };
                let on_line = found.by_line.entry(line).or_default();
                if written.names_access() && named_line.replace(line) == Some(line) {
                    let problem = Problem::whole("this line names a buffer already");
                    written.meaning = Err(problem.with_hint("an access to two buffers cannot have a name"));
                }
                on_line.push(CommentId(found.written.len()));
                found.written.push(written);
            }
        }
        found
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    /// Gives each instruction the comments of its line, and then the names on the lines that led to it.
    pub fn attach(&self, map: SourceMap, input: &Input, code: &mut gcn_flow::Program) {
        if self.is_empty() {
            return;
        }
        for record in map.anchors.records() {
            let lines = [record.place.position].into_iter().chain(input.callers(record.place));
            for (depth, position) in lines.enumerate() {
                for &id in self.by_line.get(&line_of(input.files(), position)).into_iter().flatten() {
                    let Ok((name, claim)) = &self.written[id.0].meaning else { continue };
                    // On a call, it would turn the buffer at every instruction of the macro.
                    if depth > 0 && matches!(claim, BufferClaim::Rotation { .. }) {
                        continue;
                    }
                    let comments = code.buffer_comments.entry(address(&map.program.sections, record)).or_default();
                    comments.push(BufferComment { id, name: name.clone(), claim: *claim });
                }
            }
        }
    }

    /// `code` has them attached.
    pub fn report(self, code: &gcn_flow::Program, reader: &mut Reader) {
        let attached: HashSet<_> = code.buffer_comments.values().flatten().map(|it| it.id).collect();
        let input = &reader.input;
        let calls: HashSet<_> = input.all_calls().map(|(position, _)| line_of(input.files(), position)).collect();
        let mut astray = Vec::new();
        for (line, ids) in &self.by_line {
            // An instruction that `.if` leaves out, or in a macro that is not called, keeps its comment in peace.
            if calls.contains(line) || !may_hold_instruction(input.files(), *line) {
                astray.extend(ids.iter().filter(|id| !attached.contains(id)));
            }
        }
        astray.sort_unstable();
        let places: Vec<_> = self.written.iter().map(Written::place).collect();
        for (index, written) in self.written.into_iter().enumerate() {
            let problem = match written.meaning {
                Err(problem) => problem,
                Ok(_) if astray.binary_search(&CommentId(index)).is_ok() => {
                    Problem::whole("this comment is not on the line of an instruction")
                        .with_hint("put it behind the instruction that it is about")
                }
                Ok(_) => continue,
            };
            reader.report_at(places[index], problem);
        }
        for found in gcn_check::naming_problems(code) {
            let problem = Problem::whole(found.message).with_hint(found.hint);
            reader.report_at(places[found.comment.0], problem);
        }
    }
}

/// Whether a line has more than a comment, a label or a directive.
fn may_hold_instruction(files: &Files, (file, end): (FileId, usize)) -> bool {
    let text = &files.text(file)[..end];
    let start = memchr::memrchr(b'\n', text).map_or(0, |at| at + 1);
    let length = files.statement_length(Position { file, offset: start as u32 });
    let line = text[start..].trim_ascii_start();
    let statement = &line[..length.min(line.len())];
    let Some(word) = statement.split(u8::is_ascii_whitespace).find(|word| !word.ends_with(b":")) else { return false };
    word.first().is_some_and(|&first| first.is_ascii_alphabetic() || first == b'_' || first == b'\\')
}
