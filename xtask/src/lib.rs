//! Project chores. Run `cargo xtask` for the list.

pub mod abi;
pub mod asan;
pub mod bench;
pub mod coverage;
pub mod generate;
mod headers;
pub mod loom;
pub mod sim_install;

use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::{Command, Stdio};

/// The top folder of the project.
pub fn workspace() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is inside the workspace")
}

/// Runs `command` in the workspace, and returns its standard output unless that is redirected.
fn run(command: &mut Command) -> Result<String> {
    let output = command.current_dir(workspace()).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}
