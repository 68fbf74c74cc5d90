//! Compiled kernels: loading them, asking about them, and launching them.

mod arguments;
mod function;
mod global;
mod launch;
mod module;
mod symbol;

pub use acl_sys::formats::kernel::{CodeSize, CoreType, Parameter};
pub use arguments::{Argument, Arguments};
pub use function::Kernel;
pub use global::Global;
pub use module::{Module, StackBuffer};
pub use symbol::{GlobalSymbol, KernelSymbol};
