//! Copies of a tensor's tile between global memory and LDS. They ignore EXEC.
//!
//! Each workgroup of a cluster asks for a shared tile itself, so each copy fills only its own LDS.

mod descriptor;

use super::{Action, Memories, Prepared};
use crate::compute::atomic::arrive;
use crate::machine::address_space::{Permission, count_bytes, past_the_end};
use crate::machine::fault::{Fallible, Fault, Rule};
use crate::machine::lds::Lds;
use crate::machine::operands::{Operands, Place};
use crate::machine::wave::Wave;
use descriptor::{Descriptor, GROUPS, Padding, Words};
use gcn_isa::{Family, Flags, Name};
use gcn_object::little_endian;
use std::sync::atomic::{Ordering, fence};

pub fn prepare(operands: &Operands) -> Prepared {
    let op = operands.instruction.op();
    if !op.has(Flags::TENSOR) || op.family() == Family::ControlTensor {
        return Ok(None);
    }
    let mut groups = [Place::Constant(0); 4];
    for (group, name) in groups.iter_mut().zip([Name::Group0, Name::Group1, Name::Group2, Name::Group3]) {
        *group = operands.optional(name)?.unwrap_or(*group);
    }
    Ok(Some(Box::new(TensorCopy { groups, is_load: op.family() == Family::Load })))
}

struct TensorCopy {
    groups: [Place; 4],
    is_load: bool,
}

impl Action for TensorCopy {
    fn run(&self, wave: &mut Wave, memories: &mut Memories) -> Fallible {
        let mut words = Words([0; _]);
        for (group, place) in self.groups.iter().enumerate() {
            for (index, word) in words.0[GROUPS[group]..GROUPS[group + 1]].iter_mut().enumerate() {
                *word = place.uniform(wave, index);
            }
        }
        let Some(descriptor) = Descriptor::new(&words)? else { return Ok(()) };
        fence(Ordering::AcqRel);
        self.copy(&descriptor, memories)?;
        if let Some(address) = descriptor.barrier {
            let barrier = lds_bytes(memories.lds, Permission::Write, address, 8)?;
            let old = little_endian(barrier);
            barrier.copy_from_slice(&arrive(old, 1).to_le_bytes());
        }
        Ok(())
    }
}

impl TensorCopy {
    fn copy(&self, descriptor: &Descriptor, memories: &mut Memories) -> Fallible {
        let bytes = descriptor.bytes();
        if bytes == 0 {
            return Ok(());
        }
        if bytes > memories.lds.bytes.len() as u64 {
            let message = format!("copies {}, which is more than its LDS has", count_bytes(bytes));
            return Err(Fault::new(Rule::OutOfBounds, message));
        }
        let size = descriptor.element_size;
        let row_size = descriptor.dimensions[0].tile * size;
        for iteration in 0..descriptor.iteration.count {
            for row in 0..descriptor.rows() {
                let (global, inside) = descriptor.row(iteration, row);
                let offset = iteration * descriptor.iteration.lds_step * size + row * row_size;
                let row = TileRow { global, offset, size: row_size, inside: inside * size };
                if self.is_load {
                    row.load(descriptor, memories)?;
                } else if inside != 0 {
                    let source = lds_bytes(memories.lds, Permission::Read, descriptor.lds + offset, row.inside)?;
                    memories.global.write(global, source)?;
                }
            }
        }
        Ok(())
    }
}

/// In bytes.
struct TileRow {
    global: u64,
    /// From the start of the tile in LDS, without padding.
    offset: u64,
    size: u64,
    /// How much of it is inside the tensor. The rest loads as 0.
    inside: u64,
}

impl TileRow {
    /// Only loads have padding.
    fn load(&self, descriptor: &Descriptor, memories: &mut Memories) -> Fallible {
        let Padding { interval, amount } = descriptor.padding.unwrap_or(Padding { interval: u64::MAX, amount: 0 });
        let mut done = 0;
        while done < self.size {
            let offset = self.offset + done;
            let size = (self.size - done).min(interval - offset % interval);
            let address = descriptor.lds + offset + offset / interval * amount;
            let piece = lds_bytes(memories.lds, Permission::Write, address, size)?;
            let (inside, outside) = piece.split_at_mut(self.inside.saturating_sub(done).min(size) as usize);
            if !inside.is_empty() {
                memories.global.read(self.global.wrapping_add(done), inside)?;
            }
            outside.fill(0);
            done += size;
        }
        Ok(())
    }
}

fn lds_bytes(lds: &mut Lds, access: Permission, address: u64, size: u64) -> Fallible<&mut [u8]> {
    let given = lds.bytes.len() as u64;
    if address + size > given {
        let place = past_the_end(address + size - given, "LDS", given);
        return Err(Fault::new(Rule::OutOfBounds, format!("{} {place}", access.verb())));
    }
    Ok(&mut lds.bytes[address as usize..][..size as usize])
}
