//! Makes a context current for the length of a call, as a good guest.
//!
//! The current context is asked for on every call and never cached, since other libraries switch
//! it. A context of theirs is put back afterwards; if the thread had none, or one of ours, ours stays.

use std::sync::Mutex;

use acl_sys::{ACL_ERROR_RT_CONTEXT_NULL, ACL_SUCCESS, Api, aclrtContext};

use crate::context::ContextOptions;
use crate::error::{Error, Result, call, take_vendor_message};
use crate::runtime;
use crate::sync::{Handle, lock};

/// The contexts that this crate created and has not destroyed.
static OURS: Mutex<Vec<Handle>> = Mutex::new(Vec::new());

/// A CANN context, with no destructor.
#[derive(Clone, Copy)]
pub(crate) struct RawContext {
    pub api: &'static Api,
    pub handle: Handle,
    /// Thread-local choices to make for each call.
    pub options: Option<ContextOptions>,
}

/// Proof that CANN may be called. Dropping it makes another library's context current again.
pub(crate) struct Entered {
    pub api: &'static Api,
    foreign: aclrtContext,
    /// The thread's earlier choices, if we changed them.
    undo: Option<ContextOptions>,
}

impl RawContext {
    pub(crate) fn create(api: &'static Api, ordinal: u32) -> Result<Self> {
        let _entered = preserve(api)?;
        let mut handle = Handle::NULL;
        let device = i32::try_from(ordinal).unwrap_or(i32::MAX);
        // SAFETY: the output is a valid place.
        unsafe { call!(api, aclrtCreateContext(&mut handle.0, device)) }?;
        lock(&OURS).push(handle);
        Ok(Self { api, handle, options: None })
    }

    /// # Safety
    /// The context came from [`Self::create`], has no work queued, and is not used again.
    pub(crate) unsafe fn destroy(self) -> Result<()> {
        let _entered = twice(|| preserve(self.api))?;
        lock(&OURS).retain(|ours| *ours != self.handle);
        // SAFETY: the caller's duty.
        unsafe { call!(self.api, aclrtDestroyContext(self.handle.0)) }
    }

    #[inline(always)]
    pub(crate) fn enter(&self) -> Result<Entered> {
        let current = current(self.api)?;
        if current == self.handle && self.options.is_none() {
            Ok(Entered { api: self.api, foreign: Handle::NULL.0, undo: None })
        } else {
            self.switch_from(current)
        }
    }

    #[cold]
    fn switch_from(&self, current: Handle) -> Result<Entered> {
        // SAFETY: CANN looks a context handle up before it uses it.
        unsafe { call!(self.api, aclrtSetCurrentContext(self.handle.0)) }?;
        let mut entered = Entered::leaving(self.api, current);
        if let Some(options) = &self.options {
            options.apply(self.api, &mut entered.undo)?;
        }
        Ok(entered)
    }
}

/// For teardown, where giving up means a leak.
pub(crate) fn twice<T>(attempt: impl Fn() -> Result<T>) -> Result<T> {
    attempt().or_else(|_| attempt())
}

/// For calls that change the current context as a side effect.
pub(crate) fn preserve(api: &'static Api) -> Result<Entered> {
    Ok(Entered::leaving(api, current(api)?))
}

/// This thread's context, or null.
#[inline(always)]
fn current(api: &Api) -> Result<Handle> {
    runtime::check_callable()?;
    let mut current = Handle::NULL;
    // SAFETY: the output is a valid place.
    match unsafe { api.aclrtGetCurrentContext(&mut current.0) }? {
        ACL_SUCCESS => Ok(current),
        code => none_current(api, code),
    }
}

#[cold]
fn none_current(api: &Api, code: acl_sys::aclError) -> Result<Handle> {
    if code != ACL_ERROR_RT_CONTEXT_NULL {
        return Err(Error::from_status(api, "aclrtGetCurrentContext", code));
    }
    // Otherwise the text would turn up in a later, unrelated error.
    take_vendor_message(api);
    Ok(Handle::NULL)
}

impl Entered {
    fn leaving(api: &'static Api, previous: Handle) -> Self {
        let foreign = if lock(&OURS).contains(&previous) { Handle::NULL } else { previous };
        Self { api, foreign: foreign.0, undo: None }
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        fn restore(api: &Api, context: aclrtContext) {
            // SAFETY: CANN looks the handle up. It fails only if the owner has destroyed it meanwhile.
            drop(unsafe { call!(api, aclrtSetCurrentContext(context)) });
        }
        if let Some(earlier) = self.undo {
            drop(earlier.set(self.api));
        }
        if !self.foreign.is_null() {
            restore(self.api, self.foreign);
        }
    }
}
