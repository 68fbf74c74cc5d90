//! The exact bytes that a strided access touches.

use std::ops::Range;

use smallvec::SmallVec;

/// Runs of bytes on a grid, counted from the first one's start.
pub(super) struct Footprint {
    run: usize,
    /// Counts and strides, by ascending stride.
    axes: SmallVec<[(usize, usize); 4]>,
    /// From the first byte to just past the last. It saturates, and is then out of any bounds.
    pub(super) span: usize,
}

impl Footprint {
    pub(super) fn dense(len: usize) -> Self {
        Self { run: len, axes: SmallVec::new(), span: len }
    }

    /// Joins what is contiguous, so that a transposed or broadcast tensor is still one run.
    pub(super) fn strided(element: usize, dimensions: &[(usize, usize)]) -> Self {
        if element == 0 || dimensions.iter().any(|&(count, _)| count == 0) {
            return Self::dense(0);
        }
        let mut sorted: SmallVec<[_; 8]> =
            dimensions.iter().copied().filter(|&(count, _)| count > 1).collect();
        sorted.sort_unstable_by_key(|&(_, stride)| stride);
        let mut footprint = Self::dense(element);
        for (count, stride) in sorted {
            footprint.span = footprint.span.saturating_add((count - 1).saturating_mul(stride));
            if footprint.axes.is_empty() && stride <= footprint.run {
                footprint.run = footprint.span;
            } else {
                footprint.axes.push((count, stride));
            }
        }
        footprint
    }

    pub(super) fn is_dense(&self) -> bool {
        self.axes.is_empty()
    }

    pub(super) fn for_each_run(&self, start: usize, mut visit: impl FnMut(Range<usize>)) {
        fn walk(axes: &[(usize, usize)], start: usize, visit: &mut impl FnMut(usize)) {
            match axes.split_last() {
                None => visit(start),
                Some((&(count, stride), inner)) => {
                    (0..count).for_each(|index| walk(inner, start + index * stride, visit))
                }
            }
        }
        walk(&self.axes, start, &mut |start| visit(start..start + self.run));
    }
}
