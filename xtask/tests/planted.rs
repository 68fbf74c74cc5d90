//! `bindgen --check` and `abi-check` each fail on a planted change.
//!
//! These need libclang, so they run only on request: `cargo test -p xtask -- --ignored`.

use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;
use xtask::abi::{self, Coverage};
use xtask::{generate, workspace};

fn copy_of_sys() -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    let status =
        Command::new("cp").arg("-r").arg(workspace().join("acl-sys/.")).arg(copy.path()).status();
    assert!(status.unwrap().success());
    copy
}

/// Whether `passes` holds while `file` has `to` in place of `from`.
fn with_change(file: &Path, from: &str, to: &str, passes: impl Fn() -> bool) -> bool {
    let original = fs::read_to_string(file).unwrap();
    assert!(original.contains(from), "no {from:?} in {}", file.display());
    fs::write(file, original.replacen(from, to, 1)).unwrap();
    let passed = passes();
    fs::write(file, original).unwrap();
    passed
}

const CHANGES: [(&str, &str, &str); 10] = [
    ("acl/rt/memory.h", "aclrtMalloc(void **devPtr, size_t", "aclrtMalloc(void **devPtr, uint32_t"),
    ("acl/rt/memory.h", "aclrtFree(void *devPtr", "aclrtFree(void **devPtr"),
    ("acl/rt/memory.h", "aclError aclrtFree(", "void aclrtFree("),
    ("acl/rt/memory.h", "ACL_MEMCPY_HOST_TO_DEVICE = 1", "ACL_MEMCPY_HOST_TO_DEVICE = 9"),
    (
        "acl/rt/event.h",
        "aclrtRecordEvent(aclrtEvent event, aclrtStream stream",
        "aclrtRecordEvent(aclrtStream stream, aclrtEvent event",
    ),
    ("acl/rt/callback.h", "(*aclrtCallback)(void *userData)", "(*aclrtCallback)(void)"),
    ("acl/error_codes/rt_error_codes.h", "107002", "107092"),
    ("runtime/dev.h", "uint8_t env_type", "uint64_t env_type"),
    ("runtime/dev.h", "FEATURE_TYPE_RSV = 5", "FEATURE_TYPE_RSV = 9"),
    ("hccl/hccl_types.h", "4108", "4100"),
];

#[test]
#[ignore = "needs libclang"]
fn bindgen_check_sees_a_change_on_either_side() {
    let sys = copy_of_sys();
    let passes = || generate::check(sys.path()).is_ok();
    assert!(passes());
    for (file, from, to) in [
        ("include/acl/rt/memory.h", "size_t size", "uint32_t size"),
        ("include/acl/rt/memory.h", "releases: 8.5+", "releases: 9.0+"),
        ("src/generated/codes.rs", "107002", "107092"),
    ] {
        assert!(!with_change(&sys.path().join(file), from, to, passes), "{to}");
    }
    fs::write(sys.path().join("src/generated/left_over.rs"), "").unwrap();
    assert!(!passes());
}

// One test, since a process can have only one `clang::Clang` at a time.
#[test]
#[ignore = "needs libclang"]
fn abi_check_sees_each_kind_of_change() {
    let vendor = copy_of_sys();
    let (ours, theirs) = (workspace().join("acl-sys/include"), vendor.path().join("include"));
    let common = || abi::check(&ours, &[&theirs], Coverage::Common).is_ok();
    let complete = || abi::check(&ours, &[&theirs], Coverage::Complete).is_ok();
    assert!(common() && complete());
    for (file, from, to) in CHANGES {
        assert!(!with_change(&theirs.join(file), from, to, common), "{to}");
    }

    let memory = theirs.join("acl/rt/memory.h");
    assert!(!with_change(&memory, "aclrtFree(void *", "aclrtFree(undefined_t ", common));
    assert!(with_change(
        &memory,
        "aclrtFree(void *devPtr",
        "aclrtFree(void *const renamed",
        common
    ));
    assert!(with_change(&memory, "aclrtFree(", "aclrtNew(", common));
    assert!(!with_change(&memory, "aclrtFree(", "aclrtNew(", complete));

    let error = abi::check(&ours, &[&vendor.path().join("src")], Coverage::Common).unwrap_err();
    assert!(error.to_string().starts_with("nothing to compare"));
}
