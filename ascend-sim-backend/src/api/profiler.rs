//! Profiling. Markers always reach the timeline; a session also writes those it saw to `markers.csv`.

use std::ffi::{CStr, OsStr};
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, slice};

use crate::prelude::*;

const MAX_PATH: usize = 4096;
const MAX_DEVICES: u32 = 64;

static SESSION: Mutex<Option<Session>> = Mutex::new(None);
/// The devices of each configuration.
static CONFIGS: Handles<Vec<i32>> = Handles::new("profiler configuration");

struct Session {
    file: PathBuf,
    began: Instant,
    /// While started, the devices to watch; none stands for all.
    watching: Option<Vec<i32>>,
    table: String,
}

fn initialize(directory: &[u8]) -> Result {
    let mut session = SESSION.lock();
    ensure!(
        session.as_ref().is_none_or(|session| session.watching.is_none()),
        ACL_ERROR_PROF_ALREADY_RUN,
        "the profiler is running"
    );
    let directory = Path::new(OsStr::from_bytes(directory));
    let absolute = fs::create_dir_all(directory).and_then(|()| directory.canonicalize());
    let absolute = absolute.map_err(|error| {
        Error::new(ACL_ERROR_INVALID_FILE, format!("cannot create {directory:?}: {error}"))
    })?;
    *session = Some(Session {
        file: absolute.join("markers.csv"),
        began: Instant::now(),
        watching: None,
        table: "microseconds,device,stream,marker\n".to_owned(),
    });
    Ok(())
}

fn start(devices: Vec<i32>) -> Result {
    let Some(session) = &mut *SESSION.lock() else {
        bail!(ACL_ERROR_PROF_NOT_RUN, "the profiler was not initialised");
    };
    session.watching = Some(devices);
    Ok(())
}

fn stop() -> Result {
    if let Some(Session { file, watching, table, .. }) = &mut *SESSION.lock()
        && watching.take().is_some()
    {
        fs::write(&file, table).map_err(|error| {
            Error::new(ACL_ERROR_PROFILING_FAILURE, format!("cannot write {file:?}: {error}"))
        })?;
    }
    Ok(())
}

fn submit_marker(id: u64, stream: aclrtStream) -> Result {
    let marker = Task::new("marker", Unit::Control, move |run: &Run| {
        run.mark(&format!("marker {id}"));
        let (device, stream) = (run.stream().device().ordinal, run.stream().id);
        if let Some(Session { began, watching: Some(devices), table, .. }) = &mut *SESSION.lock()
            && (devices.is_empty() || devices.contains(&device))
        {
            let _ = writeln!(table, "{},{device},{stream},{id}", began.elapsed().as_micros());
        }
        Ok(())
    });
    Stream::for_submit(stream)?.submit(marker).map(drop)
}

pub(crate) fn rtProfilerTrace(id: u64, _notify: bool, _flags: u32, stream: rtStream_t) -> Result {
    submit_marker(id, stream)
}

pub(crate) unsafe fn aclrtProfTrace(data: *mut c_void, length: i32, stream: aclrtStream) -> Result {
    non_null(data, "userdata")?;
    // The record is a packed marker id, model id and 16-bit tag.
    ensure!(
        (1..=18).contains(&length),
        ACL_ERROR_RT_PARAM_INVALID,
        "length {length} is not in 1..=18"
    );
    let mut id = [0; 8];
    // SAFETY: the C caller passes `length` bytes, and no more than `id` holds are copied.
    unsafe { data.cast::<u8>().copy_to(id.as_mut_ptr(), id.len().min(length as usize)) };
    submit_marker(u64::from_ne_bytes(id), stream)
}

pub(crate) unsafe fn aclprofInit(path: *const c_char, length: usize) -> Result {
    non_null(path, "profilerResultPath")?;
    ensure!(
        (1..=MAX_PATH).contains(&length),
        ACL_ERROR_INVALID_PARAM,
        "length {length} is not in 1..={MAX_PATH}"
    );
    ensure!(
        SESSION.lock().is_none(),
        ACL_ERROR_REPEAT_INITIALIZE,
        "the profiler is already initialised"
    );
    // SAFETY: the C caller passes `length` bytes.
    initialize(unsafe { slice::from_raw_parts(path.cast(), length) })
}

pub(crate) fn aclprofFinalize() -> Result {
    let stopped = stop();
    *SESSION.lock() = None;
    stopped
}

pub(crate) unsafe fn aclprofCreateConfig(
    devices: *mut u32,
    count: u32,
    _metrics: aclprofAicoreMetrics,
    events: *const aclprofAicoreEvents,
    _data_types: u64,
) -> Result<*mut aclprofConfig> {
    non_null(devices, "deviceIdList")?;
    ensure!(
        (1..=MAX_DEVICES).contains(&count),
        ACL_ERROR_INVALID_PARAM,
        "deviceNums {count} is not in 1..={MAX_DEVICES}"
    );
    ensure!(events.is_null(), ACL_ERROR_INVALID_PARAM, "aicoreEvents is reserved and must be null");
    let mut ordinals = Vec::new();
    // SAFETY: the C caller passes `count` ids.
    for &id in unsafe { slice::from_raw_parts(devices, count as usize) } {
        let ordinal = Device::by_ordinal(id as i32)?.ordinal;
        ensure!(
            !ordinals.contains(&ordinal),
            ACL_ERROR_INVALID_PARAM,
            "device {id} is listed twice"
        );
        ordinals.push(ordinal);
    }
    Ok(CONFIGS.insert(Arc::new(ordinals)).cast())
}

/// Null stands for every device.
fn devices_of(config: *const aclprofConfig) -> Result<Vec<i32>> {
    if config.is_null() {
        return Ok(Vec::new());
    }
    let devices = CONFIGS
        .get(config.cast_mut().cast())
        .map_err(|error| error.with_code(ACL_ERROR_INVALID_PARAM))?;
    Ok(devices.to_vec())
}

pub(crate) fn aclprofDestroyConfig(config: *const aclprofConfig) -> Result {
    non_null(config, "profilerConfig")?;
    devices_of(config)?;
    CONFIGS.remove(config.cast_mut().cast()).map(drop)
}

pub(crate) fn aclprofStart(config: *const aclprofConfig) -> Result {
    start(devices_of(config)?)
}

pub(crate) fn aclprofStop(config: *const aclprofConfig) -> Result {
    devices_of(config)?;
    stop()
}

pub(crate) unsafe fn rtProfilerInit(
    directory: *const c_char,
    _address: *const c_char,
    _job: *const c_char,
) -> Result {
    ensure!(
        release() == Release::Legacy,
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "this call no longer works; use aclprofInit"
    );
    non_null_rt(directory, "profdir")?;
    // SAFETY: the C caller passes a string.
    initialize(unsafe { CStr::from_ptr(directory) }.to_bytes()).map_err(as_rt)
}

pub(crate) use self::rtProfilerInit as rtSetProfDirEx;

pub(crate) fn rtProfilerStart() -> Result {
    start(Vec::new()).map_err(as_rt)
}

pub(crate) fn rtProfilerStop() -> Result {
    stop().map_err(as_rt)
}

fn as_rt(error: Error) -> Error {
    error.with_code(ACL_ERROR_RT_PROFILING_ERROR)
}
