//! HCCL allows one operation at a time on a device, whatever the communicator, stream or context.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use crate::Stream;
use crate::context::Core;
use crate::error::Result;
use crate::order::Stamp;
use crate::sync::{Deadline, lock};

static DEVICES: Mutex<BTreeMap<u32, Weak<Turns>>> = Mutex::new(BTreeMap::new());

/// Shared by all the communicators of one device.
#[derive(Default)]
pub(super) struct Turns {
    creating: Mutex<()>,
    latest: Mutex<Option<Queued>>,
}

struct Queued {
    core: Weak<Core>,
    stamp: Stamp,
}

impl Turns {
    pub(super) fn of(ordinal: u32) -> Arc<Self> {
        let mut devices = lock(&DEVICES);
        devices.retain(|_, turns| turns.strong_count() > 0);
        let known = devices.get(&ordinal).and_then(Weak::upgrade);
        let turns = known.unwrap_or_default();
        devices.insert(ordinal, Arc::downgrade(&turns));
        turns
    }

    /// Communicators are created one at a time too.
    pub(super) fn create(&self) -> MutexGuard<'_, ()> {
        lock(&self.creating)
    }

    /// Runs `queue`, which puts one operation on `stream`, after the device's previous one.
    pub(super) fn take(
        &self,
        stream: &Stream<'_>,
        queue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (core, lane) = (stream.core(), stream.running_lane("an HCCL operation")?);
        let mut latest = lock(&self.latest);
        if let Some(previous) = &*latest {
            match previous.core.upgrade() {
                Some(other) if other.id() == core.id() => {
                    core.follow(lane, stream.raw(), previous.stamp, None)?;
                }
                Some(other) => finish_in(&other, previous.stamp)?,
                None => {}
            }
        }
        // Waiting in another context has made that one current.
        let _entered = core.enter()?;
        // Whoever needs the earlier work must not wait for other ranks.
        stream.mark();
        let queued = queue();
        *latest = Some(Queued { core: core.this.clone(), stamp: lane.now() });
        queued
    }
}

/// Waits on the host for another context's operation. A fault in it stays with that context.
fn finish_in(other: &Core, stamp: Stamp) -> Result<()> {
    let finish = || {
        let _entered = other.raw.enter()?;
        other.finish(stamp).or_else(|_| other.drain(other.lane(stamp.lane()), Deadline::NEVER))
    };
    other.while_open(finish).unwrap_or(Ok(()))
}
