//! Safe code that goes out of its way to break a promise.
#![forbid(unsafe_code)]

use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::task::{self, Wake, Waker};
use std::thread;
use std::time::Duration;

use acl_rs::sim::models::StandInModel;
use acl_rs::sim::twin::{StandInKernel, StandInObject};
use acl_rs::sim::{self, Fault, Lease};
use acl_rs::sys::{self, Function};
use acl_rs::{Context, ErrorKind, Global, Result};

use crate::kernels::simulated;
use crate::support::{Gate, fails, has};

/// Runs `body` with two handles to one variable, where the release has variables.
fn with_aliases(body: impl FnOnce(&Context<'_>, [Global<'_, u8>; 2]) -> Result<()>) {
    simulated(|context, _| {
        let bytes: Vec<u8> = (0..=255).collect();
        let object = StandInObject::new().kernel(StandInKernel::new("k")).global("bytes", &bytes);
        let global = context.load_module(&object.build())?.global("bytes");
        if !has(Function::rtBinaryGetGlobal) {
            fails(global, ErrorKind::Unsupported);
            return Ok(());
        }
        body(context, [global.clone()?, global?])
    });
}

#[test]
fn a_variable_is_not_copied_over_itself_through_two_handles() {
    with_aliases(|context, [source, mut target]| {
        let (stream, mut target) = (context.create_stream()?, target.view_mut());
        let overlapping =
            stream.copy(&source.view().slice(..128)?, &mut target.slice_mut(64..192)?);
        fails(overlapping, ErrorKind::InvalidArgument);
        stream.copy(&source.view().slice(..64)?, &mut target.slice_mut(64..128)?)?;
        assert_eq!(stream.download(&source.view().slice(127..129)?)?, [63, 128]);
        Ok(())
    });
}

#[test]
fn threads_that_write_one_variable_take_turns() {
    with_aliases(|context, aliases| {
        let write = |mut alias: Global<'_, u8>| {
            let stream = context.create_stream()?;
            (0..3000).try_for_each(|_| stream.zero(&mut alias.view_mut()))
        };
        thread::scope(|scope| {
            let threads = aliases.map(|alias| scope.spawn(|| write(alias)));
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
fn a_failed_wait_is_latched_whatever_its_code() {
    simulated(|context, simulator| {
        let stream = context.create_stream()?;
        let fault = Fault::Call {
            function: Function::aclrtSynchronizeStream,
            nth: 1,
            code: sys::ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        };
        let buffer = stream.zeros::<u8>(1)?;
        simulator.inject(fault).unwrap();
        fails(stream.synchronize(), ErrorKind::Unsupported);
        fails(stream.download(&buffer), ErrorKind::Unsupported);
        Ok(())
    });
}

#[test]
fn a_timed_wait_passes_on_the_fault_that_it_waited_for() {
    simulated(|context, simulator| {
        let (worker, watchdog) = (context.create_stream()?, context.create_stream()?);
        simulator.inject(Fault::Copy { nth: 1 }).unwrap();
        let _bad = worker.upload(&[1u8])?;
        watchdog.wait_timeout(&worker.record()?, Duration::from_secs(60))?;
        fails(watchdog.synchronize(), ErrorKind::DeviceFault);
        Ok(())
    });
}

#[test]
fn an_event_does_not_hide_an_expired_wait() {
    simulated(|context, _| {
        let (worker, watchdog) = (context.create_stream()?, context.create_stream()?);
        let _gate = Gate::close(&worker)?;
        watchdog.wait_timeout(&worker.record()?, Duration::ZERO)?;
        let waited = watchdog.record()?.synchronize_timeout(Duration::from_secs(20));
        fails(waited, ErrorKind::DeviceFault);
        Ok(())
    });
}

#[test]
fn the_host_asks_the_whole_stream_about_a_replay() {
    simulated(|context, simulator| {
        if !has(Function::aclmdlRICaptureBegin) {
            return Ok(());
        }
        let stream = context.create_stream()?;
        let (graph, output) = stream.capture(|recording| recording.filled(1, 7u8))?;
        stream.replay(&graph)?;
        simulator.reset_calls();
        assert_eq!(stream.download(&output)?, [7]);
        assert_eq!(simulator.calls(Function::aclrtSynchronizeStream), 1);
        Ok(())
    });
}

#[test]
fn a_timeout_holds_while_another_thread_is_stuck_on_the_full_stream() {
    simulated(|context, simulator| {
        let stream = context.create_stream()?;
        thread::scope(|scope| {
            let gate = Gate::close(&stream)?;
            let flood = scope.spawn(|| (0..2500).try_for_each(|_| stream.record().map(drop)));
            let mut recorded = 0;
            while std::mem::replace(&mut recorded, simulator.calls(Function::aclrtRecordEvent))
                != recorded
            {
                thread::sleep(Duration::from_millis(200));
            }
            fails(stream.synchronize_timeout(Duration::from_millis(10)), ErrorKind::Timeout);
            drop(gate);
            flood.join().unwrap()
        })?;
        stream.synchronize()
    });
}

#[test]
fn a_run_that_was_queued_in_part_fails_the_context() {
    simulated(|context, simulator| {
        let file = StandInModel::new("part").input::<f32>("x", &[1]).output::<f32>("y", &[1]);
        let (model, stream) = (context.load_model(&file.build())?, context.create_stream()?);
        let (x, mut y) = (stream.zeros::<f32>(1)?, stream.zeros::<f32>(1)?);
        let fault = Fault::Call {
            function: Function::aclmdlExecuteAsync,
            nth: 1,
            code: sys::ACL_ERROR_RT_INTERNAL_ERROR,
        };
        simulator.inject(fault).unwrap();
        fails(stream.execute(&model, &[&x], &mut [&mut y]), ErrorKind::Other);
        fails(stream.download(&y), ErrorKind::Other);
        Ok(())
    });
}

/// A shared context that has failed is never closed, so this is the only way back for its memory.
#[test]
fn a_failed_context_gives_up_the_memory_of_dropped_buffers() {
    const LARGE: usize = 24 << 20;
    sim::test_with(Lease::builder().memory(64 << 20), |devices, simulator| {
        let failed = devices[0].create_context()?;
        let stream = failed.create_stream()?;
        let pooled = stream.zeros::<u8>(LARGE)?;
        let dedicated = stream.zeros_with::<u8>(LARGE, Default::default())?;
        simulator.inject(Fault::Copy { nth: 1 }).unwrap();
        fails(stream.download(&stream.upload(&[1u8])?), ErrorKind::DeviceFault);
        drop((pooled, dedicated));

        let fresh = devices[0].create_context()?;
        fresh.create_stream()?.zeros::<u8>(2 * LARGE).map(drop)
    });
}

struct Panicking(mpsc::Sender<()>);

impl Wake for Panicking {
    fn wake(self: Arc<Self>) {
        self.0.send(()).unwrap();
        panic!("a waker panics");
    }
}

#[test]
fn a_waker_that_panics_does_not_strand_other_tasks() {
    simulated(|context, _| {
        let (stream, (sender, woken)) = (context.create_stream()?, mpsc::channel());
        let waker = Waker::from(Arc::new(Panicking(sender)));
        for _ in 0..2 {
            let future = pin!((&stream).into_future());
            assert!(future.poll(&mut task::Context::from_waker(&waker)).is_pending());
            assert_eq!(woken.recv_timeout(Duration::from_secs(20)), Ok(()));
        }
        Ok(())
    });
}

#[test]
fn an_abandoned_future_does_not_fail_its_context() {
    sim::test(|device| {
        (0..300).try_for_each(|_| {
            let context = device.create_context()?;
            let stream = context.create_stream()?;
            let future = pin!((&stream).into_future());
            drop(future.poll(&mut task::Context::from_waker(Waker::noop())));
            drop(stream);
            context.close()
        })
    });
}
