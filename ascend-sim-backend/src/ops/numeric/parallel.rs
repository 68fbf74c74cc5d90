//! Shares the parts of one kernel with idle cores.
//!
//! A model is hundreds of kernels of tens of microseconds each, which is about what waking a thread
//! costs. So, unlike in a general pool, the caller works too and never waits for a helper that has
//! not started, and helpers stay awake for a moment after each job.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const STAY_AWAKE: Duration = Duration::from_micros(300);
/// Beyond this, memory bandwidth and waking cost more than the cores give.
const MAX_THREADS: usize = 16;

type Work<'a> = &'a (dyn Fn(usize) + Sync);

struct Job {
    /// Really borrowed from the caller of [`for_each`], until `unfinished` is zero.
    work: *const (dyn Fn(usize) + Sync),
    parts: usize,
    claimed: AtomicUsize,
    unfinished: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

// SAFETY: `work` points to a `Sync` closure, and the other fields are `Send + Sync`.
unsafe impl Send for Job {}
// SAFETY: as for `Send`.
unsafe impl Sync for Job {}

impl Job {
    fn run_parts(&self) {
        loop {
            let part = self.claimed.fetch_add(1, Ordering::Relaxed);
            if part >= self.parts {
                return;
            }
            // SAFETY: this part is unfinished, so `for_each` has not returned.
            let work = unsafe { &*self.work };
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(part))) {
                *lock(&self.panic) = Some(panic);
            }
            self.unfinished.fetch_sub(1, Ordering::Release);
        }
    }
}

/// Helpers see only the latest job. The caller of an earlier one finishes it alone.
struct Board {
    latest: Option<Arc<Job>>,
    sleepers: usize,
}

static BOARD: Mutex<Board> = Mutex::new(Board { latest: None, sleepers: 0 });
static POSTED: AtomicUsize = AtomicUsize::new(0);
static WAKE: Condvar = Condvar::new();
static HELPERS: LazyLock<usize> = LazyLock::new(|| {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let spawn = |_| thread::Builder::new().name("ascend-sim-ops".into()).spawn(help).ok();
    (1..cores.min(MAX_THREADS)).filter_map(spawn).count()
});

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn help() {
    let mut seen = 0;
    loop {
        let idle_since = Instant::now();
        while POSTED.load(Ordering::Relaxed) == seen && idle_since.elapsed() < STAY_AWAKE {
            thread::yield_now();
        }
        let mut board = lock(&BOARD);
        while POSTED.load(Ordering::Relaxed) == seen {
            board.sleepers += 1;
            board = WAKE.wait(board).unwrap_or_else(PoisonError::into_inner);
            board.sleepers -= 1;
        }
        seen = POSTED.load(Ordering::Relaxed);
        let job = board.latest.clone();
        drop(board);
        job.inspect(|job| job.run_parts());
    }
}

/// How many threads [`for_each`] can use.
pub fn threads() -> usize {
    *HELPERS + 1
}

/// Calls `work` once with each of `0..parts`, on any thread, and returns when all calls have.
pub fn for_each(parts: usize, work: Work<'_>) {
    if parts < 2 || *HELPERS == 0 {
        return (0..parts).for_each(work);
    }
    let job = Arc::new(Job {
        // SAFETY: only the lifetime changes, and the wait below outlasts every use.
        work: unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) },
        parts,
        claimed: AtomicUsize::new(0),
        unfinished: AtomicUsize::new(parts),
        panic: Mutex::new(None),
    });
    let mut board = lock(&BOARD);
    board.latest = Some(job.clone());
    let sleepers = board.sleepers;
    POSTED.fetch_add(1, Ordering::Relaxed);
    drop(board);
    if sleepers > 0 {
        WAKE.notify_all();
    }
    job.run_parts();
    while job.unfinished.load(Ordering::Acquire) != 0 {
        thread::yield_now();
    }
    if let Some(panic) = lock(&job.panic).take() {
        resume_unwind(panic);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrent_callers_each_get_every_part_run_once() {
        let call = || {
            for parts in 0..200 {
                let runs: Vec<_> = (0..parts).map(|_| AtomicUsize::new(0)).collect();
                for_each(parts, &|part| _ = runs[part].fetch_add(1, Ordering::Relaxed));
                assert!(runs.into_iter().all(|count| count.into_inner() == 1));
            }
        };
        thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(call)));
    }

    #[test]
    #[should_panic(expected = "part 5")]
    fn a_panic_reaches_the_caller() {
        for_each(8, &|part| assert!(part != 5, "part 5"));
    }
}
