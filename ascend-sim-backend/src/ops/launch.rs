//! One queued run of an operator: claims its memory from the sanitizer, and hands the kernel views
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
                let address = descriptor.address.load(Ordering::Relaxed);
                let size = operand.dtype.size();
                let first = address.saturating_add((offset * size) as u64);
                Ok(span(first, operand.layout.span() * size))
            }
        };
        let spans = executor.plan.operands().map(locate).collect::<Result<_>>()?;
        let workspace = span(workspace, executor.plan.workspace_size());
        Ok(Self { executor, spans, workspace })
    }

    pub(super) fn into_task(self) -> Task {
        let (spans, workspace) = (self.spans.clone(), self.workspace.clone());
        let (inputs, outputs) = spans.split_at(self.plan().inputs.len());
        let mut task = Task::new(self.executor.operator, self.plan().unit, move |run: &Run| {
            Running { launch: &self, run }.run()
        });
        for input in inputs.iter().filter(|span| !span.is_empty()) {
            task = task.reads(input.start, bytes(input));
        }
        for output in outputs.iter().chain([&workspace]).filter(|span| !span.is_empty()) {
            task = task.writes(output.start, bytes(output));
        }
        task
    }

    fn plan(&self) -> &Plan {
        &self.executor.plan
    }
}

/// How an output shares memory with the operands, itself included.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sharing {
    None,
    /// It is exactly an input of a kernel that allows this.
    InPlace,
    Overlapping,
}

/// Stands in for an overlapping output until the kernel has finished.
struct Temporary<'a> {
    _memory: Vec<u64>,
    view: View<'a>,
    output: View<'a>,
}

/// A launch whose turn has come. Operands are numbered as its spans are.
struct Running<'a> {
    launch: &'a Launch,
    run: &'a Run<'a>,
}

impl<'a> Running<'a> {
    fn run(&self) -> Result {
        let (plan, workspace) = (self.launch.plan(), &self.launch.workspace);
        let scratch = self.run.write(workspace.start, bytes(workspace))?;
        // SAFETY: the run lends these bytes for writing.
        unsafe { scratch.cast::<u8>().write_bytes(SCRIBBLE, scratch.len()) };

        match &plan.work {
            Work::Kernel(kernel) => {
                let mut inputs = SmallVec::<[View; 3]>::new();
                for index in 0..plan.inputs.len() {
                    inputs.push(self.claim(Access::Read, index)?);
                }
                self.with_outputs(&mut |outputs| {
                    kernel(&inputs, outputs);
                    Ok(())
                })?;
            }
            Work::Gather { axis } => self.gather(*axis)?,
        }

        // Checked last, since a span that runs past its allocation overlaps for another reason.
        match self.launch.spans.iter().position(|span| overlap(span, workspace)) {
            Some(index) => {
                let problem = format!("the workspace overlaps {}", plan.operand(index));
                Err(self.fault(Kind::Misuse, problem))
            }
            None => Ok(()),
        }
    }

    fn claim(&self, access: Access, index: usize) -> Result<View<'a>> {
        self.claim_part(access, index, 0, &self.launch.plan().operand(index).layout)
    }

    /// Claims exactly the elements of an operand that `layout` reaches from the one at `offset`.
    fn claim_part(
        &self,
        access: Access,
        index: usize,
        offset: usize,
        layout: &Layout,
    ) -> Result<View<'a>> {
        let tensor = self.launch.plan().operand(index);
        let size = tensor.dtype.size();
        let address = self.launch.spans[index].start + (offset * size) as u64;
        let base = match &tensor.storage {
            Storage::Constant(value) => std::ptr::from_ref(value).cast_mut().cast(),
            Storage::Device { .. } if layout.len() == 0 => std::ptr::dangling_mut::<u64>().cast(),
            Storage::Device { .. } => {
                let axes = layout.0.iter().map(|axis| (axis.len, axis.stride.saturating_mul(size)));
                let axes: SmallVec<[_; 4]> = axes.collect();
                self.run.access_strided(access, address, size, &axes)?.cast::<u8>().as_ptr()
            }
        };
        if !(base as usize).is_multiple_of(size) {
            let problem = format!("{tensor} at {address:#x} is not aligned for its type");
            return Err(self.fault(Kind::Misaligned, problem));
        }
        let saturate = self.run.stream().overflow_flag();
        // SAFETY: the run lends the span until the task ends, and a constant lives in the plan.
        // `with_outputs` keeps writes apart from reads.
        let view = unsafe { View::new(base, tensor.dtype, layout.clone()) };
        Ok(view.rounding(tensor.precision, saturate))
    }

    fn sharing(&self, index: usize) -> Sharing {
        let (plan, spans) = (self.launch.plan(), &self.launch.spans);
        let output = plan.operand(index);
        if output.layout.may_overlap_itself() {
            return Sharing::Overlapping;
        }
        let allows_in_place = plan.blockwise && index == plan.inputs.len();
        let coincides = |other: usize| {
            let input = plan.operand(other);
            (&spans[other], input.dtype, input.layout.merged())
                == (&spans[index], output.dtype, output.layout.merged())
        };
        let with = |other: usize| {
            if other == index || !overlap(&spans[other], &spans[index]) {
                Sharing::None
            } else if allows_in_place && other < index && coincides(other) {
                Sharing::InPlace
            } else {
                Sharing::Overlapping
            }
        };
        (0..spans.len()).map(with).fold(Sharing::None, Sharing::max)
    }

    fn temporary_for(&self, output: View<'a>, tensor: &Tensor) -> Result<Temporary<'a>> {
        let words = (output.len() * tensor.dtype.size()).div_ceil(size_of::<u64>());
        let Ok(mut memory) = bytemuck::try_zeroed_vec::<u64>(words) else {
            bail!(
                self.launch.plan().unit.fault_code(),
                "the host has no memory for a copy of {tensor}"
            );
        };
        // SAFETY: `memory` has room for the elements, and is kept beside the view.
        let view = unsafe { output.dense_at(memory.as_mut_ptr().cast()) };
        Ok(Temporary { _memory: memory, view, output })
    }

    fn with_outputs(&self, work: &mut dyn FnMut(&mut [ViewMut]) -> Result) -> Result {
        let plan = self.launch.plan();
        let mut temporaries = Vec::new();
        let mut outputs = SmallVec::<[ViewMut; 2]>::new();
        for (index, tensor) in (plan.inputs.len()..).zip(&plan.outputs) {
            let mut view = self.claim(Access::Write, index)?;
            let sharing = self.sharing(index);
            if sharing == Sharing::Overlapping {
                let temporary = self.temporary_for(view, tensor)?;
                view = temporary.view.clone();
                temporaries.push(temporary);
            }
            // SAFETY: it is writable, and apart from all but a blockwise kernel's identical input.
            outputs.push(unsafe { ViewMut::new(view, sharing == Sharing::InPlace) });
        }
        work(&mut outputs)?;
        for Temporary { view, output, .. } in &temporaries {
            // SAFETY: the output is claimed for writing, and the kernel has finished.
            unsafe { view.copy_to(output) };
        }
        Ok(())
    }

    /// Reads only the slices that are picked: the others may be unwritten, or in use elsewhere.
    fn gather(&self, axis: usize) -> Result {
        let [table, indices] = [0, 1].map(|index| self.launch.plan().operand(index));
        let picks = self.claim(Access::Read, 1)?;
        let mut slice = table.layout.clone();
        let along = slice.0.remove(axis);
        let inner: usize = slice.shape()[axis..].iter().product();
        let out_of_range = |position, pick| {
            let index = format!("element {position} of {indices} is {pick}");
            let problem = format!("{index}, which is out of range for axis {axis} of {table}");
            Err(self.fault(Kind::Overrun, problem))
        };

        self.with_outputs(&mut |outputs| {
            for (position, pick) in picks.to_vec::<i64>().into_iter().enumerate() {
                if !(0..along.len as i64).contains(&pick) {
                    return out_of_range(position, pick);
                }
                let source =
                    self.claim_part(Access::Read, 0, pick as usize * along.stride, &slice)?;
                for (outer, start) in (0..source.len()).step_by(inner).enumerate() {
                    let target = (outer * picks.len() + position) * inner;
                    outputs[0].copy_from(target, &source, start..start + inner);
                }
            }
            Ok(())
        })
    }

    fn fault(&self, kind: Kind, problem: String) -> Error {
        let (operator, stream) = (self.launch.executor.operator, self.run.stream().id);
        let message = format!("{operator} on stream {stream}: {problem}");
        self.run.world().report(kind, message.clone());
        Error::new(self.launch.plan().unit.fault_code(), message)
    }
}
