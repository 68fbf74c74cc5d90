//! Work for a stream.

use std::fmt::{self, Display};
use std::ops::Deref;

use smallvec::SmallVec;

use crate::prelude::*;

/// What findings and the timeline call a task.
#[derive(Clone)]
pub(crate) enum Name {
    Static(&'static str),
    Shared(Arc<str>),
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Static(name) => name,
            Self::Shared(name) => name,
        }
    }
}

impl Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

impl From<&'static str> for Name {
    fn from(name: &'static str) -> Self {
        Self::Static(name)
    }
}

impl From<Arc<str>> for Name {
    fn from(name: Arc<str>) -> Self {
        Self::Shared(name)
    }
}

impl From<String> for Name {
    fn from(name: String) -> Self {
        Self::Shared(name.into())
    }
}

/// The part of the chip that runs a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Vector,
    Cube,
    Copy,
    Collective,
    /// The task scheduler itself: markers, branches and callbacks.
    Control,
}

impl Unit {
    pub(crate) fn runs_kernels(self) -> bool {
        matches!(self, Self::Vector | Self::Cube)
    }

    pub(crate) fn fault_code(self) -> aclError {
        match self {
            Self::Vector => ACL_ERROR_RT_VECTOR_CORE_EXCEPTION,
            Self::Cube => ACL_ERROR_RT_AICORE_EXCEPTION,
            Self::Copy => ACL_ERROR_RT_SYS_DMA,
            Self::Collective => ACL_ERROR_RT_FFTS_PLUS_EXCEPTION,
            Self::Control => ACL_ERROR_RT_TS_ERROR,
        }
    }

    pub(crate) fn timeout_code(self) -> aclError {
        match self {
            Self::Vector => ACL_ERROR_RT_VECTOR_CORE_TIMEOUT,
            Self::Cube => ACL_ERROR_RT_AICORE_TIMEOUT,
            Self::Collective => ACL_ERROR_RT_FFTS_PLUS_TIMEOUT,
            Self::Copy | Self::Control => ACL_ERROR_RT_TASK_TIMEOUT,
        }
    }

    /// Its category on the timeline.
    pub(crate) fn category(self) -> &'static str {
        match self {
            Self::Vector | Self::Cube => "kernel",
            Self::Copy => "copy",
            Self::Collective => "collective",
            Self::Control => "control",
        }
    }
}

/// How long a task can hold up the thread that runs it, which decides who may run it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pace {
    /// Not at all: events, and the like.
    Instant,
    /// For a small copy.
    Brief,
    /// While it computes.
    Long,
    /// For as long as it likes.
    MayBlock,
    /// The same, and it must not run on a thread of the user's.
    Callback,
}

/// Memory that a task is known, when submitted, to use.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub(crate) address: u64,
    pub(crate) len: usize,
    /// `None` for a pointer argument of a kernel.
    pub(crate) access: Option<Access>,
}

/// A piece of work. It runs outside all locks, and can run any number of times.
#[derive(Clone)]
pub(crate) struct Task {
    pub(super) name: Name,
    pub(super) unit: Unit,
    pub(super) pace: Pace,
    pub(super) eager: bool,
    pub(super) uses: SmallVec<[Use; 2]>,
    pub(super) body: Arc<dyn Fn(&Run) -> Result + Send + Sync>,
}

impl Task {
    /// An error from `body` is a fault of the stream.
    pub(crate) fn new(
        name: impl Into<Name>,
        unit: Unit,
        body: impl Fn(&Run) -> Result + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            unit,
            pace: Pace::Long,
            eager: false,
            uses: SmallVec::new(),
            body: Arc::new(body),
        }
    }

    /// A task of the copy engine that moves `len` bytes.
    pub(crate) fn transfer(
        name: &'static str,
        len: usize,
        body: impl Fn(&Run) -> Result + Send + Sync + 'static,
    ) -> Self {
        let pace = if len <= 1 << 20 { Pace::Brief } else { Pace::Long };
        Self { pace, ..Self::new(name, Unit::Copy, body) }
    }

    pub(crate) fn name(&self) -> &Name {
        &self.name
    }

    /// Whether running it may put other streams' work, or the host's, before the rest of its stream.
    pub(super) fn may_order_streams(&self) -> bool {
        self.pace >= Pace::MayBlock && !self.unit.runs_kernels()
    }

    /// Declares a read, so that a bad address is reported at the call that is to blame.
    pub(crate) fn reads(self, address: u64, len: usize) -> Self {
        self.declare(address, len, Some(Access::Read))
    }

    /// Declares a write.
    pub(crate) fn writes(self, address: u64, len: usize) -> Self {
        self.declare(address, len, Some(Access::Write))
    }

    /// Declares an argument that may be a pointer.
    pub(crate) fn mentions(self, address: u64) -> Self {
        self.declare(address, 1, None)
    }

    fn declare(mut self, address: u64, len: usize, access: Option<Access>) -> Self {
        if len > 0 {
            self.uses.push(Use { address, len, access });
        }
        self
    }

    /// Marks a task that runs the user's code, or waits for other tasks.
    pub(crate) fn may_block(self) -> Self {
        Self { pace: self.pace.max(Pace::MayBlock), ..self }
    }

    /// A task that stands in for this one, and decides when to execute it.
    pub(crate) fn with_body(self, body: impl Fn(&Run) -> Result + Send + Sync + 'static) -> Self {
        Self { unit: Unit::Control, body: Arc::new(body), ..self }.may_block()
    }

    /// Makes the task run without anyone waiting for it.
    pub(crate) fn eager(self) -> Self {
        Self { eager: true, ..self }
    }
}
