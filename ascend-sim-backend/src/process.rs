//! What there is one of per process: the public devices, the leased ones, and the hooks for `fork`
//! and `exit`.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};

use crate::prelude::*;
use crate::sanitizer::Finding;
use crate::settings::{Schedule, Settings, settings};
use crate::timeline::{Timeline, TraceFile};
use crate::{Simulator, faults};

/// Leased devices are numbered from here, well clear of any id that a test would expect to fail.
const FIRST_LEASED_ORDINAL: i32 = 1_000_000;

pub(crate) struct Process {
    pub(crate) settings: &'static Settings,
    pub(crate) public: Simulator,
    /// The public devices, or why CANN would report none.
    pub(crate) visible: Result<Vec<Arc<Device>>>,
    pub(crate) renumbered: bool,
}

static PROCESS: OnceLock<Result<Process>> = OnceLock::new();
static NEXT_LEASED_ORDINAL: AtomicI32 = AtomicI32::new(FIRST_LEASED_ORDINAL);
static FORKED: AtomicBool = AtomicBool::new(false);
pub(crate) static LEASED: RwLock<BTreeMap<i32, Arc<Device>>> = RwLock::new(BTreeMap::new());
/// The device that a thread without a context gets, if `aclInit` was given one.
pub(crate) static DEFAULT_DEVICE: Mutex<Option<i32>> = Mutex::new(None);

/// Starts the simulator if this is its first use.
pub(crate) fn get() -> Result<&'static Process> {
    let start =
        || start().inspect_err(|error| eprintln!("the Ascend simulator cannot start: {error}"));
    PROCESS.get_or_init(start).as_ref().map_err(Error::clone)
}

fn start() -> Result<Process> {
    let settings = settings()?;
    settings.validate()?;
    let trace = settings.trace.as_deref().map(TraceFile::create).transpose()?;
    let options = WorldOptions {
        schedule: settings.schedule,
        patience: settings.patience,
        timeline: Timeline { trace, log: None },
    };
    let world = World::new(0, settings, options);
    let list = std::env::var("ASCEND_RT_VISIBLE_DEVICES").ok();
    let visible = visible_ids(list.as_deref(), settings.devices);
    let visible = visible.map(|ids| {
        ids.into_iter()
            .zip(0..)
            .map(|(id, ordinal)| Device::new(&world, ordinal, id, settings.capacity()))
            .collect::<Vec<_>>()
    });
    let devices = visible.clone().unwrap_or_default();
    settings.faults.iter().try_for_each(|&fault| faults::inject(&world, &devices, fault))?;
    if let schedule @ Schedule::Shuffled(_) = settings.schedule {
        eprintln!(
            "the Ascend simulator shuffles its schedule; replay with ASCEND_SIM_SCHEDULE={schedule}"
        );
    }
    extern "C" fn in_child() {
        FORKED.store(true, Relaxed);
    }
    // SAFETY: both hooks can be called at any time.
    unsafe {
        libc::pthread_atfork(None, None, Some(in_child));
        libc::atexit(begin_exit);
    }
    Ok(Process {
        settings,
        public: Simulator::new(world, devices),
        visible,
        renumbered: list.is_some(),
    })
}

/// Reads `ASCEND_RT_VISIBLE_DEVICES` as CANN does: up to the first entry that is no device.
fn visible_ids(list: Option<&str>, devices: usize) -> Result<Vec<u32>> {
    ensure!(devices > 0, ACL_ERROR_RT_NO_DEVICE, "the simulator was told to have no devices");
    let Some(list) = list else {
        return Ok((0..devices as u32).collect());
    };
    let parse = |entry: &str| {
        entry
            .parse()
            .ok()
            .filter(|&id| entry.bytes().all(|byte| byte.is_ascii_digit()) && id < devices as u32)
    };
    let ids: Vec<u32> = list.split(',').map_while(parse).take(devices).collect();
    ensure!(
        !ids.is_empty() && ids.is_sorted_by(|a, b| a < b),
        ACL_ERROR_RT_NO_DEVICE,
        "ASCEND_RT_VISIBLE_DEVICES={list:?} must list ids below {devices} in ascending order, without repeats"
    );
    Ok(ids)
}

/// The simulator, if this very process has started it.
fn started() -> Option<&'static Process> {
    PROCESS.get()?.as_ref().ok().filter(|_| !is_forked())
}

extern "C" fn begin_exit() {
    if let Some(process) = started() {
        process.public.world.begin_exit();
    }
}

/// Runs after the program's exit handlers and static destructors, which may still wait and free.
#[used]
// SAFETY: the section holds pointers to functions of this type.
#[unsafe(link_section = ".fini_array")]
static END_EXIT: extern "C" fn() = end_exit;

extern "C" fn end_exit() {
    let Some(Process { settings, public, .. }) = started() else {
        return;
    };
    // Queued copies can still show a race, and belong on the timeline.
    public.world.end_exit();
    if settings.leaks {
        public.leaks().into_iter().for_each(|leak| public.world.publish(leak));
    }
    worlds().iter().for_each(|world| world.timeline.flush());
}

/// The world of the public devices. Only calls that have got past [`get`] ask for it.
pub(crate) fn public_world() -> Arc<World> {
    get().expect("the simulator has started").public.world.clone()
}

/// Sets aside ordinals for a lease, and returns the first.
pub(crate) fn reserve_ordinals(count: usize) -> i32 {
    NEXT_LEASED_ORDINAL.fetch_add(count as i32, Relaxed)
}

/// Whether there has ever been a lease.
pub(crate) fn has_leased() -> bool {
    NEXT_LEASED_ORDINAL.load(Relaxed) != FIRST_LEASED_ORDINAL
}

/// The public world and those of the running leases.
pub(crate) fn worlds() -> Vec<Arc<World>> {
    let mut worlds: Vec<_> = LEASED.read().values().map(|device| device.world.clone()).collect();
    worlds.dedup_by_key(|world| world.id);
    worlds.push(public_world());
    worlds
}

pub(crate) fn leased_device(ordinal: i32) -> Option<Arc<Device>> {
    (ordinal >= FIRST_LEASED_ORDINAL).then(|| LEASED.read().get(&ordinal).cloned())?
}

pub(crate) fn default_device() -> Option<i32> {
    *DEFAULT_DEVICE.lock()
}

pub(crate) fn is_forked() -> bool {
    FORKED.load(Relaxed)
}

/// Refuses a call in a forked child, where any lock may be held by a thread that is not there.
#[cold]
pub(crate) fn refuse_fork(function: Function) -> Error {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    let message = "called in a child that was forked after the runtime had been used, where CANN fails or hangs";
    if !REPORTED.swap(true, Relaxed) && settings().is_ok_and(|settings| settings.sanitizer) {
        let advice = "fix: fork before the first call, or start the child with exec";
        let text = format!(
            "{}\n",
            Finding { kind: Kind::Fork, message: format!("{function}: {message}\n{advice}") }
        );
        // SAFETY: the text is valid for its length.
        unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
        Finding::exit_if_fatal();
    }
    Error::new(ACL_ERROR_RT_INTERNAL_ERROR, message)
}

#[cfg(test)]
mod tests {
    use super::visible_ids;

    #[test]
    fn visible_devices_are_read_as_cann_reads_them() {
        let read = |list| visible_ids(Some(list), 4).ok();
        assert_eq!(read("1,3"), Some(vec![1, 3]));
        assert_eq!(read("1,9,2"), Some(vec![1]));
        assert_eq!(read("0,2,"), Some(vec![0, 2]));
        assert_eq!(read("0, 2"), Some(vec![0]));
        for refused in ["0,2,1", "1,1", "", "x", "4", "-1", "+1"] {
            assert_eq!(read(refused), None, "{refused:?}");
        }
    }
}
