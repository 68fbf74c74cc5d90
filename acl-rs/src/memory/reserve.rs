//! How much a pool reserves from CANN, and when it gives memory back.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use acl_sys::{Api, aclrtMemAttr};

use super::Space;
use super::heap::{Fit, Segment, Span, Tier};
use super::placement::Placement;
use super::pool::{Block, Class, PADDING, Pool, PoolStats, State, User};
use crate::context::{Core, Origin, Resource};
use crate::error::{ErrorKind, Result, call};
use crate::order::{Mode, Usage};
use crate::sync::Deadline;
use crate::{Context, runtime};

/// How long a pool waits for queued work, in order to free memory that it would like to be rid of.
const PATIENCE: Duration = Duration::from_millis(100);

/// A device's memory, in bytes, as the driver counts it: over all processes, with pools as used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// Not allocated.
    pub free: usize,
    /// Available to programs.
    pub total: usize,
}

impl MemoryInfo {
    /// A context of the device must be current.
    pub(crate) fn query(api: &Api) -> Result<Self> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the outputs are valid places. Chips without HBM answer from their DDR.
        unsafe { call!(api, aclrtGetMemInfo(aclrtMemAttr::ACL_HBM_MEM, &mut free, &mut total)) }?;
        Ok(Self { free, total })
    }
}

impl crate::Device {
    /// How much memory the device has, and how much is free.
    #[doc(alias = "aclrtGetMemInfo")]
    pub fn memory_info(&self) -> Result<MemoryInfo> {
        MemoryInfo::query(self.enter()?.api)
    }
}

impl Context<'_> {
    /// How much memory the context's device has, and how much is free.
    pub fn memory_info(&self) -> Result<MemoryInfo> {
        MemoryInfo::query(self.core().enter()?.api)
    }

    /// What the pool behind [`DeviceBuffer`](crate::DeviceBuffer)s holds.
    pub fn device_pool_stats(&self) -> Result<PoolStats> {
        runtime::check_callable().map(|()| self.core().device_pool.stats())
    }

    /// What the pool behind [`HostBuffer`](crate::HostBuffer)s and staging holds.
    pub fn pinned_pool_stats(&self) -> Result<PoolStats> {
        runtime::check_callable().map(|()| self.core().pinned_pool.stats())
    }

    /// Gives all the cached memory that it can back to CANN, waiting for work that still uses it.
    ///
    /// ```
    /// let device = acl_rs::Device::open(0)?;
    /// let context = device.create_context()?;
    /// drop(context.create_stream()?.zeros::<u8>(1 << 24)?);
    /// assert!(context.device_pool_stats()?.reserved >= 1 << 24);
    /// context.trim()?;
    /// assert_eq!(context.device_pool_stats()?.reserved, 0);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias = "aclrtFree")]
    pub fn trim(&self) -> Result<()> {
        let core = self.core();
        let _entered = core.enter()?;
        core.device_pool.trim(core, Deadline::NEVER)?;
        core.pinned_pool.trim(core, Deadline::NEVER)?;
        core.check()
    }
}

impl Core {
    /// Frees all that nothing holds, also in a failed context: a shared one is never closed.
    fn reclaim(&self, space: Space, deadline: Deadline) -> Result<()> {
        let _entered = self.raw.enter()?;
        let destroyed = self.destroy_dropped(deadline);
        self.pool(space).trim(self, deadline).and(destroyed)
    }

    /// Runs `allocate`, and again after freeing what can be freed if memory ran out. The context
    /// must be current.
    pub(super) fn with_retry<R>(
        &self,
        space: Space,
        bytes: usize,
        mut allocate: impl FnMut() -> Result<R>,
    ) -> Result<R> {
        match allocate() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {}
            result => return result,
        }
        for other in self.siblings() {
            // Another context's trouble is not ours to report.
            drop(other.while_open(|| other.reclaim(space, Deadline::after(PATIENCE))));
        }
        let _entered = self.enter()?;
        self.reclaim(space, Deadline::NEVER)?;
        self.check()?;
        allocate().map_err(|error| {
            let PoolStats { in_use, reserved, .. } = self.pool(space).stats();
            let free = match (space, MemoryInfo::query(self.api)) {
                (Space::Device, Ok(info)) => {
                    format!("the device has {} of {} free, ", info.free, info.total)
                }
                _ => String::new(),
            };
            error.context(format_args!(
                "out of {} memory: {bytes} bytes requested, {free}this context has {in_use} in use \
                 and {} cached in pieces",
                space.name(),
                reserved - in_use,
            ))
        })
    }
}

#[derive(Clone, Copy)]
struct Request<'a> {
    core: &'a Core,
    class: Class,
    bytes: usize,
}

impl Pool {
    /// The way to a block when no cached one is ready.
    #[cold]
    pub(super) fn take_new(
        &self,
        core: &Core,
        class: Class,
        bytes: usize,
        user: User<'_>,
    ) -> Result<Arc<Resource>> {
        let _entered = core.enter()?;
        if let User::Host = user {
            // The host is not told when a copy ends, so ask.
            let oldest = self.state.lock().cached.get(class.index).and_then(|blocks| {
                let stamps = Usage::default();
                stamps.inherit(&blocks.front()?.usage, |_| true);
                Some(stamps)
            });
            if oldest.is_some_and(|stamps| {
                stamps.all(Mode::Write, |stamp| core.poll(stamp).unwrap_or(false))
            }) && let Some(resource) = self.take_cached(core, class, bytes, user)
            {
                return Ok(resource);
            }
        }

        let request = Request { core, class, bytes };
        let mut state = self.state.lock();
        let peak = state.stats.peak_in_use.max(state.stats.in_use + bytes);
        let placement @ Placement { tier, fit, room, .. } = state.placer.place(class.size, peak);
        let over_budget = state.heap.reserved() > room;
        let carved = self.carve(&mut state, request, tier, fit).or_else(|| {
            over_budget.then(|| state.flush(core, |block| user.is_ready_for(core, block)))?;
            self.carve(&mut state, request, tier, fit)
        });
        if let Some(resource) = carved {
            return Ok(resource);
        }

        state.placer.note_growth(bytes, over_budget);
        let mut surplus = Vec::new();
        if over_budget {
            state.flush(core, |_| matches!(user, User::Stream(_)));
            surplus = state.heap.shrink(room);
        }
        drop(state);
        self.free(core, surplus, Deadline::after(PATIENCE))?;

        core.with_retry(self.space, bytes, || {
            self.grow(request, placement).or_else(|error| {
                // Once memory has run out, any range will do.
                let anywhere = |tier| self.carve(&mut self.state.lock(), request, tier, Fit::Split);
                anywhere(Tier::Large).or_else(|| anywhere(Tier::Small)).ok_or(error)
            })
        })
    }

    fn carve(
        &self,
        state: &mut State,
        request: Request<'_>,
        tier: Tier,
        fit: Fit,
    ) -> Option<Arc<Resource>> {
        let Request { core, class, bytes } = request;
        let (span, usage) = state.heap.carve(tier, class.size, fit)?;
        let block = Block { span, class, bytes: bytes.into(), freed_at: 0.into() };
        let resource = core.resource(Origin::Pooled(self.space, block));
        resource.usage.inherit(usage, |stamp| !core.is_verified(stamp));
        state.count_taken(bytes);
        Some(resource)
    }

    fn grow(&self, request: Request<'_>, placement: Placement) -> Result<Arc<Resource>> {
        let (Request { core, class, .. }, Placement { tier, fit, segment_size, .. }) =
            (request, placement);
        // CANN adds the padding itself. The last of the memory may be less than a segment.
        let reserve =
            |size| self.space.allocate(core.api, size - PADDING).map(|start| Span { start, size });
        let span = reserve(segment_size).or_else(|error| match error.kind() {
            ErrorKind::OutOfMemory if class.size < segment_size => reserve(class.size),
            _ => Err(error),
        })?;
        let mut state = self.state.lock();
        state.heap.add(Segment { span, tier, usage: Usage::default(), last_use: 0 });
        state.stats.reservations += 1;
        state.stats.peak_reserved = state.stats.peak_reserved.max(state.heap.reserved());
        Ok(self.carve(&mut state, request, tier, fit).expect("the new segment fits"))
    }

    /// The context must be current.
    fn trim(&self, core: &Core, deadline: Deadline) -> Result<()> {
        let mut state = self.state.lock();
        state.flush(core, |_| true);
        let empty = state.heap.shrink(0);
        drop(state);
        self.free(core, empty, deadline)
    }

    /// Frees each segment once its work has ended. One that is busy at the deadline is kept.
    fn free(&self, core: &Core, segments: Vec<Segment>, deadline: Deadline) -> Result<()> {
        let mut outcome: Result<()> = Ok(());
        for segment in segments {
            outcome = outcome.and_then(|()| {
                segment.usage.try_each(Mode::Write, |stamp| core.outlast(stamp, deadline))?;
                // SAFETY: the segment has no blocks, and its work has ended.
                unsafe { self.space.free(core.api, segment.span.start) }
            });
            if outcome.is_err() {
                self.state.lock().heap.add(segment);
            }
        }
        outcome.or_else(
            |error| {
                if error.kind() == ErrorKind::Timeout { Ok(()) } else { Err(error) }
            },
        )
    }

    /// # Safety
    /// Neither the host nor queued work uses any of the pool's memory again.
    pub(crate) unsafe fn destroy(&self, api: &Api) -> Result<()> {
        let heap = std::mem::take(&mut self.state.lock().heap);
        // SAFETY: the caller's duty.
        let free = |segment: Segment| unsafe { self.space.free(api, segment.span.start) };
        heap.into_segments().map(free).fold(Ok(()), Result::and)
    }
}

impl State {
    /// Merges the cached blocks that `choose` picks back into the heap.
    fn flush(&mut self, core: &Core, choose: impl Fn(&Resource) -> bool) {
        for blocks in &mut self.cached {
            blocks.retain(|resource| {
                let chosen = choose(resource);
                if chosen {
                    let (span, last_use) =
                        (resource.block().span, resource.block().freed_at.load(Relaxed));
                    self.heap
                        .restore(span, last_use, &resource.usage, |stamp| !core.is_verified(stamp));
                }
                !chosen
            });
        }
    }
}
