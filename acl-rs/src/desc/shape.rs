//! Shapes that may be known only in part.

use std::ops::{RangeFrom, RangeFull, RangeInclusive};

use crate::error::{Error, Result};

/// CANN's numbers for an unknown size or bound, and for an unknown rank.
const UNKNOWN: i64 = -1;
const UNKNOWN_RANK: i64 = -2;

/// The size of one axis. It converts from `4`, `1..=8`, `1..` and `..`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dim {
    /// Always this size.
    Fixed(usize),
    /// Known only at run time.
    Dynamic {
        /// The least size.
        min: usize,
        /// The greatest size, if there is one.
        max: Option<usize>,
    },
}

/// The axes of a tensor. It converts from an array, slice or vector of anything that [`Dim`] does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// These axes. A scalar has none.
    Ranked(Vec<Dim>),
    /// Even the number of axes is known only at run time.
    UnknownRank,
}

impl Dim {
    /// Any size.
    pub const ANY: Self = Self::Dynamic { min: 0, max: None };

    /// The size, unless it is dynamic.
    pub fn fixed(self) -> Option<usize> {
        match self {
            Self::Fixed(size) => Some(size),
            Self::Dynamic { .. } => None,
        }
    }

    /// CANN's size and range.
    fn encode(self) -> Result<(i64, [i64; 2])> {
        let signed = |size: usize| {
            i64::try_from(size)
                .map_err(|_| Error::invalid(format_args!("an axis of {size} elements is too long")))
        };
        match self {
            Self::Fixed(size) => signed(size).map(|size| (size, [size; 2])),
            Self::Dynamic { min, max: Some(max) } if min > max => {
                Err(Error::invalid(format_args!("the range {min}..={max} of an axis is empty")))
            }
            Self::Dynamic { min, max } => {
                Ok((UNKNOWN, [signed(min)?, max.map_or(Ok(UNKNOWN), signed)?]))
            }
        }
    }

    pub(super) fn decode(size: i64, [min, max]: [i64; 2]) -> Self {
        let (min, max) = (min.try_into().unwrap_or(0), max.try_into().ok());
        size.try_into().map_or(Self::Dynamic { min, max }, Self::Fixed)
    }
}

/// A shape as CANN takes it.
pub(super) struct RawShape {
    pub rank: i32,
    pub sizes: Vec<i64>,
    /// One for each axis if any is dynamic, else none.
    pub ranges: Vec<[i64; 2]>,
}

impl Shape {
    /// The shape with no axes.
    pub const SCALAR: Self = Self::Ranked(Vec::new());

    /// The axes, if their number is known.
    #[doc(alias(
        "aclGetTensorDescNumDims",
        "aclGetTensorDescDim",
        "aclGetTensorDescDimV2",
        "aclGetTensorDescDimRange"
    ))]
    pub fn dims(&self) -> Option<&[Dim]> {
        match self {
            Self::Ranked(dims) => Some(dims),
            Self::UnknownRank => None,
        }
    }

    /// The sizes of the axes, if all are fixed.
    pub fn fixed(&self) -> Option<Vec<usize>> {
        self.dims()?.iter().map(|dim| dim.fixed()).collect()
    }

    /// The number of elements, unless it is dynamic or overflows.
    pub fn element_count(&self) -> Option<usize> {
        let sizes = self.fixed()?;
        if sizes.contains(&0) { Some(0) } else { sizes.into_iter().try_fold(1, usize::checked_mul) }
    }

    pub(super) fn encode(&self) -> Result<RawShape> {
        let Some(dims) = self.dims() else {
            return Ok(RawShape { rank: 1, sizes: vec![UNKNOWN_RANK], ranges: Vec::new() });
        };
        let rank =
            dims.len().try_into().map_err(|_| Error::invalid("the shape has too many axes"))?;
        let (sizes, mut ranges): (Vec<_>, Vec<_>) =
            dims.iter().map(|dim| dim.encode()).collect::<Result<_>>()?;
        if !sizes.contains(&UNKNOWN) {
            ranges.clear();
        }
        Ok(RawShape { rank, sizes, ranges })
    }
}

impl From<usize> for Dim {
    fn from(size: usize) -> Self {
        Self::Fixed(size)
    }
}

impl From<RangeInclusive<usize>> for Dim {
    fn from(range: RangeInclusive<usize>) -> Self {
        Self::Dynamic { min: *range.start(), max: Some(*range.end()) }
    }
}

impl From<RangeFrom<usize>> for Dim {
    fn from(range: RangeFrom<usize>) -> Self {
        Self::Dynamic { min: range.start, max: None }
    }
}

impl From<RangeFull> for Dim {
    fn from(_: RangeFull) -> Self {
        Self::ANY
    }
}

impl<D: Into<Dim>> From<Vec<D>> for Shape {
    fn from(dims: Vec<D>) -> Self {
        Self::Ranked(dims.into_iter().map(Into::into).collect())
    }
}

impl<D: Into<Dim>, const RANK: usize> From<[D; RANK]> for Shape {
    fn from(dims: [D; RANK]) -> Self {
        Vec::from(dims).into()
    }
}

impl<D: Into<Dim> + Clone> From<&[D]> for Shape {
    fn from(dims: &[D]) -> Self {
        dims.to_vec().into()
    }
}
