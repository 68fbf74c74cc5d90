//! Any thread, any device, and beside another library that uses ACL.

use std::ptr::null_mut;

use acl_rs::sim::{self, Lease};
use acl_rs::sys::{ACL_SUCCESS, aclrtContext, aclrtMemMallocPolicy};
use acl_rs::{Context, Device, DeviceBuffer, ErrorKind, Result, Stream};

use crate::support::fails;

/// A raw call by the other library.
macro_rules! theirs {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: the tests pass live handles and valid places.
        assert_eq!(unsafe { ascend_sim_backend::api().$function($($argument),*) }.unwrap(), ACL_SUCCESS)
    };
}

fn current() -> aclrtContext {
    let mut context = null_mut();
    theirs!(aclrtGetCurrentContext(&mut context));
    context
}

#[test]
fn everything_is_send_and_sync() {
    fn assert<T: Send + Sync>() {}
    assert::<(
        Device,
        Context,
        Stream,
        acl_rs::Event,
        acl_rs::Graph,
        acl_rs::Error,
        acl_rs::Completion,
    )>();
    assert::<(
        DeviceBuffer<u8>,
        acl_rs::HostBuffer<u8>,
        acl_rs::DeviceView<u8>,
        acl_rs::DeviceViewMut<u8>,
    )>();
}

#[test]
fn calls_and_drops_work_on_any_thread_with_any_device_current() {
    sim::test_with(Lease::builder().devices(2), |devices, _| {
        let (near, far) = (devices[0].create_context()?, devices[1].create_context()?);
        let (stream, far_stream) = (near.create_stream()?, far.create_stream()?);
        let buffer =
            std::thread::scope(|scope| scope.spawn(|| stream.upload(&[1, 2])).join().unwrap())?;
        assert_eq!(far_stream.download(&far_stream.upload(&[3])?)?, [3]);
        assert_eq!(stream.download(&buffer)?, [1, 2]);
        far_stream.synchronize()?;
        drop((stream, buffer, far_stream));
        std::thread::scope(|scope| scope.spawn(|| near.close()).join().unwrap())
    });
}

#[test]
fn another_librarys_context_is_current_again_after_every_call() {
    sim::test_with(Lease::builder(), |devices, _| {
        let ordinal = devices[0].ordinal();
        theirs!(aclrtSetDevice(ordinal.cast_signed()));
        let default = current();
        let check = || assert_eq!(current(), default);
        let device = Device::open(ordinal)?;
        check();
        let context = device.create_context()?;
        check();
        let stream = context.create_stream()?;
        assert_eq!(stream.download(&stream.upload(&[1])?)?, [1]);
        check();
        assert_eq!(context.with_current(|_| current())?, context.as_raw());
        drop(stream);
        check();
        drop(context);
        drop(device);
        check();
        // Their one reference is still there to give up.
        theirs!(aclrtResetDevice(ordinal.cast_signed()));
        Ok(())
    });
}

#[test]
fn raw_handles_come_in_and_are_left_alive() {
    sim::test_with(Lease::builder(), |devices, _| {
        let (mut raw_context, mut raw_stream, mut memory) = (null_mut(), null_mut(), null_mut());
        theirs!(aclrtCreateContext(&mut raw_context, devices[0].ordinal().cast_signed()));
        theirs!(aclrtCreateStream(&mut raw_stream));
        theirs!(aclrtMalloc(&mut memory, 4, aclrtMemMallocPolicy::ACL_MEM_MALLOC_HUGE_FIRST));
        theirs!(aclrtMemset(memory, 4, 6, 4));
        {
            // SAFETY: each handle is alive until after this block, and nobody else uses it meanwhile.
            let context = unsafe { Context::from_raw(&devices[0], raw_context) }?;
            // SAFETY: as above.
            let stream = unsafe { Stream::from_raw(&context, raw_stream) }?;
            // SAFETY: as above.
            let buffer = unsafe { DeviceBuffer::<u8>::from_raw(&context, memory.cast(), 4) }?;
            assert_eq!((stream.as_raw(), buffer.as_raw()), (raw_stream, memory.cast()));
            assert_eq!(stream.download(&buffer)?, [6; 4]);
        }
        theirs!(aclrtFree(memory));
        theirs!(aclrtDestroyStream(raw_stream));
        theirs!(aclrtDestroyContext(raw_context));
        Ok(())
    });
}

#[test]
fn a_forgotten_context_keeps_its_device_open() -> Result<()> {
    let lease = Lease::new(1).unwrap();
    let device = Device::open(lease.ordinals()[0].cast_unsigned())?;
    let context = device.create_context()?;
    let stream = context.create_stream()?;
    std::mem::forget(stream.upload(&[1])?);
    std::mem::forget(stream);
    std::mem::forget(context);
    drop(device);
    lease.drain();
    assert!(lease.findings().is_empty() && !lease.leaks().is_empty());
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_bad_ordinal_says_how_many_devices_there_are() -> Result<()> {
    let count = Device::count()?;
    for ordinal in [count, u32::MAX] {
        let error = fails(Device::open(ordinal), ErrorKind::NoDevice);
        assert_eq!(error.code(), Some(107001));
        assert!(error.to_string().contains(&format!("device {ordinal} of {count}")), "{error}");
        assert!(error.to_string().contains("ACL_ERROR_RT_INVALID_DEVICEID"), "{error}");
    }
    assert!(std::ptr::eq(Context::shared(0)?, Context::shared(0)?));
    Ok(())
}
