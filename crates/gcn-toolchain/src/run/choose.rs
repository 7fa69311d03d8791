//! Finds the one kernel that a name and a target mean, in a file of any kind.

use super::open;
use crate::inspect::{Payload, each_entry};
use crate::{Diagnostic, Error};
use gcn_container::Format;
use gcn_inspect::CodeObject;
use gcn_isa::{Setting, TargetId};
use gcn_object::{DEFAULT_UNPACK_LIMIT, Header, demangle};
use gcn_run::runtime::Module;
use std::collections::BTreeSet;

/// How many names a message lists.
const LISTED: usize = 8;

pub struct Choice {
    pub code_object: Vec<u8>,
    pub symbol: Vec<u8>,
}

/// How well code serves the target that is wanted. HIP takes the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Generic,
    Own,
}

#[derive(Default)]
struct Search<'s> {
    name: Option<&'s str>,
    target: Option<TargetId>,
    /// Whether the name is compared with the metadata's, which takes long to read, and nearly always has the symbol's.
    reads_metadata: bool,
    all_targets: BTreeSet<String>,
    /// Of the code objects that serve the target.
    all_symbols: BTreeSet<Vec<u8>>,
    /// Why a code object that serves the target cannot be run at all.
    refusal: Option<Error>,
    has_served: bool,
    /// The first of the best, and all that are as good.
    best: Option<(Fit, Choice)>,
    symbols: BTreeSet<Vec<u8>>,
    targets: BTreeSet<String>,
}

pub fn choose(file: &[u8], name: Option<&str>, target: Option<&str>) -> Result<Choice, Error> {
    if Format::of(file).is_none() {
        let error = Diagnostic::error("not a code object, an archive, an offload bundle or a host file");
        return Err(error.with_hint("if it is a source, build it first".to_owned()).into());
    }
    let target = target.map(str::parse).transpose().map_err(Error::one)?;
    let mut search = Search { name, target, ..Search::default() };
    each_entry(file, DEFAULT_UNPACK_LIMIT, |payload| search.visit(payload))?;
    if search.best.is_none() && !search.all_symbols.is_empty() {
        search.reads_metadata = true;
        each_entry(file, DEFAULT_UNPACK_LIMIT, |payload| search.visit(payload))?;
    }
    search.conclude()
}

impl Search<'_> {
    fn visit(&mut self, Payload { bytes, .. }: Payload) -> Result<(), Error> {
        if Format::of(bytes) != Some(Format::CodeObject) {
            return Ok(());
        }
        // The header nearly always says enough, so that the other targets' code is never touched.
        let id = match Header::parse(bytes).map_err(Error::one)? {
            header if header.version().is_some() => header.target(),
            _ => open(bytes)?.object.loader_target(),
        };
        let target = id.map_or("an unknown processor".to_owned(), |id| id.to_string());
        self.all_targets.insert(target.clone());
        let Some(fit) = fit(id, self.target) else { return Ok(()) };
        self.has_served = true;
        let opened = open(bytes)?;
        if let Err(refusal) = Module::check(&opened) {
            self.refusal = Some(refusal.into());
            return Ok(());
        }
        self.all_symbols.extend(opened.kernels.iter().map(|kernel| kernel.name.clone()));
        for symbol in self.matches(&opened) {
            if self.best.as_ref().is_none_or(|best| best.0 < fit) {
                self.best = Some((fit, Choice { code_object: bytes.to_vec(), symbol: symbol.to_vec() }));
                self.symbols.clear();
            }
            if self.best.as_ref().is_some_and(|best| best.0 == fit) {
                self.symbols.insert(symbol.to_vec());
                self.targets.insert(target.clone());
            }
        }
        Ok(())
    }

    fn matches<'o>(&self, opened: &'o CodeObject) -> Vec<&'o [u8]> {
        let all = opened.kernels.iter().map(|kernel| &kernel.name[..]);
        let Some(name) = self.name else {
            return all.filter(|symbol| !is_constructor_or_destructor(symbol)).collect();
        };
        if self.reads_metadata {
            let notes = opened.metadata();
            let named = notes.iter().flat_map(|note| note.kernels()).filter(|entry| entry.name() == Some(name));
            let symbols: Vec<_> =
                named.filter_map(|entry| Some(entry.symbol()?.strip_suffix(".kd")?.as_bytes())).collect();
            return all.filter(|symbol| symbols.contains(symbol)).collect();
        }
        if let Some(exact) = all.clone().find(|&symbol| symbol == name.as_bytes()) {
            return vec![exact];
        }
        if name.starts_with("_Z") {
            return Vec::new();
        }
        let wanted = Some(without_spaces(name.into()));
        let readings: [fn(&[u8]) -> _; 3] = [demangle::briefly, demangle::fully, without_return_type];
        all.filter(|symbol| readings.iter().any(|read| read(symbol).map(without_spaces) == wanted)).collect()
    }

    fn conclude(self) -> Result<Choice, Error> {
        let refuse = |message: String, hint: String| Err(Diagnostic::error(message).with_hint(hint).into());
        let targets = |all: BTreeSet<String>| all.into_iter().collect::<Vec<_>>().join(", ");
        match (self.best, self.name) {
            (Some(_), _) if self.target.is_none() && self.targets.len() > 1 => {
                refuse(format!("the file has code for {}", targets(self.targets)), "choose with `--target`".to_owned())
            }
            (Some((_, choice)), _) if self.symbols.len() == 1 => Ok(choice),
            (Some(_), Some(name)) => {
                let message = format!("{} kernels are called `{name}`", self.symbols.len());
                refuse(message, format!("give the whole name of one: {}", list(&self.symbols)))
            }
            (Some(_), None) => {
                let message = format!("the file has {} kernels", self.symbols.len());
                refuse(message, format!("name one with `--kernel`: {}", list(&self.symbols)))
            }
            (None, _) if self.all_targets.is_empty() => Err(Error::one("the file holds no AMD GPU code objects")),
            (None, _) if let (Some(target), false) = (self.target, self.has_served) => {
                refuse(format!("the file has no code for {target}"), format!("it has {}", targets(self.all_targets)))
            }
            (None, _) if let Some(refusal) = self.refusal => Err(refusal),
            (None, Some(name)) if !self.all_symbols.is_empty() => {
                refuse(format!("there is no kernel `{name}`"), advice(name, &self.all_symbols))
            }
            (None, _) => refuse(
                "the file has no kernel".to_owned(),
                "a kernel needs a descriptor, which `.gcn_kernel` and `.amdhsa_kernel` make".to_owned(),
            ),
        }
    }
}

/// A feature counts only if both name it.
fn fit(code: Option<TargetId>, wanted: Option<TargetId>) -> Option<Fit> {
    let Some(wanted) = wanted else { return Some(Fit::Own) };
    let code = code?;
    let clash = |settings: [Setting; 2]| matches!(settings, [Setting::On, Setting::Off] | [Setting::Off, Setting::On]);
    if clash([code.xnack, wanted.xnack]) || clash([code.sramecc, wanted.sramecc]) {
        return None;
    }
    if code.processor == wanted.processor {
        return Some(Fit::Own);
    }
    let is_generic = code.processor.generic_version().is_some();
    (is_generic && code.processor.triple_version().admits(wanted.processor)).then_some(Fit::Generic)
}

/// The kernels that compilers add for global objects.
fn is_constructor_or_destructor(symbol: &[u8]) -> bool {
    symbol == b"amdgcn.device.init" || symbol == b"amdgcn.device.fini"
}

/// Only a template's name has one, and a kernel's is always `void`.
fn without_return_type(symbol: &[u8]) -> Option<Vec<u8>> {
    Some(demangle::fully(symbol)?.strip_prefix(b"void ")?.to_vec())
}

/// Demanglers differ in where they put them.
fn without_spaces(mut name: Vec<u8>) -> Vec<u8> {
    name.retain(|&byte| byte != b' ');
    name
}

fn readable(symbol: &[u8], read: fn(&[u8]) -> Option<Vec<u8>>) -> String {
    String::from_utf8_lossy(read(symbol).as_deref().unwrap_or(symbol)).into_owned()
}

fn list(symbols: &BTreeSet<Vec<u8>>) -> String {
    let names = symbols.iter().take(LISTED).map(|symbol| format!("`{}`", readable(symbol, demangle::fully)));
    let names = names.collect::<Vec<_>>().join(", ");
    match symbols.len().saturating_sub(LISTED) {
        0 => names,
        more => format!("{names} and {more} more, which `gcn-objdump --kernels` lists"),
    }
}

fn advice(name: &str, symbols: &BTreeSet<Vec<u8>>) -> String {
    let names: Vec<_> = symbols.iter().map(|symbol| readable(symbol, demangle::briefly)).collect();
    if let Some(close) = gcn_isa::closest(name, names.iter().map(String::as_str)) {
        return format!("did you mean `{close}`?");
    }
    let containing = symbols.iter().zip(&names).filter(|(_, readable)| readable.contains(name));
    let containing: BTreeSet<_> = containing.map(|(symbol, _)| symbol.clone()).collect();
    if containing.is_empty() {
        return format!("the file has {}", list(symbols));
    }
    format!("the kernels with that in their names are {}", list(&containing))
}
