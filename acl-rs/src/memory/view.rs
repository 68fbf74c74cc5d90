//! Borrowed parts of buffers. They have no destructor: all tracking is in the allocation.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;

use super::{Access, Location, OnDevice, Pinned};
use crate::context::{Core, Held};
use crate::error::{Error, Result};
use crate::sync::Handle;

/// Like a `&[T]` in device memory.
pub type DeviceView<'a, T> = View<'a, T, OnDevice>;
/// Like a `&mut [T]` in device memory.
pub type DeviceViewMut<'a, T> = ViewMut<'a, T, OnDevice>;
/// Part of a [`HostBuffer`](crate::HostBuffer), as the source of a copy.
pub type HostView<'a, T> = View<'a, T, Pinned>;
/// Part of a [`HostBuffer`](crate::HostBuffer), as the target of a copy.
pub type HostViewMut<'a, T> = ViewMut<'a, T, Pinned>;

/// Part of a [`Buffer`](crate::Buffer), to read.
pub struct View<'a, T, L> {
    pub(crate) core: &'a Core,
    pub(crate) access: Access<'a>,
    len: usize,
    contents: PhantomData<fn() -> (T, L)>,
}

/// Part of a [`Buffer`](crate::Buffer), to write. Nothing else can reach that part meanwhile.
#[derive(Debug)]
pub struct ViewMut<'a, T: Pod, L: Location>(View<'a, T, L>);

impl<T, L> Clone for View<'_, T, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, L> Copy for View<'_, T, L> {}

impl<'a, T: Pod, L: Location> View<'a, T, L> {
    #[inline]
    pub(crate) fn new(core: &'a Core, access: Access<'a>, len: usize) -> Self {
        Self { core, access, len, contents: PhantomData }
    }

    /// # Safety
    /// `address` is of `len` initialised elements that live as long as `held`'s resource.
    pub(crate) unsafe fn from_held(held: &'a Held<'_>, address: *mut T, len: usize) -> Self {
        let access = Access {
            address: Handle(address.cast()),
            bytes: len * size_of::<T>(),
            ..held.shared()
        };
        Self::new(held.core, access, len)
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The address of the first element. See [`Buffer::as_raw`](crate::Buffer::as_raw).
    pub fn as_raw(&self) -> *mut T {
        self.access.address().cast()
    }

    /// The elements in `range`. A range that is out of bounds is an error.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        // In 128 bits nothing can wrap.
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&before) => before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            let text =
                format_args!("the range {start}..{end} does not lie within {} elements", self.len);
            return Err(Error::invalid(text));
        }
        let (start, end) = (start as usize, end as usize);
        let access = self.access.part(start * size_of::<T>()..end * size_of::<T>());
        Ok(Self::new(self.core, access, end - start))
    }

    /// The elements before `middle`, and the rest.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        Ok((self.slice(..middle)?, self.slice(middle..)?))
    }

    /// The same bytes as another element type. They must divide evenly, and be aligned for it.
    pub fn cast<U: Pod>(self) -> Result<View<'a, U, L>> {
        let Access { address, bytes, .. } = self.access;
        if bytes.checked_rem(size_of::<U>()) != Some(0) || !address.0.cast::<U>().is_aligned() {
            let target = std::any::type_name::<U>();
            return Err(Error::invalid(format_args!(
                "{self:?} is not a whole, aligned number of {target}"
            )));
        }
        Ok(View::new(self.core, self.access, bytes / size_of::<U>()))
    }
}

impl<'a, T: Pod, L: Location> ViewMut<'a, T, L> {
    /// Nothing else may reach the view's elements during `'a`.
    #[inline]
    pub(crate) fn new(view: View<'a, T, L>) -> Self {
        Self(view)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The same elements, to read.
    #[inline]
    pub fn view(&self) -> View<'_, T, L> {
        self.0
    }

    #[cfg(feature = "ops")]
    pub(crate) fn into_view(self) -> View<'a, T, L> {
        self.0
    }

    /// The same elements, for a shorter time.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, L> {
        ViewMut(self.0)
    }

    /// The elements in `range`, to read. A range that is out of bounds is an error.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T, L>> {
        self.0.slice(range)
    }

    /// The elements in `range`, to write. A range that is out of bounds is an error.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T, L>> {
        self.0.slice(range).map(ViewMut)
    }

    /// The elements before `middle`, and the rest, to be written independently.
    pub fn split_at_mut(
        &mut self,
        middle: usize,
    ) -> Result<(ViewMut<'_, T, L>, ViewMut<'_, T, L>)> {
        self.view_mut().into_split_at(middle)
    }

    /// Like [`split_at_mut`](Self::split_at_mut), for the whole of `'a`.
    pub fn into_split_at(self, middle: usize) -> Result<(Self, Self)> {
        self.0.split_at(middle).map(|(front, back)| (Self(front), Self(back)))
    }

    /// The same bytes as another element type. They must divide evenly, and be aligned for it.
    pub fn cast<U: Pod>(self) -> Result<ViewMut<'a, U, L>> {
        self.0.cast().map(ViewMut)
    }
}

impl<T, L: Location> fmt::Debug for View<'_, T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, address) = (std::any::type_name::<T>(), self.access.address());
        write!(f, "{:?} [{element}; {}] at {address:p}", L::SPACE, self.len)
    }
}
