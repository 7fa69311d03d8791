//! Branches that cannot reach their targets. Each goes by a chain of `s_branch`, which needs no register.
//!
//! The links of chains stand in islands among the code, and a branch in front of each island leads over it.

use super::distances::Distances;
use super::{Editor, nop};
use crate::anchors::{Anchor, Anchors, address};
use crate::formula::Stage;
use crate::instruction::Record;
use crate::place::Place;
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::purpose::Purpose;
use crate::sections::{Field, Fixup, InsertionId, NOP, Sections};
use foldhash::HashMap;
use gcn_flow::Address;
use gcn_isa::{Argument, ExprId, Feature, Instruction, Name, Op};
use gcn_object::SectionId;
use std::collections::BTreeMap;
use std::ops::Range;

/// The bytes that a branch reaches, either way.
pub(super) const REACH: i64 = 128 << 10;

/// How far a link goes at most when it is made. The rest of its reach is for what is inserted later.
const STRIDE: u64 = 88 << 10;

/// How near its limit a branch that still reaches can be, and get a chain all the same.
const WIDEST_MARGIN: i64 = 32 << 10;

/// How far apart the places for islands are, where the code allows it.
const SPACING: u64 = 16 << 10;

/// No link is shorter, so none has the distance that gfx1010 gets wrong.
const SHORTEST: u64 = 1 << 10;

#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// Another link.
    Link(InsertionId),
    /// What follows an island's last link.
    After(InsertionId),
    /// The target of the branch at this point.
    Target(ExprId, Point),
}

pub(super) struct Link {
    pub section: SectionId,
    pub id: InsertionId,
    pub goal: Goal,
    pub place: Place,
}

impl Link {
    fn goal_offset(&self, program: &mut Program) -> i64 {
        match self.goal {
            Goal::Link(next) => program.sections.inserted_offset(self.section, next) as i64,
            Goal::After(last) => program.sections.inserted_offset(self.section, last) as i64 + 4,
            Goal::Target(formula, _) => target(program, formula, self.section).unwrap_or(i64::MAX),
        }
    }
}

#[derive(Default)]
pub(crate) struct Detours {
    pub(super) links: Vec<Link>,
    /// The first link of each branch that has a chain.
    pub(super) chains: HashMap<Point, InsertionId>,
    rounds: u32,
}

/// A branch and the offset of its target.
pub(crate) type FarBranch = (Fixup, u64);

fn target(program: &mut Program, formula: ExprId, section: SectionId) -> Option<i64> {
    let term = program.evaluate(formula, Stage::LaidOut).ok()?;
    program.local_offset(term, section)
}

impl Detours {
    /// The branches that need a chain and have none. Islands push further branches out of reach, so once there is one,
    /// each round takes those that are near their limit too.
    pub fn far_branches(&self, program: &mut Program) -> Vec<FarBranch> {
        let sizes: Vec<_> = program.sections.ids().map(|id| program.sections[id].size() as i64).collect();
        let mut measured = Vec::new();
        for index in 0..program.sections.fixups().len() {
            let &Fixup { field, point, value, .. } = &program.sections.fixups()[index];
            let size = sizes[point.section.index()];
            if field != Field::Branch || size < REACH || self.chains.contains_key(&point) {
                continue;
            }
            let Some(target) = target(program, value, point.section) else { continue };
            let distance = target.wrapping_sub(program.sections.byte_offset(point) as i64 + 4);
            if distance.unsigned_abs() >= (REACH - WIDEST_MARGIN) as u64
                && (0..=size).contains(&target)
                && distance % 4 == 0
            {
                measured.push((program.sections.fixups()[index].clone(), target as u64, distance));
            }
        }
        let is_beyond = |distance: i64, margin: i64| !(margin - REACH..REACH - margin).contains(&distance);
        let margin = if measured.iter().any(|it| is_beyond(it.2, 0)) {
            (((1 << (2 * self.rounds.min(8))) - 1) << 10).min(WIDEST_MARGIN)
        } else {
            0
        };
        measured.into_iter().filter(|it| is_beyond(it.2, margin)).map(|(fixup, target, _)| (fixup, target)).collect()
    }

    /// The offset that each branch with a chain goes to first.
    pub fn first_stops(&self, sections: &Sections) -> HashMap<Point, u64> {
        self.chains.iter().map(|(&point, &id)| (point, sections.inserted_offset(point.section, id))).collect()
    }

    /// Makes the chains. No island goes within one of `unbroken` or of the `distances`.
    pub fn route(
        &mut self,
        far: &[FarBranch],
        program: &mut Program,
        editor: &Editor,
        anchors: &Anchors,
        (distances, unbroken): (&Distances, Vec<Range<Address>>),
    ) -> std::result::Result<(), (Place, Problem)> {
        self.rounds += 1;
        let sites = sites(&program.sections, anchors, [unbroken, distances.rigid_spans(&program.sections)].concat());
        // For each site, the targets that its island leads to, each with a branch that goes there.
        let mut islands: BTreeMap<usize, BTreeMap<u64, &Fixup>> = BTreeMap::new();
        let (mut onward, mut starts) = (HashMap::default(), Vec::new());
        for (fixup, target) in far {
            let (section, mut from) = (fixup.point.section, None);
            let mut offset = program.sections.byte_offset(fixup.point);
            while offset.abs_diff(*target) > STRIDE {
                let site = next_site(&sites, section, offset, *target)
                    .ok_or_else(|| (fixup.place, no_room(offset.abs_diff(*target))))?;
                match from {
                    Some(from) => _ = onward.insert((from, *target), site),
                    None => starts.push((fixup.point, site, *target)),
                }
                // From a link that is there already, the rest of the way is known.
                if islands.entry(site).or_default().insert(*target, fixup).is_some() {
                    break;
                }
                (from, offset) = (Some(site), sites[site].0.offset);
            }
        }
        let mut ids = HashMap::default();
        for (&site, targets) in &islands {
            let place = targets.values().next().map(|fixup| fixup.place).unwrap_or_default();
            let links = self
                .add_island(program, editor, sites[site].1, targets.len(), place)
                .map_err(|problem| (place, problem))?;
            ids.extend(targets.keys().map(|&target| (site, target)).zip(links));
        }
        for (&site, targets) in &islands {
            for (&target, fixup) in targets {
                let goal = onward
                    .get(&(site, target))
                    .map_or(Goal::Target(fixup.value, fixup.point), |&next| Goal::Link(ids[&(next, target)]));
                self.links.push(Link {
                    section: fixup.point.section,
                    id: ids[&(site, target)],
                    goal,
                    place: fixup.place,
                });
            }
        }
        self.chains.extend(starts.into_iter().map(|(point, site, target)| (point, ids[&(site, target)])));
        Ok(())
    }

    fn add_island(
        &mut self,
        program: &mut Program,
        editor: &Editor,
        record: Record,
        count: usize,
        place: Place,
    ) -> Result<Vec<InsertionId>> {
        let has_faulty_branches = program.target.processor().is_some_and(|it| it.has(Feature::Branch3fBug));
        let branch = Instruction::build(editor.target, Op::SBranch, &[Argument::Integer(0)])?;
        let anchor = Anchor { record, inserted: None };
        let mut insert =
            |instruction| editor.insert(&mut program.sections, anchor, instruction, Purpose::in_words("a long branch"));
        if has_faulty_branches {
            // On these processors, a branch between an access to LDS and one to memory is a hazard.
            insert(Instruction::build(editor.target, Op::SWaitcntVscnt, &[Argument::Null, Argument::Integer(0)])?);
        }
        let over = insert(branch);
        let links: Vec<_> = (0..count).map(|_| insert(branch)).collect();
        let last = if has_faulty_branches && count == 0x3f { insert(nop(editor.target)?) } else { links[count - 1] };
        self.links.push(Link { section: record.point.section, id: over, goal: Goal::After(last), place });
        Ok(links)
    }

    /// The address of each branch and each link, with the offset that it leads to.
    pub(super) fn hops(&self, program: &mut Program) -> Vec<(Address, i64)> {
        let first_stops = self.first_stops(&program.sections);
        let mut hops = Vec::new();
        for index in 0..program.sections.fixups().len() {
            let &Fixup { field: Field::Branch, point, value, .. } = &program.sections.fixups()[index] else { continue };
            let from = Address { section: point.section, offset: program.sections.byte_offset(point) };
            let first_stop = first_stops.get(&point).map(|&offset| offset as i64);
            hops.extend(first_stop.or_else(|| target(program, value, point.section)).map(|to| (from, to)));
        }
        for link in &self.links {
            let from =
                Address { section: link.section, offset: program.sections.inserted_offset(link.section, link.id) };
            hops.push((from, link.goal_offset(program)));
        }
        hops
    }

    /// Gives every link its distance in the present layout.
    pub fn aim(&self, program: &mut Program) -> std::result::Result<(), (Place, Problem)> {
        for link @ &Link { section, id, place, .. } in &self.links {
            let end = program.sections.inserted_offset(section, id) as i64 + 4;
            let words = i16::try_from(link.goal_offset(program).saturating_sub(end) / 4);
            let branch = &mut program.sections[section].insertions.get_mut(id).instruction;
            let Some(aimed) = words.ok().and_then(|words| branch.with_field(Name::Simm16, (words as u16).into()))
            else {
                let message = "so much was inserted on the way of this branch that it cannot reach its target";
                return Err((place, Problem::whole(message)));
            };
            *branch = aimed;
        }
        Ok(())
    }
}

fn no_room(distance: u64) -> Problem {
    Problem::whole(format!(
        "the target is out of reach, and in the {distance} bytes on the way there is no code to put an `s_branch` in"
    ))
    .with_hint("compute the address with `s_getpc_b64`, and jump with `s_setpc_b64`")
}

/// The farthest site on the way from `offset` to `target` that one link reaches.
fn next_site(sites: &[(Address, Record)], section: SectionId, offset: u64, target: u64) -> Option<usize> {
    let count_below = |offset| sites.partition_point(|site| site.0 < Address { section, offset });
    if offset < target {
        (count_below(offset + SHORTEST)..count_below((offset + STRIDE).min(target - SHORTEST))).next_back()
    } else {
        (count_below((offset - STRIDE).max(target + SHORTEST))..count_below(offset - SHORTEST)).next()
    }
}

/// The instructions that an island can go in front of, thinned out.
fn sites(sections: &Sections, anchors: &Anchors, mut closed: Vec<Range<Address>>) -> Vec<(Address, Record)> {
    closed.sort_by_key(|run| run.start);
    let (mut closed, mut closed_until) = (closed.into_iter().peekable(), None);
    let mut sites: Vec<(Address, Record)> = Vec::new();
    for record in anchors.records().windows(2).flat_map(|pair| candidates(sections, pair[0], pair[1])) {
        let at = address(sections, &record);
        while let Some(run) = closed.next_if(|run| run.start < at) {
            closed_until = closed_until.max(Some(run.end));
        }
        let is_apart =
            sites.last().is_none_or(|(last, _)| last.section != at.section || at.offset - last.offset >= SPACING);
        if is_apart && closed_until <= Some(at) {
            sites.push((at, record));
        }
    }
    sites
}

/// `next` if it directly follows `previous`, and places among any `s_nop` that were written as data between the two.
fn candidates(sections: &Sections, previous: Record, next: Record) -> impl Iterator<Item = Record> {
    let end = previous.point.plus(previous.size.into());
    let between = ((end.section, end.gaps) == (next.point.section, next.point.gaps) && sections[end.section].is_code())
        .then(|| &sections[end.section].bytes[end.bytes as usize..next.point.bytes as usize]);
    let padding = between.filter(|bytes| bytes.chunks(NOP.len()).all(|word| word == NOP));
    let among = (0..padding.map_or(0, <[u8]>::len) as u64).step_by(SPACING as usize);
    among
        .map(move |offset| Record { point: end.plus(offset), size: 4, place: previous.place })
        .chain(padding.map(|_| next))
}
