//! CANN's side of a tensor description.

use std::fmt;

use acl_sys::{ACL_UNKNOWN_RANK, Api, aclTensorDesc};

use super::{Dim, Shape};
use crate::error::{Result, call, take_vendor_message};
use crate::runtime;

/// Owns a description, or null.
pub(super) struct Raw {
    pub api: &'static Api,
    pub desc: *mut aclTensorDesc,
}

// SAFETY: a description is plain host data with no thread affinity, changed only through `&mut`.
unsafe impl Send for Raw {}
// SAFETY: as above.
unsafe impl Sync for Raw {}

/// # Safety
/// `desc` is a live description.
pub(super) unsafe fn read_shape(api: &Api, desc: *const aclTensorDesc) -> Result<Shape> {
    // SAFETY: the caller's duty.
    let rank = unsafe { api.aclGetTensorDescNumDims(desc) }?;
    if rank == ACL_UNKNOWN_RANK as usize {
        return Ok(Shape::UnknownRank);
    }
    let dim = |axis| {
        let (mut size, mut range) = (0, [0, -1]);
        // SAFETY: the caller's duty, and the outputs are valid places.
        unsafe {
            call!(api, aclGetTensorDescDimV2(desc, axis, &mut size))?;
            // It fails for an axis that was given no range.
            if size < 0
                && api.aclGetTensorDescDimRange(desc, axis, 2, range.as_mut_ptr())?
                    != acl_sys::ACL_SUCCESS
            {
                take_vendor_message(api);
            }
        }
        Ok(Dim::decode(size, range))
    };
    (0..rank).map(dim).collect::<Result<_>>().map(Shape::Ranked)
}

impl Raw {
    pub(super) fn parts(&self) -> Result<(&'static Api, *mut aclTensorDesc)> {
        runtime::check_callable().map(|()| (self.api, self.desc))
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        if !runtime::forked() {
            // SAFETY: the description is ours or null. Freeing host data is harmless in a callback.
            let _ = unsafe { self.api.aclDestroyTensorDesc(self.desc) };
        }
    }
}

impl fmt::Debug for Raw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.desc.fmt(f)
    }
}
