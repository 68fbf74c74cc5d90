//! A loaded binary and its kernels.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, Weak};

use acl_sys::formats::kernel::{CoreType, KernelInfo, KernelObject, Parameter, Signature};

use super::Resident;
use crate::prelude::*;
use crate::twin::{Twin, registry};

static BINARIES: Handles<Binary> = Handles::new("binary");
static KERNELS: Handles<Kernel> = Handles::untracked("function");

/// The calls that a binary was loaded by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LoadPath {
    /// `aclrtBinaryLoad`: the code goes to the current device at once, and to no other.
    Eager,
    /// `aclrtBinaryLoadFrom*`: the code goes to each device that asks for one of its functions.
    OnDemand,
}

pub(crate) struct Binary {
    pub object: KernelObject,
    path: LoadPath,
    image: Vec<u8>,
    /// The binary's own handle, then one for each kernel.
    handles: OnceLock<(usize, Vec<usize>)>,
    uploads: Mutex<Vec<Upload>>,
    is_unloaded: AtomicBool,
}

/// A copy of the image on a device.
struct Upload {
    ordinal: i32,
    /// Dead once the device has been reset.
    resident: Weak<Resident>,
    memory: DeviceMemory,
}

pub(crate) struct Kernel {
    pub binary: Arc<Binary>,
    pub name: Arc<str>,
    pub core: CoreType,
    pub signature: Signature,
    /// The twin that its stand-in object brought along.
    pub own_twin: Option<Twin>,
    index: usize,
}

impl Binary {
    /// `untyped_core` is for kernels whose metadata and name do not say what they run on.
    pub fn load(
        file: &[u8],
        path: LoadPath,
        untyped_core: Option<CoreType>,
    ) -> Result<aclrtBinHandle> {
        let refused = |why: String| {
            Error::new(ACL_ERROR_RT_PARAM_INVALID, format!("not a valid kernel object: {why}"))
        };
        let object = KernelObject::parse(file).map_err(|error| refused(error.to_string()))?;
        let has_stack_limit = !chip().is_310p();
        if let Some(kernel) = object.kernels.iter().find(|kernel| {
            has_stack_limit && kernel.min_stack_bytes > crate::api::kernel_stack_limit()
        }) {
            return Err(refused(format!(
                "kernel `{}` needs {} bytes of stack",
                kernel.name, kernel.min_stack_bytes
            )));
        }
        let binary = Arc::new(Self {
            image: file[object.image.clone()].to_vec(),
            object,
            path,
            handles: OnceLock::new(),
            uploads: Mutex::default(),
            is_unloaded: AtomicBool::new(false),
        });
        if path == LoadPath::Eager {
            binary.upload(&Context::current()?.device)?;
        }

        let twins: HashMap<String, Twin> =
            binary.object.build_id.as_deref().and_then(registry::kept).unwrap_or_default();
        let default_core = if chip().is_310p() { CoreType::AiCore } else { CoreType::Cube };
        let register = |(index, info): (usize, &KernelInfo)| {
            let kernel = Kernel {
                binary: binary.clone(),
                name: info.name.as_str().into(),
                core: info.core.or(untyped_core).unwrap_or(default_core),
                signature: info.signature(chip().name),
                own_twin: twins.get(&info.name).cloned(),
                index,
            };
            KERNELS.insert(Arc::new(kernel)) as usize
        };
        let kernels = binary.object.kernels.iter().enumerate().map(register).collect();
        binary.handles.get_or_init(|| (BINARIES.insert(binary.clone()) as usize, kernels));
        Ok(binary.handle())
    }

    /// Null gives 107000, as at the `rt` level.
    pub fn get(handle: aclrtBinHandle) -> Result<Arc<Self>> {
        non_null_rt(handle, "binHandle")?;
        BINARIES.get(handle)
    }

    /// Like CANN, it does not wait for queued launches.
    pub fn unload(handle: aclrtBinHandle) -> Result {
        if Self::get(handle)?.path == LoadPath::Eager {
            Context::current()?;
        }
        let binary = BINARIES.remove(handle)?;
        binary.is_unloaded.store(true, Ordering::Release);
        let uploads = std::mem::take(&mut *binary.uploads.lock());
        drop(uploads);
        binary.handles.wait().1.iter().try_for_each(|&kernel| KERNELS.remove(kernel as _).map(drop))
    }

    pub fn handle(&self) -> aclrtBinHandle {
        self.handles.wait().0 as _
    }

    pub fn is_unloaded(&self) -> bool {
        self.is_unloaded.load(Ordering::Acquire)
    }

    /// The handle of the first kernel that matches.
    pub fn find(&self, matches: impl Fn(&KernelInfo) -> bool) -> Option<aclrtFuncHandle> {
        self.object.kernels.iter().position(matches).map(|index| self.handles.wait().1[index] as _)
    }

    /// The address of the image on `device`, if it is there.
    pub fn image_on(&self, device: &Device) -> Option<u64> {
        Self::find_upload(&self.uploads.lock(), device)
    }

    /// Makes sure that the image is on the current device, if the load path allows that.
    pub fn make_resident(&self) -> Result<Option<u64>> {
        let device = &Context::current()?.device;
        match self.path {
            LoadPath::Eager => Ok(self.image_on(device)),
            LoadPath::OnDemand => self.upload(device).map(Some),
        }
    }

    /// The device address and size of a variable.
    pub fn global(&self, name: &str) -> Result<(u64, usize)> {
        let image = self.upload(&Context::current()?.device)?;
        let Some(global) = self.object.global(name) else {
            bail!(ACL_ERROR_RT_SYMBOL_NOT_FOUND, "the binary exports no variable `{name}`");
        };
        Ok((image + global.range.start as u64, global.range.len()))
    }

    fn upload(&self, device: &Arc<Device>) -> Result<u64> {
        let mut uploads = self.uploads.lock();
        if let Some(address) = Self::find_upload(&uploads, device) {
            return Ok(address);
        }
        let memory = device.allocate_internal(self.image.len(), "kernel binary")?;
        memory.write(0, &self.image);
        let address = memory.address();
        uploads.retain(|upload| upload.resident.strong_count() > 0);
        uploads.push(Upload {
            ordinal: device.ordinal,
            resident: Arc::downgrade(&device.extension()),
            memory,
        });
        Ok(address)
    }

    fn find_upload(uploads: &[Upload], device: &Device) -> Option<u64> {
        let is_here = |upload: &&Upload| {
            upload.ordinal == device.ordinal && upload.resident.strong_count() > 0
        };
        uploads.iter().find(is_here).map(|upload| upload.memory.address())
    }
}

impl Kernel {
    /// Null gives 107000, as at the `rt` level.
    pub fn get(handle: *const c_void) -> Result<Arc<Self>> {
        non_null_rt(handle, "funcHandle")?;
        KERNELS.get(handle.cast_mut())
    }

    pub fn handle(&self) -> aclrtFuncHandle {
        self.binary.handles.wait().1[self.index] as _
    }

    pub fn info(&self) -> &KernelInfo {
        &self.binary.object.kernels[self.index]
    }

    /// All the parameter records, which older compilers do not write.
    pub fn parameters(&self) -> Result<&[Parameter]> {
        let unrecorded = || {
            Error::new(
                ACL_ERROR_RT_PARAM_INVALID,
                format!("kernel `{}` has no parameter records", self.name),
            )
        };
        self.info().parameters.as_deref().ok_or_else(unrecorded)
    }
}
