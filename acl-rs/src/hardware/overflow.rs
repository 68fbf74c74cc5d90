//! What float arithmetic does when a result is too large.

use acl_sys::rtFloatOverflowMode_t;

use crate::c_enum::{c_enum, known};
use crate::error::{Result, call};
use crate::{Device, Stream, runtime};

c_enum! {
    /// What an `f16` result beyond ±65504 becomes.
    pub enum OverflowMode: aclrtFloatOverflowMode {
        /// The largest finite value. The 310P has no other mode.
        Saturate = ACL_RT_OVERFLOW_MODE_SATURATION,
        /// Infinity, as in IEEE 754. The default on the 910B.
        Infinity = ACL_RT_OVERFLOW_MODE_INFNAN,
    }
}

impl OverflowMode {
    /// The mode that was last set on any device, or else the chip's default.
    #[doc(alias("aclrtGetDeviceSatMode", "rtGetDeviceSatMode"))]
    pub fn of_process() -> Result<Self> {
        let (api, mut mode) = (runtime::api()?, Self::Saturate.as_raw());
        // SAFETY: the output is a valid place.
        unsafe { call!(api, aclrtGetDeviceSatMode(&mut mode)) }?;
        known(Self::from_raw(mode), mode)
    }
}

impl Device {
    /// Sets the mode of the streams that are created on this device from now on.
    ///
    /// ```
    /// use acl_rs::hardware::OverflowMode;
    ///
    /// let device = acl_rs::Device::open(0)?;
    /// device.set_overflow_mode(OverflowMode::Saturate)?;
    /// let context = device.create_context()?;
    /// assert_eq!(context.create_stream()?.overflow_mode()?, OverflowMode::Saturate);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias("aclrtSetDeviceSatMode", "rtSetDeviceSatMode"))]
    pub fn set_overflow_mode(&self, mode: OverflowMode) -> Result<()> {
        let entered = self.enter()?;
        // SAFETY: the call takes no pointer.
        unsafe { call!(entered.api, aclrtSetDeviceSatMode(mode.as_raw())) }
    }
}

impl Stream<'_> {
    /// The mode that the device had when this stream was created.
    #[doc(alias = "rtGetDeviceSatModeForStream")]
    pub fn overflow_mode(&self) -> Result<OverflowMode> {
        let (entered, mut mode) =
            (self.core().enter()?, rtFloatOverflowMode_t::RT_OVERFLOW_MODE_UNDEF);
        // SAFETY: the stream is alive, and the output is a valid place.
        unsafe { call!(entered.api, rtGetDeviceSatModeForStream(self.as_raw(), &mut mode)) }?;
        known(OverflowMode::from_raw(acl_sys::aclrtFloatOverflowMode(mode.0)), mode)
    }
}
