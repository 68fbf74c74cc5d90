//! A set of folders with headers, which need not be laid out for any one include path.

use crate::headers;
use anyhow::{Context, Result};
use regex::Regex;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?m)^\s*#\s*include\s*["<](\S+\.h)[">]"#));
static PROTOTYPE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?m)^(?:\w+(?:\([^()]*\))?[ \t*]+)*((?:acl|rt|Hccl)\w+)\s*\([^;{}]*\)[^;{}]*;")
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub struct Tree {
    pub roots: Vec<PathBuf>,
    pub headers: Vec<PathBuf>,
}

impl Tree {
    pub fn open(roots: &[&Path]) -> Result<Self> {
        let mut tree = Self { roots: Vec::new(), headers: Vec::new() };
        for root in roots {
            let root =
                root.canonicalize().with_context(|| format!("cannot read {}", root.display()))?;
            tree.headers.extend(headers::list(&root)?.iter().map(|header| root.join(header)));
            tree.roots.push(root);
        }
        Ok(tree)
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    /// The include path that `header` needs. Of several files that fit a name, it takes the nearest.
    pub fn include_path(&self, header: &Path) -> Result<Vec<PathBuf>> {
        let (mut dirs, mut files) = (Vec::new(), vec![header]);
        let mut next = 0;
        while let Some(&file) = files.get(next) {
            next += 1;
            for found in INCLUDE.captures_iter(&text(file)?) {
                let name = Path::new(&found[1]);
                let nearness =
                    |other: &&PathBuf| file.iter().zip(*other).take_while(|(a, b)| a == b).count();
                let fitting = self.headers.iter().rev().filter(|other| other.ends_with(name));
                let Some(included) = fitting.max_by_key(nearness) else {
                    continue;
                };
                let dir = included.ancestors().nth(name.iter().count());
                dirs.extend(dir.map(Path::to_owned).filter(|dir| !dirs.contains(dir)));
                if !files.contains(&included.as_path()) {
                    files.push(included);
                }
            }
        }
        Ok(dirs)
    }
}

/// The CANN functions that `header` seems to declare, going by its text alone.
pub fn prototypes(header: &Path) -> Result<Vec<String>> {
    let text = text(header)?;
    Ok(PROTOTYPE.captures_iter(&text).map(|found| found[1].to_owned()).collect())
}

fn text(file: &Path) -> Result<String> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
