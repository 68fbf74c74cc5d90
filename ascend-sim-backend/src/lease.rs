//! The simulator's side door for tests: private devices, findings, faults and counts.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::MutexGuard;

use crate::faults::{self, Fault};
use crate::prelude::*;
use crate::process::{self, LEASED};
use crate::sanitizer::{Finding, Findings};
use crate::settings::Schedule;
use crate::thread;
use crate::timeline::{TaskRecord, Timeline, TraceFile};

/// A view of some simulated devices: those of a [`Lease`], or the public ones.
pub struct Simulator {
    pub(crate) world: Arc<World>,
    devices: Vec<Arc<Device>>,
}

impl Simulator {
    pub(crate) fn new(world: Arc<World>, devices: Vec<Arc<Device>>) -> Self {
        Self { world, devices }
    }

    /// The devices that `aclrtGetDeviceCount` counts, which the whole process shares.
    ///
    /// # Errors
    /// The settings are not valid.
    pub fn global() -> Result<&'static Self> {
        Ok(&process::get()?.public)
    }

    /// The ids to pass to `aclrtSetDevice` or `aclrtCreateContext`.
    pub fn ordinals(&self) -> Vec<i32> {
        self.devices.iter().map(|device| device.ordinal).collect()
    }

    /// When queued work runs. A shuffled schedule prints as the setting that replays it.
    pub fn schedule(&self) -> Schedule {
        self.world.schedule
    }

    /// The bugs found, oldest first. A race shows only once both sides have run, so queued work is
    /// run before the answer is "none". To have every finding, call [`Self::drain`] first.
    pub fn findings(&self) -> Vec<Finding> {
        self.settled_findings().kept.clone()
    }

    /// Returns the findings and forgets them, for a test that expects some.
    pub fn take_findings(&self) -> Vec<Finding> {
        std::mem::take(&mut self.settled_findings().kept)
    }

    fn settled_findings(&self) -> MutexGuard<'_, Findings> {
        let none_yet = self.world.findings.lock().kept.is_empty();
        if none_yet && !process::is_forked() {
            self.world.settle();
        }
        self.world.findings.lock()
    }

    /// What has not been given back: memory, pool blocks, handles and `aclrtSetDevice` references,
    /// and memory that went only because its device was closed.
    pub fn leaks(&self) -> Vec<Finding> {
        let mut live = self.world.lock().ledger.leaks();
        let set = self.devices.iter().filter(|device| device.has_default_context());
        live.extend(set.map(|device| format!("device {} was set and never reset", device.ordinal)));
        self.world.leaks.lock().findings(live)
    }

    /// Runs all queued work that can run. It orders nothing, so it hides no race.
    pub fn drain(&self) {
        self.world.drain();
    }

    /// Arms a fault.
    ///
    /// # Errors
    /// It counts from 0, injects success, or names a device that is not one of these.
    pub fn inject(&self, fault: Fault) -> Result {
        faults::inject(&self.world, &self.devices, fault)
    }

    /// The faults that have yet to strike, with what is left of their counts, and those that last.
    pub fn armed_faults(&self) -> Vec<Fault> {
        self.world.faults.armed()
    }

    /// Disarms every fault, and brings lost devices back.
    pub fn clear_faults(&self) {
        self.world.faults.clear();
        self.devices.iter().for_each(|device| device.recover());
    }

    /// Lets the tasks that hang run.
    pub fn release_hangs(&self) {
        self.world.release_hangs();
    }

    /// How often a function has been called for these devices.
    pub fn calls(&self, function: Function) -> u64 {
        self.world.calls[function as usize].load(Relaxed)
    }

    /// Every function that has been called, and how often.
    pub fn call_counts(&self) -> Vec<(Function, u64)> {
        Function::ALL
            .iter()
            .map(|&function| (function, self.calls(function)))
            .filter(|&(_, calls)| calls > 0)
            .collect()
    }

    /// Sets the call counts to zero.
    pub fn reset_calls(&self) {
        self.world.calls.iter().for_each(|calls| calls.store(0, Relaxed));
    }

    /// The tasks that have run, if the lease was built with [`LeaseBuilder::log_tasks`].
    pub fn tasks(&self) -> Vec<TaskRecord> {
        self.world.timeline.log.as_ref().map(|log| log.lock().clone()).unwrap_or_default()
    }
}

/// Fresh devices for one test, which no other test can disturb or be disturbed by.
///
/// They are peers of each other, and are not counted by `aclrtGetDeviceCount`. A call counts for
/// the lease if it names something of the lease, or if its thread took the lease or last had one of
/// its contexts current. Dropping the lease closes the devices.
///
/// ```
/// use ascend_sim_backend::{Lease, api};
///
/// let lease = Lease::new(1)?;
/// let mut memory = std::ptr::null_mut();
/// // SAFETY: the output pointer is valid.
/// unsafe {
///     let _ = api().aclrtSetDevice(lease.ordinals()[0]);
///     let _ = api().aclrtMalloc(&mut memory, 64, acl_sys::aclrtMemMallocPolicy(0));
///     let _ = api().aclrtResetDevice(lease.ordinals()[0]);
/// }
/// assert_eq!(lease.findings(), []);
/// assert!(lease.leaks()[0].message.contains("64-byte buffer"));
/// # Ok::<(), ascend_sim_backend::Error>(())
/// ```
pub struct Lease(Simulator);

impl Lease {
    /// Leases `devices` devices with the process's settings.
    ///
    /// # Errors
    /// As for [`LeaseBuilder::build`].
    pub fn new(devices: usize) -> Result<Self> {
        Self::builder().devices(devices).build()
    }

    /// Starts describing a lease of one device.
    pub fn builder() -> LeaseBuilder {
        LeaseBuilder::default()
    }
}

impl Deref for Lease {
    type Target = Simulator;

    fn deref(&self) -> &Simulator {
        &self.0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if process::is_forked() {
            return;
        }
        for device in &self.devices {
            LEASED.write().remove(&device.ordinal);
            device.shut_down();
        }
        self.world.end();
    }
}

/// The choices for a [`Lease`]. What is not chosen comes from the process's settings.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct LeaseBuilder {
    devices: Option<usize>,
    memory: Option<u64>,
    schedule: Option<Schedule>,
    patience: Option<Duration>,
    trace: Option<PathBuf>,
    log_tasks: bool,
}

impl LeaseBuilder {
    /// How many devices, from 1 to 64.
    pub fn devices(self, count: usize) -> Self {
        Self { devices: Some(count), ..self }
    }

    /// Bytes of memory per device.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// When queued work runs.
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { schedule: Some(schedule), ..self }
    }

    /// How long nothing may move before a wait counts as deadlocked.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self }
    }

    /// Writes the timeline to a file, which is complete once the lease has been dropped.
    pub fn trace(self, path: impl Into<PathBuf>) -> Self {
        Self { trace: Some(path.into()), ..self }
    }

    /// Keeps a record of every task, for [`Simulator::tasks`].
    pub fn log_tasks(self) -> Self {
        Self { log_tasks: true, ..self }
    }

    /// Takes the lease.
    ///
    /// # Errors
    /// The settings are not valid, a number is out of range, or the trace cannot be written.
    pub fn build(self) -> Result<Lease> {
        let process = process::get()?;
        let mut settings = process.settings.clone();
        settings.devices = self.devices.unwrap_or(1);
        settings.memory = self.memory.or(settings.memory);
        settings.validate()?;
        ensure!(settings.devices > 0, ACL_ERROR_INVALID_PARAM, "a lease needs at least one device");
        let trace = self.trace.as_deref().map(TraceFile::create).transpose()?;
        let options = WorldOptions {
            schedule: self.schedule.unwrap_or(settings.schedule),
            patience: self.patience.unwrap_or(settings.patience),
            timeline: Timeline {
                trace: trace.or(process.public.world.timeline.trace.clone()),
                log: self.log_tasks.then(Mutex::default),
            },
        };
        let first = process::reserve_ordinals(settings.devices);
        let world = World::new(first as u64, &settings, options);
        let ordinals = (first..).take(settings.devices);
        let devices: Vec<_> = ordinals
            .map(|ordinal| Device::new(&world, ordinal, ordinal as u32, settings.capacity()))
            .collect();
        LEASED.write().extend(devices.iter().map(|device| (device.ordinal, device.clone())));
        thread::join(&world);
        Ok(Lease(Simulator::new(world, devices)))
    }
}
