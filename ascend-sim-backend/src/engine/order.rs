//! Happens-before.
//!
//! Work is ordered by stream order, by waits between streams, and through the host: whatever any
//! thread has seen complete comes before all that any thread submits later. A clock lists only the
//! streams that it has waited for and the host has not, so clocks stay small however many streams
//! there are; the rest is one host time, to be looked up in each stream's [`Sightings`].

use std::sync::OnceLock;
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
    /// Positions of other lanes: many that are shared with other clocks, and a few more.
    shared: Option<Arc<Shared>>,
    recent: Option<Arc<[Position]>>,
    /// The step of its own lane that last added to them.
    joined_at: u64,
    /// What the host had done and seen by this time comes before.
    pub(crate) host: Tick,
    /// The last time that the stream was let through by host code, which may have written memory.
    pub(crate) gated: Tick,
    /// The point's time on the timeline, on which the host is never slow.
    pub(super) modelled: Duration,
    /// The point's time for events, which follows the real clock.
    pub(super) timestamp: Duration,
}

/// Sorted positions, one per lane, that are too many to copy at every wait.
struct Shared {
    positions: Vec<Position>,
    /// When the host had seen them all.
    seen: OnceLock<Tick>,
}

impl Order {
    const MAX_RECENT: usize = 24;

    fn shared(&self) -> &[Position] {
        self.shared.as_ref().map_or(&[], |shared| &shared.positions)
    }

    fn recent(&self) -> &[Position] {
        self.recent.as_deref().unwrap_or_default()
    }

    /// The positions that are news to a host that sees this point reached `now`.
    pub(super) fn reveal(&self, now: Tick) -> impl Iterator<Item = Position> {
        let shared = self.shared.as_ref().filter(|shared| shared.seen.set(now).is_ok());
        let shared = shared.map_or(&[][..], |shared| &shared.positions);
        shared.iter().chain(self.recent()).copied().chain(self.own)
    }

    /// Whether `position` comes before by stream order or by waits between streams.
    pub(crate) fn covers(&self, position: Position) -> bool {
        let reaches =
            |known: &Position| known.lane == position.lane && known.index >= position.index;
        let lists = |known: &[Position]| {
            known.get(known.partition_point(|known| *known < position)).is_some_and(reaches)
        };
        self.own.as_ref().is_some_and(reaches) || lists(self.recent()) || lists(self.shared())
    }

    /// Adds all that comes before `other`, leaving out what the host had `seen` by a given time.
    pub(super) fn join(&mut self, other: &Self, seen: impl Fn(Position, Tick) -> bool) {
        self.host = self.host.max(other.host);
        self.gated = self.gated.max(other.gated);
        self.modelled = self.modelled.max(other.modelled);
        self.timestamp = self.timestamp.max(other.timestamp);
        // When work goes round, what comes back already holds all that this lane knew.
        if self.own.is_some_and(|own| other.covers(Position { index: self.joined_at + 1, ..own })) {
            (self.shared, self.recent) = (None, None);
        }
        self.joined_at = self.own.map_or(0, |own| own.index);
        let is_news = |shared: &Arc<Shared>| shared.seen.get().is_none_or(|&seen| seen > self.host);
        let (mine, theirs) =
            (self.shared.take().filter(is_news), other.shared.clone().filter(is_news));
        let mut merged: Vec<_> =
            self.recent().iter().chain(other.recent()).copied().chain(other.own).collect();
        if let (Some(mine), Some(theirs)) = (&mine, &theirs)
            && !Arc::ptr_eq(mine, theirs)
        {
            merged.extend(&theirs.positions);
        }
        self.shared = mine.or(theirs);
        let tidy = |positions: &mut Vec<Position>| {
            // A stable sort merges the sorted runs in linear time.
            positions.sort();
            positions.dedup_by(|later, earlier| {
                let same_lane = later.lane == earlier.lane;
                if same_lane {
                    *earlier = *later;
                }
                same_lane
            });
            positions.retain(|&position| !seen(position, self.host));
        };
        tidy(&mut merged);
        if merged.len() > Self::MAX_RECENT {
            let mut positions = [self.shared(), &std::mem::take(&mut merged)].concat();
            tidy(&mut positions);
            self.shared = Some(Arc::new(Shared { positions, seen: OnceLock::new() }));
        }
        self.recent = (!merged.is_empty()).then(|| merged.into());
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
        // A host call takes its time before the lock, so it may yet ask about what was just forgotten.
        if stale > 0 {
            self.0[0].0 = Tick(0);
        }
        if self.0.len() > Self::LIMIT {
            let pairs = self.0[1..].chunks(2).map(|pair| (pair[0].0, pair[pair.len() - 1].1));
            self.0 = self.0[..1].iter().copied().chain(pairs).collect();
        }
        self.0.reserve(self.0.len());
    }
}

#[cfg(test)]
mod tests {
    use super::{Sightings, Tick};

    #[test]
    fn shortening_never_takes_back_what_the_host_had_seen() {
        let mut sightings = Sightings::default();
        (1..=100).for_each(|index| sightings.add(Tick(10 * index), index));
        sightings.shorten(Tick(500));
        assert!((1..=50).all(|index| sightings.by(Tick(10 * index)) >= index));
        assert!((50..=100).all(|index| sightings.by(Tick(10 * index)) == index));
    }
}
