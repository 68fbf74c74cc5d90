//! Call sequences with the results that CANN gives, each run in a fresh process.

mod float16;
mod scenario;

use std::env;
use std::process::Command;

use scenario::Scenario;

/// Results of CANN 9.1's own code, run on x86 over a stand-in driver with two Ascend910B1.
///
/// Rows named `model.*` also rest on that driver's behaviour. Rows named `stale.*` pass a destroyed
/// handle, which CANN detects only by luck.
#[test]
fn recorded_results_of_cann_9_1() {
    assert_eq!(check(include_str!("cann-9.1.tsv")), 482);
}

/// Results that were read from CANN's source, not recorded; for `legacy`, inferred from its headers.
/// The last column holds settings that replace those of the recorded table.
#[test]
fn results_read_from_the_source() {
    assert!(check(include_str!("from-source.tsv")) > 0);
}

const CALLS: &str = "CONFORMANCE_CALLS";
const RESULT: &str = "scenario result: ";

#[test]
#[ignore = "the child process of the other tests"]
fn one_scenario() {
    if let Ok(calls) = env::var(CALLS) {
        println!("{RESULT}{}", Scenario::run(&calls));
    }
}

/// What the scenario printed, and what the simulator did on stderr.
pub fn run(calls: &str, settings: &str) -> (String, String) {
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", "conformance::one_scenario", "--ignored", "--nocapture"]);
    for (name, _) in
        env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("ASCEND_"))
    {
        child.env_remove(name);
    }
    child.envs([(CALLS, calls), ("ASCEND_SIM_SOC", "Ascend910B1"), ("ASCEND_SIM_DEVICES", "2")]);
    child.envs(settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()));
    let output = child.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let result = stdout.lines().find_map(|line| Some(line.split_once(RESULT)?.1));
    (result.map_or_else(|| format!("{}: {stderr}", output.status), str::to_owned), stderr)
}

/// Gives the number of scenarios, all of which matched.
fn check(table: &str) -> usize {
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    let mut differences = Vec::new();
    for row in &rows {
        let (id, calls, expected) = (row[0], row[1], row[2]);
        let (got, _) = run(calls, row.get(3).unwrap_or(&""));
        if got != expected {
            differences.push(format!("{id}\n  {calls}\n  CANN: {expected}\n  here: {got}"));
        }
    }
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    rows.len()
}
