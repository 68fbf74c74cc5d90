//! Fake installs, and a child process to load them in, since loading cannot be undone.

use acl_sys::Function;
use std::env;
use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

const CALLS: &str = "LOADER_TEST_CALLS";

/// A folder that is the child's home and working directory.
pub struct Tree(TempDir);

impl Tree {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Builds a library whose `functions` each return a C expression, linked against `needs`.
    pub fn library(&self, relative: &str, functions: &[(&str, &str)], needs: &[&str]) {
        let define =
            |(name, value): &(&str, &str)| format!("int {name}(void) {{ return {value}; }}\n");
        let source: String = functions.iter().map(define).collect();
        self.write("source.c", format!("int inner(void);\n{source}"));
        self.write(relative, "");
        let soname = relative.rsplit('/').next().unwrap();
        let status = Command::new(env::var("CC").unwrap_or("cc".into()))
            .current_dir(self.0.path())
            .args(["-shared", "-fPIC", "source.c", "-o", relative, "-Wl,--no-as-needed"])
            .arg(format!("-Wl,-soname,{soname}"))
            .args(needs)
            .status();
        assert!(status.unwrap().success());
    }

    /// An umbrella library in `dir` whose `aclFinalize` returns `id`, which it gets from `libruntime.so`.
    pub fn install(&self, dir: &str, id: &str) {
        let runtime = format!("{dir}/libruntime.so");
        self.library(&runtime, &[("inner", id), ("rtDeviceSynchronize", id)], &[]);
        let umbrella = format!("{dir}/libascendcl.so");
        self.library(&umbrella, &[("aclFinalize", "inner()")], &[&runtime]);
    }

    /// Loads CANN in a child, makes the `calls`, and returns the report. `~` stands for this tree.
    pub fn run(&self, variables: &[(&str, &str)], calls: &str) -> Report {
        let root = self.0.path().to_str().unwrap();
        let output = Command::new(env::current_exe().unwrap())
            .args(["--exact", "tree::child", "--nocapture"])
            .current_dir(root)
            .env_remove("ASCEND_HOME_PATH")
            .env_remove("ASCEND_TOOLKIT_HOME")
            .env_remove("LD_LIBRARY_PATH")
            .env("HOME", root)
            .env(CALLS, calls)
            .envs(variables.iter().map(|(name, value)| (name, value.replace('~', root))))
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stderr).replace(root, "~");
        assert!(output.status.success(), "{report}");
        Report(report)
    }
}

pub struct Report(String);

impl Report {
    #[track_caller]
    pub fn has(&self, text: &str) -> &Self {
        assert!(self.0.contains(text), "no {text:?} in:\n{}", self.0);
        self
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(!self.0.contains(text), "{text:?} in:\n{}", self.0);
        self
    }
}

/// The body of the child that [`Tree::run`] starts.
#[test]
fn child() {
    let Ok(calls) = env::var(CALLS) else { return };
    let install = match acl_sys::loaded_install() {
        Ok(install) => install,
        Err(error) => return eprintln!("error: {error}"),
    };
    let api = acl_sys::load().unwrap();
    let (root, version) = (install.root().display(), install.version());
    eprintln!("chose {root} as {}; version {version:?}", install.origin());
    env::set_current_dir("/").unwrap();
    for name in calls.split_whitespace() {
        match api.address(Function::from_name(name).unwrap()) {
            // SAFETY: every function of a fake library is an `int (void)`.
            Ok(address) => eprintln!("{name} = {}", unsafe {
                std::mem::transmute::<std::ptr::NonNull<_>, extern "C" fn() -> i32>(address)()
            }),
            Err(error) => eprintln!("missing: {error}"),
        }
    }
    for line in fs::read_to_string("/proc/self/maps").unwrap().lines() {
        let file = line.split_once('/').map(|(_, path)| PathBuf::from("/").join(path));
        if let Some(file) = file.filter(|file| file.extension() == Some(OsStr::new("so"))) {
            eprintln!("mapped {}", file.display());
        }
    }
}
