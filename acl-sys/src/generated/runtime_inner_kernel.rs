// Generated from acl-sys/include by `cargo xtask bindgen`. Do not edit.

use crate::*;
impl rtStackType_t {
    pub const RT_STACK_TYPE_SCALAR: rtStackType_t = rtStackType_t(0);
    pub const RT_STACK_TYPE_SIMT: rtStackType_t = rtStackType_t(1);
}
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct rtStackType_t(pub ::core::ffi::c_uint);
