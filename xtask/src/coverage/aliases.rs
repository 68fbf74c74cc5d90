//! Finds the `doc(alias)` attributes of public items.

use anyhow::{Context, Result};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeSet, HashMap};
use syn::{Attribute, ImplItem, Item, Meta, Type, Visibility};

/// The items that stand for each C name.
#[derive(Default)]
pub struct Aliases(HashMap<String, BTreeSet<String>>);

impl Aliases {
    /// `files` holds each module's name and source.
    pub fn parse(files: &[(String, String)]) -> Result<Self> {
        let mut aliases = Self::default();
        for (module, text) in files {
            let file = syn::parse_file(text).with_context(|| format!("in {module}.rs"))?;
            file.items.iter().for_each(|item| aliases.visit(item));
        }
        Ok(aliases)
    }

    pub fn of(&self, function: &str) -> Vec<&str> {
        self.0.get(function).into_iter().flatten().map(String::as_str).collect()
    }

    fn visit(&mut self, item: &Item) {
        match item {
            Item::Fn(function) if is_public(&function.vis) => {
                self.note(&function.attrs, function.sig.ident.to_string())
            }
            Item::Struct(item) if is_public(&item.vis) => {
                self.note(&item.attrs, item.ident.to_string());
                for field in item.fields.iter().filter(|field| is_public(&field.vis)) {
                    field.ident.iter().for_each(|name| {
                        self.note(&field.attrs, format!("{}::{name}", item.ident))
                    });
                }
            }
            Item::Enum(item) if is_public(&item.vis) => {
                self.note(&item.attrs, item.ident.to_string());
                item.variants.iter().for_each(|variant| {
                    self.note(&variant.attrs, format!("{}::{}", item.ident, variant.ident))
                });
            }
            Item::Impl(block) => {
                let Type::Path(path) = &*block.self_ty else {
                    return;
                };
                let Some(owner) = path.path.segments.last() else {
                    return;
                };
                for item in &block.items {
                    if let ImplItem::Fn(method) = item
                        && is_public(&method.vis)
                    {
                        self.note(&method.attrs, format!("{}::{}", owner.ident, method.sig.ident));
                    }
                }
            }
            Item::Macro(item) if item.mac.path.is_ident("c_enum") => {
                syn::parse2(without_c_type(item.mac.tokens.clone()))
                    .iter()
                    .for_each(|item| self.visit(item));
            }
            _ => {}
        }
    }

    fn note(&mut self, attributes: &[Attribute], item: String) {
        for attribute in attributes {
            let Meta::List(list) = &attribute.meta else {
                continue;
            };
            let arguments = list.tokens.to_string();
            if list.path.is_ident("doc") && arguments.starts_with("alias") {
                for name in arguments.split('"').skip(1).step_by(2) {
                    self.0.entry(name.to_owned()).or_default().insert(item.clone());
                }
            }
        }
    }
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

/// Turns `pub enum Name: cType { .. }` into a plain enum.
fn without_c_type(tokens: TokenStream) -> TokenStream {
    let mut tokens: Vec<TokenTree> = tokens.into_iter().collect();
    if let Some(colon) = tokens.len().checked_sub(3) {
        tokens.drain(colon..colon + 2);
    }
    tokens.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_items_count() -> Result<()> {
        let source = r#"
            impl Stream<'_> {
                #[doc(alias("one", "two"))] pub fn open() {}
                #[doc(alias = "hidden")] pub(crate) fn inner() {}
            }
            c_enum! { pub enum Kind: cKind { #[doc(alias = "two")] Half = HALF, } }
        "#;
        let aliases = Aliases::parse(&[("stream".into(), source.into())])?;
        assert_eq!(aliases.of("one"), ["Stream::open"]);
        assert_eq!(aliases.of("two"), ["Kind::Half", "Stream::open"]);
        assert!(aliases.of("hidden").is_empty());
        Ok(())
    }
}
