//! Writing a strided view, on all cores.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::cursor::{Cursor, transfer};
use super::lane::{STAGED, Staging, store};
use super::{BLOCK, DType, Lane, Layout, Precision, View, parallel, with_lane};

/// Elements of light work that are worth handing to another core.
const PART: usize = 16 * BLOCK;

/// Elements that a kernel may write.
pub struct ViewMut<'a> {
    pub(super) view: View<'a>,
    /// An input is this very view, so results wait in scratch until the kernel has let go of it.
    also_read: bool,
}

/// Computes one block of results, given its element numbers and room to read two inputs into.
type FillBlock<'a, T> = &'a (dyn Fn(Range<usize>, &mut [T], &mut [Vec<T>; 2]) + Sync);

impl<'a> ViewMut<'a> {
    /// # Safety
    /// During `'a` the view's elements are writable, are distinct, and belong to no other view.
    /// Except that, if `also_read`, inputs may be this very view, provided that the kernel uses
    /// only [`Self::fill_blocks`] and reads from them only the block that it is filling.
    pub unsafe fn new(view: View<'a>, also_read: bool) -> Self {
        Self { view, also_read }
    }

    pub fn len(&self) -> usize {
        self.view.len()
    }

    pub fn layout(&self) -> &Layout {
        &self.view.layout
    }

    /// The part that lies in `range` along `axis`.
    pub fn narrow(&mut self, axis: usize, range: Range<usize>) -> ViewMut<'_> {
        let mut layout = self.layout().clone();
        assert!(range.end <= layout.0[axis].len);
        layout.0[axis].len = range.len();
        // SAFETY: the assertion keeps the part within this view.
        let view = unsafe { self.view.part(range.start * layout.0[axis].stride, layout) };
        ViewMut { view, also_read: self.also_read }
    }

    /// Computes every element, in blocks that hold whole rows of `row` elements.
    pub fn fill_blocks<T: Lane>(&mut self, row: usize, fill: FillBlock<'_, T>) {
        if self.len() == 0 {
            return;
        }
        let block = row * (BLOCK / row).max(1);
        let this = &*self;
        in_parts(this.len(), block * (PART / block).max(1), &|part| {
            let (mut results, mut scratch) = (Vec::new(), [Vec::new(), Vec::new()]);
            for start in part.clone().step_by(block) {
                let range = start..part.end.min(start + block);
                if let Some(first) = this.view.in_place(&range).filter(|_| !this.also_read) {
                    // SAFETY: these are adjacent elements of type `T`, and blocks are disjoint.
                    let results = unsafe { std::slice::from_raw_parts_mut(first, range.len()) };
                    fill(range, results, &mut scratch);
                } else {
                    results.resize(range.len(), T::default());
                    fill(range, &mut results, &mut scratch);
                    // SAFETY: blocks are disjoint.
                    unsafe { write(&this.view, start, &mut results) };
                }
            }
        });
    }

    /// Sets the elements from number `start` on. Rounding may change `lanes`.
    pub fn write<T: Lane>(&mut self, start: usize, lanes: &mut [T]) {
        // SAFETY: `self` is borrowed exclusively.
        unsafe { write(&self.view, start, lanes) }
    }

    /// Copies as many elements as this view has, converting them as `Cast` does.
    pub fn assign(&mut self, source: &View) {
        let target = &self.view;
        let exact = source.precision.or(target.precision).is_none();
        if source.dtype == target.dtype && exact && !self.also_read {
            // SAFETY: parts are disjoint, and `source` is another view's memory.
            let copy_part =
                |part: Range<usize>| unsafe { copy(source, part.clone(), target, part.start) };
            return in_parts(self.len(), PART, &copy_part);
        }
        // An integer goes straight to the float type that it is bound for, so that it rounds once.
        let widest = match target.precision {
            _ if source.dtype.is_float() => source.dtype,
            Some(Precision::Of(dtype)) => dtype,
            _ => target.dtype,
        };
        with_lane!(widest, T => {
            self.fill_blocks::<T>(1, &|range, results, _| source.read_into(range.start, results))
        })
    }

    /// Copies `range` of a view of the same type to the elements from number `start` on.
    pub fn copy_from(&mut self, start: usize, source: &View, range: Range<usize>) {
        assert!(!self.also_read);
        // SAFETY: `self` is borrowed exclusively, and `source` is another view's memory.
        unsafe { copy(source, range, &self.view, start) }
    }
}

impl View<'_> {
    /// Copies every element, in order, to a view of the same type whose elements may coincide.
    ///
    /// # Safety
    /// The elements of `target` are writable, and nothing else uses them meanwhile.
    pub unsafe fn copy_to(&self, target: &View) {
        // SAFETY: the caller's duty.
        unsafe { copy(self, 0..self.len(), target, 0) }
    }
}

fn in_parts(len: usize, part: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    parallel::for_each(len.div_ceil(part), &|i| work(i * part..len.min((i + 1) * part)));
}

/// # Safety
/// Those elements of `target` are writable, and nothing else uses them meanwhile.
unsafe fn copy(source: &View, range: Range<usize>, target: &View, start: usize) {
    assert_eq!(source.dtype, target.dtype);
    let len = range.len();
    if len > 0 {
        let (mut from, mut to) = (source.cursor(range.start, len), target.cursor(start, len));
        // SAFETY: `cursor` checked both ranges, and the caller vouches for the target.
        unsafe { transfer(source.dtype.size(), &mut from, &mut to, len) }
    }
}

/// # Safety
/// Those elements of `target` are writable, and nothing else uses them meanwhile.
pub(super) unsafe fn write<T: Lane>(target: &View, start: usize, lanes: &mut [T]) {
    if lanes.is_empty() {
        return;
    }
    if let Some(precision) = target.rounding_of::<T>() {
        precision.round(target.saturate, lanes);
    }
    let size = target.dtype.size();
    let mut to = target.cursor(start, lanes.len());
    if target.dtype == T::DTYPE {
        let mut from = Cursor::dense(lanes.as_mut_ptr().cast());
        // SAFETY: `cursor` checked the range, and the caller vouches for the target.
        return unsafe { transfer(size, &mut from, &mut to, lanes.len()) };
    }
    let mut staging: Staging = [0; STAGED];
    for lanes in lanes.chunks(STAGED) {
        let stored = &mut cast_slice_mut(&mut staging)[..lanes.len() * size];
        store(lanes, target.dtype, target.saturate, stored);
        // SAFETY: as above, and `stored` holds this chunk.
        unsafe { transfer(size, &mut Cursor::dense(stored.as_mut_ptr()), &mut to, lanes.len()) };
    }
}
