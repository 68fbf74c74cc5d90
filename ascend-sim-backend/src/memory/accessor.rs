//! The checked way in which tasks and blocking calls reach memory.

use std::ops::Range;
use std::ptr::NonNull;

use smallvec::SmallVec;

use super::allocation::{Allocation, Space, Violation};
use super::backing::{Backing, POISON};
use super::canary::Canaries;
use super::ledger::is_device_address;
use super::source::{self, SourceSample};
use super::strided::Footprint;
use crate::prelude::*;
use crate::sanitizer::{Checksum, Operation};

/// What an operation does with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Overwrites them all, without reading.
    Write,
    /// Reads, then writes.
    Update,
    /// May write any of them. Those that it skips stay as written, or as unwritten, as they were.
    WriteSome,
}

impl Access {
    pub(crate) fn writes(self) -> bool {
        self != Self::Read
    }

    fn verb(self) -> &'static str {
        if self.writes() { "writes" } else { "reads" }
    }
}

impl State {
    /// Checks, at its submission, an access that `operation` will make.
    pub(crate) fn declare(&self, operation: &Arc<Operation>, declared: &Use) {
        let Use { address, len, access } = *declared;
        let Some(allocation) = self.ledger.find(address) else {
            return;
        };
        allocation.contents.borrow_mut().users.add(operation);
        let offset = allocation.offset_of(address);
        if let Some(Err(violation)) =
            access.map(|access| allocation.judge(operation, access.verb(), offset, len))
        {
            violation.report(&allocation.device.world, operation);
        }
    }
}

/// Bytes that an access has reached.
struct Reached<'a> {
    allocation: &'a Allocation,
    offset: usize,
    bytes: NonNull<[u8]>,
    /// The never-written offsets in the allocation whose state a copy has to carry along.
    carried: Vec<Range<usize>>,
}

/// One operation's way to memory. Every region that it hands out is valid while it lives.
pub(crate) struct Accessor<'a> {
    world: &'a World,
    pub(crate) operation: &'a Arc<Operation>,
    /// The device that runs the operation, and which part of it. `None` for a blocking call.
    runner: Option<(&'a Device, Unit)>,
    sample: Option<SourceSample>,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    backings: SmallVec<[Arc<Backing>; 4]>,
    bytes: usize,
    canaries: Vec<Canaries>,
}

impl Held {
    fn hold(&mut self, backing: &Arc<Backing>, range: Range<usize>) -> NonNull<[u8]> {
        const RECENT: usize = 16;
        if !self.backings.iter().rev().take(RECENT).any(|held| Arc::ptr_eq(held, backing)) {
            self.backings.push(backing.clone());
        }
        self.bytes = self.bytes.saturating_add(range.len());
        backing.region(range)
    }
}

impl<'a> Accessor<'a> {
    pub(crate) fn new(
        world: &'a World,
        operation: &'a Arc<Operation>,
        runner: Option<(&'a Device, Unit)>,
        sample: Option<SourceSample>,
    ) -> Self {
        Self { world, operation, runner, sample, held: Mutex::default() }
    }

    /// Ends the operation, and returns how many bytes it reached.
    pub(crate) fn finish(self) -> usize {
        let held = self.held.into_inner();
        for skipped in held.canaries.iter().flat_map(Canaries::survivors) {
            if let Some(allocation) = self.world.lock().ledger.find(skipped.start) {
                allocation.unwrite(
                    allocation.offset_of(skipped.start)..allocation.offset_of(skipped.end),
                    self.operation.tick,
                );
            }
        }
        held.bytes
    }

    pub(crate) fn read(&self, address: u64, len: usize) -> Result<NonNull<[u8]>> {
        self.access(Access::Read, address, len)
    }

    pub(crate) fn write(&self, address: u64, len: usize) -> Result<NonNull<[u8]>> {
        self.access(Access::Write, address, len)
    }

    pub(crate) fn update(&self, address: u64, len: usize) -> Result<NonNull<[u8]>> {
        self.access(Access::Update, address, len)
    }

    pub(crate) fn access(&self, access: Access, address: u64, len: usize) -> Result<NonNull<[u8]>> {
        self.access_footprint(access, address, &Footprint::dense(len))
    }

    /// Touches only the elements on a grid of `(count, stride in bytes)`, and returns their hull.
    pub(crate) fn access_strided(
        &self,
        access: Access,
        address: u64,
        element: usize,
        dimensions: &[(usize, usize)],
    ) -> Result<NonNull<[u8]>> {
        self.access_footprint(access, address, &Footprint::strided(element, dimensions))
    }

    fn access_footprint(
        &self,
        access: Access,
        address: u64,
        footprint: &Footprint,
    ) -> Result<NonNull<[u8]>> {
        if footprint.span == 0 {
            return Ok(NonNull::slice_from_raw_parts(NonNull::<u128>::dangling().cast(), 0));
        }
        let state = self.world.lock();
        Ok(self.reach(&state, &mut self.held.lock(), access, false, address, footprint)?.bytes)
    }

    /// The bytes from `address` to the end of its buffer.
    pub(crate) fn extent(&self, address: u64) -> Result<usize> {
        self.check(address, 1)
    }

    /// Checks a range without touching it, and returns the bytes from its start to its buffer's end.
    pub(super) fn check(&self, address: u64, len: usize) -> Result<usize> {
        let state = self.world.lock();
        let allocation = self.find(&state, address)?;
        let offset = allocation.offset_of(address);
        allocation
            .judge(self.operation, "uses", offset, len)
            .or_else(|violation| self.refuse(violation))?;
        Ok(allocation.block_at(offset, self.operation.tick).end.saturating_sub(offset))
    }

    /// Copies between two ranges, which may overlap. Within device memory, bytes that were never
    /// written stay so.
    pub(crate) fn copy(&self, target: u64, source: u64, len: usize) -> Result {
        if len == 0 {
            return Ok(());
        }
        let footprint = Footprint::dense(len);
        let (state, mut held) = (self.world.lock(), self.held.lock());
        let from = self.reach(
            &state,
            &mut held,
            Access::Read,
            is_device_address(target),
            source,
            &footprint,
        )?;
        let to = self.reach(&state, &mut held, Access::Write, false, target, &footprint)?;
        for gap in &from.carried {
            let shift = |offset| offset - from.offset + to.offset;
            to.allocation.unwrite(shift(gap.start)..shift(gap.end), self.operation.tick);
        }
        let binds = |sample: &SourceSample| {
            sample.still_binds(
                &state,
                self.operation,
                from.allocation,
                from.offset..from.offset + len,
            )
        };
        let sample = self.sample.filter(|_| to.allocation.space == Space::Device).filter(binds);
        let (from, mut to) = (from.bytes, to.bytes);
        drop((held, state));
        let Some(sample) = sample else {
            // SAFETY: both regions are held and `len` bytes long.
            unsafe { from.cast::<u8>().copy_to(to.cast(), len) };
            return Ok(());
        };
        // SAFETY: both regions are held, and one is pinned and the other device memory.
        let checksum = unsafe { Checksum::of_copy(from.as_ref(), to.as_mut()) };
        if checksum != sample.checksum {
            source::report_change(self.world, self.operation, source, len);
        }
        Ok(())
    }

    /// Reports a violation, and fails unless hardware would let it pass.
    #[cold]
    fn refuse(&self, violation: Violation) -> Result {
        let is_kernel = self.runner.is_some_and(|(_, unit)| unit.runs_kernels());
        let passes = violation.reachable
            && !(violation.kind == Kind::Overrun && is_kernel && self.world.sanitizer);
        let error = self.fail(violation);
        if passes { Ok(()) } else { Err(error) }
    }

    fn fail(&self, violation: Violation) -> Error {
        let code =
            self.runner.map_or(ACL_ERROR_RT_DRV_INTERNAL_ERROR, |(_, unit)| unit.fault_code());
        let error = Error::new(code, violation.message.lines().next().unwrap_or_default());
        violation.report(self.world, self.operation);
        error
    }

    /// The allocation at `address`, if this operation's device can reach it.
    fn find<'s>(&self, state: &'s State, address: u64) -> Result<&'s Allocation> {
        let (kind, problem) = match state.ledger.find(address) {
            Some(allocation) if self.can_reach(allocation) => return Ok(allocation),
            Some(allocation) => {
                (Kind::Misuse, format!("{allocation}, to which its device has no peer access"))
            }
            None if is_device_address(address) => (
                Kind::UseAfterFree,
                format!("{address:#x}, which was freed long ago or never allocated here"),
            ),
            None => {
                (Kind::Overrun, format!("{address:#x}, which is neither device nor pinned memory"))
            }
        };
        let message = format!("{} uses {problem}{}", self.operation, self.operation.site);
        Err(self.fail(Violation::new(kind, message, false)))
    }

    fn can_reach(&self, allocation: &Allocation) -> bool {
        let owner = &*allocation.device;
        self.runner.is_none_or(|(device, unit)| {
            !unit.runs_kernels()
                || allocation.space == Space::Pinned
                || device.ordinal == owner.ordinal
                || device.has_peer_access(owner)
        })
    }

    /// Makes an access. If it `carries`, reading bytes that were never written is left to the caller.
    fn reach<'s>(
        &self,
        state: &'s State,
        held: &mut Held,
        access: Access,
        carries: bool,
        address: u64,
        footprint: &Footprint,
    ) -> Result<Reached<'s>> {
        let (operation, allocation) = (self.operation, self.find(state, address)?);
        let offset = allocation.offset_of(address);
        match allocation.judge(operation, access.verb(), offset, footprint.span) {
            Err(violation) => self.refuse(violation)?,
            Ok(()) if self.world.sanitizer => {
                allocation.check_races(state, operation, access.writes(), offset, footprint)
            }
            Ok(()) => {}
        }
        let (mut gaps, acquired) =
            allocation.note_written(access, offset, footprint, operation.tick);
        // Work that failed may have been meant to write these bytes.
        let excused = acquired < state.last_failure;
        let uses_gaps = matches!(access, Access::Read | Access::Update) && !carries;
        if let Some(gap) = gaps.first().filter(|_| uses_gaps && !excused && self.world.sanitizer) {
            allocation.report_unwritten(state, operation, gap);
        }
        let contents = allocation.contents.borrow();
        let stand_in;
        let backing = match &contents.backing {
            Some(backing) => backing,
            None => {
                stand_in = Backing::poisoned(allocation.reserved).map(Arc::new);
                stand_in.as_ref().ok_or_else(|| {
                    Error::new(ACL_ERROR_RT_MEMORY_ALLOCATION, "the host is out of memory")
                })?
            }
        };
        if access.writes() && footprint.is_dense() {
            backing.prepare_to_fill(offset..offset + footprint.span);
        }
        let carried = if carries && !excused { std::mem::take(&mut gaps) } else { Vec::new() };
        for gap in gaps {
            let (address, bytes) = (allocation.address + gap.start as u64, backing.region(gap));
            // SAFETY: the bytes hold nothing that was written, and their backing is about to be held.
            unsafe {
                match access {
                    Access::WriteSome => held.canaries.push(Canaries::plant(address, bytes)),
                    _ => bytes.cast::<u8>().write_bytes(POISON, bytes.len()),
                }
            }
        }
        let bytes = held.hold(backing, offset..offset + footprint.span);
        Ok(Reached { allocation, offset, bytes, carried })
    }
}
