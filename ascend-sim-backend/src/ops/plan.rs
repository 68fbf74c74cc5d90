//! What phase 1 decides: the operands, and the work to do on them.

use super::numeric::{View, ViewMut};
use super::operand::Tensor;
use crate::prelude::*;

type Kernel = Box<dyn Fn(&[View], &mut [ViewMut]) + Send + Sync>;

pub(super) enum Work {
    /// Reads the inputs whole, and overwrites the outputs whole.
    Kernel(Kernel),
    /// Copies the slices along `axis` of the first input that the second one names.
    Gather { axis: usize },
}

pub(crate) struct Plan {
    pub(super) inputs: Vec<Tensor>,
    pub(super) outputs: Vec<Tensor>,
    pub(super) work: Work,
    pub(super) unit: Unit,
    /// The kernel fills its first output block by block, each from the same block of the inputs,
    /// so that output may be an input too without a temporary.
    pub(super) blockwise: bool,
    pub(super) repeatable: bool,
}

impl Plan {
    pub(super) fn new<const I: usize, const O: usize>(
        inputs: [Tensor; I],
        outputs: [Tensor; O],
        kernel: impl Fn(&[View; I], &mut [ViewMut; O]) + Send + Sync + 'static,
    ) -> Self {
        let kernel: Kernel = Box::new(move |inputs, outputs| {
            let operands = inputs.first_chunk().zip(outputs.first_chunk_mut());
            let (inputs, outputs) = operands.expect("there is a view of each operand");
            kernel(inputs, outputs);
        });
        Self::with_work(inputs.into(), outputs.into(), Work::Kernel(kernel))
    }

    pub(super) fn with_work(inputs: Vec<Tensor>, outputs: Vec<Tensor>, work: Work) -> Self {
        Self { inputs, outputs, work, unit: Unit::Vector, blockwise: false, repeatable: true }
    }

    pub(super) fn blockwise(self) -> Self {
        Self { blockwise: true, ..self }
    }

    pub(super) fn on_cube(self) -> Self {
        Self { unit: Unit::Cube, ..self }
    }

    pub(super) fn operands(&self) -> impl Iterator<Item = &Tensor> {
        self.inputs.iter().chain(&self.outputs)
    }

    /// One of [`Self::operands`].
    pub(super) fn operand(&self, index: usize) -> &Tensor {
        self.inputs.get(index).unwrap_or_else(|| &self.outputs[index - self.inputs.len()])
    }

    /// Bytes of workspace: none if there is nothing to compute, and otherwise a little that grows
    /// with the result, so that one sized for another call can be too small, as on a chip.
    pub(super) fn workspace_size(&self) -> usize {
        let results: usize = self.outputs.iter().map(|output| output.layout.len()).sum();
        results.div_ceil(1 << 12).min(64) * 512
    }
}
