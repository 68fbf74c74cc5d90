//! How each Rust value becomes an argument of `aclnnXGetWorkspaceSize`.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use acl_sys::{
    aclDataType, aclIntArray, aclOpExecutor, aclScalar, aclTensor, aclTensorList, aclnnStatus,
};

use super::{Descriptors, Scalar};
use crate::error::Result;
use crate::tensor::Operand;
use crate::{DataType, Element, Format, Indices, Tensor, TensorView, TensorViewMut};

/// A tuple of up to 32 arguments for [`Stream::run_operator`](crate::Stream::run_operator).
///
/// | C | Rust |
/// |---|---|
/// | `aclTensor *` that is read | `&Tensor`, `TensorView`, `&Indices` |
/// | `aclTensor *` that is written | `&mut Tensor`, `TensorViewMut` |
/// | the same, in a format other than ND | `(tensor, Format)` |
/// | `aclTensorList *` that is read | `&[TensorView]` |
/// | `aclScalar *` | [`Scalar`] |
/// | `aclIntArray *` | `&[i64]`, `[i64; N]` |
/// | any of these pointers, or null | `Option` of it |
/// | `aclDataType` | [`DataType`] |
/// | `const char *` | `&CStr` |
/// | `bool`, `int8_t`, `int32_t`, `int64_t`, `uint64_t`, `float`, `double` | `bool`, `i8`, `i32`, `i64`, `u64`, `f32`, `f64` |
pub trait OperatorArguments<'a>: Arguments<'a> {}
impl<'a, A: Arguments<'a>> OperatorArguments<'a> for A {}

/// Seals [`OperatorArguments`].
pub trait Arguments<'a> {
    /// # Safety
    /// `function` takes these arguments, then `size` and `executor`.
    unsafe fn plan(
        self,
        function: *mut c_void,
        descriptors: &mut Descriptors<'a>,
        size: &mut u64,
        executor: &mut *mut aclOpExecutor,
    ) -> Result<aclnnStatus>;
}

pub trait Argument<'a> {
    type Raw;
    fn pass(self, descriptors: &mut Descriptors<'a>) -> Result<Self::Raw>;
}

/// An argument that becomes an `aclTensor`.
pub trait TensorArgument<'a> {
    fn describe(self, descriptors: &mut Descriptors<'a>, format: Format) -> Result<*mut aclTensor>;
}

macro_rules! arguments {
    (|$value:ident, $descriptors:ident| $([$($generics:tt)*] $type:ty => $raw:ty = $pass:expr;)*) => {$(
        impl<'a, $($generics)*> Argument<'a> for $type {
            type Raw = $raw;

            #[inline]
            fn pass(self, #[allow(unused)] $descriptors: &mut Descriptors<'a>) -> Result<$raw> {
                let $value = self;
                $pass
            }
        }
    )*};
}

arguments! { |value, descriptors|
    [A: TensorArgument<'a>] (A, Format) => *mut aclTensor = value.0.describe(descriptors, value.1);
    [T] &[TensorView<'a, T>] => *mut aclTensorList = descriptors.list(&mut value.iter().map(|view| &view.operand));
    [] Scalar => *mut aclScalar = descriptors.scalar(value);
    [] &[i64] => *mut aclIntArray = descriptors.integers(value);
    [const N: usize] [i64; N] => *mut aclIntArray = descriptors.integers(&value);
    [P, A: Argument<'a, Raw = *mut P>] Option<A> => *mut P = value.map_or(Ok(ptr::null_mut()), |some| some.pass(descriptors));
    [] DataType => aclDataType = Ok(value.as_raw());
    [] &'a CStr => *const c_char = Ok(value.as_ptr());
    [] bool => bool = Ok(value);
    [] i8 => i8 = Ok(value);
    [] i32 => i32 = Ok(value);
    [] i64 => i64 = Ok(value);
    [] u64 => u64 = Ok(value);
    [] f32 => f32 = Ok(value);
    [] f64 => f64 = Ok(value);
}

macro_rules! tensors {
    (|$value:ident| $([$($generics:tt)*] $type:ty = $operand:expr;)*) => {$(
        impl<'a, $($generics)*> TensorArgument<'a> for $type {
            #[inline]
            fn describe(self, descriptors: &mut Descriptors<'a>, format: Format) -> Result<*mut aclTensor> {
                let $value = self;
                descriptors.tensor($operand, format)
            }
        }

        arguments! { |value, descriptors|
            [$($generics)*] $type => *mut aclTensor = value.describe(descriptors, Format::Nd);
        }
    )*};
}

tensors! { |value|
    ['b: 'a] &Operand<'b> = value;
    [T] TensorView<'a, T> = &value.operand;
    [T] TensorViewMut<'a, T> = &value.operand;
    [T: Element] &'a Tensor<'_, T> = &value.view().operand;
    [T: Element] &'a mut Tensor<'_, T> = &value.view_mut().operand;
    [] &'a Indices<'_> = &value.view().operand;
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($name:ident)*) => {
        impl<'a, $($name: Argument<'a>),*> Arguments<'a> for ($($name,)*) {
            #[allow(non_snake_case)]
            unsafe fn plan(
                self,
                function: *mut c_void,
                descriptors: &mut Descriptors<'a>,
                size: &mut u64,
                executor: &mut *mut aclOpExecutor,
            ) -> Result<aclnnStatus> {
                let ($($name,)*) = self;
                // SAFETY: the caller vouches for the signature.
                unsafe {
                    let function: unsafe extern "C" fn($($name::Raw,)* *mut u64, *mut *mut aclOpExecutor) -> aclnnStatus =
                        std::mem::transmute_copy(&function);
                    Ok(function($($name.pass(descriptors)?,)* size, executor))
                }
            }
        }
    };
}
// The fused attention operators take about thirty.
tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z A2 B2 C2 D2 E2 F2);
