// Generated from acl-sys/include by `cargo xtask bindgen`. Do not edit.

use crate::*;
pub const ACL_DYNAMIC_TENSOR_NAME: &::core::ffi::CStr = c"ascend_mbatch_shape_data";
pub const ACL_MAX_TENSOR_NAME_LEN: u32 = 128;
pub const ACL_MAX_DIM_CNT: u32 = 128;
pub const ACL_MAX_BATCH_NUM: u32 = 128;
#[repr(C)]
#[derive(Debug)]
pub struct aclmdlDesc {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlIODims {
    pub name: [::core::ffi::c_char; 128usize],
    pub dimCount: usize,
    pub dims: [i64; 128usize],
}
impl Default for aclmdlIODims {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug)]
pub struct aclmdlDataset {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlBatch {
    pub batchCount: usize,
    pub batch: [u64; 128usize],
}
impl Default for aclmdlBatch {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
