//! Copies that go through pinned memory of our own, a chunk at a time.
//!
//! The device never touches a borrowed slice: `mem::forget` could end the borrow early, and old
//! drivers corrupt asynchronous copies of pageable memory.

use std::collections::VecDeque;
use std::ops::Range;

use super::Stream;
use super::copy::{DEVICE_COPY_ALIGNMENT, Ends, TO_DEVICE, TO_HOST};
use super::submit::check_apart;
use crate::error::Result;
use crate::memory::{Access, HostBuffer, User};
use crate::order::{Mode, Stamp};
use crate::sync::lock;

/// With the pool's padding, one huge page.
pub(super) const CHUNK: usize = (2 << 20) - 64;
/// How much one stream may have staged and not yet copied.
const LIMIT: usize = 4 * CHUNK;
/// What the smallest chunk counts as, which bounds their number too.
const LEAST_CHARGE: usize = 4096;

/// A stream's staged chunks, oldest first. Their blocks are back in the pool, which knows by
/// their stamps not to hand them out yet.
#[derive(Default)]
pub(super) struct InFlight {
    chunks: VecDeque<(Stamp, usize)>,
    bytes: usize,
}

pub(super) fn chunks(bytes: usize, chunk: usize) -> impl Iterator<Item = Range<usize>> {
    (0..bytes).step_by(chunk).map(move |start| start..bytes.min(start + chunk))
}

impl<'context> Stream<'context> {
    pub(super) fn stage_in(&self, source: &[u8], target: Access<'_>) -> Result<()> {
        self.in_parts(chunks(source.len(), CHUNK), |part| {
            let staged = self.staged(&source[part.clone()])?;
            self.send(&staged, target.part(part))
        })
    }

    /// Fills `target` with copies of `pattern`.
    pub(super) fn repeat(&self, pattern: &[u8], target: Access<'_>) -> Result<()> {
        if target.bytes == 0 {
            return Ok(());
        }
        // Whole patterns, and as aligned as the first chunk is.
        let per_chunk =
            (CHUNK / pattern.len() / DEVICE_COPY_ALIGNMENT * DEVICE_COPY_ALIGNMENT).max(1);
        let staged = self.staged(&pattern.repeat(per_chunk.min(target.bytes / pattern.len())))?;
        self.in_parts(chunks(target.bytes, staged.len()), |part| {
            self.send(&staged, target.part(part))
        })
    }

    /// A device copy at addresses that CANN's own does not take. Still asynchronous.
    #[cold]
    pub(super) fn bounce(&self, &[source, target]: &Ends<'_>) -> Result<()> {
        check_apart(&[source, target])?;
        self.in_parts(chunks(source.bytes, CHUNK), |part| {
            let staged = self.staging(part.len())?;
            self.transfer_chunk(
                &[source.part(part.clone()), staged.access(Mode::WriteAlone)],
                TO_HOST,
            )?;
            self.send(&staged, target.part(part))
        })
    }

    /// Copies each chunk out while the device fetches the next.
    pub(super) fn stage_out(&self, source: Access<'_>, target: &mut [u8]) -> Result<()> {
        self.running_lane("a download")?;
        let mut deliver = |fetched: Option<(Range<usize>, HostBuffer<'_, u8>)>| {
            fetched.map_or(Ok(()), |(part, staged)| {
                staged.read().map(|data| target[part].copy_from_slice(data))
            })
        };
        let mut fetched = None;
        for part in chunks(source.bytes, CHUNK) {
            let staged = self.staging(part.len())?;
            self.transfer_chunk(
                &[source.part(part.clone()), staged.access(Mode::WriteAlone)],
                TO_HOST,
            )?;
            deliver(fetched.replace((part, staged)))?;
        }
        deliver(fetched)
    }

    /// One copy of `transfer`'s code serves all the routes here, which keeps the build short.
    #[inline(never)]
    fn transfer_chunk(&self, ends: &Ends<'_>, kind: acl_sys::aclrtMemcpyKind) -> Result<()> {
        self.transfer(ends, kind)
    }

    /// An error after the first part leaves the target half written, which fails the context.
    pub(super) fn in_parts(
        &self,
        parts: impl Iterator<Item = Range<usize>>,
        mut copy: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        for part in parts {
            let begun = part.start > 0;
            copy(part).map_err(|error| if begun { self.core.fail(error) } else { error })?;
        }
        Ok(())
    }

    fn staged(&self, data: &[u8]) -> Result<HostBuffer<'context, u8>> {
        let mut staged = self.staging(data.len())?;
        // SAFETY: `address` is of `len` bytes that nothing else uses, as many as `data` has.
        staged.overwrite(|address, len| unsafe {
            address.copy_from_nonoverlapping(data.as_ptr(), len)
        })?;
        Ok(staged)
    }

    /// Pinned memory with any contents. Waits for this stream's own oldest chunks if too many are staged.
    fn staging(&self, bytes: usize) -> Result<HostBuffer<'context, u8>> {
        crate::runtime::check_callable()?;
        let mut in_flight = lock(&self.staged);
        while let Some(&(stamp, charge)) = in_flight.chunks.front() {
            if !self.core.is_finished(stamp) {
                if in_flight.bytes + bytes <= LIMIT {
                    break;
                }
                let _entered = self.core.enter()?;
                self.core.finish(stamp)?;
            }
            in_flight.chunks.pop_front();
            in_flight.bytes -= charge;
        }
        drop(in_flight);
        HostBuffer::pooled(self.core, bytes, User::Host)
    }

    /// Queues the copy of the start of `staged` to `target`.
    fn send(&self, staged: &HostBuffer<'_, u8>, target: Access<'_>) -> Result<()> {
        let source = staged.access(Mode::Read).part(0..target.bytes);
        let stamp = self.lane.now();
        self.transfer_chunk(&[source, target], TO_DEVICE)?;
        // A graph keeps its chunks for good.
        if self.recorder().is_none() {
            let (mut in_flight, charge) = (lock(&self.staged), target.bytes.max(LEAST_CHARGE));
            in_flight.chunks.push_back((stamp, charge));
            in_flight.bytes += charge;
        }
        Ok(())
    }
}
