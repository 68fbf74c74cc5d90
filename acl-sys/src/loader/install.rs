//! Choosing an install.

use super::LoadError;
use super::library::Library;
use core::cmp::Reverse;
use core::fmt;
use std::env::{self, consts::ARCH};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

/// The umbrella library, and the one that newer releases split off. An install has either or both.
pub(super) const ENTRY_LIBRARIES: [&str; 2] = ["libascendcl.so", "libacl_rt.so"];
const VARIABLES: [&str; 2] = ["ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"];

/// A CANN install, and why it was chosen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Install {
    lib_dir: PathBuf,
    origin: Origin,
}

/// Why an install was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// This environment variable names it.
    Variable(&'static str),
    /// Another library has already loaded it into this process.
    AlreadyLoaded,
    /// It is the first on `LD_LIBRARY_PATH`.
    LibraryPath,
    /// It is where CANN's installer puts it.
    DefaultLocation,
    /// The system's dynamic loader knows it, through `ldconfig` or the program's run path.
    System,
}

impl Install {
    /// Chooses an install: the first of these, in the order of [`Origin`].
    ///
    /// 1. The one that `ASCEND_HOME_PATH`, or else `ASCEND_TOOLKIT_HOME`, names. Empty means unset.
    /// 2. One that the process has already loaded.
    /// 3. The first on `LD_LIBRARY_PATH`.
    /// 4. Under `~/Ascend`, then `/usr/local/Ascend`: `cann`, the newest `cann-<version>`,
    ///    `ascend-toolkit/latest`, `nnae/latest`, `nnrt/latest`.
    /// 5. One that the system's dynamic loader finds by name. Only this step loads anything.
    ///
    /// # Errors
    ///
    /// If a variable names a folder without CANN, or there is none anywhere.
    pub fn find() -> Result<Self, LoadError> {
        let mut search = Search::default();
        if let Some((variable, value)) = VARIABLES.into_iter().find_map(folder_variable) {
            let found = search.first(lib_dirs(&value), Origin::Variable(variable));
            let tried = search.tried;
            return found.ok_or(LoadError::WrongVariable { variable, value, tried });
        }
        let library_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let library_path = env::split_paths(&library_path).filter(|dir| dir != Path::new(""));
        let defaults = ascend_homes().flat_map(default_roots).flat_map(|root| lib_dirs(&root));
        let found = (search.first(dir_of(Library::resident), Origin::AlreadyLoaded))
            .or_else(|| search.first(library_path, Origin::LibraryPath))
            .or_else(|| search.first(defaults, Origin::DefaultLocation))
            .or_else(|| search.first(dir_of(|name| Library::open(name).ok()), Origin::System));
        found.ok_or(LoadError::NotFound { tried: search.tried })
    }

    /// The folder that holds the libraries.
    pub fn lib_dir(&self) -> &Path {
        &self.lib_dir
    }

    /// The install's top folder, as `ASCEND_HOME_PATH` would name it.
    pub fn root(&self) -> &Path {
        let mut above = self.lib_dir.ancestors().skip(1);
        let root = above.find(|dir| !dir.ends_with(arch_dir()));
        root.unwrap_or(&self.lib_dir)
    }

    /// Why this install was chosen.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// The version that the install's own files state, such as `8.1.RC1`.
    pub fn version(&self) -> Option<String> {
        let toolkit_info = format!("{}/ascend_toolkit_install.info", arch_dir());
        let records = [
            ("share/info/runtime/version.info", "Version="),
            (&toolkit_info, "version="),
            ("runtime/version.info", "version_dir="),
        ];
        records.into_iter().find_map(|(file, key)| {
            let text = fs::read_to_string(self.root().join(file)).ok()?;
            let version = text.lines().find_map(|line| line.strip_prefix(key))?;
            Some(version.trim().to_owned())
        })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(variable) => write!(f, "{variable} names it"),
            Self::AlreadyLoaded => f.write_str("this process had already loaded it"),
            Self::LibraryPath => f.write_str("it is the first on LD_LIBRARY_PATH"),
            Self::DefaultLocation => f.write_str("it is in a default location"),
            Self::System => f.write_str("the system's dynamic loader found it"),
        }
    }
}

#[derive(Default)]
struct Search {
    tried: Vec<PathBuf>,
}

impl Search {
    fn first(
        &mut self,
        dirs: impl IntoIterator<Item = PathBuf>,
        origin: Origin,
    ) -> Option<Install> {
        dirs.into_iter().find_map(|dir| {
            // Absolute, since more libraries load later, maybe from another working directory.
            let lib_dir = path::absolute(&dir).unwrap_or(dir);
            self.tried.push(lib_dir.clone());
            let found = ENTRY_LIBRARIES.iter().any(|name| is_present(&lib_dir.join(name)));
            found.then_some(Install { lib_dir, origin })
        })
    }
}

/// A dangling link counts, so that a broken install is reported instead of passed over.
pub(super) fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Where CANN's and the driver's installers put things, for this user and for all.
pub(super) fn ascend_homes() -> impl Iterator<Item = PathBuf> {
    let own = folder_variable("HOME").map(|(_, home)| home.join("Ascend"));
    own.into_iter().chain(["/usr/local/Ascend".into()])
}

/// The entries of `dir` whose names start with `prefix`, sorted.
pub(super) fn names_in(dir: &Path, prefix: &str) -> Vec<String> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| name.starts_with(prefix)).collect();
    names.sort();
    names
}

fn folder_variable(variable: &'static str) -> Option<(&'static str, PathBuf)> {
    let value = env::var_os(variable)?;
    let value = value.as_bytes().trim_ascii();
    (!value.is_empty()).then(|| (variable, OsStr::from_bytes(value).into()))
}

fn dir_of(open: fn(&'static str) -> Option<Library>) -> Option<PathBuf> {
    let library = ENTRY_LIBRARIES.into_iter().find_map(open)?;
    library.path().parent().map(Path::to_owned)
}

fn arch_dir() -> String {
    format!("{ARCH}-linux")
}

fn lib_dirs(root: &Path) -> [PathBuf; 2] {
    [root.join("lib64"), root.join(arch_dir()).join("lib64")]
}

fn default_roots(home: PathBuf) -> Vec<PathBuf> {
    let mut versioned = names_in(&home, "cann-");
    versioned.sort_by_key(|name| Reverse(version_order(name)));
    let names = ["cann"].into_iter().chain(versioned.iter().map(String::as_str));
    let names = names.chain(["ascend-toolkit/latest", "nnae/latest", "nnrt/latest"]);
    names.map(|name| home.join(name)).collect()
}

/// Orders `cann-8.5.0 < cann-9.0.0-beta.2 < cann-9.0.0 < cann-10.0.0`.
fn version_order(name: &str) -> (Vec<u32>, bool) {
    let parts = name.split(['-', '.']).skip(1);
    let numbers: Vec<u32> = parts.clone().map_while(|part| part.parse().ok()).collect();
    let is_final = numbers.len() == parts.count();
    (numbers, is_final)
}
