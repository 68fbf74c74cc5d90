//! One kernel of a module.

use std::{fmt, ptr};

use acl_sys::formats::kernel::{CodeSize, CoreType, KernelInfo, Parameter, Signature};
use acl_sys::{Api, Function, aclrtFuncHandle};

use super::Module;
use super::module::not_found;
use crate::Result;
use crate::error::call;
use crate::text::c_string;

/// A kernel, ready for [`Stream::launch`](crate::Stream::launch). It keeps its module loaded.
///
/// What it tells about itself is read from the object file, so it is there on every CANN release.
///
/// ```
/// # use ascend_sim_backend::twin::{Launch, Ptr, StandInKernel, StandInObject};
/// # let scale = StandInKernel::new("scale").twin(|_: &Launch, _: Ptr<f32>, _: f32| Ok(()));
/// # let object = StandInObject::new().kernel(scale).build();
/// # let device = acl_rs::Device::open(0)?;
/// # let context = device.create_context()?;
/// use acl_rs::{CoreType, Parameter};
///
/// let scale = context.load_module(&object)?.kernel("scale")?;
/// assert_eq!(scale.core_type(), CoreType::Vector);
/// assert_eq!(scale.code_size().vector, 64);
/// assert_eq!(scale.parameters().unwrap()[1], Parameter { offset: 8, size: 4 });
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("aclrtFuncHandle", "rtFuncHandle"))]
pub struct Kernel<'context> {
    module: Module<'context>,
    index: usize,
    handle: usize,
    pub(super) signature: Signature,
    /// The hidden first argument, or 0 if it takes none.
    pub(super) sync_address: u64,
    /// Whether this release can copy the arguments from the host.
    pub(super) takes_host_arguments: bool,
}

impl<'context> Module<'context> {
    /// The kernel with one of the [`kernel_names`](Self::kernel_names).
    #[doc(alias = "aclrtBinaryGetFunction")]
    pub fn kernel(&self, name: &str) -> Result<Kernel<'context>> {
        let index = self.kernel_names().position(|known| known == name);
        self.kernel_at(index.ok_or_else(|| not_found("kernel", name, self.kernel_names()))?)
    }

    /// The kernel with a tiling key: its recorded entry, or else the number that ends its name.
    #[doc(alias = "aclrtBinaryGetFunctionByEntry")]
    pub fn kernel_by_entry(&self, entry: u64) -> Result<Kernel<'context>> {
        let index = self.0.object.kernels.iter().position(|kernel| kernel.entry == Some(entry));
        self.kernel_at(index.ok_or_else(|| {
            not_found("kernel with entry", &entry.to_string(), self.kernel_names())
        })?)
    }

    fn kernel_at(&self, index: usize) -> Result<Kernel<'context>> {
        let info = &self.0.object.kernels[index];
        let (entered, name, mut handle) =
            (self.core().enter()?, c_string(&info.name)?, ptr::null_mut());
        // SAFETY: the module is loaded; the pointers are to locals.
        unsafe {
            call!(entered.api, aclrtBinaryGetFunction(self.as_raw(), name.as_ptr(), &mut handle))
        }?;
        let signature = info.signature(&self.0.soc_name);
        Ok(Kernel {
            module: self.clone(),
            index,
            handle: handle as usize,
            sync_address: if signature.has_sync_address() { sync_address(entered.api)? } else { 0 },
            signature,
            takes_host_arguments: entered.api.has(Function::aclrtLaunchKernelWithHostArgs),
        })
    }
}

impl<'context> Kernel<'context> {
    /// Its name in the module.
    pub fn name(&self) -> &str {
        &self.info().name
    }

    /// The module it belongs to.
    #[inline]
    #[doc(alias("rtFunctionGetBinary", "aclrtFunctionGetBinary"))]
    pub fn module(&self) -> &Module<'context> {
        &self.module
    }

    /// The cores it runs on.
    #[doc(alias = "aclrtGetFunctionAttribute")]
    pub fn core_type(&self) -> CoreType {
        self.info().core.unwrap_or(self.module.0.untyped_core)
    }

    /// The size of its machine code.
    #[doc(alias("rtFuncGetSize", "aclrtGetFunctionSize"))]
    pub fn code_size(&self) -> CodeSize {
        self.info().code_size(self.core_type())
    }

    /// The parameters that a launch supplies, if the compiler recorded them, as only recent ones do.
    #[doc(alias("rtFunctionGetParamCount", "rtFunctionGetParamInfo"))]
    #[doc(alias("aclrtFunctionGetParamCount", "aclrtFunctionGetParamInfo"))]
    pub fn parameters(&self) -> Option<&[Parameter]> {
        self.signature.parameters()
    }

    /// The bytes of unified buffer that each block can use dynamically. Only SIMT kernels have any.
    #[doc(alias("rtFunctionGetAvailDynUbufPerBlock", "aclrtFunctionGetAvailDynUbufPerBlock"))]
    pub fn dynamic_buffer_size(&self) -> usize {
        self.info().dynamic_buffer_bytes.unwrap_or(0) as usize
    }

    /// The `aclrtFuncHandle`, valid while this kernel lives.
    #[inline]
    pub fn as_raw(&self) -> aclrtFuncHandle {
        self.handle as _
    }

    fn info(&self) -> &KernelInfo {
        &self.module.0.object.kernels[self.index]
    }
}

impl fmt::Debug for Kernel<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Kernel").field(&self.name()).finish()
    }
}

/// The current device's cross-core synchronisation address.
fn sync_address(api: &Api) -> Result<u64> {
    if api.has(Function::aclrtGetHardwareSyncAddr) {
        let mut address = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        return unsafe { call!(api, aclrtGetHardwareSyncAddr(&mut address)) }
            .map(|()| address as u64);
    }
    let mut address = 0;
    // SAFETY: the pointers are to locals.
    unsafe { call!(api, rtGetC2cCtrlAddr(&mut address, &mut 0)) }.map(|()| address)
}
