//! Single values that operators take, and the element types that only some operators take.

use bytemuck::pod_read_unaligned as read;
use half::{bf16, f16};

use crate::{DataType, Element};

/// A floating-point element type. Most operators refuse `f64`, and Ascend 310P refuses `bf16`.
pub trait Float: Element {}
impl Float for f16 {}
impl Float for bf16 {}
impl Float for f32 {}
impl Float for f64 {}

/// An `aclScalar`, as an argument of [`Stream::run_operator`](crate::Stream::run_operator).
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    /// The value's bytes come first.
    pub(super) bytes: u64,
    pub(super) data_type: DataType,
}

impl Scalar {
    /// Keeps the value's type, except that `f16` and `bf16` become `f32`, which every chip takes alike.
    #[inline]
    pub fn new<T: Element>(value: T) -> Self {
        let value = bytemuck::bytes_of(&value);
        match T::DATA_TYPE {
            DataType::F16 => Self::new(read::<f16>(value).to_f32()),
            DataType::BF16 => Self::new(read::<bf16>(value).to_f32()),
            data_type => {
                let mut bytes = [0; 8];
                bytes[..value.len()].copy_from_slice(value);
                let bytes = u64::from_ne_bytes(bytes);
                Self { bytes, data_type }
            }
        }
    }

    /// The factor that leaves a tensor of `data_type` as it is. Integer tensors refuse a float.
    #[inline]
    pub(super) fn one(data_type: DataType) -> Self {
        match data_type {
            DataType::F16 | DataType::BF16 | DataType::F32 | DataType::F64 => Self::new(1f32),
            DataType::Bool => Self::new(crate::Bool::from(true)),
            _ => Self::new(1i64),
        }
    }
}
