//! The arithmetic of the copy engine, which combines what it copies with what the target holds.

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

/// Half-precision elements are widened this many at a time, for the vector conversions.
const BLOCK: usize = 512;

/// How two elements become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reduction {
    Sum,
    #[cfg_attr(not(feature = "hccl"), allow(dead_code))]
    Product,
    Max,
    Min,
}

/// An element type that can be reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    I8,
    I16,
    I32,
    #[cfg_attr(not(feature = "hccl"), allow(dead_code))]
    I64,
    F16,
    BF16,
    F32,
}

impl Reduction {
    /// Combines each element of `operand` into `total`, rounding to the element type. Integers wrap,
    /// and a NaN stays.
    pub(crate) fn apply(self, number: Number, total: &mut [u8], operand: &[u8]) {
        macro_rules! integers {
            ($type:ty) => {
                match self {
                    Self::Sum => combine(total, operand, <$type>::wrapping_add),
                    Self::Product => combine(total, operand, <$type>::wrapping_mul),
                    Self::Max => combine(total, operand, <$type>::max),
                    Self::Min => combine(total, operand, <$type>::min),
                }
            };
        }
        match number {
            Number::I8 => integers!(i8),
            Number::I16 => integers!(i16),
            Number::I32 => integers!(i32),
            Number::I64 => integers!(i64),
            Number::F16 => self.halves::<f16>(total, operand),
            Number::BF16 => self.halves::<bf16>(total, operand),
            Number::F32 => self.floats(total, operand),
        }
    }

    fn floats(self, total: &mut [u8], operand: &[u8]) {
        let pick = |keep: bool, a: f32, b: f32| if keep || a.is_nan() { a } else { b };
        match self {
            Self::Sum => combine(total, operand, |a: f32, b| a + b),
            Self::Product => combine(total, operand, |a: f32, b| a * b),
            Self::Max => combine(total, operand, |a, b| pick(a > b, a, b)),
            Self::Min => combine(total, operand, |a, b| pick(a < b, a, b)),
        }
    }

    fn halves<T: Pod>(self, total: &mut [u8], operand: &[u8])
    where
        [T]: HalfFloatSliceExt,
    {
        let (mut narrow, mut a, mut b) = ([T::zeroed(); BLOCK], [0.0; BLOCK], [0.0; BLOCK]);
        let step = BLOCK * size_of::<T>();
        for (total, operand) in total.chunks_mut(step).zip(operand.chunks(step)) {
            let len = total.len() / size_of::<T>();
            let (narrow, a, b) = (&mut narrow[..len], &mut a[..len], &mut b[..len]);
            for (bytes, wide) in [(&*total, &mut *a), (operand, &mut *b)] {
                cast_slice_mut(narrow).copy_from_slice(bytes);
                narrow.convert_to_f32_slice(wide);
            }
            self.floats(cast_slice_mut(a), cast_slice(b));
            narrow.convert_from_f32_slice(a);
            total.copy_from_slice(cast_slice(narrow));
        }
    }
}

#[inline]
fn combine<T: Pod>(total: &mut [u8], operand: &[u8], operator: impl Fn(T, T) -> T) {
    let size = size_of::<T>();
    for (a, b) in total.chunks_exact_mut(size).zip(operand.chunks_exact(size)) {
        let result = operator(pod_read_unaligned(a), pod_read_unaligned(b));
        a.copy_from_slice(bytes_of(&result));
    }
}
