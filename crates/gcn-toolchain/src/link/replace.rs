//! A code object back into the file that it came from.

use super::interface::{Change, Interface, Objection};
use crate::inspect::{Payload, each_entry};
use crate::{Diagnostic, Error, LinkInput};
use gcn_container::{Format, Part, Rope};
use gcn_object::{DEFAULT_UNPACK_LIMIT, Header};
use gcn_options::{OptionError, Options};
use std::cmp::Reverse;
use std::io;

/// How many choices a message describes. It gives only the index of the others.
const SHOWN: usize = 8;

/// Which code object to replace, and what may change.
#[derive(Clone, Debug, Default, Options)]
#[option(of = Replace)]
#[non_exhaustive]
pub struct ReplaceOptions {
    /// The code object to replace, by its index in the list of `gcn-objdump`. Without it, the new one's target and
    /// kernels choose.
    #[option(c = 118)]
    pub index: Option<usize>,
    /// The most bytes that a compressed bundle or section may unpack to. Without it, 4 GiB.
    #[option(c = 122)]
    pub max_unpacked_size: Option<u64>,
    /// The refusals to lift, as for `gcn-ld --allow`: names such as `workgroup-limit`, or `all`.
    #[option(c = 13, c_name = "GCN_ALLOW_CHANGE")]
    pub allow: Vec<String>,
}

impl ReplaceOptions {
    /// Fails if a name in `allow` is not known.
    pub fn validate(&self) -> Result<(), OptionError> {
        let names = Change::ALL.map(Change::name);
        match self.allow.iter().find(|name| *name != "all" && !names.contains(&name.as_str())) {
            Some(name) => Err(OptionError::new(format_args!(
                "no refusal is called `{name}`; there are {} and all",
                names.join(", ")
            ))),
            None => Ok(()),
        }
    }

    fn allows(&self, change: Change) -> bool {
        self.allow.iter().any(|name| name == "all" || name == change.name())
    }
}

/// A container with one code object exchanged. It borrows all that has not changed, so it takes little memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replaced<'a> {
    /// The index of the code object that was replaced.
    pub index: usize,
    file: Rope<'a>,
}

impl Replaced<'_> {
    /// The new file.
    pub fn to_vec(&self) -> Vec<u8> {
        self.file.to_vec()
    }

    /// Writes the new file without a copy of it in memory.
    pub fn write_to(&self, out: &mut dyn io::Write) -> io::Result<()> {
        self.file.write_to(out)
    }
}

/// Puts a code object in the place of one in a bundle, an archive, a kpack archive or a host file, as
/// `gcn-ld --replace-in` does. It must serve the unchanged host: it needs the old one's kernels, with their arguments
/// and their launches, its variables and its version. [`ReplaceOptions::allow`] lifts each of these.
///
/// ```
/// # use gcn_toolchain::*;
/// let options = AssembleOptions::for_target("gfx942");
/// let (old, new) = (build("s_endpgm", &options)?.bytes, build("s_nop 7\ns_endpgm", &options)?.bytes);
/// let shipped = bundle(&[LinkInput::new("old", &old)], &BundleOptions::default())?.bytes;
///
/// let (file, patch) = (LinkInput::new("shipped", &shipped), LinkInput::new("new", &new));
/// let patched = replace_in(file, patch, &ReplaceOptions::default())?.to_vec();
/// assert_eq!(inspect(&patched)?[0].bytes, new);
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn replace_in<'a>(
    file: LinkInput<'a>,
    new: LinkInput<'a>,
    options: &ReplaceOptions,
) -> Result<Replaced<'a>, Error> {
    options.validate()?;
    let within = |input: LinkInput<'a>| move |error: Error| error.in_file(input.name);
    let interface = Interface::of(new.bytes).map_err(within(new))?;
    let limit = options.max_unpacked_size.unwrap_or(DEFAULT_UNPACK_LIMIT);
    let choice = choose(file.bytes, &interface, options.index, limit).map_err(within(file))?;
    let mut diagnostics = Vec::new();
    for Objection { change, reason } in choice.objections.iter().filter(|it| !options.allows(it.change)) {
        let message = format!("it cannot replace code object {} of {}: {reason}", choice.index, file.name);
        let hint = format!("if the host is ready for that, pass `--allow {}`", change.name());
        diagnostics.push(Diagnostic::error(message).with_hint(hint).under(change.name()));
    }
    if !diagnostics.is_empty() {
        return Err(within(new)(Error { diagnostics }));
    }
    let replaced = gcn_container::replace(file.bytes, &choice.part, choice.position, new.bytes, limit);
    Ok(Replaced { index: choice.index, file: replaced.map_err(Error::one).map_err(within(file))? })
}

struct Choice<'a> {
    index: usize,
    part: Part<'a>,
    position: usize,
    /// Its line in a list of choices.
    label: String,
    objections: Vec<Objection>,
}

/// The entry that is most like the new code object. One that it only partly covers can win, and is then refused: a
/// code object that has lost a kernel must not land on a smaller one.
fn choose<'a>(file: &'a [u8], new: &Interface, wanted: Option<usize>, limit: u64) -> Result<Choice<'a>, Error> {
    if Format::of(file) == Some(Format::CodeObject) {
        return Err(Error::one("this is a code object by itself; use the new one in its place"));
    }
    let mut best = Vec::new();
    let mut best_likeness = None;
    let mut count = 0;
    let mut has_target = false;
    each_entry(file, limit, |Payload { index, part, position, bytes }| {
        count += 1;
        let may_fit = || {
            let stated = Header::parse(bytes).map(|header| header.version().and(header.target()));
            stated.is_ok_and(|target| target.is_none_or(|target| new.covers(target)))
        };
        if !wanted.map_or_else(may_fit, |wanted| wanted == index) {
            return Ok(());
        }
        let old = Interface::of(bytes)
            .map_err(|error| Error::one(format_args!("code object {index}: {}", error.diagnostics[0].message)))?;
        let shared = old.kernels.keys().filter(|name| new.kernels.contains_key(*name)).count();
        has_target |= new.covers(old.target);
        let is_related = new.covers(old.target) && (shared > 0 || old.kernels.is_empty() && new.kernels.is_empty());
        let likeness = Some((shared, Reverse(old.kernels.len() - shared), old.target == new.target));
        if wanted.is_some() || is_related && likeness >= best_likeness {
            if std::mem::replace(&mut best_likeness, likeness) != likeness {
                best.clear();
            }
            let member = part.member.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
            let label = format!("{index} ({}, {} bytes{member})", old.target, bytes.len());
            best.push(Choice { index, part: part.clone(), position, label, objections: new.objections(&old) });
        }
        Ok(())
    })?;
    let (message, hint) = match (best.len(), wanted) {
        (1, _) => return Ok(best.remove(0)),
        _ if count == 0 => return Err(Error::one("the file holds no AMD GPU code objects")),
        (0, Some(index)) => {
            (format!("there is no code object {index}; the last is {}", count - 1), "`gcn-objdump --list` shows them")
        }
        (0, None) if has_target => (
            format!("no code object for {} has any of the new one's kernels", new.target),
            "`gcn-objdump --kernels` shows theirs",
        ),
        (0, None) => (format!("no code object is for {}", new.target), "`gcn-objdump --list` shows their targets"),
        (count, _) => {
            let label = |(number, choice): (usize, &Choice)| {
                if number < SHOWN { choice.label.clone() } else { choice.index.to_string() }
            };
            let labels: Vec<_> = best.iter().enumerate().map(label).collect();
            (
                format!("{count} code objects have this target and these kernels: {}", labels.join(", ")),
                "choose one with --index",
            )
        }
    };
    Err(Error { diagnostics: vec![Diagnostic::error(message).with_hint(hint.to_owned())] })
}
