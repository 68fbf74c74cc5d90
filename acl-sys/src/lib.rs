//! Bindings to CANN.
