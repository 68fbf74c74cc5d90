//! A range of device memory, wrapped as CANN's model and operator calls want it.

use std::ffi::c_void;
use std::fmt;

use acl_sys::{Api, aclDataBuffer};

use crate::error::{Error, ErrorKind, Result, call};
use crate::sync::Handle;
use crate::{Access, runtime};

/// An address and a size, borrowed from a buffer or view, for C calls that take an `aclDataBuffer`.
///
/// ```
/// use acl_rs::{Context, DataBuffer, DeviceSource};
///
/// let stream = Context::shared(0)?.create_stream()?;
/// let (first, second) = (stream.zeros::<f32>(8)?, stream.zeros::<u8>(3)?);
/// let mut data = DataBuffer::new(first.read_access())?;
/// assert_eq!(data.size(), 32);
/// data.update(second.read_access())?;
/// assert_eq!(data.size(), 3);
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[doc(alias = "aclDataBuffer")]
pub struct DataBuffer<'memory> {
    api: &'static Api,
    raw: Handle,
    access: Access<'memory>,
}

impl<'memory> DataBuffer<'memory> {
    /// Wraps the memory of a `read_access()` or `write_access()`.
    #[doc(alias("aclCreateDataBuffer", "aclDestroyDataBuffer"))]
    pub fn new(access: Access<'memory>) -> Result<Self> {
        let api = runtime::api()?;
        // SAFETY: CANN only stores the two values.
        let raw = unsafe { api.aclCreateDataBuffer(access.address(), access.bytes()) }?;
        if raw.is_null() {
            return Err(Error::new(ErrorKind::OutOfMemory, "aclCreateDataBuffer failed"));
        }
        Ok(Self { api, raw: Handle(raw.cast()), access })
    }

    /// Points the same handle at other memory.
    #[doc(alias = "aclUpdateDataBuffer")]
    pub fn update(&mut self, access: Access<'memory>) -> Result<()> {
        runtime::check_callable()?;
        // SAFETY: the handle is ours, and CANN only stores the two values.
        unsafe {
            call!(self.api, aclUpdateDataBuffer(self.as_raw(), access.address(), access.bytes()))
        }?;
        self.access = access;
        Ok(())
    }

    /// The device address. Null for an empty buffer.
    #[doc(alias = "aclGetDataBufferAddr")]
    pub fn address(&self) -> *mut c_void {
        self.access.address()
    }

    /// The size in bytes.
    #[doc(alias("aclGetDataBufferSizeV2", "aclGetDataBufferSize"))]
    pub fn size(&self) -> usize {
        self.access.bytes()
    }

    /// What to declare to [`Stream::submit_raw`](crate::Stream::submit_raw) for work that uses the handle.
    pub fn access(&self) -> Access<'_> {
        self.access
    }

    /// The CANN handle, valid while this value lives.
    pub fn as_raw(&self) -> *mut aclDataBuffer {
        self.raw.0.cast()
    }
}

impl Drop for DataBuffer<'_> {
    fn drop(&mut self) {
        if !runtime::forked() {
            // SAFETY: the handle is ours. Freeing host data is harmless in a callback.
            drop(unsafe { call!(self.api, aclDestroyDataBuffer(self.as_raw())) });
        }
    }
}

impl fmt::Debug for DataBuffer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DataBuffer").field(&self.access).finish()
    }
}
