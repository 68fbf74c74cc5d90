//! Findings, and how they are reported.

use std::fmt::{self, Display};

use super::CallSite;
use crate::prelude::*;
use crate::settings::Schedule;
use crate::thread;

/// A bug in a loop would otherwise bury the first finding, and then fill the memory.
const MAX_PRINTED: usize = 100;
const MAX_KEPT: usize = 10_000;

/// The exit status of a process that a finding ends.
const FATAL_STATUS: i32 = 86;

/// The kind of bug that a [`Finding`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Two operations touch the same bytes, one of them writes, and nothing orders them.
    Race,
    /// Memory is freed while queued work uses it, or is used or freed afterwards.
    UseAfterFree,
    /// A handle is used after its object was destroyed.
    StaleHandle,
    /// An access leaves its buffer, or hits none.
    Overrun,
    /// Bytes that were never written reach the host or a kernel.
    Uninitialized,
    /// The pinned source of a queued copy changed before the copy ran.
    SourceChanged,
    /// Something is destroyed before what depends on it.
    DestroyOrder,
    /// A wait can never end.
    Deadlock,
    /// An address lacks the alignment that CANN asks for.
    Misaligned,
    /// The runtime is called from a callback or a kernel.
    CallbackMisuse,
    /// The runtime is called in a forked child.
    Fork,
    /// Something was never freed or destroyed.
    Leak,
    /// Another rule of CANN is broken, which CANN itself does not check.
    Misuse,
}

impl Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Race => "race",
            Self::UseAfterFree => "use-after-free",
            Self::StaleHandle => "stale-handle",
            Self::Overrun => "overrun",
            Self::Uninitialized => "uninitialized",
            Self::SourceChanged => "source-changed",
            Self::DestroyOrder => "destroy-order",
            Self::Deadlock => "deadlock",
            Self::Misaligned => "misaligned",
            Self::CallbackMisuse => "callback-misuse",
            Self::Fork => "fork",
            Self::Leak => "leak",
            Self::Misuse => "misuse",
        })
    }
}

/// A bug that the sanitizer found. It prints as the block that went to stderr.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The kind of bug.
    pub kind: Kind,
    /// A line that sums it up, then the operations involved and what to change.
    pub message: String,
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ascend-sim: {}: {}", self.kind, self.message.replace('\n', "\n    "))
    }
}

impl Finding {
    /// Ends the process if the settings say that a finding does.
    pub(crate) fn exit_if_fatal() {
        if crate::settings().is_ok_and(|settings| settings.fatal) {
            // SAFETY: _exit has no preconditions. Exit handlers could need locks that this thread holds.
            unsafe { libc::_exit(FATAL_STATUS) }
        }
    }
}

/// What a world has found.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) kept: Vec<Finding>,
    total: usize,
}

impl World {
    /// Reports a bug, unless the sanitizer is off.
    #[cold]
    pub(crate) fn report(&self, kind: Kind, message: impl Into<String>) {
        if self.sanitizer {
            self.publish(Finding { kind, message: message.into() });
        }
    }

    /// Reports a bug in the C call that this thread is making.
    #[cold]
    pub(crate) fn report_call(&self, kind: Kind, message: impl Display) {
        self.report(kind, format!("{}: {message}{}", thread::call_name(), CallSite::here()));
    }

    pub(crate) fn publish(&self, mut finding: Finding) {
        if let schedule @ Schedule::Shuffled(_) = self.schedule {
            finding.message += &format!("\nreplay with ASCEND_SIM_SCHEDULE={schedule}");
        }
        let mut findings = self.findings.lock();
        findings.total += 1;
        if self.fatal {
            self.timeline.flush();
            // Past a test harness's capture, which would be lost with the process.
            let _ = std::io::Write::write_all(
                &mut std::io::stderr(),
                format!("{finding}\n").as_bytes(),
            );
            Finding::exit_if_fatal();
        }
        if findings.total <= MAX_PRINTED {
            eprintln!("{finding}");
        }
        if findings.total == MAX_PRINTED {
            eprintln!("(that was finding {MAX_PRINTED} of the simulator; no more are printed)");
        }
        if findings.kept.len() < MAX_KEPT {
            findings.kept.push(finding);
        }
    }
}
