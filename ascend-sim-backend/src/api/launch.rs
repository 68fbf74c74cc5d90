//! The launch calls, which differ in where the arguments are.

use acl_sys::formats::kernel::CoreType;

use super::kernel_args::builder;
use crate::arguments::host_slice;
use crate::kernels::{Arguments, Kernel, Resident};
use crate::prelude::*;

pub(crate) unsafe fn aclrtLaunchKernel(
    function: aclrtFuncHandle,
    blocks: u32,
    arguments: *const c_void,
    bytes: usize,
    stream: aclrtStream,
) -> Result {
    // SAFETY: no configuration is a valid one.
    unsafe { aclrtLaunchKernelV2(function, blocks, arguments, bytes, std::ptr::null_mut(), stream) }
}

pub(crate) unsafe fn aclrtLaunchKernelV2(
    function: aclrtFuncHandle,
    blocks: u32,
    arguments: *const c_void,
    bytes: usize,
    config: *mut aclrtLaunchKernelCfg,
    stream: aclrtStream,
) -> Result {
    non_null(arguments, "argsData")?;
    // SAFETY: the C caller passes null or a valid configuration.
    let (kernel, stream) = unsafe { prepare(function, config, stream) }?;
    kernel.launch(
        &stream,
        blocks,
        Arguments::Device { address: arguments as u64, bytes: argument_bytes(bytes)? },
    )
}

#[expect(clippy::too_many_arguments, reason = "the C prototype")]
pub(crate) unsafe fn aclrtLaunchKernelWithHostArgs(
    function: aclrtFuncHandle,
    blocks: u32,
    stream: aclrtStream,
    config: *mut aclrtLaunchKernelCfg,
    arguments: *mut c_void,
    bytes: usize,
    placeholders: *mut aclrtPlaceHolderInfo,
    placeholder_count: usize,
) -> Result {
    non_null(arguments, "hostArgs")?;
    // SAFETY: the C caller passes null or a valid configuration, and arrays of the stated lengths.
    let ((kernel, stream), block, placeholders) = unsafe {
        (
            prepare(function, config, stream)?,
            host_slice(arguments.cast::<u8>(), argument_bytes(bytes)?, "hostArgs")?,
            host_slice(placeholders, (placeholder_count as u16).into(), "placeHolderArray")?,
        )
    };
    if placeholders.is_empty() {
        return kernel.launch(&stream, blocks, Arguments::copy_of(block));
    }
    // SAFETY: CANN writes the placeholders' addresses into the caller's block, so it is writable.
    let block = unsafe { std::slice::from_raw_parts_mut(arguments.cast(), block.len()) };
    let arguments = Arguments::from_host(stream.device(), block, placeholders)?;
    kernel.launch(&stream, blocks, arguments)
}

pub(crate) unsafe fn aclrtLaunchKernelWithConfig(
    function: aclrtFuncHandle,
    blocks: u32,
    stream: aclrtStream,
    config: *mut aclrtLaunchKernelCfg,
    arguments: aclrtArgsHandle,
    reserved: *mut c_void,
) -> Result {
    ensure!(
        blocks > 0 && reserved.is_null(),
        ACL_ERROR_INVALID_PARAM,
        "numBlocks must be positive, and reserve null"
    );
    let builder = builder(arguments)?;
    // SAFETY: the C caller passes null or a valid configuration.
    let (kernel, stream) = unsafe { prepare(function, config, stream) }?;
    let arguments = builder.lock().arguments(stream.device())?;
    kernel.launch(&stream, blocks, arguments)
}

pub(crate) unsafe fn aclrtLaunchKernelWithArgsArray(
    function: *mut c_void,
    blocks: u32,
    stream: aclrtStream,
    config: *mut aclrtLaunchKernelCfg,
    values: *mut *mut c_void,
) -> Result {
    ensure!(blocks > 0, ACL_ERROR_INVALID_PARAM, "numBlocks is 0");
    // SAFETY: the C caller passes null or a valid configuration.
    let (kernel, stream) = unsafe { prepare(function, config, stream) }?;
    let parameters = kernel.parameters()?;
    let mut block = vec![0; kernel.info().argument_bytes.unwrap_or(0)];
    // SAFETY: the C caller passes one pointer for each parameter.
    let values = unsafe { host_slice(values, parameters.len(), "args") }?;
    for (parameter, &value) in parameters.iter().zip(values) {
        // SAFETY: each points to a value of its parameter's size.
        block[parameter.offset..][..parameter.size]
            .copy_from_slice(unsafe { host_slice(value.cast(), parameter.size, "an argument") }?);
    }
    kernel.launch(&stream, blocks, Arguments::copy_of(&block))
}

/// CANN keeps the low 32 bits of the size, and refuses 0.
fn argument_bytes(bytes: usize) -> Result<usize> {
    ensure!(
        bytes as u32 > 0,
        ACL_ERROR_RT_PARAM_INVALID,
        "argsSize is 0; a kernel without parameters needs a dummy block"
    );
    Ok(bytes as u32 as usize)
}

/// The checks that every launch call makes.
///
/// # Safety
/// `config` is null or valid, and so is its array.
unsafe fn prepare(
    function: aclrtFuncHandle,
    config: *const aclrtLaunchKernelCfg,
    stream: aclrtStream,
) -> Result<(Arc<Kernel>, Arc<Stream>)> {
    use aclrtLaunchKernelAttrId as Id;

    non_null(function, "funcHandle")?;
    let kernel = Kernel::get(function)?;
    // SAFETY: the caller's duty.
    let attributes = match unsafe { config.as_ref() } {
        Some(config) => {
            non_null_rt(config.attrs, "cfg->attrs")?;
            // SAFETY: the caller's duty.
            unsafe { host_slice(config.attrs, config.numAttrs, "cfg->attrs") }?
        }
        None => &[],
    };
    let has = |id| attributes.iter().any(|attribute| attribute.id == id);
    let flags = [
        Id::ACL_RT_LAUNCH_KERNEL_ATTR_SCHEM_MODE,
        Id::ACL_RT_LAUNCH_KERNEL_ATTR_BLOCK_TASK_PREFETCH,
        Id::ACL_RT_LAUNCH_KERNEL_ATTR_DATA_DUMP,
    ];
    for attribute in attributes.iter().filter(|attribute| flags.contains(&attribute.id)) {
        // SAFETY: each of these attributes is the union's first byte.
        let flag = unsafe { attribute.value.schemMode };
        ensure!(
            flag <= 1,
            ACL_ERROR_RT_PARAM_INVALID,
            "launch attribute {} must be 0 or 1",
            attribute.id.0
        );
    }
    let has_two_timeouts =
        has(Id::ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT) && has(Id::ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US);
    ensure!(
        !has_two_timeouts,
        ACL_ERROR_RT_PARAM_INVALID,
        "only one of the two timeouts may be given"
    );
    let picks_engine = || {
        has(Id::ACL_RT_LAUNCH_KERNEL_ATTR_ENGINE_TYPE)
            && has(Id::ACL_RT_LAUNCH_KERNEL_ATTR_BLOCKDIM_OFFSET)
    };
    ensure!(
        kernel.core != CoreType::Mix || !chip().is_310p() || picks_engine(),
        ACL_ERROR_RT_PARAM_INVALID,
        "on the 310P a mix kernel needs the attributes ENGINE_TYPE and BLOCKDIM_OFFSET"
    );
    Ok((kernel, Stream::for_submit(stream)?))
}

pub(crate) unsafe fn aclrtGetHardwareSyncAddr(address: *mut *mut c_void) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::rt(address, "addr") }?;
    out.set(Resident::sync_address(&Context::current()?.device)? as _);
    Ok(())
}

pub(crate) unsafe fn rtGetC2cCtrlAddr(address: *mut u64, len: *mut u32) -> Result {
    // SAFETY: the C caller passes null or writable pointers.
    let (address, len) = unsafe { (Out::rt(address, "addr")?, Out::rt(len, "len")?) };
    address.set(Resident::sync_address(&Context::current()?.device)?);
    len.set(Resident::SYNC_AREA_BYTES as u32);
    Ok(())
}
