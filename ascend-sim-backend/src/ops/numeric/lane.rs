//! The three types in which kernels compute, and conversion to and from stored elements.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use num_traits::AsPrimitive;

use super::DType;
use super::vector::map;

/// Elements converted at a time, through a [`Staging`] on the stack.
pub(super) const STAGED: usize = 256;
/// Room for [`STAGED`] elements of any type, aligned for all of them.
pub(super) type Staging = [u64; STAGED];

/// A type that kernels compute in: `f32` for floats up to that width, `f64`, or else `i64`.
pub trait Lane: Pod + Default + PartialOrd + Send + Sync {
    const DTYPE: DType;

    /// Converts stored elements of type `dtype` to lanes.
    fn widen(dtype: DType, stored: &[u8], lanes: &mut [Self]);
    /// Converts lanes to stored elements of type `dtype`.
    fn narrow(lanes: &[Self], dtype: DType, stored: &mut [u8]);
    /// The sum, which wraps for integers.
    fn plus(self, other: Self) -> Self;
    /// The product, which wraps for integers.
    fn times(self, other: Self) -> Self;
}

/// Evaluates `$body` with the type `$lane` standing for the [`Lane`] of `$dtype`.
macro_rules! with_lane {
    ($dtype:expr, $lane:ident => $body:expr) => {
        match $dtype {
            DType::F64 => {
                type $lane = f64;
                $body
            }
            DType::F32 | DType::F16 | DType::Bf16 => {
                type $lane = f32;
                $body
            }
            _ => {
                type $lane = i64;
                $body
            }
        }
    };
}
pub(crate) use with_lane;

macro_rules! lane {
    ($lane:ty, $dtype:ident, $plus:path, $times:path) => {
        lane!($lane, $dtype, $plus, $times; U8 u8, I8 i8, I16 i16, I32 i32, I64 i64, U16 u16,
            U32 u32, U64 u64, F16 f16, Bf16 bf16, F32 f32, F64 f64);
    };
    ($lane:ty, $dtype:ident, $plus:path, $times:path; $($variant:ident $element:ty),*) => {
        impl Lane for $lane {
            const DTYPE: DType = DType::$dtype;

            fn widen(dtype: DType, stored: &[u8], lanes: &mut [Self]) {
                match dtype {
                    DType::Bool => convert(stored, lanes, |byte| u8::from(byte != 0).as_()),
                    DType::F16 if Self::DTYPE == DType::F32 => {
                        cast_slice::<_, f16>(stored).convert_to_f32_slice(cast_slice_mut(lanes))
                    }
                    DType::Bf16 if Self::DTYPE == DType::F32 => {
                        let upper_half = |bits: u16| u32::from(bits) << 16;
                        map(cast_slice(stored), cast_slice_mut(lanes), upper_half)
                    }
                    $(DType::$variant => convert(cast_slice(stored), lanes, <$element>::as_),)*
                }
            }

            fn narrow(lanes: &[Self], dtype: DType, stored: &mut [u8]) {
                match dtype {
                    DType::Bool => convert(lanes, stored, |x| u8::from(x != Self::default())),
                    DType::F16 if Self::DTYPE == DType::F32 => {
                        cast_slice_mut::<_, f16>(stored).convert_from_f32_slice(cast_slice(lanes))
                    }
                    DType::Bf16 if Self::DTYPE == DType::F32 => {
                        map(cast_slice(lanes), cast_slice_mut(stored), bf16::from_f32)
                    }
                    $(DType::$variant => {
                        convert::<_, $element>(lanes, cast_slice_mut(stored), Self::as_)
                    })*
                }
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }
        }
    };
}

lane!(f32, F32, std::ops::Add::add, std::ops::Mul::mul);
lane!(f64, F64, std::ops::Add::add, std::ops::Mul::mul);
lane!(i64, I64, i64::wrapping_add, i64::wrapping_mul);

#[inline(always)]
fn convert<A: Copy, B>(from: &[A], to: &mut [B], conversion: impl Fn(A) -> B) {
    to.iter_mut().zip(from).for_each(|(to, &from)| *to = conversion(from));
}

/// If f16 overflow gives the largest finite value, the flag to raise when it does.
pub type Saturation<'a> = Option<&'a AtomicBool>;

/// [`Lane::narrow`], with f16 overflow as `saturate` says.
pub(super) fn store<T: Lane>(
    lanes: &[T],
    dtype: DType,
    saturate: Saturation<'_>,
    stored: &mut [u8],
) {
    T::narrow(lanes, dtype, stored);
    if let Some(flag) = saturate.filter(|_| dtype == DType::F16) {
        let mut overflowed = false;
        for bits in cast_slice_mut::<_, u16>(stored) {
            let is_infinite = f16::from_bits(*bits).is_infinite();
            *bits -= u16::from(is_infinite);
            overflowed |= is_infinite;
        }
        if overflowed {
            flag.store(true, Relaxed);
        }
    }
}

/// A format that values pass through between memory and the arithmetic, losing what it cannot hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    Of(DType),
    /// The cube unit's f32 with 11 bits of mantissa.
    Hf32,
}

impl Precision {
    pub(super) fn round<T: Lane>(self, saturate: Saturation<'_>, lanes: &mut [T]) {
        match self {
            Self::Of(dtype) => {
                let mut staging: Staging = [0; STAGED];
                for lanes in lanes.chunks_mut(STAGED) {
                    let stored = &mut cast_slice_mut(&mut staging)[..lanes.len() * dtype.size()];
                    store(lanes, dtype, saturate, stored);
                    T::widen(dtype, stored, lanes);
                }
            }
            Self::Hf32 => {
                assert_eq!(T::DTYPE, DType::F32);
                for value in cast_slice_mut::<_, f32>(lanes) {
                    // Ties round away from zero, as in the vendor's reference model.
                    let rounded = f32::from_bits(value.to_bits().wrapping_add(0x800) & !0xfff);
                    *value = if value.is_nan() { *value } else { rounded };
                }
            }
        }
    }
}
