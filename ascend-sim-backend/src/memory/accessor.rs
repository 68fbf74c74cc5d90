//! The checked way in which tasks and blocking calls reach memory.

use std::ops::Range;
use std::ptr::NonNull;

use smallvec::SmallVec;

use super::allocation::{Contents, Violation};
use super::backing::{Backing, POISON};
use super::strided::Footprint;
use super::{Allocation, Space, directory};
use crate::prelude::*;
use crate::sanitizer::{Checksum, Conflict, Operation};

/// What an operation does with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Overwrites them all, without reading.
    Write,
    /// Reads, then writes.
    Update,
    /// May write any of them, and may read what it likes.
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

/// What an access does about bytes that were never written.
#[derive(Clone, Copy, PartialEq)]
enum Unwritten {
    Overwrite,
    Poison,
    Report,
    /// A copy within device memory, whose target inherits the state.
    Carry,
}

/// The checksum of an upload's pinned source, taken when the upload was submitted.
#[derive(Clone, Copy)]
pub(crate) struct SourceSample {
    checksum: u64,
    taken: Tick,
}

impl SourceSample {
    pub(crate) fn take(world: &World, address: u64, len: usize) -> Option<Self> {
        let taken = world.now();
        let allocation =
            directory::find(address).filter(|allocation| allocation.space == Space::Pinned)?;
        let offset = allocation.offset_of(address);
        let backing = allocation
            .contents
            .lock()
            .backing
            .clone()
            .filter(|_| len <= allocation.reserved - offset)?;
        // SAFETY: the range is within the backing, which is held.
        let bytes = unsafe { std::slice::from_raw_parts(backing.at(offset).as_ptr(), len) };
        Some(Self {
            checksum: Checksum::of(bytes),
            taken,
        })
    }
}

/// Checks, at its submission, an access that `operation` will make.
pub(crate) fn declare(world: &World, operation: &Arc<Operation>, declared: &Use) {
    let Some(allocation) = directory::find(declared.address)
        .filter(|allocation| allocation.device.world.id == world.id)
    else {
        return;
    };
    let contents = &mut *allocation.contents.lock();
    if !allocation.is_freed() {
        contents.users.add(operation);
    }
    if let Some(access) = declared.access
        && let Err(violation) = allocation.judge(
            contents,
            operation,
            access.verb(),
            allocation.offset_of(declared.address),
            declared.len,
        )
        && operation.first_report(violation.kind)
    {
        world.report(violation.kind, violation.message);
    }
}

/// Bytes that an access has reached.
struct Reached {
    allocation: Arc<Allocation>,
    offset: usize,
    bytes: NonNull<[u8]>,
    /// The offsets in the allocation that were never written.
    gaps: Vec<Range<usize>>,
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
}

impl<'a> Accessor<'a> {
    pub(crate) fn new(
        world: &'a World,
        operation: &'a Arc<Operation>,
        runner: Option<(&'a Device, Unit)>,
        sample: Option<SourceSample>,
    ) -> Self {
        Self {
            world,
            operation,
            runner,
            sample,
            held: Mutex::default(),
        }
    }

    /// How many bytes have been reached.
    pub(crate) fn traffic(&mut self) -> usize {
        self.held.get_mut().bytes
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

    pub(crate) fn write_some(&self, address: u64, len: usize) -> Result<NonNull<[u8]>> {
        self.access(Access::WriteSome, address, len)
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
            return Ok(NonNull::slice_from_raw_parts(
                NonNull::<u128>::dangling().cast(),
                0,
            ));
        }
        let unwritten = match access {
            Access::Write => Unwritten::Overwrite,
            Access::WriteSome => Unwritten::Poison,
            Access::Read | Access::Update => Unwritten::Report,
        };
        Ok(self
            .reach(&self.world.lock(), access, unwritten, address, footprint)?
            .bytes)
    }

    /// The bytes from `address` to the end of its buffer.
    pub(crate) fn extent(&self, address: u64) -> Result<usize> {
        self.check(address, 1)
    }

    /// Checks a range without touching it, and returns the bytes from its start to its buffer's end.
    pub(super) fn check(&self, address: u64, len: usize) -> Result<usize> {
        let allocation = self.find(address)?;
        let contents = &mut *allocation.contents.lock();
        let offset = allocation.offset_of(address);
        if let Err(violation) = allocation.judge(contents, self.operation, "uses", offset, len) {
            self.refuse(violation)?;
        }
        let end = contents
            .blocks
            .find(offset, self.operation.tick)
            .map_or(allocation.size, |block| block.range.end);
        Ok(end.saturating_sub(offset))
    }

    /// Copies between two ranges, which may overlap.
    pub(crate) fn copy(&self, target: u64, source: u64, len: usize) -> Result {
        if len == 0 {
            return Ok(());
        }
        let footprint = Footprint::dense(len);
        let unwritten = if directory::is_device_address(target) {
            Unwritten::Carry
        } else {
            Unwritten::Report
        };
        let state = self.world.lock();
        let from = self.reach(&state, Access::Read, unwritten, source, &footprint)?;
        let to = self.reach(
            &state,
            Access::Write,
            Unwritten::Overwrite,
            target,
            &footprint,
        )?;
        if unwritten == Unwritten::Carry
            && !from.gaps.is_empty()
            && let Some(block) = to
                .allocation
                .contents
                .lock()
                .blocks
                .find(to.offset, self.operation.tick)
        {
            let shift = |offset| offset - from.offset + to.offset;
            from.gaps
                .iter()
                .for_each(|gap| block.written.remove(shift(gap.start)..shift(gap.end)));
        }
        let sample = self.sample.filter(|sample| {
            to.allocation.space == Space::Device && self.is_sole_suspect(&state, &from, sample)
        });
        drop(state);
        let (source, mut target) = (from.bytes, to.bytes);
        let Some(sample) = sample else {
            // SAFETY: both regions are held and `len` bytes long.
            unsafe { source.cast::<u8>().copy_to(target.cast(), len) };
            return Ok(());
        };
        // SAFETY: both regions are held, and one is pinned and the other device memory.
        let checksum = unsafe { Checksum::of_copy(source.as_ref(), target.as_mut()) };
        if checksum != sample.checksum {
            self.report_changed_source(&from);
        }
        Ok(())
    }

    /// Whether only an unordered host write can have changed the source since it was sampled.
    fn is_sole_suspect(&self, state: &State, source: &Reached, sample: &SourceSample) -> bool {
        let range = source.offset..source.offset + source.bytes.len();
        !source.allocation.is_freed()
            && state
                .order_of(self.operation)
                .is_some_and(|order| order.gated <= sample.taken)
            && !source
                .allocation
                .contents
                .lock()
                .shadow
                .written_since(range, sample.taken)
    }

    #[cold]
    fn report_changed_source(&self, source: &Reached) {
        let operation = self.operation;
        let range = source.offset..source.offset + source.bytes.len();
        let bytes = source.allocation.describe_bytes(
            &mut source.allocation.contents.lock(),
            &range,
            operation.tick,
        );
        let stream = operation.place.map_or(0, |place| place.stream);
        self.report(Kind::SourceChanged, format!(
            "source changed in flight: the host wrote to {bytes}\nread by {operation}, which was still queued{}\n\
             missing wait: synchronize stream {stream}, or an event recorded after the copy, before writing the source again",
            operation.site
        ));
    }

    fn report(&self, kind: Kind, message: String) {
        if self.operation.first_report(kind) {
            self.world.report(kind, message);
        }
    }

    /// Reports a violation, and fails unless hardware would let it pass.
    #[cold]
    fn refuse(
        &self,
        Violation {
            kind,
            message,
            reachable,
            culprit,
        }: Violation,
    ) -> Result {
        let summary = message.lines().next().unwrap_or_default().to_owned();
        if culprit
            .as_ref()
            .unwrap_or(self.operation)
            .first_report(kind)
        {
            self.world.report(kind, message);
        }
        let unit = self.runner.map(|(_, unit)| unit);
        if reachable
            && !(kind == Kind::Overrun
                && self.world.sanitizer
                && unit.is_some_and(Unit::runs_kernels))
        {
            return Ok(());
        }
        Err(Error::new(
            unit.map_or(ACL_ERROR_RT_DRV_INTERNAL_ERROR, Unit::fault_code),
            summary,
        ))
    }

    /// The allocation at `address`, if this operation's device can reach it.
    fn find(&self, address: u64) -> Result<Arc<Allocation>> {
        let (kind, problem) = match directory::find(address) {
            Some(allocation) if self.can_reach(&allocation) => return Ok(allocation),
            Some(allocation) => (
                Kind::Misuse,
                format!("{allocation}, to which its device has no peer access"),
            ),
            None if directory::is_device_address(address) => (
                Kind::UseAfterFree,
                format!("{address:#x}, which was freed long ago or never allocated"),
            ),
            None => (
                Kind::Overrun,
                format!("{address:#x}, which is neither device nor pinned memory"),
            ),
        };
        let message = format!("{} uses {problem}{}", self.operation, self.operation.site);
        self.refuse(Violation {
            kind,
            message,
            reachable: false,
            culprit: None,
        })?;
        unreachable!("an unreachable address is refused")
    }

    fn can_reach(&self, allocation: &Allocation) -> bool {
        let owner = &*allocation.device;
        owner.world.id == self.world.id
            && self.runner.is_none_or(|(device, unit)| {
                !unit.runs_kernels()
                    || allocation.space == Space::Pinned
                    || device.ordinal == owner.ordinal
                    || device.has_peer_access(owner)
            })
    }

    fn reach(
        &self,
        state: &State,
        access: Access,
        unwritten: Unwritten,
        address: u64,
        footprint: &Footprint,
    ) -> Result<Reached> {
        let allocation = self.find(address)?;
        let offset = allocation.offset_of(address);
        let mut contents = allocation.contents.lock();
        let mut gaps = Vec::new();
        match allocation.judge(
            &mut contents,
            self.operation,
            access.verb(),
            offset,
            footprint.span,
        ) {
            Err(violation) => self.refuse(violation)?,
            Ok(()) if self.world.sanitizer => {
                self.check_races(state, &allocation, &mut contents, access, offset, footprint)
            }
            Ok(()) => {}
        }
        let mut excused = false;
        if allocation.space == Space::Device
            && !allocation.is_freed()
            && let Some(block) = contents.blocks.find(offset, self.operation.tick)
        {
            // Work that failed may have been meant to write these bytes.
            excused = block.acquired < state.last_failure;
            footprint.for_each_run(offset, |run| {
                if unwritten != Unwritten::Overwrite {
                    block.written.gaps(
                        run.start..run.end.min(block.range.end).max(run.start),
                        &mut gaps,
                    );
                }
                if access.writes() {
                    block.written.insert(run);
                }
            });
        }
        let Some(backing) = contents
            .backing
            .clone()
            .or_else(|| Backing::poisoned(allocation.reserved).map(Arc::new))
        else {
            bail!(
                ACL_ERROR_RT_MEMORY_ALLOCATION,
                "the host has no memory to stand in for {allocation}"
            );
        };
        if let Some(gap) = gaps
            .first()
            .filter(|_| unwritten == Unwritten::Report && !excused && self.world.sanitizer)
        {
            self.report_unwritten(state, &allocation, &mut contents, gap);
        }
        if unwritten != Unwritten::Carry || excused {
            for gap in gaps.drain(..) {
                // SAFETY: the gap is within the backing, and holds nothing that was written.
                unsafe { backing.at(gap.start).write_bytes(POISON, gap.len()) };
            }
        }
        drop(contents);
        let bytes = NonNull::slice_from_raw_parts(backing.at(offset), footprint.span);
        let mut held = self.held.lock();
        held.bytes = held.bytes.saturating_add(footprint.span);
        if !held
            .backings
            .iter()
            .rev()
            .take(16)
            .any(|held| Arc::ptr_eq(held, &backing))
        {
            held.backings.push(backing);
        }
        Ok(Reached {
            allocation,
            offset,
            bytes,
            gaps,
        })
    }

    fn check_races(
        &self,
        state: &State,
        allocation: &Allocation,
        contents: &mut Contents,
        access: Access,
        offset: usize,
        footprint: &Footprint,
    ) {
        let operation = self.operation;
        let now = self.world.tick();
        let order = state.order_of(operation);
        let ordered = |other: &Operation| match order {
            Some(order) => {
                other
                    .place
                    .is_some_and(|place| order.covers(place.position))
                    || state.host_has_seen(other, order.host)
            }
            None => state.host_has_seen(other, now),
        };
        let mut first = None;
        footprint.for_each_run(offset, |run| {
            let conflict = contents
                .shadow
                .access(run, operation, access.writes(), now, ordered);
            first = first.take().or(conflict);
        });
        contents.users.add(operation);
        if let Some(conflict) = first {
            self.report_race(allocation, contents, access, conflict);
        }
        if contents.shadow.wants_pruning() {
            let oldest = state.oldest_pending(now);
            contents
                .shadow
                .prune(|operation| state.host_has_seen(operation, oldest));
        }
    }

    #[cold]
    fn report_race(
        &self,
        allocation: &Allocation,
        contents: &mut Contents,
        access: Access,
        conflict: Conflict,
    ) {
        let mut pair = [
            (&*conflict.other, conflict.other_writes),
            (&**self.operation, access.writes()),
        ];
        pair.sort_by_key(|(operation, _)| operation.tick);
        let [(first, first_access), (second, second_access)] =
            pair.map(|(operation, writes)| (operation, if writes { "write" } else { "read" }));
        // The later of the two is the one that lacks a wait.
        if second.first_report(Kind::Race) {
            let bytes = allocation.describe_bytes(contents, &conflict.range, second.tick);
            self.world.report(Kind::Race, format!(
                "{second_access} after {first_access} on {bytes}\n{first_access} by {first}{}\n{second_access} by {second}{}\n{}",
                first.site,
                second.site,
                first.missing_wait(second)
            ));
        }
    }

    /// Bytes are often unwritten only because the task that writes them has not been waited for.
    #[cold]
    fn report_unwritten(
        &self,
        state: &State,
        allocation: &Allocation,
        contents: &mut Contents,
        gap: &Range<usize>,
    ) {
        let operation = self.operation;
        let block = contents
            .blocks
            .find(gap.start, operation.tick)
            .map_or(gap.clone(), |block| block.range.clone());
        let may_write = |declared: &Use| {
            let start = allocation.offset_of(declared.address);
            match declared.access {
                Some(access) => {
                    access.writes()
                        && start < gap.end
                        && gap.start < start.saturating_add(declared.len)
                }
                None => block.contains(&start),
            }
        };
        match state.queued_before(operation, may_write) {
            Some(other) => self.report_race(
                allocation,
                contents,
                Access::Read,
                Conflict {
                    other,
                    other_writes: true,
                    range: gap.clone(),
                },
            ),
            None => {
                let bytes = allocation.describe_bytes(contents, gap, operation.tick);
                self.report(Kind::Uninitialized, format!(
                    "{operation} reads {bytes}, which were never written{}\nfix: fresh device memory is not zero, so write or fill it first",
                    operation.site
                ));
            }
        }
    }
}
