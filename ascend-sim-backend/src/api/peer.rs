//! Links between devices. The `rt*` calls name the peer by its physical id.

use super::device_id::DeviceId;
use crate::prelude::*;

/// Topologies as `rtGetPairDevicesInfo` numbers them.
const HCCS: i64 = 0;
const SAME_HOST_BRIDGE: i64 = 3;
const SAME_PACKAGE: i64 = 5;
const HCCS_SWITCH: i64 = 6;

fn pair(device: u32, peer: u32) -> Result<(DeviceId, DeviceId)> {
    Ok((DeviceId::user(device)?.plausible()?, DeviceId::physical(peer).plausible()?))
}

fn set_access(device: u32, peer: u32, enabled: bool) -> Result {
    let (device, peer) = pair(device, peer)?;
    let (device, peer) = (device.device()?, peer.device()?);
    ensure!(
        !enabled || device.is_linked_to(&peer),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "device {} has no link to physical device {}",
        device.ordinal,
        peer.physical_id
    );
    device.set_peer_access(&peer, enabled);
    Ok(())
}

pub(crate) fn rtEnableP2P(device: u32, peer: u32, _flags: u32) -> Result {
    set_access(device, peer, true)
}

pub(crate) fn rtDisableP2P(device: u32, peer: u32) -> Result {
    set_access(device, peer, false)
}

pub(crate) unsafe fn rtDeviceCanAccessPeer(can_access: *mut i32, device: u32, peer: u32) -> Result {
    let (device, peer) = pair(device, peer)?;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::rt(can_access, "canAccessPeer") }?;
    out.set(device.device()?.is_linked_to(&*peer.device()?).into());
    Ok(())
}

pub(crate) unsafe fn rtGetP2PStatus(device: u32, peer: u32, status: *mut u32) -> Result {
    let (device, peer) = pair(device, peer)?;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::rt(status, "status") }?;
    out.set(device.device()?.has_peer_access(&*peer.device()?).into());
    Ok(())
}

/// How such chips are usually wired in a server.
fn topology(device: u32, other: u32) -> Result<i64> {
    let [a, b] = [Device::by_ordinal(device as i32)?, Device::by_ordinal(other as i32)?]
        .map(|d| d.physical_id);
    Ok(match chip().family {
        _ if a == b => HCCS,
        Family::Ascend310P => SAME_HOST_BRIDGE,
        Family::Ascend910B => HCCS,
        Family::Ascend910_93 if a / 2 == b / 2 => SAME_PACKAGE,
        Family::Ascend910_93 => HCCS_SWITCH,
    })
}

pub(crate) unsafe fn rtGetPairDevicesInfo(
    device: u32,
    other: u32,
    info_type: i32,
    value: *mut i64,
) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::rt(value, "val") }?;
    let topology = topology(device, other)?;
    ensure!(
        info_type == 0,
        ACL_ERROR_RT_PARAM_INVALID,
        "info type {info_type} is not 0, the topology"
    );
    out.set(topology);
    Ok(())
}

pub(crate) unsafe fn aclrtGetDevicesTopo(device: u32, other: u32, value: *mut u64) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::acl(value, "value") }?.set(1 << topology(device, other)?);
    Ok(())
}

/// Turns two user ids into what the `rt*` calls take.
fn distinct(device: i32, peer: i32) -> Result<(u32, u32)> {
    ensure!(device != peer, ACL_ERROR_INVALID_PARAM, "device {device} is not its own peer");
    Ok((device as u32, Device::by_ordinal(peer)?.physical_id))
}

fn current_device() -> Result<i32> {
    Ok(Context::current().map_err(Error::unrecorded)?.device.ordinal)
}

pub(crate) unsafe fn aclrtDeviceCanAccessPeer(
    can_access: *mut i32,
    device: i32,
    peer: i32,
) -> Result {
    let (device, peer) = distinct(device, peer)?;
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { rtDeviceCanAccessPeer(can_access, device, peer) }
}

pub(crate) fn aclrtDeviceEnablePeerAccess(peer: i32, flags: u32) -> Result {
    ensure!(
        flags == 0,
        ACL_ERROR_FEATURE_UNSUPPORTED,
        "flags is {flags}, but is reserved and must be 0"
    );
    let (device, peer) = distinct(current_device()?, peer)?;
    rtEnableP2P(device, peer, flags)
}

pub(crate) fn aclrtDeviceDisablePeerAccess(peer: i32) -> Result {
    let (device, peer) = distinct(current_device()?, peer)?;
    rtDisableP2P(device, peer)
}

/// Unlike its siblings, this call hands the peer's id on unchanged, so it is a physical one.
pub(crate) unsafe fn aclrtDevicePeerAccessStatus(
    device: i32,
    peer: i32,
    status: *mut i32,
) -> Result {
    non_null(status, "status")?;
    // SAFETY: the C caller passes a writable pointer.
    unsafe { rtGetP2PStatus(device as u32, peer as u32, status.cast()) }
}
