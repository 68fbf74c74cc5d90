//! Notifies, value waits, and cutting a stream short.

use std::sync::Mutex;

use ascend_sim_backend::twin::{Launch, Ptr};

use crate::support::*;

const BAD_RT: aclError = ACL_ERROR_RT_PARAM_INVALID;

#[test]
fn a_notify_orders_streams_once_for_each_record() {
    let rig = Rig::with(Lease::builder().patience(Duration::from_millis(200)));
    let (notify, producer, consumer) = (make!(aclrtCreateNotify(0)), stream(), stream());
    let (source, target) = (fresh(64), fresh(64));
    ok!(aclrtWaitAndResetNotify(notify, consumer, 0));
    copy(consumer, target, source, 64);
    fill(producer, source, 7, 64);
    ok!(aclrtRecordNotify(notify, producer));
    sync(consumer);
    assert_eq!(read(target, 64), [7; 64]);

    ok!(aclrtWaitAndResetNotify(notify, consumer, 0));
    assert_ne!(call!(aclrtSynchronizeStream(consumer)), ACL_SUCCESS);
    rig.expect(Kind::Deadlock, &[]);
    ok!(aclrtStreamAbort(consumer));
    ok!(aclrtWaitAndResetNotify(notify, consumer, 1));
    assert_eq!(call!(aclrtSynchronizeStream(consumer)), ACL_ERROR_RT_TS_ERROR);
    ok!(aclrtDestroyNotify(notify));
}

#[test]
fn a_device_has_only_so_many_notifies() {
    let _rig = Rig::new();
    assert_eq!(call!(aclrtCreateNotify(&mut null_mut(), 2)), BAD_RT);
    let notifies: Vec<_> = (0..8192).map(|_| make!(aclrtCreateNotify(0))).collect();
    assert_eq!(call!(aclrtCreateNotify(&mut null_mut(), 0)), ACL_ERROR_RT_NO_NOTIFY_RESOURCE);
    notifies.into_iter().for_each(|notify| ok!(aclrtDestroyNotify(notify)));
    ok!(aclrtDestroyNotify(make!(aclrtCreateNotify(0))));
}

#[test]
fn a_value_wait_holds_until_its_comparison_does() {
    let _rig = Rig::new();
    let (waiter, writer, word, data) = (stream(), stream(), fresh(8), filled(64, 0));
    let cases = [
        (ACL_STREAM_WAIT_VALUE_GEQ, 5, 4, 6),
        (ACL_STREAM_WAIT_VALUE_EQ, 5, 6, 5),
        (ACL_STREAM_WAIT_VALUE_AND, 6, 9, 2),
        (ACL_STREAM_WAIT_VALUE_NOR, 1, !1, !2),
    ];
    for (comparison, value, holds, releases) in cases {
        ok!(aclrtValueWrite(word, holds, 0, waiter));
        ok!(aclrtValueWait(word, value, comparison, waiter));
        fill(waiter, data, 1, 64);
        let timed_out = call!(aclrtSynchronizeStreamWithTimeout(waiter, 30));
        assert_eq!(timed_out, ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
        ok!(aclrtStreamAbort(waiter));

        ok!(aclrtValueWait(word, value, comparison, waiter));
        fill(waiter, data, 3, 64);
        fill(writer, data, 2, 64);
        ok!(aclrtValueWrite(word, releases, 0, writer));
        sync(waiter);
        assert_eq!(read(data, 64), [3; 64]);
    }
    assert_eq!(call!(aclrtValueWait(word, 0, 4, waiter)), BAD_RT);
    assert_eq!(call!(aclrtValueWrite(pinned(8, 0), 0, 0, writer)), BAD_RT);
}

#[test]
fn a_value_that_nothing_writes_is_a_finding() {
    let rig = Rig::with(Lease::builder().patience(Duration::from_millis(200)));
    let stream = stream();
    ok!(aclrtValueWait(fresh(8), 1, ACL_STREAM_WAIT_VALUE_AND, stream));
    assert_eq!(call!(aclrtSynchronizeStream(stream)), ACL_ERROR_RT_TASK_TIMEOUT);
    rig.expect(Kind::Deadlock, &["waits for ever for the word"]);
}

#[test]
fn an_abort_drops_queued_work_and_a_stop_all_work() {
    let _rig = Rig::with(Lease::builder().schedule(Schedule::Late));
    let (stream, memory) = (stream(), filled(64, 1));
    fill(stream, memory, 2, 64);
    ok!(aclrtStreamAbort(stream));
    assert_eq!(read(memory, 64), [1; 64]);
    fill(stream, memory, 3, 64);
    sync(stream);
    ok!(aclrtStreamStop(stream));
    fill(stream, memory, 4, 64);
    sync(stream);
    assert_eq!(read(memory, 64), [3; 64]);
    assert_eq!(call!(aclrtStreamStop(null_mut())), BAD_RT);
}

#[test]
fn a_forced_destroy_takes_back_all_but_the_kernel_that_has_started() {
    let rig = Rig::with(Lease::builder().schedule(Schedule::Late));
    rig.register_twin("count", |launch: &Launch, counter: Ptr<u8>| {
        launch.update(counter, 1)?[0] += 1;
        Ok(())
    });
    let (stream, counter) = (stream(), filled(1, 0));
    for _ in 0..3 {
        ok!(ascendSimLaunchTwin(c"count".as_ptr(), 1, stream, (&raw const counter).cast(), 8));
    }
    ok!(aclrtDestroyStreamForce(stream));
    assert_eq!(read(counter, 1), [1]);
}

#[test]
fn a_stopped_context_still_makes_blocking_copies_and_streams() {
    let rig = Rig::new();
    let (first, memory) = (stream(), filled(64, 1));
    ok!(aclrtSetStreamFailureMode(first, 1));
    rig.inject(Fault::Copy { nth: 1 }).unwrap();
    fill(first, memory, 2, 64);
    assert_eq!(call!(aclrtSynchronizeStream(first)), ACL_ERROR_RT_SYS_DMA);
    assert_eq!(read(memory, 64), [1; 64]);
    assert_eq!(call!(aclrtSynchronizeStream(stream())), ACL_ERROR_RT_SYS_DMA);
}

#[test]
fn a_stream_tells_of_its_life_and_settings() {
    static SEEN: Mutex<Vec<(usize, u32)>> = Mutex::new(Vec::new());
    extern "C" fn note(stream: aclrtStream, state: aclrtStreamState, _: Pointer) {
        SEEN.lock().unwrap().push((stream as usize, state.0));
    }
    let _rig = Rig::new();
    let register =
        |callback| call!(aclrtRegStreamStateCallback(c"life".as_ptr(), callback, null_mut()));
    assert_eq!((register(Some(note)), register(Some(note))), (ACL_SUCCESS, BAD_RT));
    let stream = make!(aclrtCreateStreamWithConfig(99, ACL_STREAM_FAST_SYNC));
    let (mut flags, mut priority) = (0, 0);
    ok!(aclrtStreamGetFlags(stream, &mut flags));
    ok!(aclrtStreamGetPriority(stream, &mut priority));
    assert_eq!((flags, priority), (ACL_STREAM_FAST_SYNC, 7));
    ok!(aclrtDestroyStream(stream));
    assert_eq!(register(None), ACL_SUCCESS);
    let mut seen = SEEN.lock().unwrap().clone();
    seen.retain(|(other, _)| *other == stream as usize);
    assert_eq!(seen, [(stream as usize, 1), (stream as usize, 2)]);
}

#[test]
fn timestamps_agree_with_the_elapsed_time() {
    let _rig = Rig::new();
    let (stream, mut times, mut elapsed) = (stream(), [0; 2], 0.0);
    assert_eq!(call!(aclrtEventGetTimestamp(event(), &mut times[0])), ACL_ERROR_RT_INTERNAL_ERROR);
    let start = record(stream);
    std::thread::sleep(Duration::from_millis(2));
    let end = record(stream);
    sync(stream);
    ok!(aclrtEventGetTimestamp(start, &mut times[0]));
    ok!(aclrtEventGetTimestamp(end, &mut times[1]));
    ok!(aclrtEventElapsedTime(&mut elapsed, start, end));
    assert!(elapsed >= 2.0 && ((times[1] - times[0]) as f32 - 1e3 * elapsed).abs() < 2.0);
}
