//! The fields of the MODE register that change what float operations give.

use gcn_isa::{DataType, Feature, Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

impl Rounding {
    /// Whether a number of this sign can be rounded away from zero.
    #[inline(always)]
    pub fn goes_outward(self, is_negative: bool) -> bool {
        match self {
            Rounding::NearestEven => true,
            Rounding::Up => !is_negative,
            Rounding::Down => is_negative,
            Rounding::TowardZero => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatMode(u32);

impl FloatMode {
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const F16_OVERFLOW: u32 = 1 << 23;

    pub fn new(processor: Processor, register: u32) -> FloatMode {
        let bits = register & (0xff | FloatMode::DX10_CLAMP | FloatMode::IEEE | FloatMode::F16_OVERFLOW);
        if processor.has(Feature::IeeeMode) {
            return FloatMode(bits);
        }
        // Without those two bits, a processor clamps a NaN to 0 and quiets a signalling one.
        FloatMode(bits | FloatMode::DX10_CLAMP | FloatMode::IEEE)
    }

    /// `f32` has fields of its own. The other types share the next ones.
    fn field(self, first_bit: u32, ty: DataType) -> u32 {
        let shift = if ty == DataType::F32 { first_bit } else { first_bit + 2 };
        self.0 >> shift & 3
    }

    pub fn rounding(self, ty: DataType) -> Rounding {
        [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero][self.field(0, ty) as usize]
    }

    pub fn keeps_denormal_sources(self, ty: DataType) -> bool {
        self.field(4, ty) & 1 != 0
    }

    pub fn keeps_denormal_results(self, ty: DataType) -> bool {
        self.field(4, ty) & 2 != 0
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.0 & FloatMode::DX10_CLAMP != 0
    }

    pub fn is_ieee(self) -> bool {
        self.0 & FloatMode::IEEE != 0
    }

    /// A result of 16 bits or fewer that overflows becomes the largest finite number.
    pub fn saturates(self) -> bool {
        self.0 & FloatMode::F16_OVERFLOW != 0
    }
}
