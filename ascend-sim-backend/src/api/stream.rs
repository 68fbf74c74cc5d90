//! Streams.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::arguments::{c_text, timeout};
use crate::prelude::*;

pub(crate) unsafe fn aclrtCreateStream(stream: *mut aclrtStream) -> Result {
    // SAFETY: the caller's duties are the same.
    unsafe { aclrtCreateStreamWithConfig(stream, 0, 0) }
}

pub(crate) unsafe fn aclrtCreateStreamWithConfig(
    stream: *mut aclrtStream,
    priority: u32,
    flags: u32,
) -> Result {
    // SAFETY: the pointer is null or writable.
    let output = unsafe { Out::acl(stream, "stream") }?;
    let stream = Context::current()?.create_stream(flags)?;
    stream.priority.store(priority.cast_signed().clamp(0, 7).cast_unsigned(), Relaxed);
    output.set(stream.handle());
    Ok(())
}

fn destroy_stream(handle: aclrtStream, forced: bool) -> Result {
    non_null(handle, "stream")?;
    let stream = Stream::named(handle)?;
    stream.iter().try_for_each(|stream| stream.refuse_capturing())?;
    Context::for_work()?.own(stream)?.destroy(forced)
}

pub(crate) fn aclrtDestroyStream(stream: aclrtStream) -> Result {
    destroy_stream(stream, false)
}

pub(crate) fn aclrtDestroyStreamForce(stream: aclrtStream) -> Result {
    destroy_stream(stream, true)
}

/// A stream of any context, or `None` for one that the host does not drive: CANN takes it to be idle.
fn awaitable(handle: aclrtStream) -> Result<Option<Arc<Stream>>> {
    match Stream::named(handle)? {
        Some(stream)
            if stream.is_persistent() || stream.flags & ACL_STREAM_DEVICE_USE_ONLY != 0 =>
        {
            Ok(None)
        }
        Some(stream) => Context::for_work().map(|_| Some(stream)),
        None => Context::for_work()?.default_stream().map(Some),
    }
}

pub(crate) fn aclrtSynchronizeStream(stream: aclrtStream) -> Result {
    aclrtSynchronizeStreamWithTimeout(stream, -1)
}

pub(crate) fn aclrtSynchronizeStreamWithTimeout(stream: aclrtStream, milliseconds: i32) -> Result {
    // The outer layer lets 0 through to the inner one, which looks at the handle first.
    if milliseconds == 0 {
        Stream::named(stream)?;
    }
    let limit = timeout(milliseconds)
        .map_err(|error| if milliseconds == 0 { error } else { error.unrecorded() })?;
    awaitable(stream)?.map_or(Ok(()), |stream| stream.synchronize(limit))
}

pub(crate) unsafe fn aclrtStreamQuery(
    stream: aclrtStream,
    status: *mut aclrtStreamStatus,
) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(status, "status") }?.set(
        match awaitable(stream)?.map_or(Ok(true), |stream| stream.query())? {
            true => aclrtStreamStatus::ACL_STREAM_STATUS_COMPLETE,
            false => aclrtStreamStatus::ACL_STREAM_STATUS_NOT_READY,
        },
    );
    Ok(())
}

pub(crate) unsafe fn aclrtStreamGetId(stream: aclrtStream, id: *mut i32) -> Result {
    // SAFETY: the pointer is null or writable.
    let id = unsafe { Out::acl(id, "streamId") }?;
    id.set(Stream::named(stream)?.map_or_else(|| Stream::lookup(stream), Ok)?.id as i32);
    Ok(())
}

/// The mode is that of the stream's whole context.
pub(crate) fn aclrtSetStreamFailureMode(stream: aclrtStream, mode: u64) -> Result {
    let stream = Stream::for_submit(stream)?;
    ensure!(mode <= 1, ACL_ERROR_RT_PARAM_INVALID, "there is no failure mode {mode}");
    stream.context.set_stop_on_failure(mode == 1)
}

pub(crate) fn aclrtSetOpWaitTimeout(seconds: u32) -> Result {
    if chip().is_310p() {
        Context::current()?;
    }
    World::current().set_wait_limit((seconds > 0).then(|| Duration::from_secs(seconds.into())));
    Ok(())
}

pub(crate) unsafe fn aclrtStreamGetFlags(stream: aclrtStream, flags: *mut u32) -> Result {
    const KNOWN: u32 = 2 * ACL_STREAM_DEVICE_USE_ONLY - 1;
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(flags, "flags") }?.set(Stream::lookup(stream)?.flags & KNOWN);
    Ok(())
}

pub(crate) unsafe fn aclrtStreamGetPriority(stream: aclrtStream, priority: *mut u32) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(priority, "priority") }?.set(Stream::lookup(stream)?.priority.load(Relaxed));
    Ok(())
}

fn interrupt(stream: aclrtStream, for_good: bool) -> Result {
    let stream = Stream::for_submit(stream)?;
    ensure!(
        !chip().is_310p(),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "the {} cannot interrupt a stream",
        chip().name
    );
    stream.interrupt(for_good)
}

pub(crate) fn aclrtStreamAbort(stream: aclrtStream) -> Result {
    interrupt(stream, false)
}

pub(crate) fn aclrtStreamStop(stream: aclrtStream) -> Result {
    non_null_rt(stream, "stream")?;
    interrupt(stream, true)
}

pub(crate) unsafe fn aclrtRegStreamStateCallback(
    name: *const c_char,
    callback: aclrtStreamStateCallback,
    data: *mut c_void,
) -> Result {
    // SAFETY: the name is null or a C string.
    let name = unsafe { c_text(name, "regName") }?;
    let mut callbacks = STREAM_STATE_CALLBACKS.lock();
    match callback {
        None => drop(callbacks.remove(&name)),
        Some(_) if callbacks.contains_key(&name) => {
            bail!(ACL_ERROR_RT_PARAM_INVALID, "a callback is registered as {name:?} already")
        }
        Some(callback) => drop(callbacks.insert(name, (callback, data as usize))),
    }
    Ok(())
}
