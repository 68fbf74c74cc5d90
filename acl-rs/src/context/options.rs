//! Contexts on a chosen scheduler or die.
//!
//! CANN keeps both choices per thread. Here they belong to the context: each call makes them, and
//! undoes them when it returns.

use acl_sys::Api;

use super::Context;
use crate::Device;
use crate::binding::RawContext;
use crate::c_enum::c_enum;
use crate::error::{Result, call, query};

c_enum! {
    /// A task scheduler. A chip that has only one, as the 310P and 910B do, ignores the choice.
    #[derive(Default)]
    pub enum Scheduler: aclrtTsId {
        /// The scheduler of the AI cores.
        #[default]
        AiCore = ACL_TS_ID_AICORE,
        /// The scheduler of the vector cores.
        VectorCore = ACL_TS_ID_AIVECTOR,
    }
}

/// Where on its device a context works. See [`Device::create_context_with`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ContextOptions {
    scheduler: Scheduler,
    die: Option<i32>,
}

impl ContextOptions {
    /// Chooses the task scheduler.
    #[must_use]
    #[doc(alias("aclrtSetTsDevice", "rtSetTSDevice"))]
    pub fn scheduler(self, scheduler: Scheduler) -> Self {
        Self { scheduler, ..self }
    }

    /// Chooses the die, on a device that was opened in [`MultiDie`](crate::hardware::OpenMode::MultiDie) mode.
    #[must_use]
    #[doc(alias = "rtSetDie")]
    pub fn die(self, die: u8) -> Self {
        Self { die: Some(die.into()), ..self }
    }

    /// Makes the choices on this thread, and notes in `undo` how to take them back.
    #[cold]
    pub(crate) fn apply(&self, api: &Api, undo: &mut Option<Self>) -> Result<()> {
        // CANN cannot be asked for the scheduler, so the default comes back.
        *undo = Some(Self {
            scheduler: Scheduler::AiCore,
            die: self.die.map(|_| current_die(api)).transpose()?,
        });
        self.set(api)
    }

    #[cold]
    pub(crate) fn set(&self, api: &Api) -> Result<()> {
        // SAFETY: the calls take no pointer.
        unsafe {
            call!(api, aclrtSetTsDevice(self.scheduler.as_raw()))?;
            self.die.map_or(Ok(()), |die| call!(api, rtSetDie(die)))
        }
    }
}

fn current_die(api: &Api) -> Result<i32> {
    // SAFETY: the output is a valid place.
    query(|die| unsafe { call!(api, rtGetDie(die)) })
}

impl Device {
    /// Creates a context on a chosen scheduler or die. It keeps them on whichever thread it is used.
    ///
    /// ```
    /// use acl_rs::hardware::{ContextOptions, Scheduler};
    ///
    /// let device = acl_rs::Device::open(0)?;
    /// let context = device.create_context_with(ContextOptions::default().scheduler(Scheduler::VectorCore))?;
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    pub fn create_context_with(&self, options: ContextOptions) -> Result<Context<'_>> {
        let options = Some(options);
        let entered = RawContext { options, ..self.anchor }.enter()?;
        let raw = RawContext::create(entered.api, self.ordinal())?;
        Ok(Context::new(RawContext { options, ..raw }, self.ordinal(), true))
    }
}

impl Context<'_> {
    /// The die that this context's calls go to. CANN has no dies after 8.1.
    #[doc(alias = "rtGetDie")]
    pub fn die(&self) -> Result<u8> {
        current_die(self.core().enter()?.api).map(|die| die as u8)
    }
}
