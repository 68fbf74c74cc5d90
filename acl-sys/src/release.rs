//! The CANN releases whose symbol sets are known.

use crate::{Api, Function};
use core::fmt;

/// A CANN release whose set of functions is known. Older releases compare as less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Release {
    /// No single shipped release: the API before 8.1, with every function that CANN has since
    /// removed, and with kernel introspection.
    Legacy,
    /// CANN 8.1.
    V8_1,
    /// CANN 8.5.
    V8_5,
    /// CANN 9.0.
    V9_0,
    /// CANN 9.1, as in the vendor's source of August 2026.
    V9_1,
}

impl Release {
    /// Every release, oldest first.
    pub const ALL: &[Self] = &[Self::Legacy, Self::V8_1, Self::V8_5, Self::V9_0, Self::V9_1];

    /// `"legacy"`, or the version, such as `"8.1"`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Legacy => "legacy",
            Self::V8_1 => "8.1",
            Self::V8_5 => "8.5",
            Self::V9_0 => "9.0",
            Self::V9_1 => "9.1",
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Api {
    /// The newest known release that this backend is at least, going by the functions that it has.
    pub fn release(&self) -> Release {
        if self.has(Function::aclrtLaunchKernelWithArgsArray) {
            Release::V9_1
        } else if !self.last_error_takes_level() {
            Release::Legacy
        } else if self.stack_buffer_takes_device() {
            Release::V9_0
        } else if self.has(Function::aclrtLaunchKernelWithHostArgs) {
            Release::V8_5
        } else {
            Release::V8_1
        }
    }
}
