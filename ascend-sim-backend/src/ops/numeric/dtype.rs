//! Element types, and how they combine.

use std::fmt;

/// An element type that the simulator computes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DType {
    Bool,
    U8,
    I8,
    I16,
    I32,
    I64,
    U16,
    U32,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

use DType::*;

impl DType {
    const ALL: [Self; 13] = [Bool, U8, I8, I16, I32, I64, U16, U32, U64, F16, Bf16, F32, F64];

    /// Bytes per element.
    pub fn size(self) -> usize {
        match self {
            Bool | U8 | I8 => 1,
            I16 | U16 | F16 | Bf16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, F16 | Bf16 | F32 | F64)
    }

    /// The type in which tensors of these two types combine, as in PyTorch.
    pub fn promote(self, other: Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self),
            (U16 | U32 | U64, _) | (_, U16 | U32 | U64) => None,
            (U8, I8) | (I8, U8) => Some(I16),
            (F16, Bf16) | (Bf16, F16) => Some(F32),
            // The other variants are declared from narrow to wide.
            _ if (self as u8) < other as u8 => Some(other),
            _ => Some(self),
        }
    }

    /// Whether an operator may store a result of this type as `target`, short of a `Cast`.
    pub fn converts_to(self, target: Self) -> bool {
        (target.is_float() || !self.is_float()) && (target != Bool || self == Bool)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A set of element types.
#[derive(Clone, Copy)]
pub struct DTypes(u16);

impl DTypes {
    pub const FLOATS: Self = Self(0).with(&[F32, F16, Bf16]);
    pub const INDICES: Self = Self(0).with(&[I32, I64]);
    pub const INTEGERS: Self = Self::INDICES.with(&[U8, I8, I16]);
    pub const NUMBERS: Self = Self(Self::FLOATS.0 | Self::INTEGERS.0).with(&[F64]);
    /// What most operators take: all but the wide unsigned types.
    pub const COMMON: Self = Self::NUMBERS.with(&[Bool]);
    pub const ALL: Self = Self(0).with(&DType::ALL);

    pub const fn with(self, more: &[DType]) -> Self {
        match more {
            [] => self,
            [first, rest @ ..] => Self(self.0 | 1 << *first as u8).with(rest),
        }
    }

    pub const fn without(self, dtype: DType) -> Self {
        Self(self.0 & !(1 << dtype as u8))
    }

    pub fn contains(self, dtype: DType) -> bool {
        self.0 & 1 << dtype as u8 != 0
    }
}

impl fmt::Display for DTypes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members = DType::ALL.iter().filter(|&&dtype| self.contains(dtype));
        f.write_str(&members.map(DType::to_string).collect::<Vec<_>>().join(", "))
    }
}
