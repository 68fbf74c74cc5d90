//! The programs in `tests/rejected` fail to compile, on exactly the marked lines, with the marked
//! codes. (Rustdoc checks the code of a `compile_fail` example on nightly only.)

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn unsound_programs_do_not_compile() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rejected");
    let bins = package.join("src/bin");
    drop(fs::remove_dir_all(&bins));
    fs::create_dir_all(&bins).unwrap();
    let manifest = format!(
        "[workspace]\n[package]\nname = \"rejected\"\nedition = \"2024\"\n\
         [dependencies]\nascend-acl-rs = {{ path = {:?}, features = [\"ops\"] }}\n",
        root.join("acl-rs")
    );
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::copy(root.join("Cargo.lock"), package.join("Cargo.lock")).unwrap();

    let mut expected = BTreeSet::new();
    for file in fs::read_dir(root.join("tests/rejected")).unwrap().map(Result::unwrap) {
        let (name, source) =
            (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap());
        for (number, line) in (1..).zip(source.lines()) {
            expected.extend(
                line.split_once("//~ ")
                    .map(|(_, code)| format!("src/bin/{name}:{number} error[{code}]")),
            );
        }
        fs::write(bins.join(name), source).unwrap();
    }

    let output = Command::new(env!("CARGO"))
        .args([
            "check",
            "--offline",
            "--bins",
            "--keep-going",
            "--message-format=short",
            "--color=never",
        ])
        .args(["--target-dir", "target"])
        // A sanitizer's flags would reach the macros that this builds.
        .env_remove("RUSTFLAGS")
        .current_dir(&package)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    let error = |line: &str| match line.splitn(5, ':').collect::<Vec<_>>()[..] {
        [file, number, _, what, _] if what.starts_with(" error") => {
            Some(format!("{file}:{number}{what}"))
        }
        _ => None,
    };
    assert!(!expected.is_empty());
    assert_eq!(report.lines().filter_map(error).collect::<BTreeSet<_>>(), expected, "{report}");
}
