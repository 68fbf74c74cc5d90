//! Runs bindgen on each family of headers.

use super::releases::Notes;
use crate::headers;
use anyhow::{Context, Result};
use bindgen::callbacks::{DeriveTrait, ImplementsTrait, ParseCallbacks};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use syn::{ForeignItem, ForeignItemFn, Item};

/// What one header declares, or all of `aclnnop/`.
pub struct Family {
    /// The name of its generated module.
    pub name: String,
    /// Its group in `for_each_function!`.
    pub group: &'static str,
    /// Whether its constants are status codes.
    pub is_codes: bool,
    /// Types and constants.
    pub items: Vec<Item>,
    pub functions: Vec<ForeignItemFn>,
    pub notes: Notes,
}

pub fn parse_all(include: &Path) -> Result<Vec<Family>> {
    let mut families = BTreeMap::<String, Vec<String>>::new();
    for header in headers::list(include)? {
        let name = match header.split_once('/') {
            Some(("aclnnop", _)) => "aclnnop".into(),
            _ => header.trim_end_matches(".h").replace("/acl_", "/").replace('/', "_"),
        };
        families.entry(name).or_default().push(header);
    }
    families
        .into_iter()
        .map(|(name, headers)| {
            parse(name, include, &headers).with_context(|| format!("in {}", headers[0]))
        })
        .collect()
}

fn group(header: &str) -> &'static str {
    match header {
        "acl/acl_mdl.h" | "ascend_sim/model.h" => "model",
        _ if header.starts_with("aclnn") || header == "ascend_sim/ops.h" => "ops",
        _ if header.contains("hccl") => "hccl",
        _ => "core",
    }
}

fn parse(name: String, include: &Path, headers: &[String]) -> Result<Family> {
    let mut builder = bindgen::builder()
        .use_core()
        .allowlist_recursively(false)
        .blocklist_type("aclError")
        .default_enum_style(bindgen::EnumVariation::NewType {
            is_bitfield: false,
            is_global: false,
        })
        .derive_default(true)
        .generate_cstr(true)
        .layout_tests(false)
        .formatter(bindgen::Formatter::None)
        .parse_callbacks(Box::new(PlainData));
    let mut text = String::new();
    for header in headers {
        let path = include.join(header);
        text += &fs::read_to_string(&path)?;
        builder = builder
            .header(path.display().to_string())
            .allowlist_file(format!(".*/{}", regex::escape(header)));
    }

    let (mut items, mut functions) = (Vec::new(), Vec::new());
    for item in syn::parse_file(&builder.generate()?.to_string())?.items {
        match item {
            Item::ForeignMod(block) => {
                functions.extend(block.items.into_iter().filter_map(|item| match item {
                    ForeignItem::Fn(function) => Some(function),
                    _ => None,
                }));
            }
            item => items.push(item),
        }
    }
    Ok(Family {
        name,
        group: group(&headers[0]),
        is_codes: headers::is_codes(&headers[0]),
        items,
        functions,
        notes: Notes::parse(&text)?,
    })
}

/// Tells bindgen that the types of other families are plain data too.
#[derive(Debug)]
struct PlainData;

impl ParseCallbacks for PlainData {
    fn blocklisted_type_implements_trait(
        &self,
        _name: &str,
        derive: DeriveTrait,
    ) -> Option<ImplementsTrait> {
        Some(match derive {
            DeriveTrait::Default => ImplementsTrait::Manually,
            _ => ImplementsTrait::Yes,
        })
    }
}
