//! Short ways to make C calls on a leased device.

#![allow(dead_code, unused_imports)]

pub use std::ffi::c_void;
use std::ops::Deref;
pub use std::ptr::{null, null_mut};
use std::sync::mpsc;
pub use std::time::{Duration, Instant};

pub use acl_sys::*;
pub use ascend_sim_backend::{Fault, Kind, Lease, LeaseBuilder, Schedule, api};

/// Calls a C function, and gives what it returns.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe)]
        let returned = unsafe { ascend_sim_backend::api().$name($($argument),*) };
        returned.unwrap()
    }};
}

/// Calls a C function, which has to succeed.
macro_rules! ok {
    ($($call:tt)*) => {{
        let code = call!($($call)*);
        assert_eq!(code, acl_sys::ACL_SUCCESS, "{}", $crate::support::error_text());
    }};
}

/// Calls a C function whose first parameter is its output, and gives the output.
macro_rules! make {
    ($name:ident($($argument:expr),*)) => {{
        let mut output = std::ptr::null_mut();
        ok!($name(&mut output, $($argument),*));
        output
    }};
}

pub type Pointer = *mut c_void;

pub const ANY_DIRECTION: aclrtMemcpyKind = aclrtMemcpyKind::ACL_MEMCPY_DEFAULT;

/// A lease whose first device is set on this thread. It fails the test on a finding left in it.
pub struct Rig(Lease);

impl Rig {
    pub fn new() -> Self {
        Self::with(Lease::builder())
    }

    pub fn with(builder: LeaseBuilder) -> Self {
        let rig = Self(builder.build().unwrap());
        ok!(aclrtSetDevice(rig.device()));
        rig
    }

    /// The ordinal of the first device.
    pub fn device(&self) -> i32 {
        self.ordinals()[0]
    }

    /// Takes the one finding that there has to be, of this kind and with all these words.
    #[track_caller]
    pub fn expect(&self, kind: Kind, words: &[&str]) {
        let findings = self.take_findings();
        assert_eq!(
            findings.iter().map(|finding| finding.kind).collect::<Vec<_>>(),
            [kind],
            "{findings:#?}"
        );
        let text = findings[0].to_string();
        assert!(text.starts_with(&format!("ascend-sim: {kind}: ")));
        words.iter().for_each(|word| assert!(text.contains(word), "no {word:?} in {text}"));
    }
}

impl Deref for Rig {
    type Target = Lease;

    fn deref(&self) -> &Lease {
        &self.0
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.drain();
            assert_eq!(self.findings(), []);
        }
    }
}

/// Takes this thread's error text.
pub fn error_text() -> String {
    let text = call!(aclGetRecentErrMsg());
    if text.is_null() {
        String::new()
    } else {
        unsafe { std::ffi::CStr::from_ptr(text) }.to_string_lossy().into()
    }
}

pub fn stream() -> aclrtStream {
    make!(aclrtCreateStream())
}

/// An event that behaves as one would expect.
pub fn event() -> aclrtEvent {
    make!(aclrtCreateEventExWithFlag(ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE))
}

/// An event that stays set until it is reset, and can be waited for before it is recorded.
pub fn latch() -> aclrtEvent {
    make!(aclrtCreateEventWithFlag(ACL_EVENT_SYNC))
}

/// Device memory that was never written.
pub fn fresh(size: usize) -> Pointer {
    make!(aclrtMalloc(size, aclrtMemMallocPolicy(0)))
}

pub fn filled(size: usize, value: u8) -> Pointer {
    let memory = fresh(size);
    ok!(aclrtMemset(memory, size, value.into(), size));
    memory
}

pub fn pinned(size: usize, value: u8) -> Pointer {
    let memory = make!(aclrtMallocHost(size));
    host(memory, size).fill(value);
    memory
}

/// Pinned memory, as the host sees it now.
pub fn host<'a>(memory: Pointer, size: usize) -> &'a mut [u8] {
    unsafe { std::slice::from_raw_parts_mut(memory.cast(), size) }
}

pub fn at(memory: Pointer, offset: usize) -> Pointer {
    memory.wrapping_byte_add(offset)
}

/// Device memory, by a blocking copy.
pub fn read(memory: Pointer, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    ok!(aclrtMemcpy(bytes.as_mut_ptr().cast(), size, memory, size, ANY_DIRECTION));
    bytes
}

pub fn copy(stream: aclrtStream, target: Pointer, source: Pointer, size: usize) {
    ok!(aclrtMemcpyAsync(target, size, source, size, ANY_DIRECTION, stream));
}

pub fn fill(stream: aclrtStream, target: Pointer, value: u8, size: usize) {
    ok!(aclrtMemsetAsync(target, size, value.into(), size, stream));
}

pub fn sync(stream: aclrtStream) {
    ok!(aclrtSynchronizeStream(stream));
}

pub fn record(stream: aclrtStream) -> aclrtEvent {
    let event = event();
    ok!(aclrtRecordEvent(event, stream));
    event
}

/// Makes `later` wait for all that `earlier` has been given.
pub fn order(earlier: aclrtStream, later: aclrtStream) {
    let event = record(earlier);
    ok!(aclrtStreamWaitEvent(later, event));
    ok!(aclrtDestroyEvent(event));
}

/// A closure as a C callback and its data. It is leaked.
pub fn callback(closure: impl FnMut() + 'static) -> (aclrtCallback, Pointer) {
    unsafe extern "C" fn run(data: Pointer) {
        unsafe { (*data.cast::<Box<dyn FnMut()>>())() }
    }
    (Some(run), Box::into_raw(Box::new(Box::new(closure) as Box<dyn FnMut()>)).cast())
}

pub fn host_function(stream: aclrtStream, closure: impl FnMut() + 'static) {
    let (function, data) = callback(closure);
    ok!(aclrtLaunchHostFunc(stream, function, data));
}

/// Holds a stream up until the result is dropped.
pub fn gate(stream: aclrtStream) -> mpsc::Sender<()> {
    let (open, opened) = mpsc::channel();
    host_function(stream, move || assert!(opened.recv().is_err()));
    open
}

/// Runs `work` on a new thread, with this thread's context current there.
pub fn spawn<R: Send + 'static>(work: impl FnOnce() -> R + 'static) -> std::thread::JoinHandle<R> {
    struct Sendable<T>(T);
    // SAFETY: the tests move only handles and addresses, which any thread may use.
    unsafe impl<T> Send for Sendable<T> {}
    let parcel = Sendable((make!(aclrtGetCurrentContext()), work));
    std::thread::spawn(move || {
        let Sendable((context, work)) = { parcel };
        ok!(aclrtSetCurrentContext(context));
        work()
    })
}
