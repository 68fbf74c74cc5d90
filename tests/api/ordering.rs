//! Order across streams, and the holes that other safe wrappers have in it.

use std::time::Duration;

use acl_rs::sim::{self, Lease};
use acl_rs::sys::Function::{aclrtRecordEvent, aclrtStreamWaitEvent};
use acl_rs::{ErrorKind, Priority, StreamFlags};

use crate::support::{Gate, fails};

#[test]
fn a_write_or_a_reuse_waits_for_every_reader() {
    for reuse in [false, true] {
        sim::test(|device| {
            let context = device.create_context()?;
            let writer = context.create_stream()?;
            let readers = [context.create_stream()?, context.create_stream()?];
            let mut shared = writer.filled(64, 7u8)?;
            let copies = [readers[0].duplicate(&shared)?, readers[1].duplicate(&shared)?];
            if reuse {
                // With enough busy blocks waiting, the pool hands out the oldest rather than grow.
                let others: Vec<_> =
                    (0..10).map(|_| readers[0].zeros::<u8>(64)).collect::<Result<_, _>>()?;
                let address = shared.as_raw();
                drop((shared, others));
                assert_eq!(writer.zeros::<u8>(64)?.as_raw(), address);
            } else {
                writer.zero(&mut shared)?;
            }
            writer.synchronize()?;
            for (reader, copy) in readers.iter().zip(&copies) {
                assert_eq!(reader.download(copy)?, [7; 64]);
            }
            Ok(())
        });
    }
}

#[test]
fn order_outlasts_a_dropped_or_forgotten_stream() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        let mut buffer = stream.zeros::<u8>(8)?;
        for round in 1..=6 {
            let extra = context.create_stream()?;
            extra.fill(&mut buffer, round)?;
            if round % 2 == 0 {
                drop(extra)
            } else {
                std::mem::forget(extra)
            }
            assert_eq!(stream.download(&buffer)?, [round; 8]);
        }
        Ok(())
    });
}

#[test]
fn a_hand_over_is_one_record_and_one_wait() {
    sim::test_with(Lease::builder(), |devices, simulator| {
        let context = devices[0].create_context()?;
        let streams =
            [context.create_stream()?, context.create_stream()?, context.create_stream()?];
        let (mut a, mut b) = (streams[0].zeros::<u8>(8)?, streams[0].zeros(8)?);
        let calls = || {
            let counts = (simulator.calls(aclrtRecordEvent), simulator.calls(aclrtStreamWaitEvent));
            simulator.reset_calls();
            counts
        };
        assert_eq!(calls(), (0, 0));
        for stream in streams.iter().cycle().skip(1).take(200) {
            stream.zero(&mut a)?;
            stream.copy(&a, &mut b)?;
            assert_eq!(calls(), (1, 1));
        }

        // The user's own wait counts.
        streams[0].wait(&streams[2].record()?)?;
        streams[0].copy(&a, &mut b)?;
        assert_eq!(calls(), (1, 1));

        // Work that is known to be over needs neither.
        streams[0].synchronize()?;
        streams[1].copy(&b, &mut a)?;
        assert_eq!(calls(), (0, 0));
        Ok(())
    });
}

#[test]
fn a_wait_holds_a_stream_back_and_a_timeout_leaves_the_work_alone() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        let other = context.create_stream_with(Priority::new(3)?, StreamFlags::FAST_LAUNCH)?;
        fails(Priority::new(8), ErrorKind::InvalidArgument);
        let gate = Gate::close(&stream)?;
        let buffer = stream.upload(&[4, 2])?;
        let event = stream.record()?;
        other.wait(&event)?;

        let error = fails(other.synchronize_timeout(Duration::from_millis(20)), ErrorKind::Timeout);
        assert_eq!(error.code(), Some(507046));
        fails(event.synchronize_timeout(Duration::ZERO), ErrorKind::Timeout);
        assert!(!event.is_complete()? && !other.is_idle()?);

        drop(gate);
        other.synchronize_timeout(Duration::MAX)?;
        assert!(event.is_complete()? && other.is_idle()?);
        assert_eq!(other.download(&buffer)?, [4, 2]);
        Ok(())
    });
}

#[test]
fn events_time_the_work_between_them() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        let start = stream.record()?;
        start.synchronize()?;
        std::thread::sleep(Duration::from_millis(10));
        let end = stream.record()?;
        // Far more than a stream keeps for itself, so that events are recycled around these two.
        (0..200).try_for_each(|_| stream.record().map(drop))?;
        assert!(end.elapsed_since(&start)? >= Duration::from_millis(9));
        fails(start.elapsed_since(&end), ErrorKind::InvalidArgument);
        drop(stream);
        end.synchronize()
    });
}
