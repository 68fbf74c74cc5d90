//! Happens-before.
//!
//! Work is ordered by stream order, by waits between streams, and through the host: whatever any
//! thread has seen complete comes before all that any thread submits later. A clock lists only the
//! streams that it has waited for and the host has not, so clocks stay small however many streams
//! there are; the rest is one host time, to be looked up in each stream's [`Sightings`].

use std::time::Duration;

use crate::prelude::*;

/// A moment in a world's host program order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tick(pub(super) u64);

impl Tick {
    pub(crate) const NEVER: Self = Self(u64::MAX);
}

/// The point in a lane at which `index` steps are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub(crate) lane: usize,
    pub(super) index: u64,
}

/// All that comes before some point of a stream.
#[derive(Clone, Default)]
pub(crate) struct Order {
    pub(super) own: Option<Position>,
    /// Positions of other lanes, sorted.
    others: Option<Arc<[Position]>>,
    /// What the host had done and seen by this time comes before.
    pub(crate) host: Tick,
    /// The last time that the stream was let through by host code, which may have written memory.
    pub(crate) gated: Tick,
    /// The point's time on the timeline, on which the host is never slow.
    pub(super) modelled: Duration,
    /// The point's time for events, which follows the real clock.
    pub(super) timestamp: Duration,
}

impl Order {
    fn others(&self) -> &[Position] {
        self.others.as_deref().unwrap_or_default()
    }

    pub(super) fn positions(&self) -> impl Iterator<Item = Position> {
        self.others().iter().copied().chain(self.own)
    }

    /// Whether `position` comes before by stream order or by waits between streams.
    pub(crate) fn covers(&self, position: Position) -> bool {
        let reaches =
            |known: &Position| known.lane == position.lane && known.index >= position.index;
        self.own.as_ref().is_some_and(reaches)
            || self
                .others()
                .get(self.others().partition_point(|known| *known < position))
                .is_some_and(reaches)
    }

    /// Adds all that comes before `other`, leaving out what the host had `seen` by a given time.
    pub(super) fn join(&mut self, other: &Self, seen: impl Fn(Position, Tick) -> bool) {
        self.host = self.host.max(other.host);
        self.gated = self.gated.max(other.gated);
        self.modelled = self.modelled.max(other.modelled);
        self.timestamp = self.timestamp.max(other.timestamp);
        let mut merged: Vec<_> = self
            .others()
            .iter()
            .copied()
            .chain(other.positions())
            .collect();
        // A stable sort merges the sorted runs in linear time.
        merged.sort();
        merged.dedup_by(|later, earlier| {
            later.lane == earlier.lane && {
                earlier.index = later.index;
                true
            }
        });
        merged.retain(|&position| {
            self.own.is_none_or(|own| own.lane != position.lane) && !seen(position, self.host)
        });
        self.others = (!merged.is_empty()).then(|| merged.into());
    }
}

/// When the host saw a lane get how far.
#[derive(Default)]
pub(super) struct Sightings(Vec<(Tick, u64)>);

impl Sightings {
    const LIMIT: usize = 4096;

    /// How far the host had seen the lane get by `tick`.
    pub(super) fn by(&self, tick: Tick) -> u64 {
        let known = match self.0.last() {
            Some(&(last, index)) if last <= tick => return index,
            _ => self.0.partition_point(|&(seen, _)| seen <= tick),
        };
        known.checked_sub(1).map_or(0, |latest| self.0[latest].1)
    }

    pub(super) fn add(&mut self, tick: Tick, index: u64) {
        if index > self.by(Tick::NEVER) {
            self.0.push((tick, index));
        }
    }

    /// Whether the history should be shortened before it has to grow.
    pub(super) fn is_full(&self) -> bool {
        self.0.len() >= 64 && self.0.len() == self.0.capacity()
    }

    /// Forgets what no task from `oldest` on can ask about. If that leaves too much, pairs of
    /// sightings are dated to the earlier one, which can hide a race but never invents one.
    pub(super) fn shorten(&mut self, oldest: Tick) {
        let stale = self.0.partition_point(|&(seen, _)| seen <= oldest);
        self.0.drain(..stale.saturating_sub(1));
        if self.0.len() > Self::LIMIT {
            let pairs = self.0[1..]
                .chunks(2)
                .map(|pair| (pair[0].0, pair[pair.len() - 1].1));
            self.0 = self.0[..1].iter().copied().chain(pairs).collect();
        }
        self.0.reserve(self.0.len());
    }
}
