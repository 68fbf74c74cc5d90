// Generated from acl-sys/include by `cargo xtask bindgen`. Do not edit.

use crate::*;
/// The device memory of an input or output, with the size that this run uses.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ascendSimModelBuffer {
    pub devPtr: *mut ::core::ffi::c_void,
    pub size: usize,
}
impl Default for ascendSimModelBuffer {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
