//! What holds for the whole process: the chip's name, the runtime's version, limits and last errors.
//!
//! ```
//! use acl_rs::platform::{self, RunMode};
//!
//! println!("{} through ACL {}", platform::soc_name()?, platform::version()?);
//! assert_eq!(platform::run_mode()?, RunMode::Host);
//! # Ok::<(), acl_rs::Error>(())
//! ```

use std::ffi::CStr;
use std::fmt;
use std::time::Duration;

use acl_sys::{Function, rtLimitType_t};

use crate::c_enum::{c_enum, known};
use crate::error::{Error, ErrorKind, Result, call, query};
pub use crate::last_error::{peek_last_error, take_last_error};
use crate::runtime::api;
use crate::text::c_string;
use crate::{Device, Priority};

c_enum! {
    /// Where this process runs.
    pub enum RunMode: aclrtRunMode {
        /// On a host that has the device on its PCIe bus.
        Host = ACL_HOST,
        /// On the chip's own CPUs.
        Device = ACL_DEVICE,
    }
}

/// Where this process runs.
#[doc(alias("aclrtGetRunMode", "rtGetRunMode"))]
pub fn run_mode() -> Result<RunMode> {
    let (api, mut mode) = (api()?, RunMode::Host.as_raw());
    // SAFETY: the output is a valid place.
    unsafe { call!(api, aclrtGetRunMode(&mut mode)) }?;
    known(RunMode::from_raw(mode), mode)
}

/// The version of the ACL interface, which is not that of the CANN release: 9.1 has 1.17.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The first number.
    pub major: u32,
    /// The second.
    pub minor: u32,
    /// The third.
    pub patch: u32,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// The version of the ACL interface.
#[doc(alias = "aclrtGetVersion")]
pub fn version() -> Result<Version> {
    let (api, mut major, mut minor, mut patch) = (api()?, 0, 0, 0);
    // SAFETY: the outputs are valid places.
    unsafe { call!(api, aclrtGetVersion(&mut major, &mut minor, &mut patch)) }?;
    let [major, minor, patch] = [major, minor, patch].map(i32::unsigned_abs);
    Ok(Version { major, minor, patch })
}

/// The chip's name, such as `Ascend910B3`, or the one that [`set_soc_name`] chose.
#[doc(alias("aclrtGetSocName", "rtGetSocVersion"))]
pub fn soc_name() -> Result<String> {
    let (api, mut name) = (api()?, [0u8; 128]);
    // `aclrtGetSocName` would keep giving the first name that it saw.
    // SAFETY: the buffer is longer than the stated size.
    unsafe { call!(api, rtGetSocVersion(name.as_mut_ptr().cast(), name.len() as u32 - 1)) }?;
    Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
}

/// Names the chip to compile for, in a process that opens no device.
///
/// # Errors
/// CANN knows no such chip, or a device of another kind has been opened.
#[doc(alias = "rtSetSocVersion")]
pub fn set_soc_name(name: &str) -> Result<()> {
    let (api, name) = (api()?, c_string(name.trim())?);
    // SAFETY: CANN copies the string.
    unsafe { call!(api, rtSetSocVersion(name.as_ptr())) }
}

/// This process's id as the driver knows it. In a container it differs from `std::process::id`.
#[doc(alias("aclrtDeviceGetBareTgid", "rtDeviceGetBareTgid"))]
pub fn driver_process_id() -> Result<u32> {
    let api = api()?;
    // SAFETY: the output is a valid place.
    query(|id| unsafe { call!(api, aclrtDeviceGetBareTgid(id)) }).map(i32::unsigned_abs)
}

/// The stream priorities that the runtime has, from the most urgent to the least.
#[doc(alias("rtDeviceGetStreamPriorityRange", "aclrtDeviceGetStreamPriorityRange"))]
pub fn stream_priorities() -> Result<Vec<Priority>> {
    let (api, mut least, mut greatest) = (api()?, 0, 0);
    // SAFETY: the outputs are valid places.
    unsafe { call!(api, rtDeviceGetStreamPriorityRange(&mut least, &mut greatest)) }?;
    (greatest..=least).map(|level| Priority::new(level as u32)).collect()
}

/// Makes the runtime poll for finished tasks instead of sleeping. Only the oldest releases can;
/// today's have [`StreamFlags::FAST_SYNC`](crate::StreamFlags::FAST_SYNC).
#[doc(alias = "rtSetPollingMode")]
pub fn use_polling() -> Result<()> {
    let api = api()?;
    // SAFETY: the call takes no argument.
    unsafe { call!(api, rtSetPollingMode()) }
}

c_enum! {
    /// A size in bytes that CANN 9.1 and later set aside on each device when they open it.
    pub enum Limit: aclrtDeviceLimit {
        /// A kernel's stack on each core. It is at least 32 KiB, and grows in steps of 16 KiB.
        KernelStack = ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE,
        /// Each core's buffer for a kernel's `printf`: 1 KiB to 64 MiB.
        PrintBuffer = ACL_RT_DEV_LIMIT_SIMD_PRINTF_FIFO_SIZE_PER_CORE,
        /// A SIMT thread's stack, on chips that have such threads.
        SimtStack = ACL_RT_DEV_LIMIT_SIMT_STACK_SIZE,
        /// A SIMT warp's stack for divergent branches.
        SimtDivergenceStack = ACL_RT_DEV_LIMIT_SIMT_DVG_WARP_STACK_SIZE,
        /// The buffer for a SIMT kernel's `printf`.
        SimtPrintBuffer = ACL_RT_DEV_LIMIT_SIMT_PRINTF_FIFO_SIZE,
    }
}

impl Limit {
    /// The size now.
    #[doc(alias = "aclrtDeviceGetLimit")]
    pub fn get(self) -> Result<usize> {
        let api = api()?;
        // SAFETY: the output is a valid place.
        query(|bytes| unsafe { call!(api, aclrtDeviceGetLimit(self.as_raw(), bytes)) })
    }

    /// Sets the size, rounded up, for the devices that are opened afterwards.
    ///
    /// ```
    /// use acl_rs::platform::Limit;
    ///
    /// if Limit::KernelStack.set(40_000).is_ok() {
    ///     assert_eq!(Limit::KernelStack.get()?, 48 << 10);
    /// }
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias("aclrtDeviceSetLimit", "rtDeviceSetLimit"))]
    pub fn set(self, bytes: usize) -> Result<()> {
        let api = api()?;
        // CANN's rounding would wrap.
        if bytes > i32::MAX as usize {
            return Err(Error::invalid(format_args!("a limit of {bytes} bytes is past 2 GiB")));
        }
        // SAFETY: the call takes no pointer.
        unsafe { call!(api, aclrtDeviceSetLimit(self.as_raw(), bytes)) }
    }
}

impl Device {
    /// Sets how long the device idles before it saves power.
    ///
    /// # Errors
    /// [`ErrorKind::Unsupported`] on CANN 8.1 and later, which would accept the call and ignore it.
    #[doc(alias = "rtDeviceSetLimit")]
    pub fn set_low_power_timeout(&self, timeout: Duration) -> Result<()> {
        let entered = self.enter()?;
        if entered.api.has(Function::aclrtGetLastError) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "the low-power timeout is unsupported in this CANN release",
            ));
        }
        let (limit, millis) = (
            rtLimitType_t::RT_LIMIT_TYPE_LOW_POWER_TIMEOUT,
            timeout.as_millis().try_into().unwrap_or(u32::MAX),
        );
        // SAFETY: the call takes no pointer.
        unsafe { call!(entered.api, rtDeviceSetLimit(self.ordinal() as i32, limit, millis)) }
    }
}
