//! Queues a kernel's twin on a stream.

use acl_sys::formats::kernel::{ADDRESS_BYTES, CoreType};
use smallvec::SmallVec;

use super::{FailedLaunch, Kernel, Resident};
use crate::prelude::*;
use crate::twin::{Fault, Launch, Origin, Twin, registry};

type Block = SmallVec<[u8; 64]>;

/// The argument block of a launch.
pub(crate) enum Arguments {
    /// Copied during the call.
    Host(Block),
    /// Copied during the call, with placeholders that point into its twin on the device.
    Inline(Block, #[expect(dead_code, reason = "kept until the task is gone")] DeviceMemory),
    /// Read from device memory when the kernel runs.
    Device { address: u64, bytes: usize },
}

impl Arguments {
    pub fn copy_of(block: &[u8]) -> Self {
        Self::Host(Block::from_slice(block))
    }

    /// Copies `block`, after pointing each placeholder at the device copy of its data.
    pub fn from_host(
        device: &Arc<Device>,
        block: &mut [u8],
        placeholders: &[aclrtPlaceHolderInfo],
    ) -> Result<Self> {
        if placeholders.is_empty() {
            return Ok(Self::copy_of(block));
        }
        let memory = device.allocate_internal(block.len(), "argument block")?;
        for placeholder in placeholders {
            let (slot, data) = (placeholder.addrOffset as usize, placeholder.dataOffset as usize);
            ensure!(
                slot + ADDRESS_BYTES <= block.len() && data < block.len(),
                ACL_ERROR_RT_PARAM_INVALID,
                "a placeholder at {slot} with data at {data} does not fit {} bytes of arguments",
                block.len()
            );
            block[slot..][..ADDRESS_BYTES]
                .copy_from_slice(&(memory.address() + data as u64).to_le_bytes());
        }
        memory.write(0, block);
        Ok(Self::Inline(Block::from_slice(block), memory))
    }

    /// A task that runs `body` on the block, and tells the sanitizer of the addresses in it.
    fn into_task(
        self,
        name: Arc<str>,
        unit: Unit,
        body: impl Fn(&Run, &[u8]) -> Result + Send + Sync + 'static,
    ) -> Task {
        let (block, on_device): (&[u8], _) = match &self {
            Self::Host(block) | Self::Inline(block, _) => (block, (0, 0)),
            &Self::Device { address, bytes } => (&[], (address, bytes)),
        };
        let words = block.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        // Nothing is mapped in the first 64 KiB, so small scalars need no look-up.
        let addresses: SmallVec<[u64; 8]> = words.filter(|&word| word >> 16 != 0).collect();

        let task = Task::new(name, unit, move |run: &Run| match &self {
            Self::Host(block) | Self::Inline(block, _) => body(run, block),
            &Self::Device { address, bytes } => {
                // SAFETY: the engine keeps the bytes until the task ends; they are copied at once.
                let block = Block::from_slice(unsafe { run.read(address, bytes)?.as_ref() });
                body(run, &block)
            }
        });
        let task = task.reads(on_device.0, on_device.1).may_block();
        addresses.into_iter().fold(task, Task::mentions)
    }
}

impl Kernel {
    pub fn launch(
        self: Arc<Self>,
        stream: &Arc<Stream>,
        blocks: u32,
        arguments: Arguments,
    ) -> Result {
        let blocks = launched_blocks(stream, &self.name, blocks)?;
        let Some(image) = self.binary.image_on(stream.device()) else {
            let why = "its binary is not on this device: load it, and get the function, with this device current";
            return Err(Error::new(
                ACL_ERROR_RT_INVALID_HANDLE,
                format!("kernel `{}`: {why}", self.name),
            )
            .unrecorded());
        };
        let twin = self.own_twin.clone().map_or_else(|| registered_twin(stream, &self.name), Ok)?;
        let sync_address = self
            .signature
            .has_sync_address()
            .then(|| Resident::sync_address(stream.device()))
            .transpose()?;
        let unit = if self.core == CoreType::Vector { Unit::Vector } else { Unit::Cube };

        let task = arguments.into_task(self.name.clone(), unit, move |run, block| {
            let origin =
                Origin { signature: &self.signature, globals: &self.binary.object.globals, image };
            let launch = Launch::new(run, Some(origin), block, blocks);
            launch.finish(unit, || {
                self.check_still_loaded(run)?;
                if sync_address.is_some_and(|address| !block.starts_with(&address.to_le_bytes())) {
                    return Err(Fault::new(
                        "its arguments must start with the address from aclrtGetHardwareSyncAddr",
                    ));
                }
                twin(&launch)
            }).inspect_err(|_| FailedLaunch::note(run, self.handle() as usize, block))
        });
        stream.submit(task).map(drop)
    }

    fn check_still_loaded(&self, run: &Run) -> Result<(), Fault> {
        if !self.binary.is_unloaded() {
            return Ok(());
        }
        let (name, stream) = (&self.name, run.stream().id);
        run.world().report(
            Kind::UseAfterFree,
            format!(
                "the binary of kernel `{name}` was unloaded while a launch was queued on stream {stream}\n\
                 aclrtBinaryUnLoad does not wait: synchronize the stream first"
            ),
        );
        Err(Fault::new("its binary was unloaded"))
    }
}

/// Launches a registered twin that has no binary, as a vector kernel.
pub(crate) fn launch_by_name(
    name: &str,
    stream: &Arc<Stream>,
    blocks: u32,
    block: &[u8],
) -> Result {
    let blocks = launched_blocks(stream, name, blocks)?;
    let twin = registered_twin(stream, name)?;
    let task = Arguments::copy_of(block).into_task(name.into(), Unit::Vector, move |run, block| {
        let launch = Launch::new(run, None, block, blocks);
        launch
            .finish(Unit::Vector, || twin(&launch))
            .inspect_err(|_| FailedLaunch::note(run, 0, block))
    });
    stream.submit(task).map(drop)
}

fn registered_twin(stream: &Stream, name: &str) -> Result<Twin> {
    let missing =
        || registry::no_twin("kernel", name, ["Simulator::register_twin", "ascendSimRegisterTwin"]);
    registry::find(stream.world(), name).ok_or_else(missing)
}

/// CANN accepts any count but 0, and keeps its low 16 bits.
fn launched_blocks(stream: &Stream, name: &str, requested: u32) -> Result<u32> {
    ensure!(requested > 0, ACL_ERROR_RT_PARAM_INVALID, "numBlocks is 0");
    let launched = requested & 0xFFFF;
    if launched != requested {
        let advice = "the count is cut to 16 bits: launch at most 65535";
        let message = format!(
            "kernel `{name}` was launched with {requested} blocks, and runs {launched}\n{advice}"
        );
        stream.world().report(Kind::Misuse, message);
    }
    Ok(launched)
}
