//! Graphs that meet the outside: external events, updates, branches and loops.

use aclmdlRICondTaskType as Control;

use crate::support::*;

const RELAXED: aclmdlRICaptureMode = aclmdlRICaptureMode::ACL_MODEL_RI_CAPTURE_MODE_RELAXED;

fn end(stream: aclrtStream) -> aclmdlRI {
    let mut graph = null_mut();
    ok!(aclmdlRICaptureEnd(stream, &mut graph));
    graph
}

fn capture(stream: aclrtStream, work: impl FnOnce()) -> aclmdlRI {
    ok!(aclmdlRICaptureBegin(stream, RELAXED));
    work();
    end(stream)
}

fn run(graph: aclmdlRI, stream: aclrtStream) {
    ok!(aclmdlRIExecuteAsync(graph, stream));
    sync(stream);
}

#[test]
fn external_events_link_each_replay_with_other_streams() {
    let _rig = Rig::new();
    let (inside, outside) = (stream(), stream());
    let [ready, done] = [(); 2].map(|()| make!(aclrtCreateEventExWithFlag(ACL_EVENT_SYNC)));
    let [input, middle, output] = [64; 3].map(fresh);
    let outside_capture = call!(aclrtRecordEventWithFlag(done, inside, ACL_EVENT_RECORD_EXTERNAL));
    assert_eq!(outside_capture, ACL_ERROR_RT_STREAM_NOT_CAPTURED);
    let graph = capture(inside, || {
        ok!(aclrtStreamWaitEventWithFlag(inside, ready, 0, ACL_EVENT_WAIT_EXTERNAL));
        copy(inside, middle, input, 64);
        ok!(aclrtRecordEventWithFlag(done, inside, ACL_EVENT_RECORD_EXTERNAL));
    });
    for value in [1, 2] {
        fill(outside, input, value, 64);
        ok!(aclrtRecordEvent(ready, outside));
        ok!(aclmdlRIExecuteAsync(graph, inside));
        ok!(aclrtStreamWaitEvent(outside, done));
        copy(outside, output, middle, 64);
        sync(outside);
        assert_eq!(read(output, 64), [value; 64]);
    }
}

#[test]
fn an_update_reaches_a_replay_that_waits_for_it() {
    let _rig = Rig::new();
    let (main, updater, memory, mut group) = (stream(), stream(), fresh(64), null_mut());
    let updated = make!(aclrtCreateEventWithFlag(ACL_EVENT_EXTERNAL));
    let graph = capture(main, || {
        ok!(aclrtStreamWaitEvent(main, updated));
        ok!(aclrtResetEvent(updated, main));
        assert_eq!(
            call!(aclmdlRICaptureTaskGrpEnd(main, &mut group)),
            ACL_ERROR_STREAM_TASK_GROUP_STATUS
        );
        ok!(aclmdlRICaptureTaskGrpBegin(main));
        fill(main, memory, 1, 64);
        ok!(aclmdlRICaptureTaskGrpEnd(main, &mut group));
    });
    for (update, expected) in [(None, 1), (Some(2), 2), (None, 2)] {
        ok!(aclmdlRIExecuteAsync(graph, main));
        if let Some(value) = update {
            ok!(aclmdlRICaptureTaskUpdateBegin(updater, group));
            fill(updater, memory, value, 64);
            ok!(aclmdlRICaptureTaskUpdateEnd(updater));
        }
        ok!(aclrtRecordEvent(updated, updater));
        sync(main);
        assert_eq!(read(memory, 64), [expected; 64]);
    }
    ok!(aclmdlRICaptureTaskUpdateBegin(updater, group));
    assert_eq!(call!(aclmdlRICaptureTaskUpdateEnd(updater)), ACL_ERROR_RT_INTERNAL_ERROR);
    ok!(aclmdlRIDestroy(graph));
    assert_eq!(call!(aclmdlRICaptureTaskUpdateBegin(updater, group)), ACL_ERROR_RT_INVALID_HANDLE);
}

/// A graph of one conditional task, and its word. `body` queues each of its `size` graphs.
fn conditional(
    control: Control,
    size: u32,
    default: Option<u32>,
    body: impl Fn(aclrtStream, u8, Pointer),
) -> (aclmdlRI, Pointer) {
    let (outer, inner) = (stream(), stream());
    let (mut parent, mut handle, mut word) = (null_mut(), null_mut(), null_mut());
    let graph = capture(outer, || {
        ok!(aclmdlRICaptureGetInfo(outer, null_mut(), &mut parent));
        let flag = aclmdlRICondHandleFlag(default.is_some().into());
        ok!(aclmdlRICondHandleCreate(parent, default.unwrap_or(0), flag, &mut handle));
        ok!(aclmdlRICondHandleGetCondPtr(handle, &mut word));
        let mut bodies = vec![null_mut(); size as usize];
        let parameters = aclmdlRICondTaskParams {
            handle,
            type_: control,
            size,
            modelRIArray: bodies.as_mut_ptr(),
        };
        ok!(aclmdlRIAddCondTask(parameters, outer, 0));
        for (index, graph) in (0..).zip(bodies) {
            ok!(aclmdlRICaptureToModelRIBegin(inner, graph, RELAXED));
            body(inner, index, word.cast());
            assert_eq!(end(inner), graph);
            assert_eq!(call!(aclmdlRIDestroy(graph)), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
        }
    });
    (graph, word.cast())
}

#[test]
fn a_word_of_device_memory_picks_the_branch() {
    let rig = Rig::new();
    let (stream, memory) = (stream(), fresh(1));
    let cases = [
        (Control::ACL_MODEL_RI_COND_TYPE_IF, 1, None, [9, 0, 0, 0]),
        (Control::ACL_MODEL_RI_COND_TYPE_IF, 2, None, [1, 0, 0, 0]),
        (Control::ACL_MODEL_RI_COND_TYPE_SWITCH, 3, None, [0, 1, 2, 9]),
        (Control::ACL_MODEL_RI_COND_TYPE_SWITCH, 3, Some(2), [2; 4]),
    ];
    for (control, size, default, taken) in cases {
        let (graph, word) =
            conditional(control, size, default, |stream, index, _| fill(stream, memory, index, 1));
        for (value, taken) in (0..).zip(taken) {
            fill(stream, memory, 9, 1);
            fill(stream, word, value, 1);
            run(graph, stream);
            assert_eq!(read(memory, 1), [taken]);
        }
        ok!(aclmdlRIDestroy(graph));
        assert_eq!(
            call!(aclmdlRICondHandleGetCondPtr(word, &mut null_mut())),
            ACL_ERROR_RT_INVALID_HANDLE
        );
    }
    assert!(rig.leaks().iter().all(|leak| !leak.message.lines().next().unwrap().contains("graph")));
}

#[test]
fn a_loop_runs_until_its_body_clears_the_word() {
    let _rig = Rig::new();
    let (minus_one, total) = (filled(4, 0xff), filled(4, 0));
    let (graph, _) =
        conditional(Control::ACL_MODEL_RI_COND_TYPE_WHILE, 1, Some(5), |stream, _, word| {
            for target in [word, total] {
                let sum = aclrtReduceKind::ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM;
                ok!(aclrtReduceAsync(
                    target,
                    minus_one,
                    4,
                    sum,
                    aclDataType::ACL_INT32,
                    stream,
                    null_mut()
                ));
            }
        });
    run(graph, stream());
    assert_eq!(read(total, 4), (-5i32).to_le_bytes());
}

#[test]
fn a_graph_prints_its_tasks() {
    let _rig = Rig::new();
    let (stream, memory) = (stream(), fresh(1));
    let graph = capture(stream, || fill(stream, memory, 0, 1));
    let path = format!("{}/graph-{}.json\0", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    ok!(aclmdlRIDebugJsonPrint(graph, path.as_ptr().cast(), 0));
    let path = path.trim_end_matches('\0');
    let trace: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    std::fs::remove_file(path).unwrap();
    assert_eq!(trace[0]["name"], "aclrtMemsetAsync");
    assert_eq!(
        call!(aclmdlRIDebugJsonPrint(graph, c"/no/such/folder".as_ptr(), 0)),
        ACL_ERROR_RT_PARAM_INVALID
    );
}
