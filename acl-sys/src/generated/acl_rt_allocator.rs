// Generated from acl-sys/include by `cargo xtask bindgen`. Do not edit.

use crate::*;
pub type aclrtAllocator = *mut ::core::ffi::c_void;
pub type aclrtAllocatorDesc = *mut ::core::ffi::c_void;
pub type aclrtAllocatorBlock = *mut ::core::ffi::c_void;
pub type aclrtAllocatorAddr = *mut ::core::ffi::c_void;
pub type aclrtAllocatorAllocFunc = ::core::option::Option<
    unsafe extern "C" fn(
        allocator: aclrtAllocator,
        size: usize,
    ) -> *mut ::core::ffi::c_void,
>;
pub type aclrtAllocatorFreeFunc = ::core::option::Option<
    unsafe extern "C" fn(allocator: aclrtAllocator, block: aclrtAllocatorBlock),
>;
pub type aclrtAllocatorAllocAdviseFunc = ::core::option::Option<
    unsafe extern "C" fn(
        allocator: aclrtAllocator,
        size: usize,
        addr: aclrtAllocatorAddr,
    ) -> *mut ::core::ffi::c_void,
>;
pub type aclrtAllocatorGetAddrFromBlockFunc = ::core::option::Option<
    unsafe extern "C" fn(block: aclrtAllocatorBlock) -> *mut ::core::ffi::c_void,
>;
