//! Copies and fills, blocking and queued.

use aclrtMemcpyKind as Direction;

use crate::prelude::*;

const HOST_TO_HOST: Direction = Direction::ACL_MEMCPY_HOST_TO_HOST;
const HOST_TO_DEVICE: Direction = Direction::ACL_MEMCPY_HOST_TO_DEVICE;
const DEVICE_TO_HOST: Direction = Direction::ACL_MEMCPY_DEVICE_TO_HOST;
const DEVICE_TO_DEVICE: Direction = Direction::ACL_MEMCPY_DEVICE_TO_DEVICE;

const ALIGNMENT: u64 = 64;

fn check_pointers(target: *const c_void, source: *const c_void, kind: Direction) -> Result {
    non_null(target, "dst")?;
    non_null(source, "src")?;
    ensure!(
        kind.0 <= Direction::ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE.0,
        ACL_ERROR_INVALID_PARAM,
        "there is no kind of copy {}",
        kind.0
    );
    Ok(())
}

fn check_room(count: usize, room: usize) -> Result {
    ensure!(
        count <= room,
        ACL_ERROR_RT_PARAM_INVALID,
        "{count} bytes do not fit in a destination of {room}"
    );
    Ok(())
}

/// A copy whose arguments have passed the first checks.
struct Copy {
    target: u64,
    source: u64,
    count: usize,
    to: Location<i32>,
    from: Location<i32>,
    /// The devices at the source and at the target, if they are two.
    peers: Option<(Arc<Device>, Arc<Device>)>,
}

impl Copy {
    fn new(
        world: &World,
        target: *const c_void,
        source: *const c_void,
        count: usize,
    ) -> Result<Self> {
        let (target, source) = (target as u64, source as u64);
        let state = world.lock();
        let (to, from) = (state.ledger.locate(target), state.ledger.locate(source));
        drop(state);
        let peers = match (from, to) {
            (Location::Device(from), Location::Device(to)) if from != to => {
                Some((Device::by_ordinal(from)?, Device::by_ordinal(to)?))
            }
            _ => None,
        };
        Ok(Self { target, source, count, to, from, peers })
    }

    /// Checks what CANN leaves to the driver, or to luck.
    fn check(&self, world: &World) -> Result {
        if let Some((from, to)) = self
            .peers
            .as_ref()
            .filter(|(from, to)| !from.has_peer_access(to) && !to.has_peer_access(from))
        {
            let message = format!(
                "a copy from device {} to device {} needs peer access",
                from.ordinal, to.ordinal
            );
            world.report_call(
                Kind::Misuse,
                format_args!("{message}\nfix: call aclrtDeviceEnablePeerAccess first"),
            );
            bail!(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "{message}");
        }
        let Self { target, source, count, .. } = *self;
        if target.abs_diff(source) < count as u64
            && matches!((&self.from, &self.to), (Location::Device(_), Location::Device(_)))
        {
            let message = format!(
                "the {count} bytes at {source:#x} overlap their destination at {target:#x}, \
                 so the result is undefined"
            );
            world.report_call(Kind::Misuse, message);
        }
        Ok(())
    }

    /// # Safety
    /// An end that is in ordinary host memory is valid for `count` bytes.
    unsafe fn run_now(&self, context: &Context) -> Result {
        context.allow_blocking_copy()?;
        // It uses no stream, so it works in a context that has stopped on a failure.
        context.device.check_health()?;
        self.check(&context.device.world)?;
        self.peers.as_ref().map_or(Ok(()), |(from, to)| check_link(from, to))?;
        // SAFETY: the caller vouches for the host memory.
        unsafe { memory::copy_now(&context.device.world, self.target, self.source, self.count) }
    }

    /// The direction that the copy really has. CANN corrects the label if it knows both ends.
    fn direction(&self, label: Direction) -> Result<Direction> {
        use Location::{Device, Invalid, Pageable, Pinned};
        if label == Direction::ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE {
            let fits = !matches!(self.from, Device(_)) && matches!(self.to, Device(_) | Invalid);
            ensure!(
                fits,
                ACL_ERROR_RT_PARAM_INVALID,
                "a buffered copy goes from the host to a device"
            );
            return Ok(HOST_TO_DEVICE);
        }
        let allowed: &[_] = match (&self.from, &self.to) {
            (Invalid, _) | (_, Invalid) => return Ok(DEVICE_TO_HOST),
            (Device(_), Device(_)) => return Ok(DEVICE_TO_DEVICE),
            (Pinned, Device(_)) => return Ok(HOST_TO_DEVICE),
            (Device(_), Pinned) => return Ok(DEVICE_TO_HOST),
            (Pinned, Pinned) => return Ok(HOST_TO_HOST),
            (Pageable, Device(_)) => &[HOST_TO_DEVICE, DEVICE_TO_DEVICE],
            (Device(_), Pageable) => &[DEVICE_TO_HOST, DEVICE_TO_DEVICE],
            (Pinned, Pageable) => &[HOST_TO_HOST, HOST_TO_DEVICE],
            (Pageable, Pinned) => &[HOST_TO_HOST, DEVICE_TO_HOST],
            (Pageable, Pageable) => {
                &[HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE]
            }
        };
        let direction = if label == Direction::ACL_MEMCPY_DEFAULT { allowed[0] } else { label };
        ensure!(
            allowed.contains(&direction),
            ACL_ERROR_RT_PARAM_INVALID,
            "kind {} does not fit the addresses, which need {}",
            label.0,
            allowed[0].0
        );
        Ok(direction)
    }

    fn check_alignment(&self, world: &World, direction: Direction) {
        let Self { target, source, .. } = *self;
        let on_chip = direction == DEVICE_TO_DEVICE;
        if !(target | source).is_multiple_of(ALIGNMENT) && (on_chip || release() != Release::V9_1) {
            let which = if on_chip { "between device addresses" } else { "in this release" };
            world.report_call(Kind::Misaligned, format_args!(
                "an asynchronous copy {which} needs both ends {ALIGNMENT}-byte aligned, and goes from {source:#x} to {target:#x}\n\
                 fix: align the offsets, or synchronize and use aclrtMemcpy"
            ));
        }
    }

    fn into_task(self, direction: Direction) -> Task {
        let name = match direction {
            DEVICE_TO_DEVICE => "aclrtMemcpyAsync device to device",
            DEVICE_TO_HOST => "aclrtMemcpyAsync to host",
            _ => "aclrtMemcpyAsync to device",
        };
        let Self { peers, target, source, count, .. } = self;
        let task = Task::transfer(name, count, move |run| {
            peers.as_ref().map_or(Ok(()), |(from, to)| check_link(from, to))?;
            run.copy(target, source, count)
        });
        task.reads(source, count).writes(target, count)
    }
}

fn check_link(from: &Device, to: &Device) -> Result {
    from.check_health().and(to.check_health())?;
    ensure!(
        from.is_linked_to(to),
        ACL_ERROR_RT_LINK_ERROR,
        "the link between devices {} and {} is down",
        from.ordinal,
        to.ordinal
    );
    Ok(())
}

/// It is ordered with no stream, and takes its direction from the addresses.
pub(crate) unsafe fn aclrtMemcpy(
    target: *mut c_void,
    room: usize,
    source: *const c_void,
    count: usize,
    kind: Direction,
) -> Result {
    if count == 0 {
        return Ok(());
    }
    check_pointers(target, source, kind)?;
    check_room(count, room)?;
    if target.cast_const() == source {
        return Ok(());
    }
    let context = Context::current()?;
    let copy = Copy::new(&context.device.world, target, source, count)?;
    // SAFETY: the caller vouches for the host memory.
    unsafe { copy.run_now(&context) }
}

pub(crate) unsafe fn aclrtMemcpyAsync(
    target: *mut c_void,
    room: usize,
    source: *const c_void,
    count: usize,
    kind: Direction,
    stream: aclrtStream,
) -> Result {
    if count == 0 {
        return Ok(());
    }
    check_pointers(target, source, kind)?;
    let stream = Stream::named(stream)?;
    check_room(count, room)?;
    let context = Context::for_work()?;
    let world = &context.device.world;
    let copy = Copy::new(world, target, source, count)?;
    let direction = copy.direction(kind)?;
    if direction == HOST_TO_HOST {
        return Err(Error::new(
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "there is no asynchronous copy from host to host",
        )
        .unrecorded());
    }
    if copy.target == copy.source {
        return Ok(());
    }
    let either = |test: fn(&Location<i32>) -> bool| test(&copy.from) || test(&copy.to);
    if either(|end| matches!(end, Location::Invalid)) {
        [copy.source, copy.target]
            .into_iter()
            .for_each(|end| memory::check_range(world, end, count));
        bail!(
            ACL_ERROR_RT_DRV_INTERNAL_ERROR,
            "the copy from {source:p} to {target:p} uses memory that has been freed, or was never allocated"
        );
    }
    if either(|end| matches!(end, Location::Pageable)) {
        // Older drivers, and a copy labelled device to device, queue it as if it were pinned.
        if release() != Release::V9_1 || direction == DEVICE_TO_DEVICE {
            world.report_call(
                Kind::Misuse,
                "the device cannot reach pageable host memory, so this copy fails unpredictably\n\
                 fix: use memory from aclrtMallocHost, or aclrtMemcpy",
            );
        }
        let stream = stream.map_or_else(|| context.default_stream(), Ok)?;
        ensure!(
            !stream.is_capturing(),
            ACL_ERROR_RT_PARAM_INVALID,
            "a copy with pageable host memory cannot be captured"
        );
        stream.synchronize(None)?;
        context
            .allow_blocking_copy()
            .map_err(|error| error.with_code(ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC))?;
        // SAFETY: the caller vouches for the host memory.
        return unsafe { copy.run_now(&context) };
    }
    let stream = context.own(stream)?;
    copy.check(world)?;
    copy.check_alignment(world, direction);
    stream.submit(copy.into_task(direction)).map(drop)
}

pub(crate) unsafe fn aclrtMemset(
    target: *mut c_void,
    room: usize,
    value: i32,
    count: usize,
) -> Result {
    if count == 0 {
        return Ok(());
    }
    non_null(target, "devPtr")?;
    let context = Context::current()?;
    context.allow_blocking_copy()?;
    check_room(count, room)?;
    context.check_health()?;
    // SAFETY: the caller vouches for the host memory.
    unsafe { memory::fill_now(&context.device.world, target as u64, value as u8, count) }
}

/// Host memory is filled at once, out of stream order.
pub(crate) unsafe fn aclrtMemsetAsync(
    target: *mut c_void,
    room: usize,
    value: i32,
    count: usize,
    stream: aclrtStream,
) -> Result {
    if count == 0 {
        return Ok(());
    }
    non_null(target, "devPtr")?;
    let stream = Stream::named(stream)?;
    check_room(count, room)?;
    let stream = Context::for_work()?.own(stream)?;
    let target = target as u64;
    if !matches!(stream.world().lock().ledger.locate(target), Location::Device(_)) {
        // SAFETY: the caller vouches for the host memory.
        return unsafe { memory::fill_now(stream.world(), target, value as u8, count) };
    }
    let task = Task::transfer("aclrtMemsetAsync", count, move |run| {
        // SAFETY: the task holds the region, which is `count` bytes long.
        unsafe { run.write(target, count)?.cast::<u8>().write_bytes(value as u8, count) };
        Ok(())
    });
    stream.submit(task.writes(target, count)).map(drop)
}
