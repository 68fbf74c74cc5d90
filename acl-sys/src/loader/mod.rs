//! Finding and loading CANN.

mod error;
mod install;
mod library;
mod linker;
mod needed;
mod symbols;

pub use error::LoadError;
pub use install::{Install, Origin};

use crate::Api;
use std::sync::OnceLock;

/// The functions of the installed CANN, which is found and loaded on the first successful call.
///
/// [`Install::find`] gives the search order. Operator, model, profiler and HCCL libraries load from
/// the same install when one of their functions is first used. Nothing is ever unloaded.
///
/// # Errors
///
/// If no install is found, or the chosen one cannot run. No other install is tried then.
pub fn load() -> Result<&'static Api, LoadError> {
    loaded().map(|(_, api)| api)
}

/// The install that [`load`] uses, which this loads if need be.
///
/// # Errors
///
/// As for [`load`].
pub fn loaded_install() -> Result<&'static Install, LoadError> {
    loaded().map(|(install, _)| install)
}

fn loaded() -> Result<&'static (Install, Api), LoadError> {
    static LOADED: OnceLock<(Install, Api)> = OnceLock::new();
    if let Some(loaded) = LOADED.get() {
        return Ok(loaded);
    }
    let install = Install::find()?;
    let symbols = symbols::Symbols::load(&install)?;
    // SAFETY: these are CANN's own symbols, from libraries that are never unloaded.
    let api = unsafe { Api::new(symbols) };
    Ok(LOADED.get_or_init(|| (install, api)))
}
