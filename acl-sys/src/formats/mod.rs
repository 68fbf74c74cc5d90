//! Readers for the files that CANN loads.
//!
//! CANN trusts these files, and a damaged one can crash it. The readers here check everything that
//! CANN goes on to read, and never panic.

#[cfg(feature = "kernel-format")]
pub mod kernel;
#[cfg(feature = "model-format")]
pub mod model;

use std::fmt;

/// Why a file was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError(String);

impl fmt::Display for FormatError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for FormatError {}

type Result<T> = std::result::Result<T, FormatError>;

/// A [`FormatError`] from a format string.
macro_rules! refusal {
    ($($text:tt)*) => { $crate::formats::FormatError(format!($($text)*)) };
}
use refusal;

/// Refuses the file unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($text:tt)*) => {
        if !$condition {
            return Err($crate::formats::refusal!($($text)*));
        }
    };
}
use ensure;

/// Takes little-endian values off the front of a slice.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn bytes(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }
}
