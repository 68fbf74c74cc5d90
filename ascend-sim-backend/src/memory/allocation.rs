//! One allocation, and the verdict on an access to it.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::OnceLock;

use super::backing::Backing;
use super::blocks::Blocks;
use crate::prelude::*;
use crate::sanitizer::{CallSite, Operation, Shadow, Users};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Device,
    Pinned,
}

pub(crate) struct Allocation {
    pub(crate) address: u64,
    /// The bytes asked for.
    pub(super) size: usize,
    /// The bytes taken, padding included.
    pub(super) reserved: usize,
    pub(crate) space: Space,
    pub(crate) device: Arc<Device>,
    /// What it holds, if the runtime made it for itself.
    pub(super) purpose: Option<&'static str>,
    pub(super) site: CallSite,
    /// The call that freed it, or that closed its device.
    pub(super) freed_by: OnceLock<Arc<Operation>>,
    /// Locked after the world's state.
    pub(super) contents: Mutex<Contents>,
}

pub(super) struct Contents {
    /// `None` once device memory has been freed.
    pub(super) backing: Option<Arc<Backing>>,
    pub(super) blocks: Blocks,
    pub(super) shadow: Shadow,
    /// The operations, run or still queued, that freeing has to come after.
    pub(super) users: Users,
}

/// Why an access is not allowed.
pub(super) struct Violation {
    pub(super) kind: Kind,
    pub(super) message: String,
    /// Whether the bytes are there all the same, so that hardware would not notice.
    pub(super) reachable: bool,
    /// The operation at fault, if it is not the one that makes the access.
    pub(super) culprit: Option<Arc<Operation>>,
}

impl Allocation {
    pub(super) fn is_freed(&self) -> bool {
        self.freed_by.get().is_some()
    }

    /// An address below the allocation gives an offset that is out of all bounds.
    pub(super) fn offset_of(&self, address: u64) -> usize {
        address.wrapping_sub(self.address) as usize
    }

    /// Names a pool's block, or the whole allocation.
    pub(super) fn describe(&self, block: &Range<usize>) -> String {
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
    pub(super) fn describe_bytes(
        &self,
        contents: &mut Contents,
        bytes: &Range<usize>,
        tick: Tick,
    ) -> String {
        let block = contents
            .blocks
            .find(bytes.start, tick)
            .map_or(0..self.size, |block| block.range.clone());
        format!(
            "bytes {}..{} of {}",
            bytes.start - block.start,
            bytes.end - block.start,
            self.describe(&block)
        )
    }

    /// Checks that `operation` may touch `len` bytes at `offset`.
    pub(super) fn judge(
        &self,
        contents: &mut Contents,
        operation: &Operation,
        verb: &str,
        offset: usize,
        len: usize,
    ) -> Result<(), Violation> {
        let block = contents.blocks.find(offset, operation.tick);
        if !self.is_freed() && block.is_some_and(|block| len <= block.range.end - offset) {
            return Ok(());
        }
        Err(self.violation(contents, operation, verb, offset, len))
    }

    #[cold]
    fn violation(
        &self,
        contents: &mut Contents,
        operation: &Operation,
        verb: &str,
        offset: usize,
        len: usize,
    ) -> Violation {
        let reachable = offset
            .checked_add(len)
            .is_some_and(|end| end <= self.reserved);
        let site = &operation.site;
        if let Some(free) = self.freed_by.get() {
            if free.tick > operation.tick {
                return Violation {
                    kind: Kind::UseAfterFree,
                    message: self.freed_in_use(operation, free),
                    reachable,
                    culprit: Some(free.clone()),
                };
            }
            let message = format!(
                "{operation} {verb} {self}, which {} has released{site}\nreleased by {free}{}",
                free.name, free.site
            );
            return Violation {
                kind: Kind::UseAfterFree,
                message,
                reachable: false,
                culprit: None,
            };
        }
        let Some(block) = contents.blocks.overrun_from(offset, operation.tick) else {
            let message = format!(
                "{operation} {verb} {len} bytes at {:#x}, in no block that its pool has handed out{site}\n\
                 the block was released before this was submitted, or never acquired; the pool's memory is {self}",
                self.address.wrapping_add(offset as u64)
            );
            return Violation {
                kind: Kind::UseAfterFree,
                message,
                reachable,
                culprit: None,
            };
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
        Violation {
            kind: Kind::Overrun,
            message,
            reachable,
            culprit: None,
        }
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
    pub(super) fn leaks(&self, contents: &Contents) -> Vec<String> {
        let blocks = self.leaked_blocks(contents);
        if !blocks.is_empty() || self.purpose.is_some() {
            return blocks;
        }
        vec![format!("{self} was never freed{}", self.site)]
    }

    pub(super) fn leaked_blocks(&self, contents: &Contents) -> Vec<String> {
        contents
            .blocks
            .acquired()
            .map(|block| format!("{} was never released", self.describe(&block.range)))
            .collect()
    }
}

impl Display for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { size, address, .. } = self;
        match self.space {
            Space::Pinned => write!(f, "the {size}-byte pinned buffer at {address:#x}"),
            Space::Device => {
                let what = self.purpose.unwrap_or("buffer");
                write!(
                    f,
                    "the {size}-byte {what} at {address:#x} on device {}",
                    self.device.ordinal
                )
            }
        }
    }
}
