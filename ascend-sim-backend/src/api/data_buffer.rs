//! Data buffers, which pair an address with a size and own nothing, and element sizes.

use crate::prelude::*;

#[derive(Clone, Copy)]
struct DataBuffer {
    address: usize,
    size: usize,
}

static BUFFERS: Handles<Mutex<DataBuffer>> = Handles::new("data buffer");

fn lookup(handle: *const aclDataBuffer) -> Result<Arc<Mutex<DataBuffer>>> {
    non_null(handle, "dataBuffer")?;
    BUFFERS.get(handle.cast_mut().cast()).map_err(|error| error.with_code(ACL_ERROR_INVALID_PARAM))
}

pub(crate) fn aclCreateDataBuffer(data: *mut c_void, size: usize) -> *mut aclDataBuffer {
    let address = data as usize;
    BUFFERS.insert(Arc::new(Mutex::new(DataBuffer { address, size }))).cast()
}

pub(crate) fn aclDestroyDataBuffer(buffer: *const aclDataBuffer) -> Result {
    lookup(buffer)?;
    BUFFERS.remove(buffer.cast_mut().cast()).map(drop)
}

pub(crate) fn aclUpdateDataBuffer(
    buffer: *mut aclDataBuffer,
    data: *mut c_void,
    size: usize,
) -> Result {
    let address = data as usize;
    *lookup(buffer)?.lock() = DataBuffer { address, size };
    Ok(())
}

pub(crate) fn aclGetDataBufferAddr(buffer: *const aclDataBuffer) -> Result<*mut c_void> {
    Ok(lookup(buffer)?.lock().address as *mut c_void)
}

pub(crate) fn aclGetDataBufferSizeV2(buffer: *const aclDataBuffer) -> Result<usize> {
    Ok(lookup(buffer)?.lock().size)
}

pub(crate) fn aclGetDataBufferSize(buffer: *const aclDataBuffer) -> Result<u32> {
    Ok(aclGetDataBufferSizeV2(buffer)? as u32)
}

pub(crate) fn aclDataTypeSize(data_type: aclDataType) -> usize {
    use aclDataType as T;
    match data_type {
        T::ACL_DT_UNDEFINED | T::ACL_STRING => 0,
        T::ACL_BOOL | T::ACL_INT8 | T::ACL_UINT8 | T::ACL_INT4 | T::ACL_UINT1 => 1,
        T::ACL_HIFLOAT8 | T::ACL_FLOAT8_E5M2 | T::ACL_FLOAT8_E4M3FN | T::ACL_FLOAT8_E8M0 => 1,
        T::ACL_FLOAT16 | T::ACL_BF16 | T::ACL_INT16 | T::ACL_UINT16 => 2,
        T::ACL_FLOAT | T::ACL_INT32 | T::ACL_UINT32 | T::ACL_COMPLEX32 => 4,
        T::ACL_COMPLEX128 => 16,
        // CANN's answer for the 64-bit types and for every type that it does not list.
        _ => 8,
    }
}
