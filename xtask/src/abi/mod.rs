//! `cargo xtask abi-check`: holds our headers against a vendor's include tree.

mod known;
mod read;
mod shape;
mod tree;

use crate::headers;
use anyhow::{Result, anyhow, ensure};
use clang::{Clang, Index};
use read::{Declaration, Kind, Reader};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use tree::Tree;

/// What to make of a tree's declarations that our headers lack.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    /// Nothing: a whole CANN has far more than we bind.
    Common,
    /// Each is a difference.
    Complete,
}

type Shapes = BTreeMap<(Kind, String), String>;

/// Compares every function, constant and type that both `include` and one of `roots` declare.
pub fn check(include: &Path, roots: &[&Path], coverage: Coverage) -> Result<()> {
    let (own_tree, their_tree) = (Tree::open(&[include])?, Tree::open(roots)?);
    let clang = Clang::new().map_err(|error| anyhow!("libclang is needed: {error}"))?;
    let index = Index::new(&clang, false, false);

    let mut ours = Shapes::new();
    let reader = Reader { index: &index, tree: &own_tree, fallback: include };
    for header in &own_tree.headers {
        ours.extend(
            reader.read(header)?.into_iter().map(|item| ((item.kind, item.name), item.shape)),
        );
    }

    let mut theirs = BTreeSet::new();
    let reader = Reader { tree: &their_tree, ..reader };
    for header in &their_tree.headers {
        // Of a tree's thousands of headers, few have a function of ours or a table of codes.
        let is_ours = |name: String| ours.contains_key(&(Kind::Function, name));
        if coverage == Coverage::Complete
            || headers::is_codes(&header.to_string_lossy())
            || tree::prototypes(header)?.into_iter().any(is_ours)
        {
            theirs.extend(reader.read(header)?);
        }
    }
    compare(&ours, &theirs, coverage)
}

fn compare(ours: &Shapes, theirs: &BTreeSet<Declaration>, coverage: Coverage) -> Result<()> {
    let (mut compared, mut excused, mut differences) = (BTreeSet::new(), BTreeSet::new(), 0);
    for Declaration { kind, name, shape, file } in theirs {
        let own = match ours.get(&(*kind, name.clone())) {
            Some(own) => {
                compared.insert((*kind, name));
                own
            }
            None if coverage == Coverage::Complete => known::UNDECLARED,
            None => continue,
        };
        if own == shape {
            continue;
        }
        if let Some(reason) = known::reason(name, own, shape) {
            excused.insert(reason);
        } else {
            differences += 1;
            println!("{name} in {}\n  theirs: {shape}\n  ours:   {own}", file.display());
        }
    }
    for reason in excused {
        println!("known: {reason}");
    }
    let count = |kind| compared.iter().filter(|(of, _)| *of == kind).count();
    let [functions, constants, types] = [Kind::Function, Kind::Constant, Kind::Type].map(count);
    println!("compared {functions} functions, {constants} constants and {types} types");
    ensure!(functions > 0, "nothing to compare: no header there declares a function of ours");
    ensure!(differences == 0, "declarations that differ from ours: {differences}");
    Ok(())
}
