//! The first line of a block.

use crate::directives::target::read_wave_size;
use crate::input::Input;
use crate::place::Place;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::text::{Cursor, quoted_name};
use gcn_hsa::resources::Demand;
use gcn_isa::{Target, WaveSize};
use gcn_object::{CodeObjectVersion, OsAbi};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Waits {
    Inserted,
    Manual,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum HeaderKey {
    WorkgroupSize,
    WavefrontSize,
    Scratch,
    Stack,
    Lds,
    Occupancy,
    Waits,
}

const KEYS: [(&str, HeaderKey); 7] = [
    ("workgroup_size", HeaderKey::WorkgroupSize),
    ("wavefront_size", HeaderKey::WavefrontSize),
    ("scratch", HeaderKey::Scratch),
    ("stack", HeaderKey::Stack),
    ("lds", HeaderKey::Lds),
    ("occupancy", HeaderKey::Occupancy),
    ("waits", HeaderKey::Waits),
];

pub(crate) fn keys() -> impl Iterator<Item = &'static str> {
    KEYS.into_iter().map(|(name, _)| name)
}

pub(crate) struct Header {
    pub name: String,
    pub place: Place,
    /// With the block's wave size.
    pub target: Target,
    pub version: CodeObjectVersion,
    pub workgroup_size: Option<[u64; 3]>,
    /// Bytes for each work-item.
    pub scratch: u32,
    /// Bytes more for each work-item, for the functions that it calls.
    pub stack: Option<u32>,
    /// The launch adds LDS.
    pub has_dynamic_lds: bool,
    /// The waves that must fit on a SIMD.
    pub occupancy: Option<(u32, Place)>,
    pub waits: Waits,
    outer_wave_size: WaveSize,
    /// Whether the block must choose a section for its code.
    leaves_section: bool,
}

impl Header {
    pub(super) fn read(program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result<Header> {
        let target = program.target.require(line)?;
        let version = program.target.version();
        if program.target.os_abi() != OsAbi::Hsa || version == CodeObjectVersion::V1 {
            return Err(program.target.wrong_version(line, "v2 or later"));
        }
        if version.is_legacy() { program.target.require_legacy(line) } else { program.target.require_modern(line) }?;
        let name = line.name("the name of the kernel").map_err(Problem::fatal)?;
        let text = String::from_utf8(name.unescaped().into_owned());
        let mut header = Header {
            name: text.map_err(|_| name.problem("the name of a kernel must be UTF-8").fatal())?,
            place: input.place(name.span),
            target,
            version,
            workgroup_size: None,
            scratch: 0,
            stack: None,
            has_dynamic_lds: false,
            occupancy: None,
            waits: Waits::Inserted,
            outer_wave_size: target.wave_size,
            leaves_section: !program.sections.current().is_code(),
        };
        // The lines of the block mean nothing without it.
        header.read_keys(program, input, line).map_err(Problem::fatal)?;
        Ok(header)
    }

    fn read_keys(&mut self, program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
        let processor = self.target.processor();
        let mut given = Vec::new();
        while line.eat(b',') || !line.at_end() {
            let name = line.name("a key such as `workgroup_size`")?;
            let key = name.choose("key", &KEYS)?;
            if given.contains(&key) {
                return Err(name.problem(format!("`{name}` is given twice")));
            }
            given.push(key);
            line.expect(b'=')?;
            match key {
                HeaderKey::WorkgroupSize => self.workgroup_size = Some(workgroup_size(program, line)?),
                HeaderKey::WavefrontSize => self.target.wave_size = read_wave_size(processor, program, line)?,
                HeaderKey::Scratch => self.scratch = program.constant_in(line, "the size of scratch", 0..=u32::MAX)?,
                HeaderKey::Stack => {
                    self.stack = Some(program.constant_in(line, "the size of the stack", 0..=u32::MAX)?)
                }
                HeaderKey::Lds => self.has_dynamic_lds = line.word().choose("value", &[("dynamic", true)])?,
                HeaderKey::Occupancy => {
                    let waves = program.constant_in(line, "the occupancy", 1..=processor.max_waves_per_simd())?;
                    self.occupancy = Some((waves, input.place(line.since(name.span.start))));
                }
                HeaderKey::Waits => {
                    self.waits =
                        line.word().choose("value", &[("manual", Waits::Manual), ("auto", Waits::Inserted)])?;
                }
            }
        }
        Ok(())
    }

    /// What the labels start with that the assembler makes for this block.
    pub(super) fn label_stem(&self) -> String {
        format!(".L{}", self.name)
    }

    /// The statements in front of the code, up to the kernel's label.
    pub fn opening(&self) -> String {
        let name = quoted_name(self.name.as_bytes());
        let section = if self.leaves_section { ".pushsection .text\n" } else { "" };
        let kind = if self.version.is_legacy() {
            format!(".amdgpu_hsa_kernel {name}")
        } else {
            format!(".type {name}, @function")
        };
        let wave_size = self.switch_to(self.target.wave_size);
        format!("{section}{wave_size}.protected {name}\n.globl {name}\n.p2align 8\n{kind}\n{name}:")
    }

    /// The statements that follow the code.
    pub fn closing(&self) -> String {
        let name = quoted_name(self.name.as_bytes());
        let section = if self.leaves_section { "\n.popsection" } else { "" };
        format!("{}.size {name}, . - {name}{section}", self.switch_to(self.outer_wave_size))
    }

    fn switch_to(&self, size: WaveSize) -> String {
        let is_needed = self.target.wave_size != self.outer_wave_size;
        if is_needed { format!(".gcn_wavefront_size {}\n", size.lanes()) } else { String::new() }
    }
}

/// `256` or `[16, 16, 1]`
fn workgroup_size(program: &mut Program, line: &mut Cursor) -> Result<[u64; 3]> {
    let start = line.start();
    let most = u64::from(Demand::MAX_WORKGROUP_SIZE);
    let mut size = [1; 3];
    let is_list = line.eat(b'[');
    for (index, dimension) in size.iter_mut().enumerate() {
        if index == 0 || is_list && line.eat(b',') {
            *dimension = program.constant_in(line, "the size of a workgroup", 1..=most)?;
        }
    }
    if is_list {
        line.expect(b']')?;
    }
    match size.iter().product() {
        items if most < items => {
            Err(Problem::new(start..line.at, format!("that is {items} work-items, but a workgroup has at most {most}")))
        }
        _ => Ok(size),
    }
}
