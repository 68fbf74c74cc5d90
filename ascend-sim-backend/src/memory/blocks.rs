//! The addressable parts of an allocation: all of it, or the blocks that a pool has handed out.
//!
//! A task is judged against the blocks as they were when it was submitted, so a released block is
//! remembered for as long as a task from its lifetime is queued.

use std::collections::BTreeMap;
use std::ops::Range;

use super::written::Written;
use crate::prelude::*;

const PRUNE_FROM: usize = 64;
const SEARCH_QUEUES_FROM: usize = 8192;

pub(super) struct Block {
    pub(super) range: Range<usize>,
    pub(super) acquired: Tick,
    pub(super) written: Written,
}

impl Block {
    pub(super) fn new(range: Range<usize>, acquired: Tick) -> Self {
        Self { range, acquired, written: Written::Nothing }
    }
}

pub(super) struct Pool {
    /// Operations from before this see the allocation whole.
    since: Tick,
    live: BTreeMap<usize, Block>,
    /// In the order of their release.
    released: Vec<(Tick, Block)>,
    prune_at: usize,
}

pub(super) struct Blocks {
    whole: Block,
    pool: Option<Box<Pool>>,
}

impl Blocks {
    pub(super) fn new(whole: Block) -> Self {
        Self { whole, pool: None }
    }

    pub(super) fn pooled_at(&self, tick: Tick) -> bool {
        self.pool.as_ref().is_some_and(|pool| pool.since < tick)
    }

    /// The block that held `offset` at `tick`.
    pub(super) fn find(&mut self, offset: usize, tick: Tick) -> Option<&mut Block> {
        let held = |block: &&mut Block| block.acquired < tick && block.range.contains(&offset);
        let Some(pool) = self.pool.as_mut().filter(|pool| pool.since < tick) else {
            return Some(&mut self.whole).filter(|whole| whole.range.contains(&offset));
        };
        let live = pool.live.range_mut(..=offset).next_back().map(|(_, block)| block);
        live.filter(held).or_else(|| {
            let later = pool.released.partition_point(|&(released, _)| released < tick);
            pool.released[later..].iter_mut().map(|(_, block)| block).find(held)
        })
    }

    /// The bounds of the block that an access at `offset` most likely ran out of.
    pub(super) fn overrun_from(&mut self, offset: usize, tick: Tick) -> Option<Range<usize>> {
        /// Pools round sizes up, so an address this near the end of a block was meant for it.
        const PADDING: usize = 64;
        if !self.pooled_at(tick) {
            return Some(self.whole.range.clone());
        }
        (offset.saturating_sub(PADDING)..=offset)
            .rev()
            .find_map(|near| Some(self.find(near, tick)?.range.clone()))
    }

    pub(super) fn acquired(&self) -> impl Iterator<Item = &Block> {
        self.pool.iter().flat_map(|pool| pool.live.values())
    }

    pub(super) fn pool(&mut self, now: Tick) -> &mut Pool {
        self.pool.get_or_insert_with(|| {
            Box::new(Pool {
                since: now,
                live: BTreeMap::new(),
                released: Vec::new(),
                prune_at: PRUNE_FROM,
            })
        })
    }
}

impl Pool {
    /// An acquired block that shares bytes with `range`.
    pub(super) fn overlap(&self, range: &Range<usize>) -> Option<Range<usize>> {
        let (_, block) = self.live.range(..range.end).next_back()?;
        (block.range.end > range.start).then(|| block.range.clone())
    }

    pub(super) fn acquire(&mut self, block: Block) {
        self.live.insert(block.range.start, block);
    }

    pub(super) fn release(&mut self, start: usize, now: Tick, state: &State) {
        let Some(block) = self.live.remove(&start) else {
            return;
        };
        if state.may_have_task_after(block.acquired) {
            self.released.push((now, block));
        }
        if self.released.len() < self.prune_at {
            return;
        }
        let oldest = state.oldest_pending(now);
        self.released.retain(|&(released, _)| released > oldest);
        if self.released.len() >= SEARCH_QUEUES_FROM {
            // One task that is never waited for must not keep every later block.
            self.released
                .retain(|(released, block)| state.has_pending_in(block.acquired..*released));
        }
        self.prune_at = PRUNE_FROM.max(2 * self.released.len());
    }
}
