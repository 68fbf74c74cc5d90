//! What ranks need to find each other.

use std::fmt;

use acl_sys::{HCCL_ROOT_INFO_BYTES, HcclRootInfo};

use super::status::hccl;
use crate::Context;
use crate::error::{Error, Result};

/// The address at which the ranks of one group meet. It serves for one group only.
///
/// One rank makes it, and the program carries its bytes to the others: in a file, over a socket,
/// through MPI. They are HCCL's own bytes, so ranks written in C can take part.
///
/// ```
/// use acl_rs::{Communicator, Context, Result, RootInfo};
///
/// fn run(rank: u32, bytes: &[u8]) -> Result<()> {
///     let context = Context::shared(rank)?;
///     let communicator = Communicator::join(context, &RootInfo::from_bytes(bytes)?, rank, 2)?;
///     let stream = context.create_stream()?;
///     communicator.barrier(&stream)?;
///     stream.synchronize()
/// }
///
/// let root = RootInfo::new(Context::shared(0)?)?;
/// let bytes = root.as_bytes().to_vec();
/// let other = std::thread::spawn(move || run(1, &bytes));
/// run(0, root.as_bytes())?;
/// other.join().unwrap()?;
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
#[doc(alias = "HcclRootInfo")]
pub struct RootInfo(Box<[u8; Self::BYTES]>);

impl RootInfo {
    /// The length of [`as_bytes`](Self::as_bytes).
    pub const BYTES: usize = HCCL_ROOT_INFO_BYTES as usize;

    /// Starts listening for the ranks of a new group. This process must join it, on the same device.
    #[doc(alias = "HcclGetRootInfo")]
    pub fn new(context: &Context<'_>) -> Result<Self> {
        let entered = context.core().enter()?;
        let mut raw = HcclRootInfo::default();
        // SAFETY: the output is a valid place.
        unsafe { hccl!(entered.api, HcclGetRootInfo(&mut raw)) }?;
        Ok(Self(Box::new(bytemuck::cast(raw.internal))))
    }

    /// Takes back what [`as_bytes`](Self::as_bytes) gave.
    ///
    /// # Errors
    /// There are not [`BYTES`](Self::BYTES) of them, or they are all zero.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let bytes = <[u8; Self::BYTES]>::try_from(bytes).map_err(|_| {
            Error::invalid(format_args!(
                "root info has {} bytes, and this has {}: carry it whole, and as binary data",
                Self::BYTES,
                bytes.len()
            ))
        })?;
        if bytes.iter().all(|byte| *byte == 0) {
            return Err(Error::invalid(
                "the root info is all zeros: it was read before it was written",
            ));
        }
        Ok(Self(Box::new(bytes)))
    }

    /// The bytes to carry to the other ranks.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_slice()
    }

    pub(super) fn to_raw(&self) -> HcclRootInfo {
        HcclRootInfo { internal: bytemuck::cast(*self.0) }
    }
}

impl fmt::Debug for RootInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RootInfo").finish_non_exhaustive()
    }
}
