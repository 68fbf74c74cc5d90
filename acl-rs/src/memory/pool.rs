//! The caching allocator: freed blocks wait in size classes, with their stamps, for the next
//! request of that size. `reserve.rs` has what happens when none is there.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use acl_sys::{Api, Function};

use super::Space;
use super::heap::{Heap, Span};
use super::placement::Placer;
use crate::context::{Core, Held, Origin, Resource};
use crate::error::Result;
use crate::order::{Lane, Mode};
use crate::sync::{Handle, QuickLock};

/// CANN wants memory handed to operators to start on 64 bytes, and to have 32 spare at its end.
pub(super) const ALIGNMENT: usize = 64;
pub(super) const PADDING: usize = 32;

/// Each doubling of size has 2^5 classes, so rounding up wastes at most 3%.
const CLASS_BITS: u32 = 5;

/// How many of a class's oldest blocks are considered. Once so many are busy on other streams,
/// waiting for one beats growing further.
const CANDIDATES: usize = 8;

/// What a context's pool holds. Sizes are in bytes. See [`Context::device_pool_stats`](crate::Context::device_pool_stats).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// Asked for by the buffers that are alive.
    pub in_use: usize,
    /// Allocated from CANN: in use, cached, or lost to rounding.
    pub reserved: usize,
    /// The most that was ever in use.
    pub peak_in_use: usize,
    /// The most that was ever reserved.
    pub peak_reserved: usize,
    /// How many times the pool has allocated from CANN.
    pub reservations: u64,
}

/// Who will touch a block first.
#[derive(Clone, Copy)]
pub(crate) enum User<'a> {
    Stream(&'a Lane),
    Host,
}

impl User<'_> {
    /// Whether this user would not have to wait for the work on `block`.
    #[inline]
    pub(super) fn is_ready_for(self, core: &Core, block: &Resource) -> bool {
        let is_past = |stamp| {
            matches!(self, Self::Stream(lane) if lane.follows(stamp)) || core.is_finished(stamp)
        };
        block.usage.all(Mode::Write, is_past)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Class {
    pub index: usize,
    pub size: usize,
}

impl Class {
    #[inline]
    pub(super) fn of(bytes: usize) -> Self {
        let units = (bytes + PADDING).div_ceil(ALIGNMENT);
        let shift = units.ilog2().saturating_sub(CLASS_BITS);
        let steps = (units + (1 << shift) - 1) >> shift;
        Self { index: ((shift as usize) << CLASS_BITS) + steps, size: (steps << shift) * ALIGNMENT }
    }
}

pub(crate) struct Block {
    pub(super) span: Span,
    pub(super) class: Class,
    /// What its present user asked for.
    pub(super) bytes: AtomicUsize,
    /// The pool's `clock` when it last came back.
    pub(super) freed_at: AtomicU64,
}

pub(crate) struct Pool {
    pub(super) space: Space,
    /// The backend is a simulator that wants to know the bounds of each block.
    sanitized: bool,
    pub(super) state: QuickLock<State>,
}

#[derive(Default)]
pub(super) struct State {
    /// By class, oldest first.
    pub cached: Vec<VecDeque<Arc<Resource>>>,
    pub heap: Heap,
    pub stats: PoolStats,
    /// Counts the blocks that have come back.
    clock: u64,
    pub placer: Placer,
}

impl Resource {
    #[inline]
    pub(super) fn block(&self) -> &Block {
        match &self.origin {
            Origin::Pooled(_, block) => block,
            Origin::Owned(_) => unreachable!("a pool sees only its own blocks"),
        }
    }
}

impl Core {
    #[inline]
    pub(crate) fn pool(&self, space: Space) -> &Pool {
        match space {
            Space::Device => &self.device_pool,
            Space::Pinned => &self.pinned_pool,
        }
    }

    /// A block of at least `bytes`, which is not 0. Its stamps say what its first use must follow.
    #[inline]
    pub(super) fn allocate(
        &self,
        space: Space,
        bytes: usize,
        user: User<'_>,
    ) -> Result<(Held<'_>, Handle)> {
        let (pool, class) = (self.pool(space), Class::of(bytes));
        let resource = match pool.take_cached(self, class, bytes, user) {
            Some(resource) => resource,
            None => pool.take_new(self, class, bytes, user)?,
        };
        let block = resource.block();
        block.bytes.store(bytes, Relaxed);
        if pool.sanitized {
            // SAFETY: the simulator only notes the range.
            let _ = unsafe { self.api.ascendSimBlockAcquire(block.span.start.0, bytes) };
        }
        let address = block.span.start;
        Ok((Held { core: self, resource: Some(resource) }, address))
    }
}

impl Pool {
    pub(crate) fn new(api: &Api, space: Space) -> Self {
        Self {
            space,
            sanitized: api.has(Function::ascendSimBlockAcquire),
            state: QuickLock::default(),
        }
    }

    #[inline]
    pub(super) fn take_cached(
        &self,
        core: &Core,
        class: Class,
        bytes: usize,
        user: User<'_>,
    ) -> Option<Arc<Resource>> {
        let ready = |block: &Arc<Resource>| user.is_ready_for(core, block);
        let mut state = self.state.lock();
        let blocks = state.cached.get_mut(class.index)?;
        let resource = if ready(blocks.back()?) {
            blocks.pop_back()
        } else {
            let crowded = blocks.len() >= CANDIDATES && matches!(user, User::Stream(_));
            blocks.remove(blocks.iter().take(CANDIDATES).position(ready).or(crowded.then_some(0))?)
        };
        state.count_taken(bytes);
        resource
    }

    /// Makes no runtime call, so it works inside a callback too.
    #[inline]
    pub(crate) fn give_back(&self, api: &Api, resource: Arc<Resource>) {
        let mut state = self.state.lock();
        if Arc::strong_count(&resource) > 1 {
            // A graph shares it. Dropping under the lock leaves one of us to find it unshared.
            return drop(resource);
        }
        let block = resource.block();
        let (index, bytes) = (block.class.index, block.bytes.load(Relaxed));
        if self.sanitized {
            // SAFETY: the simulator only notes the range.
            let _ = unsafe { api.ascendSimBlockRelease(block.span.start.0, bytes) };
        }
        state.stats.in_use -= bytes;
        state.clock += 1;
        block.freed_at.store(state.clock, Relaxed);
        if state.cached.len() <= index {
            state.cached.resize_with(index + 1, VecDeque::new);
        }
        state.cached[index].push_back(resource);
    }

    pub(crate) fn stats(&self) -> PoolStats {
        let state = self.state.lock();
        PoolStats { reserved: state.heap.reserved(), ..state.stats }
    }
}

impl State {
    #[inline]
    pub(super) fn count_taken(&mut self, bytes: usize) {
        self.stats.in_use += bytes;
        self.stats.peak_in_use = self.stats.peak_in_use.max(self.stats.in_use);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_fit_tightly_and_an_index_has_one_size() {
        let mut sizes = std::collections::BTreeMap::new();
        let large =
            (20..60).flat_map(|bit| [(1 << bit) - 33, (1 << bit) - 32, 1 << bit, 3 << (bit - 1)]);
        for bytes in (1..300_000).chain(large) {
            let Class { index, size } = Class::of(bytes);
            assert!(size >= bytes + PADDING && size % ALIGNMENT == 0, "{bytes}");
            assert!(size <= bytes + bytes / 32 + 2 * ALIGNMENT, "{bytes}");
            assert_eq!(*sizes.entry(index).or_insert(size), size, "{bytes}");
        }
    }
}
