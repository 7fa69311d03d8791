//! A stop as a diagnostic.

use super::Listener;
use super::sources::Sources;
use crate::{Diagnostic, ObjectPlace, WavePlace};
use gcn_run::Stopped;

pub fn describe(stopped: &Stopped, file: &str, sources: &mut Sources, listener: &mut dyn Listener) -> Diagnostic {
    let Stopped { fault, wave, address, instruction } = stopped;
    let instruction = instruction.map(|instruction| instruction.to_string());
    let subject = instruction.as_ref().map_or("the code".to_owned(), |text| format!("`{text}`"));
    let mut place = WavePlace::new(wave.workgroup, wave.wave);
    place.lane = fault.lane.map(u32::from);
    place.instruction = instruction;

    let mut object = ObjectPlace::new(file);
    object.section = sources.map.section(sources.in_file(*address));
    object.symbol = sources.map.symbol(sources.in_file(*address)).map(|(symbol, _)| symbol);

    let mut location = sources.location(*address, listener);
    let at = if location.is_some() { String::new() } else { format!(" at {}", sources.symbolic(*address)) };
    if let (Some(location), Some(instruction)) = (&mut location, &place.instruction)
        && location.text.is_empty()
    {
        location.text.clone_from(instruction);
        location.span = 0..instruction.len();
    }
    let message = format!("{subject}{at} {} ({place})", fault.message);
    Diagnostic::error(message).under(fault.rule.name()).at(location).in_object(object).in_wave(place)
}
