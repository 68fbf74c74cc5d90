//! Moves elements between two strided walks, a run at a time.

use std::ptr;

use super::{Axis, Layout, Shape};

/// A position in a row-major walk over a view.
pub struct Cursor<'a> {
    base: *mut u8,
    outer: &'a [Axis],
    inner: Axis,
    outer_index: Shape,
    inner_index: usize,
    /// Elements from `base` to the start of the current run.
    run_offset: usize,
}

impl<'a> Cursor<'a> {
    /// Stands on element number `index` of a merged layout that has such an element.
    pub fn new(base: *mut u8, merged: &'a Layout, index: usize) -> Self {
        let (&inner, outer) = merged.0.split_last().expect("a merged layout has an axis");
        let mut outer_index = Shape::from_elem(0, outer.len());
        let (mut run, mut run_offset) = (index / inner.len, 0);
        for (position, axis) in outer_index.iter_mut().zip(outer).rev() {
            *position = run % axis.len;
            run /= axis.len;
            run_offset += *position * axis.stride;
        }
        Self { base, outer, inner, outer_index, inner_index: index % inner.len, run_offset }
    }

    /// Walks adjacent elements from `base` on.
    pub fn dense(base: *mut u8) -> Self {
        let inner = Axis { len: usize::MAX, stride: 1 };
        Self { base, outer: &[], inner, outer_index: Shape::new(), inner_index: 0, run_offset: 0 }
    }

    /// The address of the next `len` elements of `size` bytes, if they are adjacent.
    pub fn adjacent(&self, size: usize, len: usize) -> Option<*mut u8> {
        let adjacent = self.inner.stride == 1 && len <= self.left_in_run();
        adjacent.then(|| self.base.wrapping_add((self.run_offset + self.inner_index) * size))
    }

    #[inline(always)]
    fn address<E>(&self) -> *mut E {
        self.base.cast::<E>().wrapping_add(self.run_offset + self.inner_index * self.inner.stride)
    }

    #[inline(always)]
    fn left_in_run(&self) -> usize {
        self.inner.len - self.inner_index
    }

    #[inline(always)]
    fn advance(&mut self, within_run: usize) {
        self.inner_index += within_run;
        if self.inner_index < self.inner.len {
            return;
        }
        self.inner_index = 0;
        for (position, axis) in self.outer_index.iter_mut().zip(self.outer).rev() {
            if *position + 1 < axis.len {
                *position += 1;
                self.run_offset += axis.stride;
                return;
            }
            self.run_offset -= *position * axis.stride;
            *position = 0;
        }
    }
}

/// Copies `len` elements of `size` bytes, and moves both cursors past them.
///
/// # Safety
/// The next `len` elements of `from` are readable, those of `to` are writable and apart from them,
/// and all are aligned to `size`.
pub unsafe fn transfer(size: usize, from: &mut Cursor, to: &mut Cursor, len: usize) {
    // SAFETY: the caller's duties, for the type of that size.
    unsafe {
        match size {
            1 => transfer_as::<u8>(from, to, len),
            2 => transfer_as::<u16>(from, to, len),
            4 => transfer_as::<u32>(from, to, len),
            _ => transfer_as::<u64>(from, to, len),
        }
    }
}

/// # Safety
/// As for [`transfer`].
unsafe fn transfer_as<E: Copy>(from: &mut Cursor, to: &mut Cursor, mut len: usize) {
    while len > 0 {
        let run = len.min(from.left_in_run()).min(to.left_in_run());
        let (source, target) = (from.address::<E>(), to.address::<E>());
        // SAFETY: `run` elements remain in the current run of both walks.
        unsafe {
            match (from.inner.stride, to.inner.stride) {
                (1, 1) => ptr::copy_nonoverlapping(source, target, run),
                (0, 1) => {
                    let value = *source;
                    (0..run).for_each(|i| target.add(i).write(value));
                }
                (read, write) => {
                    (0..run).for_each(|i| target.add(i * write).write(*source.add(i * read)));
                }
            }
        }
        from.advance(run);
        to.advance(run);
        len -= run;
    }
}
