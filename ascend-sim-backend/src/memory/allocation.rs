//! One allocation, and the verdict on an access to it.

use std::cell::{OnceCell, RefCell};
use std::fmt::{self, Display};
use std::ops::Range;

use super::backing::Backing;
use super::blocks::{Block, Blocks};
use super::strided::Footprint;
use crate::prelude::*;
use crate::sanitizer::{CallSite, Operation, Shadow, Users};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Device,
    Pinned,
}

/// It lives in its world's state, so whoever sees it holds the world's lock.
pub(super) struct Allocation {
    pub(super) address: u64,
    /// The bytes asked for.
    pub(super) size: usize,
    /// The bytes taken, padding included.
    pub(super) reserved: usize,
    pub(super) space: Space,
    pub(super) device: Arc<Device>,
    /// What it holds, if the runtime made it for itself.
    pub(super) purpose: Option<&'static str>,
    pub(super) site: CallSite,
    /// The call that freed it, or that closed its device.
    pub(super) freed_by: OnceCell<Arc<Operation>>,
    pub(super) contents: RefCell<Contents>,
}

pub(super) struct Contents {
    /// `None` once device memory has been freed.
    pub(super) backing: Option<Arc<Backing>>,
    pub(super) blocks: Blocks,
    pub(super) shadow: Shadow,
    /// The operations, run or still queued, that freeing has to come after.
    pub(super) users: Users,
}

impl Contents {
    pub(super) fn new(backing: Option<Arc<Backing>>, size: usize, now: Tick) -> Self {
        Self {
            backing,
            blocks: Blocks::new(Block::new(0..size, now)),
            shadow: Shadow::default(),
            users: Users::default(),
        }
    }
}

/// Why an access is not allowed.
pub(super) struct Violation {
    pub(super) kind: Kind,
    pub(super) message: String,
    /// Whether the bytes are there all the same, so that hardware would not notice.
    pub(super) reachable: bool,
    /// The operation at fault, if it is not the one that makes the access.
    culprit: Option<Arc<Operation>>,
}

impl Violation {
    pub(super) fn new(kind: Kind, message: String, reachable: bool) -> Self {
        Self { kind, message, reachable, culprit: None }
    }

    pub(super) fn report(self, world: &World, operation: &Operation) {
        if self.culprit.as_deref().unwrap_or(operation).first_report(self.kind) {
            world.report(self.kind, self.message);
        }
    }
}

impl Allocation {
    pub(super) fn is_freed(&self) -> bool {
        self.freed_by.get().is_some()
    }

    /// An address below the allocation gives an offset that is out of all bounds.
    pub(super) fn offset_of(&self, address: u64) -> usize {
        address.wrapping_sub(self.address) as usize
    }

    /// The block that held `offset` at `tick`, or else the whole allocation.
    pub(super) fn block_at(&self, offset: usize, tick: Tick) -> Range<usize> {
        self.contents
            .borrow_mut()
            .blocks
            .find(offset, tick)
            .map_or(0..self.size, |block| block.range.clone())
    }

    /// Names a pool's block, or the whole allocation.
    fn describe(&self, block: &Range<usize>) -> String {
        if *block == (0..self.size) {
            return self.to_string();
        }
        format!(
            "the {}-byte pool block at {:#x} (in {self})",
            block.len(),
            self.address + block.start as u64
        )
    }

    /// Names some bytes, counted from the start of the block that held them at `tick`.
    pub(super) fn describe_bytes(&self, bytes: &Range<usize>, tick: Tick) -> String {
        let block = self.block_at(bytes.start, tick);
        format!(
            "bytes {}..{} of {}",
            bytes.start - block.start,
            bytes.end - block.start,
            self.describe(&block)
        )
    }

    /// Notes what an access writes. Returns the never-written ranges that it may read, and since
    /// when their block has been in use. The host's writes are invisible, so pinned memory has none.
    pub(super) fn note_written(
        &self,
        access: Access,
        offset: usize,
        footprint: &Footprint,
        tick: Tick,
    ) -> (Vec<Range<usize>>, Tick) {
        let mut gaps = Vec::new();
        let mut contents = self.contents.borrow_mut();
        let block = (self.space == Space::Device && !self.is_freed())
            .then(|| contents.blocks.find(offset, tick));
        let Some(Some(block)) = block else {
            return (gaps, tick);
        };
        footprint.for_each_run(offset, |run| {
            if access != Access::Write {
                block.written.gaps(run.start..block.range.end.clamp(run.start, run.end), &mut gaps);
            }
            if access.writes() {
                block.written.insert(run);
            }
        });
        (gaps, block.acquired)
    }

    /// Makes a range of the block that held it at `tick` count as never written.
    pub(super) fn unwrite(&self, range: Range<usize>, tick: Tick) {
        if let Some(block) = self.contents.borrow_mut().blocks.find(range.start, tick) {
            block.written.remove(range);
        }
    }

    /// Checks that `operation` may touch `len` bytes at `offset`.
    #[inline]
    pub(super) fn judge(
        &self,
        operation: &Operation,
        verb: &str,
        offset: usize,
        len: usize,
    ) -> Result<(), Violation> {
        let fits = |block: &mut Block| len <= block.range.end - offset;
        if !self.is_freed()
            && self.contents.borrow_mut().blocks.find(offset, operation.tick).is_some_and(fits)
        {
            return Ok(());
        }
        Err(self.violation(operation, verb, offset, len))
    }

    #[cold]
    fn violation(&self, operation: &Operation, verb: &str, offset: usize, len: usize) -> Violation {
        let reachable = offset.checked_add(len).is_some_and(|end| end <= self.reserved);
        let site = &operation.site;
        if let Some(free) = self.freed_by.get() {
            if free.tick > operation.tick {
                let violation = Violation::new(
                    Kind::UseAfterFree,
                    self.freed_in_use(operation, free),
                    reachable,
                );
                return Violation { culprit: Some(free.clone()), ..violation };
            }
            let message = format!(
                "{operation} {verb} {self}, which {} has released{site}\nreleased by {free}{}",
                free.name, free.site
            );
            return Violation::new(Kind::UseAfterFree, message, false);
        }
        let Some(block) = self.contents.borrow_mut().blocks.overrun_from(offset, operation.tick)
        else {
            let message = format!(
                "{operation} {verb} {len} bytes at {:#x}, in no block that its pool has handed out{site}\n\
                 the block was released before this was submitted, or never acquired\n\
                 the pool's memory is {self}",
                self.address.wrapping_add(offset as u64)
            );
            return Violation::new(Kind::UseAfterFree, message, reachable);
        };
        let start = offset as isize as i128 - block.start as i128;
        let end = start + len as i128;
        let excess = match start {
            ..0 => format!("{} bytes before its start", -start),
            _ => format!("{} bytes past its end", end - block.len() as i128),
        };
        let message = format!(
            "{operation} {verb} bytes {start}..{end} of {}: {excess}{site}",
            self.describe(&block)
        );
        Violation::new(Kind::Overrun, message, reachable)
    }

    pub(super) fn freed_in_use(&self, user: &Operation, free: &Operation) -> String {
        format!(
            "{self} is freed while in use\nused by {user}{}\nfreed by {free}, which does not wait{}\n{}",
            user.site,
            free.site,
            user.missing_wait(free)
        )
    }

    /// One line for each thing here that has not been given back.
    pub(super) fn leaks(&self) -> Vec<String> {
        let blocks = self.leaked_blocks();
        if !blocks.is_empty() || self.purpose.is_some() {
            return blocks;
        }
        vec![format!("{self} was never freed{}", self.site)]
    }

    pub(super) fn leaked_blocks(&self) -> Vec<String> {
        let describe =
            |block: &Block| format!("{} was never released", self.describe(&block.range));
        self.contents.borrow().blocks.acquired().map(describe).collect()
    }
}

impl Display for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { size, address, .. } = self;
        let ordinal = self.device.ordinal;
        match (self.space, self.purpose) {
            (Space::Pinned, _) => write!(f, "the {size}-byte pinned buffer at {address:#x}"),
            (_, None) => write!(f, "the {size}-byte buffer at {address:#x} on device {ordinal}"),
            (_, Some(what)) => {
                write!(f, "{what} ({size} bytes at {address:#x} on device {ordinal})")
            }
        }
    }
}
