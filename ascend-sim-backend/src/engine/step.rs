//! Taking one step of a lane.

use std::time::{Duration, Instant};

use super::lane::{Awaited, Job, Queued, Step};
use super::run::Outcome;
use super::task::Pace;
use super::unobserved::Exit;
use super::world::Locked;
use crate::faults::Injected;
use crate::prelude::*;

/// On the timeline a task takes a fixed time, and more for each byte that it touches. The result is
/// a whole number of eighths of a microsecond, which a trace's floats hold exactly.
fn modelled_duration(bytes: usize) -> Duration {
    const BYTES_PER_EIGHTH: u64 = 2500;
    Duration::from_micros(2) + Duration::from_nanos(bytes as u64 / BYTES_PER_EIGHTH * 125)
}

/// How many steps an idle stream keeps room for.
const IDLE_CAPACITY: usize = 32;

/// Why a lane cannot take its next step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blocker {
    Empty,
    /// Another thread is running it.
    Running,
    /// Its task is not for this thread to run.
    TooSlow,
    /// It waits for another lane to get this far.
    Behind(Position),
    /// It waits for a latch that nothing queued will set.
    Latch,
    /// It waits for this thread to run a callback.
    Pump(u64),
    Hang,
}

impl Locked<'_> {
    /// Takes the next step of a lane if it is no slower than `pace`. This may unlock the world.
    pub(super) fn step(&mut self, index: usize, pace: Pace) -> Result<(), Blocker> {
        let pace = if self.exit == Exit::NotYet { pace } else { pace.min(Pace::Brief) };
        let lane = &mut self.lanes[index];
        if lane.running.is_some() {
            return Err(Blocker::Running);
        }
        let halted = lane.is_halted();
        let rehearses = lane.done < lane.rehearses_until;
        let (Some(head), Some(_)) = (lane.queue.front(), &lane.stream) else {
            return Err(Blocker::Empty);
        };
        lane.order.own = Some(Position { lane: index, index: lane.done + 1 });
        lane.order.host = lane.order.host.max(head.tick);
        lane.order.modelled = lane.order.modelled.max(head.modelled);
        match &head.step {
            Step::Job(job) if !halted && job.injected == Some(Injected::Hang) => {
                return Err(Blocker::Hang);
            }
            Step::Job(job) if rehearses && job.task.may_order_streams() => {
                return Err(Blocker::TooSlow);
            }
            Step::Job(job) if !rehearses && job.task.pace > pace => return Err(Blocker::TooSlow),
            Step::Job(_) => {
                self.run_job(index, halted, rehearses);
                return Ok(());
            }
            Step::Record { mark, time, latch, .. } => {
                lane.order.timestamp = lane.order.timestamp.max(*time);
                mark.reached.get_or_init(|| {
                    let mut order = lane.order.clone();
                    // A wait can be queued before the host has done what it wants to do first.
                    if latch.is_some() {
                        order.gated = order.gated.max(head.tick);
                    }
                    order
                });
                latch.iter().for_each(|latch| latch.set(mark));
            }
            Step::Wait(..) if halted => {}
            Step::Wait(awaited, limit) => {
                let (awaited, limit) = (awaited.clone(), *limit);
                self.pass_wait(index, &awaited)
                    .or_else(|blocker| self.expire_wait(index, limit, blocker))?;
            }
            Step::Clear(latch) => latch.clear(),
            Step::Callback(_) if halted => {}
            Step::Callback(_) if rehearses => return Err(Blocker::TooSlow),
            Step::Callback(callback) => {
                let callback = callback.clone();
                self.pass_callback(index, &callback)?;
            }
        }
        self.lanes[index].queue.pop_front();
        self.finish(index);
        self.signal();
        Ok(())
    }

    fn pass_wait(&mut self, lane: usize, awaited: &Awaited) -> Result<(), Blocker> {
        let mark = match awaited {
            Awaited::Mark(mark) => mark.clone(),
            Awaited::Latch { latch, .. } => {
                latch.test().map_err(|setter| setter.map_or(Blocker::Latch, Blocker::Behind))?
            }
        };
        let order = mark.reached.get().ok_or(Blocker::Behind(mark.position))?;
        if let Awaited::Latch { latch, clear: true } = awaited {
            latch.clear();
        }
        let since = self.lanes[lane].order.modelled;
        self.join(lane, order);
        if let Some(stream) = &self.lanes[lane].stream {
            self.world.timeline.wait(
                (mark.device, mark.stream),
                order.modelled,
                stream.track(),
                since,
            );
        }
        Ok(())
    }

    /// Lets a blocked wait fail once its time limit is over.
    fn expire_wait(
        &mut self,
        index: usize,
        limit: Option<Duration>,
        blocker: Blocker,
    ) -> Result<(), Blocker> {
        let lane = &mut self.lanes[index];
        let is_over = |limit: &Duration| {
            *lane.gives_up_at.get_or_insert_with(|| Instant::now() + *limit) <= Instant::now()
        };
        let Some(limit) = limit.filter(is_over) else {
            return Err(blocker);
        };
        let error = Error::new(
            ACL_ERROR_RT_TS_ERROR,
            format!("{} gave up waiting for an event after {limit:?}", lane.describe()),
        );
        if let Some(stream) = lane.stream.clone() {
            self.fail(&stream, None, error, true);
        }
        Ok(())
    }

    fn run_job(&mut self, index: usize, halted: bool, rehearses: bool) {
        let lane = &mut self.lanes[index];
        let (Some(Queued { tick, step: Step::Job(job), .. }), Some(stream)) =
            (lane.queue.pop_front(), lane.stream.clone())
        else {
            unreachable!("the caller saw a job");
        };
        lane.running = Some(tick);
        let Job { task, operation, injected, sample, replayed_on } = job;
        let (unit, pace) = (task.unit, task.pace);
        if pace == Pace::Callback {
            let order = lane.order.clone();
            let now = self.world.tick();
            self.observe(&order, now);
        }
        self.busy += 1;
        let outcome = self.unlocked(|| {
            let outcome = match injected {
                _ if halted => Outcome::default(),
                _ if rehearses => Outcome::rehearsed(&stream, &task, &operation, sample),
                Some(fault) => Outcome::injected(fault, &stream, unit),
                None => Run::perform(&stream, &task, &operation, sample, pace > Pace::Brief),
            };
            drop(task);
            outcome
        });
        self.busy -= 1;
        let skipped = halted || rehearses;
        let now = (skipped || pace == Pace::Callback).then(|| self.world.tick());
        let lane = &mut self.lanes[index];
        lane.running = None;
        lane.ran.notify_all();
        if lane.stream.is_none() {
            self.pending -= 1;
            self.spare_lanes.push(index);
            self.world.changed.notify_all();
            return;
        }
        let start = lane.order.modelled;
        let duration = modelled_duration(outcome.bytes);
        lane.order.modelled += duration;
        lane.order.timestamp += outcome.took.unwrap_or(duration);
        match now {
            Some(now) if skipped => self.last_failure = now,
            Some(now) => (lane.order.host, lane.order.gated) = (now, now),
            None => {}
        }
        self.world.timeline.task(
            stream.track(),
            &operation.name,
            unit,
            start..start + duration,
            outcome.bytes,
        );
        if let Some(error) = outcome.error {
            let timed_out = error.code == unit.timeout_code();
            let error = Error::new(error.code, format!("{operation} failed: {error}"));
            match replayed_on {
                Some(stream) => self.fail(
                    &stream,
                    Some(&operation),
                    error.with_code(ACL_ERROR_RT_MODEL_EXECUTE),
                    timed_out,
                ),
                None => self.fail(&stream, Some(&operation), error, timed_out),
            }
        }
        self.finish(index);
    }

    fn finish(&mut self, index: usize) {
        let lane = &mut self.lanes[index];
        lane.done += 1;
        lane.gives_up_at = None;
        if lane.queue.is_empty() && lane.queue.capacity() > 16 * IDLE_CAPACITY {
            lane.queue.shrink_to(IDLE_CAPACITY);
        }
        self.pending -= 1;
        self.activity += 1;
        self.schedule(index);
        self.world.changed.notify_all();
    }
}
