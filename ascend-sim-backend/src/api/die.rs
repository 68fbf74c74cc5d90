//! Die modes, which CANN had until 8.1. The rules are inferred from the error codes that remain.

use std::cell::Cell;
use std::sync::OnceLock;

use super::rtSetDevice;
use crate::prelude::*;

const DIES: i32 = 2;

/// Fixed until the device closes.
#[derive(Default)]
struct DieMode(OnceLock<rtDeviceMode>);

thread_local! {
    static DIE: Cell<i32> = const { Cell::new(0) };
}

fn current_mode() -> Result<rtDeviceMode> {
    let mode = Context::current()?.device.extension::<DieMode>().0.get().copied();
    mode.ok_or_else(|| {
        Error::new(ACL_ERROR_RT_DIE_MODE_NOT_SET, "the device was not opened with rtSetDeviceV2")
    })
}

pub(crate) fn rtSetDeviceV2(ordinal: i32, mode: rtDeviceMode) -> Result {
    ensure!(
        mode.0 < rtDeviceMode::RT_DEVICE_MODE_RESERVED.0,
        ACL_ERROR_RT_PARAM_INVALID,
        "there is no device mode {}",
        mode.0
    );
    let device = Device::by_ordinal(ordinal)?;
    let fixed = device.extension::<DieMode>();
    ensure!(
        fixed.0.get().is_none_or(|&fixed| fixed == mode),
        ACL_ERROR_RT_DIE_MODE_CHANGE_ERROR,
        "device {ordinal} is open in the other die mode"
    );
    rtSetDevice(ordinal)?;
    fixed.0.get_or_init(|| mode);
    Ok(())
}

pub(crate) unsafe fn rtGetDeviceMode(mode: *mut rtDeviceMode) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::rt(mode, "deviceMode") }?.set(current_mode()?);
    Ok(())
}

pub(crate) fn rtSetDie(die: i32) -> Result {
    ensure!(
        current_mode()? == rtDeviceMode::RT_DEVICE_MODE_MULTI_DIE,
        ACL_ERROR_RT_DIE_SET_ERROR,
        "the device is open in single-die mode"
    );
    ensure!((0..DIES).contains(&die), ACL_ERROR_RT_INVALID_DIEID, "die {die} is not in 0..{DIES}");
    DIE.set(die);
    Ok(())
}

pub(crate) unsafe fn rtGetDie(die: *mut i32) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::rt(die, "die") }?.set(DIE.get());
    Ok(())
}
