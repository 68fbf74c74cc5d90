//! Streams.

use std::fmt::{self, Display};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use super::callback::Subscriber;
use super::lane::Step;
use super::task::Pace;
use crate::prelude::*;
use crate::thread;
use crate::timeline::Track;

static STREAMS: Handles<Stream> = Handles::new("stream");

/// A step that was submitted to a stream which belongs to a model. Events go by their ids.
pub(crate) enum Recorded {
    Task(Task),
    Record(u64),
    Wait(u64),
    Reset(u64),
}

/// Takes what is submitted to a stream, in place of its queue.
pub(crate) trait Recorder: Send + Sync {
    fn record(&self, stream: &Stream, step: Recorded);
}

/// Where submissions go when they do not run.
#[derive(Clone)]
pub(super) enum Diversion {
    Capture(Arc<Capture>),
    Recorder(Arc<dyn Recorder>),
}

/// Who made a stream.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    User,
    Default,
    /// A graph, for one of its branches.
    Branch,
}

pub(crate) struct Stream {
    /// Its number on its device. Numbers are reused, as CANN's are.
    pub(crate) id: u32,
    pub(crate) context: Arc<Context>,
    /// What its device's mode was when it was made.
    pub(crate) saturation: rtFloatOverflowMode_t,
    /// The `ACL_STREAM_*` flags that it was made with.
    pub(crate) flags: u32,
    /// It affects only speed, so it is merely kept.
    pub(crate) priority: AtomicU32,
    /// Whether overflow detection is on, as the host last set it and as its running task sees it.
    pub(crate) overflow_switch: AtomicBool,
    pub(crate) detects_overflow: AtomicBool,
    handle: usize,
    pub(super) role: Role,
    pub(super) lane: usize,
    pub(super) subscriber: Mutex<Subscriber>,
    pub(super) diversion: Mutex<Option<Diversion>>,
}

impl Stream {
    pub(super) fn open(context: &Arc<Context>, role: Role, flags: u32) -> Result<Arc<Self>> {
        let (device, handle) = (&context.device, STREAMS.reserve());
        let id = device.take_stream_id(role)?;
        let saturation = *device.saturation.lock();
        let stream = device.world.lock().open_lane(|lane| {
            let (context, handle) = (context.clone(), handle as usize);
            Arc::new(Self {
                id,
                context,
                saturation,
                flags,
                priority: AtomicU32::new(0),
                overflow_switch: AtomicBool::new(false),
                detects_overflow: AtomicBool::new(chip().is_310p()),
                handle,
                role,
                lane,
                subscriber: Mutex::default(),
                diversion: Mutex::default(),
            })
        });
        if role != Role::Branch {
            STREAMS.insert_at(
                handle,
                stream.clone(),
                (role == Role::User).then(|| device.world.clone()),
            );
            stream.announce(aclrtStreamState::ACL_RT_STREAM_STATE_CREATE_POST);
        }
        Ok(stream)
    }

    /// The stream behind a handle that is not null, with or without a current context.
    pub(crate) fn named(handle: aclrtStream) -> Result<Option<Arc<Self>>> {
        (!handle.is_null()).then(|| STREAMS.get(handle)).transpose()
    }

    /// A stream of any context, for a call that needs some context to be current.
    pub(crate) fn lookup(handle: aclrtStream) -> Result<Arc<Self>> {
        let named = Self::named(handle)?;
        let context = Context::current()?;
        named.map_or_else(|| context.default_stream(), Ok)
    }

    /// A stream of the current context.
    pub(crate) fn for_submit(handle: aclrtStream) -> Result<Arc<Self>> {
        let named = Self::named(handle)?;
        Context::for_work()?.own(named)
    }

    pub(crate) fn handle(&self) -> aclrtStream {
        self.handle as aclrtStream
    }

    pub(crate) fn device(&self) -> &Arc<Device> {
        &self.context.device
    }

    pub(crate) fn world(&self) -> &Arc<World> {
        &self.context.device.world
    }

    /// Whether it was made to be bound to a model.
    pub(crate) fn is_persistent(&self) -> bool {
        self.flags & ACL_STREAM_PERSISTENT != 0
    }

    pub(crate) fn is_default(&self) -> bool {
        self.role == Role::Default
    }

    pub(super) fn track(&self) -> Track {
        (self.device().ordinal, self.id)
    }

    pub(super) fn diversion(&self) -> Option<Diversion> {
        self.diversion.lock().clone()
    }

    /// The capture that this stream is part of.
    pub(crate) fn capture(&self) -> Option<Arc<Capture>> {
        if let Some(Diversion::Capture(capture)) = self.diversion() { Some(capture) } else { None }
    }

    pub(crate) fn require_capture(&self) -> Result<Arc<Capture>> {
        let idle = || {
            Error::new(ACL_ERROR_RT_STREAM_NOT_CAPTURED, format!("{self} is not being captured"))
        };
        self.capture().ok_or_else(idle)
    }

    /// Runs `action` on this stream, or if it is being captured, as part of each replay.
    pub(crate) fn now_or_at_replay(
        self: &Arc<Self>,
        action: impl Fn(&Arc<Stream>) -> Result + Send + Sync + 'static,
    ) -> Result {
        match self.capture() {
            Some(capture) => capture.add_action(self, Box::new(action)),
            None => action(self),
        }
    }

    /// If f16 overflow saturates on this stream, the flag to raise when it does.
    pub(crate) fn overflow_flag(&self) -> Option<&AtomicBool> {
        static UNWATCHED: AtomicBool = AtomicBool::new(false);
        let watched = self.detects_overflow.load(Relaxed);
        let flag = if watched { &self.context.overflowed } else { &UNWATCHED };
        (self.saturation == rtFloatOverflowMode_t::RT_OVERFLOW_MODE_SATURATION).then_some(flag)
    }

    pub(crate) fn is_capturing(&self) -> bool {
        self.capture().is_some()
    }

    pub(crate) fn refuse_capturing(&self) -> Result {
        ensure!(!self.is_capturing(), ACL_ERROR_RT_STREAM_CAPTURED, "{self} is being captured");
        Ok(())
    }

    pub(crate) fn set_recorder(&self, recorder: Option<Arc<dyn Recorder>>) {
        let old = std::mem::replace(&mut *self.diversion.lock(), recorder.map(Diversion::Recorder));
        drop(old);
    }

    pub(crate) fn has_recorder(&self) -> bool {
        matches!(self.diversion(), Some(Diversion::Recorder(_)))
    }

    /// Waits for what has been submitted, and returns its fault, once.
    pub(crate) fn synchronize(&self, timeout: Option<Duration>) -> Result {
        self.context.synchronize_streams(&[self], timeout)
    }

    /// Whether all that has been submitted is done.
    pub(crate) fn query(&self) -> Result<bool> {
        self.refuse_capturing()?;
        self.context.check_health()?;
        let mut state = self.world().lock();
        let end = state.end_of(self)?;
        let done = state.poll(end);
        if done {
            state.witness_position(end);
        }
        Ok(done)
    }

    /// Destroys a stream for the user, after its work or, if `forced`, instead of it.
    pub(crate) fn destroy(&self, forced: bool) -> Result {
        thread::outside_user_code(self.world())?;
        if self.is_default() {
            self.world().report_call(
                Kind::Misuse,
                format_args!("{self} is a default stream, which its context goes on using"),
            );
            return Ok(());
        }
        ensure!(
            !self.has_recorder(),
            ACL_ERROR_RT_STREAM_MODEL,
            "{self} is bound to a model; unbind it first"
        );
        if forced {
            self.world().abandon(&[self]);
        } else {
            // Faults are not returned, and work that cannot end is discarded.
            let _ = self.synchronize(None);
        }
        self.context.forget(self);
        self.close();
        Ok(())
    }

    /// Ends the stream, and returns the first task that was discarded with it.
    pub(super) fn close(&self) -> Option<String> {
        if let Some(capture) = self.capture() {
            capture.abandon();
        }
        self.set_recorder(None);
        self.drop_subscription();
        if STREAMS.find(self.handle()).is_some() {
            self.announce(aclrtStreamState::ACL_RT_STREAM_STATE_DESTROY_PRE);
        }
        STREAMS.take(self.handle());
        let mut state = self.world().lock();
        state.end_of(self).ok()?;
        let discarded = state.close_lane(self);
        drop(state);
        self.device().return_stream_id(self.id, self.role);
        discarded.iter().find_map(|queued| match &queued.step {
            Step::Job(job) if job.task.pace > Pace::Instant => {
                Some(format!("{}{}", job.operation, job.operation.site))
            }
            _ => None,
        })
    }
}

impl Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stream {} of device {}", self.id, self.device().ordinal)
    }
}
