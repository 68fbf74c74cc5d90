//! Phase 1 and the kernel of each operator.

/// Defines both C functions of an operator from its phase 1: a closure that takes the parameters of
/// the prototype, but for the last two, as [`Argument`]s, and returns a [`Plan`].
macro_rules! operator {
    ($launch:ident, $prepare:ident, |$($parameter:ident: $type:ty),+ $(,)?| $body:expr) => {
        #[allow(clippy::too_many_arguments)]
        pub(crate) unsafe fn $prepare(
            $($parameter: <$type as Argument>::Raw,)+
            workspace_size: *mut u64,
            executor: *mut *mut aclOpExecutor,
        ) -> Result {
            #[allow(unused_braces)]
            let prepare = |$($parameter: $type),+| -> Result<Plan> { $body };
            let plan = prepare($(Argument::check($parameter, c_name(stringify!($parameter)))?),+)?;
            // SAFETY: the C caller passes null or writable pointers.
            unsafe { Executor::create(stringify!($launch), plan, workspace_size, executor) }
        }

        pub(crate) fn $launch(
            workspace: *mut c_void,
            workspace_size: u64,
            executor: *mut aclOpExecutor,
            stream: aclrtStream,
        ) -> Result {
            Executor::launch(workspace, workspace_size, executor, stream)
        }
    };
}

mod activation;
mod arithmetic;
mod convolution;
mod matmul;
mod movement;
mod normalization;
mod pooling;
mod reduction;

pub(crate) use activation::*;
pub(crate) use arithmetic::*;
pub(crate) use convolution::*;
pub(crate) use matmul::*;
pub(crate) use movement::*;
pub(crate) use normalization::*;
pub(crate) use pooling::*;
pub(crate) use reduction::*;

use super::argument::Argument;
use super::descriptor::Ints;
use super::executor::Executor;
use super::invalid;
use super::numeric::*;
use super::operand::{Scalar, Tensor, check_type};
use super::plan::{Plan, Work};
use crate::prelude::*;

/// CANN calls an operator's first operand `self`, which Rust reserves.
fn c_name(parameter: &'static str) -> &'static str {
    if parameter == "this" { "self" } else { parameter }
}

/// The values of an attribute, which must be at least `least` and fit the chip's 32 bits.
fn sizes(values: &[i64], least: i64, name: &str) -> Result<Shape> {
    let range = least..=i32::MAX.into();
    require!(
        values.iter().all(|value| range.contains(value)),
        "{name} is {values:?}, but each must be in {range:?}"
    );
    Ok(values.iter().map(|&value| value as usize).collect())
}

/// An optional input, or what it stands for when it is left out.
fn or_constant(parameter: Option<Tensor>, value: f64, shape: &[usize]) -> Tensor {
    parameter.unwrap_or_else(|| Tensor::constant(value, shape))
}
