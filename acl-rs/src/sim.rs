//! Test helpers, and the simulator's own API (feature `sim`).
//!
//! ```
//! acl_rs::sim::test(|device| {
//!     let context = device.create_context()?;
//!     let stream = context.create_stream()?;
//!     assert_eq!(stream.download(&stream.filled(2, 1.5f32)?)?, [1.5, 1.5]);
//!     Ok(())
//! });
//! ```

pub use ascend_sim_backend::*;

use crate::{Backend, Device};

/// Runs `body` on a simulated device of its own, which parallel tests cannot disturb.
///
/// With `ACL_BACKEND=cann` it runs on the real device 0 instead.
///
/// # Panics
/// `body` returns an error, or the simulator has a finding or a leak to report.
#[track_caller]
pub fn test(body: impl FnOnce(&Device) -> crate::Result<()>) {
    match expect(Backend::selected()) {
        Backend::Simulator => test_with(Lease::builder(), |devices, _| body(&devices[0])),
        Backend::Cann => expect(Device::open(0).and_then(|device| body(&device))),
    }
}

/// Like [`test()`], with the devices that `setup` describes, and the simulator to inject faults into
/// and to question. Findings that `body` takes out of it do not fail the test.
///
/// With `ACL_BACKEND=cann` it says on stderr that the test was skipped.
///
/// ```
/// use acl_rs::ErrorKind;
/// use acl_rs::sim::{self, Fault, Lease};
///
/// sim::test_with(Lease::builder(), |devices, simulator| {
///     let context = devices[0].create_context()?;
///     let stream = context.create_stream()?;
///     simulator.inject(Fault::Copy { nth: 1 }).unwrap();
///     let buffer = stream.upload(&[1, 2, 3])?;
///     assert_eq!(stream.download(&buffer).unwrap_err().kind(), ErrorKind::DeviceFault);
///     Ok(())
/// });
/// ```
///
/// # Panics
/// As [`test()`].
#[track_caller]
pub fn test_with(
    setup: LeaseBuilder,
    body: impl FnOnce(&[Device], &Simulator) -> crate::Result<()>,
) {
    if expect(Backend::selected()) == Backend::Cann {
        return eprintln!("skipped: this test needs the simulator, and ACL_BACKEND is cann");
    }
    let lease = expect(setup.build());
    let open = |ordinal: i32| Device::open(ordinal.cast_unsigned());
    let devices: Vec<_> = expect(lease.ordinals().into_iter().map(open).collect());
    let result = body(&devices, &lease);
    drop(devices);

    let problems =
        lease.findings().into_iter().chain(lease.leaks()).map(|finding| finding.to_string());
    let problems: Vec<_> =
        result.err().map(|error| error.to_string()).into_iter().chain(problems).collect();
    assert!(problems.is_empty(), "{}\nschedule: {:?}", problems.join("\n"), lease.schedule());
}

#[track_caller]
fn expect<T>(result: std::result::Result<T, impl std::fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
