//! Positions in streams, and lock-free sets of them.

#[cfg(acl_loom)]
use loom::sync::atomic::AtomicU64;
#[cfg(not(acl_loom))]
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use once_cell::race::OnceBox;

/// A stream's place in its context. A later stream that takes the place carries on its epochs, so
/// a stamp never comes to mean other work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LaneId(pub u16);

/// One epoch of one stream. Stamps of the same lane compare in time order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp(u64);

const EPOCH_BITS: u32 = 48;
const EMPTY: u64 = 0;

impl Stamp {
    /// The time before a lane's first epoch.
    pub(crate) fn origin(lane: LaneId) -> Self {
        Self(u64::from(lane.0) << EPOCH_BITS)
    }

    #[inline]
    pub(crate) fn lane(self) -> LaneId {
        LaneId((self.0 >> EPOCH_BITS) as u16)
    }

    #[inline]
    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// A stamp that only moves forward.
#[derive(Default)]
pub(crate) struct AtomicStamp(AtomicU64);

impl AtomicStamp {
    pub(crate) fn new(stamp: Stamp) -> Self {
        Self(AtomicU64::new(stamp.0))
    }

    #[inline]
    pub(crate) fn get(&self) -> Stamp {
        Stamp(self.0.load(Acquire))
    }

    /// Cheaper than [`Self::raise`], for a caller that excludes other writers.
    #[inline]
    pub(crate) fn set(&self, stamp: Stamp) {
        self.0.store(stamp.0, Release);
    }

    #[inline]
    pub(crate) fn raise(&self, stamp: Stamp) {
        if self.get() < stamp {
            self.0.fetch_max(stamp.0, AcqRel);
        }
    }
}

const FAN_OUT: usize = 4;

/// The latest stamp of each of some lanes: a trie on the lane's number, with the first lane inline.
/// A lane keeps its node until the set is cleared, and an empty node has only empty descendants.
#[derive(Default)]
pub(crate) struct StampSet {
    stamp: AtomicStamp,
    children: OnceBox<[StampSet; FAN_OUT]>,
}

impl StampSet {
    /// Threads may do this at the same time for different lanes only.
    #[inline]
    pub(crate) fn raise(&self, stamp: Stamp) {
        match self.stamp.get() {
            held if held.0 != EMPTY && held.lane() == stamp.lane() => {
                self.stamp.set(held.max(stamp))
            }
            _ => self.insert(stamp),
        }
    }

    fn insert(&self, stamp: Stamp) {
        let (mut node, mut path) = (self, usize::from(stamp.lane().0));
        loop {
            let mut held = node.stamp.get().0;
            if held == EMPTY {
                match node.stamp.0.compare_exchange(EMPTY, stamp.0, AcqRel, Acquire) {
                    Ok(_) => return,
                    Err(winner) => held = winner,
                }
            }
            if Stamp(held).lane() == stamp.lane() {
                return node.stamp.set(Stamp(held).max(stamp));
            }
            node = &node.children.get_or_init(Box::default)[path % FAN_OUT];
            path /= FAN_OUT;
        }
    }

    /// Whether the set has this stamp, or a later one of its lane.
    #[inline(always)]
    pub(crate) fn covers(&self, stamp: Stamp) -> bool {
        match self.stamp.get() {
            held if held.lane() == stamp.lane() => held >= stamp,
            _ => self.search(stamp),
        }
    }

    fn search(&self, stamp: Stamp) -> bool {
        let (mut node, mut path) = (self, usize::from(stamp.lane().0));
        loop {
            let held = node.stamp.get();
            if held.lane() == stamp.lane() {
                return held >= stamp;
            }
            let Some(children) = node.children.get() else {
                return false;
            };
            node = &children[path % FAN_OUT];
            path /= FAN_OUT;
        }
    }

    /// A quick test that the set has no other lane's stamps. It can wrongly say no.
    #[inline(always)]
    pub(crate) fn has_only(&self, lane: LaneId) -> bool {
        let held = self.stamp.get();
        held.0 == EMPTY || held.lane() == lane && self.children.get().is_none()
    }

    /// Whether `test` holds for every stamp. Stops at the first for which it does not.
    #[inline]
    pub(crate) fn all(&self, test: &mut impl FnMut(Stamp) -> bool) -> bool {
        let held = self.stamp.get();
        held.0 == EMPTY
            || test(held) && self.children.get().is_none_or(|children| all_in(children, test))
    }

    /// Leaves only `stamp`, keeping the nodes. No other thread may use the set meanwhile.
    #[inline]
    pub(crate) fn reset(&self, stamp: Option<Stamp>) {
        self.stamp.set(stamp.unwrap_or(Stamp(EMPTY)));
        if let Some(children) = self.children.get() {
            clear(children);
        }
    }
}

#[inline(never)]
fn all_in(nodes: &[StampSet; FAN_OUT], test: &mut impl FnMut(Stamp) -> bool) -> bool {
    nodes.iter().all(|node| node.all(test))
}

#[inline(never)]
fn clear(nodes: &[StampSet; FAN_OUT]) {
    for node in nodes.iter().filter(|node| node.stamp.get().0 != EMPTY) {
        node.reset(None);
    }
}
