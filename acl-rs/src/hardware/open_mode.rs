//! The special ways to open a device.

use acl_sys::{Api, rtDeviceMode};

use crate::binding::preserve;
use crate::c_enum::known;
use crate::error::{Result, call};
use crate::{Device, runtime};

/// How [`Device::open_with`] brings a device up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OpenMode {
    /// Work is not tied to a die. CANN has no die modes after 8.1.
    SingleDie,
    /// Each context works on the die that its [options](super::ContextOptions) name.
    MultiDie,
    /// Without starting the device's service daemon, which AI CPU operators need.
    WithoutDaemon,
}

/// One count on the device's default context, which the special modes come with.
pub(crate) struct Reference {
    api: &'static Api,
    ordinal: i32,
    mode: OpenMode,
}

impl Device {
    /// Opens a device in a special mode. A die mode is fixed until the device closes.
    ///
    /// ```
    /// use acl_rs::Device;
    /// use acl_rs::hardware::OpenMode;
    ///
    /// let device = Device::open_with(0, OpenMode::WithoutDaemon)?;
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias("rtSetDeviceV2", "rtSetDeviceWithoutTsd", "rtDeviceResetWithoutTsd"))]
    pub fn open_with(ordinal: u32, mode: OpenMode) -> Result<Self> {
        let api = runtime::api()?;
        let _entered = preserve(api)?;
        let id = ordinal.try_into().unwrap_or(i32::MAX);
        // SAFETY: the calls take no pointer.
        unsafe {
            match mode {
                OpenMode::SingleDie => {
                    call!(api, rtSetDeviceV2(id, rtDeviceMode::RT_DEVICE_MODE_SINGLE_DIE))
                }
                OpenMode::MultiDie => {
                    call!(api, rtSetDeviceV2(id, rtDeviceMode::RT_DEVICE_MODE_MULTI_DIE))
                }
                OpenMode::WithoutDaemon => call!(api, rtSetDeviceWithoutTsd(id)),
            }
        }?;
        let reference = Reference { api, ordinal: id, mode };
        let mut device = Self::open(ordinal)?;
        device.reference = Some(reference);
        // The default context is current now, and would be taken for another library's.
        // SAFETY: the context is alive.
        unsafe { call!(api, aclrtSetCurrentContext(device.anchor.handle.0)) }?;
        Ok(device)
    }

    /// The die mode that the device was opened in, by anyone.
    #[doc(alias = "rtGetDeviceMode")]
    pub fn die_mode(&self) -> Result<Option<OpenMode>> {
        let (entered, mut mode) = (self.enter()?, rtDeviceMode::RT_DEVICE_MODE_RESERVED);
        // SAFETY: the output is a valid place.
        match unsafe { call!(entered.api, rtGetDeviceMode(&mut mode)) } {
            Err(error) if error.code() == Some(acl_sys::ACL_ERROR_RT_DIE_MODE_NOT_SET.0) => {
                Ok(None)
            }
            asked => asked
                .and_then(|()| {
                    known(
                        [OpenMode::SingleDie, OpenMode::MultiDie].get(mode.0 as usize).copied(),
                        mode,
                    )
                })
                .map(Some),
        }
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        let Self { api, ordinal, mode } = *self;
        runtime::destroy(move || {
            let _entered = preserve(api);
            // SAFETY: this gives back the one count that we took.
            drop(unsafe {
                match mode {
                    OpenMode::WithoutDaemon => call!(api, rtDeviceResetWithoutTsd(ordinal)),
                    _ => call!(api, aclrtResetDevice(ordinal)),
                }
            });
        });
    }
}
