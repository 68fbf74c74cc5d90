//! The host's way into pinned memory.

use std::ptr::NonNull;

use bytemuck::Pod;

use super::pool::ALIGNMENT;
use super::{Access, Buffer, HostBuffer, HostView, HostViewMut, Location, User};
use crate::Context;
use crate::context::Core;
use crate::error::{Error, Result};
use crate::order::Mode;
use crate::runtime;
use crate::sync::Deadline;

impl Context<'_> {
    /// Allocates `len` zeroed elements of pinned host memory. `T` may be aligned to at most 64 bytes.
    #[doc(alias("aclrtMallocHost", "aclrtFreeHost"))]
    pub fn host_buffer<T: Pod>(&self, len: usize) -> Result<HostBuffer<'_, T>> {
        runtime::check_callable()?;
        self.core().check()?;
        let mut buffer = HostBuffer::<T>::pooled(self.core(), len, User::Host)?;
        // The first test keeps the answer from depending on the address.
        if align_of::<T>() > ALIGNMENT || !buffer.as_raw().is_aligned() {
            let text = format_args!("pinned memory is not aligned to {} bytes", align_of::<T>());
            return Err(Error::invalid(text));
        }
        buffer.overwrite(|address, len| {
            // SAFETY: `address` is of `len` elements that nothing else uses.
            unsafe { address.write_bytes(0, len) }
        })?;
        Ok(buffer)
    }
}

impl<T: Pod> HostBuffer<'_, T> {
    /// Waits for the copies into this buffer, and gives its contents.
    ///
    /// # Errors
    /// The context has failed, or the contents depend on work that failed.
    pub fn read(&self) -> Result<&[T]> {
        self.view().read()
    }

    /// Waits for the copies into and out of this buffer, and gives its contents to change.
    ///
    /// # Errors
    /// The context has failed, or the contents depend on work that failed.
    pub fn write(&mut self) -> Result<&mut [T]> {
        self.view_mut().into_slice()
    }
}

impl<T: Pod, L: Location> Buffer<'_, T, L> {
    /// For memory fresh from the pool, whose old contents do not matter: `fill` writes all of it.
    pub(crate) fn overwrite(&mut self, fill: impl FnOnce(*mut T, usize)) -> Result<()> {
        let core = self.held.core;
        if let Some(resource) = &self.held.resource {
            if !resource.usage.all(Mode::Write, |stamp| core.is_finished(stamp)) {
                let _entered = core.enter()?;
                resource.usage.try_each(Mode::Write, |stamp| core.finish(stamp))?;
            }
            resource.usage.clear();
            fill(self.as_raw(), self.len());
        }
        Ok(())
    }
}

impl<'a, T: Pod> HostView<'a, T> {
    /// See [`HostBuffer::read`].
    pub fn read(self) -> Result<&'a [T]> {
        self.core.await_host(self.access)?;
        // SAFETY: the elements are initialised and no queued work writes them. Queueing some needs
        // a `&mut`, which the borrow rules out, and graphs take no host buffers.
        Ok(unsafe { self.elements().as_ref() })
    }

    fn elements(self) -> NonNull<[T]> {
        NonNull::slice_from_raw_parts(
            NonNull::new(self.as_raw()).unwrap_or(NonNull::dangling()),
            self.len(),
        )
    }
}

impl<'a, T: Pod> HostViewMut<'a, T> {
    /// See [`HostBuffer::write`].
    pub fn write(&mut self) -> Result<&mut [T]> {
        self.view_mut().into_slice()
    }

    pub(crate) fn into_slice(self) -> Result<&'a mut [T]> {
        let view = self.view();
        view.core.await_host(view.access.with_mode(Mode::Write))?;
        // SAFETY: the elements are initialised, no queued work uses them, and we borrow them alone.
        Ok(unsafe { view.elements().as_mut() })
    }
}

impl Core {
    /// Waits until the host may make `access`: what wrote the memory has succeeded, and if it is
    /// to be changed, what reads it has ended.
    pub(crate) fn await_host(&self, access: Access<'_>) -> Result<()> {
        runtime::check_callable()?;
        if let Some(usage) =
            access.resource.filter(|_| access.bytes > 0).map(|resource| &resource.usage)
        {
            let ready = usage.all(Mode::Read, |stamp| self.is_verified(stamp))
                && usage.all(access.mode, |stamp| self.is_finished(stamp));
            if !ready {
                let _entered = self.enter()?;
                usage.try_each(Mode::Read, |stamp| self.verify(stamp, Deadline::NEVER))?;
                usage.try_each(access.mode, |stamp| self.finish(stamp))?;
            }
        }
        self.check()
    }
}
