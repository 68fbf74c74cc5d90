//! Finding and loading CANN, on fake install trees.

mod tree;

use std::env::consts::ARCH;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use tree::Tree;

const HOME_A: (&str, &str) = ("ASCEND_HOME_PATH", "~/a");

fn tree_with_a() -> Tree {
    let tree = Tree::new();
    tree.install("a/lib64", "1");
    tree
}

/// An install whose runtime needs the driver, which is built in `driver_dir`.
fn tree_with_driver_in(driver_dir: &str) -> Tree {
    let tree = Tree::new();
    let driver = format!("{driver_dir}/libascend_hal.so");
    tree.library(&driver, &[("inner", "7")], &[]);
    tree.library("a/lib64/libruntime.so", &[], &[&driver]);
    tree.library(
        "a/lib64/libascendcl.so",
        &[("aclFinalize", "inner()")],
        &["a/lib64/libruntime.so"],
    );
    tree
}

/// A real install or driver would be found by the tests that expect none.
fn machine_has_ascend() -> bool {
    Path::new("/usr/local/Ascend").exists()
}

#[test]
fn no_cann_lists_the_paths_and_mentions_the_simulator() {
    if machine_has_ascend() {
        return;
    }
    Tree::new()
        .run(&[("LD_LIBRARY_PATH", "~/libs::")], "")
        .has("CANN was not found")
        .has("feature `sim`")
        .has("\n  ~/libs\n  ~/Ascend/cann/lib64\n")
        .has("/usr/local/Ascend/ascend-toolkit/latest/lib64");
}

#[test]
fn a_missing_driver_is_named_with_the_library_that_was_found() {
    if machine_has_ascend() {
        return;
    }
    tree_with_driver_in("elsewhere")
        .run(&[HOME_A], "")
        .has("found ~/a/lib64/libascendcl.so, but its dependency libascend_hal.so is missing")
        .has("NPU driver");
}

#[test]
fn the_driver_is_found_on_the_library_path_or_in_its_default_place() {
    tree_with_driver_in("elsewhere")
        .run(&[HOME_A, ("LD_LIBRARY_PATH", "~/elsewhere")], "aclFinalize")
        .has("aclFinalize = 7");
    tree_with_driver_in("Ascend/driver/lib64/driver")
        .run(&[HOME_A], "aclFinalize")
        .has("aclFinalize = 7");
}

#[test]
fn every_default_layout_is_found() {
    for root in ["ascend-toolkit/latest", "cann", "cann-8.5.0", "nnrt/latest"] {
        for lib in ["lib64".to_owned(), format!("{ARCH}-linux/lib64")] {
            let tree = Tree::new();
            tree.install(&format!("Ascend/{root}/{lib}"), "1");
            tree.run(&[], "aclFinalize rtDeviceSynchronize")
                .has(&format!("chose ~/Ascend/{root} as it is in a default location"))
                .has("aclFinalize = 1\nrtDeviceSynchronize = 1");
        }
    }
}

#[test]
fn the_newest_versioned_install_wins() {
    let tree = Tree::new();
    for (version, id) in [("9.1.0", "1"), ("10.0.0", "2"), ("10.0.0-beta.2", "3")] {
        tree.install(&format!("Ascend/cann-{version}/lib64"), id);
    }
    tree.run(&[], "aclFinalize").has("aclFinalize = 2");
}

#[test]
fn split_libraries_serve_without_the_umbrella() {
    let tree = Tree::new();
    for (library, function, id) in [
        ("acl_rt", "aclFinalize", "1"),
        ("runtime", "rtDeviceSynchronize", "2"),
        ("acl_mdl", "aclmdlUnload", "3"),
        ("acl_op_executor", "aclGetTensorDescSize", "4"),
        ("nnopbase", "aclDestroyTensor", "5"),
        ("opapi_math", "aclnnAdd", "6"),
        ("opapi_nn", "aclnnRelu", "7"),
        ("hcomm", "HcclGetRankId", "8"),
        ("msprofiler", "aclprofStart", "9"),
    ] {
        tree.library(&format!("a/lib64/lib{library}.so"), &[(function, id)], &[]);
        tree.run(&[HOME_A], function).has(&format!("{function} = {id}"));
    }
}

#[test]
fn the_variable_wins_and_all_libraries_come_from_its_install() {
    let tree = tree_with_a();
    tree.install("b/lib64", "2");
    tree.install("Ascend/cann/lib64", "3");
    tree.library("b/lib64/libhccl.so", &[("HcclGetRankId", "2")], &[]);
    let other = ("LD_LIBRARY_PATH", "~/b/lib64");
    for variables in [
        [HOME_A, ("ASCEND_TOOLKIT_HOME", "~/b"), other],
        [("ASCEND_HOME_PATH", " "), ("ASCEND_TOOLKIT_HOME", "~/a"), other],
    ] {
        tree.run(&variables, "aclFinalize rtDeviceSynchronize HcclGetRankId")
            .has("aclFinalize = 1\nrtDeviceSynchronize = 1")
            .has("HcclGetRankId is not available: ~/a/lib64 has no libhccl.so")
            .lacks("mapped ~/b");
    }
    tree.run(&[other], "aclFinalize")
        .has("chose ~/b as it is the first on LD_LIBRARY_PATH")
        .has("aclFinalize = 2");
}

#[test]
fn a_variable_is_read_as_people_type_it() {
    let tree = tree_with_a();
    tree.library("a/lib64/libhccl.so", &[("HcclGetRankId", "2")], &[]);
    for value in ["~/a/", " ~/a\r\n", "a", "./a//"] {
        tree.run(&[("ASCEND_HOME_PATH", value)], "HcclGetRankId")
            .has("chose ~/a as ASCEND_HOME_PATH names it")
            .has("HcclGetRankId = 2");
    }
}

#[test]
fn a_wrong_variable_is_an_error_although_there_are_installs() {
    let tree = tree_with_a();
    tree.install("Ascend/cann/lib64", "3");
    let variables = [
        ("ASCEND_HOME_PATH", "~/typo"),
        ("ASCEND_TOOLKIT_HOME", "~/a"),
        ("LD_LIBRARY_PATH", "~/a/lib64"),
    ];
    tree.run(&variables, "")
        .has("error: ASCEND_HOME_PATH is \"~/typo\", which holds no CANN")
        .has("~/typo/lib64");
}

#[test]
fn an_install_that_the_process_has_loaded_is_shared_and_never_mixed() {
    let tree = tree_with_a();
    tree.install("Ascend/cann/lib64", "3");
    let preload = ("LD_PRELOAD", "~/a/lib64/libruntime.so:~/a/lib64/libascendcl.so");
    tree.run(&[preload], "aclFinalize")
        .has("chose ~/a as this process had already loaded it")
        .has("aclFinalize = 1");
    tree.run(&[preload, HOME_A], "aclFinalize").has("aclFinalize = 1");
    tree.run(&[preload, ("ASCEND_HOME_PATH", "~/Ascend/cann")], "")
        .has("error: cannot use ~/Ascend/cann/lib64/libascendcl.so")
        .has("already loaded ~/a/lib64/libascendcl.so");
}

#[test]
fn a_stub_first_on_the_path_is_named() {
    let tree = tree_with_a();
    for dir in ["a/devlib", &format!("a/devlib/linux/{ARCH}"), "a/lib64/stub", "copied"] {
        tree.library(&format!("{dir}/libascendcl.so"), &[("aclrtGetVersion", "100039")], &[]);
        let path = ("LD_LIBRARY_PATH", &*format!("~/{dir}:~/a/lib64"));
        tree.run(&[path], "").has(&format!("error: ~/{dir}/libascendcl.so is a link-time stub"));
        tree.run(&[path, HOME_A], "aclFinalize").has("aclFinalize = 1");
    }
}

#[test]
fn a_stub_of_the_driver_is_named() {
    tree_with_driver_in("a/devlib")
        .run(&[HOME_A, ("LD_LIBRARY_PATH", "~/a/devlib")], "")
        .has("error: ~/a/devlib/libascend_hal.so is a link-time stub");
}

#[test]
fn a_missing_symbol_fails_only_its_own_call() {
    let calls = "aclrtLaunchHostFunc rtSetDie rtNameLabel ascendSimBlockAcquire aclFinalize";
    tree_with_a()
        .run(&[HOME_A], calls)
        .has("this CANN has no aclrtLaunchHostFunc; CANN 8.5 and later have it")
        .has("no rtSetDie; it was removed after CANN 8.1")
        .has("no rtNameLabel; only legacy releases")
        .has("no ascendSimBlockAcquire; only the simulator has it")
        .has("aclFinalize = 1");
}

#[test]
fn operators_and_collectives_load_on_first_use() {
    let tree = tree_with_a();
    for (library, function) in
        [("opapi", "aclnnAdd"), ("opapi_nn", "aclnnRelu"), ("hccl", "HcclSend")]
    {
        tree.library(&format!("a/lib64/lib{library}.so"), &[(function, "2")], &[]);
    }
    tree.run(&[HOME_A], "aclFinalize aclFinalizeReference aclrtLaunchHostFunc")
        .has("mapped ~/a/lib64/libascendcl.so")
        .lacks("libopapi")
        .lacks("libhccl");
    tree.run(&[HOME_A], "aclnnAdd aclnnRelu")
        .has("aclnnAdd = 2")
        .lacks("libopapi_nn")
        .lacks("libhccl");
}

#[test]
fn a_broken_operator_library_fails_only_operators() {
    let tree = tree_with_a();
    tree.library("elsewhere/libtiling.so", &[], &[]);
    tree.library("a/lib64/libnnopbase.so", &[], &[]);
    tree.library("a/lib64/libopapi.so", &[("aclnnAdd", "2")], &["elsewhere/libtiling.so"]);
    tree.run(&[HOME_A], "aclnnAdd aclFinalize")
        .has("aclnnAdd is not available: found ~/a/lib64/libopapi.so, but its dependency libtiling.so")
        .has("aclFinalize = 1");
}

#[test]
fn a_damaged_or_foreign_library_is_named() {
    let tree = tree_with_a();
    let name = "a/lib64/libascendcl.so";
    let good = fs::read(tree.path(name)).unwrap();
    let mut foreign = good.clone();
    foreign[18] = if ARCH == "x86_64" { 183 } else { 62 };
    for (bytes, cause) in [
        (&good[..good.len() / 3], "it is damaged"),
        (b"", "it is damaged"),
        (&foreign, "it is built for"),
    ] {
        tree.write(name, bytes);
        tree.run(&[HOME_A], "").has(&format!("cannot load ~/{name}: {cause}"));
    }
    fs::remove_file(tree.path(name)).unwrap();
    symlink("gone.so", tree.path(name)).unwrap();
    tree.run(&[HOME_A], "").has(&format!("cannot load ~/{name}: No such file"));
}

#[test]
fn a_damaged_dependency_is_not_replaced_by_that_of_another_install() {
    let tree = tree_with_a();
    tree.install("b/lib64", "2");
    for dir in ["a", "b"] {
        let helper = format!("{dir}/lib64/libhelper.so");
        tree.library(&helper, &[], &[]);
        tree.library(&format!("{dir}/lib64/libascendcl.so"), &[], &[&helper]);
    }
    tree.write("a/lib64/libhelper.so", "");
    tree.run(&[HOME_A, ("LD_LIBRARY_PATH", "~/b/lib64")], "")
        .has("cannot load ~/a/lib64/libhelper.so");
}

#[test]
fn the_version_is_read_from_either_layout() {
    let tree = tree_with_a();
    tree.run(&[HOME_A], "").has("version None");
    let old = format!("a/{ARCH}-linux/ascend_toolkit_install.info");
    tree.write(&old, "innerversion=V100\nversion=8.1.RC1\n");
    tree.run(&[HOME_A], "").has("version Some(\"8.1.RC1\")");
    tree.write("a/share/info/runtime/version.info", "Version=9.1.0\r\n");
    tree.run(&[HOME_A], "").has("version Some(\"9.1.0\")");
}
