//! Programs that know nothing of the simulator, on a drop-in install.

use acl_sys::{ACL_SUCCESS, Function, Release};
use std::path::Path;
use std::process::Command;
use std::{env, fs, ptr};
use tempfile::TempDir;
use xtask::sim_install::Plan;

fn install() -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let library = env::current_exe().unwrap().with_file_name("libascendcl.so");
    Plan::new(dir.path()).unwrap().install(&library).unwrap();
    dir
}

/// Runs a script after `set_env.sh`, with `$1` as given. Returns standard output and standard error.
fn run(install: &Path, release: &str, script: &str, argument: &Path) -> (String, String) {
    let output = Command::new("bash")
        .args(["-ec", &format!("source ./set_env.sh; {script}"), "bash"])
        .arg(argument)
        .current_dir(install)
        .env("ASCEND_SIM_CANN", release)
        .env_remove("ASCEND_SIM_DEVICES")
        .env_remove("LD_LIBRARY_PATH")
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(output.status.success(), "{stdout}{stderr}");
    (stdout, stderr)
}

#[test]
fn a_c_program_has_one_simulator_under_every_name_and_release() {
    let install = install();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/client.c");
    let compile = r#"cc -Wall -Werror -Iinclude "$1" -o client -Llib64 -lacl_rt -lruntime -ldl"#;
    run(install.path(), "", compile, &source);

    let libraries = fs::read_dir(install.path().join("lib64")).unwrap().count();
    for (release, default_stream) in [("9.1", 0), ("8.1", 207000), ("legacy", 207000)] {
        let (stdout, stderr) = run(install.path(), release, "./client $(ls lib64)", &source);
        assert!(stdout.starts_with("there and back\n"), "{stdout}");
        assert_eq!(stdout.matches(".so: device 3\n").count(), libraries);
        let ending =
            format!("default stream: {default_stream}\nstack: 107000\nlast error: 107000\n");
        assert!(stdout.ends_with(&ending), "{release}: {stdout}");
        assert!(stderr.contains("1 2.5 three 4 5"), "{stderr}");
        assert_eq!(stderr.contains("no aclrtCtxGetCurrentDefaultStream"), default_stream != 0);
    }
}

#[test]
fn c_ranks_work_as_threads_and_are_refused_as_processes() {
    let install = install();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ranks.c");
    let script = r#"
        cc -Wall -Werror -Iinclude "$1" -o ranks -Llib64 -lhccl -lascendcl -pthread
        ASCEND_SIM_FATAL=1 ASCEND_SIM_LEAKS=1 ./ranks
        ./ranks root | ./ranks join"#;
    let (stdout, stderr) = run(install.path(), "", script, &source);
    assert_eq!(stdout.matches("sum of squares: 14\n").count(), 4, "{stdout}");
    assert!(
        stdout.contains("HCCL_E_NOT_SUPPORT")
            && stdout.contains("other processes are not simulated"),
        "{stdout}"
    );
    assert_eq!(stderr, "");
}

#[test]
fn every_header_compiles_alone_and_every_function_links() {
    let install = install();
    let names: String =
        Function::ALL.iter().map(|function| format!("(Any){function},\n")).collect();
    let table =
        format!("typedef void (*Any)(void);\nAny all[] = {{{names}}};\nint main(void) {{}}\n");
    let script = r#"
        headers=$(find include -name '*.h')
        cc -std=c99 -Wall -Wstrict-prototypes -Werror -fsyntax-only -xc $(grep -L 'pragma once' $headers)
        cc $(printf -- '-include %s ' $headers) "$1" -o all -Llib64 -lascendcl
        ./all"#;
    fs::write(install.path().join("all.c"), table).unwrap();
    run(install.path(), "", script, Path::new("all.c"));
}

#[test]
fn the_loader_sees_the_symbols_of_the_simulated_release() {
    let install = install();
    for release in ["9.1", "8.1", "legacy"] {
        let script = r#"DROP_IN_CHILD=1 "$1" --exact child --nocapture"#;
        let (stdout, _) = run(install.path(), release, script, &env::current_exe().unwrap());
        assert!(stdout.contains(&format!("loaded release {release}\n")), "{stdout}");
    }
}

/// The body of the child that the test above starts.
#[test]
fn child() {
    if env::var_os("DROP_IN_CHILD").is_none() {
        return;
    }
    let api = acl_sys::load().unwrap();
    let release = api.release();
    for &function in Function::ALL {
        let expected = function.is_in(release) || function.is_simulator_only();
        assert_eq!(api.has(function), expected, "{function} in {release}");
    }
    assert_eq!(api.stack_buffer_takes_device(), release != Release::V8_1);
    assert_eq!(api.last_error_takes_level(), release != Release::Legacy);
    // SAFETY: a null path means no configuration.
    assert_eq!(unsafe { api.aclInit(ptr::null()) }, Ok(ACL_SUCCESS));
    println!("loaded release {release}");
}
