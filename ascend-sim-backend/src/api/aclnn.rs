//! Operator descriptors and executors. The operators themselves are in [`crate::ops::operators`].

use crate::ops::descriptor::{
    INT_ARRAYS, Ints, SCALARS, ScalarDescriptor, TENSOR_LISTS, TENSORS, TensorDescriptor,
};
use crate::ops::executor::{Among, EXECUTORS, Executor};
pub(crate) use crate::ops::operators::*;
use crate::prelude::*;

/// The most entries of an array argument. A larger count is a mistake, and cannot be read.
const MAX_ENTRIES: u64 = 1 << 24;

/// # Safety
/// `first` is null or points to `len` values that outlive the slice.
unsafe fn array<'a, T>(first: *const T, len: u64, name: &str) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    ensure!(!first.is_null(), ACLNN_ERR_PARAM_NULLPTR, "{name} is null, but has {len} entries");
    ensure!(len <= MAX_ENTRIES, ACLNN_ERR_PARAM_INVALID, "{name} has {len} entries");
    // SAFETY: the caller's duty.
    Ok(unsafe { std::slice::from_raw_parts(first, len as usize) })
}

/// Destroying null succeeds, and gives `None`.
fn destroy<T: Send + Sync + 'static, C>(
    handles: &Handles<T>,
    handle: *const C,
) -> Result<Option<Arc<T>>> {
    let removed = (!handle.is_null()).then(|| handles.remove(handle.cast_mut().cast()));
    removed.transpose().map_err(|error| error.with_code(ACLNN_ERR_PARAM_INVALID))
}

/// There is nothing to load: `aclInit` covers the operators, as it does in CANN.
pub(crate) fn aclnnInit(_config_path: *const c_char) -> Result {
    Ok(())
}

pub(crate) fn aclnnFinalize() -> Result {
    Ok(())
}

#[allow(clippy::too_many_arguments)]
pub(crate) unsafe fn aclCreateTensor(
    view_dims: *const i64,
    rank: u64,
    dtype: aclDataType,
    strides: *const i64,
    offset: i64,
    format: aclFormat,
    storage_dims: *const i64,
    storage_rank: u64,
    data: *mut c_void,
) -> Result<*mut aclTensor> {
    // SAFETY: the C caller passes arrays of the stated lengths.
    let copy = |first, len, name| unsafe { array(first, len, name) }.map(Ints::from_slice);
    copy(storage_dims, storage_rank, "storageDims")?;
    let descriptor = TensorDescriptor {
        shape: copy(view_dims, rank, "viewDims")?,
        strides: (!strides.is_null()).then(|| copy(strides, rank, "stride")).transpose()?,
        offset,
        dtype,
        format,
        address: (data as u64).into(),
    };
    Ok(TENSORS.insert(Arc::new(descriptor)).cast())
}

pub(crate) unsafe fn aclCreateScalar(
    value: *mut c_void,
    dtype: aclDataType,
) -> Result<*mut aclScalar> {
    ensure!(!value.is_null(), ACLNN_ERR_PARAM_NULLPTR, "value is null");
    // SAFETY: the C caller passes a value of that type.
    Ok(SCALARS.insert(Arc::new(unsafe { ScalarDescriptor::new(value, dtype) })).cast())
}

pub(crate) unsafe fn aclCreateIntArray(values: *const i64, len: u64) -> Result<*mut aclIntArray> {
    // SAFETY: the C caller passes an array of that length.
    let values = unsafe { array(values, len, "value") }?;
    Ok(INT_ARRAYS.insert(Arc::new(Ints::from_slice(values))).cast())
}

pub(crate) unsafe fn aclCreateTensorList(
    tensors: *const *const aclTensor,
    len: u64,
) -> Result<*mut aclTensorList> {
    // SAFETY: the C caller passes an array of that length.
    let tensors = unsafe { array(tensors, len, "value") }?;
    Ok(TENSOR_LISTS
        .insert(Arc::new(tensors.iter().map(|&tensor| tensor as usize).collect()))
        .cast())
}

pub(crate) fn aclDestroyTensor(tensor: *const aclTensor) -> Result {
    destroy(&TENSORS, tensor).map(drop)
}

pub(crate) fn aclDestroyScalar(scalar: *const aclScalar) -> Result {
    destroy(&SCALARS, scalar).map(drop)
}

pub(crate) fn aclDestroyIntArray(array: *const aclIntArray) -> Result {
    destroy(&INT_ARRAYS, array).map(drop)
}

/// Destroys the tensors in the list too, all of them even if one is stale.
pub(crate) fn aclDestroyTensorList(list: *const aclTensorList) -> Result {
    let tensors = destroy(&TENSOR_LISTS, list)?.unwrap_or_default();
    tensors.iter().map(|&tensor| aclDestroyTensor(tensor as _)).fold(Ok(()), Result::and)
}

pub(crate) fn aclSetAclOpExecutorRepeatable(executor: *mut aclOpExecutor) -> Result {
    Executor::find(executor)?.make_repeatable()
}

pub(crate) fn aclDestroyAclOpExecutor(executor: *mut aclOpExecutor) -> Result {
    Executor::find(executor)?;
    destroy(&EXECUTORS, executor).map(drop)
}

pub(crate) fn aclSetInputTensorAddr(
    executor: *mut aclOpExecutor,
    index: usize,
    tensor: *mut aclTensor,
    address: *mut c_void,
) -> Result {
    Executor::find(executor)?.set_address(Among::Inputs, index, tensor, address)
}

pub(crate) fn aclSetOutputTensorAddr(
    executor: *mut aclOpExecutor,
    index: usize,
    tensor: *mut aclTensor,
    address: *mut c_void,
) -> Result {
    Executor::find(executor)?.set_address(Among::Outputs, index, tensor, address)
}

pub(crate) fn aclSetTensorAddr(
    executor: *mut aclOpExecutor,
    index: usize,
    tensor: *mut aclTensor,
    address: *mut c_void,
) -> Result {
    Executor::find(executor)?.set_address(Among::All, index, tensor, address)
}
