//! The sizes of a tensor's axes, kept inline.

use std::fmt;
use std::ops::Deref;

use crate::error::{Error, Result};

/// The most axes that CANN's operators take.
pub(crate) const MAX_RANK: usize = 8;

/// The most elements of a tensor. So many still have a size in bytes that fits CANN's `i64`.
const MAX_ELEMENTS: usize = 1 << 58;

/// Sizes whose product, leaving out zeros, is at most [`MAX_ELEMENTS`]: no arithmetic on them wraps.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    sizes: [usize; MAX_RANK],
    rank: usize,
    len: usize,
}

impl Shape {
    #[inline]
    pub(crate) fn new(sizes: &[usize]) -> Result<Self> {
        Self::collect(sizes.iter().copied())
    }

    #[inline]
    pub(crate) fn collect(sizes: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut shape = Self { sizes: [0; MAX_RANK], rank: 0, len: 1 };
        let mut bound = 1usize;
        for size in sizes {
            ensure!(shape.rank < MAX_RANK, "a tensor has at most {MAX_RANK} axes");
            shape.sizes[shape.rank] = size;
            shape.rank += 1;
            bound = bound.saturating_mul(size.max(1));
            ensure!(bound <= MAX_ELEMENTS, "the sizes {shape:?} give more than 2^58 elements");
            shape.len *= size;
        }
        Ok(shape)
    }

    /// The number of elements.
    #[inline]
    pub(crate) fn elements(&self) -> usize {
        self.len
    }

    /// The position of `axis`, which counts from the end if it is negative.
    #[inline]
    pub(crate) fn axis(&self, axis: isize) -> Result<usize> {
        position(axis, self.rank)
            .ok_or_else(|| Error::invalid(format_args!("the shape {self:?} has no axis {axis}")))
    }

    /// With `size` at the position `axis`.
    #[inline]
    pub(crate) fn resized(&self, axis: usize, size: usize) -> Result<Self> {
        let sizes = self.iter().enumerate();
        Self::collect(sizes.map(|(at, &old)| if at == axis { size } else { old }))
    }

    /// Without the axes whose positions `dropped` accepts.
    #[inline]
    pub(crate) fn without(&self, dropped: impl Fn(usize) -> bool) -> Result<Self> {
        let kept = (0..self.rank).filter(|&axis| !dropped(axis));
        Self::collect(kept.map(|axis| self[axis]))
    }

    /// NumPy's rule: align from the right, and stretch size 1.
    #[inline]
    pub(crate) fn broadcast(a: &[usize], b: &[usize]) -> Result<Self> {
        let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
        let (front, back) = long.split_at(long.len() - short.len());
        let pairs = || back.iter().zip(short);
        ensure!(
            pairs().all(|(&x, &y)| x == y || x == 1 || y == 1),
            "the shapes {a:?} and {b:?} do not broadcast"
        );
        let joined = pairs().map(|(&x, &y)| if x == 1 { y } else { x });
        Self::collect(front.iter().copied().chain(joined))
    }

    /// Fails unless stretching sizes of 1, and adding axes in front, can give `target`.
    #[inline]
    pub(crate) fn check_stretches_to(&self, target: &[usize]) -> Result<()> {
        let mut pairs = self.iter().rev().zip(target.iter().rev());
        ensure!(
            self.rank <= target.len() && pairs.all(|(&from, &to)| from == to || from == 1),
            "the shape {self:?} does not broadcast to {target:?}"
        );
        Ok(())
    }
}

/// `index` among `count` places, counted from the end if it is negative.
#[inline]
pub(super) fn position(index: isize, count: usize) -> Option<usize> {
    let start = if index < 0 { count } else { 0 };
    start.checked_add_signed(index).filter(|&at| at < count)
}

impl Deref for Shape {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.sizes[..self.rank]
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &**self)
    }
}

/// Returns an `InvalidArgument` error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($text:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::invalid(format_args!($($text)+)));
        }
    }};
}
pub(crate) use ensure;
