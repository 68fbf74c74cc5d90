//! `cargo xtask loom`: model-checks the lock-free parts of acl-rs.

use anyhow::Result;
use std::process::{Command, Stdio};

/// Runs the models in `acl-rs/src/order/model_check.rs`.
pub fn run() -> Result<()> {
    // Not `cfg(loom)`, under which some dependencies change too.
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "test",
        "--package",
        "ascend-acl-rs",
        "--lib",
        "--target-dir",
        "target/loom",
        "model_check",
    ]);
    crate::run(cargo.env("RUSTFLAGS", "--cfg acl_loom").stdout(Stdio::inherit())).map(drop)
}
