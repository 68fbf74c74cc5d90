//! The state of a device: load, hardware errors and float overflow.

use std::sync::atomic::Ordering::Relaxed;

use crate::prelude::*;

const OVERFLOW_STATUS_BYTES: usize = 64;

pub(crate) unsafe fn aclrtQueryDeviceStatus(device: i32, status: *mut aclrtDeviceStatus) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(status, "deviceStatus") }?.set(
        match Device::by_ordinal(device)?.check_health() {
            Ok(()) => aclrtDeviceStatus::ACL_RT_DEVICE_STATUS_NORMAL,
            Err(_) => aclrtDeviceStatus::ACL_RT_DEVICE_STATUS_ABNORMAL,
        },
    );
    Ok(())
}

/// The simulator models no load. CANN gives -1 for what it cannot read, and never reads the memory's.
pub(crate) unsafe fn aclrtGetDeviceUtilizationRate(
    device: i32,
    info: *mut aclrtUtilizationInfo,
) -> Result {
    non_null(info, "utilizationInfo")?;
    // SAFETY: the pointer is valid, and the caller has set this one field.
    let extension = unsafe { (*info).utilizationExtend };
    ensure!(extension.is_null(), ACL_ERROR_INVALID_PARAM, "utilizationExtend must be null");
    let load = if Device::by_ordinal(device).is_ok() { 0 } else { -1 };
    // SAFETY: the pointer is writable.
    unsafe { Out::optional(info) }.set(aclrtUtilizationInfo {
        cubeUtilization: load,
        vectorUtilization: load,
        aicpuUtilization: load,
        memoryUtilization: -1,
        utilizationExtend: extension,
    });
    Ok(())
}

/// It tells of broken memory, which is not simulated. A failed task is no such error.
pub(crate) unsafe fn aclrtGetErrorVerbose(device: i32, info: *mut aclrtErrorInfo) -> Result {
    // SAFETY: the pointer is null or writable.
    let info = unsafe { Out::acl(info, "errorInfo") }?;
    ensure!(
        !chip().is_310p(),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "the {} keeps no error details",
        chip().name
    );
    Device::by_ordinal(device)?;
    info.set(aclrtErrorInfo::default());
    Ok(())
}

pub(crate) fn aclrtSetStreamOverflowSwitch(stream: aclrtStream, flag: u32) -> Result {
    ensure!(flag <= 1, ACL_ERROR_INVALID_PARAM, "flag is {flag}, not 0 or 1");
    // The 310P has no switch, and always detects overflow.
    if chip().is_310p() {
        return Ok(());
    }
    let stream = Stream::for_submit(stream)?;
    stream.refuse_capturing()?;
    stream.submit(Task::new("aclrtSetStreamOverflowSwitch", Unit::Control, move |run: &Run| {
        run.stream().detects_overflow.store(flag == 1, Relaxed);
        Ok(())
    }))?;
    stream.overflow_switch.store(flag == 1, Relaxed);
    Ok(())
}

pub(crate) unsafe fn aclrtGetStreamOverflowSwitch(stream: aclrtStream, flag: *mut u32) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(flag, "flag") }?
        .set(Stream::lookup(stream)?.overflow_switch.load(Relaxed).into());
    Ok(())
}

pub(crate) fn aclrtGetOverflowStatus(
    output: *mut c_void,
    size: usize,
    stream: aclrtStream,
) -> Result {
    non_null(output, "outputAddr")?;
    ensure!(
        size == OVERFLOW_STATUS_BYTES,
        ACL_ERROR_RT_PARAM_INVALID,
        "outputSize is {size}, not {OVERFLOW_STATUS_BYTES}"
    );
    let (stream, output) = (Stream::for_submit(stream)?, output as u64);
    stream.refuse_capturing()?;
    let task = Task::transfer("aclrtGetOverflowStatus", size, move |run| {
        // SAFETY: the task holds the region.
        let status = unsafe { run.write(output, size)?.as_mut() };
        status.fill(0);
        status[0] = run.stream().context.overflowed.load(Relaxed).into();
        Ok(())
    });
    stream.submit(task.writes(output, size)).map(drop)
}

pub(crate) fn aclrtResetOverflowStatus(stream: aclrtStream) -> Result {
    let task = Task::new("aclrtResetOverflowStatus", Unit::Control, |run: &Run| {
        run.stream().context.overflowed.store(false, Relaxed);
        Ok(())
    });
    Stream::for_submit(stream)?.submit(task).map(drop)
}
