// Generated from acl-sys/include by `cargo xtask bindgen`. Do not edit.

use crate::*;
/// One run of a twin. It is valid until the twin returns, and on its thread only.
#[repr(C)]
#[derive(Debug)]
pub struct ascendSimLaunch {
    _unused: [u8; 0],
}
/** Does the work of all `numBlocks` blocks, in stream order, on any thread. `args` is the argument
 block without the synchronisation address, aligned for any struct. A result other than
 `ACL_SUCCESS` is a kernel fault.*/
pub type ascendSimTwin = ::core::option::Option<
    unsafe extern "C" fn(
        launch: *mut ascendSimLaunch,
        args: *const ::core::ffi::c_void,
        argsSize: usize,
        numBlocks: u32,
        userData: *mut ::core::ffi::c_void,
    ) -> aclError,
>;
