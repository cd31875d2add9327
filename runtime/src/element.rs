//! The basic types that windows hold, and the operations that accumulate them.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// A basic type of the standard.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "each is the Rust type of that name")]
pub enum Datatype {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// How an accumulate combines its operand with the target's element.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum Op {
    /// Adds. Integers wrap.
    Sum,
    /// Multiplies. Integers wrap.
    Prod,
    /// Keeps the smaller.
    Min,
    /// Keeps the larger.
    Max,
    /// Bitwise and.
    Band,
    /// Bitwise or.
    Bor,
    /// Bitwise exclusive or.
    Bxor,
    /// Logical and.
    Land,
    /// Logical or.
    Lor,
    /// Logical exclusive or.
    Lxor,
    /// Stores the operand.
    Replace,
    /// Leaves the element as it is: an atomic read, for the calls that fetch.
    NoOp,
}

impl Datatype {
    /// The size of one element in bytes, which is also its alignment.
    pub const fn size(self) -> usize {
        match self {
            Datatype::I8 | Datatype::U8 => 1,
            Datatype::I16 | Datatype::U16 => 2,
            Datatype::I32 | Datatype::U32 | Datatype::F32 => 4,
            Datatype::I64 | Datatype::U64 | Datatype::F64 => 8,
        }
    }

    /// Whether this is `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Datatype::F32 | Datatype::F64)
    }

    /// Whether the standard defines `op` on this type.
    pub fn defines(self, op: Op) -> bool {
        !self.is_float()
            || matches!(op, Op::Sum | Op::Prod | Op::Min | Op::Max | Op::Replace | Op::NoOp)
    }

    /// The bits of `current op operand`.
    #[inline]
    pub fn combine(self, op: Op, current: u64, operand: u64) -> u64 {
        macro_rules! float {
            ($float:ty) => {{
                let (a, b) = (<$float>::from_bits(current as _), <$float>::from_bits(operand as _));
                let result = match op {
                    Op::Sum => a + b,
                    Op::Prod => a * b,
                    Op::Min => a.min(b),
                    Op::Max => a.max(b),
                    _ => unreachable!("`defines` refuses {op} on floats"),
                };
                result.to_bits().into()
            }};
        }
        match (self, op) {
            (_, Op::Replace) => operand,
            (_, Op::NoOp) => current,
            (Datatype::F32, _) => float!(f32),
            (Datatype::F64, _) => float!(f64),
            _ => self.combine_integers(op, self.widen(current), self.widen(operand)),
        }
    }

    fn combine_integers(self, op: Op, a: i128, b: i128) -> u64 {
        let result = match op {
            Op::Sum => a + b,
            Op::Prod => a.wrapping_mul(b),
            Op::Min => a.min(b),
            Op::Max => a.max(b),
            Op::Band => a & b,
            Op::Bor => a | b,
            Op::Bxor => a ^ b,
            Op::Land => (a != 0 && b != 0).into(),
            Op::Lor => (a != 0 || b != 0).into(),
            Op::Lxor => ((a != 0) != (b != 0)).into(),
            Op::Replace => b,
            Op::NoOp => a,
        };
        result as u64 & (u64::MAX >> (64 - 8 * self.size()))
    }

    /// The number that `bits` stand for. A float is rounded towards zero.
    fn widen(self, bits: u64) -> i128 {
        match self {
            Datatype::I8 => (bits as i8).into(),
            Datatype::I16 => (bits as i16).into(),
            Datatype::I32 => (bits as i32).into(),
            Datatype::I64 => (bits as i64).into(),
            Datatype::U8 | Datatype::U16 | Datatype::U32 | Datatype::U64 => bits.into(),
            Datatype::F32 => (f32::from_bits(bits as u32) as i64).into(),
            Datatype::F64 => (f64::from_bits(bits) as i64).into(),
        }
    }
}

/// The bits of one element, from its bytes in memory.
#[inline]
pub fn bits(element: &[u8]) -> u64 {
    let mut bytes = [0; 8];
    bytes[..element.len()].copy_from_slice(element);
    u64::from_le_bytes(bytes)
}

/// A Rust value that stands for one element of a buffer or window.
pub trait Element: Copy + Send + Sync + 'static {
    /// The bytes of `values` in a buffer of `datatype`.
    fn encode(values: &[Self], datatype: Datatype) -> Cow<'_, [u8]>;
    /// The value of one element of `datatype`.
    fn decode(element: &[u8], datatype: Datatype) -> Self;
}

/// An [`Element`] whose datatype is known when the program is compiled.
pub trait Primitive: Element {
    /// The datatype of this Rust type.
    const DATATYPE: Datatype;
}

macro_rules! primitives {
    ($($rust:ty => $datatype:ident),*) => {$(
        impl Primitive for $rust {
            const DATATYPE: Datatype = Datatype::$datatype;
        }

        impl Element for $rust {
            #[inline]
            fn encode(values: &[Self], _: Datatype) -> Cow<'_, [u8]> {
                Cow::Borrowed(bytemuck::cast_slice(values))
            }

            #[inline]
            fn decode(element: &[u8], _: Datatype) -> Self {
                bytemuck::pod_read_unaligned(element)
            }
        }
    )*};
}

primitives!(i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32);
primitives!(i64 => I64, u64 => U64, f32 => F32, f64 => F64);

/// An element whose datatype is chosen at run time, as an interpreter needs.
///
/// It converts to and from the buffer's datatype as Rust's `as` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number(pub i64);

impl Element for Number {
    fn encode(values: &[Self], datatype: Datatype) -> Cow<'_, [u8]> {
        let mut bytes = Vec::with_capacity(values.len() * datatype.size());
        for &Number(value) in values {
            let bits = match datatype {
                Datatype::F32 => (value as f32).to_bits().into(),
                Datatype::F64 => (value as f64).to_bits(),
                _ => value as u64,
            };
            bytes.extend_from_slice(&bits.to_le_bytes()[..datatype.size()]);
        }
        Cow::Owned(bytes)
    }

    fn decode(element: &[u8], datatype: Datatype) -> Self {
        Number(datatype.widen(bits(element)) as i64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_wrap_and_compare_in_their_own_type() {
        assert_eq!(Datatype::U8.combine(Op::Sum, 250, 10), 4);
        assert_eq!(Datatype::I8.combine(Op::Min, 0xff, 1), 0xff);
        assert_eq!(Datatype::U8.combine(Op::Min, 0xff, 1), 1);
        assert_eq!(Datatype::U64.combine(Op::Max, u64::MAX, 1), u64::MAX);
        assert_eq!(Datatype::U64.combine(Op::Prod, u64::MAX, u64::MAX), 1);
        assert_eq!(Datatype::I32.combine(Op::Lxor, 4, 2), 0);
    }

    #[test]
    fn floats_combine_as_floats() {
        let sum = Datatype::F32.combine(Op::Sum, 1.5f32.to_bits().into(), 2f32.to_bits().into());
        assert_eq!(f32::from_bits(sum as u32), 3.5);
        assert!(!Datatype::F64.defines(Op::Bor));
    }

    #[test]
    fn numbers_convert_as_casts_do() {
        for (datatype, expected) in [(Datatype::I8, -2), (Datatype::U8, 254), (Datatype::F64, -2)] {
            let bytes = Number::encode(&[Number(-2)], datatype);
            assert_eq!(Number::decode(&bytes, datatype), Number(expected));
        }
    }
}
