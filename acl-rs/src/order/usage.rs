//! Which streams have used a resource, and when.

use super::lane::{Hold, Lane};
use super::stamp::{Stamp, StampSet};
use crate::error::Result;

/// How work uses a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Read,
    /// Another thread may be using another part, through a split view.
    Write,
    /// Under a `&mut` to the whole resource, so no other thread is using it.
    WriteAlone,
}

#[derive(Default)]
pub(crate) struct Usage {
    reads: StampSet,
    writes: StampSet,
}

impl Usage {
    /// Whether `test` holds for all the earlier work that a use in `mode` must follow.
    #[inline]
    pub(crate) fn all(&self, mode: Mode, mut test: impl FnMut(Stamp) -> bool) -> bool {
        self.writes.all(&mut test) && (mode == Mode::Read || self.reads.all(&mut test))
    }

    /// Whether new work on `lane` already follows all that a use in `mode` must.
    #[inline(always)]
    pub(crate) fn is_behind(&self, lane: &Lane, mode: Mode) -> bool {
        self.writes.has_only(lane.id) && (mode == Mode::Read || self.reads.has_only(lane.id))
            || self.is_followed(lane, mode)
    }

    fn is_followed(&self, lane: &Lane, mode: Mode) -> bool {
        self.all(mode, |stamp| lane.follows(stamp))
    }

    /// Visits the same work as [`Self::all`], up to the first error.
    #[inline]
    pub(crate) fn try_each(
        &self,
        mode: Mode,
        mut visit: impl FnMut(Stamp) -> Result<()>,
    ) -> Result<()> {
        let mut result = Ok(());
        self.all(mode, |stamp| {
            result = visit(stamp);
            result.is_ok()
        });
        result
    }

    /// Notes the work just queued on `lane`, which follows everything that [`Self::all`] visits.
    /// Takes the lane's `hold` only if a stamp must change that another thread could be changing too.
    #[inline(always)]
    pub(crate) fn stamp<'a>(&self, mode: Mode, lane: &'a Lane, hold: &mut Option<Hold<'a>>) {
        let stamps = match mode {
            Mode::Read => &self.reads,
            Mode::Write => &self.writes,
            // Whoever follows this write follows all the rest.
            Mode::WriteAlone => {
                self.reads.reset(None);
                return self.writes.reset(Some(lane.now()));
            }
        };
        if !stamps.covers(lane.now()) {
            hold.get_or_insert_with(|| lane.hold());
            stamps.raise(lane.now());
        }
    }

    /// Forgets everything. No other thread may be using the resource.
    pub(crate) fn clear(&self) {
        self.reads.reset(None);
        self.writes.reset(None);
    }

    /// Takes on the stamps of `other` that `keep` accepts, as writes. No other thread may be adding any.
    pub(crate) fn inherit(&self, other: &Self, keep: impl Fn(Stamp) -> bool) {
        other.all(Mode::Write, |stamp| {
            if keep(stamp) {
                self.writes.raise(stamp);
            }
            true
        });
    }
}
