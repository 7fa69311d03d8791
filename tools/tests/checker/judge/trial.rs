//! Compares LLVM's padding of some programs with ours, and with what the checker says of it.

use super::llvm::{Judge, MachineProgram, Version, is_label};
use super::places::{self, Place, Shortfall};
use super::reasons::{self, Difference};
use super::traces::{self, Trace};
use crate::editing::{findings_by_line, padded, without_needless};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

/// The shortest example of each kind of failure, with a count.
#[derive(Default)]
struct Failures(BTreeMap<String, (usize, String)>);

impl Failures {
    fn add(&mut self, kind: String, example: String) {
        let (count, shortest) = self.0.entry(kind).or_default();
        *count += 1;
        if shortest.is_empty() || example.lines().count() < shortest.lines().count() {
            *shortest = example;
        }
    }
}

struct Trial<'t> {
    judge: &'t Judge,
    programs: &'t [MachineProgram],
    /// The places of each program, as LLVM pads them.
    theirs: Vec<Vec<Place>>,
    excused: BTreeMap<&'static str, usize>,
    failures: Failures,
}

/// One source, with a function for each program.
fn source(programs: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let mut lines = Vec::new();
    for (number, program) in programs.enumerate() {
        lines.extend([format!(".type f{number},@function"), format!("f{number}:")]);
        lines.extend(program);
    }
    lines
}

fn places_in(source: &[String]) -> Vec<Vec<Place>> {
    source.split(|line| line.starts_with(".type")).skip(1).map(|lines| places::split(lines).1).collect()
}

fn mnemonic(line: &str) -> &str {
    line.split(' ').next().unwrap()
}

/// The places from the last end to the next: one pair, or a whole program.
fn stretch(places: &[Place], at: usize) -> Range<usize> {
    let is_end = |place: &Place| place.instruction == "s_endpgm";
    let after_end = places[..at].iter().rposition(is_end).map(|end| end + 1);
    // After an end comes the branch that leads past the next pair, unless that is the last.
    let leads_past = |first: usize| first < at && places[first].instruction.starts_with("s_cbranch");
    let start = after_end.map_or(0, |first| first + usize::from(leads_past(first)));
    start..at + 1 + places[at..].iter().take_while(|place| !is_end(place)).count()
}

/// What can run before a place, the nearest last.
fn path_to(places: &[Place], at: usize) -> Vec<Place> {
    let Range { start, end } = stretch(places, at);
    let loops = places[at..end].iter().any(|place| place.instruction.starts_with("s_cbranch"));
    [&places[at..if loops { end } else { at }], &places[start..at]].concat()
}

/// The code around a place, with the padding of both sides.
fn example(theirs: &[Place], ours: &[Place], at: usize) -> String {
    let mut text = String::new();
    for here in stretch(theirs, at) {
        theirs[here].labels.iter().for_each(|label| writeln!(text, "  {label}").unwrap());
        if !theirs[here].padding.is_empty() || !ours[here].padding.is_empty() {
            writeln!(text, "      LLVM {:?}, ours {:?}", theirs[here].padding, ours[here].padding).unwrap();
        }
        writeln!(text, "{} {}", if here == at { "==>" } else { "   " }, theirs[here].instruction).unwrap();
    }
    text
}

impl Trial<'_> {
    /// Where LLVM has more padding than `ours`, and still adds some on a path that has ours.
    fn shortfalls(&self, ours: &[Vec<Place>]) -> Vec<(usize, usize, Shortfall)> {
        let target = self.judge.target;
        let suspects_in = |number: usize| -> Vec<_> {
            let places = ours[number].iter().zip(&self.theirs[number]).enumerate();
            places
                .flat_map(|(at, (ours, theirs))| ours.shortfalls(theirs, target).into_iter().map(move |it| (at, it)))
                .collect()
        };
        let suspects: Vec<_> = (0..ours.len()).map(|it| (it, suspects_in(it))).filter(|it| !it.1.is_empty()).collect();
        let mut traces = Vec::new();
        for (number, suspects) in &suspects {
            let is_of_use = |trace: &Trace| suspects.iter().any(|(at, _)| trace.origins.contains(at));
            let all = traces::of(&self.programs[*number]).into_iter();
            traces.extend(all.filter(is_of_use).map(|trace| (*number, suspects, trace)));
        }
        if traces.is_empty() {
            return Vec::new();
        }
        let woven = traces.iter().map(|(number, _, trace)| places::weave(trace, &ours[*number], target));
        let mut confirmed = Vec::new();
        for ((number, suspects, trace), lines) in traces.iter().zip(self.judge.pad(&Vec::from_iter(woven))) {
            let again = places::split(&lines).1;
            assert_unchanged(self.judge, &trace.lines, &again);
            for (&at, again) in trace.origins.iter().zip(again) {
                for shortfall in ours[*number][at].shortfalls(&again, target) {
                    if suspects.contains(&(at, shortfall)) && !confirmed.contains(&(*number, at, shortfall)) {
                        confirmed.push((*number, at, shortfall));
                    }
                }
            }
        }
        confirmed
    }

    fn fail(&mut self, what: &str, ours: &[Place], (number, at, shortfall): (usize, usize, Shortfall)) {
        self.failures.add(format!("{what} {shortfall:?}"), example(&self.theirs[number], ours, at));
    }

    fn insert(&mut self, output: &[Vec<String>]) {
        let stripped = output.iter().map(|lines| {
            let (entry, places) = places::split(lines);
            entry.into_iter().chain(places.iter().flat_map(Place::stripped)).collect()
        });
        // LLVM leaves the priority of a compute shader alone.
        let allowed = "export-priority".parse().ok();
        let ours = places_in(&padded(&source(stripped), self.judge.name, allowed));
        for (number, at, shortfall) in self.shortfalls(&ours) {
            let path = path_to(&ours[number], at);
            let difference = Difference { judge: self.judge, path: &path, ours: &ours[number][at], shortfall };
            match reasons::for_less_padding(&difference) {
                Some(reason) => *self.excused.entry(reason).or_default() += 1,
                None => self.fail("insertion lacks", &ours[number], (number, at, shortfall)),
            }
        }
    }

    fn delete_needless(&mut self, source: &[String]) {
        let ours = places_in(&without_needless(source, self.judge.name));
        for (number, at, shortfall) in self.shortfalls(&ours) {
            let path = path_to(&ours[number], at);
            let difference = Difference { judge: self.judge, path: &path, ours: &ours[number][at], shortfall };
            match reasons::for_a_weaker_wait(&difference) {
                Some(reason) => *self.excused.entry(reason).or_default() += 1,
                None => self.fail("a performance finding deletes", &ours[number], (number, at, shortfall)),
            }
        }
    }

    fn check(&mut self, source: &[String]) {
        for (line, finding) in findings_by_line(source, self.judge.name) {
            if let Some(reason) = reasons::for_a_finding(self.judge, &finding) {
                *self.excused.entry(reason).or_default() += 1;
                continue;
            }
            let cause = finding.cause.and_then(|cause| cause.0.instruction).unwrap_or_default();
            let kind = format!("{} after {}", finding.rule, mnemonic(&cause));
            self.failures.add(kind, format!("    {cause}\n    {}\n", source[line]));
        }
    }
}

/// LLVM must have added nothing but padding on each path.
fn assert_unchanged(judge: &Judge, program: &MachineProgram, places: &[Place]) {
    let given: Vec<_> = program.iter().filter(|line| !is_label(line)).collect();
    let written: Vec<_> = places.iter().map(|place| &place.instruction).collect();
    for (given, written) in given.split(|it| *it == "S_ENDPGM 0").zip(written.split(|it| *it == "s_endpgm")) {
        assert_eq!(given.len(), written.len(), "{judge} made {written:#?} of {given:#?}");
    }
}

/// The failures, as text.
pub fn run(judge: &Judge, what: &str, programs: &[MachineProgram]) -> String {
    if programs.is_empty() {
        return String::new();
    }
    let output = judge.pad(programs);
    let theirs: Vec<_> = output.iter().map(|lines| places::split(lines).1).collect();
    programs.iter().zip(&theirs).for_each(|(program, places)| assert_unchanged(judge, program, places));
    let padded_places = theirs.iter().flatten().filter(|place| !place.padding.is_empty()).count();
    let mut trial = Trial { judge, programs, theirs, excused: BTreeMap::new(), failures: Failures::default() };
    trial.insert(&output);
    let source = source(output.into_iter());
    trial.delete_needless(&source);
    // LLVM 22 leaves out what has been found out since, and both see only the last writer of a register.
    if judge.version == Version::Llvm24 && what == "pairs" {
        trial.check(&source);
    }

    println!(
        "{judge} pads {padded_places} places of {} {what}; differences with a reason: {:?}",
        programs.len(),
        trial.excused
    );
    assert!(padded_places > 0);
    let describe =
        |(kind, (count, example)): (String, (usize, String))| format!("{judge}, {what}: {kind} ({count})\n{example}");
    trial.failures.0.into_iter().map(describe).collect()
}
