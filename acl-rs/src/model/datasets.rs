//! The two datasets that a run is given. They are made once, and pointed at new buffers for each run.

use std::ptr;

use acl_sys::{Api, aclmdlDataset, aclrtMemMallocPolicy, aclrtStream};

use crate::context::{Core, Held};
use crate::error::call;
use crate::sync::Handle;
use crate::{Access, Error, ErrorKind, Result};

/// The model's context must be current while these are used.
pub(super) struct Datasets<'context> {
    core: &'context Core,
    inputs: Handle,
    outputs: Handle,
    /// The data buffers that the user's inputs, then outputs, go into.
    slots: Vec<Handle>,
    /// The device memory that holds the batch size. Runs use it.
    pub selector: Option<Held<'context>>,
    descriptors: Vec<Held<'context>>,
}

impl<'context> Datasets<'context> {
    pub fn new(core: &'context Core, inputs: usize, outputs: usize) -> Result<Self> {
        let mut sets = Self {
            core,
            inputs: Handle::NULL,
            outputs: Handle::NULL,
            slots: Vec::new(),
            selector: None,
            descriptors: Vec::new(),
        };
        sets.inputs = sets.add_dataset(inputs)?;
        sets.outputs = sets.add_dataset(outputs)?;
        Ok(sets)
    }

    fn add_dataset(&mut self, buffers: usize) -> Result<Handle> {
        let (core, api) = (self.core, self.core.api);
        // SAFETY: it is destroyed once, by its own function.
        let (dataset, held) = unsafe {
            created(core, api.aclmdlCreateDataset()?, |api, raw| _ = api.aclmdlDestroyDataset(raw))
        }?;
        self.descriptors.push(held);
        for _ in 0..buffers {
            // SAFETY: as above. A data buffer may be empty.
            let (buffer, held) = unsafe {
                created(core, api.aclCreateDataBuffer(ptr::null_mut(), 0)?, |api, raw| {
                    _ = api.aclDestroyDataBuffer(raw)
                })
            }?;
            self.descriptors.push(held);
            self.slots.push(Handle(buffer.cast()));
            // SAFETY: both are live, and go together.
            unsafe { call!(api, aclmdlAddDatasetBuffer(dataset, buffer)) }?;
        }
        Ok(Handle(dataset.cast()))
    }

    /// Fixes the batch size, in memory of its own. CANN writes that with a blocking copy, which
    /// would change the batch size of any run still queued if the memory were shared.
    pub fn set_batch_size(
        &mut self,
        model: u32,
        input: usize,
        bytes: usize,
        batch_size: usize,
    ) -> Result<()> {
        let (api, slot, bytes, mut memory) =
            (self.core.api, self.slots.remove(input), bytes.max(8), ptr::null_mut());
        // SAFETY: the memory is freed once, and outlives the runs that use it; the descriptors are live.
        unsafe {
            call!(
                api,
                aclrtMalloc(&mut memory, bytes, aclrtMemMallocPolicy::ACL_MEM_MALLOC_NORMAL_ONLY)
            )?;
            self.selector =
                Some(created(self.core, memory, |api, memory| _ = api.aclrtFree(memory))?.1);
            call!(api, aclUpdateDataBuffer(slot.0.cast(), memory, bytes))?;
            call!(
                api,
                aclmdlSetDynamicBatchSize(model, self.inputs.0.cast(), input, batch_size as u64)
            )
        }
    }

    /// # Safety
    /// `buffers` are the model's inputs and outputs, and are kept until the run has ended.
    pub unsafe fn execute(
        &self,
        model: u32,
        buffers: &[Access<'_>],
        stream: aclrtStream,
    ) -> Result<()> {
        let api = self.core.api;
        for (slot, buffer) in self.slots.iter().zip(buffers) {
            // SAFETY: the data buffer is live; CANN copied its last contents when it queued that run.
            unsafe {
                call!(api, aclUpdateDataBuffer(slot.0.cast(), buffer.address(), buffer.bytes()))
            }?;
        }
        // SAFETY: the caller's duty.
        unsafe {
            call!(
                api,
                aclmdlExecuteAsync(
                    model,
                    self.inputs.0.cast::<aclmdlDataset>(),
                    self.outputs.0.cast(),
                    stream
                )
            )
        }
    }
}

/// Gives a newly made object to the context. Null is CANN's way to say that it has no memory.
///
/// # Safety
/// `destroy` is right for `raw`, and nothing else destroys it.
pub(super) unsafe fn created<T: 'static>(
    core: &Core,
    raw: *mut T,
    destroy: fn(&Api, *mut T),
) -> Result<(*mut T, Held<'_>)> {
    if raw.is_null() {
        return Err(Error::new(
            ErrorKind::OutOfMemory,
            "CANN could not create a descriptor for the model",
        ));
    }
    let address = raw as usize;
    Ok((raw, core.own(move |api| destroy(api, address as *mut T))))
}
