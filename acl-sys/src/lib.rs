//! Bindings to CANN.

#[cfg(any(feature = "kernel-format", feature = "model-format"))]
pub mod formats;
