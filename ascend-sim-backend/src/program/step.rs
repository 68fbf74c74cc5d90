//! The steps of a program, and the decisions that they take when they run.

use crate::prelude::*;

/// A label, as the steps that jump to it know it.
#[derive(Clone)]
pub(crate) struct Target {
    pub id: u64,
    pub name: Arc<str>,
}

pub(crate) enum Step {
    Submitted(Recorded),
    Label(u64),
    Jump(Jump),
    /// Starts another stream of the model from its first step.
    Activate(u32),
    /// Does the same and stops this stream, if the comparison of two device words holds.
    SwitchStream {
        comparison: Comparison,
        left: u64,
        right: u64,
        wide: bool,
        stream: u32,
    },
    End,
}

pub(crate) enum Jump {
    Always(Target),
    If {
        word: u64,
        comparison: Comparison,
        value: u32,
        target: Target,
    },
    /// An index past the end takes the last target.
    Indexed {
        word: u64,
        targets: Vec<Target>,
    },
}

impl Jump {
    /// Where to go on, or `None` for the next step.
    pub(super) fn decide(&self, run: &Run) -> Result<Option<&Target>> {
        let read_word = |address| read(run, address).map(u32::from_ne_bytes);
        Ok(match self {
            Self::Always(target) => Some(target),
            Self::If { word, comparison, value, target } => {
                comparison.holds(read_word(*word)?.into(), (*value).into()).then_some(target)
            }
            Self::Indexed { word, targets } => {
                targets.get(read_word(*word)? as usize).or(targets.last())
            }
        })
    }
}

pub(super) fn read<const N: usize>(run: &Run, address: u64) -> Result<[u8; N]> {
    // SAFETY: the accessor has checked that the `N` bytes are readable until the task ends.
    Ok(unsafe { run.read(address, N)?.cast::<[u8; N]>().read() })
}

#[derive(Clone, Copy)]
pub(crate) struct Comparison(fn(&i64, &i64) -> bool);

impl Comparison {
    pub fn new(condition: rtCondition_t) -> Result<Self> {
        Ok(Self(match condition {
            rtCondition_t::RT_EQUAL => i64::eq,
            rtCondition_t::RT_NOT_EQUAL => i64::ne,
            rtCondition_t::RT_GREATER => i64::gt,
            rtCondition_t::RT_GREATER_OR_EQUAL => i64::ge,
            rtCondition_t::RT_LESS => i64::lt,
            rtCondition_t::RT_LESS_OR_EQUAL => i64::le,
            rtCondition_t(other) => {
                bail!(ACL_ERROR_RT_PARAM_INVALID, "there is no condition {other}")
            }
        }))
    }

    pub(super) fn holds(self, left: i64, right: i64) -> bool {
        self.0(&left, &right)
    }
}

/// Tells a loop that will not end from one that is long.
#[derive(Default)]
pub(crate) struct LoopGuard {
    turns: u64,
    /// Turns since a task last ran. Only tasks change the words that decide a jump.
    idle_turns: usize,
}

impl LoopGuard {
    pub fn worked(&mut self) {
        self.idle_turns = 0;
    }

    /// Counts a backward jump to `place` in a program of `steps` steps.
    pub fn turn(&mut self, run: &Run, place: &str, steps: usize) -> Result {
        self.turns += 1;
        self.idle_turns += 1;
        let limit = crate::settings()?.loop_limit;
        if self.idle_turns > steps {
            return Err(hang(
                run,
                format!(
                    "the loop at {place} is endless: it runs no task that could change its condition"
                ),
            ));
        }
        if self.turns > limit {
            return Err(hang(
                run,
                format!(
                    "the loop at {place} seems endless: it has jumped back {limit} times\nif it is meant to run longer, raise ASCEND_SIM_LOOP_LIMIT"
                ),
            ));
        }
        Ok(())
    }
}

/// Reports what would hang an NPU, and ends the program with a fault instead.
pub(super) fn hang(run: &Run, what: String) -> Error {
    run.world().report(Kind::Deadlock, format!("on stream {}, {what}", run.stream().id));
    Error::new(ACL_ERROR_RT_MODEL_EXECUTE, what)
}
