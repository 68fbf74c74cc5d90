//! Project chores. Run `cargo xtask` for the list.

mod generate;
mod headers;

use anyhow::{Result, bail};
use std::path::Path;

const USAGE: &str = "usage: cargo xtask COMMAND
  bindgen [--check]   generate acl-sys/src/generated from acl-sys/include, or verify it";

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let sys = workspace().join("acl-sys");
    match args[..] {
        ["bindgen"] => generate::update(&sys),
        ["bindgen", "--check"] => generate::check(&sys),
        _ => bail!(USAGE),
    }
}

fn workspace() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is inside the workspace")
}
