//! The timeline, and schedules.

use serde_json::Value;

use crate::support::*;

#[test]
fn independent_streams_overlap_and_dependent_ones_do_not() {
    let rig = Rig::with(Lease::builder().log_tasks());
    let streams = [(); 3].map(|()| stream());
    fill(streams[0], fresh(1 << 20), 1, 1 << 20);
    fill(streams[1], fresh(1 << 20), 1, 1 << 20);
    order(streams[0], streams[2]);
    fill(streams[2], fresh(64), 1, 64);
    ok!(aclrtSynchronizeDevice());
    let mut tasks = rig.tasks();
    tasks.sort_by_key(|task| task.stream);
    assert!(tasks[1].time.start < tasks[0].time.end, "{tasks:#?}");
    assert_eq!(tasks[2].time.start, tasks[0].time.end);
}

#[test]
fn the_trace_has_tracks_arrows_and_memory() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("trace-{}.json", std::process::id()));
    let rig = Rig::with(Lease::builder().trace(&path));
    let (first, second, memory) = (stream(), stream(), fresh(96));
    fill(first, memory, 1, 96);
    order(first, second);
    copy(second, pinned(96, 0), memory, 96);
    drop(rig);
    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    std::fs::remove_file(path).unwrap();
    let find = |phase: &str, name: &str| {
        events.iter().find(|event| event["ph"] == phase && event["name"] == name).unwrap()
    };
    let (tail, head) = (find("s", "wait"), find("f", "wait"));
    assert_eq!(tail["id"], head["id"]);
    assert_eq!(tail["tid"], find("X", "aclrtMemsetAsync")["tid"]);
    assert_eq!(head["tid"], find("X", "aclrtMemcpyAsync to host")["tid"]);
    assert_eq!(find("C", "memory in use")["args"]["bytes"], 128);
    assert!(
        events
            .iter()
            .any(|event| event["tid"] == head["tid"] && event["args"]["name"] == "stream 2")
    );
}

#[test]
fn a_seed_replays_its_schedule_and_seeds_differ() {
    let run = |seed| {
        let rig = Rig::with(Lease::builder().schedule(Schedule::Shuffled(seed)).log_tasks());
        let streams = [(); 4].map(|()| (stream(), fresh(64)));
        streams.iter().cycle().take(40).for_each(|&(stream, memory)| fill(stream, memory, 1, 64));
        ok!(aclrtSynchronizeDevice());
        rig.tasks().iter().map(|task| task.stream).collect::<Vec<_>>()
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}
