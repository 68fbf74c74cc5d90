//! An open NPU.

use std::fmt;

use crate::binding::{Entered, RawContext};
use crate::error::{ErrorKind, Result, call};
use crate::hardware::Reference;
use crate::{Context, runtime};

/// An open NPU. It stays open for as long as this value or one of its contexts lives.
///
/// ```
/// let device = acl_rs::Device::open(0)?;
/// let context = device.create_context()?;
/// # Ok::<(), acl_rs::Error>(())
/// ```
pub struct Device {
    ordinal: u32,
    /// Holds the device open. CANN's default context would too, but it is shared with other
    /// libraries: we could not tell whether it is current for their sake, and a reset hurts them.
    pub(crate) anchor: RawContext,
    /// Dropped after the anchor is destroyed.
    pub(crate) reference: Option<Reference>,
}

impl Device {
    /// The number of devices that this process can see.
    #[doc(alias = "aclrtGetDeviceCount", alias = "rtGetDeviceCount")]
    pub fn count() -> Result<u32> {
        let api = runtime::api()?;
        let mut count = 0;
        // SAFETY: the output is a valid place.
        unsafe { call!(api, aclrtGetDeviceCount(&mut count)) }?;
        Ok(count)
    }

    /// Opens a device, initialising ACL on first use. Dropping the value closes it.
    ///
    /// Ordinals count from 0 among the devices that `ASCEND_RT_VISIBLE_DEVICES` lets through.
    #[doc(alias("aclInit", "aclrtSetDevice", "rtSetDevice", "rtSetDeviceEx"))]
    #[doc(alias("aclrtResetDevice", "rtDeviceReset", "rtDeviceResetEx"))]
    pub fn open(ordinal: u32) -> Result<Self> {
        match RawContext::create(runtime::api()?, ordinal) {
            Ok(anchor) => Ok(Self { ordinal, anchor, reference: None }),
            // The count says more: it fails for a bad list of visible devices.
            Err(error) if error.kind() == ErrorKind::NoDevice => {
                Err(error
                    .context(format_args!("cannot open device {ordinal} of {}", Self::count()?)))
            }
            Err(error) => Err(error),
        }
    }

    /// The number that this device was opened by.
    #[doc(alias = "aclrtGetDevice", alias = "rtGetDevice")]
    pub fn ordinal(&self) -> u32 {
        self.ordinal
    }

    /// Creates a context, which owns streams and memory and fails as a unit.
    #[doc(alias = "aclrtCreateContext")]
    pub fn create_context(&self) -> Result<Context<'_>> {
        Context::create(self.anchor.api, self.ordinal)
    }

    pub(crate) fn enter(&self) -> Result<Entered> {
        self.anchor.enter()
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        let anchor = self.anchor;
        // SAFETY: no work is ever queued in the anchor. A forgotten context holds the device by itself.
        runtime::destroy(move || drop(unsafe { anchor.destroy() }));
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("ordinal", &self.ordinal).finish()
    }
}
