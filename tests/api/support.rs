//! What the tests share.

use std::sync::mpsc::{self, Sender};

use acl_rs::sim::{LeaseBuilder, Simulator};
use acl_rs::sys::Function;
use acl_rs::{Device, Error, ErrorKind, Result, Stream};

/// Stalls a stream until the value is dropped.
pub struct Gate(#[expect(dead_code, reason = "dropping it opens the gate")] Sender<()>);

impl Gate {
    pub fn close(stream: &Stream<'_>) -> Result<Self> {
        let (sender, receiver) = mpsc::channel();
        stream.callback(move || _ = receiver.recv())?;
        Ok(Self(sender))
    }
}

/// Whether the simulated CANN release has `function`.
pub fn has(function: Function) -> bool {
    ascend_sim_backend::api().has(function)
}

/// CANN 9.1, where the host can wait for part of a stream, and unaligned copies are asynchronous.
pub fn is_recent() -> bool {
    has(Function::aclrtGetFunctionSize)
}

#[track_caller]
pub fn fails<T>(result: Result<T>, kind: ErrorKind) -> Error {
    let Err(error) = result else { panic!("expected {kind:?}, got Ok") };
    assert_eq!(error.kind(), kind, "{error}");
    error
}

/// `sim::test_with` for a program that forgets buffers: they may leak, and nothing else.
#[track_caller]
pub fn test_forgetful(setup: LeaseBuilder, body: impl FnOnce(&Device, &Simulator) -> Result<()>) {
    let lease = setup.build().unwrap();
    body(&Device::open(lease.ordinals()[0].cast_unsigned()).unwrap(), &lease).unwrap();
    let leaks = lease.leaks().into_iter().filter(|leak| !leak.message.contains("pool block"));
    let problems: Vec<_> =
        lease.findings().into_iter().chain(leaks).map(|problem| problem.to_string()).collect();
    assert!(problems.is_empty(), "{}\n{:?}", problems.join("\n"), lease.schedule());
}
