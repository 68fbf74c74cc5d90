//! Threads that run demanded work when no host thread does.

use std::cell::Cell;
use std::time::{Duration, Instant};

use smallvec::{SmallVec, smallvec};

use super::lane::{Awaited, Step};
use super::step::Blocker;
use super::task::Pace;
use super::unobserved::Exit;
use super::world::Locked;
use crate::prelude::*;
use crate::thread;

/// How often sleeping threads look at the clock.
pub(super) const HEARTBEAT: Duration = Duration::from_millis(50);
const IDLE_HEARTBEATS: u32 = 20;
/// Twins get the stack of a main thread.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn is_worker() -> bool {
    IS_WORKER.get()
}

#[derive(Default)]
pub(super) struct Workers {
    /// Their thread ids.
    pub(super) threads: Vec<u32>,
    /// Those that will soon look at the ready lanes.
    awake: usize,
    idle: usize,
    /// Idle ones that have been counted as awake, and have yet to wake.
    summoned: usize,
    /// Waiting host threads that are inside a twin, since when, and what they wait for.
    stalls: Vec<(u32, Instant, SmallVec<[Position; 1]>)>,
}

impl Locked<'_> {
    /// Has `goal` reached, along with all that it waits for, whether or not anyone waits.
    pub(super) fn demand(&mut self, goal: Position) {
        let mut goals: SmallVec<[_; 4]> = smallvec![goal];
        while let Some(goal) = goals.pop() {
            let lane = &mut self.lanes[goal.lane];
            let before_queue = lane.submitted - lane.queue.len() as u64;
            let from = lane.demanded.max(before_queue);
            if goal.index > from {
                let steps = lane
                    .queue
                    .range((from - before_queue) as usize..(goal.index - before_queue) as usize);
                goals.extend(steps.filter_map(|queued| match &queued.step {
                    Step::Wait(Awaited::Mark(mark), _) => Some(mark.position),
                    _ => None,
                }));
            }
            lane.demanded = lane.demanded.max(goal.index);
            self.schedule(goal.lane);
        }
    }

    pub(super) fn schedule(&mut self, index: usize) {
        let lane = &mut self.lanes[index];
        if lane.done < lane.demanded && !lane.scheduled && lane.running.is_none() {
            lane.scheduled = true;
            self.ready.push_back(index);
        }
    }

    /// Announces that something has happened which may unblock a lane or a thread.
    pub(super) fn signal(&mut self) {
        let State { parked, ready, lanes, .. } = &mut **self;
        parked.retain(|&(lane, behind)| {
            let stays = behind.is_some_and(|other| lanes[other.lane].done < other.index)
                && lanes[lane].stream.is_some();
            if !stays {
                ready.push_back(lane);
            }
            stays
        });
        self.world.changed.notify_all();
    }

    /// Sees to it that a worker will get to the ready lanes.
    #[inline]
    pub(super) fn dispatch(&mut self) {
        if !self.ready.is_empty() && self.workers.awake == 0 {
            self.summon();
        }
    }

    fn summon(&mut self) {
        if self.workers.idle > 0 {
            self.workers.idle -= 1;
            self.workers.summoned += 1;
            self.world.work.notify_one();
        } else {
            let Some(world) = self.world.this.upgrade() else {
                return;
            };
            let builder =
                std::thread::Builder::new().name("ascend-sim".into()).stack_size(STACK_BYTES);
            let work = move || {
                IS_WORKER.set(true);
                thread::join(&world);
                world.lock().work();
            };
            // If no thread is to be had, the next unlock tries again.
            if builder.spawn(work).is_err() {
                return;
            }
        }
        self.workers.awake += 1;
    }

    /// Says that this thread, which waits for `goals`, is entering a twin. If the twin takes long,
    /// workers take over the rest, since the twin may be waiting for some of it.
    pub(super) fn begin_stall(&mut self, goals: &[Position]) {
        self.workers.stalls.push((thread::id(), Instant::now(), goals.into()));
        if self.workers.awake + self.workers.idle == 0 {
            self.summon();
        }
    }

    pub(super) fn end_stall(&mut self) {
        self.workers.stalls.retain(|&(thread, ..)| thread != thread::id());
    }

    fn work(&mut self) {
        let mut idle_heartbeats = 0;
        self.workers.threads.push(thread::id());
        while idle_heartbeats < IDLE_HEARTBEATS && !self.world.has_ended() {
            while let Some(lane) = self.ready.pop_front() {
                self.serve(lane);
                idle_heartbeats = 0;
            }
            self.rest();
            let overdue =
                self.workers.stalls.extract_if(.., |(_, since, _)| since.elapsed() >= HEARTBEAT);
            let goals: Vec<_> = overdue.flat_map(|(.., goals)| goals).collect();
            goals.into_iter().for_each(|goal| self.demand(goal));
            let State { parked, ready, lanes, workers, .. } = &mut **self;
            // Waits with a time limit have to be looked at again.
            ready.extend(
                parked
                    .extract_if(.., |&mut (lane, _)| lanes[lane].gives_up_at.is_some())
                    .map(|(lane, _)| lane),
            );
            let needed = !ready.is_empty() || !workers.stalls.is_empty();
            idle_heartbeats = if needed { 0 } else { idle_heartbeats + 1 };
        }
        self.workers.awake -= 1;
        self.workers.threads.retain(|&other| other != thread::id());
        if self.world.has_ended() {
            self.ready.clear();
        }
    }

    fn rest(&mut self) {
        self.workers.awake -= 1;
        self.workers.idle += 1;
        self.world.work.wait_for(&mut self.state, HEARTBEAT);
        if self.workers.summoned > 0 {
            self.workers.summoned -= 1;
        } else {
            self.workers.idle -= 1;
            self.workers.awake += 1;
        }
    }

    fn serve(&mut self, index: usize) {
        let lane = &mut self.lanes[index];
        lane.scheduled = false;
        if lane.done >= lane.demanded {
            return;
        }
        let mut outcome = self.step(index, Pace::Brief);
        if outcome == Err(Blocker::TooSlow) {
            self.workers.awake -= 1;
            if !self.workers.stalls.is_empty() && self.workers.awake + self.workers.idle == 0 {
                self.summon();
            }
            outcome = self.step(index, Pace::Callback);
            self.workers.awake += 1;
        }
        let behind = match outcome {
            Err(Blocker::TooSlow) if self.exit == Exit::Begun => None,
            Ok(()) | Err(Blocker::Empty | Blocker::Running | Blocker::TooSlow) => return,
            Err(Blocker::Behind(other)) => {
                // A lane may be behind itself, and must not be made ready by its own demand.
                self.lanes[index].scheduled = true;
                self.demand(other);
                // Another step may set the same latch first.
                let head = self.lanes[index].queue.front().map(|queued| &queued.step);
                matches!(head, Some(Step::Wait(Awaited::Mark(_), _))).then_some(other)
            }
            Err(Blocker::Latch | Blocker::Pump(_) | Blocker::Hang) => None,
        };
        self.lanes[index].scheduled = true;
        self.parked.push((index, behind));
    }
}
