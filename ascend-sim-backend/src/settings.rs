//! The process-wide settings, from the environment or from code.

use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::OnceLock;
use std::time::Duration;

use crate::faults::Fault;
use crate::memory::MAX_ALLOCATION;
use crate::prelude::*;

/// The most devices that CANN serves.
pub(crate) const MAX_DEVICES: usize = 64;

/// When queued work runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Schedule {
    /// As late as is legal: only when something needs it.
    #[default]
    Late,
    /// At random moments drawn from this seed.
    Shuffled(u64),
}

impl Schedule {
    /// A shuffled schedule with a fresh seed.
    pub fn random() -> Self {
        Self::Shuffled(RandomState::new().hash_one(()) >> 32)
    }
}

impl FromStr for Schedule {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_ascii_lowercase();
        let seed = text.strip_prefix("shuffle:").map(|seed| seed.trim().parse());
        match (text.as_str(), seed) {
            ("late", _) => Ok(Self::Late),
            ("shuffle", _) => Ok(Self::random()),
            (_, Some(Ok(seed))) => Ok(Self::Shuffled(seed)),
            _ => Err("expected late, shuffle or shuffle:SEED"),
        }
    }
}

/// Prints the value of `ASCEND_SIM_SCHEDULE` that replays this schedule.
impl Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Late => f.write_str("late"),
            Self::Shuffled(seed) => write!(f, "shuffle:{seed}"),
        }
    }
}

/// What the process simulates. Each field names the environment variable that sets it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The chip (`ASCEND_SIM_SOC`).
    pub chip: &'static Chip,
    /// The CANN release (`ASCEND_SIM_CANN`).
    pub release: Release,
    /// How many devices there are, at most 64 (`ASCEND_SIM_DEVICES`).
    pub devices: usize,
    /// Bytes of memory per device, in place of the chip's (`ASCEND_SIM_MEMORY`).
    pub memory: Option<u64>,
    /// When queued work runs (`ASCEND_SIM_SCHEDULE`).
    pub schedule: Schedule,
    /// Whether to look for bugs at all (`ASCEND_SIM_SANITIZER`).
    pub sanitizer: bool,
    /// Whether a finding ends the process (`ASCEND_SIM_FATAL`).
    pub fatal: bool,
    /// Whether to report leaks at exit (`ASCEND_SIM_LEAKS`).
    pub leaks: bool,
    /// How long nothing may move before a wait counts as deadlocked (`ASCEND_SIM_PATIENCE`).
    pub patience: Duration,
    /// Backward jumps after which a loop on the device counts as endless (`ASCEND_SIM_LOOP_LIMIT`).
    pub loop_limit: u64,
    /// Faults to inject into the public devices (`ASCEND_SIM_FAULTS`).
    pub faults: Vec<Fault>,
    /// Where to write the timeline (`ASCEND_SIM_TRACE`).
    pub trace: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            chip: &Chip::ASCEND_910B3,
            release: Release::V9_1,
            devices: 8,
            memory: None,
            schedule: Schedule::Late,
            sanitizer: true,
            fatal: false,
            leaks: false,
            patience: Duration::from_secs(3),
            loop_limit: 1_000_000,
            faults: Vec::new(),
            trace: None,
        }
    }
}

impl Settings {
    /// The defaults, changed by whichever `ASCEND_SIM_*` variables are set and not empty.
    ///
    /// # Errors
    /// A value that cannot be understood.
    pub fn from_env() -> Result<Self> {
        let default = Self::default();
        Ok(Self {
            chip: variable("ASCEND_SIM_SOC", Chip::named)?.unwrap_or(default.chip),
            release: variable("ASCEND_SIM_CANN", str::parse)?.unwrap_or(default.release),
            devices: variable("ASCEND_SIM_DEVICES", device_count)?.unwrap_or(default.devices),
            memory: variable("ASCEND_SIM_MEMORY", byte_count)?,
            schedule: variable("ASCEND_SIM_SCHEDULE", str::parse)?.unwrap_or(default.schedule),
            sanitizer: variable("ASCEND_SIM_SANITIZER", switch)?.unwrap_or(default.sanitizer),
            fatal: variable("ASCEND_SIM_FATAL", switch)?.unwrap_or(default.fatal),
            leaks: variable("ASCEND_SIM_LEAKS", switch)?.unwrap_or(default.leaks),
            patience: variable("ASCEND_SIM_PATIENCE", seconds)?.unwrap_or(default.patience),
            loop_limit: variable("ASCEND_SIM_LOOP_LIMIT", str::parse)?
                .unwrap_or(default.loop_limit),
            faults: variable("ASCEND_SIM_FAULTS", Fault::parse_list)?.unwrap_or_default(),
            trace: std::env::var_os("ASCEND_SIM_TRACE")
                .map(|path| PathBuf::from(OsStr::from_bytes(path.as_bytes().trim_ascii())))
                .filter(|path| !path.as_os_str().is_empty()),
        })
    }

    pub(crate) fn capacity(&self) -> u64 {
        self.memory.unwrap_or(self.chip.memory)
    }

    pub(crate) fn validate(&self) -> Result {
        let Self { devices, .. } = *self;
        ensure!(
            devices <= MAX_DEVICES,
            ACL_ERROR_INVALID_PARAM,
            "{devices} devices were asked for, and CANN serves at most {MAX_DEVICES}"
        );
        ensure!(
            self.capacity() <= MAX_ALLOCATION,
            ACL_ERROR_INVALID_PARAM,
            "a simulated device holds at most {} GiB",
            MAX_ALLOCATION >> 30
        );
        Ok(())
    }
}

fn variable<T, E: Display>(name: &str, parse: impl Fn(&str) -> Result<T, E>) -> Result<Option<T>> {
    let value = std::env::var_os(name).unwrap_or_default();
    match value.to_string_lossy().trim() {
        "" => Ok(None),
        text => match parse(text) {
            Ok(value) => Ok(Some(value)),
            Err(why) => bail!(ACL_ERROR_INVALID_PARAM, "{name}={text:?} is not valid: {why}"),
        },
    }
}

fn device_count(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&count| count <= MAX_DEVICES).ok_or("expected a number from 0 to 64")
}

fn byte_count(text: &str) -> Result<u64, &'static str> {
    let text = text.to_ascii_uppercase();
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let scale = match unit.trim() {
        "" | "B" => Some(1),
        "K" | "KB" | "KIB" => Some(1 << 10),
        "M" | "MB" | "MIB" => Some(1 << 20),
        "G" | "GB" | "GIB" => Some(1 << 30),
        _ => None,
    };
    let bytes =
        number.parse::<u64>().ok().zip(scale).and_then(|(number, scale)| number.checked_mul(scale));
    bytes.ok_or("expected a whole number of bytes, or of K, M or G, such as 512M")
}

fn switch(text: &str) -> Result<bool, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "on" | "true" | "yes" => Ok(true),
        "0" | "off" | "false" | "no" => Ok(false),
        _ => Err("expected 1 or 0"),
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

static SETTINGS: OnceLock<Result<Settings>> = OnceLock::new();

/// Sets what the process simulates, in place of the environment.
///
/// ```
/// use ascend_sim_backend::{Chip, Settings, configure};
///
/// let mut settings = Settings::from_env()?;
/// settings.chip = &Chip::ASCEND_310P3;
/// settings.devices = 2;
/// configure(settings)?;
/// # Ok::<(), ascend_sim_backend::Error>(())
/// ```
///
/// # Errors
/// A value is out of range, or the simulator has been used or configured already.
pub fn configure(settings: Settings) -> Result {
    settings.validate()?;
    let first = SETTINGS.set(Ok(settings)).is_ok();
    ensure!(
        first,
        ACL_ERROR_REPEAT_INITIALIZE,
        "the simulator is configured once, before its first use"
    );
    Ok(())
}

/// The settings in force.
///
/// # Errors
/// An environment variable cannot be understood. Every simulated call then fails with this error.
pub fn settings() -> Result<&'static Settings> {
    SETTINGS.get_or_init(Settings::from_env).as_ref().map_err(Error::clone)
}

/// The simulated chip. With bad settings no call gets far enough to see the stand-in.
pub(crate) fn chip() -> &'static Chip {
    settings().map_or(&Chip::ASCEND_910B3, |settings| settings.chip)
}

/// The simulated release. With bad settings its symbols resolve, so that calls can say what is wrong.
pub(crate) fn release() -> Release {
    settings().map_or(Release::V9_1, |settings| settings.release)
}
