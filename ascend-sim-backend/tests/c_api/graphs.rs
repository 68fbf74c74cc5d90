//! Graph capture and replay.

use crate::support::*;

const GLOBAL: aclmdlRICaptureMode = aclmdlRICaptureMode::ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;
const THREAD_LOCAL: aclmdlRICaptureMode =
    aclmdlRICaptureMode::ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL;
const RELAXED: aclmdlRICaptureMode = aclmdlRICaptureMode::ACL_MODEL_RI_CAPTURE_MODE_RELAXED;

fn end(stream: aclrtStream) -> Result<aclmdlRI, aclError> {
    let mut graph = null_mut();
    let code = call!(aclmdlRICaptureEnd(stream, &mut graph));
    if code == ACL_SUCCESS { Ok(graph) } else { Err(code) }
}

fn capture(work: impl FnOnce(aclrtStream)) -> aclmdlRI {
    let origin = stream();
    ok!(aclmdlRICaptureBegin(origin, RELAXED));
    work(origin);
    let graph = end(origin).unwrap();
    ok!(aclrtDestroyStream(origin));
    graph
}

#[test]
fn a_graph_runs_only_when_replayed_and_on_the_data_of_then() {
    let _rig = Rig::new();
    let (input, output, memory) = (pinned(64, 1), pinned(128, 0), fresh(128));
    let graph = capture(|origin| {
        let side = stream();
        order(origin, side);
        copy(origin, memory, input, 64);
        fill(side, at(memory, 64), 9, 64);
        order(side, origin);
        copy(origin, output, memory, 128);
    });
    ok!(aclrtSynchronizeDevice());
    assert_eq!(host(output, 128), [0; 128]);
    for value in 2..5 {
        host(input, 64).fill(value);
        ok!(aclmdlRIExecuteAsync(graph, null_mut()));
        ok!(aclmdlRIExecuteAsync(graph, null_mut()));
        sync(null_mut());
        assert_eq!(host(output, 128), [[value; 64], [9; 64]].concat());
    }
    ok!(aclmdlRIDestroy(graph));
}

#[test]
fn branches_of_a_graph_can_race() {
    let rig = Rig::new();
    let memory = fresh(64);
    let graph = capture(|origin| {
        let side = stream();
        order(origin, side);
        fill(origin, memory, 1, 64);
        fill(side, memory, 2, 64);
        order(side, origin);
    });
    ok!(aclmdlRIExecute(graph, -1));
    rig.expect(Kind::Race, &["write after write"]);
}

#[test]
fn a_replay_onto_freed_memory_is_a_finding_and_a_fault() {
    let rig = Rig::new();
    let memory = fresh(64);
    let graph = capture(|origin| fill(origin, memory, 1, 64));
    ok!(aclrtFree(memory));
    ok!(aclmdlRIExecuteAsync(graph, null_mut()));
    rig.expect(Kind::UseAfterFree, &["aclrtFree has released"]);
    assert_eq!(call!(aclrtSynchronizeDevice()), ACL_ERROR_RT_MODEL_EXECUTE);
}

#[test]
fn a_host_function_runs_at_each_replay() {
    let _rig = Rig::new();
    let count = pinned(1, 0);
    let graph = capture(|origin| host_function(origin, move || host(count, 1)[0] += 1));
    (0..3).for_each(|_| ok!(aclmdlRIExecuteAsync(graph, null_mut())));
    ok!(aclmdlRIDestroy(graph));
    assert_eq!(host(count, 1), [3]);
}

#[test]
fn the_mode_decides_who_may_make_a_blocking_copy() {
    let _rig = Rig::new();
    let (origin, memory) = (stream(), fresh(64));
    let allowed = move || match call!(aclrtMemset(memory, 64, 0, 64)) {
        ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT => false,
        code => code == ACL_SUCCESS || panic!("{code}"),
    };
    for (mode, expected) in
        [(GLOBAL, [false, false]), (THREAD_LOCAL, [false, true]), (RELAXED, [true, true])]
    {
        ok!(aclmdlRICaptureBegin(origin, mode));
        assert_eq!([allowed(), spawn(allowed).join().unwrap()], expected);
        let mut own = RELAXED;
        ok!(aclmdlRICaptureThreadExchangeMode(&mut own));
        assert!(allowed());
        ok!(aclmdlRICaptureThreadExchangeMode(&mut own));
        end(origin).unwrap();
    }
}

#[test]
fn a_capture_refuses_what_cann_refuses() {
    let rig = Rig::new();
    let (origin, side, outside) = (stream(), stream(), record(null_mut()));
    let default_stream = make!(aclrtCtxGetCurrentDefaultStream());
    assert_eq!(
        call!(aclmdlRICaptureBegin(default_stream, GLOBAL)),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT
    );
    assert_eq!(
        call!(aclmdlRICaptureBegin(origin, aclmdlRICaptureMode(3))),
        ACL_ERROR_RT_PARAM_INVALID
    );
    assert_eq!(end(origin), Err(ACL_ERROR_RT_STREAM_NOT_CAPTURED));
    ok!(aclmdlRICaptureBegin(origin, GLOBAL));
    let mut graph = null_mut();
    ok!(aclmdlRICaptureGetInfo(origin, null_mut(), &mut graph));
    let (inside, mut pageable) = (record(origin), [0u8; 8]);
    ok!(aclrtStreamWaitEvent(side, inside));
    for (code, expected) in [
        (call!(aclmdlRICaptureBegin(origin, GLOBAL)), 107027),
        (call!(aclrtSynchronizeStream(side)), 107027),
        (call!(aclrtSynchronizeDevice()), 107027),
        (call!(aclrtDestroyStream(origin)), 107027),
        (call!(aclrtSynchronizeEvent(inside)), 107028),
        (call!(aclrtStreamWaitEvent(null_mut(), inside)), 107031),
        (call!(aclrtStreamWaitEvent(origin, outside)), 107024),
        (call!(aclrtRecordEvent(latch(), origin)), 207000),
        (
            call!(aclrtMemcpyAsync(
                fresh(8),
                8,
                pageable.as_mut_ptr().cast(),
                8,
                ANY_DIRECTION,
                null_mut()
            )),
            107041,
        ),
        (call!(aclmdlRIExecuteAsync(graph, null_mut())), 107026),
        (call!(aclmdlRIDestroy(graph)), 107026),
        (end(side).unwrap_err(), 107036),
        (end(origin).unwrap_err(), 107025),
    ] {
        assert_eq!(code.0, expected);
    }
    sync(side);
    ok!(aclmdlRICaptureBegin(origin, GLOBAL));
    assert_eq!(
        spawn(move || end(origin).unwrap_err()).join().unwrap(),
        ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD
    );
    let graph = capture(|_| ());
    make!(aclrtCreateContext(rig.device()));
    assert_eq!(call!(aclmdlRIExecuteAsync(graph, null_mut())), ACL_ERROR_RT_MODEL_CONTEXT);
}
