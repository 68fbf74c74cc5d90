//! Exception callbacks, last errors, device messages, wait limits and the profiler.

use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, process};

use acl_rs::exception::{self, Exception};
use acl_rs::sim::{self, Fault, Lease};
use acl_rs::sys::Function;
use acl_rs::{Device, ErrorKind, Profiler, platform};

use crate::support::{Gate, fails, has};

#[test]
#[serial_test::serial]
fn a_task_failure_names_its_task_stream_thread_and_device() {
    sim::test_with(Lease::builder(), |devices, simulator| {
        let (context, ordinal) = (devices[0].create_context()?, devices[0].ordinal());
        let stream = context.create_stream()?;
        let ((failures, heard), (exceptions, raised)) = (mpsc::channel(), mpsc::channel());
        let panicking = exception::on_task_failure(move |failure| {
            assert_ne!(failure.device, ordinal, "on purpose")
        })?;
        let listening = exception::on_task_failure(move |failure| {
            if failure.device == ordinal {
                failures.send((failure, Device::count())).unwrap();
            }
        })?;
        let _any = exception::on_exception(move |exception| _ = exceptions.send(exception))?;
        let (late, heard_late) = mpsc::channel();
        drop(exception::on_task_failure(move |failure| _ = late.send(failure.device))?);

        simulator.inject(Fault::Copy { nth: 1 }).unwrap();
        let _buffer = stream.upload(&[1, 2, 3])?;
        let error = fails(stream.synchronize(), ErrorKind::DeviceFault);

        let (failure, call_inside) = heard.try_recv().unwrap();
        // SAFETY: it has no precondition.
        let this_thread = unsafe { libc::gettid() } as u32;
        assert_eq!(
            (failure.stream, failure.thread, failure.code),
            (stream.id()?, this_thread, error.code())
        );
        assert_ne!(failure.task, u32::MAX);
        fails(call_inside, ErrorKind::Refused);
        assert!(raised.try_iter().any(|exception| exception == Exception::TaskFailure));
        assert!(fails(panicking.close(), ErrorKind::Panic).to_string().contains("on purpose"));
        assert!(heard.try_recv().is_err() && heard_late.try_iter().all(|device| device != ordinal));
        listening.close()
    });
}

#[test]
fn the_last_error_is_kept_per_thread_and_per_context() {
    sim::test_with(Lease::builder(), |devices, _| {
        let context = devices[0].create_context()?;
        let code = |error: Option<acl_rs::Error>| error.and_then(|error| error.code());
        // SAFETY: it takes no pointer.
        let refused = context.with_current(|api| unsafe { api.aclrtSetDevice(-1) })??;
        assert_eq!(refused.0, 107001);

        assert_eq!(std::thread::spawn(platform::peek_last_error).join().unwrap().map(code)?, None);
        let seen = [
            platform::peek_last_error()?,
            platform::take_last_error()?,
            platform::take_last_error()?,
        ];
        assert_eq!(seen.map(code), [Some(107001), Some(107001), None]);
        if has(Function::aclrtGetLastError) {
            assert_eq!(
                [context.take_last_error()?, context.take_last_error()?].map(code),
                [Some(107001), None]
            );
        } else {
            fails(context.take_last_error(), ErrorKind::Unsupported);
        }
        Ok(())
    });
}

#[test]
fn a_snapshot_names_the_stream_that_is_stuck() {
    sim::test_with(Lease::builder(), |devices, _| {
        let context = devices[0].create_context()?;
        let stream = context.create_stream()?;
        let line = format!("device {} stream {}:", devices[0].ordinal(), stream.id()?);
        let gate = Gate::close(&stream)?;
        stream.marker(1)?;
        assert!(devices[0].stream_snapshot()?.contains(&line));
        drop(gate);
        stream.synchronize()?;
        assert!(!devices[0].stream_snapshot()?.contains(&line));
        Ok(())
    });
}

#[test]
fn an_expired_wait_is_a_fault_and_lets_no_work_overtake() {
    sim::test_with(Lease::builder(), |devices, _| {
        let context = devices[0].create_context()?;
        let (producer, watchdog, consumer) =
            (context.create_stream()?, context.create_stream()?, context.create_stream()?);
        let gate = Gate::close(&producer)?;
        let data = producer.filled(64, 7u8)?;
        let produced = producer.record()?;
        watchdog.wait_timeout(&produced, Duration::ZERO)?;
        // If either wait for `data` expired, the sanitizer would see a race.
        consumer.wait_timeout(&produced, Duration::ZERO)?;
        let copy = consumer.duplicate(&data)?;
        fails(consumer.synchronize_timeout(Duration::from_millis(2500)), ErrorKind::Timeout);

        fails(watchdog.synchronize(), ErrorKind::DeviceFault);
        drop(gate);
        fails(consumer.download(&copy), ErrorKind::DeviceFault);
        Ok(())
    });
}

#[test]
fn a_wait_that_does_not_expire_is_a_wait() {
    sim::test(|device| {
        let context = device.create_context()?;
        let (first, second) = (context.create_stream()?, context.create_stream()?);
        let _data = first.zeros::<u8>(64)?;
        let done = first.record()?;
        second.wait_timeout(&done, Duration::MAX)?;
        second.synchronize()?;
        assert!(done.is_complete()?);
        Ok(())
    });
}

#[test]
#[serial_test::serial]
fn a_profile_holds_the_markers_between_its_start_and_its_stop() {
    sim::test_with(Lease::builder(), |devices, _| {
        let directory = env::temp_dir().join(format!("acl-rs profile {}/new", process::id()));
        let context = devices[0].create_context()?;
        let stream = context.create_stream()?;
        assert!(Profiler::start("/dev/null/profile", &[&context]).is_err());
        fails(Profiler::start(&directory, &[]), ErrorKind::InvalidArgument);
        drop(Profiler::start(&directory, &[&context])?);

        stream.marker(1)?;
        let profiler = Profiler::start(&directory, &[&context, &context])?;
        assert!(Profiler::start(&directory, &[&context]).is_err());
        stream.marker(2)?;
        stream.marker(u64::MAX)?;
        profiler.stop()?;
        stream.marker(4)?;

        let table = fs::read_to_string(directory.join("markers.csv")).unwrap();
        fs::remove_dir_all(directory.parent().unwrap()).unwrap();
        let ours = format!(",{},{},", devices[0].ordinal(), stream.id()?);
        let markers: Vec<_> =
            table.lines().filter_map(|line| Some(line.split_once(&ours)?.1)).collect();
        assert_eq!(markers, ["2", &u64::MAX.to_string()]);
        Ok(())
    });
}

#[test]
fn only_the_310p_keeps_messages_about_failed_tasks() {
    sim::test_with(Lease::builder(), |devices, simulator| {
        let context = devices[0].create_context()?;
        let stream = context.create_stream()?;
        assert_eq!(devices[0].error_messages()?, "");
        simulator.inject(Fault::Copy { nth: 1 }).unwrap();
        let _buffer = stream.upload(&[1])?;
        simulator.drain();
        let kept = devices[0].error_messages()?.contains("507013");
        assert_eq!(kept, platform::soc_name()?.starts_with("Ascend310P"));
        fails(stream.synchronize(), ErrorKind::DeviceFault);
        Ok(())
    });
}

#[test]
fn a_marker_shows_on_the_timeline_with_no_profiler() {
    let path = env::temp_dir().join(format!("acl-rs-marker-{}.json", process::id()));
    sim::test_with(Lease::builder().trace(&path), |devices, _| {
        let context = devices[0].create_context()?;
        context.create_stream()?.marker(4711)?;
        context.close()
    });
    // There is none where the test ran on a real CANN.
    if acl_rs::Backend::selected().is_ok_and(|backend| backend == acl_rs::Backend::Simulator) {
        assert!(fs::read_to_string(&path).unwrap().contains("\"marker 4711\""));
        fs::remove_file(path).unwrap();
    }
}
