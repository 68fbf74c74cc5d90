//! Who touched memory: a task or a blocking call, and where the program asked for it.

use std::backtrace::Backtrace;
use std::cell::Cell;
use std::fmt::{self, Display};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use crate::prelude::*;
use crate::thread;

/// Where a task is queued.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) position: Position,
    pub(crate) stream: u32,
    pub(crate) device: i32,
    /// The task's number on its stream.
    pub(crate) task: u64,
}

/// One run of a task, or one blocking call.
pub(crate) struct Operation {
    pub(crate) name: Name,
    /// `None` for a blocking call.
    pub(crate) place: Option<Place>,
    /// When the host asked for it.
    pub(crate) tick: Tick,
    pub(crate) thread: u32,
    pub(crate) site: CallSite,
    /// The kinds of finding that name it already.
    reported: AtomicU32,
}

impl Operation {
    pub(crate) fn new(name: Name, place: Option<Place>, tick: Tick, site: CallSite) -> Arc<Self> {
        Arc::new(Self {
            name,
            place,
            tick,
            thread: thread::id(),
            site,
            reported: AtomicU32::new(0),
        })
    }

    /// The C call that this thread is making.
    pub(crate) fn this_call(world: &World) -> Arc<Self> {
        Self::new(thread::call_name().into(), None, world.tick(), CallSite::sample(world))
    }

    /// Whether this is the first finding of its kind about this operation.
    pub(crate) fn first_report(&self, kind: Kind) -> bool {
        let bit = 1 << kind as u32;
        self.reported.fetch_or(bit, Relaxed) & bit == 0
    }

    fn lane(&self) -> Option<usize> {
        self.place.map(|place| place.position.lane)
    }

    /// What to add so that `self` runs before `later`.
    pub(crate) fn missing_wait(&self, later: &Self) -> String {
        match (self.place, later.place) {
            (Some(first), Some(second)) if first.device != second.device => format!(
                "missing wait: synchronize stream {} of device {} before {} is submitted on device {}",
                first.stream, first.device, later.name, second.device
            ),
            (Some(first), Some(second)) => format!(
                "missing wait: record an event on stream {} after {}, and make stream {} wait for it before {}",
                first.stream, self.name, second.stream, later.name
            ),
            (Some(first), None) => {
                format!("missing wait: synchronize stream {} before {}", first.stream, later.name)
            }
            (None, _) => {
                format!("missing wait: let {} return before {} is called", self.name, later.name)
            }
        }
    }
}

impl Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Some(Place { task, stream, device, .. }) => {
                write!(f, "{} (task {task} on stream {stream} of device {device})", self.name)
            }
            None => write!(f, "{} (on the host, thread {})", self.name, self.thread),
        }
    }
}

/// The latest operation of each stream, and of the host, among some operations.
#[derive(Clone, Default)]
pub(crate) struct Users(SmallVec<[Arc<Operation>; 1]>);

impl Users {
    pub(crate) fn add(&mut self, operation: &Arc<Operation>) {
        match self.0.binary_search_by_key(&operation.lane(), |user| user.lane()) {
            Ok(index) if self.0[index].tick < operation.tick => self.0[index] = operation.clone(),
            Ok(_) => {}
            Err(index) => self.0.insert(index, operation.clone()),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<Operation>> {
        self.0.iter()
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&Operation) -> bool) {
        self.0.retain(|user| keep(user));
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    pub(crate) fn same_as(&self, other: &Self) -> bool {
        self.iter().map(Arc::as_ptr).eq(other.iter().map(Arc::as_ptr))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    None,
    Affordable,
    All,
}

static WANTED: LazyLock<Wanted> =
    LazyLock::new(|| match std::env::var("RUST_BACKTRACE").as_deref() {
        Err(_) | Ok("" | "0") => Wanted::None,
        Ok("full") => Wanted::All,
        Ok(_) => Wanted::Affordable,
    });

/// The stack of a call. It prints as lines to append to a finding, or as nothing.
#[derive(Clone)]
pub(crate) enum CallSite {
    Unwanted,
    Skipped,
    Known(Arc<Backtrace>),
}

impl CallSite {
    pub(crate) fn here() -> Self {
        match *WANTED {
            Wanted::None => Self::Unwanted,
            _ => Self::Known(Arc::new(Backtrace::force_capture())),
        }
    }

    /// The stack of a call that is probably innocent. Unwinding costs ten times what a small task
    /// does, and many people always set `RUST_BACKTRACE=1`, so a thread that keeps up a high rate
    /// of calls gets only some of them.
    pub(crate) fn sample(world: &World) -> Self {
        match *WANTED {
            _ if !world.sanitizer => Self::Unwanted,
            Wanted::Affordable if !Self::affordable() => Self::Skipped,
            _ => Self::here(),
        }
    }

    fn affordable() -> bool {
        const BURST: u32 = 2000;
        const REFILL: Duration = Duration::from_micros(250);
        const CALLS_PER_CLOCK_READING: u32 = 16;
        thread_local! {
            static LEFT: Cell<u32> = const { Cell::new(BURST) };
            static SKIPPED: Cell<u32> = const { Cell::new(0) };
            static REFILLED: Cell<Option<Instant>> = const { Cell::new(None) };
        }
        if LEFT.get() == 0
            && SKIPPED
                .replace(SKIPPED.get().wrapping_add(1))
                .is_multiple_of(CALLS_PER_CLOCK_READING)
        {
            let now = Instant::now();
            let earned =
                REFILLED.get().map_or(1, |then| (now - then).as_micros() / REFILL.as_micros());
            if earned > 0 {
                REFILLED.set(Some(now));
                LEFT.set(earned.min(BURST.into()) as u32);
            }
        }
        LEFT.replace(LEFT.get().saturating_sub(1)) > 0
    }
}

impl Display for CallSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_FRAMES: usize = 10;
        let text = match self {
            Self::Unwanted => return Ok(()),
            Self::Skipped => {
                return f
                    .write_str("\n    call site skipped for speed; RUST_BACKTRACE=full keeps all");
            }
            Self::Known(backtrace) => backtrace.to_string(),
        };
        // A backtrace prints each frame as "N: function", then "at file:line" if that is known.
        let mut frames: Vec<String> = Vec::new();
        for line in text.lines().map(str::trim) {
            match (line.starts_with("at "), frames.last_mut()) {
                (true, Some(frame)) => *frame += &format!(" {line}"),
                _ => frames.push(line.split_once(": ").map_or(line, |(_, name)| name).to_owned()),
            }
        }
        frames.retain(|frame| !is_plumbing(frame));
        frames.iter().take(MAX_FRAMES).try_for_each(|frame| write!(f, "\n    in {frame}"))
    }
}

/// Whether a frame is of the simulator, the bindings, or the Rust or C runtime.
fn is_plumbing(frame: &str) -> bool {
    const NAMES: [&str; 9] = [
        "ascend_sim_backend",
        "acl_sys::",
        "std::",
        "core::",
        "alloc::",
        "test::",
        "__",
        "_start",
        "start_thread",
    ];
    let (name, file) = frame.split_once(" at ").unwrap_or((frame, ""));
    let in_sources_of =
        |package| file.split_once(package).is_some_and(|(_, rest)| rest.contains("/src/"));
    NAMES.iter().any(|prefix| name.trim_start_matches('<').starts_with(prefix))
        || ["/rustc/", "ascend-sim-backend", "acl-sys"].into_iter().any(in_sources_of)
}
