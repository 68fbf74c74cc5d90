// Generated from acl-sys/include by `cargo xtask bindgen`. Do not edit.

use crate::*;
pub type char_t = ::core::ffi::c_char;
pub type rtError_t = aclError;
impl rtExceptionType {
    pub const RT_EXCEPTION_NONE: rtExceptionType = rtExceptionType(0);
    pub const RT_EXCEPTION_TS_DOWN: rtExceptionType = rtExceptionType(1);
    pub const RT_EXCEPTION_TASK_TIMEOUT: rtExceptionType = rtExceptionType(2);
    pub const RT_EXCEPTION_TASK_FAILURE: rtExceptionType = rtExceptionType(3);
    pub const RT_EXCEPTION_DEV_RUNNING_DOWN: rtExceptionType = rtExceptionType(4);
    pub const RT_EXCEPTION_STREAM_ID_FREE_FAILED: rtExceptionType = rtExceptionType(5);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtExceptionType(pub ::core::ffi::c_uint);
impl rtCondition_t {
    pub const RT_EQUAL: rtCondition_t = rtCondition_t(0);
    pub const RT_NOT_EQUAL: rtCondition_t = rtCondition_t(1);
    pub const RT_GREATER: rtCondition_t = rtCondition_t(2);
    pub const RT_GREATER_OR_EQUAL: rtCondition_t = rtCondition_t(3);
    pub const RT_LESS: rtCondition_t = rtCondition_t(4);
    pub const RT_LESS_OR_EQUAL: rtCondition_t = rtCondition_t(5);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtCondition_t(pub ::core::ffi::c_uint);
impl rtSwitchDataType_t {
    pub const RT_SWITCH_INT32: rtSwitchDataType_t = rtSwitchDataType_t(0);
    pub const RT_SWITCH_INT64: rtSwitchDataType_t = rtSwitchDataType_t(1);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtSwitchDataType_t(pub ::core::ffi::c_uint);
impl rtStreamFlagType_t {
    pub const RT_HEAD_STREAM: rtStreamFlagType_t = rtStreamFlagType_t(0);
    pub const RT_INVALID_FLAG: rtStreamFlagType_t = rtStreamFlagType_t(2147483647);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtStreamFlagType_t(pub ::core::ffi::c_uint);
impl rtLimitType_t {
    pub const RT_LIMIT_TYPE_LOW_POWER_TIMEOUT: rtLimitType_t = rtLimitType_t(0);
    pub const RT_LIMIT_TYPE_SIMT_STACK_SIZE: rtLimitType_t = rtLimitType_t(1);
    pub const RT_LIMIT_TYPE_SIMT_DVG_WARP_STACK_SIZE: rtLimitType_t = rtLimitType_t(2);
    pub const RT_LIMIT_TYPE_STACK_SIZE: rtLimitType_t = rtLimitType_t(3);
    pub const RT_LIMIT_TYPE_SIMD_PRINTF_FIFO_SIZE_PER_CORE: rtLimitType_t = rtLimitType_t(
        4,
    );
    pub const RT_LIMIT_TYPE_SIMT_PRINTF_FIFO_SIZE: rtLimitType_t = rtLimitType_t(5);
    pub const RT_LIMIT_TYPE_RESERVED: rtLimitType_t = rtLimitType_t(6);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtLimitType_t(pub ::core::ffi::c_uint);
pub type rtErrorCallback = ::core::option::Option<
    unsafe extern "C" fn(arg1: rtExceptionType),
>;
pub type rtStream_t = *mut ::core::ffi::c_void;
pub type rtEvent_t = *mut ::core::ffi::c_void;
pub type rtLabel_t = *mut ::core::ffi::c_void;
pub type rtNotify_t = *mut ::core::ffi::c_void;
pub type rtBinHandle = *mut ::core::ffi::c_void;
pub type rtFuncHandle = *mut ::core::ffi::c_void;
impl rtFloatOverflowMode_t {
    pub const RT_OVERFLOW_MODE_SATURATION: rtFloatOverflowMode_t = rtFloatOverflowMode_t(
        0,
    );
    pub const RT_OVERFLOW_MODE_INFNAN: rtFloatOverflowMode_t = rtFloatOverflowMode_t(1);
    pub const RT_OVERFLOW_MODE_UNDEF: rtFloatOverflowMode_t = rtFloatOverflowMode_t(2);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtFloatOverflowMode_t(pub ::core::ffi::c_uint);
impl rtLastErrLevel_t {
    pub const RT_THREAD_LEVEL: rtLastErrLevel_t = rtLastErrLevel_t(0);
    pub const RT_CONTEXT_LEVEL: rtLastErrLevel_t = rtLastErrLevel_t(1);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtLastErrLevel_t(pub ::core::ffi::c_uint);
pub type rtExceptionInfo_t = aclrtExceptionInfo;
pub type rtTaskFailCallback = ::core::option::Option<
    unsafe extern "C" fn(exceptionInfo: *mut rtExceptionInfo_t),
>;
