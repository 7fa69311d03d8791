//! Within each crate, modules depend on each other one way. Only a parent and its own children may use each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use syn::visit::Visit;

/// The names from the root of a crate down.
type Name = Vec<String>;

#[derive(Default)]
struct Module {
    /// What each name that `use` brings in stands for, as written.
    imports: BTreeMap<String, Name>,
    /// Every path in it, as written.
    paths: Vec<Name>,
    /// Modules that are declared here and have a file of their own, from this one down.
    declared: Vec<Name>,
    /// The modules without a file that the visit is in.
    within: Name,
}

impl Module {
    fn import(&mut self, mut path: Name, tree: &syn::UseTree) {
        let (name, alias) = match tree {
            syn::UseTree::Path(step) => return self.import([path, vec![step.ident.to_string()]].concat(), &step.tree),
            syn::UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(path.clone(), tree)),
            syn::UseTree::Glob(_) => return self.paths.push(path),
            syn::UseTree::Name(it) => (&it.ident, &it.ident),
            syn::UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        path.extend((name != "self").then(|| name.to_string()));
        let alias = if alias == "self" { path[path.len() - 1].clone() } else { alias.to_string() };
        // A module without a file has names of its own, which may come from this one.
        if self.within.is_empty() {
            self.imports.insert(alias, path.clone());
        }
        self.paths.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(Name::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.within.push(item.ident.to_string());
        match &item.content {
            None => self.declared.push(self.within.clone()),
            Some(_) if item.ident == "tests" => {}
            Some(_) => syn::visit::visit_item_mod(self, item),
        }
        self.within.pop();
    }
}

struct Crate(BTreeMap<Name, Module>);

impl Crate {
    fn read(root: &Path, source_of: &dyn Fn(&Path) -> Option<String>) -> Crate {
        let (mut modules, mut due) = (BTreeMap::new(), vec![Name::new()]);
        while let Some(name) = due.pop() {
            let stem = root.with_file_name(name.join("/"));
            let files =
                if name.is_empty() { vec![root.into()] } else { vec![stem.with_extension("rs"), stem.join("mod.rs")] };
            let mut module = Module::default();
            if let Some(source) = files.iter().find_map(|file| source_of(file)) {
                module.visit_file(&syn::parse_file(&source).unwrap());
            }
            for child in &module.declared {
                (1..child.len())
                    .for_each(|depth| drop(modules.insert([&name, &child[..depth]].concat(), Module::default())));
                due.push([&name[..], child].concat());
            }
            modules.insert(name, module);
        }
        Crate(modules)
    }

    /// The module that defines what `path` names when it is written in `from`. `None` outside the crate.
    fn home(&self, from: &Name, path: &[String]) -> Option<Name> {
        let mut at = from.clone();
        for (index, step) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(step)].concat();
            match (step.as_str(), self.0[&at].imports.get(step)) {
                ("crate", _) => at.clear(),
                ("super", _) => drop(at.pop()),
                ("self", _) => {}
                _ if self.0.contains_key(&child) => at = child,
                (_, Some(import)) if import[0] != *step => {
                    return self.home(&at, &[import, &path[index + 1..]].concat());
                }
                _ => return (index > 0).then_some(at),
            }
        }
        Some(at)
    }

    /// Siblings that use each other, with all that lies below each taken as one.
    fn circles(&self) -> Vec<String> {
        let mut uses: BTreeMap<Name, BTreeSet<Name>> = BTreeMap::new();
        for (from, module) in &self.0 {
            for to in module.paths.iter().filter_map(|path| self.home(from, path)) {
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                if shared < from.len().min(to.len()) {
                    uses.entry(from[..=shared].to_vec()).or_default().insert(to[..=shared].to_vec());
                }
            }
        }
        // What uses nothing that is left, or is used by nothing that is left, is on no circle.
        while let Some(free) = uses.iter().find(|(name, used)| {
            !used.iter().any(|it| uses.contains_key(it)) || !uses.values().any(|others| others.contains(*name))
        }) {
            uses.remove(&free.0.clone());
        }
        let edges = uses.iter().flat_map(|(from, used)| used.iter().map(move |to| (from, to)));
        edges
            .filter(|(_, to)| uses.contains_key(*to))
            .map(|(from, to)| format!("{} -> {}", from.join("::"), to.join("::")))
            .collect()
    }
}

#[test]
fn a_circle_is_seen_through_folders_and_exports() {
    let circles = |inner: &str| {
        let files = [
            ("lib.rs", "mod a; mod b; pub use a::A;"),
            ("a.rs", "pub struct A(crate::b::B);"),
            ("b/mod.rs", "mod inner; pub use inner::B;"),
            ("b/inner.rs", inner),
        ];
        let source_of = |path: &Path| files.iter().find(|file| path == Path::new(file.0)).map(|file| file.1.to_owned());
        Crate::read(Path::new("lib.rs"), &source_of).circles()
    };
    assert_eq!(circles("use crate::A; pub struct B;"), ["a -> b", "b -> a"]);
    assert_eq!(circles("use super::*; pub struct B;"), [""; 0]);
}

#[test]
fn no_crate_has_a_circle_of_modules() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let entries = |folder| std::fs::read_dir(checkout.join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let crates = entries("crates").chain([checkout.join("tools")]);
    let libraries = crates.flat_map(|it| ["src/lib.rs", "src/main.rs", "build/main.rs"].map(|root| it.join(root)));
    let programs = entries("tools/src/bin").map(|it| it.join("main.rs"));
    let roots: Vec<PathBuf> = libraries.chain(programs).filter(|root| root.exists()).collect();
    assert!(roots.len() > 15);
    let circles = |root: &PathBuf| {
        let found = Crate::read(root, &|path| std::fs::read_to_string(path).ok()).circles();
        (!found.is_empty()).then(|| format!("{}:\n  {}\n", root.display(), found.join("\n  ")))
    };
    let report: String = roots.iter().filter_map(circles).collect();
    assert!(report.is_empty(), "{report}");
}
