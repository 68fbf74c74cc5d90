//! Offline models: `acl_mdl.h`.

use acl_sys::formats::model::HEADER_BYTES;

use super::twin::CTwin;
use crate::arguments::{c_path, c_text, host_slice};
use crate::models::ModelTwin;
use crate::models::description::BATCH_INPUT;
use crate::models::loaded::{Buffer, LoadedModel};
use crate::prelude::*;
use crate::twin::registry;

static DATASETS: Handles<Mutex<Dataset>> = Handles::new("dataset");

#[derive(Clone, Default)]
struct Dataset {
    /// Handles of data buffers, which it does not own.
    buffers: Vec<usize>,
    batch_size: Option<u64>,
}

pub(crate) unsafe fn aclmdlLoadFromFile(path: *const c_char, id: *mut u32) -> Result {
    // SAFETY: the C caller passes null or valid pointers.
    let (path, out) = unsafe { (c_path(path, "modelPath")?, Out::acl(id, "modelId")?) };
    let file = acl_sys::formats::model::read_file(path);
    let file = file.map_err(|error| {
        Error::new(
            ACL_ERROR_GE_EXEC_MODEL_PATH_INVALID,
            format!("cannot read {}: {error}", path.display()),
        )
    })?;
    out.set(LoadedModel::load(&file)?);
    Ok(())
}

pub(crate) unsafe fn aclmdlLoadFromMem(file: *const c_void, bytes: usize, id: *mut u32) -> Result {
    non_null(file, "model")?;
    // SAFETY: the C caller passes `bytes` readable bytes, and null or a writable pointer.
    let (file, out) =
        unsafe { (host_slice(file.cast(), bytes, "model")?, Out::acl(id, "modelId")?) };
    ensure!(
        bytes >= HEADER_BYTES,
        ACL_ERROR_INVALID_PARAM,
        "{bytes} bytes are less than a model's header"
    );
    out.set(LoadedModel::load(file)?);
    Ok(())
}

pub(crate) fn aclmdlUnload(id: u32) -> Result {
    LoadedModel::unload(id)
}

pub(crate) fn aclmdlCreateDataset() -> *mut aclmdlDataset {
    DATASETS.insert(Arc::default()).cast()
}

pub(crate) fn aclmdlDestroyDataset(dataset: *const aclmdlDataset) -> Result {
    non_null(dataset, "dataset")?;
    DATASETS.remove(dataset as _).map(drop)
}

pub(crate) fn aclmdlAddDatasetBuffer(
    handle: *mut aclmdlDataset,
    buffer: *mut aclDataBuffer,
) -> Result {
    non_null(buffer, "dataBuffer")?;
    dataset(handle)?.lock().buffers.push(buffer as usize);
    Ok(())
}

pub(crate) fn aclmdlGetDatasetNumBuffers(handle: *const aclmdlDataset) -> Result<usize> {
    Ok(dataset(handle)?.lock().buffers.len())
}

pub(crate) fn aclmdlGetDatasetBuffer(
    handle: *const aclmdlDataset,
    index: usize,
) -> Result<*mut aclDataBuffer> {
    let buffer = dataset(handle)?.lock().buffers.get(index).copied();
    Ok(buffer.ok_or_else(|| {
        Error::new(ACL_ERROR_INVALID_PARAM, format!("the dataset has no buffer {index}"))
    })? as _)
}

/// Like CANN, it writes the batch input with a blocking copy, whatever is queued.
pub(crate) fn aclmdlSetDynamicBatchSize(
    id: u32,
    handle: *mut aclmdlDataset,
    index: usize,
    batch_size: u64,
) -> Result {
    ensure!(batch_size > 0, ACL_ERROR_INVALID_PARAM, "batchSize is 0");
    let buffer = contents(aclmdlGetDatasetBuffer(handle, index)?)?;
    ensure!(buffer.address != 0, ACL_ERROR_INVALID_PARAM, "buffer {index} is null");
    ensure!(
        buffer.bytes >= 4,
        ACL_ERROR_GE_DYNAMIC_INPUT_LENGTH_INVALID,
        "the buffer of {BATCH_INPUT:?} has under 4 bytes"
    );
    let model = LoadedModel::get(id)?;
    *model.current_branch.lock() = Some(model.branch(batch_size)?);
    dataset(handle)?.lock().batch_size = Some(batch_size);
    memory::host_write(
        buffer.address,
        &batch_size.to_le_bytes()[..if buffer.bytes >= 8 { 8 } else { 4 }],
    )
}

pub(crate) fn aclmdlExecuteAsync(
    id: u32,
    inputs: *const aclmdlDataset,
    outputs: *mut aclmdlDataset,
    stream: aclrtStream,
) -> Result {
    let [inputs, outputs] =
        [dataset(inputs)?, dataset(outputs)?].map(|dataset| dataset.lock().clone());
    let buffers = |dataset: &Dataset| {
        dataset.buffers.iter().map(|&buffer| contents(buffer as _)).collect::<Result<_>>()
    };
    LoadedModel::get(id)?.execute(
        &Stream::for_submit(stream)?,
        buffers(&inputs)?,
        buffers(&outputs)?,
        inputs.batch_size,
    )
}

pub(crate) fn aclmdlExecute(
    id: u32,
    inputs: *const aclmdlDataset,
    outputs: *mut aclmdlDataset,
) -> Result {
    non_null(inputs, "input")?;
    let output_buffers = dataset(outputs)?.lock().buffers.clone();
    for (tensor, buffer) in LoadedModel::get(id)?.description.outputs.iter().zip(output_buffers) {
        if contents(buffer as _)?.address == 0 && tensor.bytes > 0 {
            let mut address = std::ptr::null_mut();
            // SAFETY: the pointer is to a local.
            unsafe {
                super::aclrtMalloc(
                    &mut address,
                    tensor.bytes,
                    aclrtMemMallocPolicy::ACL_MEM_MALLOC_HUGE_FIRST,
                )
            }?;
            super::aclUpdateDataBuffer(buffer as _, address, tensor.bytes)?;
        }
    }
    // A stream of its own, as in CANN: the call waits for nothing that the program queued.
    let mut stream = std::ptr::null_mut();
    // SAFETY: the pointer is to a local.
    unsafe { super::aclrtCreateStream(&mut stream) }?;
    let outcome = aclmdlExecuteAsync(id, inputs, outputs, stream)
        .and_then(|()| super::aclrtSynchronizeStream(stream));
    outcome.and(super::aclrtDestroyStream(stream))
}

pub(crate) unsafe fn ascendSimRegisterModelTwin(
    name: *const c_char,
    twin: ascendSimTwin,
    user_data: *mut c_void,
) -> Result {
    // SAFETY: the header asks this of the C caller.
    let (name, twin) = unsafe { (c_text(name, "name")?, CTwin::new(twin, user_data)?) };
    let twin: ModelTwin = Arc::new(move |execution| {
        // Laid out as `ascendSimModelBuffer`.
        let buffers: Vec<_> = execution
            .inputs
            .iter()
            .chain(execution.outputs)
            .map(|buffer| [buffer.address, buffer.bytes as u64])
            .collect();
        twin.call(
            execution.launch,
            bytemuck::cast_slice(&buffers),
            execution.batch_size.unwrap_or(0) as u32,
        )
    });
    registry::register(&World::current(), &name, twin);
    Ok(())
}

fn dataset(handle: *const aclmdlDataset) -> Result<Arc<Mutex<Dataset>>> {
    non_null(handle, "dataset")?;
    DATASETS.get(handle as _)
}

fn contents(buffer: *const aclDataBuffer) -> Result<Buffer> {
    Ok(Buffer {
        address: super::aclGetDataBufferAddr(buffer)? as u64,
        bytes: super::aclGetDataBufferSizeV2(buffer)?,
    })
}
