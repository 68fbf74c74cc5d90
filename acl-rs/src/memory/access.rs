//! One use of one range of memory by one call.

use std::ffi::c_void;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::context::Resource;
use crate::order::Mode;
use crate::sync::Handle;

/// Declares that work reads, or writes, a buffer or view. See [`Stream::submit_raw`](crate::Stream::submit_raw).
#[derive(Clone, Copy)]
pub struct Access<'a> {
    /// `None` if there is nothing to track: the range is empty.
    pub(crate) resource: Option<&'a Arc<Resource>>,
    pub(crate) address: Handle,
    pub(crate) bytes: usize,
    pub(crate) mode: Mode,
}

impl<'a> Access<'a> {
    /// A placeholder that uses nothing.
    pub(crate) const NOTHING: Self = Self::whole(None, Mode::Read);

    /// A use of something other than memory.
    #[inline]
    pub(crate) const fn whole(resource: Option<&'a Arc<Resource>>, mode: Mode) -> Self {
        Self { resource, address: Handle::NULL, bytes: 0, mode }
    }

    /// The address of the first byte. Null for an empty buffer.
    #[inline]
    pub fn address(&self) -> *mut c_void {
        self.address.0
    }

    /// The length in bytes.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    #[inline]
    pub(crate) fn with_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let (start, other_start) = (self.address.0.addr(), other.address.0.addr());
        self.resource.map(Arc::as_ptr) == other.resource.map(Arc::as_ptr)
            && start < other_start + other.bytes
            && other_start < start + self.bytes
    }

    /// `range` counts bytes, and must lie within this access.
    #[inline]
    pub(crate) fn part(self, range: Range<usize>) -> Self {
        debug_assert!(range.start <= range.end && range.end <= self.bytes);
        let address = Handle(self.address.0.wrapping_byte_add(range.start));
        Self { address, bytes: range.len(), ..self }
    }
}

impl fmt::Debug for Access<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {} bytes at {:p}", self.mode, self.bytes, self.address.0)
    }
}
