//! Functions whose signature changed under the same name, and how to tell which one a backend has.

use crate::api::call;
use crate::{Api, Function, MissingSymbol, rtBinHandle, rtError_t};
use core::ffi::c_void;

impl Api {
    /// Whether `rtGetLastError` and `rtPeekAtLastError` take a level, as they do from CANN 8.1.
    pub fn last_error_takes_level(&self) -> bool {
        self.has(Function::aclrtGetLastError)
    }

    /// Whether `rtGetStackBuffer` takes a device and a stack type, as it does from CANN 9.0.
    pub fn stack_buffer_takes_device(&self) -> bool {
        self.has(Function::rtFuncGetSize) || self.symbol(c"rtSetKernelDfxInfoCallback").is_some()
    }

    /// Whether `rtProfilerStart` and `rtProfilerStop` take no parameters, as declared here. The last
    /// releases to have them took three.
    pub fn profiler_takes_nothing(&self) -> bool {
        self.has(Function::rtSetPollingMode)
    }

    /// Calls the older `rtGetLastError()`.
    ///
    /// # Safety
    ///
    /// [`last_error_takes_level`](Self::last_error_takes_level) must be false.
    pub unsafe fn rtGetLastError_old(&self) -> Result<rtError_t, MissingSymbol> {
        call!(self, rtGetLastError() -> rtError_t)
    }

    /// Calls the older `rtPeekAtLastError()`.
    ///
    /// # Safety
    ///
    /// [`last_error_takes_level`](Self::last_error_takes_level) must be false.
    pub unsafe fn rtPeekAtLastError_old(&self) -> Result<rtError_t, MissingSymbol> {
        call!(self, rtPeekAtLastError() -> rtError_t)
    }

    /// Calls the five-parameter `rtGetStackBuffer` of CANN 8.1 and 8.5.
    ///
    /// # Safety
    ///
    /// [`stack_buffer_takes_device`](Self::stack_buffer_takes_device) must be false, `binHandle` must
    /// be a loaded binary, and both outputs must be valid for writes.
    pub unsafe fn rtGetStackBuffer_old(
        &self,
        binHandle: rtBinHandle,
        coreType: u32,
        coreId: u32,
        stack: *mut *const c_void,
        stackSize: *mut u32,
    ) -> Result<rtError_t, MissingSymbol> {
        call!(self, rtGetStackBuffer(
            binHandle: rtBinHandle,
            coreType: u32,
            coreId: u32,
            stack: *mut *const c_void,
            stackSize: *mut u32
        ) -> rtError_t)
    }
}
