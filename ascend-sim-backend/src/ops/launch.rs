//! One queued run of an operator: claims its memory from the sanitizer and hands the kernel views
//! that do not alias.

use std::ops::Range;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::descriptor::TENSORS;
use super::executor::Executor;
use super::numeric::{Layout, View, ViewMut};
use super::operand::{Storage, Tensor};
use super::plan::{Plan, Work};
use super::resolve;
use crate::prelude::*;

/// What a run leaves in its workspace.
const SCRIBBLE: u8 = 0xa5;

pub(super) struct Launch {
    executor: Arc<Executor>,
    /// The device addresses that each operand spans, inputs first. Empty for a constant.
    spans: SmallVec<[Range<u64>; 5]>,
    workspace: Range<u64>,
}

fn span(start: u64, bytes: usize) -> Range<u64> {
    // An address so high that the end would wrap belongs to no allocation either way.
    let start = start.min(u64::MAX - bytes as u64);
    start..start + bytes as u64
}

fn bytes(span: &Range<u64>) -> usize {
    (span.end - span.start) as usize
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

impl Launch {
    /// Takes the operands' addresses from their descriptors, which must still exist.
    pub(super) fn new(executor: Arc<Executor>, workspace: u64) -> Result<Self> {
        let locate = |operand: &Tensor| match operand.storage {
            Storage::Constant(_) => Ok(0..0),
            Storage::Device { handle, offset } => {
                let descriptor = resolve(&TENSORS, handle as *const aclTensor, operand.name)?;
                let (address, size) = (
                    descriptor.address.load(Ordering::Relaxed),
                    operand.dtype.size(),
                );
                Ok(span(
                    address.saturating_add((offset * size) as u64),
                    operand.layout.span() * size,
                ))
            }
        };
        let spans = executor
            .plan
            .operands()
            .map(locate)
            .collect::<Result<_>>()?;
        let workspace = span(workspace, executor.plan.workspace_size());
        Ok(Self {
            executor,
            spans,
            workspace,
        })
    }

    pub(super) fn into_task(self) -> Task {
        let (spans, workspace) = (self.spans.clone(), self.workspace.clone());
        let (inputs, outputs) = spans.split_at(self.plan().inputs.len());
        let mut task = Task::new(
            self.executor.operator,
            self.plan().unit,
            move |run: &Run| self.run(run),
        );
        for input in inputs.iter().filter(|span| !span.is_empty()) {
            task = task.reads(input.start, bytes(input));
        }
        for output in outputs
            .iter()
            .chain([&workspace])
            .filter(|span| !span.is_empty())
        {
            task = task.writes(output.start, bytes(output));
        }
        task
    }

    fn plan(&self) -> &Plan {
        &self.executor.plan
    }

    fn run(&self, run: &Run) -> Result {
        let workspace = run.write(self.workspace.start, bytes(&self.workspace))?;
        // SAFETY: the run lends these bytes for writing.
        unsafe {
            workspace
                .cast::<u8>()
                .write_bytes(SCRIBBLE, workspace.len())
        };
        self.compute(run)?;
        // Checked last, since a span that runs past its allocation overlaps for another reason.
        let mut operands = self.plan().operands().zip(&self.spans);
        match operands.find(|(_, span)| overlap(span, &self.workspace)) {
            Some((operand, _)) => Err(self.fault(
                run,
                Kind::Misuse,
                format!("the workspace overlaps {operand}"),
            )),
            None => Ok(()),
        }
    }

    fn compute(&self, run: &Run) -> Result {
        let plan = self.plan();
        match &plan.work {
            Work::Kernel(kernel) => {
                let mut inputs = SmallVec::<[View; 3]>::new();
                for (input, span) in plan.inputs.iter().zip(&self.spans) {
                    inputs.push(self.claim(
                        run,
                        Access::Read,
                        input,
                        span.start,
                        input.layout.clone(),
                    )?);
                }
                self.with_outputs(run, &mut |outputs| {
                    kernel(&inputs, outputs);
                    Ok(())
                })
            }
            Work::Gather { axis } => self.gather(run, *axis),
        }
    }

    /// Claims exactly the elements that `layout` reaches from `address`.
    fn claim<'a>(
        &self,
        run: &'a Run,
        access: Access,
        tensor: &'a Tensor,
        address: u64,
        layout: Layout,
    ) -> Result<View<'a>> {
        let size = tensor.dtype.size();
        let base = match &tensor.storage {
            Storage::Constant(value) => std::ptr::from_ref(value).cast_mut().cast(),
            Storage::Device { .. } if layout.len() == 0 => std::ptr::dangling_mut::<u64>().cast(),
            Storage::Device { .. } => {
                let footprint = layout.footprint();
                let axes: SmallVec<[_; 4]> = footprint
                    .0
                    .iter()
                    .map(|axis| (axis.len, axis.stride * size))
                    .collect();
                run.access_strided(access, address, size, &axes)?
                    .cast::<u8>()
                    .as_ptr()
            }
        };
        if !(base as usize).is_multiple_of(size) {
            let problem =
                format!("{tensor} starts at {address:#x}, which is not aligned for its type");
            return Err(self.fault(run, Kind::Misaligned, problem));
        }
        let saturate =
            run.stream().saturation == rtFloatOverflowMode_t::RT_OVERFLOW_MODE_SATURATION;
        // SAFETY: the run lends the span until the task ends, and a constant lives in the plan.
        // `with_outputs` keeps writes apart from reads.
        Ok(unsafe { View::new(base, tensor.dtype, layout) }.rounding(tensor.precision, saturate))
    }

    /// Calls `work` with the outputs. One that shares memory with itself or with another operand
    /// is replaced by a temporary, which is copied to it afterwards.
    fn with_outputs(&self, run: &Run, work: &mut dyn FnMut(&mut [ViewMut]) -> Result) -> Result {
        let plan = self.plan();
        let mut outputs = SmallVec::<[ViewMut; 2]>::new();
        let mut temporaries = Vec::new();
        for (index, output) in (plan.inputs.len()..).zip(&plan.outputs) {
            let span = &self.spans[index];
            let target = self.claim(
                run,
                Access::Write,
                output,
                span.start,
                output.layout.clone(),
            )?;
            let (mut aliased, mut in_place) = (output.layout.may_overlap_itself(), false);
            for (other_index, (other, other_span)) in plan.operands().zip(&self.spans).enumerate() {
                if other_index != index && overlap(span, other_span) {
                    let may_coincide =
                        plan.blockwise && index == plan.inputs.len() && other_index < index;
                    let coincides = span == other_span
                        && output.dtype == other.dtype
                        && output.layout.merged() == other.layout.merged();
                    *(if may_coincide && coincides {
                        &mut in_place
                    } else {
                        &mut aliased
                    }) = true;
                }
            }
            if aliased {
                let mut memory = Vec::<u64>::new();
                let words = (target.len() * output.dtype.size()).div_ceil(size_of::<u64>());
                let reserved = memory.try_reserve_exact(words);
                reserved.map_err(|error| {
                    Error::new(plan.unit.fault_code(), format!("{output}: {error}"))
                })?;
                memory.resize(words, 0);
                // SAFETY: `memory` has room for the elements, outlives the views, and is theirs alone.
                unsafe {
                    let temporary = target.dense_at(memory.as_mut_ptr().cast());
                    outputs.push(ViewMut::new(temporary.clone(), false));
                    temporaries.push((memory, temporary, target));
                }
            } else {
                // SAFETY: claimed for writing, and apart from all but a blockwise kernel's twin input.
                outputs.push(unsafe { ViewMut::new(target, in_place) });
            }
        }
        work(&mut outputs)?;
        for (_memory, temporary, target) in &temporaries {
            // SAFETY: claimed for writing, and the kernel has finished.
            unsafe { temporary.copy_to(target) };
        }
        Ok(())
    }

    /// Reads only the slices that are picked, since the others may be unwritten or in use elsewhere.
    fn gather(&self, run: &Run, axis: usize) -> Result {
        let (table, indices) = (&self.plan().inputs[0], &self.plan().inputs[1]);
        let picks = self
            .claim(
                run,
                Access::Read,
                indices,
                self.spans[1].start,
                indices.layout.clone(),
            )?
            .to_vec::<i64>();
        let mut slice = table.layout.clone();
        let along = slice.0.remove(axis);
        let inner: usize = slice.shape()[axis..].iter().product();

        self.with_outputs(run, &mut |outputs| {
            for (position, &pick) in picks.iter().enumerate() {
                if !(0..along.len as i64).contains(&pick) {
                    let problem = format!("element {position} of {indices} is {pick}, which is out of range for axis {axis} of {table}");
                    return Err(self.fault(run, Kind::Overrun, problem));
                }
                let address = self.spans[0].start + (pick as usize * along.stride * table.dtype.size()) as u64;
                let source = self.claim(run, Access::Read, table, address, slice.clone())?;
                for (outer, start) in (0..source.len()).step_by(inner).enumerate() {
                    outputs[0].copy_from((outer * picks.len() + position) * inner, &source, start..start + inner);
                }
            }
            Ok(())
        })
    }

    fn fault(&self, run: &Run, kind: Kind, problem: String) -> Error {
        let message = format!(
            "{} on stream {}: {problem}",
            self.executor.operator,
            run.stream().id
        );
        run.world().report(kind, message.clone());
        Error::new(self.plan().unit.fault_code(), message)
    }
}
