//! Two files of any kind: which of their code objects belong together, and what differs in each pair.

use super::json::SCHEMA_VERSION;
use super::members::Member;
use super::{Event, Inspector};
use crate::code_object::CodeObject;
use crate::compare::Comparison;
use crate::error::{Error, Result};
use crate::text::put;
use gcn_isa::TargetId;
use gcn_threads::{map_in_order, threads_for};
use serde::Serialize;
use serde_json::{Value, json};
use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io::Write;

/// A kernel that is in more code objects than this says little about any of them, and would make pairing slow.
const MOST_HOMES: usize = 256;

struct Side<'a> {
    index: usize,
    title: String,
    target: Option<TargetId>,
    bytes: Cow<'a, [u8]>,
    is_code: bool,
}

type Pair<'s> = [Option<&'s Side<'s>>; 2];

#[derive(Serialize)]
struct DiffEntry {
    old: Value,
    new: Value,
    #[serde(flatten)]
    comparison: Comparison,
}

impl<'a> Inspector<'a> {
    fn sides(&self) -> Result<Vec<Side<'a>>> {
        self.collect_selected(|member: &Member| Side {
            index: member.index,
            title: self.title(member),
            target: member.target,
            bytes: match member.offset {
                Some(offset) => self.file[offset as usize..][..member.bytes.len()].into(),
                None => member.bytes.to_vec().into(),
            },
            is_code: member.is_code,
        })
    }

    fn open_side<'s>(&self, side: &'s Side) -> Result<Option<CodeObject<'s>>> {
        let open = if self.options.raw { CodeObject::from_machine_code } else { CodeObject::open };
        if !side.is_code {
            return Ok(None);
        }
        open(&side.bytes, &self.options.target).map(Some)
    }

    /// Writes what differs from this file to `new`, which has the same options and observer.
    pub fn diff(&self, new: &Inspector, out: &mut dyn Write) -> Result<()> {
        let fail = |object: &str, error| match error {
            Error::Input(message) => {
                (self.observer)(Event::Error { object: object.into(), message });
                Ok(())
            }
            error => Err(error),
        };
        let (before, after) = match (self.sides(), new.sides()) {
            (Ok(before), Ok(after)) => (before, after),
            (before, after) => {
                return [(self.name, before.err()), (new.name, after.err())]
                    .into_iter()
                    .try_for_each(|(name, error)| error.map_or(Ok(()), |it| fail(name, it)));
            }
        };
        let mut pairs = self.pair(&before, &after);
        // One code object against a container is a question about that one.
        pairs.retain(|[old, now]| (old.is_some() || self.is_container()) && (now.is_some() || new.is_container()));
        let compare = |pair: &Pair| {
            let [old, new] = pair.map(|side| {
                side.map_or(Ok(None), |side| self.open_side(side).map_err(|error| (side.title.clone(), error)))
            });
            let title = || pair.iter().flatten().map(|side| &*side.title).collect::<Vec<_>>().join(" or ");
            Comparison::of(old?.as_ref(), new?.as_ref(), self.options).map_err(|error| (title(), error))
        };
        let mut entries = Vec::new();
        let size = pairs.iter().flatten().flatten().map(|side| side.bytes.len()).sum();
        map_in_order(&pairs, threads_for(size, self.options.threads), compare, |pair, comparison| {
            let comparison = match comparison {
                Ok(it) if it.is_empty() && pair.iter().all(|side| side.is_some_and(|side| side.is_code)) => {
                    return Ok(());
                }
                Ok(it) => it,
                Err((title, error)) => return fail(&title, error),
            };
            (self.observer)(Event::Findings);
            if self.options.json {
                let [old, new] = pair.map(|side| {
                    side.map(|it| json!({"index": it.index, "target": it.target.map(|id| id.to_string())})).into()
                });
                entries.push(DiffEntry { old, new, comparison });
                return Ok(());
            }
            let [old, new] = pair.map(|side| side.map_or("(none)", |side| &side.title));
            let mut text = Vec::new();
            put!(&mut text, "--- {old}\n+++ {new}\n");
            comparison.write(self.options.demangle, &mut text);
            Ok(out.write_all(&text)?)
        })?;
        if self.options.json {
            let document = json!({"schema_version": SCHEMA_VERSION, "old_file": self.name, "new_file": new.name, "code_objects": entries});
            writeln!(out, "{document}")?;
        }
        Ok(())
    }

    /// Equal code objects cancel out. Of the others, those of one target pair up by the kernels that they share.
    fn pair<'s>(&self, before: &'s [Side], after: &'s [Side]) -> Vec<Pair<'s>> {
        if let ([old], [new]) = (before, after) {
            return vec![[Some(old), Some(new)]];
        }
        // Hashing reads every byte, and most sizes are unique.
        let key = |side: &'s Side| {
            (side.bytes.len(), &side.bytes[side.bytes.len() / 2..][..(side.bytes.len() / 2).min(4096)])
        };
        let mut alike = HashMap::<_, VecDeque<usize>>::new();
        for (position, side) in after.iter().enumerate() {
            alike.entry(key(side)).or_default().push_back(position);
        }
        let mut is_left = vec![true; after.len()];
        let mut by_target = BTreeMap::<_, [Vec<&Side>; 2]>::new();
        let target = |side: &Side| side.target.map(|id| id.to_string());
        for old in before {
            let candidates = alike.entry(key(old)).or_default();
            match candidates
                .iter()
                .take(MOST_HOMES)
                .position(|&it| after[it].bytes == old.bytes)
                .and_then(|at| candidates.remove(at))
            {
                Some(position) => is_left[position] = false,
                None => by_target.entry(target(old)).or_default()[0].push(old),
            }
        }
        for (new, _) in after.iter().zip(is_left).filter(|(_, is_left)| *is_left) {
            by_target.entry(target(new)).or_default()[1].push(new);
        }
        let mut pairs: Vec<_> = by_target.values().flat_map(|[old, new]| self.pair_by_kernels(old, new)).collect();
        pairs.sort_by_key(|[old, new]| (old.is_none(), old.or(*new).map(|side| side.index)));
        pairs
    }

    fn pair_by_kernels<'s>(&self, before: &[&'s Side], after: &[&'s Side]) -> Vec<Pair<'s>> {
        let kernels = |side: &Side| {
            let object = self.open_side(side).ok().flatten();
            object.iter().flat_map(|it| &it.kernels).map(|kernel| kernel.name.clone()).collect::<Vec<_>>()
        };
        let mut homes = HashMap::<_, Vec<usize>>::new();
        for (position, side) in after.iter().enumerate() {
            for name in kernels(side) {
                homes.entry(name).or_default().push(position);
            }
        }
        let mut shared = HashMap::<_, usize>::new();
        for (old, side) in before.iter().enumerate() {
            let all =
                kernels(side).into_iter().filter_map(|name| homes.get(&name)).filter(|homes| homes.len() <= MOST_HOMES);
            for &new in all.flatten() {
                *shared.entry((old, new)).or_default() += 1;
            }
        }
        let mut candidates: Vec<_> = shared.into_iter().collect();
        candidates.sort_by_key(|&(pair, count)| (Reverse(count), pair));
        let [mut old_left, mut new_left] =
            [before, after].map(|sides| sides.iter().copied().map(Some).collect::<Vec<_>>());
        let mut pairs = Vec::new();
        for ((old, new), _) in candidates {
            if old_left[old].is_some() && new_left[new].is_some() {
                pairs.push([old_left[old].take(), new_left[new].take()]);
            }
        }
        // What shares no kernel pairs up in order.
        let [mut old_left, mut new_left] = [old_left, new_left].map(|sides| sides.into_iter().flatten());
        pairs.extend(
            std::iter::repeat_with(|| [old_left.next(), new_left.next()])
                .take_while(|pair| pair.iter().any(Option::is_some)),
        );
        pairs
    }
}
