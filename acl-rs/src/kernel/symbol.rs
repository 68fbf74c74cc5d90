//! CANN's process-wide tables from host addresses to kernels and device variables.
//!
//! An entry can never be removed. So the key is a `static`, which keeps what it names for good.

use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;

use bytemuck::Pod;

use super::{Global, Kernel};
use crate::error::call;
use crate::sync::lock;
use crate::text::c_string;
use crate::{Error, Result};

/// A `static` under whose address CANN knows a kernel, so that any code in the process can find it.
///
/// It needs CANN 9.1, and a context that lives for good.
///
/// ```
/// # use ascend_sim_backend::twin::{StandInKernel, StandInObject};
/// # let object = StandInObject::new().kernel(StandInKernel::new("add")).build();
/// use acl_rs::{Context, KernelSymbol};
///
/// static ADD: KernelSymbol = KernelSymbol::new();
///
/// ADD.register(&Context::shared(0)?.load_module(&object)?.kernel("add")?)?;
/// assert_eq!(ADD.kernel()?.name(), "add");
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct KernelSymbol(Entry<Kernel<'static>>);

/// A `static` under whose address CANN knows a device variable. See [`KernelSymbol`].
///
/// ```
/// # use ascend_sim_backend::twin::{StandInKernel, StandInObject};
/// # let object = StandInObject::new().kernel(StandInKernel::new("add")).global("bias", &[7u32]).build();
/// use acl_rs::{Context, GlobalSymbol};
///
/// static BIAS: GlobalSymbol<u32> = GlobalSymbol::new();
///
/// let context = Context::shared(0)?;
/// BIAS.register(&context.load_module(&object)?.global("bias")?)?;
/// assert_eq!(context.create_stream()?.download(&BIAS.global()?.view())?, [7]);
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct GlobalSymbol<T>(Entry<Global<'static, T>>);

impl KernelSymbol {
    /// A symbol with nothing registered yet.
    pub const fn new() -> Self {
        Self(Entry(Mutex::new(None)))
    }

    /// Makes it name `kernel`, whose module then stays loaded. A second call is an error.
    #[doc(alias = "rtRegisterFuncSymbol")]
    pub fn register(&'static self, kernel: &Kernel<'static>) -> Result<()> {
        let (module, name) = (kernel.module(), c_string(kernel.name())?);
        self.0.fill(kernel, || {
            let entered = module.core().enter()?;
            // SAFETY: the key is never freed, and from now on it keeps the module loaded.
            unsafe {
                call!(
                    entered.api,
                    rtRegisterFuncSymbol(
                        module.as_raw(),
                        self.as_raw(),
                        name.as_ptr(),
                        ptr::null_mut()
                    )
                )
            }
        })
    }

    /// The kernel that it names.
    #[doc(alias("rtGetFuncBySymbol", "aclrtGetFuncBySymbol"))]
    pub fn kernel(&'static self) -> Result<Kernel<'static>> {
        let kernel = self.0.get()?;
        let (entered, mut handle) = (kernel.module().core().enter()?, ptr::null_mut());
        // SAFETY: the pointer is to a local.
        unsafe { call!(entered.api, rtGetFuncBySymbol(self.as_raw(), &mut handle)) }?;
        agreed(handle == kernel.as_raw()).map(|()| kernel)
    }

    /// The key, for C code to look up.
    pub fn as_raw(&'static self) -> *const c_void {
        ptr::from_ref(self).cast()
    }
}

impl<T: Pod> GlobalSymbol<T> {
    /// A symbol with nothing registered yet.
    pub const fn new() -> Self {
        Self(Entry(Mutex::new(None)))
    }

    /// Makes it name `global`, whose module then stays loaded. A second call is an error.
    #[doc(alias = "rtRegisterVariable")]
    pub fn register(&'static self, global: &Global<'static, T>) -> Result<()> {
        let (name, size) = (c_string(&global.name)?, global.view().len() * size_of::<T>());
        self.0.fill(global, || {
            let entered = global.module.core().enter()?;
            // SAFETY: the key is never freed, and from now on it keeps the module loaded.
            Ok(unsafe {
                entered.api.rtRegisterVariable(
                    global.module.as_raw(),
                    self.as_raw(),
                    name.as_ptr(),
                    size,
                    0,
                    ptr::null_mut(),
                )
            }?)
        })?;
        // The call has no result, so only a lookup shows that it worked.
        self.global().map(drop)
    }

    /// The variable that it names.
    #[doc(alias("rtSymbolLookup", "aclrtGetSymbolAddress", "aclrtGetSymbolSize"))]
    pub fn global(&'static self) -> Result<Global<'static, T>> {
        let global = self.0.get()?;
        let (entered, mut address) = (global.module.core().enter()?, ptr::null_mut());
        // SAFETY: the pointers are to locals.
        unsafe { call!(entered.api, rtSymbolLookup(self.as_raw(), &mut address, &mut 0)) }?;
        agreed(address as usize == global.address).map(|()| global)
    }

    /// The key, for C code to look up.
    pub fn as_raw(&'static self) -> *const c_void {
        ptr::from_ref(self).cast()
    }
}

#[derive(Debug)]
struct Entry<T>(Mutex<Option<T>>);

impl<T> Default for Entry<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Entry<T> {
    /// CANN would accept a second registration, and ignore it.
    fn fill(&self, value: &T, register: impl FnOnce() -> Result<()>) -> Result<()> {
        crate::runtime::api()?;
        let mut entry = lock(&self.0);
        if entry.is_some() {
            return Err(Error::invalid("the symbol is already registered"));
        }
        register().map(|()| *entry = Some(value.clone()))
    }

    fn get(&self) -> Result<T> {
        crate::runtime::api()?;
        lock(&self.0).clone().ok_or_else(|| Error::invalid("the symbol is not registered"))
    }
}

fn agreed(is_same: bool) -> Result<()> {
    is_same.then_some(()).ok_or_else(|| {
        Error::invalid("other code registered something else under the symbol's address first")
    })
}
