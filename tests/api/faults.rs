//! Failed work is never returned as `Ok`, and a failure at any point does no harm.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use acl_rs::sim::{self, Fault, Lease};
use acl_rs::sys::Function;
use acl_rs::{Context, DeviceBuffer, ErrorKind, Result, Stream};

use crate::support::fails;

type Observer = for<'c> fn(&'c Context<'_>, &Stream<'c>, &DeviceBuffer<'c, u32>) -> Result<()>;

/// Every way for the host to learn of a buffer's contents, or that its work is done.
const OBSERVERS: [Observer; 7] = [
    |_, stream, buffer| stream.download(buffer).map(drop),
    |_, stream, _| stream.synchronize(),
    |_, stream, _| stream.record()?.synchronize(),
    |context, _, _| context.synchronize(),
    |context, stream, buffer| {
        let mut host = context.host_buffer(buffer.len())?;
        stream.copy(buffer, &mut host)?;
        host.read().map(drop)
    },
    |context, stream, buffer| {
        let mut host = context.host_buffer(buffer.len())?;
        stream.copy(buffer, &mut host)?;
        host.write().map(drop)
    },
    |_, stream, _| {
        tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap()
            .block_on(stream.into_future())
    },
];

#[test]
fn a_fault_two_streams_upstream_reaches_every_observer() {
    for (observe, drop_the_culprit) in
        OBSERVERS.into_iter().flat_map(|observe| [(observe, false), (observe, true)])
    {
        sim::test_with(Lease::builder(), |devices, simulator| {
            let context = devices[0].create_context()?;
            let [first, second, third] =
                [context.create_stream()?, context.create_stream()?, context.create_stream()?];
            simulator.inject(Fault::Copy { nth: 1 }).unwrap();
            let bad = first.upload(&[1, 2, 3])?;
            let derived = third.duplicate(&second.duplicate(&bad)?)?;
            let _first = (!drop_the_culprit).then_some(first);

            let error = fails(observe(&context, &third, &derived), ErrorKind::DeviceFault);
            assert_eq!(error.code(), Some(507013));
            // CANN would now report success.
            assert_eq!(fails(third.synchronize(), ErrorKind::DeviceFault).code(), Some(507013));
            fails(third.zeros::<u8>(1), ErrorKind::DeviceFault);

            let fresh = devices[0].create_context()?;
            let stream = fresh.create_stream()?;
            assert_eq!(stream.download(&stream.upload(&[4])?)?, [4]);
            Ok(())
        });
    }
}

#[test]
fn a_fault_is_not_lost_among_many_hand_overs() {
    sim::test_with(Lease::builder(), |devices, simulator| {
        let context = devices[0].create_context()?;
        let [first, second, third] =
            [context.create_stream()?, context.create_stream()?, context.create_stream()?];
        simulator.inject(Fault::Copy { nth: 1 }).unwrap();
        let derived = second.duplicate(&first.upload(&[1u8])?)?;
        let mut other = third.zeros::<u8>(1)?;
        for stream in [&second, &third].into_iter().cycle().take(600) {
            stream.zero(&mut other)?;
        }
        fails(third.download(&derived), ErrorKind::DeviceFault);
        Ok(())
    });
}

#[test]
fn every_thread_that_waits_learns_of_the_fault() {
    for _ in 0..20 {
        sim::test_with(Lease::builder(), |devices, simulator| {
            let context = devices[0].create_context()?;
            let stream = context.create_stream()?;
            simulator.inject(Fault::Copy { nth: 1 }).unwrap();
            let _bad = stream.upload(&[1u8])?;
            std::thread::scope(|scope| {
                for _ in 0..3 {
                    scope.spawn(|| fails(stream.synchronize(), ErrorKind::DeviceFault));
                }
            });
            Ok(())
        });
    }
}

#[test]
fn a_fault_stays_in_its_context_and_close_reports_it() {
    sim::test_with(Lease::builder(), |devices, simulator| {
        let (failing, healthy) = (devices[0].create_context()?, devices[0].create_context()?);
        let stream = healthy.create_stream()?;
        simulator.inject(Fault::Copy { nth: 1 }).unwrap();
        drop(failing.create_stream()?.upload(&[1u8])?);
        assert_eq!(stream.download(&stream.upload(&[2u8])?)?, [2]);
        fails(failing.close(), ErrorKind::DeviceFault);
        drop(stream);
        healthy.close()
    });
}

#[test]
fn handles_drop_quietly_while_unwinding_from_a_fault() {
    sim::test_with(Lease::builder(), |devices, simulator| {
        let unwound = catch_unwind(AssertUnwindSafe(|| {
            let context = devices[0].create_context().unwrap();
            let stream = context.create_stream().unwrap();
            simulator.inject(Fault::Copy { nth: 1 }).unwrap();
            let (buffer, _event) = (stream.upload(&[1u8]).unwrap(), stream.record().unwrap());
            stream.download(&buffer).expect("the injected fault");
        }));
        assert!(unwound.unwrap_err().downcast_ref::<String>().unwrap().contains("507013"));
        Ok(())
    });
}

#[test]
fn the_stream_limit_is_one_kind_of_error_with_the_count() {
    sim::test_with(Lease::builder(), |devices, _| {
        let context = devices[0].create_context()?;
        let mut streams = Vec::new();
        let error = loop {
            match context.create_stream() {
                Ok(stream) => streams.push(stream),
                Err(error) => break error,
            }
        };
        assert_eq!(error.kind(), ErrorKind::Exhausted);
        assert!(error.to_string().contains(&format!("has {} streams", streams.len())), "{error}");
        streams.pop();
        context.create_stream().map(drop)
    });
}

#[test]
fn a_context_that_cannot_be_proved_idle_is_leaked_not_freed() {
    let lease = Lease::new(1).unwrap();
    let device = acl_rs::Device::open(lease.ordinals()[0].cast_unsigned()).unwrap();
    let context = device.create_context().unwrap();
    let stream = context.create_stream().unwrap();
    let gate = crate::support::Gate::close(&stream).unwrap();
    let buffer = stream.upload(&[1u8]).unwrap();
    fails(stream.synchronize_timeout(Duration::from_millis(5)), ErrorKind::Timeout);
    drop((buffer, stream));
    assert!(fails(context.close(), ErrorKind::Timeout).to_string().contains("leaked"));
    drop(gate);
    assert_eq!(lease.calls(Function::aclrtFree) + lease.calls(Function::aclrtFreeHost), 0);
    assert!(lease.findings().is_empty());
}
