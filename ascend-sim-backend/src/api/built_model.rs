//! Building a model by hand, and the jumps between its streams.

use std::any::Any;

use crate::prelude::*;
use crate::program::{BuiltModel, Comparison, Step};

fn lookup(handle: aclmdlRI) -> Result<Arc<BuiltModel>> {
    non_null(handle, "modelRI")?;
    let model: Arc<dyn Any + Send + Sync> = MODELS.get(handle)?;
    model
        .downcast()
        .map_err(|_| Error::new(ACL_ERROR_RT_PARAM_INVALID, "the model was captured, not built"))
}

fn check_context(model: &BuiltModel) -> Result {
    ensure!(
        model.context().id == Context::current()?.id,
        ACL_ERROR_RT_MODEL_CONTEXT,
        "the model belongs to another context"
    );
    Ok(())
}

/// The arguments of a call that takes a model and one of its streams.
fn model_and_stream(
    model: aclmdlRI,
    stream: aclrtStream,
) -> Result<(Arc<BuiltModel>, Arc<Stream>)> {
    let (model, stream) = (lookup(model)?, Stream::for_submit(stream)?);
    ensure!(
        !stream.is_capturing(),
        ACL_ERROR_RT_STREAM_CAPTURED,
        "stream {} is being captured",
        stream.id
    );
    check_context(&model)?;
    Ok((model, stream))
}

pub(crate) unsafe fn aclmdlRIBuildBegin(model: *mut aclmdlRI, flag: u32) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(model, "modelRI") }?;
    ensure!(flag == 0, ACL_ERROR_RT_PARAM_INVALID, "flag is {flag}, but is reserved and must be 0");
    out.set(MODELS.insert(Arc::new(BuiltModel::new(Context::current()?))));
    Ok(())
}

pub(crate) fn aclmdlRIBindStream(model: aclmdlRI, stream: aclrtStream, flag: u32) -> Result {
    let (model, stream) = model_and_stream(model, stream)?;
    let (id, head) = (stream.id, flag == ACL_MODEL_STREAM_FLAG_HEAD);
    ensure!(
        head || flag == ACL_MODEL_STREAM_FLAG_DEFAULT,
        ACL_ERROR_RT_PARAM_INVALID,
        "there is no stream flag {flag:#x}"
    );
    ensure!(
        stream.is_persistent(),
        ACL_ERROR_RT_PARAM_INVALID,
        "stream {id} was not created with ACL_STREAM_PERSISTENT"
    );
    ensure!(
        !stream.has_recorder(),
        ACL_ERROR_RT_STREAM_MODEL,
        "stream {id} is already bound to a model"
    );
    model.bind(&stream, head);
    Ok(())
}

pub(crate) fn aclmdlRIUnbindStream(model: aclmdlRI, stream: aclrtStream) -> Result {
    let (model, stream) = model_and_stream(model, stream)?;
    model.unbind(&stream)
}

pub(crate) fn aclmdlRIEndTask(model: aclmdlRI, stream: aclrtStream) -> Result {
    let (model, stream) = model_and_stream(model, stream)?;
    model.end_tasks(&stream)
}

pub(crate) fn aclmdlRIBuildEnd(model: aclmdlRI, reserved: *mut c_void) -> Result {
    ensure!(reserved.is_null(), ACL_ERROR_INVALID_PARAM, "reserve must be null");
    let model = lookup(model)?;
    check_context(&model)?;
    model.finish()
}

/// Appends the step that `make` builds from the id of `other`, a stream that it starts.
fn append_start(
    other: aclrtStream,
    stream: aclrtStream,
    make: impl FnOnce(u32) -> Result<Step>,
) -> Result {
    non_null(other, "the stream to start")?;
    non_null(stream, "stream")?;
    let (other, stream) = (Stream::lookup(other)?, Stream::for_submit(stream)?);
    let step = make(other.id)?;
    BuiltModel::of(&other)?;
    BuiltModel::of(&stream)?.append(&stream, step);
    Ok(())
}

pub(crate) fn aclrtActiveStream(other: aclrtStream, stream: aclrtStream) -> Result {
    append_start(other, stream, |other| Ok(Step::Activate(other)))
}

pub(crate) fn aclrtSwitchStream(
    left: *mut c_void,
    condition: aclrtCondition,
    right: *mut c_void,
    data_type: aclrtCompareDataType,
    if_true: aclrtStream,
    if_false: aclrtStream,
    stream: aclrtStream,
) -> Result {
    non_null(left, "leftValue")?;
    non_null(right, "rightValue")?;
    ensure!(
        if_false.is_null(),
        ACL_ERROR_INVALID_PARAM,
        "falseStream is reserved and must be null"
    );
    append_start(if_true, stream, |stream| {
        let comparison = Comparison::new(rtCondition_t(condition.0))?;
        let wide = data_type == aclrtCompareDataType::ACL_RT_SWITCH_INT64;
        ensure!(
            wide || data_type == aclrtCompareDataType::ACL_RT_SWITCH_INT32,
            ACL_ERROR_RT_PARAM_INVALID,
            "there is no data type {}",
            data_type.0
        );
        Ok(Step::SwitchStream { comparison, left: left as u64, right: right as u64, wide, stream })
    })
}
