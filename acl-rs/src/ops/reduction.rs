//! Operators that take axes away.

use super::{Call, Float, Scalar, aclnn, operators};
use crate::error::Result;
use crate::tensor::{MAX_RANK, Operand, Shape, ensure};
use crate::{AsTensor, Element, Indices, Stream};

const KEEP_AXES: bool = false;

operators! {
    /// The sum over `axes`, which the result lacks. An empty list means all of them.
    #[doc(alias = "aclnnReduceSum")]
    fn sum, sum_into<T: Element>(x; axes: &[isize]) {
        shape: reduced_shape(x, axes),
        run: |stream, out| match x.is_empty() {
            true => stream.fill_elements(out, Scalar::new(T::zeroed())),
            false => aclnn!(stream, aclnnReduceSum / aclnnReduceSumGetWorkspaceSize(
                x, listed(x, axes), KEEP_AXES, x.data_type, out
            )),
        },
    }

    /// The mean over `axes`, which the result lacks. An empty list means all of them. The mean of
    /// no elements is NaN.
    #[doc(alias = "aclnnMean")]
    fn mean, mean_into<T: Float>(x; axes: &[isize]) {
        shape: reduced_shape(x, axes),
        run: |stream, out| match x.is_empty() {
            true => stream.fill_elements(out, Scalar::new(f32::NAN)),
            false => aclnn!(stream, aclnnMean / aclnnMeanGetWorkspaceSize(x, listed(x, axes), KEEP_AXES, x.data_type, out)),
        },
    }
}

impl<'context> Stream<'context> {
    /// The position of the greatest element along `axis`, which the result lacks. CANN does not say
    /// which of several equal ones it takes.
    #[doc(alias = "aclnnArgMax")]
    pub fn argmax(&self, x: impl AsTensor, axis: isize) -> Result<Indices<'context>> {
        let x = &x.as_view().operand;
        let find = || {
            let (shape, size) = searched(x, axis)?;
            let found = self.produce(Ok(shape), &|stream, out| stream.search(x, axis, out))?;
            // SAFETY: positions along an axis are below its size, and a replay searches the same axis.
            Ok(unsafe { Indices::new_unchecked(found, size) })
        };
        Call::new("argmax", [("x", x)]).explain(find())
    }

    /// Like [`argmax`](Self::argmax), but writes `out`, which must have the result's shape, and a
    /// bound of at least the axis' size.
    pub fn argmax_into(&self, x: impl AsTensor, axis: isize, out: &mut Indices<'_>) -> Result<()> {
        let bound = out.bound();
        let (x, out) = (&x.as_view().operand, &out.tensor.view_mut().operand);
        let shape = searched(x, axis).and_then(|(shape, size)| {
            ensure!(size <= bound, "the axis has {size} entries, but the bound of out is {bound}");
            Ok(shape)
        });
        let found = self.overwrite(out, shape, &|stream, out| stream.search(x, axis, out));
        Call::new("argmax_into", [("x", x), ("out", out)]).explain(found)
    }

    fn search(&self, x: &Operand<'_>, axis: isize, out: &Operand<'_>) -> Result<()> {
        aclnn!(self, aclnnArgMax / aclnnArgMaxGetWorkspaceSize(x, axis as i64, KEEP_AXES, out))
    }
}

/// The shape that a search along `axis` gives, and the size of that axis.
fn searched(x: &Operand<'_>, axis: isize) -> Result<(Shape, usize)> {
    let axis = x.shape().axis(axis)?;
    let (shape, size) = (x.shape().without(|at| at == axis)?, x.shape()[axis]);
    ensure!(size > 0 || shape.elements() == 0, "an empty axis has no greatest element");
    Ok((shape, size))
}

fn reduced_shape(x: &Operand<'_>, axes: &[isize]) -> Result<Shape> {
    let mut reduced = [axes.is_empty(); MAX_RANK];
    for &axis in axes {
        let seen = std::mem::replace(&mut reduced[x.shape().axis(axis)?], true);
        ensure!(!seen, "{axes:?} names an axis twice");
    }
    x.shape().without(|axis| reduced[axis])
}

/// Spells out "all axes", on which CANN's releases need not agree.
fn listed<'a>(x: &Operand<'_>, axes: &'a [isize]) -> &'a [i64] {
    const ALL: [i64; MAX_RANK] = [0, 1, 2, 3, 4, 5, 6, 7];
    if axes.is_empty() { &ALL[..x.rank()] } else { bytemuck::cast_slice(axes) }
}
