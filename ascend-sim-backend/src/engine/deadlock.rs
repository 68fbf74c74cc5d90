//! Telling a deadlock from a wait for another thread.
//!
//! Any host thread could yet record the event or run the callback that a stream waits for. So a
//! wait is deadlocked only when the world has stood still for a while, and the process has no
//! thread that is working or sleeping, as opposed to waiting for another thread.

use std::fs;
use std::time::{Duration, Instant};

use super::step::Blocker;
use super::wait::Chain;
use super::workers::HEARTBEAT;
use super::world::Locked;
use crate::faults::Injected;
use crate::prelude::*;
use crate::thread;

/// How many times the usual patience a thread gets that is busy, or sleeps, all along.
const PATIENCE_WITH_BUSY_THREADS: u32 = 10;

/// A wait whose own time limit is further off than this counts as one without.
const LONGEST_WAIT_LIMIT: Duration = Duration::from_secs(30);

/// What another thread may yet do, in rising order of hope.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Prospect {
    Nothing,
    WaitsForAnother,
    Active,
}

/// One waiting thread's view of whether its world moves.
#[derive(Default)]
pub(super) struct Watch {
    still_since: Option<(u64, Instant)>,
    last_active: Option<Instant>,
}

impl Watch {
    /// Whether nothing can move any more. If so, tasks that are blocked are told.
    pub(super) fn is_deadlocked(&mut self, state: &mut Locked) -> bool {
        let still = match self.still_since {
            Some((activity, since))
                if activity == state.activity && state.busy == 0 && state.ready.is_empty() =>
            {
                since.elapsed()
            }
            _ => {
                self.still_since = Some((state.activity, Instant::now()));
                return false;
            }
        };
        let patience = state.world.patience;
        if still < 2 * HEARTBEAT {
            return false;
        }
        let hopeless = match Survey::recent(state) {
            _ if still >= patience.saturating_mul(PATIENCE_WITH_BUSY_THREADS) => true,
            Prospect::Nothing => true,
            Prospect::WaitsForAnother => {
                still >= patience
                    && self.last_active.is_none_or(|active| active.elapsed() >= 4 * HEARTBEAT)
            }
            Prospect::Active => {
                self.last_active = Some(Instant::now());
                false
            }
        };
        if !hopeless || state.try_last_resorts() {
            return false;
        }
        state.deadlocks += 1;
        state.signal();
        true
    }
}

/// The latest look at the process's threads. All waiters share it, since it costs a read per thread.
pub(super) struct Survey {
    taken: Instant,
    best: Prospect,
}

impl Survey {
    fn recent(state: &mut Locked) -> Prospect {
        if let Some(Self { taken, best }) = state.survey
            && taken.elapsed() < HEARTBEAT
        {
            return best;
        }
        let best = best_prospect(state);
        state.survey = Some(Self { taken: Instant::now(), best });
        best
    }
}

fn best_prospect(state: &Locked) -> Prospect {
    let Ok(threads) = fs::read_dir("/proc/self/task") else {
        return Prospect::WaitsForAnother;
    };
    let others = threads
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter(|&id| id != thread::id());
    others.map(|id| prospect(state, id)).max().unwrap_or(Prospect::Nothing)
}

fn prospect(state: &Locked, id: u32) -> Prospect {
    let sleeps_for_ever =
        state.sleepers.iter().find(|sleeper| sleeper.0 == id).map(|sleeper| sleeper.1);
    if sleeps_for_ever == Some(true) || state.workers.threads.contains(&id) {
        return Prospect::Nothing;
    }
    if sleeps_for_ever.is_some() || thread::works_elsewhere(id, state.world) {
        return Prospect::WaitsForAnother;
    }
    // "running", or the number of the system call that it is in, and the arguments.
    let call = fs::read_to_string(format!("/proc/self/task/{id}/syscall")).unwrap_or_default();
    let call: Vec<_> = call.split_whitespace().collect();
    let in_futex = call.first().is_none_or(|number| number.parse() == Ok(libc::SYS_futex));
    let has_timeout = call.get(4).is_some_and(|&timeout| timeout != "0x0");
    // The main thread of Rust's test harness waits with a timeout for as long as tests run.
    if in_futex && (!has_timeout || id == std::process::id()) {
        Prospect::WaitsForAnother
    } else {
        Prospect::Active
    }
}

impl Locked<'_> {
    /// Sets going what hardware would have got to by now, and says whether there was anything.
    fn try_last_resorts(&mut self) -> bool {
        let activity = self.activity;
        let mut hope = false;
        let latest = Instant::now() + LONGEST_WAIT_LIMIT;
        for end in self.ends() {
            self.end_hang(end.lane, Some(Injected::Timeout));
            let lane = &self.lanes[end.lane];
            hope |= lane.demanded < end.index || lane.gives_up_at.is_some_and(|time| time < latest);
            self.demand(end);
        }
        hope || self.activity != activity
    }

    pub(super) fn report_deadlock(&self, chain: &Chain, blocker: Blocker, code: aclError) -> Error {
        let mut lanes: Vec<_> = chain.iter().map(|position| position.lane).collect();
        if let Some(repeat) = (1..lanes.len()).find(|&index| lanes[..index].contains(&lanes[index]))
        {
            lanes.truncate(repeat + 1);
        }
        let names: Vec<_> = lanes.iter().map(|&lane| self.lanes[lane].describe()).collect();
        let (cause, fix) = match blocker {
            Blocker::Pump(pump) if pump == thread::pthread_id() => (
                "waits for a blocking callback that this very thread has subscribed to run".into(),
                "call aclrtProcessReport first, or subscribe another thread",
            ),
            Blocker::Pump(pump) => (
                format!(
                    "waits for a blocking callback, and thread {pump:#x} does not call aclrtProcessReport"
                ),
                "keep the subscribed thread in a loop around aclrtProcessReport",
            ),
            Blocker::Behind(_) => {
                ("closes the circle".into(), "queue each record before the wait for it")
            }
            _ => (
                "waits for an event that nothing is going to record".into(),
                "record the event, on another stream",
            ),
        };
        let message = format!(
            "this would wait for ever for {}, which {cause}",
            names.join(", which waits for ")
        );
        self.world.report_call(Kind::Deadlock, format_args!("{message}\nfix: {fix}"));
        Error::new(code, message)
    }
}
