//! What a task-failure callback can ask about the kernel that failed.

use std::collections::VecDeque;

use crate::prelude::*;

/// Callbacks come at the next synchronize, so only the latest failures are asked about.
const KEPT: usize = 64;

pub(crate) struct FailedLaunch {
    /// The ids of its stream and task.
    place: (u32, u32),
    /// Zero for a twin that was launched by name.
    pub function: usize,
    pub arguments: DeviceMemory,
    pub argument_bytes: usize,
}

#[derive(Default)]
struct FailedLaunches(Mutex<VecDeque<Arc<FailedLaunch>>>);

impl FailedLaunch {
    pub(super) fn note(run: &Run, function: usize, block: &[u8]) {
        let device = run.stream().device();
        let (Some(place), Ok(arguments)) = (
            run.operation.place,
            device.allocate_internal(block.len(), "a failed launch's arguments"),
        ) else {
            return;
        };
        arguments.write(0, block);
        let launch = Self {
            place: (place.stream, place.task as u32),
            function,
            arguments,
            argument_bytes: block.len(),
        };
        let launches = device.extension::<FailedLaunches>();
        let mut launches = launches.0.lock();
        launches.truncate(KEPT - 1);
        launches.push_front(Arc::new(launch));
    }

    pub(crate) fn of(info: &ExceptionInfo) -> Option<Arc<Self>> {
        let launches = Device::by_ordinal(info.device as i32).ok()?.extension::<FailedLaunches>();
        let launches = launches.0.lock();
        launches.iter().find(|launch| launch.place == (info.stream, info.task)).cloned()
    }
}
