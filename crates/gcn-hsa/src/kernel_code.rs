//! `amd_kernel_code_t`, the header in front of each kernel of code objects v1 and v2.

use crate::Error;
use crate::bits::Bits;
use crate::resources::{SGPR_GRANULE, allocated_sgprs, vgpr_encoding_granule};
use gcn_isa::{Generation, Processor, Target, WaveSize};
use gcn_object::CodeObjectVersion;

/// The code object versions that have `amd_kernel_code_t`. V1 follows LLVM 3.8, and v2 follows LLVM 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LegacyVersion {
    V1,
    V2,
}

impl From<CodeObjectVersion> for LegacyVersion {
    fn from(version: CodeObjectVersion) -> LegacyVersion {
        if version == CodeObjectVersion::V1 { LegacyVersion::V1 } else { LegacyVersion::V2 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Unsigned,
    Signed,
    /// Part of a word. LLVM 3.8 ORs these in, so a second assignment cannot clear the first.
    Part,
    /// A part that must be 0 before GFX10.
    Gfx10Part,
    /// Covers other fields, so listings leave it out.
    Overlay,
    /// LLVM 16 takes the key and writes nothing.
    V1Only,
}

/// One key of an `.amd_kernel_code_t` block.
#[derive(Debug, PartialEq, Eq)]
pub struct KernelCodeField {
    pub(crate) name: &'static str,
    pub(crate) old_name: Option<&'static str>,
    pub(crate) bits: Bits,
    pub(crate) kind: Kind,
}

const fn field(name: &'static str, bits: Bits, kind: Kind) -> KernelCodeField {
    KernelCodeField { name, old_name: None, bits, kind }
}

const fn whole(name: &'static str, offset: usize, size: u32) -> KernelCodeField {
    field(name, Bits::bytes(offset, size), Kind::Unsigned)
}

const fn rsrc1(name: &'static str, low: u32, width: u32) -> KernelCodeField {
    field(name, Bits::rsrc1(low, width), Kind::Part)
}

const fn rsrc2(name: &'static str, low: u32, width: u32) -> KernelCodeField {
    field(name, Bits::rsrc2(low, width), Kind::Part)
}

const fn property(name: &'static str, low: u32, width: u32) -> KernelCodeField {
    field(name, Bits::properties(low, width), Kind::Part)
}

impl KernelCodeField {
    const fn was(self, old_name: &'static str) -> KernelCodeField {
        KernelCodeField { old_name: Some(old_name), ..self }
    }

    const fn is(self, kind: Kind) -> KernelCodeField {
        KernelCodeField { kind, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn all() -> impl Iterator<Item = &'static KernelCodeField> {
        FIELDS.iter()
    }

    /// Takes the current and the old spelling.
    pub fn find(key: &str) -> Result<&'static KernelCodeField, Error> {
        FIELDS.iter().find(|field| field.name == key || field.old_name == Some(key)).ok_or_else(|| {
            let known = FIELDS.iter().flat_map(|field| [field.name].into_iter().chain(field.old_name));
            Error::new(format!("`amd_kernel_code_t` has no field `{key}`")).suggesting(key, known)
        })
    }
}

pub(crate) static FIELDS: &[KernelCodeField] = &[
    whole("amd_code_version_major", 0, 4).was("kernel_code_version_major"),
    whole("amd_code_version_minor", 4, 4).was("kernel_code_version_minor"),
    whole("amd_machine_kind", 8, 2).was("machine_kind"),
    whole("amd_machine_version_major", 10, 2).was("machine_version_major"),
    whole("amd_machine_version_minor", 12, 2).was("machine_version_minor"),
    whole("amd_machine_version_stepping", 14, 2).was("machine_version_stepping"),
    whole("kernel_code_entry_byte_offset", 16, 8).is(Kind::Signed),
    whole("kernel_code_prefetch_byte_size", 32, 8),
    whole("max_scratch_backing_memory_byte_size", 40, 8).is(Kind::V1Only),
    whole("compute_pgm_resource_registers", 48, 8).is(Kind::Overlay),
    rsrc1("granulated_workitem_vgpr_count", 0, 6).was("compute_pgm_rsrc1_vgprs"),
    rsrc1("granulated_wavefront_sgpr_count", 6, 4).was("compute_pgm_rsrc1_sgprs"),
    rsrc1("priority", 10, 2).was("compute_pgm_rsrc1_priority"),
    rsrc1("float_mode", 12, 8).was("compute_pgm_rsrc1_float_mode"),
    rsrc1("priv", 20, 1).was("compute_pgm_rsrc1_priv"),
    rsrc1("enable_dx10_clamp", 21, 1).was("compute_pgm_rsrc1_dx10_clamp"),
    rsrc1("debug_mode", 22, 1).was("compute_pgm_rsrc1_debug_mode"),
    rsrc1("enable_ieee_mode", 23, 1).was("compute_pgm_rsrc1_ieee_mode"),
    rsrc1("enable_wgp_mode", 29, 1).was("compute_pgm_rsrc1_wgp_mode").is(Kind::Gfx10Part),
    rsrc1("enable_mem_ordered", 30, 1).was("compute_pgm_rsrc1_mem_ordered").is(Kind::Gfx10Part),
    rsrc1("enable_fwd_progress", 31, 1).was("compute_pgm_rsrc1_fwd_progress").is(Kind::Gfx10Part),
    rsrc2("enable_sgpr_private_segment_wave_byte_offset", 0, 1).was("compute_pgm_rsrc2_scratch_en"),
    rsrc2("user_sgpr_count", 1, 5).was("compute_pgm_rsrc2_user_sgpr"),
    rsrc2("enable_trap_handler", 6, 1).was("compute_pgm_rsrc2_trap_handler"),
    rsrc2("enable_sgpr_workgroup_id_x", 7, 1).was("compute_pgm_rsrc2_tgid_x_en"),
    rsrc2("enable_sgpr_workgroup_id_y", 8, 1).was("compute_pgm_rsrc2_tgid_y_en"),
    rsrc2("enable_sgpr_workgroup_id_z", 9, 1).was("compute_pgm_rsrc2_tgid_z_en"),
    rsrc2("enable_sgpr_workgroup_info", 10, 1).was("compute_pgm_rsrc2_tg_size_en"),
    rsrc2("enable_vgpr_workitem_id", 11, 2).was("compute_pgm_rsrc2_tidig_comp_cnt"),
    rsrc2("enable_exception_msb", 13, 2).was("compute_pgm_rsrc2_excp_en_msb"),
    rsrc2("granulated_lds_size", 15, 9).was("compute_pgm_rsrc2_lds_size"),
    rsrc2("enable_exception", 24, 7).was("compute_pgm_rsrc2_excp_en"),
    property("enable_sgpr_private_segment_buffer", 0, 1),
    property("enable_sgpr_dispatch_ptr", 1, 1),
    property("enable_sgpr_queue_ptr", 2, 1),
    property("enable_sgpr_kernarg_segment_ptr", 3, 1),
    property("enable_sgpr_dispatch_id", 4, 1),
    property("enable_sgpr_flat_scratch_init", 5, 1),
    property("enable_sgpr_private_segment_size", 6, 1),
    property("enable_sgpr_grid_workgroup_count_x", 7, 1),
    property("enable_sgpr_grid_workgroup_count_y", 8, 1),
    property("enable_sgpr_grid_workgroup_count_z", 9, 1),
    property("enable_wavefront_size32", 10, 1).is(Kind::Gfx10Part),
    property("enable_ordered_append_gds", 16, 1),
    property("private_element_size", 17, 2),
    property("is_ptr64", 19, 1),
    property("is_dynamic_callstack", 20, 1),
    property("is_debug_enabled", 21, 1),
    property("is_xnack_enabled", 22, 1),
    whole("workitem_private_segment_byte_size", 60, 4),
    whole("workgroup_group_segment_byte_size", 64, 4),
    whole("gds_segment_byte_size", 68, 4),
    whole("kernarg_segment_byte_size", 72, 8),
    whole("workgroup_fbarrier_count", 80, 4),
    whole("wavefront_sgpr_count", 84, 2),
    whole("workitem_vgpr_count", 86, 2),
    whole("reserved_vgpr_first", 88, 2),
    whole("reserved_vgpr_count", 90, 2),
    whole("reserved_sgpr_first", 92, 2),
    whole("reserved_sgpr_count", 94, 2),
    whole("debug_wavefront_private_segment_offset_sgpr", 96, 2),
    whole("debug_private_segment_buffer_sgpr", 98, 2),
    whole("kernarg_segment_alignment", 100, 1),
    whole("group_segment_alignment", 101, 1),
    whole("private_segment_alignment", 102, 1),
    whole("wavefront_size", 103, 1),
    whole("call_convention", 104, 4).is(Kind::Signed),
    whole("runtime_loader_kernel_symbol", 120, 8),
];

fn bits_of(key: &str) -> Bits {
    KernelCodeField::find(key).expect("the key is in the table").bits
}

/// A header, being built or read from an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelCode {
    bytes: [u8; KernelCode::SIZE],
    target: Target,
    version: LegacyVersion,
}

impl KernelCode {
    pub const SIZE: usize = 256;

    /// The header of an empty block.
    pub fn new(target: Target, version: LegacyVersion) -> KernelCode {
        let isa = target.processor().version();
        let v2 = version == LegacyVersion::V2;
        let gfx10 = target.processor().generation() >= Generation::Gfx10;
        let defaults = [
            ("amd_code_version_major", 1),
            ("amd_code_version_minor", if v2 { 2 } else { 0 }),
            ("amd_machine_kind", 1),
            ("amd_machine_version_major", isa.major),
            ("amd_machine_version_minor", isa.minor),
            ("amd_machine_version_stepping", isa.stepping),
            ("kernel_code_entry_byte_offset", Self::SIZE as u32),
            ("enable_wgp_mode", (gfx10 && !target.cu_mode).into()),
            ("enable_mem_ordered", gfx10.into()),
            ("enable_wavefront_size32", (target.wave_size == WaveSize::Wave32).into()),
            ("kernarg_segment_alignment", 4),
            ("group_segment_alignment", 4),
            ("private_segment_alignment", 4),
            ("wavefront_size", target.wave_size.lanes().ilog2()),
            ("call_convention", if v2 { u32::MAX } else { 0 }),
        ];
        let mut bytes = [0; Self::SIZE];
        for (key, value) in defaults {
            bits_of(key).set(&mut bytes, value.into());
        }
        KernelCode { bytes, target, version }
    }

    /// The header of code object v2 that launches a kernel as `descriptor` would. `counts` are its VGPRs and SGPRs.
    pub fn from_descriptor(
        target: Target,
        descriptor: &crate::Descriptor,
        counts: (u32, u32),
    ) -> Result<KernelCode, Error> {
        let (mut header, bytes) = (KernelCode::new(target, LegacyVersion::V2), descriptor.bytes());
        if Bits::bytes(44, 4).get(bytes) != 0 || Bits::properties(16, 16).get(bytes) != 0 {
            let error = Error::new(
                "a header of code object v2 has no place for `compute_pgm_rsrc3` or for preloaded arguments",
            );
            return Err(error.with_hint("use code object v3 or later"));
        }
        for bits in [Bits::bytes(48, 8), Bits::properties(0, 11)] {
            bits.set(&mut header.bytes, bits.get(bytes));
        }
        for (key, value) in [
            ("workgroup_group_segment_byte_size", descriptor.lds_bytes()),
            ("workitem_private_segment_byte_size", descriptor.scratch_bytes()),
            ("kernarg_segment_byte_size", descriptor.kernarg_bytes()),
            ("is_dynamic_callstack", descriptor.uses_dynamic_stack().into()),
            ("is_xnack_enabled", crate::may_use_xnack(target.id).into()),
            ("is_ptr64", 1),
            // Four bytes.
            ("private_element_size", 1),
            ("workitem_vgpr_count", counts.0),
            ("wavefront_sgpr_count", counts.1),
        ] {
            bits_of(key).set(&mut header.bytes, value.into());
        }
        Ok(header)
    }

    /// The least values of the keys that give a kernel so many VGPRs, and SGPRs with VCC and its kin.
    pub fn register_settings(&self, vgprs: u32, sgprs: u32) -> [(&'static str, u32); 4] {
        [
            self.vgpr_setting(vgprs),
            self.sgpr_setting(sgprs),
            ("workitem_vgpr_count", vgprs),
            ("wavefront_sgpr_count", sgprs),
        ]
    }

    pub(crate) fn vgpr_setting(&self, vgprs: u32) -> (&'static str, u32) {
        let granule = vgpr_encoding_granule(self.processor(), self.wave_size());
        ("granulated_workitem_vgpr_count", vgprs.saturating_sub(1) / granule)
    }

    pub(crate) fn sgpr_setting(&self, sgprs: u32) -> (&'static str, u32) {
        let counted = if self.processor().generation() >= Generation::Gfx10 { 0 } else { sgprs };
        ("granulated_wavefront_sgpr_count", counted.saturating_sub(1) / SGPR_GRANULE)
    }

    /// The header at the start of `bytes`, if they are long enough.
    pub fn read(bytes: &[u8], target: Target, version: LegacyVersion) -> Option<KernelCode> {
        Some(KernelCode { bytes: *bytes.first_chunk()?, target, version })
    }

    /// Carries out one `key = value` line.
    pub fn set(&mut self, field: &KernelCodeField, value: i64) -> Result<(), Error> {
        let max = field.bits.max();
        let min = if field.kind == Kind::Signed { !(max >> 1) as i64 } else { 0 };
        if max != u64::MAX && !(min..=max as i64).contains(&value) {
            return Err(Error::out_of_range(field.name, value, min, max));
        }
        let processor = self.target.processor();
        let needs_gfx10 = (field.kind == Kind::Gfx10Part && value != 0) || (field.name, value) == ("wavefront_size", 5);
        if needs_gfx10 && processor.generation() < Generation::Gfx10 {
            return Err(Error::new(format!("`{} = {value}` needs GFX10 or later, not {processor}", field.name)));
        }
        match (field.kind, self.version) {
            (Kind::V1Only, LegacyVersion::V2) => {}
            (Kind::Part, LegacyVersion::V1) => field.bits.or(&mut self.bytes, value as u64),
            _ => field.bits.set(&mut self.bytes, value as u64),
        }
        Ok(())
    }

    pub fn bytes(&self) -> &[u8; KernelCode::SIZE] {
        &self.bytes
    }

    /// Every field under its current name, in the order of the header.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, i64)> + '_ {
        self.listed().map(|(field, value)| (field.name, value))
    }

    fn listed(&self) -> impl Iterator<Item = (&'static KernelCodeField, i64)> + '_ {
        let shown = |field: &&KernelCodeField| match field.kind {
            Kind::Overlay => false,
            Kind::V1Only => self.version == LegacyVersion::V1,
            _ => true,
        };
        FIELDS.iter().filter(shown).map(|field| (field, self.value(field)))
    }

    pub(crate) fn value(&self, field: &KernelCodeField) -> i64 {
        match field.kind {
            Kind::Signed => field.bits.get_signed(&self.bytes),
            _ => field.bits.get(&self.bytes) as i64,
        }
    }

    /// Whether a block of [`KernelCode::fields`] gives these bytes. Some bits have no key.
    pub fn fields_are_exact(&self) -> bool {
        let mut rebuilt = KernelCode::new(self.target, self.version);
        self.listed().all(|(field, value)| rebuilt.set(field, value).is_ok()) && rebuilt.bytes == self.bytes
    }

    fn get(&self, key: &str) -> u64 {
        bits_of(key).get(&self.bytes)
    }

    /// From the start of the header to the first instruction.
    pub fn entry_offset(&self) -> i64 {
        self.get("kernel_code_entry_byte_offset") as i64
    }

    pub(crate) fn wave_size(&self) -> WaveSize {
        let wave32 = self.get("wavefront_size") == 5 && self.target.processor().supports(WaveSize::Wave32);
        if wave32 { WaveSize::Wave32 } else { WaveSize::Wave64 }
    }

    pub(crate) fn processor(&self) -> Processor {
        self.target.processor()
    }

    pub(crate) fn vgprs(&self) -> u32 {
        let granule = vgpr_encoding_granule(self.processor(), self.wave_size());
        (self.get("granulated_workitem_vgpr_count") as u32 + 1) * granule
    }

    pub(crate) fn sgprs(&self) -> u32 {
        allocated_sgprs(self.processor(), self.get("granulated_wavefront_sgpr_count") as u32)
    }

    pub(crate) fn stated_vgprs(&self) -> Option<u32> {
        self.stated_count("workitem_vgpr_count")
    }

    pub(crate) fn stated_sgprs(&self) -> Option<u32> {
        self.stated_count("wavefront_sgpr_count")
    }

    /// The hardware does not read these counts, so hand-written kernels often leave them 0.
    fn stated_count(&self, key: &str) -> Option<u32> {
        match self.get(key) {
            0 => None,
            count => Some(count as u32),
        }
    }

    /// What it asks for beyond what the processor has.
    pub(crate) fn excesses(&self) -> Vec<crate::Excess> {
        let asked = [
            ("granulated_workitem_vgpr_count", self.vgprs()),
            ("user_sgpr_count", self.get("user_sgpr_count") as u32),
            ("workgroup_group_segment_byte_size", self.lds_bytes()),
        ];
        crate::limits::excesses(self.target.processor(), asked)
    }

    pub(crate) fn lds_bytes(&self) -> u32 {
        self.get("workgroup_group_segment_byte_size") as u32
    }

    pub(crate) fn scratch_bytes(&self) -> u32 {
        self.get("workitem_private_segment_byte_size") as u32
    }

    pub(crate) fn kernarg_bytes(&self) -> u64 {
        self.get("kernarg_segment_byte_size")
    }

    pub(crate) fn uses_dynamic_stack(&self) -> bool {
        self.get("is_dynamic_callstack") != 0
    }

    pub(crate) fn wgp_mode(&self) -> bool {
        self.get("enable_wgp_mode") != 0
    }
}
