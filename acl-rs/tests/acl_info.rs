//! `acl-info`, as a user runs it.

use std::process::Command;

use serde_json::Value;

fn run(arguments: &[&str], settings: &[(&str, &str)]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_acl-info"));
    let output =
        command.args(arguments).env_clear().envs(settings.iter().copied()).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

fn json(arguments: &[&str], settings: &[(&str, &str)]) -> (i32, Value) {
    let (status, text) = run(&[arguments, &["--json"]].concat(), settings);
    (status, serde_json::from_str(&text).expect(&text))
}

#[test]
fn it_lists_the_devices_and_what_the_release_lacks() {
    let settings = [
        ("ASCEND_SIM_SOC", "Ascend310P3"),
        ("ASCEND_SIM_CANN", "8.1"),
        ("ASCEND_SIM_DEVICES", "2"),
    ];
    let (status, text) = run(&[], &settings);
    assert!(
        status == 0
            && text.contains("Device 1: Ascend310P3")
            && text.contains("Lacks:    kernel intro"),
        "{text}"
    );
    let (_, report) = json(&[], &settings);
    assert_eq!(
        (&report["release"], report["devices"].as_array().unwrap().len()),
        (&"8.1".into(), 2)
    );
    assert!(
        report["missing_functions"].as_array().unwrap().contains(&"aclrtLaunchHostFunc".into())
    );
    assert_eq!(json(&[], &[]).1["lacks"], Value::Array(vec![]));
}

#[test]
fn trouble_gives_its_cause_and_a_failing_status() {
    for (settings, cause) in [
        (
            &[("ACL_BACKEND", "cann"), ("ASCEND_HOME_PATH", "/no/\"such\"/install")][..],
            "ASCEND_HOME_PATH",
        ),
        (&[("ASCEND_RT_VISIBLE_DEVICES", "0,2,1")], "ascending"),
    ] {
        let (status, text) = run(&["--self-test"], settings);
        assert!(status == 1 && text.contains(cause), "{text}");
        let (status, report) = json(&[], settings);
        assert!(
            status == 1
                && report["ok"] == false
                && report["error"]["message"].as_str().unwrap().contains(cause)
        );
    }
    assert_eq!(run(&["--jsn"], &[]).0, 2);
}

fn results(settings: &[(&str, &str)], result: &str) -> (i32, usize) {
    let (status, report) = json(&["--self-test"], settings);
    let checks = report["self_test"].as_array().unwrap();
    assert!(status == 0 || result == "FAILED", "{report:#}");
    (status, checks.iter().filter(|check| check["result"] == result).count())
}

#[test]
fn the_self_test_passes_on_each_simulated_release() {
    assert_eq!(results(&[], "ok"), (0, 14));
    assert_eq!(results(&[("ASCEND_SIM_SANITIZER", "0")], "ok"), (0, 15));
    assert!(
        results(&[("ASCEND_SIM_SOC", "Ascend310P3"), ("ASCEND_SIM_CANN", "8.1")], "ok").1 >= 10
    );
    assert!(results(&[("ASCEND_SIM_CANN", "legacy")], "ok").1 >= 10);
}

#[test]
fn the_self_test_fails_on_a_device_that_ignores_waits() {
    let (status, failed) =
        results(&[("ASCEND_SIM_FAULTS", "skip-waits"), ("ASCEND_SIM_SANITIZER", "off")], "FAILED");
    assert!(status == 1 && failed >= 1);
}
