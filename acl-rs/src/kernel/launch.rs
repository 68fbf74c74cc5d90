//! Packs a kernel's arguments and queues it.

use std::fmt::Display;
use std::mem::MaybeUninit;
use std::{ptr, slice};

use acl_sys::formats::kernel::{ADDRESS_BYTES, ArgumentShape};

use super::{Arguments, Kernel};
use crate::error::call;
use crate::memory::Access;
use crate::{DeviceSource, Error, Result, Stream};

/// CANN silently keeps only the low 16 bits of a larger count.
const MAX_BLOCKS: u32 = 65_535;

impl Stream<'_> {
    /// Queues `blocks` blocks of a kernel, after the earlier work on any stream that uses its buffers.
    ///
    /// The arguments are a tuple of [`Argument`](super::Argument)s, and are copied before the call
    /// returns. Give literals their type, as in `2.0f32`: a bare `2.0` is an `f64`. The hidden
    /// arguments that CANN's own launch stubs add are added here too.
    ///
    /// # Safety
    ///
    /// Nothing can check what machine code does. The caller promises that the kernel
    ///
    /// - takes these arguments, in this order;
    /// - touches no memory but the buffers passed, within their bounds, and its module's variables;
    /// - writes only those buffers that are passed mutably.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if `blocks` is not in `1..=65535`, or if
    /// the arguments differ from the sizes that the compiler recorded. A fault in the kernel comes
    /// from the next call that waits for it.
    ///
    /// # Example
    ///
    /// ```
    /// # use ascend_sim_backend::twin::{Launch, Ptr, StandInKernel, StandInObject};
    /// # let saxpy = StandInKernel::new("saxpy").twin(|launch: &Launch, x: Ptr<f32>, y: Ptr<f32>, alpha: f32, n: u32| {
    /// #     let (x, mut y) = (launch.read(x, n)?, launch.update(y, n)?);
    /// #     y.iter_mut().zip(x.iter()).for_each(|(y, x)| *y += alpha * x);
    /// #     Ok(())
    /// # });
    /// # let object = StandInObject::new().kernel(saxpy).build();
    /// # let device = acl_rs::Device::open(0)?;
    /// # let context = device.create_context()?;
    /// let saxpy = context.load_module(&object)?.kernel("saxpy")?;
    /// let stream = context.create_stream()?;
    /// let x = stream.upload(&[1.0f32, 2.0, 3.0])?;
    /// let mut y = stream.upload(&[10.0f32; 3])?;
    ///
    /// // SAFETY: saxpy(const float *x, float *y, float alpha, uint32_t n) touches n elements of each.
    /// unsafe { stream.launch(&saxpy, 1, (&x, &mut y, 2.0f32, 3u32)) }?;
    /// assert_eq!(stream.download(&y)?, [12.0, 14.0, 16.0]);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[inline]
    #[doc(alias("aclrtLaunchKernel", "aclrtLaunchKernelV2", "aclrtLaunchKernelWithHostArgs"))]
    #[doc(alias("aclrtLaunchKernelWithConfig", "aclrtLaunchKernelWithArgsArray"))]
    #[doc(alias("aclrtGetHardwareSyncAddr", "rtGetC2cCtrlAddr"))]
    pub unsafe fn launch<Kinds>(
        &self,
        kernel: &Kernel<'_>,
        blocks: u32,
        arguments: impl Arguments<Kinds>,
    ) -> Result<()> {
        if !(1..=MAX_BLOCKS).contains(&blocks) {
            return Err(refused(
                kernel,
                &format_args!("it needs 1 to {MAX_BLOCKS} blocks, not {blocks}"),
            ));
        }
        arguments.launch(Launcher { stream: self, kernel, blocks })
    }
}

/// A launch that lacks only its arguments. Only the `unsafe` call above makes one.
#[derive(Clone, Copy)]
pub struct Launcher<'a, 'context> {
    stream: &'a Stream<'context>,
    kernel: &'a Kernel<'a>,
    blocks: u32,
}

impl<'a> Launcher<'a, '_> {
    #[inline(always)]
    pub(super) fn module_access(self) -> Access<'a> {
        self.kernel.module().launch_access()
    }

    /// `Room` is as large as the block usually gets.
    ///
    /// Inlined into each tuple, so that sizes and counts are constants.
    #[inline(always)]
    pub(super) fn launch<Room, const N: usize, const M: usize>(
        self,
        values: [&[u8]; N],
        shapes: [ArgumentShape; N],
        accesses: [Access<'_>; M],
    ) -> Result<()> {
        let Self { kernel, .. } = self;
        let mut offsets = [0; N];
        let end = kernel
            .signature
            .place(&shapes, &mut offsets)
            .map_err(|error| refused(kernel, &error))?;

        let (mut room, mut spilled) = (MaybeUninit::<Room>::zeroed(), Vec::new());
        // SAFETY: `zeroed` has set every byte of a `MaybeUninit`, which may hold any bytes.
        let room =
            unsafe { slice::from_raw_parts_mut(room.as_mut_ptr().cast::<u8>(), size_of::<Room>()) };
        let block = room
            .get_mut(..end + ADDRESS_BYTES)
            .unwrap_or_else(|| spill(&mut spilled, end + ADDRESS_BYTES));
        // The first parameter overwrites this if the kernel takes no synchronisation address.
        block[..ADDRESS_BYTES].copy_from_slice(&kernel.sync_address.to_ne_bytes());
        for (value, offset) in values.into_iter().zip(offsets) {
            block[offset..][..value.len()].copy_from_slice(value);
        }
        block[end..].copy_from_slice(&kernel.module().0.overflow_address.to_ne_bytes());

        match kernel.takes_host_arguments {
            true => self.with_host_arguments(block, &accesses),
            false => self.with_device_arguments(block, &accesses),
        }
    }

    #[inline(always)]
    fn with_host_arguments(self, block: &mut [u8], accesses: &[Access<'_>]) -> Result<()> {
        let (function, data, len) = (self.kernel.as_raw(), block.as_mut_ptr().cast(), block.len());
        self.stream.submit_inline(accesses, false, |api, stream| {
            // SAFETY: the call copies the block; `Stream::launch`'s caller vouches for the kernel.
            unsafe {
                call!(
                    api,
                    aclrtLaunchKernelWithHostArgs(
                        function,
                        self.blocks,
                        stream,
                        ptr::null_mut(),
                        data,
                        len,
                        ptr::null_mut(),
                        0
                    )
                )
            }
        })
    }

    /// Before CANN 8.5 the kernel reads its arguments from device memory when it runs. With a
    /// recycled block's old ones, it would write memory that is no longer its own.
    #[inline(never)]
    fn with_device_arguments(self, block: &[u8], accesses: &[Access<'_>]) -> Result<()> {
        let on_device = self.stream.upload_now(block)?;
        let arguments = on_device.read_access();
        self.stream.submit(&[accesses, &[arguments]].concat(), |api, stream| {
            // SAFETY: the pool keeps the block until the launch has ended; the kernel is vouched for.
            unsafe {
                call!(
                    api,
                    aclrtLaunchKernel(
                        self.kernel.as_raw(),
                        self.blocks,
                        arguments.address(),
                        block.len(),
                        stream
                    )
                )
            }
        })
    }
}

/// For recorded offsets that leave unusual gaps.
#[cold]
fn spill(heap: &mut Vec<u8>, len: usize) -> &mut [u8] {
    heap.resize(len, 0);
    heap
}

#[cold]
fn refused(kernel: &Kernel<'_>, why: &dyn Display) -> Error {
    Error::invalid(format!("cannot launch kernel `{}`: {why}", kernel.name()))
}
