//! Shapes and strides, counted in elements.

use smallvec::{SmallVec, smallvec};

/// Axis lengths, outermost first.
pub type Shape = SmallVec<[usize; 6]>;

/// One axis of a view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub len: usize,
    pub stride: usize,
}

impl Axis {
    pub const UNIT: Self = Self { len: 1, stride: 1 };
}

/// Where the elements of a view lie, relative to its first. Axes are outermost first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout(pub SmallVec<[Axis; 4]>);

impl FromIterator<Axis> for Layout {
    fn from_iter<I: IntoIterator<Item = Axis>>(axes: I) -> Self {
        Self(axes.into_iter().collect())
    }
}

impl Layout {
    /// Row-major, without gaps.
    pub fn dense(shape: &[usize]) -> Self {
        let mut layout: Self = shape.iter().map(|&len| Axis { len, stride: 0 }).collect();
        let mut stride = 1usize;
        for axis in layout.0.iter_mut().rev() {
            axis.stride = stride;
            stride = stride.saturating_mul(axis.len);
        }
        layout
    }

    pub fn shape(&self) -> Shape {
        self.0.iter().map(|axis| axis.len).collect()
    }

    pub fn rank(&self) -> usize {
        self.0.len()
    }

    /// The number of elements, saturating.
    pub fn len(&self) -> usize {
        self.0.iter().fold(1, |len, axis| axis.len.saturating_mul(len))
    }

    /// The number of elements from the first to the last, gaps included, saturating.
    pub fn span(&self) -> usize {
        if self.len() == 0 {
            return 0;
        }
        let reach = |axis: &Axis| (axis.len - 1).saturating_mul(axis.stride);
        self.0.iter().map(reach).fold(1, usize::saturating_add)
    }

    /// The offset of element number `index`.
    pub fn offset_of(&self, mut index: usize) -> usize {
        let mut offset = 0;
        for axis in self.0.iter().rev() {
            offset += index % axis.len * axis.stride;
            index /= axis.len;
        }
        offset
    }

    /// The same elements in the same order, on as few axes as possible, but at least one.
    pub fn merged(&self) -> Self {
        if self.len() == 0 {
            return Self::dense(&[0]);
        }
        let mut axes: SmallVec<[Axis; 4]> = SmallVec::new();
        for &axis in self.0.iter().filter(|axis| axis.len != 1) {
            match axes.last_mut() {
                Some(outer) if Some(outer.stride) == axis.stride.checked_mul(axis.len) => {
                    *outer = Axis { len: outer.len * axis.len, stride: axis.stride };
                }
                _ => axes.push(axis),
            }
        }
        Self(if axes.is_empty() { smallvec![Axis::UNIT] } else { axes })
    }

    pub fn is_dense(&self) -> bool {
        matches!(self.merged().0[..], [Axis { stride: 1, .. }])
    }

    /// The same memory in address order, without the axes that repeat it.
    fn footprint(&self) -> Self {
        let repeats = |axis: &Axis| axis.stride == 0 && axis.len != 0;
        let mut sorted: Self = self.0.iter().copied().filter(|axis| !repeats(axis)).collect();
        sorted.0.sort_unstable_by_key(|axis| std::cmp::Reverse(axis.stride));
        sorted.merged()
    }

    /// False if every element has memory of its own. May be true for axes that merely interleave.
    pub fn may_overlap_itself(&self) -> bool {
        let footprint = self.footprint();
        let mut covered = 1;
        for axis in footprint.0.iter().rev() {
            if axis.stride < covered {
                return true;
            }
            covered += axis.len.saturating_sub(1) * axis.stride;
        }
        footprint.len() != self.len()
    }

    /// This layout stretched to `shape` by NumPy's rule, if it can be.
    pub fn broadcast(&self, shape: &[usize]) -> Option<Self> {
        let added = shape.len().checked_sub(self.rank())?;
        let padded = std::iter::repeat_n(&Axis::UNIT, added).chain(&self.0);
        let stretch = |(axis, &len): (&Axis, &usize)| match axis.len {
            1 => Some(Axis { len, stride: 0 }),
            _ => (axis.len == len).then_some(*axis),
        };
        padded.zip(shape).map(stretch).collect()
    }

    /// This layout with its axes in the given order.
    pub fn permuted(&self, order: impl IntoIterator<Item = usize>) -> Self {
        order.into_iter().map(|axis| self.0[axis]).collect()
    }
}

/// The shape to which both stretch by NumPy's rule, if there is one.
pub fn broadcast_shape(a: &[usize], b: &[usize]) -> Option<Shape> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = Shape::from_slice(long);
    for (len, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *len == 1 {
            *len = other;
        } else if other != 1 && other != *len {
            return None;
        }
    }
    Some(shape)
}
