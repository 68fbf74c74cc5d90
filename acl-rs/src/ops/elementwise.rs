//! Operators that compute each element by itself.

use super::{Call, Float, Scalar, aclnn, operators};
use crate::error::Result;
use crate::tensor::{Operand, Shape};
use crate::{AsTensor, AsTensorMut, DataType, Element, Stream, Tensor};

/// The values of `aclnnGeluV2`'s `approximate`.
const GELU_ERF: i64 = 0;
const GELU_TANH: i64 = 1;

operators! {
    /// `a + b`. Like all operators on two tensors, it broadcasts by NumPy's rule.
    #[doc(alias = "aclnnAdd")]
    fn add, add_into<T: Element>(a, b) {
        shape: Shape::broadcast(a.shape(), b.shape()),
        run: |stream, out| aclnn!(stream, aclnnAdd / aclnnAddGetWorkspaceSize(a, b, Scalar::one(T::DATA_TYPE), out)),
    }

    /// `a - b`.
    #[doc(alias = "aclnnSub")]
    fn sub, sub_into<T: Element>(a, b) {
        shape: Shape::broadcast(a.shape(), b.shape()),
        run: |stream, out| aclnn!(stream, aclnnSub / aclnnSubGetWorkspaceSize(a, b, Scalar::one(T::DATA_TYPE), out)),
    }

    /// `a * b`, element by element.
    #[doc(alias = "aclnnMul")]
    fn mul, mul_into<T: Element>(a, b) {
        shape: Shape::broadcast(a.shape(), b.shape()),
        run: |stream, out| aclnn!(stream, aclnnMul / aclnnMulGetWorkspaceSize(a, b, out)),
    }

    /// `a / b`.
    #[doc(alias = "aclnnDiv")]
    fn div, div_into<T: Float>(a, b) {
        shape: Shape::broadcast(a.shape(), b.shape()),
        run: |stream, out| aclnn!(stream, aclnnDiv / aclnnDivGetWorkspaceSize(a, b, out)),
    }

    /// `x + value`. On an NPU, integers past 2^24 may lose precision.
    #[doc(alias = "aclnnAdds")]
    fn add_scalar, add_scalar_into<T: Element>(x; value: T) {
        shape: Ok(*x.shape()),
        run: |stream, out| {
            aclnn!(stream, aclnnAdds / aclnnAddsGetWorkspaceSize(x, Scalar::new(value), Scalar::one(T::DATA_TYPE), out))
        },
    }

    /// `x * value`. On an NPU, large integers may lose precision.
    #[doc(alias = "aclnnMuls")]
    fn mul_scalar, mul_scalar_into<T: Element>(x; value: T) {
        shape: Ok(*x.shape()),
        run: |stream, out| aclnn!(stream, aclnnMuls / aclnnMulsGetWorkspaceSize(x, Scalar::new(value), out)),
    }

    /// `-x`.
    #[doc(alias = "aclnnNeg")]
    fn neg, neg_into<T: Element>(x) {
        shape: Ok(*x.shape()),
        run: |stream, out| aclnn!(stream, aclnnNeg / aclnnNegGetWorkspaceSize(x, out)),
    }

    /// The hyperbolic tangent.
    #[doc(alias = "aclnnTanh")]
    fn tanh, tanh_into<T: Float>(x) {
        shape: Ok(*x.shape()),
        run: |stream, out| aclnn!(stream, aclnnTanh / aclnnTanhGetWorkspaceSize(x, out)),
    }

    /// The sine of radians.
    #[doc(alias = "aclnnSin")]
    fn sin, sin_into<T: Float>(x) {
        shape: Ok(*x.shape()),
        run: |stream, out| aclnn!(stream, aclnnSin / aclnnSinGetWorkspaceSize(x, out)),
    }

    /// The cosine of radians.
    #[doc(alias = "aclnnCos")]
    fn cos, cos_into<T: Float>(x) {
        shape: Ok(*x.shape()),
        run: |stream, out| aclnn!(stream, aclnnCos / aclnnCosGetWorkspaceSize(x, out)),
    }

    /// `max(x, 0)`.
    #[doc(alias = "aclnnRelu")]
    fn relu, relu_into<T: Element>(x) {
        shape: Ok(*x.shape()),
        run: |stream, out| aclnn!(stream, aclnnRelu / aclnnReluGetWorkspaceSize(x, out)),
    }

    /// `x * sigmoid(x)`.
    #[doc(alias = "aclnnSilu")]
    fn silu, silu_into<T: Float>(x) {
        shape: Ok(*x.shape()),
        run: |stream, out| aclnn!(stream, aclnnSilu / aclnnSiluGetWorkspaceSize(x, out)),
    }

    /// The exact GELU, `x * (1 + erf(x / √2)) / 2`.
    #[doc(alias = "aclnnGeluV2")]
    fn gelu, gelu_into<T: Float>(x) {
        shape: Ok(*x.shape()),
        run: |stream, out| aclnn!(stream, aclnnGeluV2 / aclnnGeluV2GetWorkspaceSize(x, GELU_ERF, out)),
    }

    /// GELU's tanh approximation, which is what `aclnnGelu` computes.
    #[doc(alias = "aclnnGelu")]
    fn gelu_tanh, gelu_tanh_into<T: Float>(x) {
        shape: Ok(*x.shape()),
        // `aclnnGelu` itself is reported to crash on Ascend 310P.
        run: |stream, out| aclnn!(stream, aclnnGeluV2 / aclnnGeluV2GetWorkspaceSize(x, GELU_TANH, out)),
    }
}

impl<'context> Stream<'context> {
    /// `target += x`. `x` is broadcast to the target's shape.
    #[doc(alias = "aclnnInplaceAdd")]
    pub fn add_assign<T: Element>(
        &self,
        x: impl AsTensor<Element = T>,
        mut target: impl AsTensorMut<Element = T>,
    ) -> Result<()> {
        let (x, target) = (&x.as_view().operand, &target.as_view_mut().operand);
        self.update("add_assign", ("x", x), target, &|stream, target| {
            let one = Scalar::one(x.data_type);
            aclnn!(stream, aclnnInplaceAdd / aclnnInplaceAddGetWorkspaceSize(target, x, one))
        })
    }

    /// Converts each element: `stream.cast::<f16>(&x)`. Floats are cut towards zero to give integers.
    #[doc(alias = "aclnnCast")]
    pub fn cast<U: Element>(&self, x: impl AsTensor) -> Result<Tensor<'context, U>> {
        let x = &x.as_view().operand;
        let cast = self.produce(Ok(*x.shape()), &|stream, out| stream.convert(x, out));
        Call::new("cast", [("x", x)]).explain(cast)
    }

    /// Like [`cast`](Self::cast), but writes `out`, which must have the same shape.
    pub fn cast_into(&self, x: impl AsTensor, mut out: impl AsTensorMut) -> Result<()> {
        let (x, out) = (&x.as_view().operand, &out.as_view_mut().operand);
        let cast = self.overwrite(out, Ok(*x.shape()), &|stream, out| stream.convert(x, out));
        Call::new("cast_into", [("x", x), ("out", out)]).explain(cast)
    }

    fn convert(&self, x: &Operand<'_>, out: &Operand<'_>) -> Result<()> {
        let cast = |stream: &Stream<'_>, x: &Operand<'_>| {
            aclnn!(stream, aclnnCast / aclnnCastGetWorkspaceSize(x, out.data_type, out))
        };
        match x.data_type {
            DataType::Bool => self.with_dense_input(x, &cast),
            _ => cast(self, x),
        }
    }
}
