//! The two kinds of memory that the device can reach.

use acl_sys::{Api, aclrtMemMallocPolicy};

use crate::error::{Result, call};
use crate::sync::Handle;

/// Where a buffer lives: [`OnDevice`] or [`Pinned`]. Sealed.
pub trait Location: sealed::Sealed + Send + Sync + 'static {}

/// The device's own memory, which the host cannot read directly.
#[derive(Debug)]
pub enum OnDevice {}

/// Page-locked host memory, which the device can copy to and from while the host goes on.
#[derive(Debug)]
pub enum Pinned {}

impl Location for OnDevice {}
impl Location for Pinned {}

mod sealed {
    pub trait Sealed {
        const SPACE: super::Space;
    }
    impl Sealed for super::OnDevice {
        const SPACE: super::Space = super::Space::Device;
    }
    impl Sealed for super::Pinned {
        const SPACE: super::Space = super::Space::Pinned;
    }
}

/// A [`Location`] as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Device,
    Pinned,
}

impl Space {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Device => "device",
            Self::Pinned => "pinned host",
        }
    }

    /// A context must be current.
    pub(super) fn allocate(self, api: &Api, bytes: usize) -> Result<Handle> {
        let mut memory = Handle::NULL;
        let policy = aclrtMemMallocPolicy::ACL_MEM_MALLOC_HUGE_FIRST;
        // SAFETY: the output is a valid place.
        unsafe {
            match self {
                Self::Device => call!(api, aclrtMalloc(&mut memory.0, bytes, policy)),
                Self::Pinned => call!(api, aclrtMallocHost(&mut memory.0, bytes)),
            }
        }?;
        Ok(memory)
    }

    /// # Safety
    /// `memory` was allocated in this space, and neither the host nor queued work uses it: CANN
    /// frees at once.
    pub(super) unsafe fn free(self, api: &Api, memory: Handle) -> Result<()> {
        // SAFETY: the caller's duty.
        unsafe {
            match self {
                Self::Device => call!(api, aclrtFree(memory.0)),
                Self::Pinned => call!(api, aclrtFreeHost(memory.0)),
            }
        }
    }
}
