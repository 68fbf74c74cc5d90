//! Tensors, their views, and the operators.

mod fixture;
mod operators;
mod views;

use acl_rs::{Result, Stream, sim};

#[track_caller]
fn on_stream(body: impl FnOnce(&mut Stream<'_>) -> Result<()>) {
    sim::test(|device| body(&mut device.create_context()?.create_stream()?));
}

/// Ascend 310P has no bf16, no products in f32, and no max pooling.
fn is_310p() -> bool {
    acl_rs::platform::soc_name().unwrap().starts_with("Ascend310P")
}
