//! Streams.

use std::time::Duration;

use crate::arguments::timeout;
use crate::prelude::*;

pub(crate) unsafe fn aclrtCreateStream(stream: *mut aclrtStream) -> Result {
    // SAFETY: the caller's duties are the same.
    unsafe { aclrtCreateStreamWithConfig(stream, 0, 0) }
}

/// CANN clamps the priority, which affects only speed.
pub(crate) unsafe fn aclrtCreateStreamWithConfig(
    stream: *mut aclrtStream,
    _priority: u32,
    flags: u32,
) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(stream, "stream") }?.set(Context::current()?.create_stream(flags)?.handle());
    Ok(())
}

fn destroy_stream(handle: aclrtStream, forced: bool) -> Result {
    non_null(handle, "stream")?;
    let stream = Stream::named(handle)?;
    stream
        .iter()
        .try_for_each(|stream| stream.refuse_capturing())?;
    Context::current()?.own(stream)?.destroy(forced)
}

pub(crate) fn aclrtDestroyStream(stream: aclrtStream) -> Result {
    destroy_stream(stream, false)
}

pub(crate) fn aclrtDestroyStreamForce(stream: aclrtStream) -> Result {
    destroy_stream(stream, true)
}

/// A stream of any context, or `None` for a persistent one, which CANN takes to be always idle.
fn awaitable(handle: aclrtStream) -> Result<Option<Arc<Stream>>> {
    match Stream::named(handle)? {
        Some(stream) if stream.is_persistent() => Ok(None),
        Some(stream) => Context::current().map(|_| Some(stream)),
        None => Context::current()?.default_stream().map(Some),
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
    let limit = timeout(milliseconds).map_err(|error| {
        if milliseconds == 0 {
            error
        } else {
            error.unrecorded()
        }
    })?;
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
    id.set(
        Stream::named(stream)?
            .map_or_else(|| Stream::lookup(stream), Ok)?
            .id as i32,
    );
    Ok(())
}

/// The mode is that of the stream's whole context.
pub(crate) fn aclrtSetStreamFailureMode(stream: aclrtStream, mode: u64) -> Result {
    let stream = Stream::for_submit(stream)?;
    ensure!(
        mode <= 1,
        ACL_ERROR_RT_PARAM_INVALID,
        "there is no failure mode {mode}"
    );
    stream.context.set_stop_on_failure(mode == 1)
}

pub(crate) fn aclrtSetOpWaitTimeout(seconds: u32) -> Result {
    if chip().is_310p() {
        Context::current()?;
    }
    World::current().set_wait_limit((seconds > 0).then(|| Duration::from_secs(seconds.into())));
    Ok(())
}
