// Generated from acl-sys/include by `cargo xtask bindgen`. Do not edit.

use crate::*;
#[repr(C)]
#[derive(Debug)]
pub struct tagRtGroupInfo {
    _unused: [u8; 0],
}
pub type aclrtGroupInfo = tagRtGroupInfo;
impl aclrtGroupAttr {
    pub const ACL_GROUP_AICORE_INT: aclrtGroupAttr = aclrtGroupAttr(0);
    pub const ACL_GROUP_AIV_INT: aclrtGroupAttr = aclrtGroupAttr(1);
    pub const ACL_GROUP_AIC_INT: aclrtGroupAttr = aclrtGroupAttr(2);
    pub const ACL_GROUP_SDMANUM_INT: aclrtGroupAttr = aclrtGroupAttr(3);
    pub const ACL_GROUP_ASQNUM_INT: aclrtGroupAttr = aclrtGroupAttr(4);
    pub const ACL_GROUP_GROUPID_INT: aclrtGroupAttr = aclrtGroupAttr(5);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct aclrtGroupAttr(pub ::core::ffi::c_uint);
