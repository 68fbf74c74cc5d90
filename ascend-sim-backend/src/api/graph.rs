//! Capturing graphs, and running them and built models.

use serde_json::json;

use crate::arguments::{c_path, timeout};
use crate::prelude::*;

pub(crate) fn aclmdlRICaptureBegin(stream: aclrtStream, mode: aclmdlRICaptureMode) -> Result {
    non_null(stream, "stream")?;
    Capture::check_mode(mode)?;
    Capture::begin(&Stream::for_submit(stream)?, mode, None)
}

pub(crate) unsafe fn aclmdlRICaptureGetInfo(
    stream: aclrtStream,
    status: *mut aclmdlRICaptureStatus,
    model: *mut aclmdlRI,
) -> Result {
    ensure!(
        !status.is_null() || !model.is_null(),
        ACL_ERROR_INVALID_PARAM,
        "status and modelRI are both null"
    );
    // SAFETY: the pointers are null or writable.
    let (status, model) = unsafe { (Out::optional(status), Out::optional(model)) };
    let capture = Stream::lookup(stream)?.capture();
    model.set(capture.as_ref().map_or(std::ptr::null_mut(), |capture| capture.model()));
    status.set(match capture {
        None => aclmdlRICaptureStatus::ACL_MODEL_RI_CAPTURE_STATUS_NONE,
        Some(capture) if capture.is_invalidated() => {
            aclmdlRICaptureStatus::ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED
        }
        Some(_) => aclmdlRICaptureStatus::ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE,
    });
    Ok(())
}

pub(crate) unsafe fn aclmdlRICaptureEnd(stream: aclrtStream, model: *mut aclmdlRI) -> Result {
    non_null(stream, "stream")?;
    // SAFETY: the pointer is null or writable.
    let model = unsafe { Out::acl(model, "modelRI") }?;
    let stream = Stream::for_submit(stream)?;
    let capture = stream.require_capture()?;
    model.set(std::ptr::null_mut());
    model.set(capture.end(&stream)?);
    Ok(())
}

pub(crate) unsafe fn aclmdlRICaptureThreadExchangeMode(mode: *mut aclmdlRICaptureMode) -> Result {
    non_null(mode, "mode")?;
    // SAFETY: the pointer is valid.
    let mode = unsafe { &mut *mode };
    Capture::check_mode(*mode)?;
    *mode = Capture::exchange_thread_mode(*mode);
    Ok(())
}

/// A model of the current context.
fn own_model(handle: aclmdlRI) -> Result<Arc<dyn Model>> {
    non_null(handle, "modelRI")?;
    let model = MODELS.get(handle)?;
    let (owner, current) = (model.context(), Context::current()?);
    ensure!(
        owner.id == current.id,
        ACL_ERROR_RT_MODEL_CONTEXT,
        "the model belongs to {owner}, but {current} is current"
    );
    Ok(model)
}

pub(crate) fn aclmdlRIExecuteAsync(model: aclmdlRI, stream: aclrtStream) -> Result {
    let model = own_model(model)?;
    let stream = Stream::for_submit(stream)?;
    stream.refuse_capturing()?;
    model.launch(&stream)
}

pub(crate) fn aclmdlRIExecute(model: aclmdlRI, milliseconds: i32) -> Result {
    let (model, limit) = (own_model(model)?, timeout(milliseconds)?);
    let stream = model.context().create_stream(0)?;
    let outcome = model.launch(&stream).and_then(|()| stream.synchronize(limit));
    stream.destroy(true).and(outcome)
}

pub(crate) fn aclmdlRIDestroy(handle: aclmdlRI) -> Result {
    own_model(handle)?.destroy()?;
    MODELS.remove(handle).map(drop)
}

/// Writes a captured graph's tasks as a trace, with a track per branch and made-up times.
pub(crate) unsafe fn aclmdlRIDebugJsonPrint(
    model: aclmdlRI,
    path: *const c_char,
    _flags: u32,
) -> Result {
    // SAFETY: the path is null or a C string.
    let (graph, path) = (Graph::get(model)?, unsafe { c_path(path, "path") }?);
    let event = |(index, (branch, task)): (usize, (usize, &Task))| json!({ "name": &**task.name(), "pid": "graph", "tid": format!("stream{branch}"), "ph": "X", "ts": 10 * index, "dur": 9 });
    let trace: serde_json::Value = graph.tasks().enumerate().map(event).collect();
    std::fs::write(path, format!("{trace:#}\n"))
        .or_else(|why| bail!(ACL_ERROR_RT_PARAM_INVALID, "cannot write {}: {why}", path.display()))
}
