//! The three kinds of event.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::capture::CapturedRecord;
use super::context::DESTROY_ORDER;
use super::event_ids::{EventId, take_event_id};
use super::lane::{Awaited, Mark, Step};
use super::stream::Diversion;
use crate::prelude::*;
use crate::thread;

/// The flag of the runtime's own synchronization, which users may pass too.
const INTERNAL_SYNC: u32 = 0x4;

/// Which call made an event.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EventKind {
    /// `aclrtCreateEvent` or `aclrtCreateEventWithFlag`.
    Classic,
    /// `aclrtCreateEventExWithFlag`.
    Ex,
}

pub(crate) struct Event {
    id: u64,
    pub(crate) kind: EventKind,
    pub(crate) flags: u32,
    pub(crate) context: Arc<Context>,
    /// Its device's count of closings when it was made.
    closings: usize,
    /// A classic event with `ACL_EVENT_SYNC` is one hardware flag for all its life.
    latch: Option<(Latch, EventId)>,
    state: Mutex<EventState>,
}

#[derive(Default)]
struct EventState {
    /// The latest record, and the world that it was made in.
    latest: Option<(Arc<World>, Arc<Mark>)>,
    captured: Option<CapturedRecord>,
    /// The latest wait for it on each lane of its own world.
    waits: Vec<Position>,
}

impl Event {
    /// What `aclrtCreateEvent` passes.
    pub(crate) const DEFAULT_FLAGS: u32 =
        ACL_EVENT_CAPTURE_STREAM_PROGRESS | INTERNAL_SYNC | ACL_EVENT_TIME_LINE;

    pub(crate) fn new(context: Arc<Context>, kind: EventKind, flags: u32) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        context.check_health()?;
        let is_latch =
            kind == EventKind::Classic && flags & (ACL_EVENT_SYNC | ACL_EVENT_EXTERNAL) != 0;
        let latch =
            if is_latch { Some((Latch::new(), context.device.take_event_id()?)) } else { None };
        Ok(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            kind,
            flags,
            closings: context.device.closings(),
            context,
            latch,
            state: Mutex::default(),
        })
    }

    /// Reports the use of an event that has outlived its context, or a reset of its device.
    pub(crate) fn check_context(&self) {
        let context = &self.context;
        let outlived = !context.is_alive() || context.device.closings() != self.closings;
        if outlived && !context.device.world.has_ended() {
            let message = format!("the event has outlived {context}\n{DESTROY_ORDER}");
            context.device.world.report_call(Kind::DestroyOrder, message);
        }
    }

    fn is_waitable(&self) -> bool {
        self.flags & (ACL_EVENT_SYNC | INTERNAL_SYNC | ACL_EVENT_EXTERNAL | ACL_EVENT_IPC) != 0
    }

    pub(crate) fn require_on_host(&self) -> Result {
        ensure!(
            self.flags != ACL_EVENT_DEVICE_USE_ONLY,
            ACL_ERROR_RT_PARAM_INVALID,
            "the event is for use on the device only"
        );
        Ok(())
    }

    /// A model runs many times, so it needs an event that keeps its hardware flag.
    fn record_into(&self, recorder: &dyn Recorder, stream: &Stream, step: Recorded) -> Result {
        let keeps_flag = self.kind == EventKind::Classic && self.flags != Self::DEFAULT_FLAGS;
        require(keeps_flag, "a model needs an event of aclrtCreateEventWithFlag")?;
        recorder.record(stream, step);
        Ok(())
    }

    pub(crate) fn require_waitable(&self) -> Result {
        self.require_on_host()?;
        require(self.is_waitable(), "the event was made without ACL_EVENT_SYNC")
    }

    pub(crate) fn require_classic(&self) -> Result {
        require(self.kind == EventKind::Classic, "the event was made by aclrtCreateEventExWithFlag")
    }

    /// Refuses an event that the host cannot look at.
    pub(crate) fn require_observable(&self) -> Result {
        require(self.flags != ACL_EVENT_EXTERNAL, "the event was made with ACL_EVENT_EXTERNAL")?;
        ensure!(
            self.captured().is_none(),
            ACL_ERROR_RT_EVENT_CAPTURED,
            "the event was recorded in a capture that has not ended"
        );
        Ok(())
    }

    fn captured(&self) -> Option<CapturedRecord> {
        self.state.lock().captured.clone().filter(CapturedRecord::is_active)
    }

    fn latest(&self) -> Option<(Arc<World>, Arc<Mark>)> {
        self.state.lock().latest.clone()
    }

    pub(crate) fn record(&self, stream: &Arc<Stream>) -> Result {
        let captured = self.captured();
        if captured.is_some() {
            refuse_default_stream(stream)?;
        }
        match stream.diversion() {
            Some(Diversion::Recorder(recorder)) => {
                self.record_into(&*recorder, stream, Recorded::Record(self.id))?
            }
            Some(Diversion::Capture(capture)) => {
                require(
                    self.kind == EventKind::Ex,
                    "only an event of aclrtCreateEventExWithFlag can be captured",
                )?;
                if self.is_waitable() {
                    self.state.lock().captured = Some(capture.add_record(stream)?);
                }
            }
            None => {
                let latch = self.latch.as_ref().map(|(latch, _)| latch.clone());
                let hardware = match &latch {
                    Some(latch) => latch.claim(stream.world()).map(|()| None)?,
                    None if self.is_waitable() => Some(take_event_id(stream)?),
                    None => None,
                };
                let mark = stream.push_mark(latch, hardware)?;
                let mut state = self.state.lock();
                (state.latest, state.captured) = (Some((stream.world().clone(), mark)), None);
            }
        }
        Ok(())
    }

    /// Makes the rest of `stream` wait for the latest record.
    pub(crate) fn wait(&self, stream: &Arc<Stream>, limit: Option<Duration>) -> Result {
        if let Some(record) = self.captured() {
            refuse_default_stream(stream)?;
            return record.add_wait(stream);
        }
        let latest = self.latest();
        match stream.diversion() {
            Some(Diversion::Recorder(recorder)) => {
                return self.record_into(&*recorder, stream, Recorded::Wait(self.id));
            }
            Some(Diversion::Capture(_)) => {
                require(
                    self.kind == EventKind::Ex,
                    "only an event of aclrtCreateEventExWithFlag can be captured",
                )?;
                ensure!(
                    latest.is_none(),
                    ACL_ERROR_RT_CAPTURE_DEPENDENCY,
                    "{stream} is being captured, and the event was recorded outside the capture"
                );
            }
            None => {}
        }
        let recorded_on =
            latest.as_ref().map_or(self.context.device.ordinal, |(_, mark)| mark.device);
        let awaited = match (&self.latch, latest) {
            (Some((latch, _)), _) => {
                latch.claim(stream.world())?;
                Awaited::Latch { latch: latch.clone(), clear: false }
            }
            (None, None) if self.kind == EventKind::Ex => return Ok(()),
            (None, None) => bail!(ACL_ERROR_RT_PARAM_INVALID, "the event has not been recorded"),
            (None, Some((world, mark))) => {
                ensure!(
                    world.id == stream.world().id,
                    ACL_ERROR_RT_PARAM_INVALID,
                    "the event was recorded on the devices of another test"
                );
                Awaited::Mark(mark)
            }
        };
        // The 310P answers "success" without waiting, and the sanitizer finds what comes of it.
        if chip().is_310p() && recorded_on != stream.device().ordinal {
            return Ok(());
        }
        let position = stream.push_wait(awaited, limit)?;
        if self.kind == EventKind::Classic && stream.world().id == self.context.device.world.id {
            let waits = &mut self.state.lock().waits;
            waits.retain(|wait| wait.lane != position.lane);
            waits.push(position);
        }
        Ok(())
    }

    pub(crate) fn reset(&self, stream: &Stream) -> Result {
        match (stream.diversion(), &self.latch) {
            (Some(Diversion::Recorder(recorder)), _) => {
                self.record_into(&*recorder, stream, Recorded::Reset(self.id))
            }
            (_, Some((latch, _))) => stream.clear_latch(latch),
            (_, None) => stream.push(|_| Step::Clear(Latch::new())).map(drop),
        }
    }

    /// Whether the latest record has been reached. `None` if there is none.
    pub(crate) fn query(&self) -> Result<Option<bool>> {
        self.context.check_health()?;
        let Some((world, mark)) = self.latest() else {
            return Ok(None);
        };
        let mut state = world.lock();
        state.poll(mark.position);
        Ok(Some(mark.reached.get().inspect(|order| state.witness(order)).is_some()))
    }

    /// Whether every stream that was told to wait for it has got past the wait.
    pub(crate) fn waits_are_over(&self) -> bool {
        let waits = self.state.lock().waits.clone();
        let mut state = self.context.device.world.lock();
        let over: Vec<_> = waits.iter().filter(|&&wait| state.poll(wait)).collect();
        over.iter().for_each(|&&wait| state.witness_position(wait));
        over.len() == waits.len()
    }

    /// Waits for the latest record. Faults of the work before it stay hidden.
    pub(crate) fn synchronize(&self, timeout: Option<Duration>) -> Result {
        thread::outside_user_code(&self.context.device.world)?;
        self.context.check_health()?;
        let Some((world, mark)) = self.latest() else {
            return Ok(());
        };
        let mut state = world.lock();
        if timeout.is_none() {
            state.shuffle_some();
        }
        state.wait(&[mark.position], timeout, ACL_ERROR_RT_EVENT_SYNC_TIMEOUT)?;
        mark.reached.get().inspect(|order| state.witness(order));
        // Only a timestamp makes CANN retire the record, and with it the tasks before.
        if self.flags & ACL_EVENT_TIME_LINE != 0 {
            state.retire(mark.position);
        }
        self.context.check_health()
    }

    /// Milliseconds from the latest record of `start` to that of `self`.
    pub(crate) fn milliseconds_since(&self, start: &Self) -> Result<f32> {
        start.require_record().and(self.require_record())?;
        let (from, to) = (start.timestamp(), self.timestamp());
        Ok(((to?.as_secs_f64() - from?.as_secs_f64()) * 1e3) as f32)
    }

    fn require_record(&self) -> Result<(Arc<World>, Arc<Mark>)> {
        let missing = || Error::new(ACL_ERROR_RT_INTERNAL_ERROR, "an event has not been recorded");
        self.latest().ok_or_else(missing)
    }

    /// When the latest record was reached.
    pub(crate) fn timestamp(&self) -> Result<Duration> {
        let (world, mark) = self.require_record()?;
        let timed = self.flags & ACL_EVENT_TIME_LINE != 0;
        ensure!(
            timed || !chip().is_310p(),
            ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
            "an event was made without ACL_EVENT_TIME_LINE"
        );
        world.lock().poll(mark.position);
        let Some(order) = mark.reached.get() else {
            bail!(
                ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                "an event has not completed; synchronize it first"
            );
        };
        world.lock().witness(order);
        if !timed {
            let message = "an event made without ACL_EVENT_TIME_LINE has no time, so the result means nothing";
            world.report_call(Kind::Misuse, message);
        }
        Ok(if timed { order.timestamp } else { Duration::ZERO })
    }

    /// Refuses to link a graph with the outside through this event and this stream.
    pub(crate) fn require_external_use(&self, stream: &Stream) -> Result {
        require(!chip().is_310p(), "this chip has no external records or waits")?;
        require(
            self.kind == EventKind::Ex && self.flags == ACL_EVENT_SYNC,
            "the event must come from aclrtCreateEventExWithFlag with ACL_EVENT_SYNC",
        )?;
        stream.require_capture().map(drop)
    }
}

fn require(supported: bool, why: &str) -> Result {
    if supported {
        Ok(())
    } else {
        Err(Error::new(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, format!("not supported: {why}"))
            .unrecorded())
    }
}

fn refuse_default_stream(stream: &Stream) -> Result {
    ensure!(
        !stream.is_default(),
        ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT,
        "a captured event cannot be used on the default stream"
    );
    Ok(())
}
