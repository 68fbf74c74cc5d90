//! Events.

use std::time::Duration;

use crate::arguments::timeout;
use crate::prelude::*;

pub(crate) static EVENTS: Handles<Event> = Handles::new("event");

fn event(handle: aclrtEvent) -> Result<Arc<Event>> {
    non_null(handle, "event")?;
    EVENTS.get(handle).inspect(|event| event.check_context())
}

unsafe fn create_event(event: *mut aclrtEvent, kind: EventKind, flags: u32) -> Result {
    /// The flags that can be combined.
    const COMMON: u32 = 0xf;
    // SAFETY: the pointer is null or writable.
    let output = unsafe { Out::acl(event, "event") }?;
    let alone: &[u32] = match kind {
        EventKind::Classic => &[ACL_EVENT_DEVICE_USE_ONLY, ACL_EVENT_EXTERNAL],
        EventKind::Ex => &[ACL_EVENT_IPC],
    };
    ensure!(
        (1..=COMMON).contains(&flags) || alone.contains(&flags),
        ACL_ERROR_RT_PARAM_INVALID,
        "{flags:#x} is no valid set of event flags"
    );
    ensure!(
        flags != ACL_EVENT_IPC || !chip().is_310p(),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "this chip has no IPC events"
    );
    output.set(EVENTS.insert(Arc::new(Event::new(Context::current()?, kind, flags)?)));
    Ok(())
}

pub(crate) unsafe fn aclrtCreateEvent(event: *mut aclrtEvent) -> Result {
    // SAFETY: the caller's duties are the same.
    unsafe { create_event(event, EventKind::Classic, Event::DEFAULT_FLAGS) }
}

pub(crate) unsafe fn aclrtCreateEventWithFlag(event: *mut aclrtEvent, flags: u32) -> Result {
    // SAFETY: the caller's duties are the same.
    unsafe { create_event(event, EventKind::Classic, flags) }
}

pub(crate) unsafe fn aclrtCreateEventExWithFlag(event: *mut aclrtEvent, flags: u32) -> Result {
    // SAFETY: the caller's duties are the same.
    unsafe { create_event(event, EventKind::Ex, flags) }
}

pub(crate) fn aclrtDestroyEvent(handle: aclrtEvent) -> Result {
    event(handle)?;
    EVENTS.remove(handle).map(drop)
}

/// Applies `step` to an event and a stream. A graph does not take an external event in: each replay
/// uses it anew, as a program would.
fn apply(
    event: Arc<Event>,
    stream: &Arc<Stream>,
    external: bool,
    step: impl Fn(&Event, &Arc<Stream>) -> Result + Send + Sync + 'static,
) -> Result {
    if external {
        event.require_external_use(stream)?;
    }
    match external || event.flags == ACL_EVENT_EXTERNAL {
        true => stream.now_or_at_replay(move |stream| step(&event, stream)),
        false => step(&event, stream),
    }
}

fn is_external(flag: u32) -> Result<bool> {
    ensure!(flag <= 1, ACL_ERROR_INVALID_PARAM, "there is no flag {flag}");
    Ok(flag == 1)
}

pub(crate) fn aclrtRecordEvent(handle: aclrtEvent, stream: aclrtStream) -> Result {
    aclrtRecordEventWithFlag(handle, stream, ACL_EVENT_RECORD_DEFAULT)
}

pub(crate) fn aclrtRecordEventWithFlag(
    handle: aclrtEvent,
    stream: aclrtStream,
    flag: u32,
) -> Result {
    let (event, external) = (event(handle)?, is_external(flag)?);
    let stream = Stream::named(stream)?;
    event.require_on_host()?;
    apply(event, &Context::for_work()?.own(stream)?, external, Event::record)
}

pub(crate) fn aclrtStreamWaitEvent(stream: aclrtStream, handle: aclrtEvent) -> Result {
    aclrtStreamWaitEventWithFlag(stream, handle, 0, ACL_EVENT_WAIT_DEFAULT)
}

pub(crate) fn aclrtStreamWaitEventWithFlag(
    stream: aclrtStream,
    handle: aclrtEvent,
    seconds: u32,
    flag: u32,
) -> Result {
    let (event, external) = (event(handle)?, is_external(flag)?);
    ensure!(
        !external || seconds == 0,
        ACL_ERROR_INVALID_PARAM,
        "an external wait takes no timeout"
    );
    let stream = Stream::named(stream)?;
    event.require_waitable()?;
    let stream = Context::for_work()?.own(stream)?;
    if stream.world().faults.skips_waits() {
        return Ok(());
    }
    let limit = (seconds > 0).then(|| Duration::from_secs(seconds.into()));
    apply(event, &stream, external, move |event, stream| event.wait(stream, limit))
}

pub(crate) fn aclrtResetEvent(handle: aclrtEvent, stream: aclrtStream) -> Result {
    let event = event(handle)?;
    let stream = Stream::named(stream)?;
    event.require_waitable()?;
    let context = Context::current()?;
    event.require_classic()?;
    apply(event, &context.own(stream)?, false, |event, stream| event.reset(stream))
}

/// The event of a query, once its output has been checked too.
unsafe fn queried<T>(
    handle: aclrtEvent,
    status: *mut T,
    classic_only: bool,
) -> Result<(Arc<Event>, Out<T>)> {
    non_null(handle, "event")?;
    // SAFETY: the pointer is null or writable.
    let status = unsafe { Out::acl(status, "status") }?;
    let event = event(handle)?;
    if classic_only {
        event.require_classic()?;
    }
    event.require_observable()?;
    Ok((event, status))
}

pub(crate) unsafe fn aclrtQueryEvent(handle: aclrtEvent, status: *mut aclrtEventStatus) -> Result {
    // SAFETY: the caller's duties are the same.
    let (event, status) = unsafe { queried(handle, status, true) }?;
    status.set(match event.query()?.unwrap_or(true) {
        true => aclrtEventStatus::ACL_EVENT_STATUS_COMPLETE,
        false => aclrtEventStatus::ACL_EVENT_STATUS_NOT_READY,
    });
    Ok(())
}

pub(crate) unsafe fn aclrtQueryEventStatus(
    handle: aclrtEvent,
    status: *mut aclrtEventRecordedStatus,
) -> Result {
    // SAFETY: the caller's duties are the same.
    let (event, status) = unsafe { queried(handle, status, false) }?;
    status.set(match event.query()?.unwrap_or(event.kind == EventKind::Ex) {
        true => aclrtEventRecordedStatus::ACL_EVENT_RECORDED_STATUS_COMPLETE,
        false => aclrtEventRecordedStatus::ACL_EVENT_RECORDED_STATUS_NOT_READY,
    });
    Ok(())
}

pub(crate) unsafe fn aclrtQueryEventWaitStatus(
    handle: aclrtEvent,
    status: *mut aclrtEventWaitStatus,
) -> Result {
    // SAFETY: the caller's duties are the same.
    let (event, status) = unsafe { queried(handle, status, true) }?;
    status.set(match event.waits_are_over() {
        true => aclrtEventWaitStatus::ACL_EVENT_WAIT_STATUS_COMPLETE,
        false => aclrtEventWaitStatus::ACL_EVENT_WAIT_STATUS_NOT_READY,
    });
    Ok(())
}

pub(crate) fn aclrtSynchronizeEvent(event: aclrtEvent) -> Result {
    aclrtSynchronizeEventWithTimeout(event, -1)
}

pub(crate) fn aclrtSynchronizeEventWithTimeout(handle: aclrtEvent, milliseconds: i32) -> Result {
    // The outer layer lets 0 through to the inner one, which looks at the handle first.
    if milliseconds < -1 {
        timeout(milliseconds).map_err(Error::unrecorded)?;
    }
    let event = event(handle)?;
    let limit = timeout(milliseconds)?;
    event.require_observable()?;
    event.synchronize(limit)
}

pub(crate) unsafe fn aclrtEventElapsedTime(
    milliseconds: *mut f32,
    start: aclrtEvent,
    end: aclrtEvent,
) -> Result {
    // SAFETY: the pointer is null or writable.
    let milliseconds = unsafe { Out::acl(milliseconds, "ms") }?;
    non_null(end, "endEvent")?;
    let (start, end) = (event(start)?, event(end)?);
    start.require_observable()?;
    end.require_observable()?;
    milliseconds.set(end.milliseconds_since(&start)?);
    Ok(())
}

pub(crate) unsafe fn aclrtEventGetTimestamp(handle: aclrtEvent, microseconds: *mut u64) -> Result {
    // SAFETY: the pointer is null or writable.
    let (microseconds, event) = (unsafe { Out::acl(microseconds, "timestamp") }?, event(handle)?);
    event.require_observable()?;
    microseconds.set(event.timestamp()?.as_micros() as u64);
    Ok(())
}
