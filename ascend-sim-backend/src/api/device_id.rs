//! User, logical and physical device ids. The last two are equal here, as outside a container.

use crate::prelude::*;

/// A device id that has passed the visible-devices filter but that the driver has not seen yet.
///
/// CANN judges an id in up to three steps, each with its own code, and checks other arguments between.
pub(super) struct DeviceId {
    id: u32,
    device: Result<Arc<Device>>,
}

impl DeviceId {
    const MAX: u32 = 64;

    pub fn user(id: u32) -> Result<Self> {
        match Device::by_ordinal(id as i32) {
            Err(error) if Device::is_renumbered() => Err(error),
            device => Ok(Self { id, device }),
        }
    }

    pub fn physical(id: u32) -> Self {
        Self { id, device: Device::by_physical_id(id) }
    }

    /// Refuses an id that no machine could have.
    pub fn plausible(self) -> Result<Self> {
        let (id, max) = (self.id, Self::MAX);
        ensure!(
            self.device.is_ok() || id < max,
            ACL_ERROR_RT_PARAM_INVALID,
            "device id {id} is not below {max}"
        );
        Ok(self)
    }

    pub fn device(self) -> Result<Arc<Device>> {
        self.device
    }
}

pub(crate) unsafe fn rtGetDeviceIDs(ids: *mut u32, room: u32) -> Result {
    non_null_rt(ids, "devices")?;
    let visible = Device::visible().unwrap_or_default();
    for (index, device) in visible.iter().take(room as usize).enumerate() {
        // SAFETY: the C caller passes `room` writable values.
        unsafe { ids.add(index).write_unaligned(device.ordinal as u32) };
    }
    Ok(())
}

pub(crate) unsafe fn rtGetDeviceIndexByPhyId(physical_id: u32, index: *mut u32) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::rt(index, "devIndex") }?.set(Device::by_physical_id(physical_id)?.ordinal as u32);
    Ok(())
}

pub(crate) unsafe fn rtGetDevicePhyIdByIndex(index: u32, physical_id: *mut u32) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::rt(physical_id, "phyId") }?.set(Device::by_ordinal(index as i32)?.physical_id);
    Ok(())
}

fn unsigned(id: i32, code: aclError) -> Result<u32> {
    ensure!(id >= 0, code, "device id {id} is negative");
    Ok(id as u32)
}

pub(crate) unsafe fn aclrtGetUserDevIdByPhyDevId(physical_id: i32, user_id: *mut i32) -> Result {
    non_null(user_id, "userDevId")?;
    // SAFETY: the C caller passes a writable pointer.
    unsafe {
        rtGetDeviceIndexByPhyId(unsigned(physical_id, ACL_ERROR_RT_PARAM_INVALID)?, user_id.cast())
    }
}

pub(crate) unsafe fn aclrtGetPhyDevIdByUserDevId(user_id: i32, physical_id: *mut i32) -> Result {
    non_null(physical_id, "phyDevId")?;
    // SAFETY: the C caller passes a writable pointer.
    unsafe {
        rtGetDevicePhyIdByIndex(unsigned(user_id, ACL_ERROR_RT_PARAM_INVALID)?, physical_id.cast())
    }
}

pub(crate) unsafe fn aclrtGetUserDevIdByLogicDevId(logical_id: i32, user_id: *mut i32) -> Result {
    non_null(user_id, "userDevid")?;
    // SAFETY: the C caller passes a writable pointer.
    unsafe {
        rtGetDeviceIndexByPhyId(
            unsigned(logical_id, ACL_ERROR_RT_INVALID_DEVICEID)?,
            user_id.cast(),
        )
    }
}

pub(crate) unsafe fn aclrtGetLogicDevIdByUserDevId(user_id: i32, logical_id: *mut i32) -> Result {
    non_null(logical_id, "logicDevId")?;
    // SAFETY: the C caller passes a writable pointer.
    unsafe {
        rtGetDevicePhyIdByIndex(
            unsigned(user_id, ACL_ERROR_RT_INVALID_DEVICEID)?,
            logical_id.cast(),
        )
    }
}

pub(crate) unsafe fn rtDeviceGetBareTgid(pid: *mut u32) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::rt(pid, "pid") }?.set(std::process::id());
    Ok(())
}

pub(crate) unsafe fn aclrtDeviceGetBareTgid(pid: *mut i32) -> Result {
    non_null(pid, "pid")?;
    // SAFETY: the C caller passes a writable pointer.
    unsafe { rtDeviceGetBareTgid(pid.cast()) }
}
