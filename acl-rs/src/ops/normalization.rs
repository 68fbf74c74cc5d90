//! Operators that rescale a tensor by its own, or by stored, statistics.

use super::{Float, NO_TENSOR, aclnn, check_parameter, operators, optional, signed};
use crate::error::Result;
use crate::tensor::{Operand, Shape, ensure};
use crate::{DataType, Format, TensorView};

operators! {
    /// `exp(x) / sum(exp(x))` along `axis`.
    #[doc(alias = "aclnnSoftmax")]
    fn softmax, softmax_into<T: Float>(x; axis: isize) {
        shape: x.shape().axis(axis).map(|_| *x.shape()),
        run: |stream, out| aclnn!(stream, aclnnSoftmax / aclnnSoftmaxGetWorkspaceSize(x, axis as i64, out)),
    }

    /// `(x - mean) / sqrt(variance + epsilon) * weight + bias`, over the last axes of `x`, whose
    /// sizes are `normalized`. The weight and the bias have that shape.
    #[doc(alias = "aclnnLayerNorm")]
    fn layer_norm, layer_norm_into<T: Float>(
        x; normalized: &[usize], weight: Option<TensorView<'_, T>>, bias: Option<TensorView<'_, T>>, epsilon: f64
    ) {
        shape: check_parameter("weight", optional(&weight), normalized)
            .and(check_parameter("bias", optional(&bias), normalized))
            .and(ending_in(x, normalized)),
        run: |stream, out| aclnn!(stream, aclnnLayerNorm / aclnnLayerNormGetWorkspaceSize(
            x, signed(normalized), optional(&weight), optional(&bias), epsilon, out, NO_TENSOR, NO_TENSOR
        )),
    }

    /// `x / sqrt(mean(x²) + epsilon) * weight`, over the last axes of `x`, which `weight` covers.
    #[doc(alias = "aclnnRmsNorm")]
    fn rms_norm, rms_norm_into<T: Float>(x, weight; epsilon: f64) {
        shape: ending_in(x, weight.shape()),
        run: |stream, out| {
            // CANN insists on an output for the reciprocal of each root.
            let leading = x.shape()[..x.rank() - weight.rank()].iter().copied();
            let roots = Shape::collect(leading.chain(weight.shape().iter().map(|_| 1)))?;
            stream.with_scratch(DataType::F32, roots, &|stream, roots| {
                aclnn!(stream, aclnnRmsNorm / aclnnRmsNormGetWorkspaceSize(x, weight, epsilon, out, roots))
            })
        },
    }

    /// `(x - mean) / sqrt(variance + epsilon) * weight + bias`, as in inference. `x` is
    /// `[batch, channels, ..]`, and the others are `[channels]`.
    #[doc(alias = "aclnnBatchNorm")]
    fn batch_norm, batch_norm_into<T: Float>(
        x, mean, variance; weight: Option<TensorView<'_, T>>, bias: Option<TensorView<'_, T>>, epsilon: f64
    ) {
        shape: per_channel(x, [
            ("mean", Some(mean)), ("variance", Some(variance)), ("weight", optional(&weight)), ("bias", optional(&bias)),
        ]),
        run: |stream, out| {
            // Only training writes the statistics, and uses the momentum.
            let (format, training, momentum) = (channels_first(x), false, 0f64);
            aclnn!(stream, aclnnBatchNorm / aclnnBatchNormGetWorkspaceSize(
                (x, format), optional(&weight), optional(&bias), mean, variance, training, momentum, epsilon,
                (out, format), NO_TENSOR, NO_TENSOR
            ))
        },
    }
}

/// The format that operators on channels expect of a tensor of this rank.
pub(super) fn channels_first(x: &Operand<'_>) -> Format {
    match x.rank() {
        3 => Format::Ncl,
        4 => Format::Nchw,
        5 => Format::Ncdhw,
        _ => Format::Nd,
    }
}

fn ending_in(x: &Operand<'_>, normalized: &[usize]) -> Result<Shape> {
    ensure!(
        !normalized.is_empty() && x.shape().ends_with(normalized),
        "{normalized:?} are not the sizes of one or more last axes of x"
    );
    Ok(*x.shape())
}

fn per_channel(x: &Operand<'_>, parameters: [(&str, Option<&Operand<'_>>); 4]) -> Result<Shape> {
    ensure!(x.rank() >= 2, "x must have a batch axis and a channel axis");
    for (name, parameter) in parameters {
        check_parameter(name, parameter, &x.shape()[1..2])?;
    }
    Ok(*x.shape())
}
