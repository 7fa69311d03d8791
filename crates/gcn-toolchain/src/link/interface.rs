//! What a host program relies on in a code object, and the changes that would break it.

use crate::inspect::describe;
use crate::{Argument, CodeObject, Error, Kernel};
use gcn_container::Format;
use gcn_hsa::metadata::{self, Figure, Value};
use gcn_hsa::resources::Demand;
use gcn_inspect::TargetOptions;
use gcn_isa::{Setting, TargetId};
use gcn_object::{Object, SectionFlags, Symbol, SymbolKind};
use std::collections::{BTreeMap, HashMap};

/// A kind of change that breaks a host which stays as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Target,
    Linking,
    Version,
    Kernel,
    Arguments,
    Variable,
    WorkgroupLimit,
    RequiredSize,
    UniformWorkgroups,
    ClusterSize,
    KernelKind,
    StaticLds,
}

impl Change {
    pub const ALL: [Change; 12] = [
        Change::Target,
        Change::Linking,
        Change::Version,
        Change::Kernel,
        Change::Arguments,
        Change::Variable,
        Change::WorkgroupLimit,
        Change::RequiredSize,
        Change::UniformWorkgroups,
        Change::ClusterSize,
        Change::KernelKind,
        Change::StaticLds,
    ];

    /// As `--allow` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Change::Target => "target",
            Change::Linking => "linking",
            Change::Version => "code-object-version",
            Change::Kernel => "missing-kernel",
            Change::Arguments => "arguments",
            Change::Variable => "variable",
            Change::WorkgroupLimit => "workgroup-limit",
            Change::RequiredSize => "required-size",
            Change::UniformWorkgroups => "uniform-workgroups",
            Change::ClusterSize => "cluster-size",
            Change::KernelKind => "kernel-kind",
            Change::StaticLds => "static-lds",
        }
    }
}

/// Why one code object cannot stand in for another.
pub(super) struct Objection {
    pub change: Change,
    pub reason: String,
}

/// What a kernel's metadata says of the launches that it takes.
struct LaunchTerms {
    workgroup_limit: u64,
    required_size: Option<[u64; 3]>,
    needs_uniform_workgroups: bool,
    cluster_size: Vec<u64>,
    /// `init` and `fini` kernels are run by the runtime.
    kind: String,
    /// Of the arguments, where the source's types were kept.
    argument_types: Vec<Option<String>>,
    lds_bytes: u64,
    uses_dynamic_lds: bool,
}

impl LaunchTerms {
    /// `lds_bytes` is the descriptor's.
    fn of(kernel: metadata::Kernel, lds_bytes: u32) -> LaunchTerms {
        let entry = kernel.entry();
        let uniform = entry.get(".uniform_work_group_size");
        let cluster_size = entry.get(".cluster_dims").map(Value::items).unwrap_or_default();
        LaunchTerms {
            workgroup_limit: kernel.figure(Figure::MaxWorkgroupSize).unwrap_or(Demand::MAX_WORKGROUP_SIZE.into()),
            required_size: kernel.required_workgroup_size(),
            needs_uniform_workgroups: uniform.is_some_and(|it| it.as_u64() == Some(1) || *it == Value::Bool(true)),
            cluster_size: cluster_size.iter().filter_map(Value::as_u64).collect(),
            kind: entry.get(".kind").and_then(Value::as_str).unwrap_or("normal").to_owned(),
            argument_types: kernel.arguments().map(|it| it.type_name.map(str::to_owned)).collect(),
            lds_bytes: kernel.figure(Figure::LdsBytes).unwrap_or(0).max(lds_bytes.into()),
            uses_dynamic_lds: kernel.uses_dynamic_lds(),
        }
    }

    fn compare(&self, old: &LaunchTerms, name: &str, object: &mut impl FnMut(Change, String)) {
        if self.workgroup_limit < old.workgroup_limit {
            let reason = format!(
                "`{name}` took workgroups of up to {} work-items, and takes {}",
                old.workgroup_limit, self.workgroup_limit
            );
            object(Change::WorkgroupLimit, reason);
        }
        if self.required_size != old.required_size {
            let [old, new] = [old, self].map(|it| size_text(it.required_size.as_ref().map_or(&[], |size| size)));
            object(Change::RequiredSize, format!("the required workgroup size of `{name}` was {old}, and is {new}"));
        }
        if self.needs_uniform_workgroups && !old.needs_uniform_workgroups {
            object(
                Change::UniformWorkgroups,
                format!("`{name}` no longer takes a grid that ends in a partial workgroup"),
            );
        }
        if self.cluster_size != old.cluster_size {
            let [old, new] = [old, self].map(|it| size_text(&it.cluster_size));
            object(Change::ClusterSize, format!("the cluster size of `{name}` was {old}, and is {new}"));
        }
        for (index, types) in old.argument_types.iter().zip(&self.argument_types).enumerate() {
            if let (Some(old), Some(new)) = types
                && old != new
            {
                object(Change::Arguments, format!("argument {index} of `{name}` was `{old}`, and is `{new}`"));
            }
        }
        if self.kind != old.kind {
            object(Change::KernelKind, format!("the kind of `{name}` was {}, and is {}", old.kind, self.kind));
        }
        if old.uses_dynamic_lds && self.lds_bytes > old.lds_bytes {
            let reason = format!(
                "the static LDS of `{name}` has grown from {} to {} bytes, so what the launch adds may not fit",
                old.lds_bytes, self.lds_bytes
            );
            object(Change::StaticLds, reason);
        }
    }
}

fn size_text(size: &[u64]) -> String {
    if size.is_empty() { "open".to_owned() } else { format!("{size:?}") }
}

pub(super) struct Interface {
    pub target: TargetId,
    version: Option<u8>,
    is_linked: bool,
    pub kernels: BTreeMap<String, Kernel>,
    /// By the name in the metadata, which is how HIP finds a kernel.
    launches: BTreeMap<String, LaunchTerms>,
    /// Those that the host can ask for.
    variables: HashMap<String, Variable>,
}

#[derive(Clone, Copy)]
struct Variable {
    size: u64,
    is_writable: bool,
}

impl Interface {
    pub fn of(bytes: &[u8]) -> Result<Interface, Error> {
        if Format::of(bytes) != Some(Format::CodeObject) {
            return Err(Error::one("this is not a code object"));
        }
        let CodeObject { version, is_linked, kernels, .. } = describe(bytes.into())?;
        let object = Object::parse_outline(bytes).map_err(Error::one)?;
        let dynamic = object.dynamic_symbols().map_err(Error::one)?;
        let exported = object.symbols.iter().chain(&dynamic).filter(|it| !it.is_local() && it.is_defined());
        // clang names a marker after each compilation, and no host asks for it.
        let variables = exported.filter(|it| {
            it.kind == SymbolKind::OBJECT && !it.is_kernel_descriptor() && !it.name.starts_with(b"__hip_cuid_")
        });
        let notes = gcn_inspect::CodeObject::open(bytes, &TargetOptions::default()).map_err(Error::one)?.metadata();
        let kernels: BTreeMap<_, _> = kernels.into_iter().map(|kernel| (kernel.name.clone(), kernel)).collect();
        let mut launches = BTreeMap::new();
        for entry in notes.iter().flat_map(|note| note.kernels()) {
            // An entry counts only if its symbol is a kernel's. In code object v2 that ends in `@kd`.
            let symbol = entry.symbol().or(entry.name()).unwrap_or_default();
            let kernel = kernels.get(symbol.strip_suffix(".kd").or(symbol.strip_suffix("@kd")).unwrap_or(symbol));
            if let (Some(name), Some(kernel)) = (entry.name(), kernel) {
                launches.insert(name.to_owned(), LaunchTerms::of(entry, kernel.lds_bytes));
            }
        }
        let variable = |symbol: &Symbol| {
            let is_writable = symbol.section().is_some_and(|id| object.section(id).flags.contains(SectionFlags::WRITE));
            (symbol.display_name().into(), Variable { size: symbol.size, is_writable })
        };
        Ok(Interface {
            version,
            launches,
            target: object.loader_target().ok_or_else(|| Error::one("the code object names no known processor"))?,
            is_linked,
            kernels,
            variables: variables.map(variable).collect(),
        })
    }

    /// Whether it runs wherever code for `old` does.
    pub fn covers(&self, old: TargetId) -> bool {
        let is_open = |setting| matches!(setting, Setting::Any | Setting::Unsupported);
        let features = [(self.target.xnack, old.xnack), (self.target.sramecc, old.sramecc)];
        self.target.processor == old.processor && features.iter().all(|&(new, old)| new == old || is_open(new))
    }

    /// Why it cannot stand in for `old`.
    pub fn objections(&self, old: &Interface) -> Vec<Objection> {
        let mut found = Vec::new();
        let mut object = |change, reason| found.push(Objection { change, reason });
        if !self.covers(old.target) {
            object(Change::Target, format!("it is for {}, and that one for {}", self.target, old.target));
        }
        if self.is_linked != old.is_linked {
            let reason = if old.is_linked { "it is not linked yet" } else { "it is linked, and that one is not" };
            object(Change::Linking, reason.into());
        }
        if self.version != old.version {
            let text =
                |version: Option<u8>| version.map_or("not for HSA".to_owned(), |it| format!("code object v{it}"));
            object(Change::Version, format!("it is {}, and that one is {}", text(self.version), text(old.version)));
        }
        for (name, kernel) in &old.kernels {
            let Some(new) = self.kernels.get(name) else {
                object(Change::Kernel, format!("it lacks the kernel `{name}`"));
                continue;
            };
            if let Some(change) = argument_change(kernel, new) {
                object(Change::Arguments, format!("the arguments of `{name}` have changed: {change}"));
            }
        }
        for (name, terms) in &old.launches {
            let is_reported = old.kernels.contains_key(name) && !self.kernels.contains_key(name);
            match self.launches.get(name) {
                Some(new) => new.compare(terms, name, &mut object),
                None if is_reported => {}
                None => object(Change::Kernel, format!("its metadata lacks the kernel `{name}`")),
            }
        }
        for (name, old) in old.variables.iter().collect::<BTreeMap<_, _>>() {
            match self.variables.get(name) {
                None => object(Change::Variable, format!("it lacks the variable `{name}`")),
                Some(new) if new.size < old.size => object(
                    Change::Variable,
                    format!("the variable `{name}` had {} bytes, and has {}", old.size, new.size),
                ),
                Some(new) if old.is_writable && !new.is_writable => {
                    object(Change::Variable, format!("the variable `{name}` is now read-only"))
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
