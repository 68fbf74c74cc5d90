//! Owned, typed memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use bytemuck::Pod;

use super::view::{View, ViewMut};
use super::{Access, Location, OnDevice, Pinned, User};
use crate::Context;
use crate::context::{Core, Held};
use crate::error::{Error, ErrorKind, Result};
use crate::order::Mode;
use crate::sync::Handle;

/// Like a `Box<[T]>` in device memory. Made by [`Stream::upload`](crate::Stream::upload),
/// [`Stream::zeros`](crate::Stream::zeros) and their relatives.
pub type DeviceBuffer<'context, T> = Buffer<'context, T, OnDevice>;

/// Like a `Box<[T]>` in pinned host memory, which streams copy in place and asynchronously. Made by
/// [`Context::host_buffer`].
pub type HostBuffer<'context, T> = Buffer<'context, T, Pinned>;

/// A [`DeviceBuffer`] or a [`HostBuffer`].
///
/// Work on it happens in program order, whichever streams are used. It can be dropped at any time:
/// its memory is reused only after the work that is queued on it.
pub struct Buffer<'context, T, L: Location> {
    pub(crate) held: Held<'context>,
    address: Handle,
    len: usize,
    // The memory holds plain bytes, so `T` says nothing about `Send` or drop order.
    contents: PhantomData<fn() -> (T, L)>,
}

impl<'context, T: Pod, L: Location> Buffer<'context, T, L> {
    /// Takes memory from the pool. It may hold anything, so it must be written before it is shown.
    #[inline]
    pub(crate) fn pooled(core: &'context Core, len: usize, user: User<'_>) -> Result<Self> {
        let (held, address) = match Self::size_of(len)? {
            0 => (Held { core, resource: None }, Handle::NULL),
            bytes => core.allocate(L::SPACE, bytes, user)?,
        };
        Ok(Self::from_parts(held, address, len))
    }

    #[inline]
    pub(crate) fn from_parts(held: Held<'context>, address: Handle, len: usize) -> Self {
        Self { held, address, len, contents: PhantomData }
    }

    /// The bytes of `len` elements, with room for padding to be added without wrapping.
    #[inline]
    pub(crate) fn size_of(len: usize) -> Result<usize> {
        #[cold]
        fn too_large(len: usize, size: usize) -> Error {
            let text =
                format_args!("{len} elements of {size} bytes are more than any memory holds");
            Error::new(ErrorKind::OutOfMemory, text)
        }
        let bytes = len.checked_mul(size_of::<T>()).filter(|bytes| *bytes <= usize::MAX >> 2);
        bytes.ok_or_else(|| too_large(len, size_of::<T>()))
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

    /// The address that CANN knows the memory by. Null if the buffer is empty.
    ///
    /// Work queued through it is not tracked, unless it goes through
    /// [`Stream::submit_raw`](crate::Stream::submit_raw).
    pub fn as_raw(&self) -> *mut T {
        self.address.0.cast()
    }

    #[inline]
    pub(crate) fn access(&self, mode: Mode) -> Access<'_> {
        let bytes = self.len * size_of::<T>();
        Access { resource: self.held.resource.as_ref(), address: self.address, bytes, mode }
    }

    /// All of the buffer, to read.
    #[inline]
    pub fn view(&self) -> View<'_, T, L> {
        View::new(self.held.core, self.access(Mode::Read), self.len)
    }

    /// All of the buffer, to write.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, L> {
        ViewMut::new(self.view())
    }

    /// The elements in `range`, to read. A range that is out of bounds is an error.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T, L>> {
        self.view().slice(range)
    }

    /// The elements in `range`, to write. A range that is out of bounds is an error.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T, L>> {
        self.slice(range).map(ViewMut::new)
    }

    /// The elements before `middle`, and the rest.
    pub fn split_at(&self, middle: usize) -> Result<(View<'_, T, L>, View<'_, T, L>)> {
        self.view().split_at(middle)
    }

    /// The elements before `middle`, and the rest, to be written independently.
    ///
    /// Order is kept for the buffer as a whole, so writes to the two on different streams may not overlap in time.
    pub fn split_at_mut(
        &mut self,
        middle: usize,
    ) -> Result<(ViewMut<'_, T, L>, ViewMut<'_, T, L>)> {
        self.view_mut().into_split_at(middle)
    }

    /// The same bytes as another element type, to read. They must divide evenly.
    pub fn cast<U: Pod>(&self) -> Result<View<'_, U, L>> {
        self.view().cast()
    }

    /// The same bytes as another element type, to write. They must divide evenly.
    pub fn cast_mut<U: Pod>(&mut self) -> Result<ViewMut<'_, U, L>> {
        self.cast().map(ViewMut::new)
    }
}

impl<'context, T: Pod> DeviceBuffer<'context, T> {
    /// Uses device memory that belongs to somebody else. Dropping the buffer does not free it.
    ///
    /// # Safety
    /// `address` is of `len` initialised elements on the context's device, which nobody else uses,
    /// and which stay allocated until the buffer is dropped and its work has been synchronized.
    pub unsafe fn from_raw(
        context: &'context Context<'_>,
        address: *mut T,
        len: usize,
    ) -> Result<Self> {
        crate::runtime::check_callable()?;
        Self::size_of(len)?;
        Ok(Self::from_parts(context.core().own(|_| ()), Handle(address.cast()), len))
    }
}

impl<T: Pod, L: Location> fmt::Debug for Buffer<'_, T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({:?})", self.view())
    }
}
