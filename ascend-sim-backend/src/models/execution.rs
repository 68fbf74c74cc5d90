//! What a model's running twin can see and do.

use super::Element;
use super::description::{Description, TensorInfo};
use super::loaded::Buffer;
use crate::Simulator;
use crate::prelude::{Arc, aclDataType};
use crate::twin::{Fault, Launch, Ptr, Slice, SliceMut, registry};

pub(crate) type ModelTwin = Arc<dyn Fn(&Execution<'_>) -> Result<(), Fault> + Send + Sync>;

/// One run of a model's twin.
pub struct Execution<'run> {
    pub(crate) launch: &'run Launch<'run>,
    pub(crate) description: &'run Description,
    /// The buffers, cut to what this run uses.
    pub(crate) inputs: &'run [Buffer],
    pub(crate) outputs: &'run [Buffer],
    pub(crate) batch_size: Option<u64>,
}

impl Execution<'_> {
    /// The batch size of this run, if the model was compiled for several.
    pub fn batch_size(&self) -> Option<u64> {
        self.batch_size
    }

    /// The elements of an input, at this run's batch size.
    pub fn input<T: Element>(&self, index: usize) -> Result<Slice<'_, T>, Fault> {
        let (start, len) = locate("input", &self.description.inputs, self.inputs, index)?;
        self.launch.read(start, len)
    }

    /// The elements of an output, at this run's batch size. The twin must set them all.
    pub fn output<T: Element>(&self, index: usize) -> Result<SliceMut<'_, T>, Fault> {
        let (start, len) = locate("output", &self.description.outputs, self.outputs, index)?;
        self.launch.write(start, len)
    }
}

fn locate<T: Element>(
    side: &str,
    tensors: &[TensorInfo],
    buffers: &[Buffer],
    index: usize,
) -> Result<(Ptr<T>, usize), Fault> {
    let (tensor, buffer) = tensors
        .get(index)
        .zip(buffers.get(index))
        .ok_or_else(|| Fault::new(format!("it has no {side} {index}")))?;
    let held =
        if tensor.data_type == aclDataType::ACL_BOOL { u8::DATA_TYPE } else { tensor.data_type };
    if held != T::DATA_TYPE {
        let (name, asked) = (tensor.name.to_string_lossy(), std::any::type_name::<T>());
        return Err(Fault::new(format!(
            "the twin takes {side} `{name}` for {asked}, but its data type is {}",
            tensor.data_type.0
        )));
    }
    Ok((Ptr::new(buffer.address), buffer.bytes / size_of::<T>()))
}

impl Simulator {
    /// Makes `twin` run for each later execution, on these devices, of a model called `name`.
    ///
    /// The name is the one inside the file; the error for a model without a twin quotes it.
    #[doc(alias = "ascendSimRegisterModelTwin")]
    pub fn register_model_twin(
        &self,
        name: &str,
        twin: impl Fn(&Execution<'_>) -> Result<(), Fault> + Send + Sync + 'static,
    ) {
        registry::register::<ModelTwin>(&self.world, name, Arc::new(twin));
    }
}
