//! A hardware flag that streams set, clear and wait for.

use std::time::Duration;

use super::lane::{Awaited, Mark, Step};
use crate::prelude::*;

/// It stays set until it is cleared, and a wait may be queued before anything is going to set it.
#[derive(Clone, Default)]
pub(crate) struct Latch(Arc<Mutex<LatchState>>);

#[derive(Default)]
struct LatchState {
    world: Option<u64>,
    set_by: Option<Arc<Mark>>,
    /// The queued steps that will set it, oldest first.
    setters: std::collections::VecDeque<Position>,
}

impl Latch {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    /// Ties the latch to the first world that uses it, since positions mean nothing in another.
    pub(super) fn claim(&self, world: &World) -> Result {
        let owner = *self.0.lock().world.get_or_insert(world.id);
        ensure!(
            owner == world.id,
            ACL_ERROR_RT_PARAM_INVALID,
            "it is in use on the devices of another test"
        );
        Ok(())
    }

    pub(super) fn expect(&self, setter: Position) {
        self.0.lock().setters.push_back(setter);
    }

    pub(super) fn withdraw(&self, setter: Position) {
        let setters = &mut self.0.lock().setters;
        setters.iter().position(|&other| other == setter).map(|index| setters.remove(index));
    }

    pub(super) fn set(&self, mark: &Arc<Mark>) {
        self.withdraw(mark.position);
        self.0.lock().set_by = Some(mark.clone());
    }

    pub(super) fn clear(&self) {
        self.0.lock().set_by = None;
    }

    /// The mark at which it was set, or else the step that will set it, if there is one.
    pub(super) fn test(&self) -> Result<Arc<Mark>, Option<Position>> {
        let state = self.0.lock();
        state.set_by.clone().ok_or(state.setters.front().copied())
    }
}

impl Stream {
    pub(crate) fn set_latch(&self, latch: &Latch) -> Result {
        latch.claim(self.world())?;
        self.push_mark(Some(latch.clone()), None).map(drop)
    }

    /// Holds the stream until the latch is set, for at most `limit`, and then clears it.
    pub(crate) fn take_latch(&self, latch: &Latch, limit: Option<Duration>) -> Result {
        latch.claim(self.world())?;
        let awaited = Awaited::Latch { latch: latch.clone(), clear: true };
        self.push(|_| Step::Wait(awaited, limit)).map(drop)
    }

    pub(crate) fn clear_latch(&self, latch: &Latch) -> Result {
        latch.claim(self.world())?;
        self.push(|_| Step::Clear(latch.clone())).map(drop)
    }
}
