//! Stale handles, destroy order, deadlocks and calls from callbacks.

use std::sync::mpsc;

use crate::support::*;

fn impatient() -> Rig {
    Rig::with(Lease::builder().patience(Duration::from_millis(100)))
}

#[test]
fn a_destroyed_handle_stays_stale() {
    let rig = Rig::new();
    let (old_stream, old_event) = (stream(), event());
    ok!(aclrtDestroyStream(old_stream));
    ok!(aclrtDestroyEvent(old_event));
    let (new_stream, new_event) = (stream(), event());
    assert_eq!(call!(aclrtRecordEvent(new_event, old_stream)), ACL_ERROR_RT_INVALID_HANDLE);
    rig.expect(Kind::StaleHandle, &["aclrtRecordEvent", "stream"]);
    assert_eq!(call!(aclrtRecordEvent(old_event, new_stream)), ACL_ERROR_RT_INVALID_HANDLE);
    rig.expect(Kind::StaleHandle, &["event"]);
    ok!(aclrtResetDeviceForce(rig.device()));
    ok!(aclrtSetDevice(rig.device()));
    assert_eq!(call!(aclrtSynchronizeStream(new_stream)), ACL_ERROR_RT_INVALID_HANDLE);
    rig.expect(Kind::StaleHandle, &["destroyed by aclrtResetDeviceForce"]);
}

#[test]
fn children_go_before_their_context() {
    let rig = Rig::with(Lease::builder().schedule(Schedule::Late));
    let (memory, target) = (filled(64, 1), pinned(64, 0));
    let in_context = |work: &mut dyn FnMut()| {
        let context = make!(aclrtCreateContext(rig.device()));
        work();
        ok!(aclrtDestroyContext(context));
    };
    in_context(&mut || ok!(aclrtDestroyStream(stream())));
    in_context(&mut || assert!(!stream().is_null()));
    rig.expect(Kind::DestroyOrder, &["aclrtDestroyContext", "before stream"]);
    in_context(&mut || copy(null_mut(), target, memory, 64));
    rig.expect(Kind::DestroyOrder, &["discarded aclrtMemcpyAsync"]);
    assert_eq!(host(target, 64), [0; 64]);
    let mut orphan = null_mut();
    in_context(&mut || orphan = event());
    ok!(aclrtSynchronizeEvent(orphan));
    rig.expect(Kind::DestroyOrder, &["outlived"]);
}

#[test]
fn destroying_a_stream_waits_and_forcing_it_discards() {
    let _rig = Rig::with(Lease::builder().schedule(Schedule::Late));
    let (waited, forced, source, target) = (stream(), stream(), filled(64, 1), pinned(2, 0));
    copy(waited, target, source, 1);
    copy(forced, at(target, 1), source, 1);
    let never_reached = record(forced);
    ok!(aclrtDestroyStream(waited));
    ok!(aclrtDestroyStreamForce(forced));
    ok!(aclrtSynchronizeEvent(never_reached));
    assert_eq!(host(target, 2), [1, 0]);
}

#[test]
fn a_wait_for_an_event_that_nobody_records_is_a_deadlock() {
    let rig = impatient();
    let (first, second) = (stream(), stream());
    ok!(aclrtStreamWaitEvent(first, latch()));
    order(first, second);
    assert_eq!(call!(aclrtSynchronizeStream(second)), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    rig.expect(
        Kind::Deadlock,
        &["stream 2", "which waits for stream 1", "nothing is going to record"],
    );
}

#[test]
fn two_streams_that_wait_for_each_other_are_a_deadlock() {
    let rig = impatient();
    let (streams, latches) = ([stream(), stream()], [latch(), latch()]);
    for index in 0..2 {
        ok!(aclrtStreamWaitEvent(streams[index], latches[index]));
        ok!(aclrtRecordEvent(latches[1 - index], streams[index]));
    }
    assert_ne!(call!(aclrtSynchronizeDevice()), ACL_SUCCESS);
    rig.expect(Kind::Deadlock, &["closes the circle"]);
}

#[test]
fn a_wait_for_a_slow_thread_is_no_deadlock() {
    let _rig = Rig::with(Lease::builder().patience(Duration::from_millis(300)));
    let (waiting, latch) = (stream(), latch());
    ok!(aclrtStreamWaitEvent(waiting, latch));
    let recorder = spawn(move || {
        std::thread::sleep(Duration::from_millis(900));
        ok!(aclrtRecordEvent(latch, null_mut()));
    });
    sync(waiting);
    recorder.join().unwrap();
    host_function(waiting, || std::thread::sleep(Duration::from_millis(600)));
    sync(waiting);
}

#[test]
fn a_thread_that_waits_for_its_own_callback_is_a_deadlock() {
    let rig = Rig::new();
    let queue = stream();
    let (function, data) = callback(|| ());
    ok!(aclrtSubscribeReport(crate::streams::libc_thread(), queue));
    ok!(aclrtLaunchCallback(function, data, aclrtCallbackBlockType::ACL_CALLBACK_BLOCK, queue));
    assert_ne!(call!(aclrtSynchronizeStream(queue)), ACL_SUCCESS);
    rig.expect(Kind::Deadlock, &["this very thread"]);
    ok!(aclrtProcessReport(1000));
    sync(queue);
}

#[test]
fn a_callback_must_not_free_wait_or_submit() {
    let rig = Rig::new();
    let (queue, memory, context) = (stream(), fresh(64), make!(aclrtGetCurrentContext()));
    type Call = fn(aclrtStream, Pointer) -> aclError;
    let calls: [(&str, Call); 3] = [
        ("aclrtFree", |_, memory| call!(aclrtFree(memory))),
        ("aclrtSynchronizeStream", |queue, _| call!(aclrtSynchronizeStream(queue))),
        ("aclrtMemsetAsync", |queue, memory| call!(aclrtMemsetAsync(memory, 64, 0, 64, queue))),
    ];
    for (name, call) in calls {
        let (sender, receiver) = mpsc::channel();
        host_function(queue, move || {
            ok!(aclrtSetCurrentContext(context));
            sender.send(call(queue, memory)).unwrap();
        });
        sync(queue);
        assert_ne!(receiver.recv().unwrap(), ACL_SUCCESS);
        rig.expect(Kind::CallbackMisuse, &[name]);
    }
    ok!(aclrtFree(memory));
}

#[test]
fn a_stream_that_waits_for_its_own_later_record_is_a_deadlock() {
    let rig = impatient();
    let (stream, event) = (stream(), latch());
    ok!(aclrtStreamWaitEvent(stream, event));
    ok!(aclrtRecordEvent(event, stream));
    assert_eq!(call!(aclrtSynchronizeStream(stream)), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    rig.expect(Kind::Deadlock, &["closes the circle"]);
}

#[test]
fn setting_a_device_again_revives_no_event_or_notify() {
    let rig = Rig::new();
    let (event, notify) = (event(), make!(aclrtCreateNotify(0)));
    ok!(aclrtResetDevice(rig.device()));
    ok!(aclrtSetDevice(rig.device()));
    ok!(aclrtRecordEvent(event, null_mut()));
    rig.expect(Kind::DestroyOrder, &["event has outlived"]);
    ok!(aclrtRecordNotify(notify, null_mut()));
    rig.expect(Kind::DestroyOrder, &["notify has outlived"]);
}

#[test]
fn a_callback_without_a_context_is_told_its_real_mistake() {
    let rig = Rig::new();
    let stream = stream();
    let (sender, codes) = std::sync::mpsc::channel();
    host_function(stream, move || {
        sender.send(call!(aclrtSynchronizeStream(stream))).unwrap();
    });
    sync(stream);
    assert_eq!(codes.recv(), Ok(ACL_ERROR_RT_CONTEXT_NULL));
    rig.expect(Kind::CallbackMisuse, &["aclrtSynchronizeStream"]);
}
