//! A code object back into the file that it came from.

use crate::inspect::{Entry, describe, each_entry};
use crate::{Argument, CodeObject, Diagnostic, Error, Kernel, LinkInput};
use gcn_container::{Format, Part, Rope};
use gcn_isa::{Setting, TargetId};
use gcn_object::{DEFAULT_UNPACK_LIMIT, Header, Object, SymbolKind};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io;

/// How many choices a message describes. It gives only the index of the others.
const SHOWN: usize = 8;

/// Which code object to replace.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReplaceOptions {
    /// Its index in the list of `gcn-objdump`. Without it, the new code object's target and kernels choose.
    pub index: Option<usize>,
    /// The most bytes that a compressed bundle may unpack to. Without it, 4 GiB.
    pub max_unpacked_size: Option<u64>,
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
/// `gcn-ld --replace-in` does. It must have the old one's kernels, with their arguments, and its variables.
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
    let within = |input: LinkInput<'a>| move |error: Error| error.in_file(input.name);
    let interface = Interface::of(new.bytes).map_err(within(new))?;
    let limit = options.max_unpacked_size.unwrap_or(DEFAULT_UNPACK_LIMIT);
    let choice = choose(file.bytes, &interface, options.index, limit).map_err(within(file))?;
    if !choice.objections.is_empty() {
        let heading = format!("it cannot replace code object {} of {}", choice.index, file.name);
        return Err(within(new)(Error::new(
            choice.objections.iter().map(|objection| format!("{heading}: {objection}")),
        )));
    }
    let replaced = gcn_container::replace(file.bytes, &choice.part, choice.position, new.bytes, limit);
    Ok(Replaced { index: choice.index, file: replaced.map_err(Error::one).map_err(within(file))? })
}

/// What a host program relies on in a code object.
struct Interface {
    target: TargetId,
    is_linked: bool,
    kernels: BTreeMap<String, Kernel>,
    /// The size of each variable that the host can ask for.
    variables: HashMap<String, u64>,
}

impl Interface {
    fn of(bytes: &[u8]) -> Result<Interface, Error> {
        if Format::of(bytes) != Some(Format::CodeObject) {
            return Err(Error::one("this is not a code object"));
        }
        let CodeObject { is_linked, kernels, .. } = describe(bytes.into())?;
        let object = Object::parse_outline(bytes).map_err(Error::one)?;
        let dynamic = object.dynamic_symbols().map_err(Error::one)?;
        let exported = object.symbols.iter().chain(&dynamic).filter(|it| !it.is_local() && it.is_defined());
        // clang names a marker after each compilation, and no host asks for it.
        let variables = exported.filter(|it| {
            it.kind == SymbolKind::OBJECT && !it.is_kernel_descriptor() && !it.name.starts_with(b"__hip_cuid_")
        });
        Ok(Interface {
            target: object.loader_target().ok_or_else(|| Error::one("the code object names no known processor"))?,
            is_linked,
            kernels: kernels.into_iter().map(|kernel| (kernel.name.clone(), kernel)).collect(),
            variables: variables.map(|symbol| (symbol.display_name().into(), symbol.size)).collect(),
        })
    }

    /// Whether it runs wherever code for `old` does.
    fn covers(&self, old: TargetId) -> bool {
        let is_open = |setting| matches!(setting, Setting::Any | Setting::Unsupported);
        let features = [(self.target.xnack, old.xnack), (self.target.sramecc, old.sramecc)];
        self.target.processor == old.processor && features.iter().all(|&(new, old)| new == old || is_open(new))
    }

    /// Why it cannot stand in for `old`.
    fn objections(&self, old: &Interface) -> Vec<String> {
        if !self.covers(old.target) {
            return vec![format!("it is for {}, and that one for {}", self.target, old.target)];
        } else if self.is_linked != old.is_linked {
            return vec![
                if old.is_linked { "it is not linked yet" } else { "it is linked, and that one is not" }.into(),
            ];
        }
        let mut found = Vec::new();
        for (name, kernel) in &old.kernels {
            match self.kernels.get(name) {
                None => found.push(format!("it lacks the kernel `{name}`")),
                Some(new) => found.extend(
                    argument_change(kernel, new).map(|it| format!("the arguments of `{name}` have changed: {it}")),
                ),
            }
        }
        for (name, &size) in old.variables.iter().collect::<BTreeMap<_, _>>() {
            match self.variables.get(name) {
                None => found.push(format!("it lacks the variable `{name}`")),
                Some(&new) if new < size => {
                    found.push(format!("the variable `{name}` had {size} bytes, and has {new}"))
                }
                Some(_) => {}
            }
        }
        found
    }
}

/// The runtime fills in hidden arguments by the new metadata, so only the host's own must stay.
fn argument_change(old: &Kernel, new: &Kernel) -> Option<String> {
    let is_hidden = |it: &&Argument| it.kind.as_deref().is_some_and(|kind| kind.to_lowercase().starts_with("hidden"));
    let describe = |it: &Argument| {
        format!("{} of {} bytes at offset {}", it.kind.as_deref().unwrap_or("a value"), it.size, it.offset)
    };
    let [(old_hidden, old_own), (new_hidden, new_own)] =
        [old, new].map(|it| it.arguments.iter().partition::<Vec<_>, _>(is_hidden));
    let mut pairs = old_own.iter().zip(&new_own).map(|(old, new)| (describe(old), describe(new))).enumerate();
    if let Some((index, (old, new))) = pairs.find(|(_, (old, new))| old != new) {
        Some(format!("argument {index} was {old}, and is {new}"))
    } else if old_own.len() != new_own.len() {
        Some(format!("there were {}, and are {}", old_own.len(), new_own.len()))
    } else if old_hidden == new_hidden && old.kernarg_bytes != new.kernarg_bytes {
        Some(format!("they took {} bytes, and take {}", old.kernarg_bytes, new.kernarg_bytes))
    } else {
        None
    }
}

struct Choice<'a> {
    index: usize,
    part: Part<'a>,
    position: usize,
    /// Its line in a list of choices.
    label: String,
    objections: Vec<String>,
}

/// The entry that is most like the new code object. One that it only partly covers can win, and is then refused: a
/// code object that has lost a kernel must not land on a smaller one.
fn choose<'a>(file: &'a [u8], new: &Interface, wanted: Option<usize>, limit: u64) -> Result<Choice<'a>, Error> {
    if Format::of(file) == Some(Format::CodeObject) {
        return Err(Error::one("this is a code object by itself; use the new one in its place"));
    }
    let (mut best, mut best_likeness, mut count, mut has_target) = (Vec::new(), None, 0, false);
    each_entry(file, limit, |Entry { index, part, position, bytes }| {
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
