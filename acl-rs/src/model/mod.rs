//! Offline models: `.om` files compiled by CANN's `atc`.

mod buffers;
mod datasets;
mod execute;
mod tensor;

use std::path::Path;
use std::sync::Mutex;
use std::{fmt, iter};

use acl_sys::formats::model::{self as om, Container};

pub use buffers::{ModelInput, ModelOutput};
use datasets::Datasets;
use tensor::Description;
pub use tensor::ModelTensor;

use crate::context::{Core, Held};
use crate::error::call;
use crate::{Context, Error, ErrorKind, Result};

/// A compiled `.om` model, loaded into a context. Run it with [`Stream::execute`](crate::Stream::execute).
///
/// A model has one workspace, so its runs take turns, whichever streams and threads queue them. Load
/// it twice to run two at once. It is unloaded when it is dropped and its runs have ended.
///
/// ```
/// # let file = ascend_sim_backend::models::StandInModel::new("classifier")
/// #     .input::<f32>("image", &[1, 3, 224, 224]).output::<f32>("scores", &[1, 1000]).build();
/// # let device = acl_rs::Device::open(0)?;
/// # let context = device.create_context()?;
/// let model = context.load_model(&file)?;
/// assert_eq!(model.inputs()[0].to_string(), "image: f32[1, 3, 224, 224]");
/// assert_eq!(model.outputs()[0].element_count(), Some(1000));
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[doc(alias = "aclmdlUnload")]
pub struct Model<'context> {
    held: Held<'context>,
    id: u32,
    inputs: Vec<ModelTensor>,
    outputs: Vec<ModelTensor>,
    batch_sizes: Vec<usize>,
    /// One for each batch size, or the only one.
    datasets: Mutex<Vec<Datasets<'context>>>,
}

impl Context<'_> {
    /// Loads a model from the bytes of an `.om` file. A model is code: load only those you trust.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidFile`] if the container is truncated, damaged or of another format.
    #[doc(alias = "aclmdlLoadFromMem")]
    pub fn load_model(&self, file: &[u8]) -> Result<Model<'_>> {
        Model::load(self.core(), file)
    }

    /// Loads a model from a file, as [`load_model`](Self::load_model) does.
    #[doc(alias = "aclmdlLoadFromFile")]
    pub fn load_model_file(&self, path: impl AsRef<Path>) -> Result<Model<'_>> {
        let path = path.as_ref();
        let file = om::read_file(path).map_err(|error| Error::new(ErrorKind::InvalidFile, error));
        file.and_then(|file| self.load_model(&file))
            .map_err(|error| error.context(format!("loading {}", path.display())))
    }
}

impl<'context> Model<'context> {
    fn load(core: &'context Core, file: &[u8]) -> Result<Self> {
        Container::parse(file).map_err(|error| {
            Error::new(ErrorKind::InvalidFile, format!("not a valid model: {error}"))
        })?;
        let entered = core.enter()?;
        let (api, mut id) = (entered.api, 0);
        // SAFETY: the container is checked, and CANN copies what it keeps.
        unsafe { call!(api, aclmdlLoadFromMem(file.as_ptr().cast(), file.len(), &mut id)) }?;
        // SAFETY: the model is loaded, and no queued work uses it.
        let held = core.own(move |api| _ = unsafe { api.aclmdlUnload(id) });

        let description = Description::new(core, id)?;
        let batch_sizes = description.batch_sizes()?;
        let (mut inputs, mut outputs) = (description.inputs()?, description.outputs()?);
        let all_inputs = inputs.len();
        let batch_input =
            inputs.iter().position(ModelTensor::is_batch_input).filter(|_| !batch_sizes.is_empty());
        let selector_bytes = batch_input.map_or(0, |index| inputs.remove(index).largest_bytes);

        let mut datasets = Vec::new();
        for batch in iter::once(None)
            .filter(|_| batch_sizes.is_empty())
            .chain(batch_sizes.iter().copied().map(Some))
        {
            let mut sets = Datasets::new(core, all_inputs, outputs.len())?;
            if let Some(batch) = batch {
                let index = batch_input.ok_or_else(|| {
                    Error::new(
                        ErrorKind::InvalidFile,
                        "the model has batch sizes, but no input to choose one",
                    )
                })?;
                sets.set_batch_size(id, index, selector_bytes, batch)?;
                description.note_batch(batch, &mut inputs, &mut outputs)?;
            }
            datasets.push(sets);
        }
        Ok(Self { held, id, inputs, outputs, batch_sizes, datasets: Mutex::new(datasets) })
    }

    /// Its inputs, in order. The one through which CANN chooses a batch size is left out.
    #[doc(alias("aclmdlGetNumInputs", "aclmdlGetInputIndexByName"))]
    #[doc(alias("aclmdlCreateDesc", "aclmdlGetDesc", "aclmdlDestroyDesc"))]
    pub fn inputs(&self) -> &[ModelTensor] {
        &self.inputs
    }

    /// Its outputs, in order.
    #[doc(alias("aclmdlGetNumOutputs", "aclmdlGetOutputIndexByName"))]
    pub fn outputs(&self) -> &[ModelTensor] {
        &self.outputs
    }

    /// The batch sizes it was compiled for with `atc --dynamic_batch_size`; otherwise none.
    #[doc(alias = "aclmdlGetDynamicBatch")]
    pub fn batch_sizes(&self) -> &[usize] {
        &self.batch_sizes
    }

    /// CANN's model id. It stays this model's: do not unload it.
    pub fn as_raw(&self) -> u32 {
        self.id
    }
}

impl fmt::Debug for Model<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut model = formatter.debug_struct("Model");
        model
            .field("inputs", &self.inputs)
            .field("outputs", &self.outputs)
            .field("batch_sizes", &self.batch_sizes)
            .finish()
    }
}
