//! Runs the benchmarks. They are packages of their own, so that tests never compile their rivals.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, bail};

use crate::workspace;

const ALL: [&str; 5] = ["host", "simulator", "collectives", "models", "build"];
/// Where the crate whose build is timed goes.
const CLEAN: &str = "target/bench/clean";

/// Runs the named benchmarks, or all.
pub fn run(names: &[&str]) -> Result<()> {
    if let Some(unknown) = names.iter().find(|name| !ALL.contains(name)) {
        bail!("there is no benchmark `{unknown}`: choose from {}", ALL.join(", "));
    }
    for &name in if names.is_empty() { &ALL } else { names } {
        println!("\n## {name}\n");
        match name {
            "build" => build_times()?,
            "simulator" => {
                cargo(&["xtask", "sim-install", "target/bench/sim"], &[])?;
                run_package(name, "release")?;
                println!("\nIn a debug build:\n");
                run_package(name, "dev")?;
            }
            _ => run_package(name, "release")?,
        }
    }
    Ok(())
}

fn run_package(name: &str, profile: &str) -> Result<()> {
    let manifest = format!("xtask/bench/{name}/Cargo.toml");
    cargo(
        &[
            "run",
            "--quiet",
            "--profile",
            profile,
            "--target-dir=target/bench",
            "--manifest-path",
            &manifest,
        ],
        &[],
    )
}

/// Clean release builds of a crate that has one dependency.
fn build_times() -> Result<()> {
    let ours = format!("ascend-acl-rs = {{ path = {:?} }}", workspace().join("acl-rs"));
    let theirs = r#"cudarc = { version = "0.19", features = ["cuda-12080"] }"#;
    let (ours, theirs) = (clean_build(&ours)?, clean_build(theirs)?);
    println!(
        "Clean release build: acl-rs {ours:.1} s, cudarc {theirs:.1} s, ratio {:.2} (target 1)",
        ours / theirs
    );
    Ok(())
}

fn clean_build(dependency: &str) -> Result<f64> {
    let package = workspace().join(CLEAN);
    drop(std::fs::remove_dir_all(&package));
    std::fs::create_dir_all(package.join("src"))?;
    std::fs::write(package.join("src/lib.rs"), "")?;
    let manifest = format!(
        "[workspace]\n[package]\nname = \"user\"\nedition = \"2024\"\n[dependencies]\n{dependency}\n"
    );
    std::fs::write(package.join("Cargo.toml"), manifest)?;
    let manifest = format!("--manifest-path={CLEAN}/Cargo.toml");
    cargo(&["fetch", "--quiet", &manifest], &[])?;
    let start = Instant::now();
    // A compiler cache would make the build no clean one.
    let build =
        ["build", "--quiet", "--release", &manifest, &format!("--target-dir={CLEAN}/target")];
    cargo(&build, &[("RUSTC_WRAPPER", "")])?;
    Ok(start.elapsed().as_secs_f64())
}

/// Runs cargo in the workspace, showing its output.
fn cargo(arguments: &[&str], settings: &[(&str, &str)]) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    // With `RUST_BACKTRACE`, the sanitizer captures call sites.
    cargo.args(arguments).envs(settings.iter().copied()).env_remove("RUST_BACKTRACE");
    crate::run(cargo.stdout(Stdio::inherit())).map(drop)
}
