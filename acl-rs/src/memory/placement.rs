//! Which segment a new block should come from.
//!
//! Two kinds of workload pull against each other. While sizes keep changing, a long-lived block
//! cut from a large segment keeps all of that from being freed, so large blocks get whole segments,
//! and stale ones are freed to stay within a budget. But a workload that repeats would then free
//! and reserve the same segments for ever, so once the pool sees that, it splits segments, and
//! widens the budget until it has settled.

use std::collections::VecDeque;

use super::heap::{Fit, Tier};

/// Segments are whole huge pages.
const PAGE: usize = 2 << 20;
/// A pool may always reserve this much beyond its peak use.
const SLACK: usize = 4 * PAGE;
/// How many of the sizes that led to a new segment are remembered.
const MEMORY: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub tier: Tier,
    pub fit: Fit,
    /// The size of a new segment, if it takes one.
    pub segment_size: usize,
    /// How much may be reserved for that segment to stay within the budget.
    pub room: usize,
}

/// Tells a repeating workload from a changing one.
pub(super) struct Placer {
    recent: VecDeque<usize>,
    /// New segments in a row that were for one of the recent sizes.
    repeats: usize,
    /// How many it takes to be convinced. It rises each time that proves wrong.
    patience: usize,
}

impl Default for Placer {
    fn default() -> Self {
        Self { recent: VecDeque::new(), repeats: 0, patience: 2 }
    }
}

impl Placer {
    /// For a block of `size` bytes, in a pool whose use has peaked at `peak`.
    pub(super) fn place(&self, size: usize, peak: usize) -> Placement {
        let (tier, fit, segment_size) = if size <= (PAGE / 8).max(peak / 1024) {
            (Tier::Small, Fit::Split, 4 * size)
        } else if self.is_repeating() {
            (Tier::Large, Fit::Split, size)
        } else {
            (Tier::Large, Fit::Whole((size + size / 8).next_multiple_of(PAGE)), size)
        };
        let segment_size = segment_size.next_multiple_of(PAGE);
        let concession = (peak / 16).saturating_mul(self.repeats.saturating_sub(self.patience));
        let room =
            (peak + SLACK.max(peak / 6)).saturating_add(concession).saturating_sub(segment_size);
        Placement { tier, fit, segment_size, room }
    }

    fn is_repeating(&self) -> bool {
        self.repeats >= self.patience
    }

    /// Notes that a request for exactly `bytes` needs a new segment, which is or is not `over_budget`.
    pub(super) fn note_growth(&mut self, bytes: usize, over_budget: bool) {
        if self.recent.contains(&bytes) {
            self.repeats += usize::from(over_budget);
            return;
        }
        self.recent.truncate(MEMORY - 1);
        self.recent.push_front(bytes);
        if over_budget {
            if self.is_repeating() {
                self.patience = (4 * self.patience).min(2 * MEMORY);
            }
            self.repeats = 0;
        }
    }
}
