//! Best-fit ranges over the segments that a pool has reserved from CANN.
//!
//! The suballocator crates manage one span each. The pool needs the best fit across all its
//! segments, and stamps that survive splitting and merging.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::order::{Stamp, Usage};
use crate::sync::Handle;

/// Small blocks have segments of their own, so that a long-lived one does not pin a large segment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    Small,
    Large,
}

/// Which free range will do.
#[derive(Clone, Copy)]
pub(super) enum Fit {
    /// Any that is large enough. The rest of it stays free.
    Split,
    /// A whole segment of at most this size.
    Whole(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: Handle,
    pub size: usize,
}

pub(super) struct Segment {
    pub span: Span,
    pub tier: Tier,
    /// The work that may still be using its free ranges.
    pub usage: Usage,
    /// When a block last came back to it, by the pool's clock.
    pub last_use: u64,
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
        let (address, size) = (segment.span.start.0.addr(), segment.span.size);
        self.reserved += size;
        self.list(segment.tier, address, size);
        self.segments.insert(address, segment);
    }

    /// Takes at least `size` bytes from the smallest range that fits, and gives their segment's usage.
    pub(super) fn carve(&mut self, tier: Tier, size: usize, fit: Fit) -> Option<(Span, &Usage)> {
        let ranges = |most| self.by_size.range((tier, size, 0)..=(tier, most, usize::MAX));
        let is_segment = |&&(_, found, address): &&_| {
            self.segments.get(&address).is_some_and(|s| s.span.size == found)
        };
        let (&(_, found, address), size) = match fit {
            Fit::Split => (ranges(usize::MAX).next()?, size),
            Fit::Whole(most) => ranges(most).find(is_segment).map(|range| (range, range.1))?,
        };
        self.unlist(tier, address, found);
        if found > size {
            self.list(tier, address + size, found - size);
        }
        let (_, segment) = self.segments.range(..=address).next_back()?;
        let start = Handle(segment.span.start.0.with_addr(address));
        Some((Span { start, size }, &segment.usage))
    }

    /// Takes back a carved span, with those of its stamps that are `pending`.
    pub(super) fn restore(
        &mut self,
        span: Span,
        last_use: u64,
        usage: &Usage,
        pending: impl Fn(Stamp) -> bool,
    ) {
        let (mut start, mut end) = (span.start.0.addr(), span.start.0.addr() + span.size);
        let Some((&base, segment)) = self.segments.range_mut(..=start).next_back() else {
            return;
        };
        segment.usage.inherit(usage, pending);
        segment.last_use = segment.last_use.max(last_use);
        let (tier, limit) = (segment.tier, base + segment.span.size);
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

    /// Removes segments that are wholly free, stalest first, until at most `target` bytes are reserved.
    pub(super) fn shrink(&mut self, target: usize) -> Vec<Segment> {
        let empty = self
            .segments
            .iter()
            .filter(|(address, segment)| self.free.get(address) == Some(&segment.span.size));
        let mut empty: Vec<_> =
            empty.map(|(address, segment)| (Reverse(segment.last_use), *address)).collect();
        empty.sort_unstable();
        let mut removed = Vec::new();
        while self.reserved > target
            && let Some((_, address)) = empty.pop()
            && let Some(segment) = self.segments.remove(&address)
        {
            self.unlist(segment.tier, address, segment.span.size);
            self.reserved -= segment.span.size;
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
