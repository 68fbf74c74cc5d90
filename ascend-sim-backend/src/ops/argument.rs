//! Turns the C arguments of phase 1 into checked values.

use super::descriptor::{INT_ARRAYS, Ints, SCALARS, TENSOR_LISTS, TENSORS, element_type};
use super::numeric::DType;
use super::operand::{Scalar, Tensor};
use super::resolve;
use crate::prelude::*;

/// A parameter of an operator.
pub(crate) trait Argument: Sized {
    /// Its type in C.
    type Raw;

    fn check(raw: Self::Raw, name: &'static str) -> Result<Self>;
}

impl Argument for Tensor {
    type Raw = *const aclTensor;

    fn check(raw: Self::Raw, name: &'static str) -> Result<Self> {
        Self::described(raw as usize, &*resolve(&TENSORS, raw, name)?, name)
    }
}

impl Argument for Vec<Tensor> {
    type Raw = *const aclTensorList;

    fn check(raw: Self::Raw, name: &'static str) -> Result<Self> {
        let handles = resolve(&TENSOR_LISTS, raw, name)?;
        handles.iter().map(|&handle| Tensor::check(handle as _, "a tensor of the list")).collect()
    }
}

impl Argument for Scalar {
    type Raw = *const aclScalar;

    fn check(raw: Self::Raw, name: &'static str) -> Result<Self> {
        let scalar = resolve(&SCALARS, raw, name)?;
        Ok(Self { dtype: element_type(scalar.dtype, name)?, bytes: scalar.bytes })
    }
}

impl Argument for Ints {
    type Raw = *const aclIntArray;

    fn check(raw: Self::Raw, name: &'static str) -> Result<Self> {
        Ok(Self::from_slice(&resolve(&INT_ARRAYS, raw, name)?))
    }
}

impl Argument for DType {
    type Raw = aclDataType;

    fn check(raw: Self::Raw, name: &'static str) -> Result<Self> {
        element_type(raw, name)
    }
}

impl<C, T: Argument<Raw = *const C>> Argument for Option<T> {
    type Raw = *const C;

    fn check(raw: Self::Raw, name: &'static str) -> Result<Self> {
        (!raw.is_null()).then(|| T::check(raw, name)).transpose()
    }
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            type Raw = Self;

            fn check(raw: Self, _: &'static str) -> Result<Self> {
                Ok(raw)
            }
        }
    )*};
}

plain!(bool, i8, i64, f64);
