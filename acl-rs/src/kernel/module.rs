//! A kernel object that is loaded into a context.

use std::ffi::c_void;
use std::fmt;
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use acl_sys::formats::kernel::{self, CoreType, KernelObject};
use acl_sys::{Api, Function, aclrtBinHandle, aclrtMemMallocPolicy};

use crate::context::{Core, Held};
use crate::error::call;
use crate::memory::Access;
use crate::{Context, Error, ErrorKind, Result};

/// A compiled kernel object (`.o`), loaded into a context.
///
/// Cloning it is cheap. It is unloaded when its clones, kernels and variables are all gone and the
/// work queued with them has ended.
///
/// ```
/// # use ascend_sim_backend::twin::{StandInKernel, StandInObject};
/// # let object = StandInObject::new().kernel(StandInKernel::new("add")).build();
/// # let device = acl_rs::Device::open(0)?;
/// # let context = device.create_context()?;
/// let module = context.load_module(&object)?;
/// assert!(module.kernel_names().eq(["add"]));
/// assert!(context.load_module(&object[..100]).unwrap_err().to_string().contains("truncated"));
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("aclrtBinHandle", "rtBinHandle", "aclrtBinaryUnLoad"))]
pub struct Module<'context>(pub(super) Arc<Loaded<'context>>);

pub(super) struct Loaded<'context> {
    pub held: Held<'context>,
    handle: usize,
    pub object: KernelObject,
    /// For kernels that do not say what they run on.
    pub untyped_core: CoreType,
    pub soc_name: String,
    /// Device memory for the hidden last argument.
    pub overflow_address: u64,
}

/// Where one core keeps its scalar stack, for reading a crash dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackBuffer {
    /// Its device address.
    pub address: u64,
    /// Its size in bytes; 0 if the module does not record one.
    pub size: usize,
}

impl Context<'_> {
    /// Loads a compiled kernel object.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidFile`] if it is damaged or no kernel object. It is checked before CANN
    /// sees it, since CANN would crash.
    #[doc(alias(
        "aclrtBinaryLoadFromData",
        "aclrtBinaryLoad",
        "aclrtCreateBinary",
        "aclrtDestroyBinary"
    ))]
    pub fn load_module(&self, object: &[u8]) -> Result<Module<'_>> {
        Module::load(self.core(), object.to_vec(), None)
    }

    /// Loads a compiled kernel object from a file, as [`load_module`](Self::load_module) does.
    #[doc(alias = "aclrtBinaryLoadFromFile")]
    pub fn load_module_file(&self, path: impl AsRef<Path>) -> Result<Module<'_>> {
        let path = path.as_ref();
        let file = kernel::read_file(path)
            .map_err(|error| Error::new(ErrorKind::InvalidFile, error.to_string()));
        file.and_then(|file| Module::load(self.core(), file, None))
            .map_err(|error| error.context(format!("loading {}", path.display())))
    }

    /// Loads an object from an older compiler, whose kernels do not say which cores they are for.
    /// Without this, CANN takes them for cube kernels on a 910B.
    ///
    /// # Errors
    ///
    /// As [`load_module`](Self::load_module), and [`ErrorKind::Unsupported`] before CANN 8.5.
    pub fn load_module_for(&self, object: &[u8], core: CoreType) -> Result<Module<'_>> {
        Module::load(self.core(), object.to_vec(), Some(core))
    }
}

impl<'context> Module<'context> {
    fn load(
        core: &'context Core,
        mut file: Vec<u8>,
        untyped_core: Option<CoreType>,
    ) -> Result<Self> {
        let refused = |why: &dyn fmt::Display| {
            Error::new(ErrorKind::InvalidFile, format!("not a valid kernel object: {why}"))
        };
        let object = KernelObject::parse(&file).map_err(|error| refused(&error))?;
        if object.is_host_code {
            return Err(refused(&"it is compiled for a CPU, not for an NPU"));
        }
        let entered = core.enter()?;
        let api = entered.api;
        let soc_name = crate::platform::soc_name()?;
        // CANN 8.5 refuses an object without metadata unless it is told a core type.
        let told_core = untyped_core
            .or((!object.has_metadata && api.has(Function::aclrtBinaryLoadFromData))
                .then_some(CoreType::AiCore));
        let handle = load_binary(api, &mut file, told_core)? as usize;
        let unload = move |api: &Api| {
            // SAFETY: the handle is live, and no queued work uses it.
            let _ = unsafe { api.aclrtBinaryUnLoad(handle as _) };
            // CANN uses the caller's bytes if it cannot copy them.
            drop(file);
        };

        let mut overflow = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        let allocated = unsafe {
            call!(
                api,
                aclrtMalloc(&mut overflow, 64, aclrtMemMallocPolicy::ACL_MEM_MALLOC_NORMAL_ONLY)
            )
        };
        let overflow_address = allocated.is_ok().then_some(overflow as u64);
        let held = core.own(move |api| {
            unload(api);
            // SAFETY: it came from `aclrtMalloc`, and no queued work uses it.
            let _ = overflow_address.map(|address| unsafe { api.aclrtFree(address as _) });
        });
        allocated?;
        if !object.globals.is_empty() {
            held.allow_aliases();
        }

        let default_core =
            if kernel::has_sync_address(&soc_name) { CoreType::Cube } else { CoreType::AiCore };
        let untyped_core =
            untyped_core.filter(|&core| core != CoreType::AiCore).unwrap_or(default_core);
        Ok(Self(Arc::new(Loaded {
            held,
            handle,
            object,
            untyped_core,
            soc_name,
            overflow_address: overflow as u64,
        })))
    }

    /// The names of its kernels. A mix pair has one name, without the suffix; C++ names are mangled.
    pub fn kernel_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.object.kernels.iter().map(|kernel| kernel.name.as_str())
    }

    /// The names of its exported device variables.
    pub fn global_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.object.globals.iter().map(|global| global.name.as_str())
    }

    /// Where cube or vector core number `core_id` keeps its stack while it runs this module's kernels.
    ///
    /// ```
    /// # use ascend_sim_backend::twin::{StandInKernel, StandInObject};
    /// # let object = StandInObject::new().kernel(StandInKernel::new("add")).build();
    /// # let device = acl_rs::Device::open(0)?;
    /// # let context = device.create_context()?;
    /// let stack = context.load_module(&object)?.stack_buffer(acl_rs::CoreType::Vector, 3)?;
    /// assert_eq!(stack.size, 32 << 10);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias = "rtGetStackBuffer")]
    pub fn stack_buffer(&self, core: CoreType, core_id: u16) -> Result<StackBuffer> {
        let core_type = match core {
            CoreType::AiCore | CoreType::Cube => 0,
            CoreType::Vector => 1,
            _ => {
                return Err(Error::invalid("a stack belongs to a cube core or to a vector core"));
            }
        };
        const SCALAR_STACK: u32 = 0;
        let (entered, handle, core_id) = (self.core().enter()?, self.as_raw(), core_id.into());
        let (api, mut address, mut size) = (entered.api, ptr::null(), 0);
        // SAFETY: the signature is the one that this release has; the handle is live.
        unsafe {
            match api.stack_buffer_takes_device() {
                true => call!(
                    api,
                    rtGetStackBuffer(
                        handle,
                        self.core().ordinal(),
                        SCALAR_STACK,
                        core_type,
                        core_id,
                        &mut address,
                        &mut size
                    )
                ),
                false => call!(
                    api,
                    rtGetStackBuffer_old(handle, core_type, core_id, &mut address, &mut size)
                ),
            }
        }?;
        Ok(StackBuffer { address: address as u64, size: size as usize })
    }

    /// The `aclrtBinHandle`. It stays this module's: do not unload it.
    pub fn as_raw(&self) -> aclrtBinHandle {
        self.0.handle as _
    }

    pub(super) fn core(&self) -> &'context Core {
        self.0.held.core
    }

    /// How a launch uses the module. Any kernel may write any variable, so those take turns.
    #[inline]
    pub(super) fn launch_access(&self) -> Access<'_> {
        match self.0.object.globals.is_empty() {
            true => self.0.held.shared(),
            false => self.0.held.exclusive(),
        }
    }
}

impl fmt::Debug for Module<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Module")
            .field("kernels", &self.kernel_names().collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}

/// The error for a name that is not among `known`.
pub(super) fn not_found<'a>(
    what: &str,
    name: &str,
    known: impl ExactSizeIterator<Item = &'a str>,
) -> Error {
    const SHOWN: usize = 8;
    let more = if known.len() > SHOWN {
        format!(" and {} more", known.len() - SHOWN)
    } else {
        String::new()
    };
    let shown: Vec<_> = known.take(SHOWN).collect();
    Error::invalid(format!(
        "the module has no {what} `{}`; it has {shown:?}{more}",
        name.escape_debug()
    ))
}

/// Hands a checked object to CANN, by the 8.5 call or else by the 8.0 calls.
fn load_binary(api: &Api, file: &mut [u8], core: Option<CoreType>) -> Result<aclrtBinHandle> {
    let (data, len, mut handle) = (file.as_mut_ptr().cast::<c_void>(), file.len(), ptr::null_mut());
    if api.has(Function::aclrtBinaryLoadFromData) || core.is_some() {
        let magic = match core {
            None | Some(CoreType::AiCore) => acl_sys::ACL_RT_BINARY_MAGIC_ELF_AICORE,
            Some(CoreType::Cube) => acl_sys::ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE,
            Some(CoreType::Vector) => acl_sys::ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE,
            Some(_) => {
                return Err(Error::invalid(
                    "a mix kernel is known by the names of its symbols, and needs no core type",
                ));
            }
        };
        let mut option = acl_sys::aclrtBinaryLoadOption {
            type_: acl_sys::aclrtBinaryLoadOptionType::ACL_RT_BINARY_LOAD_OPT_MAGIC,
            value: acl_sys::aclrtBinaryLoadOptionValue { rsv: [magic, 0, 0, 0] },
        };
        let options = acl_sys::aclrtBinaryLoadOptions { options: &mut option, numOpt: 1 };
        let options = if core.is_some() { &raw const options } else { ptr::null() };
        // SAFETY: the object passed `KernelObject::parse`; the other pointers are to locals.
        unsafe { call!(api, aclrtBinaryLoadFromData(data, len, options, &mut handle)) }?;
        return Ok(handle);
    }
    // SAFETY: as above. The descriptor is only needed while loading.
    unsafe {
        let descriptor = api.aclrtCreateBinary(data, len)?;
        if descriptor.is_null() {
            return Err(Error::new(ErrorKind::OutOfMemory, "aclrtCreateBinary failed"));
        }
        let loaded = call!(api, aclrtBinaryLoad(descriptor, &mut handle));
        let _ = api.aclrtDestroyBinary(descriptor);
        loaded.map(|()| handle)
    }
}
