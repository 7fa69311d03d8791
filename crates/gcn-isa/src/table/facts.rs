//! The words of the table's third column, which says what an operation computes.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    pub family: Family,
    /// For memory, what is moved for each address. For a comparison, what is compared.
    pub result: Option<DataType>,
    pub source: Option<DataType>,
    pub second_source: Option<DataType>,
    pub flags: Flags,
}

/// Operations that differ only in their types, flags and number of sources, or in a detail that their `Op` tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    // Moves and choices
    Move,
    /// A move if SCC is set.
    MoveIf,
    /// One of two sources, by SCC or by a lane mask.
    Select,
    Swap,
    /// Widens an integer.
    Extend,
    /// Joins a half of each source.
    Pack(Side, Side),
    Convert,

    // Bits
    Not,
    Logic(Logic),
    /// Any function of three bits, from a table in the instruction.
    BitTable,
    AndOr,
    ShiftLeft,
    ShiftRight,
    ShiftOr,
    AlignBits,
    AlignBytes,
    ExtractField,
    InsertField,
    FieldMask,
    ClearBit,
    SetBit,
    ReverseBits,
    ReplicateBits,
    PermuteBytes,
    CountOnes,
    CountZeros,
    FirstOne,
    FirstZero,
    LeadingZeros,
    LeadingSigns,
    Random,

    // Arithmetic
    Add,
    AddCarry,
    Subtract,
    SubtractBorrow,
    Multiply,
    MultiplyHigh,
    MultiplyAdd,
    ShiftAdd,
    AddShift,
    /// `(first << count) + second`
    ScaledAdd(u8),
    XorAdd,
    Abs,
    AbsDifference,
    SumDifferences,
    Average,
    Min,
    Max,
    Median,
    MinMax,
    MaxMin,
    AddMin,
    AddMax,
    /// The sum of this many products, and an addend.
    Dot(u8),
    /// M, N and K: M by K times K by N, and an addend.
    Matrix(u8, u8, u8),
    /// Loads the scales of the next matrix operation.
    LoadScales,

    // Floats only
    Ceil,
    Floor,
    Truncate,
    RoundEven,
    Fraction,
    Exponent,
    Mantissa,
    /// Multiplies by a power of two.
    Scale,
    Exp,
    Log,
    Root,
    Reciprocal,
    ReciprocalRoot,
    Sin,
    Cos,
    Tanh,
    ReduceAngle,
    DivideScale,
    DivideFma,
    DivideFixup,

    // Tests
    Compare(Relation),
    Classify,
    TestClear,
    TestSet,

    // Lanes
    /// EXEC becomes this function of the source and EXEC, and the result is the old EXEC.
    SaveExec(Logic),
    /// The same, but the result is the new EXEC.
    WriteExec(Logic),
    WholeQuads,
    QuadMask,
    /// Counts the bits of a mask that stand for lower lanes, in this half of a wave of 64.
    CountLanes(Side),
    ReadLane,
    ReadFirstLane,
    WriteLane,
    PermuteLanes,
    SwapLanes,

    // Memory
    Load,
    Store,
    Atomic(Atomic),
    Prefetch,
    /// Starts the translation of an address.
    Probe,
    Cache(CacheAction),
    ControlTensor,
    /// The counters and semaphores that workgroups share through GDS.
    WaveSync,

    // Flow
    Branch(Condition),
    Call,
    GetPc,
    SetPc,
    AddPc,
    Trap,
    ReturnFromTrap,
    End,
    /// Marks what follows the last instruction.
    CodeEnd,

    // Waits and scheduling
    Nop,
    /// For the counters that its operand names, for all of them, or for an event.
    Wait,
    WaitFor(Counter),
    /// For this counter and that of LDS.
    WaitWithLds(Counter),
    Delay,
    Clause,
    Barrier(BarrierStep),
    Sleep,
    Wake,
    Halt,
    SetPriority,
    FlushPipeline,

    // The state of the wave
    GetRegister,
    SetRegister,
    SetMode,
    Clock,
    Message,
    Allocate,
    Trace,
    Version,
    InjectError,

    // Graphics and ray tracing
    Sample,
    QueryImage,
    Interpolate,
    LoadParameter,
    Export,
    Graphics,
    IntersectRay,
    RayStack,
}

/// `Not0` inverts the first source, and `Not1` the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Logic {
    And,
    Or,
    Xor,
    Nand,
    Nor,
    Xnor,
    AndNot0,
    AndNot1,
    OrNot0,
    OrNot1,
}

/// Those from `Apart` on are for floats, where a NaN makes them differ from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Relation {
    Never,
    Always,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    /// Less or greater.
    Apart,
    NotApart,
    NotLess,
    NotAtMost,
    NotGreater,
    NotAtLeast,
    Ordered,
    Unordered,
}

/// A half of a word or of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Swap,
    CompareSwap,
    ConditionalSwap,
    Add,
    OrderedAdd,
    Subtract,
    ReverseSubtract,
    ClampedSubtract,
    ConditionalSubtract,
    Increment,
    Decrement,
    Wrap,
    Min,
    Max,
    And,
    Or,
    Xor,
    MaskOr,
    Append,
    Consume,
    /// At a barrier that lives in LDS.
    Arrive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CacheAction {
    Invalidate,
    WriteBack,
    /// Both of those.
    Flush,
    Discard,
}

/// When a branch is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Always,
    SccSet,
    SccClear,
    VccZero,
    VccNonzero,
    ExecZero,
    ExecNonzero,
    Debugger,
    /// By the stack of divergent branches.
    Fork,
    /// By which half of a wave of 64 has run.
    Subvector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BarrierStep {
    /// A signal and a wait in one.
    Whole,
    Signal,
    Wait,
    Init,
    Join,
    Leave,
    Wake,
    GetState,
}

/// What a wave can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counter {
    /// `vmcnt`, later `loadcnt`.
    Load,
    /// `vscnt`, later `storecnt`.
    Store,
    Sample,
    Bvh,
    Export,
    /// `lgkmcnt`, later `dscnt`.
    Lds,
    /// `kmcnt`.
    Scalar,
    /// `xcnt`: addresses that are still being translated.
    Translation,
    /// `asynccnt`: copies between memory and LDS.
    Async,
    Tensor,
    // The fields of `s_waitcnt_depctr`.
    VaVdst,
    VmVsrc,
    SaSdst,
    VaSdst,
    VaVcc,
}

/// The part of a matrix unit that runs an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipeline {
    Xdl,
    /// For `f32` inputs, which before gfx940 go through XDL.
    Sgemm,
    /// For `f64` inputs.
    Dgemm,
}

/// `B` is for bits, `U` and `I` for unsigned and signed integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    B8,
    B16,
    B32,
    B64,
    B96,
    B128,
    B256,
    B512,
    B1024,
    U4,
    U8,
    U16,
    U24,
    U32,
    U64,
    I4,
    I8,
    I16,
    I24,
    I32,
    I64,
    /// An integer that a modifier makes signed or not.
    Any4,
    Any8,
    F16,
    Bf16,
    F32,
    /// An `f32` of which only 10 bits of the mantissa count.
    Xf32,
    F64,
    Fp8,
    Bf8,
    Fp6,
    Bf6,
    Fp4,
    /// One of the five above, by a modifier.
    AnySmallFloat,
}

impl DataType {
    /// For [`DataType::AnySmallFloat`], the most.
    pub fn bits(self) -> u16 {
        use DataType::*;
        match self {
            U4 | I4 | Any4 | Fp4 => 4,
            Fp6 | Bf6 => 6,
            B8 | U8 | I8 | Any8 | Fp8 | Bf8 | AnySmallFloat => 8,
            B16 | U16 | I16 | F16 | Bf16 => 16,
            U24 | I24 => 24,
            B32 | U32 | I32 | F32 | Xf32 => 32,
            B64 | U64 | I64 | F64 => 64,
            B96 => 96,
            B128 => 128,
            B256 => 256,
            B512 => 512,
            B1024 => 1024,
        }
    }

    pub fn is_float(self) -> bool {
        use DataType::*;
        matches!(self, F16 | Bf16 | F32 | Xf32 | F64 | Fp8 | Bf8 | Fp6 | Bf6 | Fp4 | AnySmallFloat)
    }

    pub fn is_signed_integer(self) -> bool {
        use DataType::*;
        matches!(self, I4 | I8 | I16 | I24 | I32 | I64)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// The first two sources change places.
        const REVERSED = 1;
        /// The old value of the destination is a source.
        const TIED = 1 << 1;
        /// It may keep some bits or lanes of the destination, but computes nothing from them.
        const PARTIAL = 1 << 2;
        /// It works on several values in each operand.
        const PACKED = 1 << 3;
        /// A modifier makes each source a half or a whole float.
        const MIXED = 1 << 4;
        const SCALED = 1 << 5;
        const STOCHASTIC = 1 << 6;
        const SPARSE = 1 << 7;
        /// M0 is added to the number of the source's register, or of the destination's.
        const INDEXED_SOURCE = 1 << 8;
        const INDEXED_RESULT = 1 << 9;
        const INDEXED = Flags::INDEXED_SOURCE.bits() | Flags::INDEXED_RESULT.bits();
        /// A comparison that writes EXEC.
        const TO_EXEC = 1 << 10;
        /// A comparison that raises an exception for any NaN.
        const SIGNALLING = 1 << 11;
        /// It names another lane of the whole wave.
        const NAMES_LANE = 1 << 12;

        /// A scalar access through a buffer descriptor, or to scratch.
        const BUFFER = 1 << 13;
        const SCRATCH = 1 << 14;
        /// The data goes to or comes from LDS, not registers.
        const LDS = 1 << 15;
        /// It counts on `asynccnt`.
        const ASYNC = 1 << 16;
        const TENSOR = 1 << 17;
        /// A descriptor or a modifier gives the format of the data in memory.
        const FORMATTED = 1 << 18;
        const TRANSPOSED = 1 << 19;
        /// It moves those of 32 registers that M0 selects.
        const BLOCK = 1 << 20;
        /// The number of the lane is a part of the address.
        const BY_LANE = 1 << 21;
        /// Its two offsets count in 64 elements.
        const STRIDE64 = 1 << 22;
        /// Its data comes from a second address in LDS.
        const FROM_MEMORY = 1 << 23;
        /// Its address is relative to the program counter.
        const FROM_PC = 1 << 24;
    }
}
