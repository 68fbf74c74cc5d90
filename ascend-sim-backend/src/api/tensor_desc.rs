//! Tensor descriptions. They live on the host and need no device.

use std::ffi::{CStr, c_int};
use std::{ptr, slice};

use super::aclDataTypeSize;
use crate::layout;
use crate::prelude::*;
use crate::tensor_description::{DESCRIPTIONS, TensorDescription};

const UNKNOWN_RANK: i64 = -2;

fn with<R>(
    desc: *const aclTensorDesc,
    use_it: impl FnOnce(&mut TensorDescription) -> R,
) -> Result<R> {
    non_null(desc, "desc")?;
    let description = DESCRIPTIONS
        .get(desc.cast_mut().cast())
        .map_err(|error| error.with_code(ACL_ERROR_INVALID_PARAM))?;
    Ok(use_it(&mut description.lock()))
}

/// # Safety
/// `items` is null or points to `count` values.
unsafe fn read_array<T: Copy>(items: *const T, count: usize, name: &'static str) -> Result<Vec<T>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    non_null(items, name)?;
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(items, count) }.to_vec())
}

/// The setters refuse null even for a scalar, and take a negative rank for 0.
///
/// # Safety
/// `dims` is null or points to `rank` values.
unsafe fn read_shape(rank: c_int, dims: *const i64) -> Result<Vec<i64>> {
    non_null(dims, "dims")?;
    // SAFETY: the caller's promise.
    unsafe { read_array(dims, rank.max(0) as usize, "dims") }
}

pub(crate) unsafe fn aclCreateTensorDesc(
    data_type: aclDataType,
    rank: c_int,
    dims: *const i64,
    format: aclFormat,
) -> Result<*mut aclTensorDesc> {
    ensure!(rank >= 0, ACL_ERROR_INVALID_PARAM, "numDims is {rank}");
    // SAFETY: the C caller passes `rank` dimensions.
    let shape = unsafe { read_array(dims, rank as usize, "dims") }?;
    Ok(TensorDescription::create(data_type, shape, format))
}

pub(crate) fn aclDestroyTensorDesc(desc: *const aclTensorDesc) -> Result {
    if !desc.is_null() {
        DESCRIPTIONS.remove(desc.cast_mut().cast())?;
    }
    Ok(())
}

pub(crate) fn aclGetTensorDescType(desc: *const aclTensorDesc) -> aclDataType {
    with(desc, |desc| desc.data_type).unwrap_or(aclDataType::ACL_DT_UNDEFINED)
}

pub(crate) fn aclGetTensorDescFormat(desc: *const aclTensorDesc) -> aclFormat {
    with(desc, |desc| desc.format).unwrap_or(aclFormat::ACL_FORMAT_UNDEFINED)
}

pub(crate) fn aclGetTensorDescElementCount(desc: *const aclTensorDesc) -> Result<usize> {
    let multiply = |count: usize, &size: &i64| count.checked_mul(size.try_into().ok()?);
    with(desc, |desc| desc.shape.iter().try_fold(1, multiply).unwrap_or(0))
}

pub(crate) fn aclGetTensorDescSize(desc: *const aclTensorDesc) -> Result<usize> {
    let count = aclGetTensorDescElementCount(desc)?;
    Ok(count.checked_mul(aclDataTypeSize(aclGetTensorDescType(desc))).unwrap_or(0))
}

pub(crate) fn aclGetTensorDescNumDims(desc: *const aclTensorDesc) -> Result<usize> {
    with(desc, |desc| match desc.shape.first() {
        Some(&UNKNOWN_RANK) => ACL_UNKNOWN_RANK as usize,
        _ => desc.shape.len(),
    })
}

fn dim(desc: *const aclTensorDesc, index: usize) -> Result<i64> {
    with(desc, |desc| desc.shape.get(index).copied())?.ok_or_else(|| {
        Error::new(ACL_ERROR_INVALID_PARAM, format!("the tensor has no axis {index}"))
    })
}

pub(crate) fn aclGetTensorDescDim(desc: *const aclTensorDesc, index: usize) -> i64 {
    dim(desc, index).unwrap_or(-1)
}

pub(crate) unsafe fn aclGetTensorDescDimV2(
    desc: *const aclTensorDesc,
    index: usize,
    size: *mut i64,
) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::acl(size, "dimSize") }?.set(dim(desc, index)?);
    Ok(())
}

pub(crate) unsafe fn aclGetTensorDescDimRange(
    desc: *const aclTensorDesc,
    index: usize,
    room: usize,
    range: *mut i64,
) -> Result {
    // SAFETY: the C caller passes null or `room` writable values, and two are written only if they fit.
    let out = unsafe { Out::acl(range.cast::<[i64; 2]>(), "dimRange") }?;
    let Some(range) = with(desc, |desc| desc.shape_ranges.get(index).copied())? else {
        bail!(ACL_ERROR_INVALID_PARAM, "no range was set for axis {index}");
    };
    ensure!(room >= 2, ACL_ERROR_INVALID_PARAM, "dimRangeNum is {room}, but a range has 2 values");
    out.set(range);
    Ok(())
}

pub(crate) unsafe fn aclSetTensorShapeRange(
    desc: *mut aclTensorDesc,
    count: usize,
    ranges: *mut [i64; 2],
) -> Result {
    // SAFETY: the C caller passes `count` ranges.
    let ranges = unsafe { read_array(ranges, count, "dimsRange") }?;
    with(desc, |desc| desc.shape_ranges = ranges)
}

pub(crate) unsafe fn aclSetTensorValueRange(
    desc: *mut aclTensorDesc,
    count: usize,
    ranges: *mut [i64; 2],
) -> Result {
    // SAFETY: the C caller passes `count` ranges.
    let ranges = unsafe { read_array(ranges, count, "valueRange") }?;
    with(desc, |desc| desc.value_ranges = ranges)
}

pub(crate) unsafe fn aclSetTensorDescName(desc: *mut aclTensorDesc, name: *const c_char) -> Result {
    // SAFETY: the C caller passes null or a string. It is copied first, since the getter may have given it.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_owned());
    with(desc, |desc| desc.name = name.unwrap_or_default())
}

pub(crate) fn aclGetTensorDescName(desc: *mut aclTensorDesc) -> *const c_char {
    with(desc, |desc| desc.name.as_ptr()).unwrap_or(c"".as_ptr())
}

/// The result has the new shape but, as in CANN, is still labelled with the old format.
pub(crate) unsafe fn aclTransTensorDescFormat(
    source: *const aclTensorDesc,
    format: aclFormat,
    converted: *mut *mut aclTensorDesc,
) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(converted, "dstDesc") }?;
    let source = with(source, |source| source.clone())?;
    let shape = layout::convert(source.data_type, &source.shape, source.format, format)?;
    out.set(TensorDescription::create(source.data_type, shape, source.format));
    Ok(())
}

pub(crate) fn aclSetTensorFormat(desc: *mut aclTensorDesc, format: aclFormat) -> Result {
    if desc.is_null() {
        return Ok(());
    }
    with(desc, |desc| desc.storage_format = format)
}

pub(crate) fn aclSetTensorOriginFormat(desc: *mut aclTensorDesc, format: aclFormat) -> Result {
    if desc.is_null() {
        return Ok(());
    }
    with(desc, |desc| desc.format = format)
}

pub(crate) unsafe fn aclSetTensorShape(
    desc: *mut aclTensorDesc,
    rank: c_int,
    dims: *const i64,
) -> Result {
    // SAFETY: the C caller passes `rank` dimensions.
    let shape = unsafe { read_shape(rank, dims) }?;
    with(desc, |desc| desc.storage_shape = shape)
}

pub(crate) unsafe fn aclSetTensorOriginShape(
    desc: *mut aclTensorDesc,
    rank: c_int,
    dims: *const i64,
) -> Result {
    // SAFETY: the C caller passes `rank` dimensions.
    let shape = unsafe { read_shape(rank, dims) }?;
    with(desc, |desc| desc.shape = shape)
}

pub(crate) use self::{
    aclSetTensorFormat as aclSetTensorStorageFormat, aclSetTensorShape as aclSetTensorStorageShape,
};

pub(crate) fn aclGetTensorDescByIndex(
    desc: *mut aclTensorDesc,
    index: usize,
) -> Result<*mut aclTensorDesc> {
    with(desc, |_| ())?;
    if index != 0 {
        let message = format!(
            "description {index} was asked for, but aclCreateTensorDesc makes an array of one"
        );
        World::current().report(Kind::Overrun, format!("aclGetTensorDescByIndex: {message}"));
        bail!(ACL_ERROR_INVALID_PARAM, "{message}");
    }
    Ok(desc)
}

/// Only the descriptions that CANN makes of a faulted operator have an address.
pub(crate) fn aclGetTensorDescAddress(desc: *const aclTensorDesc) -> Result<*mut c_void> {
    with(desc, |_| ptr::null_mut())
}

pub(crate) unsafe fn aclSetTensorDynamicInput(
    desc: *mut aclTensorDesc,
    name: *const c_char,
) -> Result {
    non_null(name, "dynamicInputName")?;
    // SAFETY: the C caller passes a string.
    let name = unsafe { CStr::from_ptr(name) }.to_owned();
    with(desc, |desc| desc.dynamic_input = name)
}

pub(crate) unsafe fn aclSetTensorConst(
    desc: *mut aclTensorDesc,
    data: *mut c_void,
    length: usize,
) -> Result {
    ensure!(length > 0, ACL_ERROR_INVALID_PARAM, "length is 0");
    // SAFETY: the C caller passes `length` bytes of host memory.
    let bytes = unsafe { read_array(data.cast::<u8>(), length, "dataBuffer") }?;
    with(desc, |desc| desc.constant = Some(bytes))
}

pub(crate) fn aclSetTensorPlaceMent(desc: *mut aclTensorDesc, placement: aclMemType) -> Result {
    with(desc, |desc| desc.placement = placement)
}
