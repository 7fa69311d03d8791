//! The host's side of the calls that AMD's device library makes through memory.

use super::packet::put;
use super::printf::{Messages, Printed};
use crate::engine::Host;
use crate::machine::address_space::{AddressSpace, Permission};
use crate::machine::fault::{Fallible, Fault};
use crate::machine::wave::lanes_of;
use std::sync::{Mutex, PoisonError};

/// A wave keeps its packet until it runs again, so there is one for each wave, up to this many.
const MOST_PACKETS: u64 = 1 << 14;

/// The fields of the buffer.
const HEADERS: usize = 0;
const PAYLOADS: usize = 8;
const DOORBELL: usize = 16;
const FREE_STACK: usize = 24;
const READY_STACK: usize = 32;
const INDEX_MASK: usize = 40;

/// What follows them. The signal has no mailbox, so ringing it sends no interrupt.
const SIGNAL: u64 = 64;
const FIRST_HEADER: u64 = 128;

/// A header has the next packet, the active lanes, and the service with the control word.
const HEADER_BYTES: u64 = 24;
const CONTROL: u64 = 20;
const IS_WAITING: u64 = 1;

const SLOT_BYTES: u64 = 64;
const PAYLOAD_BYTES: u64 = 64 * SLOT_BYTES;

const CALL_FUNCTION: u32 = 1;
const PRINTF: u32 = 2;
const DEVICE_MEMORY: u32 = 3;
const SANITIZER: u32 = 4;

#[derive(Clone, Copy)]
pub struct Buffer {
    pub address: u64,
    /// A power of two. Packet 0 is never given out: a wave that finds none free takes it.
    packets: u64,
}

impl Buffer {
    pub fn place(memory: &mut AddressSpace, waves: u64) -> Buffer {
        let packets = waves.saturating_add(1).min(MOST_PACKETS).next_power_of_two();
        let size = Buffer { address: 0, packets }.payload(packets);
        let buffer = Buffer { address: memory.reserve(size), packets };
        let mut bytes = vec![0; size as usize];
        put(&mut bytes, HEADERS, 8, buffer.header(0));
        put(&mut bytes, PAYLOADS, 8, buffer.payload(0));
        put(&mut bytes, DOORBELL, 8, buffer.address + SIGNAL);
        put(&mut bytes, FREE_STACK, 8, 1);
        put(&mut bytes, INDEX_MASK, 8, packets - 1);
        for index in 1..packets - 1 {
            put(&mut bytes, (buffer.header(index) - buffer.address) as usize, 8, index + 1);
        }
        memory.place("the buffer for host calls".to_owned(), buffer.address, bytes, Permission::Write);
        buffer
    }

    fn header(self, index: u64) -> u64 {
        self.address + FIRST_HEADER + index * HEADER_BYTES
    }

    fn payload(self, index: u64) -> u64 {
        self.header(self.packets).next_multiple_of(SLOT_BYTES) + index * PAYLOAD_BYTES
    }

    /// Takes the packets that wait, the oldest first.
    fn take_ready(self, memory: &AddressSpace) -> Fallible<Vec<u64>> {
        let mut ready = Vec::new();
        let mut next = memory.update(self.address + READY_STACK as u64, 8, |_| 0)?;
        while next != 0 {
            if ready.len() as u64 == self.packets {
                return Err(Fault::unsupported("waits for host calls whose list has no end"));
            }
            let index = next & (self.packets - 1);
            ready.push(index);
            [next] = words(memory, self.header(index))?;
        }
        ready.reverse();
        Ok(ready)
    }
}

fn words<const N: usize>(memory: &AddressSpace, address: u64) -> Fallible<[u64; N]> {
    let mut bytes = [[0; 8]; N];
    memory.read(address, bytes.as_flattened_mut())?;
    Ok(bytes.map(u64::from_le_bytes))
}

pub struct Server<'p> {
    buffer: Option<Buffer>,
    messages: Mutex<Messages>,
    printed: &'p Printed,
}

impl<'p> Server<'p> {
    pub fn new(buffer: Option<Buffer>, printed: &'p Printed) -> Server<'p> {
        Server { buffer, messages: Mutex::default(), printed }
    }

    fn answer(&self, memory: &AddressSpace, buffer: Buffer, index: u64, messages: &mut Messages) -> Fallible {
        let [_, lanes, service] = words(memory, buffer.header(index))?;
        let wish = match service as u32 {
            PRINTF => None,
            CALL_FUNCTION => Some("to call a function"),
            DEVICE_MEMORY => Some("for memory, as `malloc` and `new` do"),
            SANITIZER => Some("to print a sanitizer's report"),
            _ => Some("for an unknown service"),
        };
        if let Some(wish) = wish {
            return Err(Fault::unsupported(format!("waits for the host, which was asked {wish}; only `printf` works")));
        }
        for lane in lanes_of(lanes) {
            let slot = buffer.payload(index) + lane as u64 * SLOT_BYTES;
            let answer = messages.add_piece(words(memory, slot)?, self.printed)?;
            memory.write(slot, &answer.to_le_bytes())?;
        }
        memory.update(buffer.header(index) + CONTROL, 4, |control| control & !IS_WAITING)?;
        Ok(())
    }
}

impl Host for Server<'_> {
    fn serve(&self, memory: &AddressSpace) -> Fallible {
        let Some(buffer) = self.buffer else { return Ok(()) };
        let [_, overflow, _] = words(memory, buffer.header(0))?;
        if overflow != 0 {
            let most = buffer.packets - 1;
            return Err(Fault::unsupported(format!("waits for the host, which more than {most} waves call at once")));
        }
        if words(memory, buffer.address + READY_STACK as u64)? == [0] {
            return Ok(());
        }
        let mut messages = self.messages.lock().unwrap_or_else(PoisonError::into_inner);
        for index in buffer.take_ready(memory)? {
            self.answer(memory, buffer, index, &mut messages)?;
        }
        Ok(())
    }
}
