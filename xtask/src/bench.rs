//! Runs the benchmarks. They are packages of their own, so that tests never compile their rivals.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, bail, ensure};

const ALL: [&str; 5] = ["host", "simulator", "collectives", "models", "build"];

/// Runs the named benchmarks, or all.
pub fn run(workspace: &Path, names: &[&str]) -> Result<()> {
    if let Some(unknown) = names.iter().find(|name| !ALL.contains(name)) {
        bail!("there is no benchmark `{unknown}`: choose from {}", ALL.join(", "));
    }
    for &name in if names.is_empty() { &ALL } else { names } {
        println!("\n## {name}\n");
        match name {
            "build" => build_times(workspace)?,
            "simulator" => {
                succeed(cargo(workspace).args(["xtask", "sim-install", "target/bench/sim"]))?;
                run_package(workspace, name, "release")?;
                println!("\nIn a debug build:\n");
                run_package(workspace, name, "dev")?;
            }
            _ => run_package(workspace, name, "release")?,
        }
    }
    Ok(())
}

fn run_package(workspace: &Path, name: &str, profile: &str) -> Result<()> {
    let manifest = format!("xtask/bench/{name}/Cargo.toml");
    let arguments =
        ["run", "--quiet", "--profile", profile, "--target-dir", "target/bench", "--manifest-path"];
    succeed(cargo(workspace).args(arguments).arg(manifest))
}

/// Clean release builds of a crate that has one dependency.
fn build_times(workspace: &Path) -> Result<()> {
    let ours = format!("ascend-acl-rs = {{ path = {:?} }}", workspace.join("acl-rs"));
    let theirs = r#"cudarc = { version = "0.19", features = ["cuda-12080"] }"#;
    let (ours, theirs) = (clean_build(workspace, &ours)?, clean_build(workspace, theirs)?);
    println!(
        "Clean release build: acl-rs {ours:.1} s, cudarc {theirs:.1} s, ratio {:.2} (target 1)",
        ours / theirs
    );
    Ok(())
}

fn clean_build(workspace: &Path, dependency: &str) -> Result<f64> {
    let package = workspace.join("target/bench/clean");
    drop(std::fs::remove_dir_all(&package));
    std::fs::create_dir_all(package.join("src"))?;
    std::fs::write(package.join("src/lib.rs"), "")?;
    let manifest = format!(
        "[workspace]\n[package]\nname = \"user\"\nedition = \"2024\"\n[dependencies]\n{dependency}\n"
    );
    std::fs::write(package.join("Cargo.toml"), manifest)?;
    succeed(cargo(&package).args(["fetch", "--quiet"]))?;
    let start = Instant::now();
    // A compiler cache would make the build no clean one.
    succeed(
        cargo(&package)
            .args(["build", "--quiet", "--release", "--target-dir", "target"])
            .env("RUSTC_WRAPPER", ""),
    )?;
    Ok(start.elapsed().as_secs_f64())
}

fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    // With it, the sanitizer captures call sites.
    cargo.current_dir(folder).env_remove("RUST_BACKTRACE");
    cargo
}

fn succeed(command: &mut Command) -> Result<()> {
    ensure!(command.status()?.success(), "failed: {command:?}");
    Ok(())
}
