//! A host thread's waits and queries. A waiting thread runs what it waits for, and nothing else.

use std::time::{Duration, Instant};

use parking_lot::Condvar;
use smallvec::{SmallVec, smallvec};

use super::deadlock::Watch;
use super::lane::Step;
use super::step::Blocker;
use super::task::Pace;
use super::workers::HEARTBEAT;
use super::world::Locked;
use crate::faults::Injected;
use crate::prelude::*;
use crate::thread;

/// How long an unlimited wait lasts before the chip gives up on a hung task.
const HANG_TIMEOUT: Duration = Duration::from_secs(3);

/// A goal, the position that its lane waits for, the one that that lane waits for, and so on.
pub(super) type Chain = SmallVec<[Position; 4]>;

impl Locked<'_> {
    /// Runs what `chain` needs at up to `pace`, until its goal is reached or something blocks.
    /// `all` is everything that the thread waits for.
    pub(super) fn advance(
        &mut self,
        chain: &mut Chain,
        pace: Pace,
        all: &[Position],
        deadline: Option<Instant>,
    ) -> Result<(), Blocker> {
        while let Some(&next) = chain.last().filter(|_| !self.is_done(chain[0])) {
            if self.is_done(next) {
                chain.pop();
                continue;
            }
            let mut outcome = self.step(next.lane, pace.min(Pace::Long));
            if outcome == Err(Blocker::TooSlow) && pace == Pace::MayBlock {
                self.begin_stall(all);
                outcome = self.step(next.lane, pace);
                self.end_stall();
            }
            match outcome {
                Ok(())
                    if deadline.is_some_and(|deadline| Instant::now() >= deadline)
                        && !self.is_done(chain[0]) =>
                {
                    return Err(Blocker::TooSlow);
                }
                Ok(()) => {}
                // A chain longer than there are lanes is a cycle.
                Err(Blocker::Behind(other)) if chain.len() <= self.lanes.len() => chain.push(other),
                Err(blocker) => return Err(blocker),
            }
        }
        Ok(())
    }

    /// Waits until every goal is reached. A timeout, or a deadlock, fails with `code`.
    pub(super) fn wait(
        &mut self,
        goals: &[Position],
        timeout: Option<Duration>,
        code: aclError,
    ) -> Result {
        self.resume();
        let deadline = timeout.map(|timeout| Instant::now() + timeout);
        // With a deadline to keep, whatever takes time is left to workers.
        let pace = if deadline.is_some() { Pace::Brief } else { Pace::MayBlock };
        let mut watch = Watch::default();
        let mut hung_since = None;
        for &goal in goals {
            let mut chain: Chain = smallvec![goal];
            while let Err(blocker) = self.advance(&mut chain, pace, goals, deadline) {
                self.resume();
                let stuck = chain[chain.len() - 1].lane;
                goals.iter().for_each(|&goal| self.demand(goal));
                if let Some(timeout) = timeout.filter(|_| deadline <= Some(Instant::now())) {
                    bail!(
                        code,
                        "{} still has work after {timeout:?}; the work goes on",
                        self.lanes[goal.lane].describe()
                    );
                }
                if blocker != Blocker::Hang {
                    hung_since = None;
                }
                if deadline.is_some() {
                } else if blocker == Blocker::Hang {
                    if hung_since.get_or_insert_with(Instant::now).elapsed() >= HANG_TIMEOUT {
                        self.end_hang(stuck, Some(Injected::Timeout));
                    }
                } else if blocker == Blocker::Pump(thread::pthread_id())
                    || (watch.is_deadlocked(self) && blocker != Blocker::Running)
                {
                    return Err(self.report_deadlock(&chain, blocker, code));
                }
                // Were every waiter woken by every step, many ranks would take quadratic time.
                let own = (blocker == Blocker::Running).then(|| self.lanes[stuck].ran.clone());
                let signal = own.as_deref().unwrap_or(&self.world.changed);
                self.sleep_on(signal, deadline, deadline.is_none());
                chain.truncate(1);
            }
        }
        while !self.resume() {
            self.sleep(None, false);
        }
        Ok(())
    }

    /// Unlocks the world until something changes, a heartbeat passes or `deadline` comes.
    pub(super) fn sleep(&mut self, deadline: Option<Instant>, for_ever: bool) {
        self.sleep_on(&self.world.changed, deadline, for_ever);
    }

    /// The same, for the changes that `signal` announces.
    pub(super) fn sleep_on(&mut self, signal: &Condvar, deadline: Option<Instant>, for_ever: bool) {
        let heartbeat = Instant::now() + HEARTBEAT;
        let sleeper = (thread::id(), for_ever);
        self.dispatch();
        self.sleepers.push(sleeper);
        signal.wait_until(
            &mut self.state,
            deadline.map_or(heartbeat, |deadline| deadline.min(heartbeat)),
        );
        self.sleepers.retain(|&other| other != sleeper);
    }

    /// Whether `goal` has been reached. Real work is never done at the first time of asking, so that
    /// a program which ignores the answer shows its bug; asking again sets it going.
    pub(super) fn poll(&mut self, goal: Position) -> bool {
        if !self.resume() {
            return false;
        }
        let lane = &mut self.lanes[goal.lane];
        let asked_before = Position { index: goal.index.min(lane.polled), ..goal };
        lane.polled = lane.polled.max(goal.index);
        if self.advance(&mut smallvec![asked_before], Pace::Brief, &[], None).is_err() {
            self.demand(asked_before);
        }
        self.advance(&mut smallvec![goal], Pace::Instant, &[], None).is_ok()
    }

    /// Notes that the host has waited for `order`, or found it complete.
    pub(super) fn witness(&mut self, order: &Order) {
        let now = self.world.tick();
        self.observe(order, now);
        self.modelled_now = self.modelled_now.max(order.modelled);
    }

    /// Notes that the host has seen a lane reach `goal`.
    pub(super) fn witness_position(&mut self, goal: Position) {
        // If another thread has taken the lane further, this covers what those steps waited for too.
        let mut order = self.lanes[goal.lane].order.clone();
        order.own = Some(goal);
        self.witness(&order);
    }

    /// Ends the hang at the head of a lane, if there is one.
    pub(super) fn end_hang(&mut self, lane: usize, instead: Option<Injected>) {
        if let Some(Step::Job(job)) =
            self.lanes[lane].queue.front_mut().map(|queued| &mut queued.step)
            && job.injected == Some(Injected::Hang)
        {
            job.injected = instead;
            self.activity += 1;
            self.signal();
        }
    }

    pub(super) fn ends(&self) -> Vec<Position> {
        let busy = self.lanes.iter().enumerate().filter(|(_, lane)| lane.len() > 0);
        busy.map(|(lane, state)| Position { lane, index: state.submitted }).collect()
    }
}

impl World {
    /// Lets every hung task run, as if it had never hung.
    pub(crate) fn release_hangs(&self) {
        let mut state = self.lock();
        for queued in state.lanes.iter_mut().flat_map(|lane| &mut lane.queue) {
            if let Step::Job(job) = &mut queued.step {
                job.injected.take_if(|injected| *injected == Injected::Hang);
            }
        }
        state.signal();
    }
}
