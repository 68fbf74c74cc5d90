//! What concerns a whole process: its settings, `fork` and exit. Each test reruns itself as a child.

use std::process::Command;

use acl_rs::{Context, Device, ErrorKind, Result};

use crate::support::fails;

/// Runs `body` in a new process that has `settings` in its environment. The parent gets its stderr.
pub fn alone(settings: &[(&str, &str)], body: impl FnOnce() -> Result<()>) -> Option<String> {
    let case = format!("{settings:?}");
    if let Ok(chosen) = std::env::var("CHILD_CASE") {
        if chosen == case {
            body().unwrap();
        }
        return None;
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args([std::thread::current().name().unwrap(), "--exact", "--nocapture"])
        .envs(settings.iter().copied())
        .env("CHILD_CASE", case)
        .output()
        .unwrap();
    let (stdout, stderr) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && stdout.contains("running 1 test"), "{stdout}{stderr}");
    assert!(!stderr.contains("ascend-sim:"), "{stderr}");
    Some(stderr.into_owned())
}

fn round_trip() -> Result<()> {
    let stream = Context::shared(0)?.create_stream()?;
    assert_eq!(stream.download(&stream.upload(&[1])?)?, [1]);
    Ok(())
}

#[test]
fn a_bad_list_of_visible_devices_is_quoted_with_the_rule() {
    alone(&[("ASCEND_RT_VISIBLE_DEVICES", "0,2,1")], || {
        for error in [
            fails(Device::count(), ErrorKind::NoDevice),
            fails(Device::open(0), ErrorKind::NoDevice),
        ] {
            assert_eq!(error.code(), Some(207004));
            assert!(
                error.to_string().contains("\"0,2,1\"") && error.to_string().contains("ascending"),
                "{error}"
            );
        }
        Ok(())
    });
    alone(&[("ASCEND_RT_VISIBLE_DEVICES", "2,5")], || {
        assert_eq!(Device::count()?, 2);
        round_trip()
    });
}

#[test]
fn the_backend_is_the_one_asked_for_or_an_error() {
    alone(&[("ACL_BACKEND", " Sim ")], round_trip);
    alone(&[("ACL_BACKEND", "")], round_trip);
    alone(&[("ACL_BACKEND", "cuda")], || {
        assert!(
            fails(Device::open(0), ErrorKind::InvalidArgument).to_string().contains("\"cuda\"")
        );
        Ok(())
    });
    alone(&[("ACL_BACKEND", "cann"), ("ASCEND_HOME_PATH", "/no/such/install")], || {
        assert!(
            fails(Device::open(0), ErrorKind::NotInstalled)
                .to_string()
                .contains("/no/such/install")
        );
        Ok(())
    });
}

#[test]
fn another_library_may_have_initialised_acl() {
    alone(&[], || {
        // SAFETY: a null path means no configuration.
        let status = unsafe { acl_rs::sim::api().aclInit(std::ptr::null()) }?;
        assert_eq!(status, acl_rs::sys::ACL_SUCCESS);
        round_trip()
    });
}

#[test]
fn a_failed_shared_context_is_replaced() {
    alone(&[], || {
        let stream = Context::shared(0)?.create_stream()?;
        stream.callback(|| panic!("on purpose"))?;
        fails(stream.synchronize(), ErrorKind::Panic);
        round_trip()
    });
}

#[test]
fn a_forked_child_gets_errors_and_its_drops_do_nothing() {
    alone(&[], || {
        let device = Device::open(0)?;
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        let (buffer, event, host) =
            (stream.upload(&[1u8])?, stream.record()?, context.host_buffer::<u8>(1)?);
        // SAFETY: the child takes no lock but the allocator's, which the C library resets.
        let child = unsafe { libc::fork() };
        if child == 0 {
            let results = [
                stream.download(&buffer).map(drop),
                stream.zeros::<u8>(1).map(drop),
                host.read().map(drop),
                event.synchronize(),
                Device::open(0).map(drop),
                Context::shared(0).map(drop),
            ];
            let refused = results
                .iter()
                .all(|result| result.as_ref().is_err_and(|e| e.to_string().contains("fork")));
            drop((buffer, event, host, stream));
            drop(context);
            drop(device);
            // SAFETY: it only ends the process.
            unsafe { libc::_exit(i32::from(!refused)) };
        }
        let mut status = -1;
        // SAFETY: the output is a valid place.
        let ended = unsafe { libc::waitpid(child, &mut status, 0) };
        assert_eq!((ended, status), (child, 0));
        assert_eq!(stream.download(&buffer)?, [1]);
        Ok(())
    });
}

#[test]
fn exiting_with_work_queued_is_clean() {
    alone(&[], || {
        let stream = Context::shared(0)?.create_stream()?;
        let _gate = crate::support::Gate::close(&stream)?;
        let _buffer = stream.upload(&[1u8; 1000])?;
        std::process::exit(0)
    });
}
