//! Runs a built model. Its streams take turns inside one task.

use std::collections::{HashMap, HashSet};

use super::step::{LoopGuard, Step, hang, read};
use crate::prelude::*;

/// One stream of a model.
pub(super) struct Track {
    pub stream: u32,
    /// Whether it starts with the model. The others wait to be activated or jumped to.
    pub head: bool,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Place {
    track: usize,
    step: usize,
}

pub(super) struct Program {
    tracks: Vec<Track>,
    labels: HashMap<u64, Place>,
    /// The events that the model records itself. A wait for any other passes.
    events: HashSet<u64>,
    length: usize,
}

impl Program {
    pub fn new(tracks: Vec<Track>) -> Self {
        let (mut labels, mut events, mut length) = (HashMap::new(), HashSet::new(), 0);
        for (track, Track { steps, .. }) in tracks.iter().enumerate() {
            length += steps.len();
            for (step, what) in steps.iter().enumerate() {
                match what {
                    Step::Label(id) => drop(labels.insert(*id, Place { track, step })),
                    Step::Submitted(Recorded::Record(event)) => drop(events.insert(*event)),
                    _ => {}
                }
            }
        }
        Self { tracks, labels, events, length }
    }

    pub fn execute(&self, run: &Run) -> Result {
        let mut execution = Execution {
            program: self,
            run,
            next: self.tracks.iter().map(|track| track.head.then_some(0)).collect(),
            recorded: HashSet::new(),
            guard: LoopGuard::default(),
            ended: false,
        };
        let mut moved = true;
        while std::mem::take(&mut moved) {
            for track in 0..self.tracks.len() {
                moved |= execution.advance(track)?;
            }
        }
        if !execution.ended {
            return Err(hang(run, "a model's streams have all stopped or wait for events, and none reached aclmdlRIEndTask".to_owned()));
        }
        Ok(())
    }
}

struct Execution<'a, 'r> {
    program: &'a Program,
    run: &'a Run<'r>,
    /// The next step of each track that is active.
    next: Vec<Option<usize>>,
    recorded: HashSet<u64>,
    guard: LoopGuard,
    ended: bool,
}

impl Execution<'_, '_> {
    /// Takes one step of a track, unless it is stopped or waiting.
    fn advance(&mut self, track: usize) -> Result<bool> {
        let (program, run) = (self.program, self.run);
        let Some(step) = self.next[track] else {
            return Ok(false);
        };
        let Some(what) = program.tracks[track].steps.get(step) else {
            return Ok(false);
        };
        let here = Place { track, step };
        self.next[track] = Some(step + 1);
        match what {
            Step::Submitted(Recorded::Task(task)) => {
                run.execute(task)?;
                self.guard.worked();
            }
            Step::Submitted(Recorded::Record(event)) => drop(self.recorded.insert(*event)),
            Step::Submitted(Recorded::Reset(event)) => drop(self.recorded.remove(event)),
            Step::Submitted(Recorded::Wait(event)) => {
                if program.events.contains(event) && !self.recorded.contains(event) {
                    self.next[track] = Some(step);
                    return Ok(false);
                }
            }
            Step::Label(_) => {}
            Step::Jump(jump) => {
                if let Some(target) = jump.decide(run)? {
                    let Some(&there) = program.labels.get(&target.id) else {
                        return Err(hang(
                            run,
                            format!(
                                "a model jumps to {}, which is set on none of its streams",
                                target.name
                            ),
                        ));
                    };
                    self.next[track] = None;
                    self.go(here, there, &target.name)?;
                }
            }
            Step::Activate(stream) => self.activate(here, *stream)?,
            &Step::SwitchStream { comparison, left, right, wide, stream } => {
                let value = |address| match wide {
                    true => read(run, address).map(i64::from_ne_bytes),
                    false => read(run, address).map(|bytes| i32::from_ne_bytes(bytes).into()),
                };
                if comparison.holds(value(left)?, value(right)?) {
                    self.next[track] = None;
                    self.activate(here, stream)?;
                }
            }
            Step::End => self.ended = true,
        }
        Ok(true)
    }

    fn activate(&mut self, here: Place, stream: u32) -> Result {
        match self.program.tracks.iter().position(|track| track.stream == stream) {
            Some(track) => {
                self.go(here, Place { track, step: 0 }, &format!("the start of stream {stream}"))
            }
            None => Err(hang(
                self.run,
                format!("a model activates stream {stream}, which is not one of its own"),
            )),
        }
    }

    /// Every cycle has a move that does not go forward, so only those are counted.
    fn go(&mut self, here: Place, there: Place, name: &str) -> Result {
        self.next[there.track] = Some(there.step);
        if there <= here {
            self.guard.turn(self.run, name, self.program.length)?;
        }
        Ok(())
    }
}
