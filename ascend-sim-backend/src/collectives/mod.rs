//! HCCL, for ranks that are threads of this process.
//!
//! An operation is one task on each rank's stream. The tasks meet in their [`Group`], which knows
//! what every rank waits for, and so can tell at once when ranks disagree.

mod exchange;
mod group;
mod operation;
mod root;
mod seats;

use self::exchange::Buffers;
use self::group::Group;
pub(crate) use self::operation::{Elements, Operation};
pub(crate) use self::root::Root;
use self::seats::Trouble;
use crate::prelude::*;

/// HCCL's status codes, in the form that an [`Error`] carries.
pub(crate) mod status {
    use acl_sys::{HcclResult, aclError};

    pub(crate) const PARA: aclError = aclError(HcclResult::HCCL_E_PARA.0 as i32);
    pub(crate) const PTR: aclError = aclError(HcclResult::HCCL_E_PTR.0 as i32);
    pub(crate) const INTERNAL: aclError = aclError(HcclResult::HCCL_E_INTERNAL.0 as i32);
    pub(crate) const NOT_SUPPORT: aclError = aclError(HcclResult::HCCL_E_NOT_SUPPORT.0 as i32);
    pub(crate) const TIMEOUT: aclError = aclError(HcclResult::HCCL_E_TIMEOUT.0 as i32);
    pub(crate) const AGAIN: aclError = aclError(HcclResult::HCCL_E_AGAIN.0 as i32);
}

/// Far more than there are devices, and few enough to keep a seat for each.
const MAX_RANKS: usize = 1 << 16;

/// One rank's end of a group.
pub(crate) struct Communicator {
    pub(crate) rank: usize,
    pub(crate) context: Arc<Context>,
    group: Arc<Group>,
    /// Stands for HCCL's staging memory, so that operations which nothing orders are a race.
    staging: DeviceMemory,
    /// The operation that was queued last.
    latest: Mutex<Option<Ticket>>,
    /// It holds a reference to its device's default context.
    holds_device: bool,
}

impl Communicator {
    fn new(
        group: Arc<Group>,
        rank: usize,
        size: usize,
        context: Arc<Context>,
        holds_device: bool,
    ) -> Result<Arc<Self>> {
        let staging =
            context.device.allocate_internal(1, "staging memory of an HCCL communicator")?;
        group.admit(rank, size, &context)?;
        Ok(Arc::new(Self { rank, context, group, staging, latest: Mutex::default(), holds_device }))
    }

    /// A whole group at once, in the devices' default contexts.
    pub(crate) fn for_devices(devices: &[Arc<Device>]) -> Result<Vec<Arc<Self>>> {
        let group = Arc::new(Group::new(devices.len(), devices[0].world.clone()));
        let mut ranks: Vec<Arc<Self>> = Vec::new();
        let open = |(rank, device): (usize, &Arc<Device>)| {
            let made = Self::new(group.clone(), rank, devices.len(), device.set()?, true);
            made.map(|made| ranks.push(made)).inspect_err(|_| drop(device.reset(false)))
        };
        // As in HCCL, another thread sets the devices, so that the caller's context stays current.
        let opened = std::thread::scope(|scope| {
            scope.spawn(|| devices.iter().enumerate().try_for_each(open)).join()
        });
        match opened.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Ok(()) => Ok(ranks),
            Err(error) => ranks.iter().try_for_each(|rank| rank.destroy()).and(Err(error)),
        }
    }

    /// Joins the group of `root` in the current context, and waits for the other ranks.
    pub(crate) fn join(root: Root, rank: usize, size: usize) -> Result<Arc<Self>> {
        ensure!(rank < size, status::PARA, "there is no rank {rank} in a group of {size}");
        ensure!(
            size <= MAX_RANKS,
            status::PARA,
            "a group of {size} is over the limit of {MAX_RANKS} ranks"
        );
        let context = Context::current()?;
        let this = Self::new(
            root.group(size, &context.device.world)?,
            rank,
            size,
            context.clone(),
            false,
        )?;
        let joined = context.create_stream(0).and_then(|stream| {
            let joined =
                this.submit(Operation::Join, 0, 0, &stream).and_then(|()| stream.synchronize(None));
            stream.destroy(true).and(joined)
        });
        root.close();
        match joined {
            Ok(()) => Ok(this),
            Err(error) => {
                let cause = this.group.abort(&error).with_code(status::TIMEOUT);
                let timed_out = error.code == Unit::Collective.timeout_code();
                Err(if timed_out { cause } else { error })
            }
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.group.size
    }

    pub(crate) fn is_broken(&self) -> bool {
        self.group.is_broken()
    }

    /// Queues this rank's part of `operation`. An address that the rank does not use is ignored.
    pub(crate) fn submit(
        self: &Arc<Self>,
        operation: Operation,
        source: u64,
        target: u64,
        stream: &Stream,
    ) -> Result {
        let (rank, context) = (self.rank, &self.context);
        ensure!(
            stream.context.id == context.id,
            ACL_ERROR_RT_STREAM_CONTEXT,
            "the communicator of rank {rank} belongs to {context}, but {} is current",
            stream.context
        );
        operation.check(rank, self.size())?;
        let (read, written) = operation.traffic(rank, self.size());
        for (address, _) in
            [(source, read), (target, written)].into_iter().filter(|(_, len)| *len > 0)
        {
            self.check_buffer(address, operation.elements().map_or(1, |elements| elements.size))?;
        }
        let this = self.clone();
        let task = Task::new(operation.call(rank), Unit::Collective, move |run: &Run| {
            let buffers = this.prepare(run, operation).and_then(|()| {
                Ok(Buffers { source: run.read(source, read)?, target: run.write(target, written)? })
            });
            let buffers = buffers.inspect_err(|error| drop(this.group.abort(error)))?;
            // SAFETY: the task holds both regions, which have the lengths that `traffic` gave.
            unsafe { this.group.meet(run, rank, operation, buffers) }
        });
        // The other ranks need it whether or not this one waits.
        let ticket =
            stream.submit(task.reads(source, read).writes(target, written).may_block().eager())?;
        *self.latest.lock() = Some(ticket);
        Ok(())
    }

    fn check_buffer(&self, address: u64, element: usize) -> Result {
        let device = &self.context.device;
        let (kind, problem) = match memory::locate(address) {
            Location::Pinned | Location::Pageable => (Kind::Misuse, "is in host memory".to_owned()),
            Location::Device(owner) if !Arc::ptr_eq(&owner, device) => {
                (Kind::Misuse, format!("is on device {}", owner.ordinal))
            }
            _ if !address.is_multiple_of(element as u64) => {
                (Kind::Misaligned, "is not aligned".to_owned())
            }
            _ => return Ok(()),
        };
        let message = format!(
            "the buffer at {address:#x} {problem}: rank {} needs memory of device {}, aligned to {element} bytes",
            self.rank, device.ordinal
        );
        device.world.report_call(kind, &message);
        bail!(status::PARA, "{message}");
    }

    /// Fails if this rank cannot take part.
    fn prepare(&self, run: &Run, operation: Operation) -> Result {
        let rank = self.rank;
        if let Some(fault) = run.earlier_fault() {
            let summary =
                format!("rank {rank} has faulted before its {}: {fault}", operation.call(rank));
            let fix =
                "fix: synchronize and check a rank's stream before its results go to other ranks";
            return Err(self.group.fail(Kind::Deadlock, Trouble { summary, fix }));
        }
        if let Some(other) = self.group.unreachable_from(rank, operation) {
            bail!(
                Unit::Collective.fault_code(),
                "the link from rank {rank} to rank {other} is down (injected)"
            );
        }
        run.write(self.staging.address(), 1).map(drop)
    }

    pub(crate) fn destroy(&self) -> Result {
        let (rank, context, world) = (self.rank, &self.context, &self.context.device.world);
        crate::thread::outside_user_code(world)?;
        if !context.is_alive() {
            let fix =
                "fix: destroy communicators before their contexts, and before resetting the device";
            world.report_call(
                Kind::DestroyOrder,
                format_args!("the communicator of rank {rank} has outlived {context}\n{fix}"),
            );
        }
        let latest = self.latest.lock().clone();
        ensure!(
            latest.is_none_or(|ticket| ticket.is_done()),
            status::AGAIN,
            "rank {rank} is still in an operation: synchronize its stream first"
        );
        self.group.leave(rank);
        if self.holds_device && context.is_alive() {
            context.device.reset(false)?;
        }
        Ok(())
    }
}
