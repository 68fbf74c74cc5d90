//! What finds bugs and describes them. The memory accessors in [`crate::memory`] feed it.

mod checksum;
mod finding;
mod leaks;
mod operation;
mod shadow;

pub(crate) use checksum::Checksum;
pub(crate) use finding::Findings;
pub use finding::{Finding, Kind};
pub(crate) use leaks::Leaks;
pub(crate) use operation::{CallSite, Operation, Place, Users};
pub(crate) use shadow::{Conflict, Shadow};
