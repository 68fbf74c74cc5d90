//! The list of functions: as values ([`Function`]) and as tokens ([`for_each_function!`]).

use crate::{Function, Release};
use core::ffi::CStr;
use core::fmt;

/// A set of functions that CANN ships, and the simulator builds, as a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Group {
    /// The runtime.
    Core,
    /// The built-in `aclnn` operators and their descriptors.
    Ops,
    /// Compiled `.om` models.
    Model,
    /// Collective communication.
    Hccl,
}

pub(crate) struct Entry {
    /// Ends in NUL.
    pub name: &'static str,
    pub group: Group,
    pub releases: &'static [Release],
}

impl Function {
    const fn entry(self) -> &'static Entry {
        &Self::ENTRIES[self as usize]
    }

    /// The C name.
    pub const fn name(self) -> &'static str {
        let name = self.entry().name;
        name.split_at(name.len() - 1).0
    }

    /// The C name, for symbol look-ups.
    pub const fn symbol(self) -> &'static CStr {
        match CStr::from_bytes_with_nul(self.entry().name.as_bytes()) {
            Ok(symbol) => symbol,
            Err(_) => unreachable!(),
        }
    }

    /// The function with this C name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|f| f.name() == name)
    }

    /// The set that this function ships with.
    pub const fn group(self) -> Group {
        self.entry().group
    }

    /// The releases that have this function, oldest first; none if only the simulator does.
    pub const fn releases(self) -> &'static [Release] {
        self.entry().releases
    }

    /// Whether this is one of the `ascendSim*` calls, which no CANN has.
    pub const fn is_simulator_only(self) -> bool {
        self.releases().is_empty()
    }

    /// Whether `release` has this function.
    pub fn is_in(self, release: Release) -> bool {
        self.releases().contains(&release)
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Defines [`Function`] from the generated list.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident $group:ident $releases:tt,)*) => {
        /// A C function that the headers declare. `function as usize` is its index in [`Function::ALL`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Function {
            $($(#[$doc])* $name,)*
        }

        impl Function {
            /// Every function.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub(crate) const ENTRIES: &[crate::function::Entry] = &[$(crate::function::Entry {
                name: concat!(stringify!($name), "\0"),
                group: crate::function::functions!(@$group),
                releases: crate::function::functions!(@$releases),
            }),*];
        }
    };
    (@core) => { crate::Group::Core };
    (@ops) => { crate::Group::Ops };
    (@model) => { crate::Group::Model };
    (@hccl) => { crate::Group::Hccl };
    (@[*]) => { crate::Release::ALL };
    (@[$($release:ident)*]) => { &[$(crate::Release::$release),*] };
}
pub(crate) use functions;

/// Hands the signatures of the functions to a macro.
///
/// `for_each_function!(group, callback)`, with `core`, `ops`, `model` or `hccl` for a [`Group`],
/// invokes `callback!` once, with a run of `fn name(parameter: Type, ...) -> Type;`.
/// `for_each_function!(callback)` does so for each group in turn.
///
/// The variadic `aclAppLog` is left out, since stable Rust cannot define or forward it.
///
/// ```
/// macro_rules! arities {
///     ($(fn $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
///         [$((stringify!($name), <[&str]>::len(&[$(stringify!($arg)),*]))),*]
///     };
/// }
/// assert!(acl_sys::for_each_function!(core, arities).contains(&("aclrtMalloc", 3)));
/// ```
#[macro_export]
macro_rules! for_each_function {
    ($group:ident, $($callback:ident)::+) => {
        $crate::__signatures! { $group, $($callback)::+ }
    };
    ($($callback:ident)::+) => {
        $crate::__signatures! { core, $($callback)::+ }
        $crate::__signatures! { ops, $($callback)::+ }
        $crate::__signatures! { model, $($callback)::+ }
        $crate::__signatures! { hccl, $($callback)::+ }
    };
}
