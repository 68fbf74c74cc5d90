//! Small tools for sharing between threads.

use std::ffi::c_void;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::error::{Error, ErrorKind, Result};

/// Locks a mutex. None of ours is left inconsistent by a panic, so poison means nothing.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For locks on hot paths that are rarely contended: one atomic operation where a `Mutex` takes two.
pub(crate) type QuickLock<T> = spin::mutex::SpinMutex<T, spin::Yield>;
pub(crate) type QuickGuard<'a, T> = spin::mutex::SpinMutexGuard<'a, T, spin::Yield>;

/// A CANN handle or address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handle(pub *mut c_void);

// SAFETY: CANN's handles and addresses have no thread affinity, and this type dereferences nothing.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub(crate) const NULL: Self = Self(std::ptr::null_mut());
}

/// When a wait gives up.
#[derive(Clone, Copy)]
pub(crate) struct Deadline(Option<Instant>);

impl Deadline {
    pub(crate) const NEVER: Self = Self(None);

    pub(crate) fn after(timeout: Duration) -> Self {
        Self(Instant::now().checked_add(timeout))
    }

    fn remaining(self) -> Option<Duration> {
        self.0.map(|end| end.saturating_duration_since(Instant::now()))
    }

    /// For a lock that another thread may hold while CANN blocks it.
    pub(crate) fn acquire<T>(self, lock: &QuickLock<T>) -> Result<QuickGuard<'_, T>> {
        loop {
            match lock.try_lock() {
                Some(guard) => return Ok(guard),
                None if self.remaining() == Some(Duration::ZERO) => return Err(expired()),
                None => std::thread::yield_now(),
            }
        }
    }

    /// The time left as CANN takes it: it refuses 0.
    pub(crate) fn millis(self) -> Option<i32> {
        i32::try_from(self.remaining()?.as_micros().div_ceil(1000).max(1)).ok()
    }
}

fn expired() -> Error {
    Error::new(ErrorKind::Timeout, "the wait expired; the work goes on")
}

/// A lock whose acquisition can time out.
#[derive(Default)]
pub(crate) struct Turnstile {
    taken: Mutex<bool>,
    freed: Condvar,
}

pub(crate) struct Turn<'a>(&'a Turnstile);

impl Turnstile {
    pub(crate) fn pass(&self, deadline: Deadline) -> Result<Turn<'_>> {
        let patience = deadline.remaining().unwrap_or(Duration::MAX);
        let waited = self.freed.wait_timeout_while(lock(&self.taken), patience, |taken| *taken);
        let (mut taken, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(&mut *taken, true) {
            return Err(expired());
        }
        Ok(Turn(self))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *lock(&self.0.taken) = false;
        self.0.freed.notify_all();
    }
}
