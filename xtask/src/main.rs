//! The command line of the project's chores.

use anyhow::{Result, bail};
use std::path::Path;
use std::process::ExitCode;
use xtask::abi::{self, Coverage};
use xtask::{asan, bench, coverage, generate, loom, sim_install, workspace};

const USAGE: &str = "usage: cargo xtask COMMAND
  bindgen [--check]              generate the bindings from acl-sys/include, or verify them
  abi-check [--complete] DIR...  compare acl-sys/include with a vendor's headers;
                                 with --complete, ours must declare all that those do
  coverage [--check]             generate docs/coverage.md, or verify it
  sim-install DIR                install the simulator as a drop-in CANN
  bench [NAME...]                run the benchmarks: host, simulator, collectives, models, build
  loom                           model-check what is lock-free
  asan [ARGUMENT...]             run `cargo test` (of the workspace, by default) under AddressSanitizer";

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let args: Vec<_> = args.iter().map(String::as_str).collect();
    match run(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &[&str]) -> Result<()> {
    let sys = workspace().join("acl-sys");
    let abi_check = |dirs: &[&str], coverage| {
        let dirs: Vec<_> = dirs.iter().map(Path::new).collect();
        abi::check(&sys.join("include"), &dirs, coverage)
    };
    match args {
        ["bindgen"] => generate::update(&sys),
        ["bindgen", "--check"] => generate::check(&sys),
        ["abi-check", "--complete", dirs @ ..] => abi_check(dirs, Coverage::Complete),
        ["abi-check", dirs @ ..] if !dirs.is_empty() => abi_check(dirs, Coverage::Common),
        ["coverage"] => coverage::update(workspace()),
        ["coverage", "--check"] => coverage::check(workspace()),
        ["sim-install", dir] if !dir.is_empty() && !dir.starts_with('-') => {
            sim_install::run(Path::new(dir))
        }
        ["bench", names @ ..] => bench::run(names),
        ["loom"] => loom::run(),
        ["asan", arguments @ ..] => asan::run(arguments),
        _ => bail!(USAGE),
    }
}
