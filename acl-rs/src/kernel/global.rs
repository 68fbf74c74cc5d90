//! A module's device variables.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::{fmt, ptr};

use acl_sys::Function;
use bytemuck::Pod;

use super::Module;
use super::module::not_found;
use crate::error::call;
use crate::text::c_string;
use crate::{DeviceView, DeviceViewMut, Error, Result};

/// An exported device variable of a [`Module`], as an array of `T`. It keeps its module loaded.
///
/// Copies to and from it are ordered with the launches of all the module's kernels. A call that would
/// write its bytes through one handle and use them through another is an error.
///
/// ```
/// # use ascend_sim_backend::twin::{StandInKernel, StandInObject};
/// # let object = StandInObject::new().kernel(StandInKernel::new("blur")).global("weights", &[0.0f32; 3]).build();
/// # let device = acl_rs::Device::open(0)?;
/// # let context = device.create_context()?;
/// # let stream = context.create_stream()?;
/// let mut weights = context.load_module(&object)?.global::<f32>("weights")?;
/// stream.copy(&[0.25, 0.5, 0.25], &mut weights.view_mut())?;
/// assert_eq!(stream.download(&weights.view())?, [0.25, 0.5, 0.25]);
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[derive(Clone)]
pub struct Global<'context, T> {
    pub(super) module: Module<'context>,
    pub(super) name: String,
    pub(super) address: usize,
    len: usize,
    element: PhantomData<T>,
}

impl<'context> Module<'context> {
    /// The variable with one of the [`global_names`](Self::global_names).
    ///
    /// # Errors
    ///
    /// If its size or alignment does not suit `T`. [`Unsupported`](crate::ErrorKind::Unsupported) before CANN 9.1.
    #[doc(alias("rtBinaryGetGlobal", "aclrtBinaryGetGlobal"))]
    pub fn global<T: Pod>(&self, name: &str) -> Result<Global<'context, T>> {
        let known = self
            .0
            .object
            .global(name)
            .ok_or_else(|| not_found("variable", name, self.global_names()))?;
        let (entered, symbol) = (self.core().enter()?, c_string(name)?);
        let (api, mut address, mut size) = (entered.api, ptr::null_mut::<c_void>(), 0);
        // SAFETY: the module is loaded; the pointers are to locals.
        unsafe {
            match api.has(Function::rtBinaryGetGlobal) && !api.has(Function::aclrtBinaryGetGlobal) {
                true => call!(
                    api,
                    rtBinaryGetGlobal(self.as_raw(), symbol.as_ptr(), &mut address, &mut size)
                ),
                false => call!(
                    api,
                    aclrtBinaryGetGlobal(self.as_raw(), symbol.as_ptr(), &mut address, &mut size)
                ),
            }
        }?;
        if size != known.range.len() {
            return Err(Error::invalid(format!(
                "the module defines variable `{name}` more than once"
            )));
        }
        if size.checked_rem(size_of::<T>()) != Some(0) || !address.cast::<T>().is_aligned() {
            let element = std::any::type_name::<T>();
            return Err(Error::invalid(format!(
                "variable `{name}`, {size} bytes at {address:p}, is no array of {element}"
            )));
        }
        Ok(Global {
            module: self.clone(),
            name: name.to_owned(),
            address: address as usize,
            len: size / size_of::<T>(),
            element: PhantomData,
        })
    }
}

impl<T: Pod> Global<'_, T> {
    /// A view to read it through.
    pub fn view(&self) -> DeviceView<'_, T> {
        // SAFETY: the module owns these elements, and its stamps order every use of them.
        unsafe { DeviceView::from_held(&self.module.0.held, self.address as *mut T, self.len) }
    }

    /// A view to write it through.
    pub fn view_mut(&mut self) -> DeviceViewMut<'_, T> {
        DeviceViewMut::new(self.view())
    }
}

impl<T> fmt::Debug for Global<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Global").field("name", &self.name).field("len", &self.len).finish()
    }
}
