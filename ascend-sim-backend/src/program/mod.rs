//! Branches and loops on the device: in built models, and on ordinary streams as CANN once had them.

mod built;
mod inline;
mod interpreter;
mod step;

pub(crate) use built::BuiltModel;
pub(crate) use inline::InlineFlow;
pub(crate) use step::{Comparison, Jump, LoopGuard, Step, Target};
