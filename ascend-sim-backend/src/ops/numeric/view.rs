//! Reading a strided view.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::cast_slice;

use super::cursor::{Cursor, transfer};
use super::lane::Saturation;
use super::lane::{STAGED, Staging};
use super::{DType, Lane, Layout, Precision};

/// Elements that a kernel handles at a time, so that its operands stay in the first-level cache.
pub const BLOCK: usize = 2048;

/// Elements that a kernel may read.
#[derive(Clone)]
pub struct View<'a> {
    pub(super) base: *mut u8,
    pub(super) dtype: DType,
    pub(super) layout: Layout,
    pub(super) merged: Layout,
    pub(super) precision: Option<Precision>,
    pub(super) saturate: Saturation<'a>,
    memory: PhantomData<&'a [u8]>,
}

// SAFETY: a view only reads, like a shared slice.
unsafe impl Sync for View<'_> {}

impl<'a> View<'a> {
    /// # Safety
    /// `base` is aligned for `dtype`. During `'a`, `layout.span()` initialised elements from it can
    /// be read, and none is written while a read of it, or a slice from [`Self::read`], lasts.
    pub unsafe fn new(base: *mut u8, dtype: DType, layout: Layout) -> Self {
        let merged = layout.merged();
        Self { base, dtype, layout, merged, precision: None, saturate: None, memory: PhantomData }
    }

    /// Sets the format that values pass through, and whether f16 overflow saturates.
    pub fn rounding(self, precision: Option<Precision>, saturate: Saturation<'a>) -> Self {
        let precision = precision.filter(|&precision| precision != Precision::Of(self.dtype));
        Self { precision, saturate, ..self }
    }

    pub fn len(&self) -> usize {
        self.merged.len()
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// A view like this one, but of adjacent elements at `base`.
    ///
    /// # Safety
    /// As for [`Self::new`].
    pub unsafe fn dense_at(&self, base: *mut u8) -> Self {
        let layout = Layout::dense(&self.layout.shape());
        Self { base, merged: layout.merged(), layout, ..*self }
    }

    /// The elements that `layout` reaches from the one at `offset`.
    ///
    /// # Safety
    /// They are all elements of this view.
    pub(super) unsafe fn part(&self, offset: usize, layout: Layout) -> Self {
        let base = self.base.wrapping_add(offset * self.dtype.size());
        Self { base, merged: layout.merged(), layout, ..*self }
    }

    /// Whether the elements are `T`s that need no rounding.
    pub(super) fn holds<T: Lane>(&self) -> bool {
        self.dtype == T::DTYPE && self.rounding_of::<T>().is_none()
    }

    pub(super) fn rounding_of<T: Lane>(&self) -> Option<Precision> {
        self.precision.filter(|&precision| precision != Precision::Of(T::DTYPE))
    }

    /// A cursor on the first of `len` elements, which must be at least one.
    pub(super) fn cursor(&self, start: usize, len: usize) -> Cursor<'_> {
        assert!(start < self.len() && len <= self.len() - start);
        Cursor::new(self.base, &self.merged, start)
    }

    /// The address of the elements of `range`, if they already form a slice of `T`.
    pub(super) fn in_place<T: Lane>(&self, range: &Range<usize>) -> Option<*mut T> {
        let usable = self.holds::<T>() && !range.is_empty();
        let cursor = usable.then(|| self.cursor(range.start, range.len()))?;
        cursor.adjacent(size_of::<T>(), range.len()).map(<*mut u8>::cast)
    }

    /// The elements of `range`: in place where possible, or else converted into `scratch`.
    pub fn read<'s, T: Lane>(&'s self, range: Range<usize>, scratch: &'s mut Vec<T>) -> &'s [T] {
        if let Some(first) = self.in_place(&range) {
            // SAFETY: these are adjacent, aligned elements of the view, of type `T`.
            return unsafe { std::slice::from_raw_parts(first, range.len()) };
        }
        scratch.resize(range.len(), T::default());
        self.read_into(range.start, scratch);
        scratch
    }

    /// All the elements.
    pub fn to_vec<T: Lane>(&self) -> Vec<T> {
        let mut lanes = vec![T::default(); self.len()];
        self.read_into(0, &mut lanes);
        lanes
    }

    /// Fills `lanes` with the elements from number `start` on.
    pub fn read_into<T: Lane>(&self, start: usize, lanes: &mut [T]) {
        if lanes.is_empty() {
            return;
        }
        let size = self.dtype.size();
        let mut from = self.cursor(start, lanes.len());
        if self.dtype == T::DTYPE {
            let mut to = Cursor::dense(lanes.as_mut_ptr().cast());
            // SAFETY: `cursor` checked the range, and `lanes` is an exclusive slice of that type.
            unsafe { transfer(size, &mut from, &mut to, lanes.len()) };
        } else if let Some(first) = from.adjacent(size, lanes.len()) {
            // SAFETY: `cursor` checked the range, whose elements are adjacent.
            T::widen(
                self.dtype,
                unsafe { std::slice::from_raw_parts(first, lanes.len() * size) },
                lanes,
            );
        } else {
            let mut staging: Staging = [0; STAGED];
            for lanes in lanes.chunks_mut(STAGED) {
                let mut to = Cursor::dense(staging.as_mut_ptr().cast());
                // SAFETY: `cursor` checked the range, and `staging` has room for a chunk.
                unsafe { transfer(size, &mut from, &mut to, lanes.len()) };
                T::widen(self.dtype, &cast_slice(&staging)[..lanes.len() * size], lanes);
            }
        }
        if let Some(precision) = self.rounding_of::<T>() {
            precision.round(self.saturate, lanes);
        }
    }
}
