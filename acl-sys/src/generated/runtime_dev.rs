// Generated from acl-sys/include by `cargo xtask bindgen`. Do not edit.

use crate::*;
pub const RT_CAPABILITY_SUPPORT: u32 = 1;
pub const RT_CAPABILITY_NOT_SUPPORT: u32 = 0;
pub const MEMORY_INFO_TS_4G_LIMITED: u32 = 0;
pub const INFO_TYPE_CUBE_NUM: u32 = 2002410074;
pub const RT_MEMORY_HBM: u32 = 2;
pub const RT_MEMORY_TS: u32 = 64;
pub const RT_MEMORY_POLICY_HUGE_PAGE_ONLY: u32 = 2048;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct rtDeviceInfo_t {
    pub env_type: u8,
    pub ctrl_cpu_ip: u32,
    pub ctrl_cpu_id: u32,
    pub ctrl_cpu_core_num: u32,
    pub ctrl_cpu_endian_little: u32,
    pub ts_cpu_core_num: u32,
    pub ai_cpu_core_num: u32,
    pub ai_core_num: u32,
    pub ai_core_freq: u32,
    pub ai_cpu_core_id: u32,
    pub ai_core_id: u32,
    pub aicpu_occupy_bitmap: u32,
    pub hardware_version: u32,
    pub ts_num: u32,
}
impl rtRunMode {
    pub const RT_RUN_MODE_OFFLINE: rtRunMode = rtRunMode(0);
    pub const RT_RUN_MODE_ONLINE: rtRunMode = rtRunMode(1);
    pub const RT_RUN_MODE_AICPU_SCHED: rtRunMode = rtRunMode(2);
    pub const RT_RUN_MODE_RESERVED: rtRunMode = rtRunMode(3);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtRunMode(pub ::core::ffi::c_uint);
impl rtAicpuDeployType_t {
    pub const AICPU_DEPLOY_CROSS_OS: rtAicpuDeployType_t = rtAicpuDeployType_t(0);
    pub const AICPU_DEPLOY_CROSS_PROCESS: rtAicpuDeployType_t = rtAicpuDeployType_t(1);
    pub const AICPU_DEPLOY_CROSS_THREAD: rtAicpuDeployType_t = rtAicpuDeployType_t(2);
    pub const AICPU_DEPLOY_RESERVED: rtAicpuDeployType_t = rtAicpuDeployType_t(3);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtAicpuDeployType_t(pub ::core::ffi::c_uint);
impl rtFeatureType_t {
    pub const FEATURE_TYPE_MEMCPY: rtFeatureType_t = rtFeatureType_t(0);
    pub const FEATURE_TYPE_MEMORY: rtFeatureType_t = rtFeatureType_t(1);
    pub const FEATURE_TYPE_UPDATE_SQE: rtFeatureType_t = rtFeatureType_t(2);
    pub const FEATURE_TYPE_PERSISTENT_STREAM_UNLIMITED_DEPTH: rtFeatureType_t = rtFeatureType_t(
        3,
    );
    pub const FEATURE_TYPE_AICPU_OVERFLOW_DUMP: rtFeatureType_t = rtFeatureType_t(4);
    pub const FEATURE_TYPE_RSV: rtFeatureType_t = rtFeatureType_t(5);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtFeatureType_t(pub ::core::ffi::c_uint);
impl rtDeviceFeatureType_t {
    pub const FEATURE_TYPE_SCHE: rtDeviceFeatureType_t = rtDeviceFeatureType_t(0);
    pub const FEATURE_TYPE_BLOCKING_OPERATOR: rtDeviceFeatureType_t = rtDeviceFeatureType_t(
        1,
    );
    pub const FEATURE_TYPE_FFTS_MODE: rtDeviceFeatureType_t = rtDeviceFeatureType_t(2);
    pub const FEATURE_TYPE_MEMQ_EVENT_CROSS_DEV: rtDeviceFeatureType_t = rtDeviceFeatureType_t(
        3,
    );
    pub const FEATURE_TYPE_MODEL_TASK_UPDATE: rtDeviceFeatureType_t = rtDeviceFeatureType_t(
        4,
    );
    pub const FEATURE_TYPE_END: rtDeviceFeatureType_t = rtDeviceFeatureType_t(5);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtDeviceFeatureType_t(pub ::core::ffi::c_uint);
impl rtMemcpyInfo_t {
    pub const MEMCPY_INFO_SUPPORT_ZEROCOPY: rtMemcpyInfo_t = rtMemcpyInfo_t(0);
    pub const MEMCPY_INFO_RSV: rtMemcpyInfo_t = rtMemcpyInfo_t(1);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtMemcpyInfo_t(pub ::core::ffi::c_uint);
impl rtMemoryInfo_t {
    pub const MEMORY_INFO_TS_LIMITED: rtMemoryInfo_t = rtMemoryInfo_t(0);
    pub const MEMORY_INFO_RSV: rtMemoryInfo_t = rtMemoryInfo_t(1);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtMemoryInfo_t(pub ::core::ffi::c_uint);
impl rtDeviceModuleType_t {
    pub const RT_MODULE_TYPE_SYSTEM: rtDeviceModuleType_t = rtDeviceModuleType_t(0);
    pub const RT_MODULE_TYPE_AICPU: rtDeviceModuleType_t = rtDeviceModuleType_t(1);
    pub const RT_MODULE_TYPE_CCPU: rtDeviceModuleType_t = rtDeviceModuleType_t(2);
    pub const RT_MODULE_TYPE_DCPU: rtDeviceModuleType_t = rtDeviceModuleType_t(3);
    pub const RT_MODULE_TYPE_AICORE: rtDeviceModuleType_t = rtDeviceModuleType_t(4);
    pub const RT_MODULE_TYPE_TSCPU: rtDeviceModuleType_t = rtDeviceModuleType_t(5);
    pub const RT_MODULE_TYPE_PCIE: rtDeviceModuleType_t = rtDeviceModuleType_t(6);
    pub const RT_MODULE_TYPE_VECTOR_CORE: rtDeviceModuleType_t = rtDeviceModuleType_t(7);
    pub const RT_MODULE_TYPE_HOST_AICPU: rtDeviceModuleType_t = rtDeviceModuleType_t(8);
    pub const RT_MODULE_TYPE_QOS: rtDeviceModuleType_t = rtDeviceModuleType_t(9);
    pub const RT_MODULE_TYPE_MEMORY: rtDeviceModuleType_t = rtDeviceModuleType_t(10);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtDeviceModuleType_t(pub ::core::ffi::c_uint);
impl rtPhyDeviceInfoType_t {
    pub const RT_PHY_INFO_TYPE_CHIPTYPE: rtPhyDeviceInfoType_t = rtPhyDeviceInfoType_t(
        0,
    );
    pub const RT_PHY_INFO_TYPE_MASTER_ID: rtPhyDeviceInfoType_t = rtPhyDeviceInfoType_t(
        1,
    );
    pub const RT_PHY_INFO_TYPE_PHY_CHIP_ID: rtPhyDeviceInfoType_t = rtPhyDeviceInfoType_t(
        2,
    );
    pub const RT_PHY_INFO_TYPE_PHY_DIE_ID: rtPhyDeviceInfoType_t = rtPhyDeviceInfoType_t(
        3,
    );
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtPhyDeviceInfoType_t(pub ::core::ffi::c_uint);
impl rtMemRequestFeature_t {
    pub const MEM_REQUEST_FEATURE_DEFAULT: rtMemRequestFeature_t = rtMemRequestFeature_t(
        0,
    );
    pub const MEM_REQUEST_FEATURE_OPP: rtMemRequestFeature_t = rtMemRequestFeature_t(1);
    pub const MEM_REQUEST_FEATURE_RESERVED: rtMemRequestFeature_t = rtMemRequestFeature_t(
        2,
    );
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtMemRequestFeature_t(pub ::core::ffi::c_uint);
pub type rtGetMsgCallback = ::core::option::Option<
    unsafe extern "C" fn(msg: *const ::core::ffi::c_char, len: u32),
>;
impl rtGetDevMsgType_t {
    pub const RT_GET_DEV_ERROR_MSG: rtGetDevMsgType_t = rtGetDevMsgType_t(0);
    pub const RT_GET_DEV_RUNNING_STREAM_SNAPSHOT_MSG: rtGetDevMsgType_t = rtGetDevMsgType_t(
        1,
    );
    pub const RT_GET_DEV_PID_SNAPSHOT_MSG: rtGetDevMsgType_t = rtGetDevMsgType_t(2);
    pub const RT_GET_DEV_MSG_RESERVE: rtGetDevMsgType_t = rtGetDevMsgType_t(3);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtGetDevMsgType_t(pub ::core::ffi::c_uint);
impl rtDeviceMode {
    pub const RT_DEVICE_MODE_SINGLE_DIE: rtDeviceMode = rtDeviceMode(0);
    pub const RT_DEVICE_MODE_MULTI_DIE: rtDeviceMode = rtDeviceMode(1);
    pub const RT_DEVICE_MODE_RESERVED: rtDeviceMode = rtDeviceMode(2);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtDeviceMode(pub ::core::ffi::c_uint);
