//! Finding the headers of an include tree.

use anyhow::Result;
use std::path::Path;
use walkdir::WalkDir;

/// The `.h` files under `dir`, relative to it and sorted.
pub fn list(dir: &Path) -> Result<Vec<String>> {
    let mut headers = Vec::new();
    for entry in WalkDir::new(dir).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "h") && path.is_file() {
            headers.push(path.strip_prefix(dir)?.display().to_string());
        }
    }
    Ok(headers)
}

/// Whether the constants of this header are status codes.
pub fn is_codes(header: &str) -> bool {
    header.ends_with("error_codes.h") || header.ends_with("errno.h")
}
