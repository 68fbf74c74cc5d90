//! When queued work runs, and who runs it.

use std::sync::mpsc;

use crate::support::*;

const LONG: Duration = Duration::from_secs(20);

fn is_complete(stream: aclrtStream) -> bool {
    let mut status = aclrtStreamStatus(7);
    ok!(aclrtStreamQuery(stream, &mut status));
    status == aclrtStreamStatus::ACL_STREAM_STATUS_COMPLETE
}

fn late() -> Rig {
    Rig::with(Lease::builder().schedule(Schedule::Late).log_tasks())
}

#[test]
fn a_download_arrives_only_with_a_synchronize() {
    let _rig = late();
    let (queue, target) = (stream(), pinned(64, 0));
    copy(queue, target, filled(64, 7), 64);
    std::thread::sleep(Duration::from_millis(120));
    assert_eq!(host(target, 64), [0; 64]);
    sync(queue);
    assert_eq!(host(target, 64), [7; 64]);
}

#[test]
fn polling_ends_but_not_at_once() {
    let _rig = late();
    for size in [64, 8 << 20] {
        let (queue, target) = (stream(), pinned(size, 0));
        copy(queue, target, filled(size, 7), size);
        assert!(!is_complete(queue));
        assert_eq!(host(target, size)[0], 0);
        while !is_complete(queue) {}
        assert_eq!(host(target, size)[size - 1], 7);
    }
}

#[test]
fn a_wait_runs_neither_unrelated_nor_later_work() {
    let rig = late();
    let (first, second, unrelated) = (stream(), stream(), stream());
    let memory = [(); 4].map(|()| fresh(64));
    fill(unrelated, memory[0], 1, 64);
    fill(first, memory[1], 1, 64);
    order(first, second);
    fill(first, memory[2], 1, 64);
    let done = record(second);
    fill(second, memory[3], 1, 64);
    ok!(aclrtSynchronizeEvent(done));
    assert_eq!(rig.tasks().len(), 1);
    assert_eq!(read(memory[1], 64), [1; 64]);
}

#[test]
fn a_full_queue_drains_only_as_far_as_it_has_to() {
    let rig = late();
    let (queue, memory) = (stream(), fresh(64));
    (0..5000).for_each(|_| fill(queue, memory, 1, 64));
    assert_eq!(rig.tasks().len(), 5000 - 2013);
}

#[test]
fn a_host_function_runs_after_its_work_with_nobody_waiting() {
    let _rig = Rig::new();
    let (first, second, memory, target) = (stream(), stream(), fresh(64), pinned(64, 0));
    fill(first, memory, 7, 64);
    order(first, second);
    copy(second, target, memory, 64);
    let (sender, receiver) = mpsc::channel();
    host_function(second, move || {
        sender.send((host(target, 64)[63], std::thread::current().id())).unwrap()
    });
    let (byte, thread) = receiver.recv_timeout(LONG).unwrap();
    assert_eq!(byte, 7);
    assert_ne!(thread, std::thread::current().id());
    // Having run, it has shown the host that the work before it is over.
    ok!(aclrtFree(memory));
}

#[test]
fn a_blocked_callback_holds_up_only_its_own_stream() {
    let _rig = Rig::new();
    let (blocked, free, memory) = (stream(), stream(), fresh(64));
    let gate = gate(blocked);
    let behind = record(blocked);
    fill(free, memory, 1, 64);
    host_function(free, || ());
    sync(free);
    assert_eq!(
        call!(aclrtSynchronizeStreamWithTimeout(blocked, 20)),
        ACL_ERROR_RT_STREAM_SYNC_TIMEOUT
    );
    assert_eq!(
        call!(aclrtSynchronizeEventWithTimeout(behind, 20)),
        ACL_ERROR_RT_EVENT_SYNC_TIMEOUT
    );
    assert!((0..3).all(|_| !is_complete(blocked)));
    drop(gate);
    sync(blocked);
}

#[test]
fn a_subscribed_thread_runs_callbacks_in_stream_order() {
    let _rig = Rig::new();
    let (queue, target) = (stream(), pinned(64, 0));
    let (subscribed, ready) = mpsc::channel();
    let (sender, receiver) = mpsc::channel();
    let pump = spawn(move || {
        ok!(aclrtSubscribeReport(libc_thread(), queue));
        subscribed.send(libc_thread()).unwrap();
        while call!(aclrtProcessReport(-1)) == ACL_SUCCESS {}
    });
    let thread = ready.recv().unwrap();
    for value in 1..=3 {
        copy(queue, target, filled(64, value), 64);
        let sender = sender.clone();
        let (function, data) =
            callback(move || sender.send((host(target, 64)[0], libc_thread())).unwrap());
        ok!(aclrtLaunchCallback(function, data, aclrtCallbackBlockType::ACL_CALLBACK_BLOCK, queue));
    }
    (1..=3).for_each(|value| assert_eq!(receiver.recv_timeout(LONG), Ok((value, thread))));
    ok!(aclrtUnSubscribeReport(thread, queue));
    pump.join().unwrap();
}

pub fn libc_thread() -> u64 {
    unsafe { libc::pthread_self() as u64 }
}

#[test]
fn a_wait_is_for_the_record_before_it() {
    let _rig = Rig::new();
    let (first, second, memory) = (stream(), stream(), fresh(64));
    fill(first, memory, 1, 64);
    let done = record(first);
    ok!(aclrtStreamWaitEvent(second, done));
    let gate = gate(first);
    ok!(aclrtRecordEvent(done, first));
    fill(second, memory, 2, 64);
    sync(second);
    assert_eq!(read(memory, 64), [2; 64]);
    drop(gate);
}

#[test]
fn elapsed_time_covers_a_slow_callback() {
    let _rig = Rig::new();
    let queue = stream();
    let start = record(queue);
    host_function(queue, || std::thread::sleep(Duration::from_millis(30)));
    let end = record(queue);
    sync(queue);
    let mut milliseconds = 0.0;
    ok!(aclrtEventElapsedTime(&mut milliseconds, start, end));
    assert!(milliseconds >= 30.0, "{milliseconds}");
}

#[test]
fn a_wait_with_a_limit_gives_up_and_the_stream_goes_on() {
    let _rig = Rig::new();
    let (queue, memory) = (stream(), fresh(64));
    ok!(aclrtSetOpWaitTimeout(1));
    ok!(aclrtStreamWaitEvent(queue, latch()));
    fill(queue, memory, 1, 64);
    assert_eq!(call!(aclrtSynchronizeStream(queue)), ACL_ERROR_RT_TS_ERROR);
    assert_eq!(read(memory, 64), [1; 64]);
}

#[test]
fn streams_run_out_at_the_chips_limit() {
    let _rig = Rig::new();
    let streams: Vec<_> = (1..1984).map(|_| stream()).collect();
    assert_eq!(call!(aclrtCreateStream(&mut null_mut())), ACL_ERROR_RT_NO_STREAM_RESOURCE);
    assert!(error_text().contains("1984"));
    ok!(aclrtDestroyStream(streams[5]));
    stream();
}

#[test]
fn a_thread_without_a_context_is_told_so() {
    let _rig = Rig::new();
    let failure = std::thread::spawn(|| {
        (call!(aclrtMalloc(&mut null_mut(), 64, aclrtMemMallocPolicy(0))), error_text())
    });
    let (code, text) = failure.join().unwrap();
    assert_eq!(code, ACL_ERROR_RT_CONTEXT_NULL);
    assert!(text.contains("this thread has no context"), "{text}");
}

#[test]
fn a_stream_of_another_context_is_refused_with_both_named() {
    let rig = Rig::with(Lease::builder().devices(2));
    let queue = stream();
    ok!(aclrtSetDevice(rig.ordinals()[1]));
    assert_eq!(call!(aclrtDestroyStream(queue)), ACL_ERROR_RT_STREAM_CONTEXT);
    let text = error_text();
    assert!(
        rig.ordinals().iter().all(|ordinal| text.contains(&format!("device {ordinal}"))),
        "{text}"
    );
}

/// Threads hand one buffer round under a lock, waiting in every way there is, while callbacks keep
/// the workers busy.
#[test]
fn threads_that_order_their_work_lose_none_and_cause_no_finding() {
    for schedule in [Schedule::Late, Schedule::Shuffled(1), Schedule::Shuffled(2)] {
        let _rig = Rig::with(Lease::builder().schedule(schedule));
        let (shared, baton) = (filled(64, 0), event());
        let turns = std::sync::Arc::new(std::sync::Mutex::new(0u8));
        let threads = [1, 2, 3, 4].map(|seed| {
            let turns = turns.clone();
            spawn(move || {
                let mut random = fastrand::Rng::with_seed(seed);
                let (mut queue, seen) = (stream(), pinned(64, 0));
                for _ in 0..300 {
                    let mut turn = turns.lock().unwrap();
                    let expected = *turn;
                    *turn = turn.wrapping_add(1);
                    ok!(aclrtStreamWaitEvent(queue, baton));
                    copy(queue, seen, shared, 64);
                    if random.bool() {
                        host_function(queue, std::thread::yield_now);
                    }
                    fill(queue, shared, *turn, 64);
                    ok!(aclrtRecordEvent(baton, queue));
                    drop(turn);
                    match random.u8(..5) {
                        0 => sync(queue),
                        1 => ok!(aclrtSynchronizeStreamWithTimeout(queue, 20_000)),
                        2 => ok!(aclrtSynchronizeDevice()),
                        3 => ok!(aclrtDestroyStream(std::mem::replace(&mut queue, stream()))),
                        _ => {
                            while !is_complete(queue) {
                                std::thread::yield_now();
                            }
                        }
                    }
                    assert_eq!(host(seen, 64), [expected; 64]);
                }
            })
        });
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    }
}
