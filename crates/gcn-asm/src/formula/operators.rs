//! The operators, with llvm-mc's precedence and signedness.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Negate,
    Complement,
    Not,
}

impl Unary {
    pub fn apply(self, value: i64) -> i64 {
        match self {
            Unary::Negate => value.wrapping_neg(),
            Unary::Complement => !value,
            Unary::Not => (value == 0).into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    LogicalOr,
    LogicalAnd,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Or,
    OrNot,
    Xor,
    And,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
}

impl Binary {
    /// The operator at the start of `text`, and its length.
    #[inline]
    pub fn read(text: &[u8]) -> Option<(Binary, usize)> {
        use Binary::*;
        Some(match text {
            [b'|', b'|', ..] => (LogicalOr, 2),
            [b'&', b'&', ..] => (LogicalAnd, 2),
            [b'=', b'=', ..] => (Equal, 2),
            [b'!', b'=', ..] | [b'<', b'>', ..] => (NotEqual, 2),
            [b'<', b'=', ..] => (LessOrEqual, 2),
            [b'>', b'=', ..] => (GreaterOrEqual, 2),
            [b'<', b'<', ..] => (ShiftLeft, 2),
            [b'>', b'>', ..] => (ShiftRight, 2),
            [b'<', ..] => (Less, 1),
            [b'>', ..] => (Greater, 1),
            [b'+', ..] => (Add, 1),
            [b'-', ..] => (Subtract, 1),
            [b'|', ..] => (Or, 1),
            [b'!', ..] => (OrNot, 1),
            [b'^', ..] => (Xor, 1),
            [b'&', ..] => (And, 1),
            [b'*', ..] => (Multiply, 1),
            [b'/', ..] => (Divide, 1),
            [b'%', ..] => (Remainder, 1),
            _ => return None,
        })
    }

    /// Unlike in C, the bitwise operators bind tighter than `+`, and shifts as tightly as `*`.
    pub fn precedence(self) -> u8 {
        use Binary::*;
        match self {
            LogicalOr => 1,
            LogicalAnd => 2,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => 3,
            Add | Subtract => 4,
            Or | OrNot | Xor | And => 5,
            Multiply | Divide | Remainder | ShiftLeft | ShiftRight => 6,
        }
    }

    /// `None` for a division by zero.
    #[inline]
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        use Binary::*;
        let all_ones_if = |condition: bool| -i64::from(condition);
        Some(match self {
            LogicalOr => (left != 0 || right != 0).into(),
            LogicalAnd => (left != 0 && right != 0).into(),
            Equal => all_ones_if(left == right),
            NotEqual => all_ones_if(left != right),
            Less => all_ones_if(left < right),
            LessOrEqual => all_ones_if(left <= right),
            Greater => all_ones_if(left > right),
            GreaterOrEqual => all_ones_if(left >= right),
            Add => left.wrapping_add(right),
            Subtract => left.wrapping_sub(right),
            Or => left | right,
            OrNot => left | !right,
            Xor => left ^ right,
            And => left & right,
            Multiply => left.wrapping_mul(right),
            Divide | Remainder if right == 0 => return None,
            Divide => left.wrapping_div(right),
            Remainder => left.wrapping_rem(right),
            ShiftLeft => left.wrapping_shl(right as u32),
            ShiftRight => (left as u64).wrapping_shr(right as u32) as i64,
        })
    }
}
