//! Making and filling device buffers.

use bytemuck::Pod;

use super::Stream;
use super::copy::{TO_DEVICE, copy_now};
use crate::error::{Result, call};
use crate::memory::{Access, DeviceBuffer, DeviceTarget, Source, User};
use crate::runtime;
use crate::sync::Handle;

impl<'context> Stream<'context> {
    /// Allocates `len` elements, and queues their zeroing.
    ///
    /// To skip that for a buffer that is about to be overwritten whole, make it with
    /// [`upload`](Self::upload), [`duplicate`](Self::duplicate) or [`filled`](Self::filled).
    #[inline]
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<'context, T>> {
        self.written(len, |buffer| self.zero(buffer))
    }

    /// Allocates `len` copies of `value`.
    pub fn filled<T: Pod>(&self, len: usize, value: T) -> Result<DeviceBuffer<'context, T>> {
        self.written(len, |buffer| self.fill(buffer, value))
    }

    /// Allocates a copy of `data`, which is free to change as soon as this returns.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<DeviceBuffer<'context, T>> {
        self.duplicate(data)
    }

    /// Like [`upload`](Self::upload), for data that work must not run without: a stream goes on
    /// after a queued copy has failed, but a blocking one fails here.
    pub(crate) fn upload_now(&self, data: &[u8]) -> Result<DeviceBuffer<'context, u8>> {
        runtime::check_callable()?;
        let mut buffer = DeviceBuffer::pooled(self.core, data.len(), User::Host)?;
        buffer.overwrite(|_, _| ())?;
        let source = Access {
            address: Handle(data.as_ptr().cast_mut().cast()),
            bytes: data.len(),
            ..Access::NOTHING
        };
        // SAFETY: `overwrite` has waited for the block's earlier work.
        unsafe { copy_now(self.core, source, buffer.write_access(), TO_DEVICE) }?;
        Ok(buffer)
    }

    /// Allocates a copy of anything that [`copy`](Self::copy) can read.
    pub fn duplicate<T: Pod>(
        &self,
        source: &(impl Source<T> + ?Sized),
    ) -> Result<DeviceBuffer<'context, T>> {
        self.written(source.input().len(), |buffer| self.copy(source, buffer))
    }

    /// Allocates `len` elements without writing them, for a kernel that will.
    ///
    /// # Safety
    /// Every element is written before it is read. Until then it holds other buffers' old data.
    #[inline]
    pub unsafe fn uninit<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<'context, T>> {
        runtime::check_callable()?;
        let mut buffer = DeviceBuffer::pooled(self.core, len, User::Stream(self.lane))?;
        if let Some(recorder) = self.recorder() {
            // Recorded work has not run, yet the buffer can be read before the first replay.
            recorder.parent.zero(&mut buffer)?;
        }
        Ok(buffer)
    }

    #[inline]
    fn written<T: Pod>(
        &self,
        len: usize,
        write_all: impl FnOnce(&mut DeviceBuffer<'context, T>) -> Result<()>,
    ) -> Result<DeviceBuffer<'context, T>> {
        // SAFETY: the buffer is returned only once it is written.
        let mut buffer = unsafe { self.uninit(len) }?;
        write_all(&mut buffer)?;
        Ok(buffer)
    }

    /// Queues the zeroing of a buffer or view.
    #[inline]
    pub fn zero<T: Pod>(&self, target: &mut (impl DeviceTarget<T> + ?Sized)) -> Result<()> {
        self.set_bytes(target.write_access(), 0)
    }

    /// Queues the setting of every element of a buffer or view to `value`.
    #[doc(alias("aclrtMemset", "aclrtMemsetAsync"))]
    pub fn fill<T: Pod>(
        &self,
        target: &mut (impl DeviceTarget<T> + ?Sized),
        value: T,
    ) -> Result<()> {
        match bytemuck::bytes_of(&value) {
            [] => Ok(()),
            [first, rest @ ..] if rest.iter().all(|byte| byte == first) => {
                self.set_bytes(target.write_access(), *first)
            }
            pattern => self.repeat(pattern, target.write_access()),
        }
    }

    #[inline]
    fn set_bytes(&self, target: Access<'_>, byte: u8) -> Result<()> {
        let Access { address, bytes, .. } = target;
        if bytes == 0 {
            return Ok(());
        }
        self.submit_inline(&[target], false, |api, stream| {
            // SAFETY: the range is device memory that `submit` keeps for this work.
            let queued = unsafe {
                call!(api, aclrtMemsetAsync(address.0, bytes, byte.into(), bytes, stream))
            };
            queued.map_err(|error| self.core.fail(error))
        })
    }
}
