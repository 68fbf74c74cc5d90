//! Injected faults, and how faults reach the host.

use std::sync::Mutex;

use crate::support::*;

fn try_malloc() -> aclError {
    call!(aclrtMalloc(&mut null_mut(), 64, aclrtMemMallocPolicy(0)))
}

#[test]
fn the_nth_call_fails_and_only_in_its_lease() {
    let rig = Rig::new();
    let code = ACL_ERROR_RT_INTERNAL_ERROR;
    rig.inject(Fault::Call { function: Function::aclrtMalloc, nth: 2, code }).unwrap();
    let elsewhere = || {
        let _other = Rig::new();
        [(); 3].map(|()| try_malloc())
    };
    assert_eq!(std::thread::spawn(elsewhere).join().unwrap(), [ACL_SUCCESS; 3]);
    assert_eq!([(); 3].map(|()| try_malloc()), [ACL_SUCCESS, code, ACL_SUCCESS]);
    assert_eq!(rig.calls(Function::aclrtMalloc), 3);
    assert_eq!(rig.armed_faults(), []);

    let memory = fresh(64) as usize;
    rig.inject(Fault::AnyCall { nth: 1, code }).unwrap();
    let on_a_strange_thread = std::thread::spawn(move || call!(aclrtFree(memory as Pointer)));
    assert_eq!(on_a_strange_thread.join().unwrap(), code);
}

#[test]
fn a_fault_that_cannot_strike_is_refused() {
    let rig = Rig::new();
    for fault in [
        Fault::Kernel { nth: 0 },
        Fault::DeviceLost { device: 0 },
        Fault::AnyCall { nth: 1, code: ACL_SUCCESS },
    ] {
        assert!(rig.inject(fault).is_err(), "{fault:?}");
    }
}

#[test]
fn resources_run_out() {
    let rig = Rig::new();
    for fault in [Fault::OutOfMemory { nth: 1 }, Fault::StreamLimit(2), Fault::EventLimit(1)] {
        rig.inject(fault).unwrap();
    }
    assert_eq!([try_malloc(), try_malloc()], [ACL_ERROR_RT_MEMORY_ALLOCATION, ACL_SUCCESS]);
    let queue = stream();
    assert_eq!(call!(aclrtCreateStream(&mut null_mut())), ACL_ERROR_RT_NO_STREAM_RESOURCE);
    // A record waits for an earlier one to give its hardware event back.
    (0..3).for_each(|_| assert!(!record(queue).is_null()));
    sync(queue);
    latch();
    assert_eq!(
        call!(aclrtCreateEventWithFlag(&mut null_mut(), ACL_EVENT_SYNC)),
        ACL_ERROR_RT_NO_EVENT_RESOURCE
    );
    assert_eq!(call!(aclrtRecordEvent(event(), queue)), ACL_ERROR_RT_NO_EVENT_RESOURCE);
}

#[test]
fn a_fault_is_hidden_by_events_and_reported_once() {
    let rig = Rig::new();
    let (queue, other, lost, later) = (stream(), stream(), fresh(64), fresh(64));
    rig.inject(Fault::Copy { nth: 1 }).unwrap();
    fill(queue, lost, 1, 64);
    fill(queue, later, 2, 64);
    ok!(aclrtSynchronizeEvent(record(queue)));
    order(queue, other);
    sync(other);
    assert_eq!(call!(aclrtSynchronizeStream(queue)), ACL_ERROR_RT_SYS_DMA);
    assert!(error_text().contains("aclrtMemsetAsync (task 1 on stream 1"));
    sync(queue);
    assert_eq!(read(later, 64), [2; 64]);
    // What the failed task left unwritten is no further finding.
    assert_ne!(read(lost, 64), [1; 64]);
    read(fresh(64), 64);
    rig.expect(Kind::Uninitialized, &[]);
}

#[test]
fn in_stop_mode_a_fault_halts_the_context() {
    let rig = Rig::new();
    let (queue, target, source) = (stream(), pinned(64, 0), filled(64, 1));
    let gate = gate(queue);
    ok!(aclrtSetStreamFailureMode(queue, 1));
    rig.inject(Fault::Copy { nth: 1 }).unwrap();
    (0..2).for_each(|_| copy(queue, target, source, 64));
    drop(gate);
    for code in [
        call!(aclrtSynchronizeStream(queue)),
        call!(aclrtSynchronizeStream(null_mut())),
        call!(aclrtMemsetAsync(source, 1, 0, 1, queue)),
    ] {
        assert_eq!(code, ACL_ERROR_RT_SYS_DMA);
    }
    assert_eq!(host(target, 64), [0; 64]);
    assert_eq!(call!(aclrtSetStreamFailureMode(queue, 0)), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
}

#[test]
fn failure_callbacks_fire_when_the_host_retires_the_task() {
    static HEARD: Mutex<Vec<[u32; 3]>> = Mutex::new(Vec::new());
    unsafe extern "C" fn hear(info: *mut aclrtExceptionInfo) {
        let heard = [
            call!(aclrtGetDeviceIdFromExceptionInfo(info)),
            call!(aclrtGetStreamIdFromExceptionInfo(info)),
            call!(aclrtGetErrorCodeFromExceptionInfo(info)),
        ];
        HEARD.lock().unwrap().push(heard);
    }
    let rig = Rig::new();
    let heard = || {
        HEARD
            .lock()
            .unwrap()
            .iter()
            .filter(|&&heard| heard == [rig.device() as u32, 1, 507013])
            .count()
    };
    for module in [c"one", c"two", c"two"] {
        ok!(rtRegTaskFailCallbackByModule(module.as_ptr(), Some(hear)));
    }
    let (queue, other, untimed) =
        (stream(), stream(), make!(aclrtCreateEventExWithFlag(ACL_EVENT_SYNC)));
    let before = record(queue);
    rig.inject(Fault::Copy { nth: 1 }).unwrap();
    fill(queue, fresh(64), 1, 64);
    let after = record(queue);
    ok!(aclrtRecordEvent(untimed, queue));
    order(queue, other);
    sync(other);
    ok!(aclrtSynchronizeEvent(before));
    ok!(aclrtSynchronizeEvent(untimed));
    assert_eq!(heard(), 0);
    ok!(aclrtSynchronizeEvent(after));
    assert_eq!(heard(), 2);
    assert_ne!(call!(aclrtSynchronizeStream(queue)), ACL_SUCCESS);
    assert_eq!(heard(), 2);

    ok!(rtRegTaskFailCallbackByModule(c"one".as_ptr(), None));
    rig.inject(Fault::Copy { nth: 1 }).unwrap();
    fill(queue, fresh(64), 1, 64);
    assert_ne!(call!(aclrtSynchronizeStream(queue)), ACL_SUCCESS);
    assert_eq!(heard(), 3);
}

#[test]
fn a_hang_outlasts_a_timeout_and_can_be_released() {
    let rig = Rig::new();
    let (queue, target, source) = (stream(), pinned(64, 0), filled(64, 1));
    rig.inject(Fault::Hang { nth: 1 }).unwrap();
    copy(queue, target, source, 64);
    assert_eq!(
        call!(aclrtSynchronizeStreamWithTimeout(queue, 30)),
        ACL_ERROR_RT_STREAM_SYNC_TIMEOUT
    );
    assert_eq!(host(target, 64), [0; 64]);
    rig.release_hangs();
    sync(queue);
    assert_eq!(host(target, 64), [1; 64]);
}

#[test]
fn an_unlimited_wait_for_a_hang_ends_as_on_hardware() {
    let rig = Rig::new();
    rig.inject(Fault::Hang { nth: 1 }).unwrap();
    fill(null_mut(), fresh(64), 1, 64);
    assert_eq!(call!(aclrtSynchronizeDevice()), ACL_ERROR_RT_TASK_TIMEOUT);
    ok!(aclrtSynchronizeDevice());
}

#[test]
fn a_lost_device_fails_everything_but_cleaning_up() {
    let rig = Rig::new();
    let (queue, memory) = (stream(), fresh(64));
    let done = record(queue);
    rig.inject(Fault::DeviceLostAt { nth: 1 }).unwrap();
    fill(queue, memory, 1, 64);
    for code in [
        call!(aclrtSynchronizeStream(queue)),
        call!(aclrtSynchronizeStream(queue)),
        call!(aclrtSynchronizeEvent(done)),
        try_malloc(),
    ] {
        assert_eq!(code, ACL_ERROR_RT_LOST_HEARTBEAT);
    }
    ok!(aclrtDestroyEvent(done));
    ok!(aclrtDestroyStream(queue));
    ok!(aclrtFree(memory));
    ok!(aclrtResetDevice(rig.device()));
    ok!(aclrtSetDevice(rig.device()));
    assert_eq!(try_malloc(), ACL_SUCCESS);
}

#[test]
fn a_copy_between_devices_needs_peer_access_and_a_link() {
    let rig = Rig::with(Lease::builder().devices(2));
    let [from, to] = rig.ordinals()[..] else { unreachable!() };
    let source = filled(64, 1);
    ok!(aclrtSetDevice(to));
    let target = fresh(64);
    assert_ne!(call!(aclrtMemcpy(target, 64, source, 64, ANY_DIRECTION)), ACL_SUCCESS);
    rig.expect(Kind::Misuse, &["needs peer access"]);
    ok!(aclrtDeviceEnablePeerAccess(from, 0));
    copy(null_mut(), target, source, 64);
    sync(null_mut());
    assert_eq!(read(target, 64), [1; 64]);
    rig.inject(Fault::PeerLink { from, to }).unwrap();
    copy(null_mut(), target, source, 64);
    assert_eq!(call!(aclrtSynchronizeDevice()), ACL_ERROR_RT_LINK_ERROR);
}
