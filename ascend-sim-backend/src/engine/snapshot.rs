//! A look at every stream, which runs nothing and orders nothing.

use std::collections::BTreeMap;

use crate::prelude::*;

pub(crate) struct StreamSnapshot {
    pub(crate) stream: Arc<Stream>,
    /// Steps queued or running.
    pub(crate) pending: usize,
    /// What its next synchronize will return.
    pub(crate) fault: Option<Error>,
}

impl World {
    /// The streams of each open device, by its ordinal.
    pub(crate) fn snapshot(&self) -> BTreeMap<i32, Vec<StreamSnapshot>> {
        let mut devices = BTreeMap::<_, Vec<_>>::new();
        for lane in &self.lock().lanes {
            let Some(stream) = lane.stream.clone() else {
                continue;
            };
            let fault = lane.fault.as_ref().map(|(_, fault)| fault.clone());
            devices.entry(stream.device().ordinal).or_default().push(StreamSnapshot {
                stream,
                pending: lane.len(),
                fault,
            });
        }
        devices
    }
}
