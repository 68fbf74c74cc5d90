//! Copies: choosing the route between two kinds of memory.

use acl_sys::aclrtMemcpyKind as Kind;
use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::Stream;
use crate::context::Core;
use crate::error::{Error, ErrorKind, Result, call};
use crate::memory::{Access, Input, Output, Source, Target, Tracked, ViewMut};
use crate::runtime;

pub(super) const TO_DEVICE: Kind = Kind::ACL_MEMCPY_HOST_TO_DEVICE;
pub(super) const TO_HOST: Kind = Kind::ACL_MEMCPY_DEVICE_TO_HOST;
pub(super) const ON_DEVICE: Kind = Kind::ACL_MEMCPY_DEVICE_TO_DEVICE;

/// What CANN asks of both addresses of an asynchronous copy within a device.
pub(super) const DEVICE_COPY_ALIGNMENT: usize = 64;

/// A copy's source and target.
pub(super) type Ends<'a> = [Access<'a>; 2];

impl Stream<'_> {
    /// Copies between any two of: device buffers, host buffers, views of either, and slices.
    ///
    /// | From | To | Returns |
    /// |---|---|---|
    /// | device or host buffer | device | at once |
    /// | device | host buffer | at once; [`read`](crate::HostBuffer::read) waits |
    /// | slice | device | once the slice is staged; it waits only when 8 MiB are under way |
    /// | anything | slice | once the data is there |
    /// | slice or host buffer | host buffer | once the data is there |
    ///
    /// Any offset works. Before CANN 9.1, a copy at one that is not a multiple of 64 bytes waits for
    /// the stream.
    ///
    /// # Errors
    /// The lengths differ, or a buffer belongs to another context.
    #[doc(alias("aclrtMemcpy", "aclrtMemcpyAsync"))]
    #[inline]
    pub fn copy<T: Pod>(
        &self,
        source: &(impl Source<T> + ?Sized),
        target: &mut (impl Target<T> + ?Sized),
    ) -> Result<()> {
        let (source, target) = (source.input(), target.output());
        check_lengths(source.len(), target.len())?;
        if source.len() * size_of::<T>() == 0 {
            return Ok(());
        }
        match (source, target) {
            (Input::Device(from), Output::Device(to)) => {
                self.copy_on_device(&[from.access, to.access])
            }
            (Input::Pinned(from), Output::Device(to)) => {
                self.copy_pinned(&[from.access, to.access], TO_DEVICE)
            }
            (Input::Device(from), Output::Pinned(to)) => {
                self.copy_pinned(&[from.access, to.access], TO_HOST)
            }
            (Input::Slice(from), Output::Device(to)) => self.stage_in(cast_slice(from), to.access),
            (Input::Device(from), Output::Slice(to)) => {
                self.stage_out(from.access, cast_slice_mut(to))
            }
            (Input::Pinned(from), target) => {
                self.copy_on_host(self.own_pinned(from)?.pinned_bytes().read()?, target)
            }
            (Input::Slice(from), target) => self.copy_on_host(cast_slice(from), target),
        }
    }

    /// Waits for a buffer or view, and copies it into a new vector.
    ///
    /// # Errors
    /// The contents depend on work that failed, on any stream.
    pub fn download<T: Pod>(&self, source: &(impl Source<T> + ?Sized)) -> Result<Vec<T>> {
        let len = source.input().len();
        let mut data = bytemuck::allocation::try_zeroed_vec(len).map_err(|()| {
            Error::new(
                ErrorKind::OutOfMemory,
                format_args!("the host has no room for {len} elements"),
            )
        })?;
        self.copy(source, &mut data)?;
        Ok(data)
    }

    #[inline(always)]
    fn copy_on_device(&self, ends: &Ends<'_>) -> Result<()> {
        if is_aligned(ends) { self.transfer(ends, ON_DEVICE) } else { self.bounce(ends) }
    }

    #[inline(always)]
    fn copy_pinned(&self, ends: &Ends<'_>, kind: Kind) -> Result<()> {
        // A replay could not be kept from a slice that the host is holding.
        self.running_lane("a copy of a host buffer")?;
        self.transfer(ends, kind)
    }

    fn copy_on_host<T: Pod>(&self, source: &[u8], target: Output<'_, T>) -> Result<()> {
        self.running_lane("a copy on the host")?;
        match target {
            Output::Slice(to) => cast_slice_mut(to).copy_from_slice(source),
            Output::Pinned(to) => ViewMut::new(self.own_pinned(to)?.pinned_bytes())
                .into_slice()?
                .copy_from_slice(source),
            Output::Device(to) => self.stage_in(source, to.access)?,
        }
        Ok(())
    }

    fn own_pinned<'a>(&self, memory: Tracked<'a>) -> Result<Tracked<'a>> {
        self.core.check_same(memory.core).map(|()| memory)
    }

    /// Older releases want every asynchronous copy aligned. This waits for the stream instead, which
    /// has been ordered after the work on both ranges.
    #[cold]
    fn copy_in_turn(&self, &[source, target]: &Ends<'_>, kind: Kind) -> Result<()> {
        if self.recorder().is_some() {
            let text = "before CANN 9.1, recording a copy at an address that is not 64-byte aligned is unsupported";
            return Err(Error::new(ErrorKind::Unsupported, text));
        }
        self.synchronize()?;
        // SAFETY: no queued work conflicts with either range any longer.
        unsafe { copy_now(self.core, source, target, kind) }.map_err(|error| self.core.fail(error))
    }

    /// Queues one copy of device or pinned memory. The host will want to wait for just this copy
    /// if its own memory is involved, so that gets an event.
    #[inline(always)]
    pub(super) fn transfer(&self, ends: &Ends<'_>, kind: Kind) -> Result<()> {
        let [source, target] = ends;
        let queue = |api: &acl_sys::Api, stream| {
            if !is_aligned(ends) && !runtime::is_recent(api) {
                return self.copy_in_turn(ends, kind);
            }
            let (to, from) = (target.address(), source.address());
            // SAFETY: `submit` keeps both ranges for this work. CANN checks the target's length.
            let queued = unsafe {
                call!(api, aclrtMemcpyAsync(to, target.bytes, from, source.bytes, kind, stream))
            };
            // Part of it may have been queued, so nobody can say what the target holds.
            queued.map_err(|error| self.core.fail(error))
        };
        self.submit_inline(ends, kind != ON_DEVICE, queue)
    }
}

/// A blocking copy, ordered with no stream.
///
/// # Safety
/// No queued work writes `source` or uses `target`.
pub(super) unsafe fn copy_now(
    core: &Core,
    source: Access<'_>,
    target: Access<'_>,
    kind: Kind,
) -> Result<()> {
    let (entered, to, from) = (core.enter()?, target.address(), source.address());
    // SAFETY: both ranges are borrowed; the rest is the caller's duty.
    unsafe { call!(entered.api, aclrtMemcpy(to, target.bytes, from, source.bytes, kind)) }
}

#[inline]
fn is_aligned([source, target]: &Ends<'_>) -> bool {
    (source.address().addr() | target.address().addr()).is_multiple_of(DEVICE_COPY_ALIGNMENT)
}

#[inline]
pub(super) fn check_lengths(source: usize, target: usize) -> Result<()> {
    #[cold]
    fn unequal(source: usize, target: usize) -> Error {
        Error::invalid(format_args!(
            "the source of a copy has {source} elements, and its target {target}"
        ))
    }
    if source == target { Ok(()) } else { Err(unequal(source, target)) }
}
