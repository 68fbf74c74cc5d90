//! Host callbacks.

use crate::arguments::timeout;
use crate::prelude::*;

/// # Safety
/// `function` may be called with `data`, on any thread, for as long as the result lives.
unsafe fn bind(
    function: aclrtCallback,
    data: *mut c_void,
) -> Result<impl Fn() + Send + Sync + 'static> {
    let Some(function) = function else {
        bail!(ACL_ERROR_RT_PARAM_INVALID, "the function is null")
    };
    let data = data as usize;
    // SAFETY: the caller vouches for the call.
    Ok(move || unsafe { function(data as *mut c_void) })
}

/// A stream of any context. Only the default stream needs a current one.
fn subscribed_stream(handle: aclrtStream) -> Result<Arc<Stream>> {
    Stream::named(handle)?.map_or_else(|| Stream::lookup(handle), Ok)
}

pub(crate) fn aclrtSubscribeReport(thread: u64, stream: aclrtStream) -> Result {
    let stream = subscribed_stream(stream)?;
    // The newer chips create an event here.
    if !chip().is_310p() {
        Context::current()?;
    }
    stream.subscribe(thread)
}

pub(crate) fn aclrtUnSubscribeReport(thread: u64, stream: aclrtStream) -> Result {
    subscribed_stream(stream)?.unsubscribe(thread)
}

pub(crate) unsafe fn aclrtLaunchCallback(
    function: aclrtCallback,
    data: *mut c_void,
    block: aclrtCallbackBlockType,
    stream: aclrtStream,
) -> Result {
    let blocks = block == aclrtCallbackBlockType::ACL_CALLBACK_BLOCK;
    ensure!(
        blocks || block == aclrtCallbackBlockType::ACL_CALLBACK_NO_BLOCK,
        ACL_ERROR_INVALID_PARAM,
        "there is no block type {}",
        block.0
    );
    let stream = Stream::named(stream)?;
    // SAFETY: the caller vouches for the callback.
    let call = unsafe { bind(function, data) }?;
    stream.iter().try_for_each(|stream| stream.refuse_host_functions())?;
    Context::current()?.own(stream)?.launch_callback(blocks, call)
}

pub(crate) unsafe fn aclrtLaunchHostFunc(
    stream: aclrtStream,
    function: aclrtHostFunc,
    data: *mut c_void,
) -> Result {
    let stream = Stream::named(stream)?;
    // SAFETY: the caller vouches for the callback.
    let call = unsafe { bind(function, data) }?;
    stream.iter().try_for_each(|stream| stream.refuse_subscriber())?;
    let stream = Context::for_work()?.own(stream)?;
    stream.refuse_subscriber()?;
    stream.launch_host_function(call)
}

pub(crate) fn aclrtProcessReport(milliseconds: i32) -> Result {
    process_report(timeout(milliseconds).map_err(|error| error.with_code(ACL_ERROR_INVALID_PARAM))?)
}
