//! Operators that move elements without computing.

use super::{Call, Run, Scalar, aclnn, argument::Argument, operators};
use crate::error::{Error, Result};
use crate::tensor::{MAX_RANK, Operand, Shape, ensure};
use crate::{AsTensor, AsTensorMut, Bool, Element, Indices, Stream, TensorView};

operators! {
    /// Copies a view into a tensor of its own.
    fn contiguous, contiguous_into<T: Element>(x) {
        shape: Ok(*x.shape()),
        run: |stream, out| stream.copy_elements(x, out),
    }

    /// Copies `x` with its axes in the given order. [`TensorView::permute`] does without the copy.
    #[doc(alias = "aclnnPermute")]
    fn permute, permute_into<T: Element>(x; order: &[isize]) {
        shape: x.layout.permute(order).map(|layout| layout.shape),
        run: |stream, out| {
            let mut axes = [0; MAX_RANK];
            for (position, &axis) in axes.iter_mut().zip(order) {
                *position = x.shape().axis(axis)? as i64;
            }
            aclnn!(stream, aclnnPermute / aclnnPermuteGetWorkspaceSize(x, &axes[..order.len()], out))
        },
    }

    /// Looks up rows of a `[rows, width]` table. The result has the indices' shape, and then `width`.
    #[doc(alias = "aclnnEmbedding")]
    fn embedding, embedding_into<T: Element>(table; indices: &Indices<'_>) {
        shape: embedding_shape(table, indices),
        run: |stream, out| aclnn!(stream, aclnnEmbedding / aclnnEmbeddingGetWorkspaceSize(table, indices, out)),
    }

    /// The parts of `x` at a list of `indices` along `axis`. A lone index counts as a list of one.
    #[doc(alias = "aclnnIndexSelect")]
    fn index_select, index_select_into<T: Element>(x; axis: isize, indices: &Indices<'_>) {
        shape: selection_shape(x, axis, indices),
        run: |stream, out| stream.with_dense_output(out, &|stream, out| {
            let (axis, list) = (x.shape().axis(axis)?, indices.view());
            let list = list.reshape(&[out.shape()[axis]])?;
            aclnn!(stream, aclnnIndexSelect / aclnnIndexSelectGetWorkspaceSize(x, axis as i64, list, out))
        }),
    }

    /// Joins `parts` along `axis`. Their other sizes must be equal.
    #[doc(alias = "aclnnCat")]
    fn cat, cat_into<T: Element>(; parts: &[TensorView<'_, T>], axis: isize) {
        shape: joined_shape(&mut parts.iter().map(|part| &part.operand), axis),
        run: |stream, out| stream.with_dense_output(out, &|stream, out| {
            let axis = out.shape().axis(axis)? as i64;
            aclnn!(stream, aclnnCat / aclnnCatGetWorkspaceSize(NonEmpty(parts), axis, out))
        }),
    }
}

impl Stream<'_> {
    /// Copies `source` into `target`, broadcasting it. Both may be strided, as a KV cache is.
    ///
    /// ```
    /// let stream = acl_rs::Context::shared(0)?.create_stream()?;
    /// let mut cache = stream.zero_tensor::<f32>(&[2, 3])?;
    /// stream.assign(stream.tensor(&[2], &[7.0, 8.0])?, cache.view_mut().select(1, 2)?)?;
    /// assert_eq!(stream.to_vec(&cache)?, [0.0, 0.0, 7.0, 0.0, 0.0, 8.0]);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias = "aclnnInplaceCopy")]
    pub fn assign<T: Element>(
        &self,
        source: impl AsTensor<Element = T>,
        mut target: impl AsTensorMut<Element = T>,
    ) -> Result<()> {
        let (source, target) = (&source.as_view().operand, &target.as_view_mut().operand);
        self.update("assign", ("source", source), target, &|stream, target| {
            stream.copy_elements(source, target)
        })
    }

    /// Sets every element of `target` to `value`.
    #[doc(alias = "aclnnInplaceFillScalar")]
    pub fn fill_tensor<T: Element>(
        &self,
        mut target: impl AsTensorMut<Element = T>,
        value: T,
    ) -> Result<()> {
        let target = &target.as_view_mut().operand;
        if target.is_empty() {
            return Ok(());
        }
        Call::new("fill_tensor", [("target", target)])
            .explain(self.fill_elements(target, Scalar::new(value)))
    }

    /// Sets the elements of `target` to `value` where `mask`, broadcast to its shape, is true.
    #[doc(alias = "aclnnInplaceMaskedFillScalar")]
    pub fn masked_fill<T: Element>(
        &self,
        mut target: impl AsTensorMut<Element = T>,
        mask: impl AsTensor<Element = Bool>,
        value: T,
    ) -> Result<()> {
        let (target, mask) = (&target.as_view_mut().operand, &mask.as_view().operand);
        let value = Scalar::new(value);
        self.update("masked_fill", ("mask", mask), target, &|stream, target| {
            stream.with_dense_input(mask, &|stream, mask| {
                aclnn!(
                    stream,
                    aclnnInplaceMaskedFillScalar
                        / aclnnInplaceMaskedFillScalarGetWorkspaceSize(target, mask, value)
                )
            })
        })
    }

    /// Runs an operator that changes `target` in place, with an input that is broadcast to it.
    pub(super) fn update(
        &self,
        name: &'static str,
        input: (&'static str, &Operand<'_>),
        target: &Operand<'_>,
        run: Run<'_>,
    ) -> Result<()> {
        let shape = input.1.shape().check_stretches_to(target.shape());
        let updated = self.overwrite(target, shape.map(|()| *target.shape()), run);
        Call::new(name, [input, ("target", target)]).explain(updated)
    }

    pub(super) fn copy_elements(&self, source: &Operand<'_>, target: &Operand<'_>) -> Result<()> {
        aclnn!(self, aclnnInplaceCopy / aclnnInplaceCopyGetWorkspaceSize(target, source))
    }

    pub(super) fn fill_elements(&self, target: &Operand<'_>, value: Scalar) -> Result<()> {
        aclnn!(self, aclnnInplaceFillScalar / aclnnInplaceFillScalarGetWorkspaceSize(target, value))
    }
}

/// A tensor list without the empty tensors, which have no address.
struct NonEmpty<'a, T>(&'a [TensorView<'a, T>]);

impl<'a, T> Argument<'a> for NonEmpty<'a, T> {
    type Raw = *mut acl_sys::aclTensorList;

    fn pass(self, descriptors: &mut super::Descriptors<'a>) -> Result<Self::Raw> {
        let operands = self.0.iter().map(|part| &part.operand);
        descriptors.list(&mut operands.filter(|part| !part.is_empty()))
    }
}

fn embedding_shape(table: &Operand<'_>, indices: &Indices<'_>) -> Result<Shape> {
    let &[rows, width] = &**table.shape() else {
        return Err(Error::invalid("the table must have 2 axes"));
    };
    indices.check_below(rows)?;
    Shape::collect(indices.shape().iter().copied().chain([width]))
}

fn selection_shape(x: &Operand<'_>, axis: isize, indices: &Indices<'_>) -> Result<Shape> {
    let (axis, list) = (x.shape().axis(axis)?, indices.shape());
    ensure!(list.len() <= 1, "the indices {list:?} must have at most one axis");
    indices.check_below(x.shape()[axis])?;
    x.shape().resized(axis, list.iter().product())
}

fn joined_shape(parts: &mut dyn Iterator<Item = &Operand<'_>>, axis: isize) -> Result<Shape> {
    let first = parts.next().ok_or_else(|| Error::invalid("there are no parts"))?;
    let axis = first.shape().axis(axis)?;
    let mut size = first.shape()[axis];
    for part in parts {
        let mut sizes = first.shape().iter().zip(part.shape().iter()).enumerate();
        ensure!(
            part.rank() == first.rank() && sizes.all(|(at, (a, b))| at == axis || a == b),
            "{first:?} and {part:?} differ elsewhere than along axis {axis}"
        );
        size = size.saturating_add(part.shape()[axis]);
    }
    first.shape().resized(axis, size)
}
