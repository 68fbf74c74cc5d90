//! Finding and loading CANN.

use crate::Api;

/// Why CANN could not be loaded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadError;

impl core::fmt::Display for LoadError {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("loading CANN is not implemented yet")
    }
}

impl std::error::Error for LoadError {}

/// Finds and loads CANN, once per process.
pub fn load() -> Result<&'static Api, LoadError> {
    Err(LoadError)
}
