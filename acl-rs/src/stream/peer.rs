//! Copies between contexts and between devices.
//!
//! They are ordered through the host. A stream wait for another device's event succeeds without
//! waiting on the 310P, and on every chip it would hide a fault in the source's context.

use bytemuck::Pod;

use super::Stream;
use super::copy::{ON_DEVICE, TO_DEVICE, TO_HOST, check_lengths, copy_now};
use super::staging::{CHUNK, chunks};
use super::submit::wrong_context;
use crate::context::Core;
use crate::error::Result;
use crate::hardware::has_peer_access;
use crate::memory::{Access, DeviceSource, DeviceTarget, HostBuffer, User};
use crate::order::Mode;
use crate::sync::{Deadline, lock};

impl Stream<'_> {
    /// Copies device memory between this stream's context and another, on any device.
    ///
    /// It waits for the work that the two buffers depend on, and returns once the data has arrived.
    /// The data goes straight across if peer access is enabled both ways, and otherwise through the host.
    ///
    /// ```
    /// use acl_rs::Context;
    ///
    /// let (here, there) = (Context::shared(0)?.create_stream()?, Context::shared(1)?.create_stream()?);
    /// let source = here.upload(&[1, 2, 3])?;
    /// let mut target = there.zeros(3)?;
    /// there.copy_peer(&source, &mut target)?;
    /// assert_eq!(there.download(&target)?, [1, 2, 3]);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// The lengths differ, neither buffer is of this stream's context, or the source depends on failed work.
    pub fn copy_peer<T: Pod>(
        &self,
        source: &(impl DeviceSource<T> + ?Sized),
        target: &mut (impl DeviceTarget<T> + ?Sized),
    ) -> Result<()> {
        let (from, to) = (source.device_view(), target.device_view());
        check_lengths(from.len(), to.len())?;
        match [from.core, to.core].map(|core| std::ptr::eq(core, self.core)) {
            _ if from.access.bytes == 0 => Ok(()),
            [true, true] => self.copy(source, target),
            [false, false] => Err(wrong_context()),
            _ => {
                self.running_lane("a copy between contexts")?;
                copy_across((from.core, from.access), (to.core, to.access.with_mode(Mode::Write)))
            }
        }
    }
}

type Side<'a> = (&'a Core, Access<'a>);

/// Uses blocking copies, after which no context has work on the other's memory.
fn copy_across((from_core, from): Side<'_>, (to_core, to): Side<'_>) -> Result<()> {
    crate::runtime::check_callable()?;
    // Keeps graph replays and other aliases off both buffers. Always locked in the same order.
    let mut sides = [(from_core, from), (to_core, to)];
    sides.sort_by_key(|(core, _)| core.id());
    let _gates = sides.map(|(core, access)| {
        access.resource.is_some_and(|r| r.is_aliased()).then(|| lock(&core.alias_gate))
    });
    for (core, access) in sides {
        let _entered = core.enter()?;
        let verify = |stamp| core.verify(stamp, Deadline::NEVER);
        access.resource.map_or(Ok(()), |resource| resource.usage.try_each(access.mode, verify))?;
    }

    // SAFETY: the work that conflicts with either side has just been waited for.
    let copy =
        |core, from: Access<'_>, to: Access<'_>, kind| unsafe { copy_now(core, from, to, kind) };
    if is_linked(from_core.ordinal(), to_core.ordinal())
        && copy(to_core, from, to, ON_DEVICE).is_ok()
    {
        return Ok(());
    }
    // Also the way round a link that has just failed.
    let through_host = || {
        let mut staged = HostBuffer::<u8>::pooled(to_core, from.bytes.min(CHUNK), User::Host)?;
        staged.overwrite(|_, _| ())?;
        chunks(from.bytes, CHUNK).try_for_each(|part| {
            let staged = staged.access(Mode::Write).part(0..part.len());
            copy(from_core, from.part(part.clone()), staged, TO_HOST)?;
            copy(to_core, staged, to.part(part), TO_DEVICE)
        })
    };
    // Nobody can say what the target holds after an error.
    through_host().map_err(|error| to_core.fail(error))
}

fn is_linked(a: u32, b: u32) -> bool {
    let enabled = |from, to| has_peer_access(from, to).unwrap_or(false);
    a == b || enabled(a, b) && enabled(b, a)
}
