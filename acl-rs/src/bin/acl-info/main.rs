//! Says which CANN was chosen and what it can do, or why none works.

mod assumptions;
mod report;
mod self_test;

use std::io::Write;
use std::process::ExitCode;

use report::Report;

const USAGE: &str = "usage: acl-info [--json] [--self-test] [--device N]

Says which CANN this machine's programs get and why, what it lacks, and the devices.
The exit status is 1 if anything is wrong, with the cause and the fix.

  --json       print one JSON object
  --self-test  also check the SDK's assumptions about hardware, for a bug report.
               It briefly takes all of a device's streams, so use an idle one
  --device N   the device to test (default 0)";

#[derive(Default)]
struct Options {
    json: bool,
    self_test: bool,
    device: u32,
    help: bool,
}

fn options() -> Result<Options, lexopt::Error> {
    use lexopt::prelude::*;
    let (mut options, mut parser) = (Options::default(), lexopt::Parser::from_env());
    while let Some(argument) = parser.next()? {
        match argument {
            Long("json") => options.json = true,
            Long("self-test") => options.self_test = true,
            Long("device") => options.device = parser.value()?.parse()?,
            Short('h') | Long("help") => options.help = true,
            _ => return Err(argument.unexpected()),
        }
    }
    Ok(options)
}

fn main() -> ExitCode {
    let options = match options() {
        Ok(options) => options,
        Err(error) => {
            eprintln!("acl-info: {error}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    };
    if options.help {
        return print(USAGE, true);
    }
    let mut report = Report::gather();
    if options.self_test && report.error.is_none() {
        report.self_test = Some(self_test::run(options.device));
    }
    let text = if options.json { format!("{:#}", report.to_json()) } else { report.to_string() };
    print(text.trim_end(), report.is_healthy())
}

fn print(text: &str, healthy: bool) -> ExitCode {
    let printed = writeln!(std::io::stdout(), "{text}").is_ok();
    ExitCode::from(u8::from(!(printed && healthy)))
}
