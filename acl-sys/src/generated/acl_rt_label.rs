// Generated from acl-sys/include by `cargo xtask bindgen`. Do not edit.

use crate::*;
pub type aclrtLabel = *mut ::core::ffi::c_void;
pub type aclrtLabelList = *mut ::core::ffi::c_void;
impl aclrtCondition {
    pub const ACL_RT_EQUAL: aclrtCondition = aclrtCondition(0);
    pub const ACL_RT_NOT_EQUAL: aclrtCondition = aclrtCondition(1);
    pub const ACL_RT_GREATER: aclrtCondition = aclrtCondition(2);
    pub const ACL_RT_GREATER_OR_EQUAL: aclrtCondition = aclrtCondition(3);
    pub const ACL_RT_LESS: aclrtCondition = aclrtCondition(4);
    pub const ACL_RT_LESS_OR_EQUAL: aclrtCondition = aclrtCondition(5);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct aclrtCondition(pub ::core::ffi::c_uint);
impl aclrtCompareDataType {
    pub const ACL_RT_SWITCH_INT32: aclrtCompareDataType = aclrtCompareDataType(0);
    pub const ACL_RT_SWITCH_INT64: aclrtCompareDataType = aclrtCompareDataType(1);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct aclrtCompareDataType(pub ::core::ffi::c_uint);
