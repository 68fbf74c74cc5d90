//! Reading the declarations of headers with libclang.

use super::shape;
use super::tree::{self, Tree};
use anyhow::{Context, Result};
use clang::diagnostic::Severity;
use clang::{Entity, EntityKind, EvaluationResult, Index, Linkage, Unsaved};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Function,
    Constant,
    Type,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Declaration {
    pub kind: Kind,
    pub name: String,
    /// The signature, value or layout, as text that is equal when they are.
    pub shape: String,
    pub file: PathBuf,
}

pub struct Reader<'a> {
    pub index: &'a Index<'a>,
    pub tree: &'a Tree,
    /// Supplies the headers that the tree includes and lacks.
    pub fallback: &'a Path,
}

/// Prefixes a variable that holds a macro's value, which libclang evaluates in no other way.
const PROBE: &str = "value_of_";
const MAIN_FILE: &str = "/abi-check.cc";

impl Reader<'_> {
    /// What `header`, and the files of the tree that it includes, declare.
    pub fn read(&self, header: &Path) -> Result<BTreeSet<Declaration>> {
        let arguments = self.arguments(header)?;
        let parse = |source: &str| {
            let mut parser = self.index.parser(MAIN_FILE);
            parser.arguments(&arguments).unsaved(&[Unsaved::new(MAIN_FILE, source)]);
            let unit = parser.detailed_preprocessing_record(true).keep_going(true).parse();
            unit.with_context(|| format!("cannot parse {}", header.display()))
        };
        let mut source = format!("#include \"{}\"\n", header.display());
        let unit = parse(&source)?;
        let (mut found, mut macros) = (BTreeSet::new(), HashMap::new());
        for entity in unit.get_entity().get_children() {
            if entity.get_kind() != EntityKind::MacroDefinition {
                self.collect(entity, &mut found);
            } else if let (Some(name), Some(file)) = (entity.get_name(), self.file_of(entity))
                && is_value(entity)
            {
                source += &format!("const auto {PROBE}{name} = {name};\n");
                macros.insert(format!("{PROBE}{name}"), (name, file));
            }
        }
        for probe in parse(&source)?.get_entity().get_children() {
            if let Some((name, file)) = probe.get_name().and_then(|name| macros.remove(&name))
                && let Some(shape) = value(probe)
            {
                found.insert(Declaration { kind: Kind::Constant, name, shape, file });
            }
        }

        // The parser skips what it cannot compile, which must not pass for agreement.
        if let Some(error) =
            unit.get_diagnostics().iter().find(|d| d.get_severity() >= Severity::Error)
        {
            for name in tree::prototypes(header)? {
                if !found.iter().any(|item| item.name == name) {
                    let shape = format!("does not compile: {error}");
                    found.insert(Declaration {
                        kind: Kind::Function,
                        name,
                        shape,
                        file: header.into(),
                    });
                }
            }
        }
        Ok(found)
    }

    fn arguments(&self, header: &Path) -> Result<Vec<String>> {
        // C++, since the operator headers are not valid C.
        let flags = ["-xc++", "-std=c++17", "-ferror-limit=0", "-fno-spell-checking"];
        let mut arguments = Vec::from(flags.map(String::from));
        for dir in self.tree.include_path(header)?.into_iter().chain([self.fallback.into()]) {
            arguments.push(format!("-idirafter{}", dir.display()));
        }
        // A tree of loose headers can supply what they leave undefined.
        for prelude in
            self.tree.roots.iter().map(|root| root.join("prelude.h")).filter(|path| path.exists())
        {
            arguments.push(format!("-include{}", prelude.display()));
        }
        Ok(arguments)
    }

    fn collect(&self, entity: Entity, found: &mut BTreeSet<Declaration>) {
        let Some(file) = self.file_of(entity) else {
            return;
        };
        let (kind, shape) = match entity.get_kind() {
            // Older libclang reports `extern "C"` blocks as unexposed.
            EntityKind::LinkageSpec | EntityKind::UnexposedDecl | EntityKind::EnumDecl => {
                return entity
                    .get_children()
                    .into_iter()
                    .for_each(|child| self.collect(child, found));
            }
            _ if entity.is_invalid_declaration() => return,
            EntityKind::FunctionDecl if is_exported(entity) => {
                (Kind::Function, entity.get_type().map(shape::of))
            }
            EntityKind::EnumConstantDecl => (
                Kind::Constant,
                entity.get_enum_constant_value().map(|(value, _)| value.to_string()),
            ),
            EntityKind::VarDecl => (Kind::Constant, value(entity)),
            EntityKind::TypedefDecl => {
                (Kind::Type, entity.get_typedef_underlying_type().and_then(shape::layout))
            }
            _ => return,
        };
        if let (Some(name), Some(shape)) = (entity.get_name(), shape) {
            found.insert(Declaration { kind, name, shape, file });
        }
    }

    /// The file that declares `entity`, if it is in the tree.
    fn file_of(&self, entity: Entity) -> Option<PathBuf> {
        let path = entity.get_location()?.get_expansion_location().file?.get_path();
        self.tree.contains(&path).then(|| path.canonicalize().unwrap_or(path))
    }
}

/// Leaves out the inline C++ overloads that sit beside some C functions.
fn is_exported(function: Entity) -> bool {
    function.get_linkage() == Some(Linkage::External) && !function.is_inline_function()
}

/// Whether a macro may stand for a value, and cannot derail the parser as a brace or a type would.
fn is_value(definition: Entity) -> bool {
    let tokens = definition.get_range().map(|range| range.tokenize()).unwrap_or_default();
    let derails =
        |token: &clang::token::Token| token.get_spelling().starts_with(['{', '}', ';', '_']);
    !definition.is_function_like_macro() && tokens.len() > 1 && !tokens.iter().any(derails)
}

fn value(variable: Entity) -> Option<String> {
    match variable.evaluate()? {
        EvaluationResult::SignedInteger(value) => Some(value.to_string()),
        EvaluationResult::UnsignedInteger(value) => Some(value.to_string()),
        EvaluationResult::String(text) => Some(format!("{text:?}")),
        _ => None,
    }
}
