//! Fault injection.

use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::prelude::*;

/// Something to go wrong. `nth` counts from 1, starting when the fault is injected, and devices
/// are named by ordinal. Each variant shows its spelling in `ASCEND_SIM_FAULTS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are described above, once")]
pub enum Fault {
    /// The nth call of a function does nothing and returns `code`, or null: `aclrtMalloc:3:207001`.
    Call { function: Function, nth: u64, code: aclError },
    /// The same for the nth call of any function that returns a status: `any:3:507000`.
    AnyCall { nth: u64, code: aclError },
    /// The nth allocation of device or pinned memory fails: `oom:3`.
    OutOfMemory { nth: u64 },
    /// Each device has only this many streams, default ones included: `streams:4`.
    StreamLimit(usize),
    /// Each device has only this many hardware events: `events:4`.
    EventLimit(usize),
    /// The nth kernel, operator or model submitted faults instead of running: `kernel:3`.
    Kernel { nth: u64 },
    /// The nth asynchronous copy or fill submitted faults instead of running: `copy:3`.
    Copy { nth: u64 },
    /// The nth kernel, copy or collective submitted hangs until it is released: `hang:3`.
    Hang { nth: u64 },
    /// A device stops answering now, until it is closed and opened again: `lost:0`.
    DeviceLost { device: i32 },
    /// The device that runs the nth kernel, copy or collective is lost then: `lost-at:3`.
    DeviceLostAt { nth: u64 },
    /// The link between two devices is down, in both directions: `link:0:1`.
    PeerLink { from: i32, to: i32 },
    /// Every `aclrtStreamWaitEvent` succeeds and does nothing, to show that a test depends on its waits: `skip-waits`.
    SkipWaits,
}

impl FromStr for Fault {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        fn number<T: FromStr>(text: &str) -> Result<T, String> {
            text.parse().map_err(|_| format!("{text:?} is not a number that fits"))
        }
        let fields: Vec<_> = text.split(':').map(str::trim).collect();
        let mut fault = match (fields[0].to_ascii_lowercase().as_str(), &fields[1..]) {
            ("oom", [nth]) => Self::OutOfMemory { nth: number(nth)? },
            ("streams", [limit]) => Self::StreamLimit(number(limit)?),
            ("events", [limit]) => Self::EventLimit(number(limit)?),
            ("kernel", [nth]) => Self::Kernel { nth: number(nth)? },
            ("copy", [nth]) => Self::Copy { nth: number(nth)? },
            ("hang", [nth]) => Self::Hang { nth: number(nth)? },
            ("lost", [device]) => Self::DeviceLost { device: number(device)? },
            ("lost-at", [nth]) => Self::DeviceLostAt { nth: number(nth)? },
            ("skip-waits", []) => Self::SkipWaits,
            ("link", [from, to]) => Self::PeerLink { from: number(from)?, to: number(to)? },
            ("any", [nth, code]) => {
                Self::AnyCall { nth: number(nth)?, code: aclError(number(code)?) }
            }
            (name, [nth, code]) => {
                let function = Function::ALL
                    .iter()
                    .find(|function| function.name().eq_ignore_ascii_case(name));
                let function =
                    *function.ok_or_else(|| format!("there is no function {:?}", fields[0]))?;
                Self::Call { function, nth: number(nth)?, code: aclError(number(code)?) }
            }
            _ => {
                return Err(format!(
                    "{text:?} is none of FUNCTION:N:CODE, any:N:CODE, oom:N, streams:N, events:N, \
                     kernel:N, copy:N, hang:N, lost:DEVICE, lost-at:N, link:DEVICE:DEVICE and skip-waits"
                ));
            }
        };
        fault.validate()?;
        Ok(fault)
    }
}

impl Fault {
    pub(crate) fn parse_list(text: &str) -> Result<Vec<Self>, String> {
        text.split([',', ';']).filter(|item| !item.trim().is_empty()).map(str::parse).collect()
    }

    fn validate(&mut self) -> Result<(), &'static str> {
        match self {
            Self::Call { code, .. } | Self::AnyCall { code, .. } if *code == ACL_SUCCESS => {
                Err("an injected code cannot be 0, which is success")
            }
            _ => match self.countdown() {
                Some(0) => Err("calls and tasks are counted from 1"),
                _ => Ok(()),
            },
        }
    }

    fn countdown(&mut self) -> Option<&mut u64> {
        match self {
            Self::Call { nth, .. }
            | Self::AnyCall { nth, .. }
            | Self::OutOfMemory { nth }
            | Self::Kernel { nth }
            | Self::Copy { nth }
            | Self::Hang { nth }
            | Self::DeviceLostAt { nth } => Some(nth),
            _ => None,
        }
    }
}

/// What happens to a task in place of running.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Injected {
    Fault,
    Hang,
    /// A hang that has lasted too long.
    Timeout,
    DeviceLost,
}

/// A world's injected faults that have yet to strike, or that last.
#[derive(Default)]
pub(crate) struct Faults {
    any: AtomicBool,
    armed: Mutex<Vec<Fault>>,
}

impl Faults {
    pub(crate) fn armed(&self) -> Vec<Fault> {
        self.armed.lock().clone()
    }

    pub(crate) fn clear(&self) {
        self.armed.lock().clear();
    }

    /// Counts one occurrence for each fault that it `concerns`, and takes one whose turn it is.
    fn strike(&self, concerns: impl Fn(&Fault) -> bool) -> Option<Fault> {
        if !self.any.load(Relaxed) {
            return None;
        }
        let mut struck = None;
        self.armed.lock().retain_mut(|fault| {
            let due = concerns(fault)
                && fault.countdown().is_some_and(|left| {
                    *left -= 1;
                    *left == 0
                });
            if due {
                struck.get_or_insert(*fault);
            }
            !due
        });
        struck
    }

    pub(crate) fn on_call(&self, called: Function, returns_status: bool) -> Result {
        let struck = self.strike(|fault| match *fault {
            Fault::Call { function, .. } => function == called,
            Fault::AnyCall { .. } => returns_status && !called.name().starts_with("ascendSim"),
            _ => false,
        });
        match struck {
            Some(Fault::Call { code, .. } | Fault::AnyCall { code, .. }) => {
                bail!(code, "injected failure")
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn on_allocation(&self) -> Result {
        let struck = self.strike(|fault| matches!(fault, Fault::OutOfMemory { .. }));
        ensure!(struck.is_none(), ACL_ERROR_RT_MEMORY_ALLOCATION, "out of memory (injected)");
        Ok(())
    }

    pub(crate) fn on_task(&self, unit: Unit) -> Option<Injected> {
        let struck = self.strike(|fault| match fault {
            Fault::Kernel { .. } => unit.runs_kernels(),
            Fault::Copy { .. } => unit == Unit::Copy,
            Fault::Hang { .. } | Fault::DeviceLostAt { .. } => unit != Unit::Control,
            _ => false,
        });
        struck.map(|fault| match fault {
            Fault::Hang { .. } => Injected::Hang,
            Fault::DeviceLostAt { .. } => Injected::DeviceLost,
            _ => Injected::Fault,
        })
    }

    fn latest<T>(&self, pick: impl Fn(Fault) -> Option<T>) -> Option<T> {
        self.any.load(Relaxed).then(|| self.armed.lock().iter().rev().copied().find_map(pick))?
    }

    pub(crate) fn stream_limit(&self) -> usize {
        let limit = self
            .latest(|fault| if let Fault::StreamLimit(limit) = fault { Some(limit) } else { None });
        limit.unwrap_or(chip().max_streams)
    }

    pub(crate) fn event_limit(&self) -> usize {
        let limit = self
            .latest(|fault| if let Fault::EventLimit(limit) = fault { Some(limit) } else { None });
        limit.unwrap_or(chip().max_events)
    }

    pub(crate) fn skips_waits(&self) -> bool {
        self.latest(|fault| (fault == Fault::SkipWaits).then_some(())).is_some()
    }

    pub(crate) fn link_is_down(&self, a: i32, b: i32) -> bool {
        let links = [Fault::PeerLink { from: a, to: b }, Fault::PeerLink { from: b, to: a }];
        self.latest(|fault| links.contains(&fault).then_some(())).is_some()
    }
}

/// Injects a fault into the world of these devices.
pub(crate) fn inject(world: &World, devices: &[Arc<Device>], mut fault: Fault) -> Result {
    fault.validate().map_err(|why| Error::new(ACL_ERROR_INVALID_PARAM, why))?;
    let find = |ordinal| match devices.iter().find(|device| device.ordinal == ordinal) {
        Some(device) => Ok(device),
        None => bail!(
            ACL_ERROR_RT_INVALID_DEVICEID,
            "{fault:?} names device {ordinal}, which is not among these devices"
        ),
    };
    match fault {
        Fault::DeviceLost { device } => {
            find(device)?.lose();
            world.wake();
            return Ok(());
        }
        Fault::PeerLink { from, to } => drop((find(from)?, find(to)?)),
        _ => {}
    }
    world.faults.armed.lock().push(fault);
    world.faults.any.store(true, Relaxed);
    Ok(())
}
