// Generated from acl-sys/include by `cargo xtask bindgen`. Do not edit.

use crate::*;
pub const ACL_PROF_ACL_API: u32 = 1;
pub const ACL_PROF_TASK_TIME: u32 = 2;
pub const ACL_PROF_AICORE_METRICS: u32 = 4;
pub const ACL_PROF_AICPU: u32 = 8;
pub const ACL_PROF_L2CACHE: u32 = 16;
pub const ACL_PROF_HCCL_TRACE: u32 = 32;
pub const ACL_PROF_MSPROFTX: u32 = 128;
pub const ACL_PROF_RUNTIME_API: u32 = 256;
#[repr(C)]
#[derive(Debug)]
pub struct aclprofConfig {
    _unused: [u8; 0],
}
impl aclprofAicoreMetrics {
    pub const ACL_AICORE_ARITHMETIC_UTILIZATION: aclprofAicoreMetrics = aclprofAicoreMetrics(
        0,
    );
    pub const ACL_AICORE_PIPE_UTILIZATION: aclprofAicoreMetrics = aclprofAicoreMetrics(
        1,
    );
    pub const ACL_AICORE_MEMORY_BANDWIDTH: aclprofAicoreMetrics = aclprofAicoreMetrics(
        2,
    );
    pub const ACL_AICORE_L0B_AND_WIDTH: aclprofAicoreMetrics = aclprofAicoreMetrics(3);
    pub const ACL_AICORE_RESOURCE_CONFLICT_RATIO: aclprofAicoreMetrics = aclprofAicoreMetrics(
        4,
    );
    pub const ACL_AICORE_MEMORY_UB: aclprofAicoreMetrics = aclprofAicoreMetrics(5);
    pub const ACL_AICORE_L2_CACHE: aclprofAicoreMetrics = aclprofAicoreMetrics(6);
    pub const ACL_AICORE_PIPE_EXECUTE_UTILIZATION: aclprofAicoreMetrics = aclprofAicoreMetrics(
        7,
    );
    pub const ACL_AICORE_MEMORY_ACCESS: aclprofAicoreMetrics = aclprofAicoreMetrics(8);
    pub const ACL_AICORE_NONE: aclprofAicoreMetrics = aclprofAicoreMetrics(255);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct aclprofAicoreMetrics(pub ::core::ffi::c_uint);
#[repr(C)]
#[derive(Debug)]
pub struct aclprofAicoreEvents {
    _unused: [u8; 0],
}
