//! `cargo xtask sim-install`: the simulator, laid out as a CANN install.

use crate::{headers, workspace};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use tempfile::NamedTempFile;

/// Lists the files that an install wrote, which are the only ones that the next may replace.
const MANIFEST: &str = ".ascend-sim-files";
const LIBRARY: &str = "libascendcl.so";
/// Links to the one library, so that a process has one simulator whichever names it uses.
const ALIASES: [&str; 14] = [
    "acl_rt",
    "acl_rt_impl",
    "acl_mdl",
    "acl_op_executor",
    "runtime",
    "msprofiler",
    "nnopbase",
    "opapi",
    "opapi_math",
    "opapi_nn",
    "opapi_cv",
    "opapi_transformer",
    "hccl",
    "hcomm",
];
const SET_ENV: &str = r#"# Source this file in bash or zsh to build and run programs against the simulator.
ASCEND_HOME_PATH=$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")" >/dev/null && pwd)
export ASCEND_HOME_PATH
export ASCEND_TOOLKIT_HOME=$ASCEND_HOME_PATH
export LD_LIBRARY_PATH=$ASCEND_HOME_PATH/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
"#;

/// Builds the drop-in library, optimised, and installs it in `dir`.
pub fn run(dir: &Path) -> Result<()> {
    let plan = Plan::new(dir)?;
    plan.install(&build()?)?;
    println!("Installed the simulator. To use it: source {}", dir.join("set_env.sh").display());
    Ok(())
}

fn build() -> Result<PathBuf> {
    let messages = crate::run(Command::new(env!("CARGO")).args([
        "build",
        "--release",
        "--package",
        "ascend-sim-dropin",
        "--message-format=json-render-diagnostics",
    ]))?;
    let messages =
        messages.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let files = messages.filter_map(|message| message["filenames"].as_array().cloned()).flatten();
    let mut files = files.filter_map(|file| file.as_str().map(PathBuf::from));
    files.find(|file| file.ends_with(LIBRARY)).context("cargo built no drop-in library")
}

enum Content {
    Text(String),
    Library,
    Alias,
}

/// An install that is known to overwrite nothing but an earlier one of its own.
pub struct Plan {
    dir: PathBuf,
    files: Vec<(String, Content)>,
    earlier: BTreeSet<String>,
}

impl Plan {
    /// Plans an install in `dir`, or refuses if that would harm what is there.
    pub fn new(dir: &Path) -> Result<Self> {
        let manifest = fs::read_to_string(dir.join(MANIFEST)).unwrap_or_default();
        let is_inside = |name: &&str| {
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        };
        let earlier: BTreeSet<_> = manifest.lines().filter(is_inside).map(String::from).collect();
        let files = files()?;

        let marks_of_cann = ["aarch64-linux", "x86_64-linux", "opp", "ascend-toolkit"];
        let names = files.iter().map(|(name, _)| name.as_str()).chain(marks_of_cann);
        for path in names.filter(|name| !earlier.contains(*name)).map(|name| dir.join(name)) {
            ensure!(
                path.symlink_metadata().is_err(),
                "{} exists and is not the simulator's; nothing was changed. Choose a folder without CANN",
                path.display()
            );
        }
        Ok(Self { dir: dir.to_owned(), files, earlier })
    }

    /// Writes the headers, `library` and its other names.
    pub fn install(&self, library: &Path) -> Result<()> {
        let library =
            fs::read(library).with_context(|| format!("cannot read {}", library.display()))?;
        let names: BTreeSet<_> = self.files.iter().map(|(name, _)| name.clone()).collect();
        // Listed before they are written, so that an interrupted install can be run again.
        self.list(names.union(&self.earlier))?;
        for name in self.earlier.iter().filter(|name| *name != &format!("lib64/{LIBRARY}")) {
            _ = fs::remove_file(self.dir.join(name));
        }
        for (name, content) in &self.files {
            match content {
                Content::Text(text) => self.write(name, text.as_bytes(), 0o644)?,
                Content::Library => self.write(name, &library, 0o755)?,
                Content::Alias => symlink(LIBRARY, self.dir.join(name))
                    .with_context(|| format!("cannot link {name}"))?,
            }
        }
        self.list(names.iter())
    }

    fn list<'a>(&self, names: impl Iterator<Item = &'a String>) -> Result<()> {
        let text: String = names.flat_map(|name| [name, "\n"]).collect();
        self.write(MANIFEST, text.as_bytes(), 0o644)
    }

    /// Replaces by renaming, since a running program may have the old file mapped.
    fn write(&self, name: &str, bytes: &[u8], mode: u32) -> Result<()> {
        let path = self.dir.join(name);
        let replace = || -> Result<()> {
            let parent = path.parent().unwrap_or(&self.dir);
            fs::create_dir_all(parent)?;
            let mut file = NamedTempFile::new_in(parent)?;
            file.write_all(bytes)?;
            file.persist(&path)?.set_permissions(fs::Permissions::from_mode(mode))?;
            Ok(())
        };
        replace().with_context(|| format!("cannot write {}", path.display()))
    }
}

fn files() -> Result<Vec<(String, Content)>> {
    let mut files = vec![
        (format!("lib64/{LIBRARY}"), Content::Library),
        ("set_env.sh".into(), Content::Text(SET_ENV.into())),
    ];
    files.extend(ALIASES.map(|name| (format!("lib64/lib{name}.so"), Content::Alias)));
    let include = workspace().join("acl-sys/include");
    for header in headers::list(&include)? {
        let text = fs::read_to_string(include.join(&header))?;
        files.push((format!("include/{header}"), Content::Text(text)));
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn install(dir: &Path, library: &str) -> Result<()> {
        let file = NamedTempFile::new()?;
        fs::write(&file, library)?;
        Plan::new(dir)?.install(file.path())
    }

    #[test]
    fn a_second_install_replaces_only_its_own_files() -> Result<()> {
        let top = tempfile::tempdir()?;
        let dir = top.path().join("with space");
        install(&dir, "old")?;
        for name in ["lib64/libmine.so", "include/retired.h", "../outside"] {
            fs::write(dir.join(name), "")?;
        }
        let manifest = fs::read_to_string(dir.join(MANIFEST))?;
        fs::write(dir.join(MANIFEST), manifest + "include/retired.h\n../outside\n")?;

        install(&dir, "new")?;
        assert_eq!(fs::read_to_string(dir.join("lib64/libruntime.so"))?, "new");
        assert!(dir.join("include/acl/acl.h").exists());
        assert!(dir.join("lib64/libmine.so").exists() && dir.join("../outside").exists());
        assert!(!dir.join("include/retired.h").exists());
        Ok(())
    }

    #[test]
    fn a_real_install_is_left_alone() -> Result<()> {
        for name in ["lib64/libascendcl.so", "include/acl/acl.h", "set_env.sh", "aarch64-linux/x"] {
            let dir = tempfile::tempdir()?;
            let theirs = dir.path().join(name);
            fs::create_dir_all(theirs.parent().unwrap())?;
            fs::write(&theirs, "theirs")?;
            let error = install(dir.path(), "ours").unwrap_err().to_string();
            assert!(error.contains("is not the simulator's"), "{error}");
            assert_eq!(fs::read_to_string(theirs)?, "theirs");
            assert_eq!(fs::read_dir(dir.path())?.count(), 1);
        }
        Ok(())
    }
}
