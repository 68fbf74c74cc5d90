//! Faults of tasks: how they are kept, and when the host hears of them.

use std::ffi::CString;

use super::world::Locked;
use crate::prelude::*;
use crate::sanitizer::Operation;

/// What a task-failure callback is given. It starts as the vendor's structure does.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct ExceptionInfo {
    pub(crate) task: u32,
    pub(crate) stream: u32,
    pub(crate) thread: u32,
    pub(crate) device: u32,
    pub(crate) code: u32,
    /// Where the vendor has details by kind of task. Zero is the kind that has none.
    details: [u32; 3],
}

pub(super) struct Failure {
    index: u64,
    info: ExceptionInfo,
    timed_out: bool,
}

/// Whom the process wants told about failed tasks.
#[derive(Clone)]
pub(crate) struct FailureCallbacks {
    pub(crate) by_module: Vec<(CString, unsafe extern "C" fn(*mut aclrtExceptionInfo))>,
    pub(crate) by_type: rtErrorCallback,
}

pub(crate) static FAILURE_CALLBACKS: Mutex<FailureCallbacks> =
    Mutex::new(FailureCallbacks { by_module: Vec::new(), by_type: None });

impl Locked<'_> {
    /// Records a fault of the step that `stream` is at.
    pub(super) fn fail(
        &mut self,
        stream: &Stream,
        operation: Option<&Operation>,
        error: Error,
        timed_out: bool,
    ) {
        self.last_failure = self.world.tick();
        if self.end_of(stream).is_err() {
            return;
        }
        let lane = &mut self.lanes[stream.lane];
        let index = lane.done + 1;
        let info = ExceptionInfo {
            task: operation
                .and_then(|operation| operation.place)
                .map_or(0, |place| place.task as u32),
            stream: stream.id,
            thread: operation.map_or(0, |operation| operation.thread),
            device: stream.device().ordinal as u32,
            code: error.code.0 as u32,
            details: [0; 3],
        };
        lane.failures.push(Failure { index, info, timed_out });
        let halts = stream.context.note_fault(&error);
        lane.fault.get_or_insert((index, error));
        if halts {
            self.signal();
        }
    }

    /// Retires a lane's tasks up to `goal`, which is when the failure callbacks hear of them.
    pub(super) fn retire(&mut self, goal: Position) {
        let failures = &mut self.lanes[goal.lane].failures;
        if failures.is_empty() {
            return;
        }
        let due: Vec<_> = failures.extract_if(.., |failure| failure.index <= goal.index).collect();
        self.unlocked(|| due.into_iter().for_each(Failure::announce));
    }

    /// Takes the fault that a synchronize up to `goal` returns.
    pub(super) fn take_fault(&mut self, goal: Position) -> Result {
        self.lanes[goal.lane]
            .fault
            .take_if(|(index, _)| *index <= goal.index)
            .map_or(Ok(()), |(_, error)| Err(error))
    }
}

impl Failure {
    fn announce(mut self) {
        let FailureCallbacks { by_module, by_type } = FAILURE_CALLBACKS.lock().clone();
        let kind = match self.timed_out {
            _ if self.info.code == ACL_ERROR_RT_LOST_HEARTBEAT.0 as u32 => {
                rtExceptionType::RT_EXCEPTION_DEV_RUNNING_DOWN
            }
            true => rtExceptionType::RT_EXCEPTION_TASK_TIMEOUT,
            false => rtExceptionType::RT_EXCEPTION_TASK_FAILURE,
        };
        // SAFETY: whoever registered a callback vouched for it, and the info outlives the call.
        user_code(|| unsafe {
            by_module.iter().for_each(|(_, callback)| callback((&raw mut self.info).cast()));
            by_type.iter().for_each(|callback| callback(kind));
        });
    }
}
