//! The owner of streams and memory.

mod core;
mod options;
mod owned;
mod teardown;

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex};

use acl_sys::{Api, aclrtContext};

pub(crate) use self::core::Core;
pub use self::options::{ContextOptions, Scheduler};
pub(crate) use self::owned::{Held, Origin, Resource};
use crate::binding::RawContext;
use crate::error::Result;
use crate::sync::{Deadline, Handle, lock};
use crate::{Device, runtime};

/// Owns streams, events and memory on one device, and fails as a unit.
///
/// Nothing made from a context outlives it, and no context outlives its device. Every call binds
/// the context that it needs, so all of them work from any thread.
///
/// The first fault in queued work fails the context: later calls return an error that cites it. A
/// new context recovers.
///
/// Dropping a context waits for its work, then frees all that it owns. Use [`close`](Self::close)
/// to learn of a failure.
pub struct Context<'device> {
    core: ManuallyDrop<Arc<Core>>,
    owned: bool,
    device: PhantomData<&'device Device>,
}

impl Context<'static> {
    /// A context on device `ordinal` that lives as long as the process, and is the same on every
    /// call until it fails; then it is replaced. Its streams and buffers are `'static`.
    ///
    /// ```
    /// use acl_rs::{Context, DeviceBuffer, Stream};
    ///
    /// struct Server {
    ///     stream: Stream<'static>,
    ///     weights: DeviceBuffer<'static, f32>,
    /// }
    ///
    /// let stream = Context::shared(0)?.create_stream()?;
    /// let server = Server { weights: stream.upload(&[0.5; 4])?, stream };
    /// let worker = std::thread::spawn(move || server.stream.download(&server.weights));
    /// assert_eq!(worker.join().unwrap()?, [0.5; 4]);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    pub fn shared(ordinal: u32) -> Result<&'static Self> {
        static SHARED: Mutex<BTreeMap<u32, &'static Context<'static>>> =
            Mutex::new(BTreeMap::new());
        let api = runtime::api()?;
        let mut shared = lock(&SHARED);
        if let Some(context) = shared.get(&ordinal).filter(|context| context.core.check().is_ok()) {
            return Ok(context);
        }
        // The context holds the device open by itself from here on.
        let _device = Device::open(ordinal)?;
        let context = Box::leak(Box::new(Self::create(api, ordinal)?));
        shared.insert(ordinal, context);
        Ok(context)
    }
}

impl<'device> Context<'device> {
    pub(crate) fn create(api: &'static Api, ordinal: u32) -> Result<Self> {
        Ok(Self::new(RawContext::create(api, ordinal)?, ordinal, true))
    }

    fn new(raw: RawContext, ordinal: u32, owned: bool) -> Self {
        Self { core: ManuallyDrop::new(Core::new(raw, ordinal)), owned, device: PhantomData }
    }

    /// Works inside another library's context. Dropping the value frees what was made through it,
    /// and leaves the context itself alone.
    ///
    /// # Safety
    /// `raw` is a context on `device` that outlives the returned value. Nobody else synchronizes
    /// the whole context meanwhile, which would take the report of a fault away from us.
    pub unsafe fn from_raw(device: &'device Device, raw: aclrtContext) -> Result<Self> {
        let raw = RawContext { api: runtime::api()?, handle: Handle(raw), options: None };
        drop(raw.enter()?);
        Ok(Self::new(raw, device.ordinal(), false))
    }

    /// The CANN handle, valid while this value lives.
    pub fn as_raw(&self) -> aclrtContext {
        self.core.raw.handle.0
    }

    /// Runs `work` with this context current on the thread, for raw calls or another library's.
    #[doc(alias("aclrtSetCurrentContext", "aclrtGetCurrentContext"))]
    pub fn with_current<R>(&self, work: impl FnOnce(&'static Api) -> R) -> Result<R> {
        let entered = self.core.enter()?;
        Ok(work(entered.api))
    }

    /// The ordinal of the context's device.
    pub fn ordinal(&self) -> u32 {
        self.core.ordinal()
    }

    /// Waits until all the work queued in this context has succeeded.
    #[doc(alias("aclrtSynchronizeDevice", "rtDeviceSynchronize"))]
    pub fn synchronize(&self) -> Result<()> {
        let _entered = self.core.enter()?;
        self.core.synchronize_all(Deadline::NEVER)?;
        self.core.collect_orphans();
        self.core.destroy_idle();
        Ok(())
    }

    /// Drops the context, and reports a fault in its work or a failure to free what it owns.
    ///
    /// If the device cannot be proved idle, the context and its memory are leaked.
    #[doc(alias = "aclrtDestroyContext")]
    pub fn close(self) -> Result<()> {
        runtime::check_callable()?;
        let mut this = ManuallyDrop::new(self);
        // SAFETY: `this` is not dropped or used again, and we own it, so nothing borrows it.
        unsafe { ManuallyDrop::take(&mut this.core).tear_down(this.owned) }
    }

    pub(crate) fn core(&self) -> &Core {
        &self.core
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let (core, owned) = (unsafe { ManuallyDrop::take(&mut self.core) }, self.owned);
        // SAFETY: nothing borrows a value that is being dropped.
        runtime::destroy(move || drop(unsafe { core.tear_down(owned) }));
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("ordinal", &self.ordinal())
            .field("raw", &self.as_raw())
            .finish()
    }
}
