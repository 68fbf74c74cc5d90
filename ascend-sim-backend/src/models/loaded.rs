//! Loaded models, and their execution.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

use super::description::{BATCH_INPUT, Description, TensorInfo};
use super::{Execution, ModelTwin};
use crate::prelude::*;
use crate::twin::{Fault, Launch, Ptr, registry};

/// Gives the sanitizer its leaks. Callers know a model by a small number, which `IDS` translates.
static LOADED: Handles<LoadedModel> = Handles::new("model");
static IDS: Mutex<BTreeMap<u32, usize>> = Mutex::new(BTreeMap::new());
static NEXT_ID: AtomicU32 = AtomicU32::new(1);

const WORKSPACE_BYTES: usize = 64;

pub(crate) struct LoadedModel {
    pub description: Description,
    context: Arc<Context>,
    own_twin: Option<ModelTwin>,
    /// Every run writes it. So two unordered runs are a race, and unloading early is a use after free.
    workspace: Mutex<Option<DeviceMemory>>,
    /// The branch of the batch size that was set last, for any dataset.
    pub current_branch: Mutex<Option<usize>>,
}

/// An input's or output's device memory.
#[derive(Clone, Copy)]
pub(crate) struct Buffer {
    pub address: u64,
    pub bytes: usize,
}

impl LoadedModel {
    pub fn load(file: &[u8]) -> Result<u32> {
        let description = Description::read(file)?;
        let context = Context::current()?;
        if let Some(soc) = &description.soc {
            let is_compatible = |built_for: &Chip| built_for.architecture == chip().architecture;
            let sibling = Chip::ALL.iter().find(|known| series(known.name) == series(soc));
            ensure!(
                sibling.is_some_and(is_compatible),
                ACL_ERROR_GE_PARAM_INVALID,
                "the model is compiled for {soc}, and this is an {}",
                chip().name
            );
        }
        let model = Self {
            own_twin: description.twin_tag.as_deref().and_then(registry::kept),
            workspace: Mutex::new(Some(
                context.device.allocate_internal(WORKSPACE_BYTES, "model workspace")?,
            )),
            current_branch: Mutex::default(),
            description,
            context,
        };
        let (id, handle) =
            (NEXT_ID.fetch_add(1, Ordering::Relaxed), LOADED.insert(Arc::new(model)));
        IDS.lock().insert(id, handle as usize);
        Ok(id)
    }

    pub fn get(id: u32) -> Result<Arc<Self>> {
        let handle = IDS.lock().get(&id).copied();
        handle.and_then(|handle| LOADED.find(handle as _)).ok_or_else(|| Self::unknown(id))
    }

    pub fn unload(id: u32) -> Result {
        Self::get(id)?.check_context(&Context::current()?)?;
        let handle = IDS.lock().remove(&id).ok_or_else(|| Self::unknown(id))?;
        let workspace = LOADED.remove(handle as _)?.workspace.lock().take();
        drop(workspace);
        Ok(())
    }

    /// The branch that was compiled for a batch size.
    pub fn branch(&self, batch_size: u64) -> Result<usize> {
        let sizes = &self.description.batch_sizes;
        let unknown = || {
            Error::new(
                ACL_ERROR_GE_DYNAMIC_BATCH_SIZE_INVALID,
                format!("batch size {batch_size} is not one of the model's: {sizes:?}"),
            )
        };
        sizes.iter().position(|&size| size == batch_size).ok_or_else(unknown)
    }

    /// Queues a run. `batch_size` is the one set on the input dataset.
    pub fn execute(
        self: Arc<Self>,
        stream: &Arc<Stream>,
        inputs: Vec<Buffer>,
        outputs: Vec<Buffer>,
        batch_size: Option<u64>,
    ) -> Result {
        self.check_context(&stream.context)?;
        let description = &self.description;
        ensure!(
            batch_size.is_some() || description.batch_sizes.is_empty(),
            ACL_ERROR_GE_DYNAMIC_BATCH_SIZE_INVALID,
            "the model has several batch sizes: call aclmdlSetDynamicBatchSize on the input dataset"
        );
        let branch = batch_size.map(|size| self.branch(size)).transpose()?;
        let inputs = fit("input", &description.inputs, inputs, branch, |tensor| {
            tensor.bytes_at(branch).unwrap_or(0)
        })?;
        // CANN may copy an output out at its largest size, whatever the batch.
        let outputs = fit("output", &description.outputs, outputs, branch, |tensor| tensor.bytes)?;
        let twin =
            self.own_twin.clone().or_else(|| registry::find(stream.world(), &description.name));
        let registrars = ["Simulator::register_model_twin", "ascendSimRegisterModelTwin"];
        let twin = twin.ok_or_else(|| registry::no_twin("model", &description.name, registrars))?;

        let workspace = self.workspace.lock().as_ref().map_or(0, DeviceMemory::address);
        let addresses: Vec<u64> =
            inputs.iter().chain(&outputs).map(|buffer| buffer.address).collect();
        let task =
            Task::new(format!("model {}", description.name), Unit::Cube, move |run: &Run| {
                run.write(workspace, WORKSPACE_BYTES)?;
                let launch = Launch::new(run, None, &[], 1);
                let execution = Execution {
                    launch: &launch,
                    description: &self.description,
                    inputs: &inputs,
                    outputs: &outputs,
                    batch_size,
                };
                launch.finish(Unit::Cube, || {
                    check_batch_input(&execution).and_then(|()| twin(&execution))
                })
            });
        let task =
            addresses.into_iter().fold(task.writes(workspace, WORKSPACE_BYTES), Task::mentions);
        stream.submit(task.may_block()).map(drop)
    }

    fn check_context(&self, context: &Arc<Context>) -> Result {
        ensure!(
            Arc::ptr_eq(context, &self.context),
            ACL_ERROR_RT_MODEL_CONTEXT,
            "the model was loaded in another context"
        );
        Ok(())
    }

    fn unknown(id: u32) -> Error {
        Error::new(ACL_ERROR_GE_EXEC_MODEL_ID_INVALID, format!("no loaded model has id {id}"))
    }
}

/// `Ascend910B` of `Ascend910B4-1`, or `Ascend910_93` of `Ascend910_9382`.
fn series(soc: &str) -> &str {
    ["Ascend910_93", "Ascend910B", "Ascend310P"]
        .into_iter()
        .find(|series| soc.len() > series.len() && soc.starts_with(series))
        .unwrap_or("")
}

/// Checks the buffers of one side, and cuts each to what the run uses.
fn fit(
    side: &str,
    tensors: &[TensorInfo],
    mut buffers: Vec<Buffer>,
    branch: Option<usize>,
    least: impl Fn(&TensorInfo) -> usize,
) -> Result<Vec<Buffer>> {
    ensure!(
        buffers.len() == tensors.len(),
        ACL_ERROR_GE_PARAM_INVALID,
        "the model has {} {side}s, and the dataset {}",
        tensors.len(),
        buffers.len()
    );
    for (tensor, buffer) in tensors.iter().zip(&mut buffers) {
        let (name, least) = (tensor.name.to_string_lossy(), least(tensor));
        ensure!(
            buffer.bytes >= least,
            ACL_ERROR_GE_PARAM_INVALID,
            "{side} `{name}` needs {least} bytes, and its buffer has {}",
            buffer.bytes
        );
        ensure!(
            buffer.address != 0 || least == 0,
            ACL_ERROR_GE_PARAM_INVALID,
            "the buffer of {side} `{name}` is null"
        );
        buffer.bytes =
            tensor.bytes_at(branch).map_or(buffer.bytes, |bytes| bytes.min(buffer.bytes));
    }
    Ok(buffers)
}

/// The device picks its branch by what the batch input holds when the model runs.
fn check_batch_input(execution: &Execution<'_>) -> Result<(), Fault> {
    let index =
        execution.description.inputs.iter().position(|input| input.name.as_c_str() == BATCH_INPUT);
    let Some((index, queued)) = index.zip(execution.batch_size) else {
        return Ok(());
    };
    match execution.launch.read(Ptr::<u32>::new(execution.inputs[index].address), 1)?[0] {
        now if u64::from(now) == queued => Ok(()),
        now => Err(Fault::new(format!(
            "it was queued with batch size {queued}, but its batch input now holds {now}; aclmdlSetDynamicBatchSize writes that at once, \
             so give each batch size a buffer of its own, or synchronize first"
        ))),
    }
}
