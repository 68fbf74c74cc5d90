//! CANN's profiler, and markers for it.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fmt, ptr};

use acl_sys::{Api, Function, aclprofAicoreMetrics};

use crate::context::Core;
use crate::error::{Error, Result, call};
use crate::sync::{Deadline, Handle};
use crate::text::c_string;
use crate::{Context, Stream, runtime};

const COLLECTED: u32 = acl_sys::ACL_PROF_ACL_API
    | acl_sys::ACL_PROF_TASK_TIME
    | acl_sys::ACL_PROF_AICORE_METRICS
    | acl_sys::ACL_PROF_AICPU
    | acl_sys::ACL_PROF_HCCL_TRACE;

/// Records calls, task times and markers into a directory, for CANN's `msprof` to read. A process
/// can run one at a time.
///
/// ```
/// # let directory = std::env::temp_dir().join(format!("acl-profile-{}", std::process::id()));
/// let context = acl_rs::Context::shared(0)?;
/// let stream = context.create_stream()?;
///
/// let profiler = acl_rs::Profiler::start(&directory, &[context])?;
/// stream.marker(1)?;
/// let _zeros = stream.zeros::<f32>(1024)?;
/// stream.marker(2)?;
/// profiler.stop()?;
/// # std::fs::remove_dir_all(directory).unwrap();
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[must_use = "dropping a profiler stops it"]
pub struct Profiler<'context> {
    contexts: Vec<&'context Core>,
    session: Option<Session>,
}

struct Session {
    api: &'static Api,
    /// Null until it is made, and always on the releases that predate `aclprof*`.
    config: Handle,
}

impl<'context> Profiler<'context> {
    /// Starts to profile the devices of `contexts`, once the work queued in them so far is done.
    #[doc(alias(
        "aclprofInit",
        "aclprofStart",
        "rtProfilerInit",
        "rtSetProfDirEx",
        "rtProfilerStart"
    ))]
    pub fn start(directory: impl AsRef<Path>, contexts: &[&'context Context<'_>]) -> Result<Self> {
        let (api, path) = (runtime::api()?, c_string(directory.as_ref().as_os_str().as_bytes())?);
        if contexts.is_empty() || path.is_empty() {
            return Err(Error::invalid("a profiler needs a directory and at least one context"));
        }
        let mut devices: Vec<_> = contexts.iter().map(|context| context.ordinal()).collect();
        devices.sort_unstable();
        devices.dedup();
        let mut this = Self {
            contexts: contexts.iter().map(|context| context.core()).collect(),
            session: None,
        };
        this.synchronize()?;
        // SAFETY: the probe tells which calls the library has, and they copy the strings and the list.
        unsafe {
            if api.profiler_takes_nothing() {
                call!(api, rtProfilerInit(path.as_ptr(), c"".as_ptr(), c"".as_ptr()))?;
                this.session = Some(Session { api, config: Handle::NULL });
                return call!(api, rtProfilerStart()).map(|()| this);
            }
            call!(api, aclprofInit(path.as_ptr(), path.count_bytes()))?;
            let session = this.session.insert(Session { api, config: Handle::NULL });
            let metrics = aclprofAicoreMetrics::ACL_AICORE_PIPE_UTILIZATION;
            let config = api.aclprofCreateConfig(
                devices.as_mut_ptr(),
                devices.len() as u32,
                metrics,
                ptr::null(),
                COLLECTED.into(),
            )?;
            if config.is_null() {
                return Err(Error::invalid(format_args!(
                    "CANN cannot profile devices {devices:?}"
                )));
            }
            session.config = Handle(config.cast());
            call!(api, aclprofStart(config)).map(|()| this)
        }
    }

    /// Waits for the contexts' work, so that none is missed, and writes the results out.
    ///
    /// Dropping the profiler stops it at once, and reports nothing.
    #[doc(alias("aclprofStop", "aclprofFinalize", "rtProfilerStop"))]
    pub fn stop(mut self) -> Result<()> {
        runtime::check_callable()?;
        let waited = self.synchronize();
        waited.and(self.session.take().map_or(Ok(()), Session::end))
    }

    fn synchronize(&self) -> Result<()> {
        self.contexts.iter().try_for_each(|core| {
            core.enter().and_then(|_entered| core.synchronize_all(Deadline::NEVER))
        })
    }
}

impl Session {
    fn end(self) -> Result<()> {
        let (api, config) = (self.api, self.config.0.cast_const().cast());
        // SAFETY: the probe tells which calls the library has. The configuration is ours, and is not used again.
        unsafe {
            if api.profiler_takes_nothing() {
                return call!(api, rtProfilerStop());
            }
            let stopped = match self.config {
                Handle::NULL => Ok(()),
                _ => call!(api, aclprofStop(config)).and(call!(api, aclprofDestroyConfig(config))),
            };
            stopped.and(call!(api, aclprofFinalize()))
        }
    }
}

impl Drop for Profiler<'_> {
    fn drop(&mut self) {
        if let Some(session) = self.session.take() {
            runtime::destroy(move || drop(session.end()));
        }
    }
}

impl fmt::Debug for Profiler<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profiler").finish_non_exhaustive()
    }
}

impl Stream<'_> {
    /// Queues a marker, which shows in a [`Profiler`]'s results and on the simulator's timeline
    /// at the moment when the stream reaches it.
    #[doc(alias("aclrtProfTrace", "rtProfilerTrace"))]
    pub fn marker(&self, id: u64) -> Result<()> {
        // SAFETY: the stream is alive, and CANN copies the id, filling the rest of its record with zeros.
        self.submit(&[], |api, stream| unsafe {
            match api.has(Function::aclrtProfTrace) {
                true => call!(
                    api,
                    aclrtProfTrace(
                        id.to_ne_bytes().as_mut_ptr().cast(),
                        size_of::<u64>() as i32,
                        stream
                    )
                ),
                false => call!(api, rtProfilerTrace(id, false, 0, stream)),
            }
        })
    }
}
