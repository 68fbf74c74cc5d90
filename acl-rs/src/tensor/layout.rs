//! Where a tensor's elements lie in its memory.

use std::ops::{Bound, RangeBounds};

use super::shape::{MAX_RANK, Shape, ensure, position};
use crate::error::{Error, Result};

/// Element `(i, j, ..)` is at `offset + i * strides[0] + j * strides[1] + ..`.
///
/// Every transformation gives a subset of the same places, and all but `broadcast_to` reach none of
/// them more often than before. So bounds and overlap are checked once, when a layout is made.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub shape: Shape,
    strides: [usize; MAX_RANK],
    pub offset: usize,
}

impl Layout {
    /// Row-major, without gaps.
    #[inline]
    pub(crate) fn dense(shape: Shape) -> Self {
        let mut strides = [0; MAX_RANK];
        let mut step = 1;
        for (stride, &size) in strides.iter_mut().zip(shape.iter()).rev() {
            *stride = step;
            step *= size.max(1);
        }
        Self { shape, strides, offset: 0 }
    }

    /// A dense layout of exactly `len` elements.
    pub(crate) fn filling(len: usize, shape: &[usize]) -> Result<Self> {
        let shape = Shape::new(shape)?;
        let needed = shape.elements();
        ensure!(needed == len, "the shape {shape:?} has {needed} elements, but {len} were given");
        Ok(Self::dense(shape))
    }

    /// Any layout that stays within `len` elements.
    pub(crate) fn within(
        len: usize,
        shape: &[usize],
        strides: &[usize],
        offset: usize,
    ) -> Result<Self> {
        let mut layout = Self::dense(Shape::new(shape)?);
        ensure!(
            strides.len() == shape.len(),
            "the shape {shape:?} and the strides {strides:?} differ in length"
        );
        if layout.shape.elements() == 0 {
            return Ok(layout);
        }
        let mut last = offset;
        // An axis of size 1 keeps its dense stride, since the given one is unbounded.
        for axis in (0..shape.len()).filter(|&axis| shape[axis] > 1) {
            last = last.saturating_add(strides[axis].saturating_mul(shape[axis] - 1));
            layout.strides[axis] = strides[axis];
        }
        ensure!(
            last < len,
            "the shape {shape:?} with strides {strides:?} and offset {offset} reaches past {len} elements"
        );
        Ok(Self { offset, ..layout })
    }

    #[inline]
    pub(crate) fn strides(&self) -> &[usize] {
        &self.strides[..self.shape.len()]
    }

    /// The size and stride of each axis that has several elements, innermost first.
    #[inline]
    fn steps(&self) -> impl Iterator<Item = (usize, usize)> {
        let axes = self.shape.iter().copied().zip(self.strides().iter().copied());
        axes.rev().filter(|&(size, _)| size > 1)
    }

    #[inline]
    pub(crate) fn is_contiguous(&self) -> bool {
        let run = |len, (size, stride)| (stride == len).then_some(len * size);
        self.shape.elements() == 0 || self.steps().try_fold(1, run).is_some()
    }

    /// Fails unless each axis steps past all that the finer ones reach, which rules out overlap.
    pub(crate) fn check_disjoint(&self) -> Result<()> {
        let mut steps: Vec<_> = self.steps().collect();
        steps.sort_by_key(|&(_, stride)| stride);
        let widen = |reach, &(size, stride): &(usize, usize)| {
            (stride > reach).then(|| reach + stride * (size - 1))
        };
        ensure!(
            steps.iter().try_fold(0, widen).is_some(),
            "the shape {:?} with strides {:?} may reach an element twice, so it cannot be written",
            self.shape,
            self.strides()
        );
        Ok(())
    }

    pub(crate) fn reshape(&self, shape: &[usize]) -> Result<Self> {
        let mut new = Self::dense(Shape::new(shape)?);
        let old = &self.shape;
        ensure!(
            new.shape.elements() == old.elements(),
            "cannot reshape {old:?} to {shape:?}: the numbers of elements differ"
        );
        if old.elements() == 0 {
            return Ok(new);
        }
        // Cut each new axis, innermost first, from a run of old ones that follow each other evenly.
        let mut steps = self.steps();
        let (mut left, mut stride) = steps.next().unwrap_or((1, 1));
        for axis in (0..shape.len()).rev().filter(|&axis| shape[axis] > 1) {
            if left == 1 {
                (left, stride) = steps.next().unwrap_or((1, 1));
            }
            while left % shape[axis] != 0 {
                let Some((size, _)) = steps.next().filter(|step| step.1 == left * stride) else {
                    return Err(Error::invalid(format_args!(
                        "cannot reshape {old:?} with strides {:?} to {shape:?} without a copy; \
                         `Stream::contiguous` makes one",
                        self.strides()
                    )));
                };
                left *= size;
            }
            new.strides[axis] = stride;
            (left, stride) = (left / shape[axis], stride * shape[axis]);
        }
        new.offset = self.offset;
        Ok(new)
    }

    /// Has, for each of `axes`, that axis of this layout, or a new one of size 1.
    fn pick(&self, axes: impl Iterator<Item = Option<usize>> + Clone) -> Result<Self> {
        let sizes = axes.clone().map(|axis| axis.map_or(1, |at| self.shape[at]));
        let mut new = Self::dense(Shape::collect(sizes)?);
        for (stride, axis) in new.strides.iter_mut().zip(axes) {
            *stride = axis.map_or(*stride, |at| self.strides[at]);
        }
        new.offset = self.offset;
        Ok(new)
    }

    pub(crate) fn permute(&self, order: &[isize]) -> Result<Self> {
        let rank = self.shape.len();
        let axes = order.iter().map(|&axis| position(axis, rank));
        ensure!(
            order.len() == rank && (0..rank).all(|axis| axes.clone().any(|at| at == Some(axis))),
            "{order:?} does not name each axis of {:?} once",
            self.shape
        );
        self.pick(axes)
    }

    pub(crate) fn transpose(&self, first: isize, second: isize) -> Result<Self> {
        let mut order: [_; MAX_RANK] = std::array::from_fn(Some);
        order.swap(self.shape.axis(first)?, self.shape.axis(second)?);
        self.pick(order.into_iter().take(self.shape.len()))
    }

    pub(crate) fn unsqueeze(&self, axis: isize) -> Result<Self> {
        let rank = self.shape.len();
        let text = || format!("{:?} cannot get a new axis at {axis}", self.shape);
        let at = position(axis, rank + 1).ok_or_else(|| Error::invalid(text()))?;
        self.pick((0..at).map(Some).chain([None]).chain((at..rank).map(Some)))
    }

    pub(crate) fn slice(&self, axis: isize, range: impl RangeBounds<usize>) -> Result<Self> {
        let at = self.shape.axis(axis)?;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.shape[at],
        };
        self.narrow(at, start, end)
    }

    fn narrow(&self, axis: usize, start: usize, end: usize) -> Result<Self> {
        ensure!(
            start <= end && end <= self.shape[axis],
            "the range {start}..{end} does not lie within axis {axis} of {:?}",
            self.shape
        );
        let shape = self.shape.resized(axis, end - start)?;
        if shape.elements() == 0 {
            return Ok(Self::dense(shape));
        }
        Ok(Self { shape, strides: self.strides, offset: self.offset + start * self.strides[axis] })
    }

    pub(crate) fn select(&self, axis: isize, index: usize) -> Result<Self> {
        let at = self.shape.axis(axis)?;
        let others = (0..self.shape.len()).filter(|&axis| axis != at);
        self.slice(axis, index..=index)?.pick(others.map(Some))
    }

    pub(crate) fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        self.shape.check_stretches_to(shape)?;
        let mut new = Self::dense(Shape::new(shape)?);
        if new.shape.elements() == 0 {
            return Ok(new);
        }
        let added = shape.len() - self.shape.len();
        for axis in (0..shape.len()).filter(|&axis| shape[axis] > 1) {
            let old = axis.checked_sub(added).filter(|&old| self.shape[old] > 1);
            new.strides[axis] = old.map_or(0, |old| self.strides[old]);
        }
        new.offset = self.offset;
        Ok(new)
    }
}
