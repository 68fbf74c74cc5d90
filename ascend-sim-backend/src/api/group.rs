//! Compute groups. The simulated 310P comes split into two, as an administrator might set it up.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use aclrtGroupAttr as Attr;

use crate::prelude::*;

const GROUPS: u32 = 2;
const MAX_GROUPS: i32 = 4;
const COPY_ENGINES: u32 = 8;
const ACTIVE_STREAMS: u32 = 32;

/// The group that a device's work goes to.
#[derive(Default)]
pub(super) struct SelectedGroup(pub Mutex<Option<i32>>);

/// Each entry tells whether `aclrtGetAllGroupInfo` has filled it.
static INFOS: Handles<AtomicBool> = Handles::new("group info");

fn grouped_device() -> Result<Arc<Device>> {
    ensure!(
        chip().is_310p(),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "the {} has no compute groups",
        chip().name
    );
    Ok(Context::current()?.device.clone())
}

fn lookup(info: *const aclrtGroupInfo) -> Result<Arc<AtomicBool>> {
    INFOS.get(info.cast_mut().cast()).map_err(|error| error.with_code(ACL_ERROR_INVALID_PARAM))
}

pub(crate) fn aclrtSetGroup(group: i32) -> Result {
    let device = grouped_device()?;
    ensure!(
        (0..MAX_GROUPS).contains(&group),
        ACL_ERROR_RT_PARAM_INVALID,
        "group {group} is not in 0..{MAX_GROUPS}"
    );
    ensure!(
        (group as u32) < GROUPS,
        ACL_ERROR_RT_GROUP_NOT_CREATE,
        "group {group} was not configured"
    );
    *device.extension::<SelectedGroup>().0.lock() = Some(group);
    Ok(())
}

pub(crate) unsafe fn aclrtGetGroupCount(count: *mut u32) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(count, "count") }?;
    grouped_device()?;
    out.set(GROUPS);
    Ok(())
}

pub(crate) fn aclrtCreateGroupInfo() -> Result<*mut aclrtGroupInfo> {
    grouped_device()?;
    Ok(INFOS.insert(Arc::default()).cast())
}

pub(crate) fn aclrtDestroyGroupInfo(info: *mut aclrtGroupInfo) -> Result {
    non_null(info, "groupInfo")?;
    lookup(info)?;
    INFOS.remove(info.cast()).map(drop)
}

pub(crate) fn aclrtGetAllGroupInfo(info: *mut aclrtGroupInfo) -> Result {
    non_null(info, "groupInfo")?;
    grouped_device()?;
    lookup(info)?.store(true, Relaxed);
    Ok(())
}

pub(crate) unsafe fn aclrtGetGroupInfoDetail(
    info: *const aclrtGroupInfo,
    index: i32,
    attribute: aclrtGroupAttr,
    value: *mut c_void,
    room: usize,
    size: *mut usize,
) -> Result {
    non_null(info, "groupInfo")?;
    // SAFETY: the C caller passes null or writable pointers, and `room` is checked before the write.
    let (value, size) =
        unsafe { (Out::acl(value.cast::<u32>(), "attrValue")?, Out::acl(size, "paramRetSize")?) };
    let device = grouped_device()?;
    let group = index as u32;
    ensure!(group < GROUPS, ACL_ERROR_INVALID_PARAM, "group index {index} is not in 0..{GROUPS}");
    let share = |total: u32| (total + GROUPS - 1 - group) / GROUPS;
    let answer = match attribute {
        Attr::ACL_GROUP_AICORE_INT => share(chip().cube_cores),
        Attr::ACL_GROUP_AIV_INT => share(chip().vector_cores),
        Attr::ACL_GROUP_AIC_INT => share(chip().ai_cpus),
        Attr::ACL_GROUP_SDMANUM_INT => share(COPY_ENGINES),
        Attr::ACL_GROUP_ASQNUM_INT => share(ACTIVE_STREAMS),
        Attr::ACL_GROUP_GROUPID_INT => group,
        Attr(other) => bail!(ACL_ERROR_INVALID_PARAM, "there is no group attribute {other}"),
    };
    ensure!(
        room >= size_of::<u32>(),
        ACL_ERROR_INVALID_PARAM,
        "valueLen is {room}, but the value takes 4 bytes"
    );
    if !lookup(info)?.load(Relaxed) {
        let message =
            "aclrtGetGroupInfoDetail reads group info that aclrtGetAllGroupInfo never filled";
        device.world.report(Kind::Uninitialized, message.to_owned());
    }
    value.set(answer);
    size.set(size_of::<u32>());
    Ok(())
}
