//! The global memory that a kernel can reach: the regions that it was given, at addresses of their own.

use super::fault::{Fallible, Fault, Rule};
use super::layout::FIRST_REGION;
use std::sync::Mutex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    Read,
    Write,
    Execute,
}

struct Region<'b> {
    name: String,
    start: u64,
    permission: Permission,
    bytes: Mutex<Bytes<'b>>,
}

enum Bytes<'b> {
    Borrowed(&'b mut [u8]),
    Owned(Vec<u8>),
}

/// All waves share it, on any thread.
#[derive(Default)]
pub struct AddressSpace<'b> {
    regions: Vec<Region<'b>>,
    reserved: u64,
}

impl<'b> AddressSpace<'b> {
    /// Sets addresses aside, far from all others.
    pub fn reserve(&mut self, size: u64) -> u64 {
        let start = FIRST_REGION + self.reserved;
        self.reserved += (size + (1 << 33)).next_multiple_of(1 << 32);
        start
    }

    /// Lends a buffer to the kernel, and gives its address. `name` is for messages, such as "`data`".
    pub fn lend(&mut self, name: String, bytes: &'b mut [u8]) -> u64 {
        let start = self.reserve(bytes.len() as u64);
        let bytes = Mutex::new(Bytes::Borrowed(bytes));
        self.regions.push(Region { name, start, permission: Permission::Write, bytes });
        start
    }

    /// Puts bytes at addresses that were reserved. Every region can be read.
    pub fn place(&mut self, name: String, start: u64, bytes: Vec<u8>, permission: Permission) {
        self.regions.push(Region { name, start, permission, bytes: Mutex::new(Bytes::Owned(bytes)) });
    }

    fn with<T>(&self, address: u64, needs: Permission, work: impl FnOnce(&mut [u8]) -> Option<T>) -> Fallible<T> {
        let outside = || Fault::new(Rule::OutOfBounds, format!("reaches {address:#x}, which is in no buffer"));
        let before = self.regions.iter().filter(|region| region.start <= address);
        let region = before.max_by_key(|region| region.start).ok_or_else(outside)?;
        if needs != Permission::Read && needs != region.permission {
            return Err(Fault::new(Rule::OutOfBounds, format!("may not do that with {}", region.name)));
        }
        let mut bytes = region.bytes.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let bytes = match &mut *bytes {
            Bytes::Borrowed(bytes) => &mut **bytes,
            Bytes::Owned(bytes) => &mut bytes[..],
        };
        bytes.get_mut((address - region.start) as usize..).and_then(work).ok_or_else(outside)
    }

    pub fn read(&self, address: u64, out: &mut [u8]) -> Fallible {
        self.with(address, Permission::Read, |bytes| bytes.get(..out.len()).map(|bytes| out.copy_from_slice(bytes)))
    }

    pub fn write(&self, address: u64, data: &[u8]) -> Fallible {
        let copy = |bytes: &mut [u8]| bytes.get_mut(..data.len()).map(|bytes| bytes.copy_from_slice(data));
        self.with(address, Permission::Write, copy)
    }

    /// Changes a number of `size` bytes, 4 or 8, atomically. Gives its old value.
    pub fn update(&self, address: u64, size: usize, change: impl Fn(u64) -> u64) -> Fallible<u64> {
        self.with(address, Permission::Write, |bytes| {
            let place = bytes.get_mut(..size)?;
            let mut old = [0; 8];
            old[..size].copy_from_slice(place);
            let old = u64::from_le_bytes(old);
            place.copy_from_slice(&change(old).to_le_bytes()[..size]);
            Some(old)
        })
    }

    /// Reads code, as far as `out` and its region go, and gives how many bytes that was.
    pub fn fetch(&self, address: u64, out: &mut [u8]) -> Fallible<usize> {
        self.with(address, Permission::Execute, |bytes| {
            let size = bytes.len().min(out.len());
            out[..size].copy_from_slice(&bytes[..size]);
            (size != 0).then_some(size)
        })
    }
}
