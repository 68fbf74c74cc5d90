//! Limits, float overflow and the choice of task scheduler.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use aclrtDeviceLimit as AclLimit;
use rtFloatOverflowMode_t as Overflow;
use rtLimitType_t as Limit;

use super::device_id::DeviceId;
use crate::prelude::*;

const DEFAULT_SIZE: u32 = 32 << 10;
const STACK_STEP: u32 = 16 << 10;

static STACK_SIZE: AtomicU32 = AtomicU32::new(DEFAULT_SIZE);
static PRINT_BUFFER_SIZE: AtomicU32 = AtomicU32::new(DEFAULT_SIZE);

/// The bytes of scalar stack that a kernel may ask for.
pub(crate) fn kernel_stack_limit() -> u32 {
    STACK_SIZE.load(Relaxed)
}

fn no_simt() -> Error {
    Error::new(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, format!("the {} has no SIMT cores", chip().name))
        .unrecorded()
}

pub(crate) fn rtDeviceSetLimit(device: i32, limit: rtLimitType_t, value: u32) -> Result {
    DeviceId::physical(device as u32).plausible()?;
    DeviceId::user(device as u32)?;
    match limit {
        Limit::RT_LIMIT_TYPE_SIMT_STACK_SIZE
        | Limit::RT_LIMIT_TYPE_SIMT_DVG_WARP_STACK_SIZE
        | Limit::RT_LIMIT_TYPE_SIMT_PRINTF_FIFO_SIZE => return Err(no_simt()),
        Limit::RT_LIMIT_TYPE_STACK_SIZE if value > DEFAULT_SIZE => {
            STACK_SIZE.store(value.checked_next_multiple_of(STACK_STEP).unwrap_or(0), Relaxed);
        }
        Limit::RT_LIMIT_TYPE_STACK_SIZE => {}
        Limit::RT_LIMIT_TYPE_SIMD_PRINTF_FIFO_SIZE_PER_CORE => {
            ensure!(
                (1 << 10..=64 << 20).contains(&value),
                ACL_ERROR_RT_PARAM_INVALID,
                "a print buffer takes 1 KiB to 64 MiB, not {value} bytes"
            );
            PRINT_BUFFER_SIZE.store(value.next_multiple_of(8), Relaxed);
        }
        // CANN accepts the low-power timeout and unknown limits, and does nothing with them.
        _ => drop(Context::current()?),
    }
    Ok(())
}

fn rt_limit(limit: aclrtDeviceLimit) -> Result<rtLimitType_t> {
    ensure!(
        limit.0 <= AclLimit::ACL_RT_DEV_LIMIT_SIMT_PRINTF_FIFO_SIZE.0,
        ACL_ERROR_INVALID_PARAM,
        "there is no limit {}",
        limit.0
    );
    // The public numbering leaves out the low-power timeout.
    Ok(Limit(limit.0 + 1))
}

pub(crate) fn aclrtDeviceSetLimit(limit: aclrtDeviceLimit, value: usize) -> Result {
    let limit = rt_limit(limit)?;
    ensure!(value <= u32::MAX as usize, ACL_ERROR_INVALID_PARAM, "{value} does not fit 32 bits");
    rtDeviceSetLimit(0, limit, value as u32)
}

pub(crate) unsafe fn aclrtDeviceGetLimit(limit: aclrtDeviceLimit, value: *mut usize) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(value, "value") }?;
    out.set(match rt_limit(limit)? {
        Limit::RT_LIMIT_TYPE_STACK_SIZE => kernel_stack_limit(),
        Limit::RT_LIMIT_TYPE_SIMD_PRINTF_FIFO_SIZE_PER_CORE => PRINT_BUFFER_SIZE.load(Relaxed),
        _ => return Err(no_simt()),
    } as usize);
    Ok(())
}

pub(crate) fn rtSetDeviceSatMode(mode: rtFloatOverflowMode_t) -> Result {
    ensure!(
        mode.0 < Overflow::RT_OVERFLOW_MODE_UNDEF.0,
        ACL_ERROR_RT_PARAM_INVALID,
        "there is no overflow mode {}",
        mode.0
    );
    ensure!(
        mode == Overflow::RT_OVERFLOW_MODE_SATURATION || !chip().is_310p(),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "the {} always saturates",
        chip().name
    );
    if let Ok(context) = Context::current() {
        *context.device.saturation.lock() = mode;
    }
    *World::current().saturation.lock() = mode;
    Ok(())
}

pub(crate) fn aclrtSetDeviceSatMode(mode: aclrtFloatOverflowMode) -> Result {
    rtSetDeviceSatMode(Overflow(mode.0))
}

pub(crate) unsafe fn rtGetDeviceSatMode(mode: *mut rtFloatOverflowMode_t) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::rt(mode, "floatOverflowMode") }?.set(*World::current().saturation.lock());
    Ok(())
}

pub(crate) unsafe fn aclrtGetDeviceSatMode(mode: *mut aclrtFloatOverflowMode) -> Result {
    non_null(mode, "mode")?;
    // SAFETY: the C caller passes a writable pointer, and the two enums are numbered alike.
    unsafe { rtGetDeviceSatMode(mode.cast()) }
}

pub(crate) unsafe fn rtGetDeviceSatModeForStream(
    stream: rtStream_t,
    mode: *mut rtFloatOverflowMode_t,
) -> Result {
    Stream::named(stream)?;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::rt(mode, "floatOverflowMode") }?;
    out.set(Stream::lookup(stream)?.saturation);
    Ok(())
}

/// On a chip with one scheduler, as all of these are, CANN accepts any id and ignores it.
pub(crate) fn rtSetTSDevice(_scheduler: u32) -> Result {
    Ok(())
}

pub(crate) fn aclrtSetTsDevice(scheduler: aclrtTsId) -> Result {
    ensure!(
        scheduler.0 < aclrtTsId::ACL_TS_ID_RESERVED.0,
        ACL_ERROR_INVALID_PARAM,
        "there is no scheduler {}",
        scheduler.0
    );
    rtSetTSDevice(scheduler.0)
}
