//! Counting, setting and resetting devices.

use crate::prelude::*;

pub(crate) use self::{
    aclrtResetDevice as rtDeviceReset, aclrtResetDevice as rtDeviceResetEx,
    aclrtResetDevice as rtDeviceResetWithoutTsd, aclrtSetDevice as rtSetDevice,
    aclrtSetDevice as rtSetDeviceEx, aclrtSetDevice as rtSetDeviceWithoutTsd,
    aclrtSynchronizeDevice as rtDeviceSynchronize,
};

pub(crate) unsafe fn aclrtGetDeviceCount(count: *mut u32) -> Result {
    non_null(count, "count")?;
    // SAFETY: the pointer is writable.
    unsafe { rtGetDeviceCount(count.cast()) }
}

pub(crate) unsafe fn rtGetDeviceCount(count: *mut i32) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::rt(count, "cnt") }?.set(Device::visible()?.len() as i32);
    Ok(())
}

pub(crate) fn aclrtSetDevice(ordinal: i32) -> Result {
    Device::by_ordinal(ordinal)?.set().map(drop)
}

pub(crate) fn aclrtResetDevice(ordinal: i32) -> Result {
    Device::by_ordinal(ordinal)?.reset(false)
}

pub(crate) fn aclrtResetDeviceForce(ordinal: i32) -> Result {
    Device::by_ordinal(ordinal).and_then(|device| device.reset(true)).map_err(Error::unrecorded)
}

pub(crate) unsafe fn aclrtGetDevice(ordinal: *mut i32) -> Result {
    non_null(ordinal, "deviceId")?;
    // SAFETY: the pointer is writable.
    unsafe { rtGetDevice(ordinal) }
}

pub(crate) unsafe fn rtGetDevice(ordinal: *mut i32) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::rt(ordinal, "devId") }?
        .set(Context::current().map_err(Error::unrecorded)?.device.ordinal);
    Ok(())
}

/// Despite its name, this waits for the current context only.
pub(crate) fn aclrtSynchronizeDevice() -> Result {
    Context::for_work()?.synchronize(None)
}

pub(crate) unsafe fn aclrtGetRunMode(mode: *mut aclrtRunMode) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(mode, "runMode") }?.set(aclrtRunMode::ACL_HOST);
    Ok(())
}
