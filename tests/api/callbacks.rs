//! Closures in stream order, and futures.

use std::sync::mpsc;
use std::time::Duration;

use acl_rs::{Context, Device, ErrorKind, Result, sim};

use crate::support::{Gate, fails, is_recent};

#[test]
fn callbacks_run_in_stream_order_with_nobody_waiting() {
    sim::test(|device| {
        let context = device.create_context()?;
        let (stream, other) = (context.create_stream()?, context.create_stream()?);
        let (sender, receiver) = mpsc::channel();
        for index in 0..20 {
            let (sender, (before, after)) = (
                sender.clone(),
                if index % 2 == 0 { (&stream, &other) } else { (&other, &stream) },
            );
            before.callback(move || sender.send(index).unwrap())?;
            after.wait(&before.record()?)?;
        }
        assert!(receiver.iter().take(20).eq(0..20));
        Ok(())
    });
}

#[test]
fn a_nonblocking_callback_lets_its_stream_go_on() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        let ((go, wait), (report, reported)) = (mpsc::channel(), mpsc::channel());
        stream.callback_nonblocking(move || report.send(wait.recv()).unwrap())?;
        assert_eq!(stream.download(&stream.upload(&[1])?)?, [1]);
        go.send("after the download").unwrap();
        drop(stream);
        drop(context);
        assert_eq!(reported.try_recv(), Ok(Ok("after the download")));
        Ok(())
    });
}

#[test]
fn a_panic_is_reported_at_the_next_wait() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        stream.callback(|| panic!("out of {}", String::from("cheese")))?;
        assert!(
            fails(stream.synchronize(), ErrorKind::Panic).to_string().contains("out of cheese")
        );

        let context = device.create_context()?;
        context.create_stream()?.callback_nonblocking(|| panic!("later"))?;
        assert!(fails(context.close(), ErrorKind::Panic).to_string().contains("later"));
        Ok(())
    });
}

#[test]
#[serial_test::serial]
fn inside_a_callback_calls_are_refused_and_drops_deferred() -> Result<()> {
    let context = Context::shared(0)?;
    let (stream, inner) = (context.create_stream()?, context.create_stream()?);
    let (pooled, dedicated) =
        (inner.upload(&[1u8])?, inner.zeros_with::<u8>(1, Default::default())?);
    let (event, host, device) = (inner.record()?, context.host_buffer::<u8>(1)?, Device::open(0)?);
    let (sender, receiver) = mpsc::channel();
    stream.callback(move || {
        let results = [
            inner.synchronize(),
            inner.zeros::<u8>(1).map(drop),
            inner.download(&pooled).map(drop),
            host.read().map(drop),
            event.synchronize(),
            device.create_context().map(drop),
        ];
        drop((inner, pooled, dedicated, event, host, device));
        sender.send(results).unwrap();
    })?;
    for result in receiver.recv().unwrap() {
        fails(result, ErrorKind::Refused);
    }
    stream.synchronize()
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_time().build().unwrap()
}

#[test]
#[serial_test::serial]
fn tasks_await_streams_events_and_host_buffers() -> Result<()> {
    let context = Context::shared(0)?;
    let task = |value: u32| async move {
        let stream = context.create_stream()?;
        let mut host = context.host_buffer(2)?;
        host.write_async().await?.fill(value);
        let buffer = stream.duplicate(&host)?;
        host.write_async().await?.fill(0);
        stream.record()?.await?;
        stream.copy(&buffer, &mut host)?;
        let values = host.read_async().await?.to_vec();
        (&stream).await.map(|()| values)
    };
    runtime().block_on(async {
        let tasks: Vec<_> = (0..16).map(|value| tokio::spawn(task(value))).collect();
        for (value, task) in (0..).zip(tasks) {
            assert_eq!(task.await.unwrap()?, [value; 2]);
        }
        Ok(())
    })
}

#[test]
fn a_future_neither_blocks_nor_spins_and_can_be_dropped() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        let early = stream.record()?;
        let gate = Gate::close(&stream)?;
        let mut host = context.host_buffer(1)?;
        stream.copy(&stream.upload(&[9u8])?, &mut host)?;
        runtime().block_on(async {
            let (mut read, mut polls) = (Box::pin(host.read_async()), 0);
            let counted = std::future::poll_fn(|task| {
                polls += 1;
                read.as_mut().poll(task)
            });
            assert!(tokio::time::timeout(Duration::from_millis(30), counted).await.is_err());
            assert!(polls <= 3, "{polls} polls");
            drop(read);
            if is_recent() {
                early.await?;
            }
            drop(gate);
            assert_eq!(host.read_async().await?, [9]);
            Ok(())
        })
    });
}
