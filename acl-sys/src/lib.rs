//! Bindings to Huawei CANN (AscendCL), loaded at run time.
//!
//! Types and constants keep their C names. Functions are methods of [`Api`], the table that [`load`]
//! fills from an installed CANN. Building needs no CANN, and a function that the installed release
//! lacks is an error from that call alone.
//!
//! ```no_run
//! let api = acl_sys::load()?;
//! let mut count = 0;
//! // SAFETY: `count` is valid for the write.
//! let status = unsafe { api.aclrtGetDeviceCount(&mut count) }?;
//! println!("{status}: {count} devices");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! CANN adds values with each release, so C enums and status codes are integer newtypes.

#![allow(non_camel_case_types, non_snake_case)]

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
compile_error!("CANN, and so this crate, supports only 64-bit Linux");

mod api;
mod changed;
#[cfg(any(feature = "kernel-format", feature = "model-format"))]
pub mod formats;
mod function;
// A plain `rustfmt::skip` would count as a macro, and bar the module from exporting one.
#[cfg_attr(rustfmt, rustfmt::skip)]
#[allow(clippy::deprecated_cfg_attr, missing_docs, unused_imports, non_upper_case_globals, clippy::undocumented_unsafe_blocks)]
mod generated;
mod loader;
mod release;
mod status;

pub use api::{Api, MissingSymbol, SymbolSource};
pub use function::Group;
pub use generated::*;
pub use loader::{Install, LoadError, Origin, load, loaded_install};
pub use release::Release;
pub use status::aclError;
