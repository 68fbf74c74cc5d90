//! Best-fit ranges over the segments that a pool has reserved from CANN.
//!
//! The suballocator crates manage one span each. The pool needs the best fit across all its
//! segments, and stamps that survive splitting and merging.

use std::collections::{BTreeMap, BTreeSet};

use crate::order::{Stamp, Usage};
use crate::sync::Handle;

/// Small blocks have segments of their own, so that a long-lived one does not pin a large segment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    Small,
    Large,
}

pub(super) struct Segment {
    pub base: Handle,
    pub size: usize,
    pub tier: Tier,
    /// The work that may still be using its free ranges.
    pub usage: Usage,
}

#[derive(Default)]
pub(super) struct Heap {
    /// By address.
    segments: BTreeMap<usize, Segment>,
    /// The size of each free range, by address.
    free: BTreeMap<usize, usize>,
    /// The same ranges as (tier, size, address).
    by_size: BTreeSet<(Tier, usize, usize)>,
    reserved: usize,
}

impl Heap {
    pub(super) fn reserved(&self) -> usize {
        self.reserved
    }

    pub(super) fn add(&mut self, segment: Segment) {
        let address = segment.base.0.addr();
        self.reserved += segment.size;
        self.list(segment.tier, address, segment.size);
        self.segments.insert(address, segment);
    }

    /// Takes `size` bytes from the smallest range that has them, and gives their segment's usage.
    pub(super) fn carve(&mut self, tier: Tier, size: usize) -> Option<(Handle, &mut Usage)> {
        let &(_, found, address) = self
            .by_size
            .range((tier, size, 0)..=(tier, usize::MAX, 0))
            .next()?;
        self.unlist(tier, address, found);
        if found > size {
            self.list(tier, address + size, found - size);
        }
        let (_, segment) = self.segments.range_mut(..=address).next_back()?;
        Some((
            Handle(segment.base.0.with_addr(address)),
            &mut segment.usage,
        ))
    }

    /// Takes back a carved range, with those of its stamps that are `pending`.
    pub(super) fn restore(
        &mut self,
        block: Handle,
        size: usize,
        usage: &Usage,
        pending: impl Fn(Stamp) -> bool,
    ) {
        let (mut start, mut end) = (block.0.addr(), block.0.addr() + size);
        let Some((&base, segment)) = self.segments.range(..=start).next_back() else {
            return;
        };
        segment.usage.inherit(usage, pending);
        let (tier, limit) = (segment.tier, base + segment.size);
        if let Some((&before, &size)) = self.free.range(base..start).next_back()
            && before + size == start
        {
            self.unlist(tier, before, size);
            start = before;
        }
        if let Some(&size) = self.free.get(&end).filter(|_| end < limit) {
            self.unlist(tier, end, size);
            end += size;
        }
        self.list(tier, start, end - start);
    }

    /// Removes segments that are wholly free, largest first, until at most `target` bytes are reserved.
    pub(super) fn shrink(&mut self, target: usize) -> Vec<Segment> {
        let is_empty =
            |(address, segment): &(&usize, &Segment)| self.free.get(address) == Some(&segment.size);
        let mut empty: Vec<_> = self
            .segments
            .iter()
            .filter(is_empty)
            .map(|(at, s)| (s.size, *at))
            .collect();
        empty.sort_unstable();
        let mut removed = Vec::new();
        while self.reserved > target
            && let Some(segment) = empty
                .pop()
                .and_then(|(_, address)| self.segments.remove(&address))
        {
            self.unlist(segment.tier, segment.base.0.addr(), segment.size);
            self.reserved -= segment.size;
            removed.push(segment);
        }
        removed
    }

    pub(super) fn into_segments(self) -> impl Iterator<Item = Segment> {
        self.segments.into_values()
    }

    fn list(&mut self, tier: Tier, address: usize, size: usize) {
        self.free.insert(address, size);
        self.by_size.insert((tier, size, address));
    }

    fn unlist(&mut self, tier: Tier, address: usize, size: usize) {
        self.free.remove(&address);
        self.by_size.remove(&(tier, size, address));
    }
}
