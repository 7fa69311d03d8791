//! Which sections the source has, and the directives that open them.

use super::names::{Names, quoted, spelled};
use super::{Writer, is_kept, statement};
use crate::code_object::CodeObject;
use foldhash::HashMap;
use gcn_flow::Address;
use gcn_object::{CodeObjectVersion, Group, Section, SectionFlags as Flags, SectionId, SectionKind as Kind};

const LAYOUT_SECTION: &str = ".section .gcn.layout, \"e\", @progbits";

impl Writer<'_> {
    /// Entry offsets and PC-relative literals span sections, and the options of the first link decided how far.
    pub(super) fn layout(&mut self) {
        let owner = self.owner;
        let is_placed =
            |it: &&Section| it.is_loaded() && it.kind != Kind::NOTE && (is_kept(owner, it) || it.kind == Kind::DYNAMIC);
        let mut placed: Vec<_> = owner.object.sections.iter().filter(is_placed).collect();
        if !owner.is_linked() {
            return;
        } else if owner.version == Some(CodeObjectVersion::V1) || placed.len() < 2 {
            self.blank_line();
            return statement!(self, "; This tells gcn-ld that it rebuilds a file.\n\t{LAYOUT_SECTION}");
        }
        let hash_tables: Vec<_> =
            owner.object.sections.iter().filter(|it| matches!(it.kind, Kind::HASH | Kind::GNU_HASH)).collect();
        if let [only] = hash_tables[..] {
            placed.push(only);
        }
        placed.sort_by_key(|section| section.address);
        self.blank_line();
        statement!(
            self,
            "; The old addresses. gcn-ld keeps the distances between them for as long as the sections fit."
        );
        statement!(self, "{LAYOUT_SECTION}");
        for section in placed {
            statement!(self, ".quad {:#x}\n\t.asciz {}", section.address, quoted(&section.name));
        }
    }
}

/// The sections of code object v1 that have a directive of their own name.
const HSA_DIRECTIVES: [&str; 4] =
    [".hsatext", ".hsadata_global_agent", ".hsadata_global_program", ".hsarodata_readonly_agent"];

pub(super) struct Headings<'c> {
    owner: &'c CodeObject<'c>,
    names: &'c Names<'c>,
    groups: HashMap<SectionId, &'c Group>,
    first_of_name: HashMap<&'c [u8], SectionId>,
}

impl<'c> Headings<'c> {
    pub fn new(owner: &'c CodeObject<'c>, names: &'c Names<'c>) -> Headings<'c> {
        let groups = owner.object.groups.iter().flat_map(|group| group.members.iter().map(move |&id| (id, group)));
        let mut first_of_name = HashMap::default();
        for (id, section) in owner.object.sections_with_ids().filter(|(_, it)| !it.flags.contains(Flags::GROUP)) {
            first_of_name.entry(&*section.name).or_insert(id);
        }
        Headings { owner, names, groups: groups.collect(), first_of_name }
    }

    pub fn directive(&self, id: SectionId) -> String {
        let section = self.owner.object.section(id);
        let is_first = self.first_of_name.get(&*section.name) == Some(&id);
        let name = spelled(&section.name);
        let is_v1 = self.owner.version == Some(CodeObjectVersion::V1);
        // The assembler starts with a `.text` whose flags and type cannot change. In v1 it becomes `.hsatext`.
        let is_opening_name = name == ".text";
        let is_plain_code = section.kind == Kind::PROGBITS && section.flags == Flags::ALLOC | Flags::EXECUTE;
        let is_usual = match Section::hsa(&section.name) {
            Some(usual) => is_v1 && HSA_DIRECTIVES.contains(&&*name) && usual.flags == section.flags,
            None => !is_v1 && is_opening_name && is_plain_code,
        };
        if is_first && is_usual {
            return name;
        }

        let group = self.groups.get(&id);
        let leader = section.link.and_then(|link| self.leader(link));
        let mut flags = section.flags;
        // Merging a linked section again would move what is in it.
        if self.owner.is_linked() {
            flags.remove(Flags::MERGE | Flags::STRINGS);
        }
        flags.set(Flags::GROUP, group.is_some());
        flags.set(Flags::LINK_ORDER, flags.contains(Flags::LINK_ORDER) && leader.is_some());
        let letters: Vec<_> =
            Flags::LETTERS.iter().filter(|(_, flag)| flags.contains(*flag)).map(|it| char::from(it.0)).collect();
        let has_letters = letters.len() == flags.bits().count_ones() as usize;
        let spelled_flags = if has_letters { letters.into_iter().collect() } else { format!("{:#x}", flags.bits()) };
        let kind = Kind::NAMES.iter().find(|it| it.1 == section.kind);
        let kind = kind.map_or_else(|| format!("{:#x}", section.kind.0), |it| it.0.to_owned());

        let mut arguments = vec![name, format!("\"{spelled_flags}\""), format!("@{kind}")];
        if flags.contains(Flags::MERGE) {
            arguments.push(section.entry_size.to_string());
        }
        if flags.contains(Flags::LINK_ORDER)
            && let Some(leader) = leader
        {
            arguments.push(leader.to_owned());
        }
        if let Some(group) = group {
            arguments.push(spelled(self.owner.object.name_of(self.owner.object.symbol(group.signature))));
            if group.comdat {
                arguments.push("comdat".to_owned());
            }
        } else if !is_first || is_opening_name {
            arguments.push(format!("unique, {}", id.0));
        }
        format!(".section {}", arguments.join(", "))
    }

    /// A symbol through which to name a section.
    fn leader(&self, section: SectionId) -> Option<&str> {
        let labels = self.owner.labels_between(Address::new(section, 0), Address { section, offset: u64::MAX });
        labels.iter().find_map(|label| self.names.symbol(label.symbol))
    }
}
