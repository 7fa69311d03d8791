//! What the hardware puts in a wave's registers before its first instruction. All else is poison.

use crate::machine::address_space::AddressSpace;
use crate::machine::dispatch::Dispatch;
use crate::machine::layout::{POISON, SCRATCH_BASE, WAVE_SCRATCH, WAVE_SCRATCH_OFFSET};
use crate::machine::wave::{EXEC, FIRST_VGPR_ROW, LANE_ROW, MODE, Row, SCC, VectorFiles, Wave, WaveId, ZERO_SCALAR};
use gcn_flow::PRELOAD_PROLOGUE;
use gcn_hsa::InputKind;
use gcn_isa::{Feature, Generation, WaveSize};

const TTMP6: usize = 114;
const TTMP7: usize = 115;
const TTMP8: usize = 116;
const TTMP9: usize = 117;

pub fn vector_files(dispatch: &Dispatch) -> VectorFiles {
    let record = dispatch.record;
    let total = record.vgprs as usize;
    let vgprs = record.accum_offset.map_or(total, |offset| total.min(offset as usize));
    let is_unified = record.accum_offset.is_some();
    let has_own_agprs = record.processor.has(Feature::Mai) && !is_unified;
    let agprs = if has_own_agprs { total } else { total - vgprs };
    VectorFiles { vgprs, agprs, is_unified, has_banks: record.processor.has(Feature::VgprBanks) }
}

/// Sets up the waves of one launch.
pub struct Starter<'a> {
    dispatch: &'a Dispatch<'a>,
    files: VectorFiles,
    /// The scalars that all waves share.
    scalars: [u32; 256],
    /// The size of the last workgroup, and the first VGPRs of each of its waves.
    ids: ([u32; 3], Vec<[Row; 3]>),
}

impl<'a> Starter<'a> {
    pub fn new(dispatch: &'a Dispatch<'a>, memory: &AddressSpace) -> Starter<'a> {
        let record = dispatch.record;
        let mut scalars = [POISON; 256];
        scalars[SCC] = 0;
        scalars[ZERO_SCALAR] = 0;
        scalars[MODE] = record.initial_mode();
        for input in record.inputs.scalars.iter().filter(|input| input.is_enabled) {
            let bits = shared_input(dispatch, input.kind);
            for (index, sgpr) in input.sgprs.clone().enumerate() {
                scalars[usize::from(sgpr)] = (bits >> (32 * index)) as u32;
            }
        }
        let preloaded = record.inputs.first_preloaded_sgpr()..record.inputs.user_sgprs();
        for (sgpr, dword) in preloaded.zip(record.preloaded_dwords.clone()) {
            let mut bytes = [0; 4];
            if memory.read(dispatch.kernarg + 4 * u64::from(dword), &mut bytes).is_ok() {
                scalars[usize::from(sgpr)] = u32::from_le_bytes(bytes);
            }
        }
        Starter { dispatch, files: vector_files(dispatch), scalars, ids: ([0; 3], Vec::new()) }
    }

    fn lanes(&self) -> u32 {
        self.dispatch.target.wave_size.lanes()
    }

    /// The last one of a dimension may be smaller.
    fn size_of(&self, workgroup: [u32; 3]) -> [u32; 3] {
        let Dispatch { grid, workgroup: size, .. } = self.dispatch;
        std::array::from_fn(|axis| size[axis].min(grid[axis] - workgroup[axis] * size[axis]))
    }

    pub fn waves_in(&self, workgroup: [u32; 3]) -> u32 {
        self.size_of(workgroup).iter().product::<u32>().div_ceil(self.lanes())
    }

    /// About how much memory a wave takes.
    pub fn wave_bytes(&self) -> u64 {
        let rows = FIRST_VGPR_ROW + self.files.vgprs + self.files.agprs;
        (size_of::<Wave>() + rows * size_of::<Row>() + self.scratch_bytes()) as u64
    }

    /// The hardware allocates it in units of a kilobyte for each wave.
    fn scratch_bytes(&self) -> usize {
        (self.dispatch.scratch_bytes as usize * self.lanes() as usize).next_multiple_of(1024)
    }

    /// `spare` is a wave that has ended, whose memory can serve again.
    pub fn start(&mut self, id: WaveId, spare: Option<Box<Wave>>) -> Box<Wave> {
        let record = self.dispatch.record;
        let mut wave = spare.unwrap_or_else(|| self.allocate());
        wave.id = id;
        let skipped = if record.has_preload_prologue() { PRELOAD_PROLOGUE } else { 0 };
        wave.pc = self.dispatch.entry.wrapping_add_signed(skipped);
        wave.previous = wave.pc;
        wave.steps = 0;
        wave.polled = (0, 0);
        let is_architected = record.processor.has(Feature::ArchitectedFlatScratch);
        wave.scratch_base = if is_architected && record.enables_scratch() { WAVE_SCRATCH } else { 0 };
        wave.scratch.as_chunks_mut().0.fill(POISON.to_le_bytes());
        wave.scalars = self.scalars;
        self.set_own_scalars(&mut wave);

        let size = self.size_of(id.workgroup);
        if self.ids.0 != size {
            self.ids = (size, self.workitem_ids(size));
        }
        let (given, unset) = wave.rows[FIRST_VGPR_ROW..].split_at_mut(record.inputs.vgprs().into());
        given.copy_from_slice(&self.ids.1[id.wave as usize][..given.len()]);
        unset.fill(Row::POISON);
        wave
    }

    fn allocate(&self) -> Box<Wave> {
        let mut rows = vec![Row::ZERO; FIRST_VGPR_ROW + self.files.vgprs + self.files.agprs];
        rows[LANE_ROW] = Row(std::array::from_fn(|lane| lane as u32));
        Box::new(Wave {
            id: WaveId::default(),
            lanes: self.lanes() as usize,
            pc: 0,
            previous: 0,
            scalars: self.scalars,
            rows,
            files: self.files,
            scratch_base: 0,
            scratch: vec![0; self.scratch_bytes()],
            steps: 0,
            polled: (0, 0),
        })
    }

    fn set_own_scalars(&self, wave: &mut Wave) {
        let record = self.dispatch.record;
        let WaveId { workgroup, wave: number } = wave.id;
        let workitems = self.size_of(workgroup).iter().product::<u32>();
        let active = (workitems - number * self.lanes()).min(self.lanes());
        wave.set_pair(EXEC, u64::MAX >> (64 - active));

        let has_ids_in_ttmps = record.processor.generation() >= Generation::Gfx12;
        let is_first = u32::from(number == 0 && !has_ids_in_ttmps);
        let mut has_id = [true, false, false];
        for input in record.inputs.scalars.iter().filter(|input| input.is_enabled) {
            let value = match input.kind {
                InputKind::WorkgroupIdX => workgroup[0],
                InputKind::WorkgroupIdY => workgroup[1],
                InputKind::WorkgroupIdZ => workgroup[2],
                InputKind::WorkgroupInfo => {
                    is_first << 31 | self.number_in_info(number) | workitems.div_ceil(self.lanes())
                }
                _ => continue,
            };
            has_id[1] |= input.kind == InputKind::WorkgroupIdY;
            has_id[2] |= input.kind == InputKind::WorkgroupIdZ;
            if !input.sgprs.is_empty() {
                wave.scalars[usize::from(input.sgprs.start)] = value;
            }
        }
        if has_ids_in_ttmps {
            self.set_trap_temporaries(wave, has_id);
        }
    }

    /// The wave's number, where the workgroup's info has it.
    fn number_in_info(&self, number: u32) -> u32 {
        let processor = self.dispatch.record.processor;
        match processor.generation() {
            Generation::Gfx11 => number << 20,
            Generation::Gfx10 if processor.has(Feature::Rdna2) => number << 20,
            Generation::Gfx12 | Generation::Gfx12_5 => 0,
            _ => number << 6,
        }
    }

    /// In a cluster they hold the cluster's ID, and the workgroup's place in it.
    fn set_trap_temporaries(&self, wave: &mut Wave, has_id: [bool; 3]) {
        let WaveId { workgroup, wave: number } = wave.id;
        let size = self.dispatch.cluster.unwrap_or([1; 3]);
        let [x, y, z] = std::array::from_fn(|axis| workgroup[axis] / size[axis]);
        let has_y_or_z = has_id[1] || has_id[2];
        wave.scalars[TTMP9] = x;
        wave.scalars[TTMP8] = number << 25 | u32::from(has_y_or_z) << 30;
        if has_y_or_z {
            wave.scalars[TTMP7] = y & 0xffff | if has_id[2] { z << 16 } else { 0 };
        }
        if self.dispatch.cluster.is_some() {
            let places = (0..3).map(|axis| workgroup[axis] % size[axis]);
            let limits = size.into_iter().chain([size.iter().product()]).map(|count: u32| count - 1);
            wave.scalars[TTMP6] =
                (0..).zip(places.chain(limits)).map(|(index, field)| (field & 15) << (4 * index)).sum();
        }
    }

    /// Work-items fill the waves with x running fastest.
    fn workitem_ids(&self, size: [u32; 3]) -> Vec<[Row; 3]> {
        let inputs = &self.dispatch.record.inputs;
        let lanes = self.lanes() as usize;
        let workitems = size.iter().product::<u32>();
        let mut waves = vec![[Row::POISON; 3]; workitems.div_ceil(self.lanes()) as usize];
        for item in 0..workitems {
            let mut id = [item % size[0], item / size[0] % size[1], item / size[0] / size[1]];
            id[usize::from(inputs.dimensions.0)..].fill(0);
            if inputs.is_packed {
                id[0] |= id[1] << 10 | id[2] << 20;
            }
            for (row, coordinate) in waves[item as usize / lanes].iter_mut().zip(id) {
                row[item as usize % lanes] = coordinate;
            }
        }
        waves
    }
}

/// The bits of an input that is the same for every wave.
fn shared_input(dispatch: &Dispatch, kind: InputKind) -> u128 {
    let private_size = dispatch.scratch_bytes.next_multiple_of(4);
    let bits = match kind {
        InputKind::PrivateSegmentBuffer => return scratch_descriptor(dispatch),
        InputKind::DispatchPtr => dispatch.packet,
        InputKind::QueuePtr => dispatch.queue,
        InputKind::KernargPtr => dispatch.kernarg,
        // An offset from the queue's base and a size, or the base itself.
        InputKind::FlatScratchInit if dispatch.record.processor.generation() < Generation::Gfx9 => {
            u64::from(private_size) << 32
        }
        InputKind::FlatScratchInit => SCRATCH_BASE,
        InputKind::PrivateSegmentSize => private_size.into(),
        InputKind::WavefrontOffset => WAVE_SCRATCH_OFFSET.into(),
        _ => 0,
    };
    bits.into()
}

/// A swizzled buffer of dwords with no bound, to whose index each lane adds its number.
fn scratch_descriptor(dispatch: &Dispatch) -> u128 {
    const SWIZZLED: u64 = 1 << 63;
    const IDENTITY_CHANNELS: u32 = 4 | 5 << 3 | 6 << 6 | 7 << 9;
    const ADDS_LANE: u32 = 1 << 23;
    let index_stride = if dispatch.target.wave_size == WaveSize::Wave32 { 2 } else { 3 };
    let by_generation = match dispatch.record.processor.generation() {
        // Unsigned integers, 32 bits, elements of 4 bytes.
        Generation::Gfx6 | Generation::Gfx7 => 4 << 12 | 4 << 15 | 1 << 19,
        // There the bits of the data format would extend the stride.
        Generation::Gfx8 => 4 << 12 | 1 << 19,
        Generation::Gfx9 => 4 << 12,
        // The same format, the resource level, and no range check.
        _ => 20 << 12 | 1 << 24 | 2 << 28,
    };
    let last_word: u32 = IDENTITY_CHANNELS | by_generation | index_stride << 21 | ADDS_LANE;
    u128::from(SCRATCH_BASE | SWIZZLED) | u128::from(u32::MAX) << 64 | u128::from(last_word) << 96
}
