//! The aclnn operators.
//!
//! Phase 1 of an operator turns its arguments into [`operand::Tensor`]s, validates them as CANN
//! does, and returns a [`plan::Plan`]: the operands and a kernel over [`numeric`] views. An
//! [`executor::Executor`] keeps the plan until phase 2 queues it as a [`launch::Launch`].

/// Fails with `ACLNN_ERR_PARAM_INVALID` unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::ops::invalid(format!($($message)+)));
        }
    };
}

mod argument;
pub(crate) mod descriptor;
pub(crate) mod executor;
mod launch;
mod numeric;
mod operand;
pub(crate) mod operators;
mod plan;

use crate::prelude::*;

fn invalid(message: String) -> Error {
    Error::new(ACLNN_ERR_PARAM_INVALID, message)
}

/// The object behind a handle that an operator call must be given.
fn resolve<T, C>(handles: &Handles<T>, handle: *const C, name: &str) -> Result<Arc<T>>
where
    T: Send + Sync + 'static,
{
    ensure!(!handle.is_null(), ACLNN_ERR_PARAM_NULLPTR, "{name} is null");
    let found = handles.get(handle.cast_mut().cast());
    found.map_err(|error| invalid(format!("{name}: {}", error.message)))
}
