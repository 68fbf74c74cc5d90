//! Dealing with work that nobody waits for, so that its races still show.
//!
//! Work that is about to be discarded is *rehearsed*: its steps are taken in order, and the bytes
//! that its copies declare are checked, but no data moves and none of the user's code runs.

use std::time::Instant;

use smallvec::smallvec;

use super::step::Blocker;
use super::task::Pace;
use super::world::Locked;
use crate::prelude::*;
use crate::thread;

/// How far the process is from its end.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Exit {
    #[default]
    NotYet,
    /// Exit handlers are destroying what the user's code needs, so it runs only if they wait for it.
    Begun,
    /// They are done, and this thread has rehearsed what was left.
    EndedBy(u32),
}

impl Locked<'_> {
    /// Notes that the host needs work done. False for a thread that exit has overtaken, whose work
    /// may have been rehearsed and must not pass for done.
    pub(super) fn resume(&mut self) -> bool {
        if self.exit == Exit::Begun {
            self.exit = Exit::NotYet;
            self.signal();
        }
        !matches!(self.exit, Exit::EndedBy(last) if last != thread::id())
    }

    fn rehearse(&mut self, goals: &[Position]) {
        for goal in goals {
            self.lanes[goal.lane].rehearses_until = goal.index;
        }
        for &goal in goals {
            // What stays blocked stays unchecked.
            let _ = self.advance(&mut smallvec![goal], Pace::Instant, &[], None);
        }
    }
}

impl World {
    /// Runs all queued work that can run, without the host seeing it complete.
    pub(crate) fn drain(&self) {
        self.run_unobserved(Pace::MayBlock);
    }

    /// The same, but leaves the user's code, which may be waiting for this thread, to workers, and
    /// waits for it no longer than the patience.
    pub(crate) fn settle(&self) {
        self.run_unobserved(Pace::Long);
    }

    fn run_unobserved(&self, pace: Pace) {
        let mut state = self.lock();
        let goals = state.ends();
        for &goal in &goals {
            let since = Instant::now();
            while let Err(Blocker::Running | Blocker::TooSlow) =
                state.advance(&mut smallvec![goal], pace, &goals, None)
                && since.elapsed() < self.patience
            {
                state.demand(goal);
                state.sleep(None, false);
            }
        }
    }

    /// Gets all that can still be learnt from streams that are about to be destroyed by force.
    pub(super) fn abandon(&self, streams: &[&Stream]) {
        for stream in streams {
            stream.finish_started_kernel();
        }
        let mut state = self.lock();
        let goals: Vec<_> = streams.iter().filter_map(|stream| state.end_of(stream).ok()).collect();
        state.rehearse(&goals);
    }

    pub(crate) fn begin_exit(&self) {
        self.lock().exit = Exit::Begun;
    }

    pub(crate) fn end_exit(&self) {
        let mut state = self.lock();
        state.exit = Exit::EndedBy(thread::id());
        let goals = state.ends();
        state.rehearse(&goals);
        for goal in goals {
            let why = "the process is ending, and has discarded this work";
            let error = Error::new(ACL_ERROR_RT_STREAM_ABORT, why);
            state.lanes[goal.lane].fault = Some((goal.index, error));
        }
    }
}
