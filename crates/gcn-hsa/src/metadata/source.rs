//! Metadata as a source writes it: the document, and what is doubtful about it.

use super::document::{KERNELS, KeyName, REQUIRED_SIZE, TARGET};
use super::node::{Content, Node};
use super::reader;
use super::{Figure, Format, Kernel, Metadata, MetadataError, legacy, schema};
use crate::resources::Demand;
use crate::{Error, Excess};
use gcn_isa::{Dialect, Processor, Setting, Target};
use gcn_object::Triple;

/// Why a document that is well formed may still be refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    DuplicateKey,
    /// An unknown key that is close to a known one.
    MisspelledKey,
    OtherTarget,
    HardwareLimit,
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub metadata: Metadata,
    pub flaws: Vec<(Flaw, MetadataError)>,
}

/// Reads the text of a metadata block. Without a target, nothing is compared with one.
pub fn read(yaml: &[u8], format: Format, target: Option<Target>) -> Result<Reading, Vec<MetadataError>> {
    let mut root = reader::read(yaml).map_err(|error| vec![error])?;
    // Up to LLVM 19, `True`, `yes`, `off` and the like were booleans under any key.
    if format == Format::Modern && target.is_some_and(|target| target.dialect <= Dialect::Llvm19) {
        root.tag_booleans();
    }
    let (value, misspelled) = if format == Format::Legacy { legacy::verify(&root) } else { schema::verify(&root) }?;
    let metadata = Metadata { root: value, format };
    let mut flaws: Vec<_> = misspelled.into_iter().map(|error| (Flaw::MisspelledKey, error)).collect();
    find_duplicates(&root, &mut |error| flaws.push((Flaw::DuplicateKey, error)));
    if let Some(target) = target {
        let at = |node: &Node, key: KeyName, error| {
            let value = key.path(format).iter().try_fold(node, |node, key| node.get(key));
            MetadataError { offset: value.unwrap_or(node).offset, error }
        };
        flaws.extend(metadata.other_target(target).map(|error| (Flaw::OtherTarget, at(&root, TARGET, error))));
        let entries = root.get(KERNELS.path(format)[0]).map_or(&[][..], Node::items);
        for (kernel, node) in metadata.kernels().zip(entries) {
            let excesses = kernel.keyed_excesses(target.processor());
            flaws.extend(excesses.map(|(key, error)| (Flaw::HardwareLimit, at(node, key, error))));
        }
    }
    flaws.sort_by_key(|(_, error)| error.offset);
    Ok(Reading { metadata, flaws })
}

fn find_duplicates(node: &Node, report: &mut impl FnMut(MetadataError)) {
    let Content::Map(entries) = &node.content else {
        return node.items().iter().for_each(|item| find_duplicates(item, report));
    };
    entries.iter().for_each(|(_, value)| find_duplicates(value, report));
    // Compilers write their keys in order.
    if entries.is_sorted_by(|a, b| a.0.text() < b.0.text()) {
        return;
    }
    let mut keys: Vec<_> = entries.iter().filter_map(|(key, _)| Some((key.text()?, key.offset))).collect();
    keys.sort_unstable();
    for pair in keys.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        let error = Error::new(format!("the key `{:.400}` is given twice", pair[1].0));
        report(MetadataError { offset: pair[1].1, error: error.with_hint("remove the one that is wrong") });
    }
}

impl Metadata {
    /// What is wrong if the document names a target that code for `target` cannot be.
    pub fn other_target(&self, target: Target) -> Option<Error> {
        let text = self.target()?;
        let differ = |a, b| matches!((a, b), (Setting::On, Setting::Off) | (Setting::Off, Setting::On));
        let agrees = Triple::with_target(text).is_ok_and(|(_, stated)| {
            let ours = target.id;
            stated.processor == ours.processor
                && !differ(stated.xnack, ours.xnack)
                && !differ(stated.sramecc, ours.sramecc)
        });
        let right = Triple::for_target(gcn_object::OsAbi::Hsa, target).name_with(target.id);
        let error = || Error::new(format!("the metadata is for `{text:.400}`, but the code is for {}", target.id));
        (!agrees).then(|| error().with_hint(gcn_isa::Hint::write(text, &right)))
    }
}

impl Kernel<'_> {
    fn keyed_excesses(self, processor: Processor) -> impl Iterator<Item = (KeyName, Error)> {
        let (items, lds) = (Demand::MAX_WORKGROUP_SIZE, processor.lds_bytes_per_workgroup());
        let required = self.required_workgroup_size().map(|size| size.into_iter().fold(1, u64::saturating_mul));
        let figure = |figure: Figure| (figure.key(), self.figure(figure));
        let limits = [
            (figure(Figure::MaxWorkgroupSize), items, "work-items in a workgroup"),
            ((REQUIRED_SIZE, required), items, "work-items in a workgroup"),
            (figure(Figure::LdsBytes), lds, "bytes of LDS"),
        ];
        let excess = move |((key, asked), most, unit)| {
            Some((key, Error::excess(Option::unwrap_or(asked, 0), most, unit, processor)?))
        };
        limits.into_iter().filter_map(excess)
    }

    /// What the entry asks for beyond what the processor has.
    pub fn excesses(self, processor: Processor) -> Vec<Excess> {
        let name = |key: KeyName| key.path(self.format()).last().copied().unwrap_or_default();
        self.keyed_excesses(processor).map(|(key, error)| Excess { field: name(key), error }).collect()
    }
}
