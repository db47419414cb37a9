//! The names of the built-in reductions, by which a memory domain chooses a kernel. Kernels depend on the numbers.

/// A built-in operator on a built-in type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuiltIn {
    pub element: Element,
    pub operator: Operator,
}

/// The type of a reduction's elements. A step on `F16` or `Bf16` is computed in `f32`, and rounded to nearest even.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Element {
    I8 = 0,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    Bf16,
    F32,
    F64,
    ComplexF32,
    ComplexF64,
}

impl Element {
    pub const fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::ComplexF32 => 8,
            Self::ComplexF64 => 16,
        }
    }
}

/// How two elements combine.
///
/// Integers wrap. A floating-point `Sum` or `Prod` that is NaN becomes the positive quiet NaN with no payload. `Min` is
/// `right` if that is less or `left` is NaN, and else `left`. `Max` is the same with greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Operator {
    Sum = 0,
    Prod,
    Min,
    Max,
    And,
    Or,
    Xor,
}
