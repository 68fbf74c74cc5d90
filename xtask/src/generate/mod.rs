//! `cargo xtask bindgen`: from `acl-sys/include` to `acl-sys/src/generated`.

mod family;
pub(crate) mod releases;
mod render;

use anyhow::{Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const GENERATED: &str = "src/generated";

/// Rewrites the generated files of the crate at `sys`.
pub fn update(sys: &Path) -> Result<()> {
    let files = generate(sys)?;
    fs::create_dir_all(sys.join(GENERATED))?;
    for name in stale(sys, &files)? {
        let path = sys.join(GENERATED).join(&name);
        match files.get(&name) {
            Some(text) => fs::write(path, text)?,
            None => fs::remove_file(path)?,
        }
    }
    Ok(())
}

/// Fails unless the generated files are what [`update`] would write.
pub fn check(sys: &Path) -> Result<()> {
    let stale = stale(sys, &generate(sys)?)?;
    ensure!(
        stale.is_empty(),
        "out of date in {GENERATED}: {}; run `cargo xtask bindgen`",
        stale.join(", ")
    );
    Ok(())
}

fn generate(sys: &Path) -> Result<BTreeMap<String, String>> {
    render::files(&family::parse_all(&sys.join("include"))?)
}

/// The files that differ from `files`, are missing, or are left over.
fn stale(sys: &Path, files: &BTreeMap<String, String>) -> Result<Vec<String>> {
    let dir = sys.join(GENERATED);
    let mut names: BTreeSet<String> = files.keys().cloned().collect();
    for entry in fs::read_dir(&dir)? {
        names.insert(entry?.file_name().display().to_string());
    }
    names.retain(|name| fs::read_to_string(dir.join(name)).ok().as_ref() != files.get(name));
    Ok(names.into_iter().collect())
}
