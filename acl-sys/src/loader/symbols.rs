//! Which of an install's libraries has a symbol.

use super::install::{ENTRY_LIBRARIES, is_present, names_in};
use super::library::Library;
use super::{Install, LoadError, linker};
use crate::{ACL_ERROR_COMPILING_STUB_MODE, Api, Function, Group, SymbolSource};
use core::ffi::{CStr, c_char, c_void};
use core::ptr::NonNull;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// A library whose exports stand for several releases, as the drop-in simulator's do, says through
/// this function which ones it has now.
const FIND_SYMBOL: &CStr = c"ascendSimFindSymbol";
type FindSymbol = unsafe extern "C" fn(*const c_char) -> Option<NonNull<c_void>>;

pub(super) struct Symbols {
    lib_dir: PathBuf,
    runtime: Vec<Library>,
    find_symbol: Option<FindSymbol>,
    parts: [OnceLock<Loaded>; 5],
}

/// Libraries that are large, or not always installed, and so load on first use.
#[derive(Clone, Copy)]
enum Part {
    Operands,
    Operators,
    Models,
    Profiler,
    Collectives,
}

struct Loaded {
    libraries: Vec<Library>,
    problem: Option<&'static str>,
}

impl Symbols {
    pub fn load(install: &Install) -> Result<Self, LoadError> {
        let lib_dir = install.lib_dir().to_owned();
        let mut runtime = Vec::new();
        for name in present(&lib_dir, &[&ENTRY_LIBRARIES[..], &["libruntime.so"]].concat()) {
            let library = linker::load(&lib_dir, &name)?;
            if answers_as_stub(library) {
                return Err(LoadError::Stub { library: lib_dir.join(name) });
            }
            runtime.push(library);
        }
        let find_symbol = first(&runtime, FIND_SYMBOL).map(|address| {
            // SAFETY: the drop-in library defines it with this signature.
            unsafe { core::mem::transmute::<NonNull<c_void>, FindSymbol>(address) }
        });
        Ok(Self { lib_dir, runtime, find_symbol, parts: Default::default() })
    }

    fn part(&self, part: Part) -> &Loaded {
        self.parts[part as usize].get_or_init(|| part.load(&self.lib_dir))
    }
}

impl SymbolSource for Symbols {
    fn find(&self, name: &CStr) -> Option<NonNull<c_void>> {
        if let Some(find_symbol) = self.find_symbol {
            // SAFETY: `name` is a C string.
            return unsafe { find_symbol(name.as_ptr()) };
        }
        first(&self.runtime, name).or_else(|| {
            let mut parts = Part::with(name.to_str().ok()?).iter();
            parts.find_map(|part| first(&self.part(*part).libraries, name))
        })
    }

    fn why_missing(&self, function: Function) -> Option<&'static str> {
        let mut parts = Part::with(function.name()).iter();
        parts.find_map(|part| self.parts[*part as usize].get()?.problem)
    }
}

impl Part {
    /// The parts that may have `symbol`, which need not be one that the headers declare.
    fn with(symbol: &str) -> &'static [Self] {
        let is = |prefix| symbol.starts_with(prefix);
        match Function::from_name(symbol).map(Function::group) {
            _ if is("aclnn") => &[Self::Operands, Self::Operators],
            _ if is("aclprof") => &[Self::Profiler],
            _ if is("Hccl") => &[Self::Collectives],
            _ if !is("acl") || is("aclrt") || is("aclsys") || is("aclmdlRI") => &[],
            Some(Group::Ops) => &[Self::Operands],
            // Tensor descriptors ship with the model libraries.
            Some(group) if group == Group::Model || symbol.contains("Tensor") => &[Self::Models],
            Some(_) => &[],
            None => &[Self::Models, Self::Operands],
        }
    }

    fn libraries(self) -> &'static [&'static str] {
        match self {
            Self::Operands => &["libnnopbase.so"],
            Self::Operators => &["libopapi.so"],
            Self::Models => &["libacl_mdl.so", "libacl_op_executor.so"],
            Self::Profiler => &["libmsprofiler.so"],
            Self::Collectives => &["libhccl.so", "libhcomm.so"],
        }
    }

    fn load(self, lib_dir: &Path) -> Loaded {
        let mut names = present(lib_dir, self.libraries());
        // CANN forbids mixing the umbrella operator library with the split ones.
        if names.is_empty() && matches!(self, Self::Operators) {
            names = names_in(lib_dir, "libopapi_");
            names.retain(|name| name.ends_with(".so"));
        }
        let mut libraries = Vec::new();
        let mut problem = None;
        // Before the split, the umbrella library has the model calls, so nothing is amiss.
        if names.is_empty() && !matches!(self, Self::Models) {
            let (dir, name) = (lib_dir.display(), self.libraries()[0]);
            problem = Some(format!("{dir} has no {name}; install the CANN package that holds it"));
        }
        for name in names {
            match linker::load(lib_dir, &name) {
                Ok(library) => libraries.push(library),
                Err(error) => problem = problem.or(Some(error.to_string())),
            }
        }
        Loaded { libraries, problem: problem.map(|text| &*text.leak()) }
    }
}

fn present(lib_dir: &Path, names: &[&str]) -> Vec<String> {
    let names = names.iter().filter(|name| is_present(&lib_dir.join(name)));
    names.map(|name| (*name).to_owned()).collect()
}

fn first(libraries: &[Library], name: &CStr) -> Option<NonNull<c_void>> {
    libraries.iter().find_map(|library| library.symbol(name))
}

/// Catches a stub that was copied or linked out of its folder, with a call that changes nothing.
fn answers_as_stub(library: Library) -> bool {
    if library.symbol(FIND_SYMBOL).is_some() {
        return false;
    }
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: the library is CANN's and stays loaded, and the three outputs are valid.
    let status = unsafe {
        Api::new(move |name: &CStr| library.symbol(name))
            .aclrtGetVersion(&mut major, &mut minor, &mut patch)
    };
    status == Ok(ACL_ERROR_COMPILING_STUB_MODE)
}
