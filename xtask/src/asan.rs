//! `cargo xtask asan`: the tests under AddressSanitizer, which needs a nightly toolchain.

use anyhow::Result;
use std::env;
use std::process::{Command, Stdio};

/// Runs `cargo test` with these arguments, or on the whole workspace.
pub fn run(arguments: &[&str]) -> Result<()> {
    let host = crate::run(Command::new("rustc").args(["+nightly", "--print", "host-tuple"]))?;
    // A C program cannot load an instrumented library without the sanitizer's runtime.
    let everything = ["--workspace", "--exclude", "ascend-sim-dropin", "--exclude", "xtask"];
    // The sanitizer's own shadow memory takes RAM.
    let everything = [&everything[..], &["--", "--skip", "untouched_memory_costs_no_ram"]].concat();
    // The SDK leaks on purpose whatever a device may still touch, and the tests provoke that.
    let options =
        env::var("ASAN_OPTIONS").unwrap_or("detect_leaks=0:allocator_may_return_null=1".into());
    crate::run(
        Command::new("cargo")
            // Naming the target keeps the flag from build scripts and macros.
            .args(["+nightly", "test", "--tests", "--target", host.trim()])
            .args(["--target-dir", "target/asan"])
            .args(if arguments.is_empty() { &everything[..] } else { arguments })
            .env("RUSTFLAGS", "-Zsanitizer=address")
            .env("ASAN_OPTIONS", options)
            .stdout(Stdio::inherit()),
    )?;
    Ok(())
}
