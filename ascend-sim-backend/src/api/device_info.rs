//! What a device is and can do. Counts, sizes and clock rates are the chip's; ids and versions are made up.

use aclrtDevAttr as Attr;
use rtDeviceModuleType_t as Module;

use super::device_id::DeviceId;
use crate::prelude::*;

// The driver's info types.
const ENVIRONMENT: i32 = 0;
const VERSION: i32 = 1;
const MASTER_ID: i32 = 2;
const CORE_COUNT: i32 = 3;
const FREQUENCY: i32 = 4;
const OS_SCHEDULED: i32 = 5;
const IN_USE: i32 = 6;
const ERROR_MAP: i32 = 7;
const OCCUPIED: i32 = 8;
const ID: i32 = 9;
const LITTLE_ENDIAN: i32 = 11;
const PHYSICAL_CHIP: i32 = 18;
const PHYSICAL_DIE: i32 = 19;
const UTILIZATION: i32 = 23;
const CUBE_COUNT: i32 = INFO_TYPE_CUBE_NUM as i32;

/// The environment that is neither an FPGA nor an emulator.
const SILICON: i64 = 3;

/// The package that a device is in, and its die there.
fn package(device: &Device) -> (i64, i64) {
    let dies = if chip().family == Family::Ascend910_93 { 2 } else { 1 };
    let id = i64::from(device.physical_id);
    (id / dies, id % dies)
}

/// The runtime's number for the chip family.
fn chip_type() -> i64 {
    if chip().is_310p() { 4 } else { 5 }
}

fn info(device: &Device, module: i32, info_type: i32) -> Result<i64> {
    let chip = chip();
    Ok(match (Module(module as u32), info_type) {
        (Module::RT_MODULE_TYPE_SYSTEM, ENVIRONMENT) => SILICON,
        (Module::RT_MODULE_TYPE_SYSTEM, VERSION) => chip_type() << 8,
        (Module::RT_MODULE_TYPE_SYSTEM, MASTER_ID) | (Module::RT_MODULE_TYPE_PCIE, ID) => {
            device.physical_id.into()
        }
        (Module::RT_MODULE_TYPE_SYSTEM, PHYSICAL_CHIP) => package(device).0,
        (Module::RT_MODULE_TYPE_SYSTEM, PHYSICAL_DIE) => package(device).1,
        (
            Module::RT_MODULE_TYPE_SYSTEM
            | Module::RT_MODULE_TYPE_CCPU
            | Module::RT_MODULE_TYPE_TSCPU,
            CORE_COUNT,
        ) => 1,
        (Module::RT_MODULE_TYPE_CCPU, OS_SCHEDULED | OCCUPIED | LITTLE_ENDIAN) => 1,
        (Module::RT_MODULE_TYPE_CCPU | Module::RT_MODULE_TYPE_AICORE, ID)
        | (Module::RT_MODULE_TYPE_TSCPU, OS_SCHEDULED) => 0,
        (Module::RT_MODULE_TYPE_AICPU, CORE_COUNT | IN_USE) => chip.ai_cpus as i64,
        (Module::RT_MODULE_TYPE_AICPU, OS_SCHEDULED | ID) => 1,
        // The AI CPUs follow the one control CPU.
        (Module::RT_MODULE_TYPE_AICPU, OCCUPIED) => ((1 << chip.ai_cpus) - 1) << 1,
        (Module::RT_MODULE_TYPE_AICORE, CORE_COUNT | CUBE_COUNT | IN_USE) => chip.cube_cores as i64,
        (Module::RT_MODULE_TYPE_AICPU | Module::RT_MODULE_TYPE_AICORE, ERROR_MAP | UTILIZATION) => {
            0
        }
        (Module::RT_MODULE_TYPE_AICORE | Module::RT_MODULE_TYPE_VECTOR_CORE, FREQUENCY) => {
            chip.megahertz as i64
        }
        (Module::RT_MODULE_TYPE_VECTOR_CORE, CORE_COUNT) => chip.vector_cores as i64,
        // CANN turns every failure for this module into 0.
        (Module::RT_MODULE_TYPE_VECTOR_CORE, _) => 0,
        _ => bail!(
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "module {module} has no info of type {info_type}"
        ),
    })
}

fn bad_parameter(error: Error) -> Error {
    error.with_code(ACL_ERROR_RT_PARAM_INVALID)
}

pub(crate) unsafe fn rtGetDeviceInfo(
    device: u32,
    module: i32,
    info_type: i32,
    value: *mut i64,
) -> Result {
    ensure!(
        Module(module as u32) != Module::RT_MODULE_TYPE_HOST_AICPU,
        ACL_ERROR_RT_PARAM_INVALID,
        "module {module} is not on a device"
    );
    let device = DeviceId::user(device)?;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::rt(value, "val") }?;
    out.set(info(&*device.device().map_err(bad_parameter)?, module, info_type)?);
    Ok(())
}

pub(crate) unsafe fn rtGetPhyDeviceInfo(
    physical_id: u32,
    module: i32,
    info_type: i32,
    value: *mut i64,
) -> Result {
    use rtPhyDeviceInfoType_t as Info;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::rt(value, "val") }?;
    let device = Device::by_physical_id(physical_id)?;
    out.set(match (Module(module as u32), Info(info_type as u32)) {
        (Module::RT_MODULE_TYPE_SYSTEM, Info::RT_PHY_INFO_TYPE_CHIPTYPE) => chip_type(),
        (Module::RT_MODULE_TYPE_SYSTEM, Info::RT_PHY_INFO_TYPE_MASTER_ID) => physical_id.into(),
        (Module::RT_MODULE_TYPE_SYSTEM, Info::RT_PHY_INFO_TYPE_PHY_CHIP_ID) => package(&device).0,
        (Module::RT_MODULE_TYPE_SYSTEM, Info::RT_PHY_INFO_TYPE_PHY_DIE_ID) => package(&device).1,
        _ => bail!(
            ACL_ERROR_RT_PARAM_INVALID,
            "module {module} has no physical info of type {info_type}"
        ),
    });
    Ok(())
}

pub(crate) unsafe fn aclrtGetDeviceInfo(
    device: u32,
    attribute: aclrtDevAttr,
    value: *mut i64,
) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(value, "value") }?;
    let device = Device::by_ordinal(device as i32).map_err(bad_parameter)?;
    let chip = chip();
    let simt = Attr::ACL_DEV_ATTR_WARP_SIZE.0..=Attr::ACL_DEV_ATTR_MAX_BLOCK_DIM_Z.0;
    let site = Attr::ACL_DEV_ATTR_SUPER_POD_DEVICE_ID.0..=Attr::ACL_DEV_ATTR_DEVICE_FORM_FACTOR.0;
    out.set(match attribute {
        Attr::ACL_DEV_ATTR_AICPU_CORE_NUM => chip.ai_cpus as i64,
        Attr::ACL_DEV_ATTR_AICORE_CORE_NUM | Attr::ACL_DEV_ATTR_CUBE_CORE_NUM => {
            chip.cube_cores as i64
        }
        Attr::ACL_DEV_ATTR_VECTOR_CORE_NUM => chip.vector_cores as i64,
        Attr::ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE => device.capacity as i64,
        Attr::ACL_DEV_ATTR_L2_CACHE_SIZE => chip.l2_bytes as i64,
        Attr::ACL_DEV_ATTR_SMP_ID => device.physical_id.into(),
        Attr::ACL_DEV_ATTR_PHY_CHIP_ID => package(&device).0,
        Attr::ACL_DEV_ATTR_NPU_ARCH => chip.architecture as i64,
        Attr::ACL_DEV_ATTR_IS_VIRTUAL => 0,
        // These chips have no SIMT cores, and the simulated server is in no pod.
        Attr(other) if simt.contains(&other) || site.contains(&other) => 0,
        Attr(other) => bail!(ACL_ERROR_RT_PARAM_INVALID, "there is no device attribute {other}"),
    });
    Ok(())
}

pub(crate) unsafe fn rtGetRtCapability(
    feature: rtFeatureType_t,
    detail: i32,
    value: *mut i64,
) -> Result {
    use rtFeatureType_t as Feature;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::rt(value, "val") }?;
    let modern = release() != Release::Legacy;
    let supported = match (feature, detail) {
        (Feature::FEATURE_TYPE_MEMCPY, 0) => true,
        (Feature::FEATURE_TYPE_MEMORY, 0) => chip().is_310p(),
        (Feature::FEATURE_TYPE_UPDATE_SQE, 0) if modern => !chip().is_310p(),
        (Feature::FEATURE_TYPE_PERSISTENT_STREAM_UNLIMITED_DEPTH, 0..) if modern => false,
        (Feature::FEATURE_TYPE_AICPU_OVERFLOW_DUMP, 0..) if modern => {
            if Device::visible().unwrap_or_default().iter().any(|device| device.is_open()) {
                Context::current()?;
            }
            false
        }
        _ => bail!(ACL_ERROR_RT_PARAM_INVALID, "there is no capability ({}, {detail})", feature.0),
    };
    out.set(supported.into());
    Ok(())
}

pub(crate) fn rtGetTsMemType(_feature: rtMemRequestFeature_t, _size: u32) -> u32 {
    if chip().is_310p() { RT_MEMORY_TS } else { RT_MEMORY_HBM }
}

pub(crate) unsafe fn rtGetRunMode(mode: *mut rtRunMode) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::rt(mode, "runMode") }?.set(rtRunMode::RT_RUN_MODE_ONLINE);
    Ok(())
}

pub(crate) unsafe fn rtGetAicpuDeploy(deployment: *mut rtAicpuDeployType_t) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::rt(deployment, "deployType") }?;
    Context::current()?;
    out.set(rtAicpuDeployType_t::AICPU_DEPLOY_CROSS_OS);
    Ok(())
}

pub(crate) unsafe fn rtDeviceGetStreamPriorityRange(least: *mut i32, greatest: *mut i32) -> Result {
    // SAFETY: the C caller passes null or writable pointers.
    unsafe {
        Out::optional(least).set(7);
        Out::optional(greatest).set(0);
    }
    Ok(())
}

pub(crate) use self::rtDeviceGetStreamPriorityRange as aclrtDeviceGetStreamPriorityRange;
