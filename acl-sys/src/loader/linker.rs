//! Loading a library so that its dependencies come from the same install.
//!
//! Left alone, the system takes dependencies from `LD_LIBRARY_PATH`, which may be unset or name
//! another install. It prefers what is already loaded, so we load the install's own ones first.

use super::LoadError;
use super::install::{ascend_homes, is_present};
use super::library::Library;
use super::needed::dependencies;
use std::env::consts::ARCH;
use std::path::{Path, PathBuf};

/// The library through which CANN reaches the NPU. It comes with the driver, not the toolkit.
pub(super) const DRIVER: &str = "libascend_hal.so";

/// Loads the library `name` of the install whose libraries are in `lib_dir`.
pub(super) fn load(lib_dir: &Path, name: &str) -> Result<Library, LoadError> {
    let path = lib_dir.join(name);
    refuse_stub(&path)?;
    if let Some(loaded) = Library::resident(name)
        && Library::resident(&path) != Some(loaded)
    {
        let loaded = loaded.path();
        refuse_stub(&loaded)?;
        return Err(LoadError::MixedInstalls { library: path, loaded });
    }
    let library = load_with_dependencies(lib_dir, path.clone(), &mut vec![name.to_owned()])?
        .map_err(|cause| explain(path, cause))?;
    if let Some(driver) = Library::resident(DRIVER) {
        refuse_stub(&driver.path())?;
    }
    Ok(library)
}

/// The outer error is a bad file. The inner one is the system's refusal, of the deepest library.
fn load_with_dependencies(
    lib_dir: &Path,
    library: PathBuf,
    seen: &mut Vec<String>,
) -> Result<Result<Library, String>, LoadError> {
    let needed = dependencies(&library).map_err(|cause| LoadError::Unusable {
        library: library.clone(),
        cause: cause.to_string(),
    })?;
    let mut deeper = None;
    for name in needed {
        if seen.contains(&name) || Library::resident(&name).is_some() {
            continue;
        }
        let path = locate(lib_dir, &name);
        seen.push(name);
        if let Some(path) = path {
            // One that leans on its parent fails alone and loads with it, so this is not fatal yet.
            deeper = deeper.or(load_with_dependencies(lib_dir, path, seen)?.err());
        }
    }
    Ok(Library::open(&library).map_err(|text| deeper.unwrap_or(text)))
}

fn explain(library: PathBuf, cause: String) -> LoadError {
    match cause.split_once(": cannot open shared object file") {
        Some((name, _)) if !name.contains('/') => {
            LoadError::MissingDependency { library, dependency: name.to_owned() }
        }
        _ => LoadError::Unusable { library, cause },
    }
}

/// The file for a dependency: the install's, or else the driver's if the system has none.
fn locate(lib_dir: &Path, name: &str) -> Option<PathBuf> {
    let own = lib_dir.join(name);
    if is_present(&own) {
        return Some(own);
    }
    let in_driver = |home: PathBuf| {
        ["driver", "common", ""].map(|dir| home.join("driver/lib64").join(dir).join(name))
    };
    let path = ascend_homes().flat_map(in_driver).find(|path| path.exists())?;
    Library::open(name).is_err().then_some(path)
}

/// CANN keeps its stubs in `devlib` or `stub`, directly or under `linux/<arch>`.
fn refuse_stub(library: &Path) -> Result<(), LoadError> {
    let mut dirs = library.iter().rev().skip(1);
    match dirs.find(|dir| *dir != ARCH && *dir != "linux") {
        Some(dir) if dir == "devlib" || dir == "stub" => {
            Err(LoadError::Stub { library: library.to_owned() })
        }
        _ => Ok(()),
    }
}
