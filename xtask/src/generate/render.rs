//! Writes the generated files, an item a line where it can, so that merges rarely conflict.

use super::family::Family;
use anyhow::{Result, bail};
use quote::ToTokens;
use std::collections::BTreeMap;
use std::fmt::Write;
use syn::{FnArg, ForeignItemFn, Item, ReturnType, Signature, Type};

const NOTICE: &str = "// Generated from acl-sys/include by `cargo xtask bindgen`. Do not edit.\n\n";
const GROUPS: [&str; 4] = ["core", "ops", "model", "hccl"];

/// The text of each generated file, by name.
pub fn files(families: &[Family]) -> Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    files.insert("codes".into(), codes(families)?);
    files.insert("functions".into(), functions(families)?);
    files.insert("signatures".into(), signatures(families)?);
    for family in families {
        if !family.is_codes && !family.items.is_empty() {
            files.insert(family.name.clone(), types(family)?);
        }
    }
    let mut index = String::new();
    for name in files.keys() {
        writeln!(index, "mod {name}; pub use {name}::*;")?;
    }
    files.insert("mod".into(), index);
    let finish = |(name, text)| (format!("{name}.rs"), format!("{NOTICE}{text}"));
    Ok(files.into_iter().map(finish).collect())
}

fn types(family: &Family) -> Result<String> {
    let items = &family.items;
    let file = syn::parse2(quote::quote!(use crate::*; #(#items)*))?;
    Ok(prettyplease::unparse(&file))
}

fn codes(families: &[Family]) -> Result<String> {
    let mut text = String::from("crate::status::codes! {\n");
    for family in families.iter().filter(|family| family.is_codes) {
        for item in &family.items {
            if let Item::Const(code) = item {
                writeln!(text, "    {} = {},", code.ident, code.expr.to_token_stream())?;
            }
        }
    }
    Ok(text + "}\n")
}

fn functions(families: &[Family]) -> Result<String> {
    let mut text = String::from("crate::function::functions! {\n");
    for family in families {
        for ForeignItemFn { attrs, sig, .. } in &family.functions {
            for doc in attrs.iter().filter(|attr| attr.path().is_ident("doc")) {
                let doc = doc.meta.require_name_value()?.value.to_token_stream();
                writeln!(text, "    #[doc = {doc}]")?;
            }
            let name = sig.ident.to_string();
            writeln!(text, "    {name} {} [{}],", family.group, family.notes.of(&name))?;
        }
    }
    Ok(text + "}\n")
}

fn signatures(families: &[Family]) -> Result<String> {
    let mut text = String::from("#[doc(hidden)]\n#[macro_export]\nmacro_rules! __signatures {\n");
    for group in GROUPS {
        writeln!(text, "    ({group}, $($callback:ident)::+) => {{ $($callback)::+! {{")?;
        for family in families.iter().filter(|family| family.group == group) {
            for function in family.functions.iter().filter(|f| f.sig.variadic.is_none()) {
                writeln!(text, "        {}", signature(&function.sig)?)?;
            }
        }
        writeln!(text, "    }} }};")?;
    }
    Ok(text + "}\n")
}

fn signature(sig: &Signature) -> Result<String> {
    let mut parameters = Vec::new();
    for input in &sig.inputs {
        if let FnArg::Typed(input) = input {
            parameters.push(format!("{}: {}", input.pat.to_token_stream(), spell(&input.ty)?));
        }
    }
    let output = match &sig.output {
        ReturnType::Default => "()".into(),
        ReturnType::Type(_, output) => spell(output)?,
    };
    Ok(format!("fn {}({}) -> {output};", sig.ident, parameters.join(", ")))
}

/// Spells a type so that it resolves wherever the macro is expanded.
fn spell(ty: &Type) -> Result<String> {
    let text = ty.to_token_stream().to_string();
    Ok(match ty {
        Type::Ptr(pointer) if text.starts_with("* mut") => {
            format!("*mut {}", spell(&pointer.elem)?)
        }
        Type::Ptr(pointer) => format!("*const {}", spell(&pointer.elem)?),
        Type::Array(array) => format!("[{}; {}]", spell(&array.elem)?, array.len.to_token_stream()),
        Type::Path(_) if text.contains('<') => bail!("give this callback type a typedef: {text}"),
        Type::Path(_) if text.starts_with("::") || is_primitive(&text) => text.replace(' ', ""),
        Type::Path(_) => format!("$crate::{text}"),
        _ => bail!("unsupported parameter type: {text}"),
    })
}

fn is_primitive(name: &str) -> bool {
    let width = name.strip_prefix(['i', 'u', 'f']);
    name == "bool" || matches!(width, Some("8" | "16" | "32" | "64" | "size"))
}
