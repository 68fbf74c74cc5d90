//! The life of an executor: made by phase 1, and used up by phase 2 unless it is repeatable.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::descriptor::TENSORS;
use super::launch::Launch;
use super::operand::Storage;
use super::plan::Plan;
use super::resolve;
use crate::prelude::*;

pub(crate) static EXECUTORS: Handles<Executor> = Handles::new("aclOpExecutor");

pub(crate) struct Executor {
    pub(super) operator: &'static str,
    pub(super) plan: Plan,
    repeats: AtomicBool,
}

/// The operands that an index counts among.
#[derive(Clone, Copy)]
pub(crate) enum Among {
    Inputs,
    Outputs,
    All,
}

impl Executor {
    /// Ends phase 1.
    ///
    /// # Safety
    /// Each pointer is null or writable.
    pub(super) unsafe fn create(
        operator: &'static str,
        plan: Plan,
        workspace_size: *mut u64,
        executor: *mut *mut aclOpExecutor,
    ) -> Result {
        ensure!(!workspace_size.is_null(), ACLNN_ERR_PARAM_NULLPTR, "workspaceSize is null");
        ensure!(!executor.is_null(), ACLNN_ERR_PARAM_NULLPTR, "executor is null");
        let size = plan.workspace_size() as u64;
        let handle = EXECUTORS.insert(Arc::new(Self { operator, plan, repeats: false.into() }));
        // SAFETY: neither is null, so both are writable.
        unsafe {
            workspace_size.write(size);
            executor.write(handle.cast());
        }
        Ok(())
    }

    /// Phase 2, which is the same for every operator.
    pub(super) fn launch(
        workspace: *mut c_void,
        size: u64,
        handle: *mut aclOpExecutor,
        stream: aclrtStream,
    ) -> Result {
        let executor = resolve(&EXECUTORS, handle, "executor")?;
        if !executor.repeats.load(Ordering::Relaxed) {
            EXECUTORS
                .remove(handle.cast())
                .map_err(|error| error.with_code(ACLNN_ERR_PARAM_INVALID))?;
        }
        ensure!(
            size == 0 || !workspace.is_null(),
            ACLNN_ERR_PARAM_NULLPTR,
            "workspace is null, but its size is {size}"
        );
        let (operator, needed) = (executor.operator, executor.plan.workspace_size() as u64);
        if needed == 0 {
            return Ok(());
        }
        let runtime_error = |error: Error| error.with_code(ACLNN_ERR_RUNTIME_ERROR);
        let stream = Stream::for_submit(stream).map_err(runtime_error)?;
        if size < needed {
            let problem = format!("{operator} got a workspace of {size} bytes, but uses {needed}");
            stream.world().report(Kind::Misuse, problem);
        }
        let task = Launch::new(executor, workspace as u64)?.into_task();
        stream.submit(task).map(drop).map_err(runtime_error)
    }

    /// A phase 2 that is made to fail uses its executor up, as one that fails by itself does.
    pub(crate) fn note_injected_failure(function: Function, arguments: &[u64]) {
        if let &[_, _, handle, _] = arguments
            && let Some(executor) = EXECUTORS.find(handle as _)
            && executor.operator == function.name()
            && !executor.repeats.load(Ordering::Relaxed)
        {
            drop(EXECUTORS.remove(handle as _));
        }
    }

    /// For the calls that manage an executor, which have a code of their own for a null one.
    pub(crate) fn find(handle: *mut aclOpExecutor) -> Result<Arc<Self>> {
        ensure!(!handle.is_null(), ACLNN_ERR_INNER_NULLPTR, "executor is null");
        resolve(&EXECUTORS, handle, "executor")
    }

    pub(crate) fn make_repeatable(&self) -> Result {
        ensure!(
            self.plan.repeatable,
            ACLNN_ERR_INNER,
            "this {} is a plain copy of memory, which cannot be repeated",
            self.operator
        );
        self.repeats.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Points one of the operands' descriptors at other memory, for the launches that follow.
    pub(crate) fn set_address(
        &self,
        among: Among,
        index: usize,
        tensor: *mut aclTensor,
        address: *mut c_void,
    ) -> Result {
        ensure!(!tensor.is_null(), ACLNN_ERR_INNER_NULLPTR, "tensor is null");
        let descriptor = resolve(&TENSORS, tensor, "tensor")?;
        let (inputs, outputs) = (self.plan.inputs.len(), self.plan.outputs.len());
        let operands: Range<usize> = match among {
            Among::Inputs => 0..inputs,
            Among::Outputs => inputs..inputs + outputs,
            Among::All => 0..inputs + outputs,
        };
        let operator = self.operator;
        require!(index < operands.len(), "{operator} has no such tensor with index {index}");
        let is_this = |storage| match storage {
            Storage::Device { handle, .. } => handle == tensor as usize,
            Storage::Constant(_) => false,
        };
        require!(
            self.plan.operands().any(|operand| is_this(operand.storage)),
            "the tensor is not one that this {operator} was given"
        );
        descriptor.address.store(address as u64, Ordering::Relaxed);
        Ok(())
    }
}
