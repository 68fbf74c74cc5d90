//! Questions about kernels and binaries, and the two tables of host symbols.

use std::collections::BTreeMap;

use acl_sys::formats::kernel::CoreType;

use crate::arguments::c_text;
use crate::kernels::{Binary, Kernel, Resident};
use crate::prelude::*;

/// By host address. As in CANN, the first entry stays, and none is ever removed.
static FUNCTION_SYMBOLS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());
static VARIABLE_SYMBOLS: Mutex<BTreeMap<usize, Variable>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
struct Variable {
    binary: usize,
    name: String,
    bytes: usize,
}

pub(crate) unsafe fn rtGetStackBuffer(
    binary: rtBinHandle,
    _device: u32,
    stack_type: u32,
    core_type: u32,
    core: u32,
    stack: *mut *const c_void,
    bytes: *mut u32,
) -> Result {
    let stack_bytes = Binary::get(binary)?.object.stack_size.unwrap_or(0);
    // SAFETY: the C caller passes null or writable pointers.
    let (stack, bytes) = unsafe { (Out::rt(stack, "stack")?, Out::rt(bytes, "stackSize")?) };
    let context = Context::current()?;
    ensure!(
        stack_type != 1,
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "{} has no SIMT stacks",
        chip().name
    );
    ensure!(stack_type == 0, ACL_ERROR_RT_PARAM_INVALID, "there is no stack type {stack_type}");
    stack.set(Resident::stack_address(&context.device, core_type, core, stack_bytes)? as _);
    bytes.set(stack_bytes);
    Ok(())
}

/// The signature before CANN 9.0.
pub(crate) unsafe fn rtGetStackBuffer_old(
    binary: rtBinHandle,
    core_type: u32,
    core: u32,
    stack: *mut *const c_void,
    bytes: *mut u32,
) -> Result {
    // SAFETY: the same duties.
    unsafe { rtGetStackBuffer(binary, 0, 0, core_type, core, stack, bytes) }
}

pub(crate) unsafe fn rtFuncGetSize(
    function: rtFuncHandle,
    cube: *mut usize,
    vector: *mut usize,
) -> Result {
    let kernel = Kernel::get(function)?;
    // SAFETY: the C caller passes null or writable pointers.
    let (cube, vector) = unsafe { (Out::rt(cube, "aicSize")?, Out::rt(vector, "aivSize")?) };
    let size = kernel.info().code_size(kernel.core);
    cube.set(size.cube);
    vector.set(size.vector);
    Ok(())
}

pub(crate) unsafe fn rtFunctionGetBinary(
    function: rtFuncHandle,
    binary: *mut rtBinHandle,
) -> Result {
    let kernel = Kernel::get(function)?;
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::rt(binary, "binHandle") }?.set(kernel.binary.handle());
    Ok(())
}

pub(crate) unsafe fn rtFunctionGetParamCount(function: *const c_void, count: *mut usize) -> Result {
    let kernel = Kernel::get(function)?;
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::rt(count, "paramCount") }?.set(kernel.parameters()?.len());
    Ok(())
}

pub(crate) unsafe fn rtFunctionGetParamInfo(
    function: *const c_void,
    index: usize,
    offset: *mut usize,
    size: *mut usize,
) -> Result {
    let kernel = Kernel::get(function)?;
    let parameters = kernel.parameters()?;
    let Some(parameter) = parameters.get(index) else {
        bail!(
            ACL_ERROR_RT_PARAM_INVALID,
            "kernel `{}` has {} parameters, so none with index {index}",
            kernel.name,
            parameters.len()
        );
    };
    // SAFETY: the C caller passes null or writable pointers.
    let (offset, size) = unsafe { (Out::optional(offset), Out::optional(size)) };
    offset.set(parameter.offset);
    size.set(parameter.size);
    Ok(())
}

pub(crate) unsafe fn rtFunctionGetAvailDynUbufPerBlock(
    function: *mut c_void,
    flags: u32,
    bytes: *mut usize,
) -> Result {
    let kernel = Kernel::get(function)?;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::rt(bytes, "dynamicUbufSize") }?;
    ensure!(flags == 0, ACL_ERROR_RT_PARAM_INVALID, "flags must be 0");
    let Some(bytes) = kernel.info().dynamic_buffer_bytes else {
        bail!(
            ACL_ERROR_RT_PARAM_INVALID,
            "kernel `{}` uses more than the whole unified buffer",
            kernel.name
        );
    };
    out.set(bytes as usize);
    Ok(())
}

pub(crate) unsafe fn rtBinaryGetGlobal(
    binary: rtBinHandle,
    name: *const c_char,
    address: *mut *mut c_void,
    size: *mut usize,
) -> Result {
    non_null_rt(name, "name")?;
    // SAFETY: the C caller passes null or valid pointers.
    let (name, address, size) =
        unsafe { (c_text(name, "name")?, Out::optional(address), Out::optional(size)) };
    let global = Binary::get(binary)?.global(&name)?;
    address.set(global.0 as _);
    size.set(global.1);
    Ok(())
}

pub(crate) unsafe fn rtRegisterVariable(
    binary: *mut c_void,
    symbol: *const c_void,
    name: *const c_char,
    bytes: usize,
    _flags: u32,
    _reserved: *mut c_void,
) -> Result<()> {
    non_null_rt(symbol, "hostVar")?;
    // SAFETY: the C caller passes null or a string.
    let name = unsafe { c_text(name, "deviceVarName") }?;
    ensure!(
        Binary::get(binary)?.object.global(&name).is_some(),
        ACL_ERROR_RT_SYMBOL_NOT_FOUND,
        "the binary exports no variable `{name}`"
    );
    VARIABLE_SYMBOLS.lock().entry(symbol as usize).or_insert(Variable {
        binary: binary as usize,
        name,
        bytes,
    });
    Ok(())
}

pub(crate) unsafe fn rtSymbolLookup(
    symbol: *const c_void,
    address: *mut *mut c_void,
    size: *mut usize,
) -> Result {
    // SAFETY: the C caller passes null or writable pointers.
    let (address, size) = unsafe { (Out::rt(address, "devPtr")?, Out::rt(size, "size")?) };
    Context::current()?;
    let Some(variable) = VARIABLE_SYMBOLS.lock().get(&(symbol as usize)).cloned() else {
        bail!(ACL_ERROR_RT_INVALID_SYMBOL, "no device variable is registered for {symbol:p}");
    };
    address.set(Binary::get(variable.binary as _)?.global(&variable.name)?.0 as _);
    size.set(variable.bytes);
    Ok(())
}

pub(crate) unsafe fn rtRegisterFuncSymbol(
    binary: *mut c_void,
    symbol: *const c_void,
    name: *const c_char,
    _reserved: *mut c_void,
) -> Result {
    let binary = Binary::get(binary)?;
    non_null_rt(symbol, "symbol")?;
    non_null_rt(name, "kernelName")?;
    // SAFETY: the C caller passes a string.
    let name = unsafe { c_text(name, "kernelName") }?;
    let Some(function) = binary.find(|kernel| kernel.name == name) else {
        bail!(ACL_ERROR_RT_PARAM_INVALID, "the binary has no kernel named `{name}`");
    };
    FUNCTION_SYMBOLS.lock().entry(symbol as usize).or_insert(function as usize);
    Ok(())
}

pub(crate) unsafe fn rtGetFuncBySymbol(
    symbol: *const c_void,
    function: *mut rtFuncHandle,
) -> Result {
    non_null_rt(symbol, "symbol")?;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::rt(function, "funcHandle") }?;
    Context::current()?;
    let Some(function) = FUNCTION_SYMBOLS.lock().get(&(symbol as usize)).copied() else {
        bail!(ACL_ERROR_RT_INVALID_DEVICE_FUNCTION, "no kernel is registered for {symbol:p}");
    };
    Kernel::get(function as _)?.binary.make_resident()?;
    out.set(function as _);
    Ok(())
}

pub(crate) unsafe fn aclrtGetFunctionAttribute(
    function: aclrtFuncHandle,
    attribute: aclrtFuncAttribute,
    value: *mut i64,
) -> Result {
    non_null(function, "funcHandle")?;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(value, "attrValue") }?;
    let kernel = Kernel::get(function)?;
    let (core_type, usual_ratio) = match kernel.core {
        CoreType::Cube => (1, [1, 0]),
        CoreType::Vector => (2, [0, 1]),
        CoreType::Mix => (3, [1, 2]),
        _ => (0, [1, 0]),
    };
    let [cube, vector] = kernel.info().core_ratio.unwrap_or(usual_ratio).map(i64::from);
    out.set(match attribute {
        aclrtFuncAttribute::ACL_FUNC_ATTR_KERNEL_TYPE => core_type,
        aclrtFuncAttribute::ACL_FUNC_ATTR_KERNEL_RATIO => cube << 16 | vector,
        aclrtFuncAttribute::ACL_FUNC_ATTR_KERNEL_SCHED_MODE => {
            kernel.info().is_batch_scheduled.into()
        }
        _ => bail!(ACL_ERROR_RT_PARAM_INVALID, "there is no function attribute {}", attribute.0),
    });
    Ok(())
}

// The public twins of the calls above. Some check for null themselves, and then give 100000.

pub(crate) use {
    rtFuncGetSize as aclrtGetFunctionSize, rtFunctionGetBinary as aclrtFunctionGetBinary,
};

pub(crate) unsafe fn aclrtFunctionGetParamCount(
    function: *const c_void,
    count: *mut usize,
) -> Result {
    non_null(function, "func")?;
    non_null(count, "paramCount")?;
    // SAFETY: the same duties.
    unsafe { rtFunctionGetParamCount(function, count) }
}

pub(crate) unsafe fn aclrtFunctionGetParamInfo(
    function: *const c_void,
    index: usize,
    offset: *mut usize,
    size: *mut usize,
) -> Result {
    non_null(function, "func")?;
    ensure!(
        !offset.is_null() || !size.is_null(),
        ACL_ERROR_INVALID_PARAM,
        "paramOffset and paramSize are both null"
    );
    // SAFETY: the same duties.
    unsafe { rtFunctionGetParamInfo(function, index, offset, size) }
}

pub(crate) unsafe fn aclrtFunctionGetAvailDynUbufPerBlock(
    function: *mut c_void,
    flags: u32,
    bytes: *mut usize,
) -> Result {
    non_null(function, "func")?;
    non_null(bytes, "dynamicUbufSize")?;
    ensure!(flags == 0, ACL_ERROR_INVALID_PARAM, "flags must be 0");
    // SAFETY: the same duties.
    unsafe { rtFunctionGetAvailDynUbufPerBlock(function, flags, bytes) }
}

pub(crate) unsafe fn aclrtBinaryGetGlobal(
    binary: aclrtBinHandle,
    name: *const c_char,
    address: *mut *mut c_void,
    size: *mut usize,
) -> Result {
    non_null(binary, "binHandle")?;
    non_null(name, "name")?;
    ensure!(
        !address.is_null() || !size.is_null(),
        ACL_ERROR_INVALID_PARAM,
        "dptr and size are both null"
    );
    // SAFETY: the same duties.
    unsafe { rtBinaryGetGlobal(binary, name, address, size) }
}

pub(crate) unsafe fn aclrtGetSymbolAddress(
    symbol: *const c_void,
    address: *mut *mut c_void,
) -> Result {
    non_null(symbol, "symbol")?;
    non_null(address, "devPtr")?;
    // SAFETY: the same duties.
    unsafe { rtSymbolLookup(symbol, address, &mut 0) }
}

pub(crate) unsafe fn aclrtGetSymbolSize(symbol: *const c_void, size: *mut usize) -> Result {
    non_null(symbol, "symbol")?;
    non_null(size, "size")?;
    // SAFETY: the same duties.
    unsafe { rtSymbolLookup(symbol, &mut std::ptr::null_mut(), size) }
}

pub(crate) unsafe fn aclrtGetFuncBySymbol(
    symbol: *const c_void,
    function: *mut aclrtFuncHandle,
) -> Result {
    non_null(symbol, "symbol")?;
    non_null(function, "funcHandle")?;
    // SAFETY: the same duties.
    unsafe { rtGetFuncBySymbol(symbol, function) }
}
