//! Device buffers that have an allocation to themselves, made with a chosen policy.

use std::ops::{Deref, DerefMut};

use acl_sys::{Api, aclrtMemMallocPolicy as Raw};
use bytemuck::Pod;

use super::{DeviceBuffer, Space};
use crate::Stream;
use crate::context::Held;
use crate::error::{Result, call};
use crate::order::Mode;
use crate::sync::{Deadline, Handle};

/// Which pages back an allocation. The `Peer` kinds are for copies between devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AllocPolicy {
    /// Huge pages for over 1 MiB, if there are any. The pool uses this.
    #[default]
    HugeFirst,
    /// Huge pages, or an error.
    HugeOnly,
    /// Normal pages.
    NormalOnly,
    /// As `HugeFirst`, reachable by peers.
    PeerHugeFirst,
    /// As `HugeOnly`, reachable by peers.
    PeerHugeOnly,
    /// As `NormalOnly`, reachable by peers.
    PeerNormalOnly,
}

impl AllocPolicy {
    fn raw(self) -> Raw {
        match self {
            Self::HugeFirst => Raw::ACL_MEM_MALLOC_HUGE_FIRST,
            Self::HugeOnly => Raw::ACL_MEM_MALLOC_HUGE_ONLY,
            Self::NormalOnly => Raw::ACL_MEM_MALLOC_NORMAL_ONLY,
            Self::PeerHugeFirst => Raw::ACL_MEM_MALLOC_HUGE_FIRST_P2P,
            Self::PeerHugeOnly => Raw::ACL_MEM_MALLOC_HUGE_ONLY_P2P,
            Self::PeerNormalOnly => Raw::ACL_MEM_MALLOC_NORMAL_ONLY_P2P,
        }
    }
}

impl<'context> Stream<'context> {
    /// Like [`zeros`](Self::zeros), but straight from CANN with `policy`, and not pooled.
    #[doc(alias = "aclrtMalloc")]
    pub fn zeros_with<T: Pod>(
        &self,
        len: usize,
        policy: AllocPolicy,
    ) -> Result<DeviceBuffer<'context, T>> {
        // SAFETY: the output is a valid place.
        self.dedicated(len, |api, memory, bytes| unsafe {
            call!(api, aclrtMalloc(&mut memory.0, bytes, policy.raw()))
        })
    }

    /// Allocates zeroed device memory that the CPU may cache.
    ///
    /// ```
    /// let device = acl_rs::Device::open(0)?;
    /// let context = device.create_context()?;
    /// let stream = context.create_stream()?;
    /// let mut cached = stream.zeros_cached::<u32>(2, Default::default())?;
    /// stream.copy(&[1, 2], &mut *cached)?;
    /// cached.flush()?;
    /// cached.invalidate()?;
    /// assert_eq!(stream.download(&*cached)?, [1, 2]);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias = "aclrtMallocCached")]
    pub fn zeros_cached<T: Pod>(
        &self,
        len: usize,
        policy: AllocPolicy,
    ) -> Result<CachedBuffer<'context, T>> {
        // SAFETY: the output is a valid place.
        let allocate = |api: &Api, memory: &mut Handle, bytes| unsafe {
            call!(api, aclrtMallocCached(&mut memory.0, bytes, policy.raw()))
        };
        self.dedicated(len, allocate).map(CachedBuffer)
    }

    fn dedicated<T: Pod>(
        &self,
        len: usize,
        allocate: impl Fn(&Api, &mut Handle, usize) -> Result<()>,
    ) -> Result<DeviceBuffer<'context, T>> {
        let core = self.core();
        let mut memory = Handle::NULL;
        let held = match DeviceBuffer::<T>::size_of(len)? {
            0 => Held { core, resource: None },
            bytes => {
                let _entered = core.enter()?;
                core.with_retry(Space::Device, bytes, || allocate(core.api, &mut memory, bytes))?;
                // SAFETY: a destructor runs after the buffer and its work are gone.
                core.own(move |api| drop(unsafe { Space::Device.free(api, memory) }))
            }
        };
        let mut buffer = DeviceBuffer::from_parts(held, memory, len);
        self.immediate().zero(&mut buffer)?;
        Ok(buffer)
    }
}

/// A [`DeviceBuffer`] in memory that the CPU may cache, which matters where the program runs on
/// the chip's own CPU. From [`Stream::zeros_cached`].
#[derive(Debug)]
pub struct CachedBuffer<'context, T: Pod>(DeviceBuffer<'context, T>);

impl<T: Pod> CachedBuffer<'_, T> {
    /// Waits for the work on the buffer, then writes the CPU's cached copy back to memory.
    #[doc(alias = "aclrtMemFlush")]
    pub fn flush(&mut self) -> Result<()> {
        // SAFETY: the range is the buffer's, and no work uses it.
        self.when_idle(|api, address, bytes| unsafe { call!(api, aclrtMemFlush(address.0, bytes)) })
    }

    /// Waits for the work on the buffer, then discards the CPU's cached copy.
    #[doc(alias = "aclrtMemInvalidate")]
    pub fn invalidate(&mut self) -> Result<()> {
        // SAFETY: the range is the buffer's, and no work uses it.
        self.when_idle(|api, address, bytes| unsafe {
            call!(api, aclrtMemInvalidate(address.0, bytes))
        })
    }

    fn when_idle(
        &mut self,
        maintain: impl FnOnce(&Api, Handle, usize) -> Result<()>,
    ) -> Result<()> {
        let (core, access) = (self.0.held.core, self.0.access(Mode::Write));
        let Some(resource) = access.resource else {
            return Ok(());
        };
        let _entered = core.enter()?;
        resource.usage.try_each(Mode::Write, |stamp| core.verify(stamp, Deadline::NEVER))?;
        maintain(core.api, access.address, access.bytes)
    }
}

impl<'context, T: Pod> Deref for CachedBuffer<'context, T> {
    type Target = DeviceBuffer<'context, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: Pod> DerefMut for CachedBuffer<'_, T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
