//! Races. Each bad program has a correct twin, which has to stay silent.

use crate::support::*;

/// Runs `program` with and without its fix, late and shuffled.
fn check(words: &[&str], program: impl Fn(bool)) {
    for schedule in (0..8).map(Schedule::Shuffled).chain([Schedule::Late]) {
        let rig = Rig::with(Lease::builder().schedule(schedule));
        program(true);
        assert_eq!(rig.findings(), []);
        program(false);
        let replay = format!("ASCEND_SIM_SCHEDULE={schedule}");
        let replay = (schedule != Schedule::Late).then_some(replay.as_str());
        rig.expect(Kind::Race, &[words, replay.as_slice()].concat());
    }
}

#[test]
fn a_read_needs_a_wait_for_the_write() {
    for memory in [fresh, |size| filled(size, 0)] {
        check(
            &[
                "read after write",
                "bytes 0..64 of the 256-byte buffer",
                "aclrtMemsetAsync",
                "missing wait: record an event",
            ],
            |fixed| {
                let (writer, reader, shared) = (stream(), stream(), memory(256));
                fill(writer, shared, 1, 64);
                if fixed {
                    order(writer, reader);
                }
                copy(reader, pinned(64, 0), shared, 64);
                sync(reader);
            },
        );
    }
}

#[test]
fn a_recycled_buffer_needs_a_wait_for_its_reader() {
    check(&["write after read", "aclrtMemcpyAsync to host", "aclrtMemsetAsync"], |fixed| {
        let (writer, reader, shared) = (stream(), stream(), fresh(64));
        fill(writer, shared, 1, 64);
        order(writer, reader);
        copy(reader, pinned(64, 0), shared, 64);
        if fixed {
            order(reader, writer);
        }
        fill(writer, shared, 2, 64);
        sync(writer);
    });
}

#[test]
fn a_write_needs_a_wait_for_every_reader() {
    check(&["write after read"], |fixed| {
        let ([writer, early, late], shared) = ([(); 3].map(|()| stream()), filled(64, 1));
        copy(early, fresh(64), shared, 64);
        copy(late, fresh(64), shared, 64);
        order(late, writer);
        if fixed {
            order(early, writer);
        }
        fill(writer, shared, 2, 64);
    });
}

#[test]
fn only_shared_bytes_race() {
    check(&["write after write", "bytes 99..100"], |fixed| {
        let shared = fresh(200);
        fill(stream(), shared, 1, 100);
        fill(stream(), at(shared, if fixed { 100 } else { 99 }), 2, 100);
    });
}

#[test]
fn a_blocking_copy_is_ordered_with_no_stream() {
    check(&["aclrtMemcpy (on the host", "missing wait: synchronize stream"], |fixed| {
        let shared = filled(64, 0);
        fill(null_mut(), shared, 1, 64);
        if fixed {
            sync(null_mut());
        }
        read(shared, 64);
    });
}

#[test]
fn a_synchronize_orders_only_what_is_submitted_after_it() {
    check(&["write after write"], |fixed| {
        let (first, second, shared) = (stream(), stream(), fresh(64));
        fill(first, shared, 1, 64);
        if fixed {
            spawn(move || sync(first)).join().unwrap();
        }
        fill(second, shared, 2, 64);
        sync(first);
    });
}

#[test]
fn order_carries_through_a_chain_of_waits_and_the_host() {
    check(&["write after write"], |fixed| {
        let (streams, shared) = ([(); 5].map(|()| stream()), fresh(64));
        fill(streams[0], shared, 1, 64);
        for pair in streams[..4].windows(2).skip(usize::from(!fixed)) {
            order(pair[0], pair[1]);
        }
        let done = record(streams[3]);
        let mut status = aclrtEventRecordedStatus::ACL_EVENT_RECORDED_STATUS_NOT_READY;
        while status == aclrtEventRecordedStatus::ACL_EVENT_RECORDED_STATUS_NOT_READY {
            ok!(aclrtQueryEventStatus(done, &mut status));
        }
        fill(streams[4], shared, 2, 64);
    });
}

#[test]
fn an_event_recorded_too_early_orders_nothing() {
    check(&["write after write"], |fixed| {
        let (first, second, shared) = (stream(), stream(), fresh(64));
        let done = record(first);
        fill(first, shared, 1, 64);
        if fixed {
            ok!(aclrtRecordEvent(done, first));
        }
        ok!(aclrtStreamWaitEvent(second, done));
        fill(second, shared, 2, 64);
    });
}

#[test]
fn a_latch_that_is_not_reset_lets_the_next_wait_through() {
    for fixed in [true, false] {
        let rig = Rig::with(Lease::builder().schedule(Schedule::Late));
        let (first, second, shared, latch) = (stream(), stream(), fresh(64), latch());
        for _ in 0..2 {
            fill(first, shared, 1, 64);
            ok!(aclrtRecordEvent(latch, first));
            ok!(aclrtStreamWaitEvent(second, latch));
            if fixed {
                ok!(aclrtResetEvent(latch, second));
            }
            fill(second, shared, 2, 64);
            sync(second);
        }
        sync(first);
        if !fixed {
            rig.expect(Kind::Race, &["write after write"]);
        }
    }
}

#[test]
fn a_race_is_still_found_after_a_long_history() {
    let rig = Rig::with(Lease::builder().schedule(Schedule::Late));
    let (forgotten, busy, shared) = (stream(), stream(), fresh(64 * 20_000));
    fill(forgotten, shared, 1, 64);
    for index in 0..20_000 {
        fill(busy, at(shared, 64 * index), 2, 64);
        sync(busy);
    }
    sync(forgotten);
    rig.expect(Kind::Race, &["bytes 0..64"]);
}

/// Random programs, against happens-before worked out the slow way.
#[test]
fn random_programs_race_exactly_when_a_model_says_so() {
    const STREAMS: usize = 3;
    let mut racy_programs = 0;
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let schedule = if seed % 2 == 0 { Schedule::Late } else { Schedule::Shuffled(seed) };
        let rig = Rig::with(Lease::builder().schedule(schedule));
        let (streams, shared) = ([(); STREAMS].map(|()| stream()), filled(16 * 64, 0));
        // Sets of accesses, as bits: those before each stream's end, and those the host has seen.
        let (mut before, mut seen) = ([0u64; STREAMS], 0u64);
        let mut accesses: Vec<(std::ops::Range<usize>, bool)> = Vec::new();
        let mut racy = false;
        for _ in 0..24 {
            let (this, other) = (random.usize(..STREAMS), random.usize(..STREAMS));
            before[this] |= seen;
            match random.u8(..5) {
                0 => {
                    sync(streams[this]);
                    seen |= before[this];
                }
                1 | 2 => {
                    order(streams[other], streams[this]);
                    before[this] |= before[other];
                }
                _ => {
                    let (start, writes) = (random.usize(..13), random.bool());
                    let range = start..start + random.usize(1..=3);
                    let (bytes, size) = (at(shared, 64 * start), 64 * range.len());
                    if writes {
                        fill(streams[this], bytes, 1, size)
                    } else {
                        copy(streams[this], fresh(size), bytes, size)
                    }
                    racy |= accesses.iter().enumerate().any(|(index, (earlier, wrote))| {
                        (writes || *wrote)
                            && earlier.start < range.end
                            && range.start < earlier.end
                            && before[this] >> index & 1 == 0
                    });
                    before[this] |= 1 << accesses.len();
                    accesses.push((range, writes));
                }
            }
        }
        rig.drain();
        let findings = rig.take_findings();
        assert!(findings.iter().all(|finding| finding.kind == Kind::Race));
        assert_eq!(!findings.is_empty(), racy, "seed {seed}");
        racy_programs += usize::from(racy);
    }
    assert!((50..250).contains(&racy_programs), "{racy_programs}");
}

/// Many streams that wait for each other make long clocks, which are stored in another way.
#[test]
fn order_among_many_streams_agrees_with_a_model() {
    const STREAMS: usize = 60;
    const CELLS: usize = 128;
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let rig = Rig::with(Lease::builder().schedule(Schedule::Late));
        let (streams, cells) = ([(); STREAMS].map(|()| stream()), fresh(CELLS));
        let (mut before, mut seen, mut races) = ([0u128; STREAMS], 0, 0);
        // Each cell is written twice, some time apart.
        for round in 0..CELLS + 30 {
            let mut last = random.usize(..STREAMS);
            for _ in 0..6 {
                let next = random.usize(..STREAMS);
                order(streams[last], streams[next]);
                before[next] |= before[last];
                last = next;
            }
            if random.u8(..40) == 0 {
                sync(streams[last]);
                seen |= before[last];
            }
            if round < CELLS {
                fill(streams[last], at(cells, round), 1, 1);
                before[last] |= 1 << round;
            }
            if let Some(cell) = round.checked_sub(30) {
                fill(streams[last], at(cells, cell), 2, 1);
                races += usize::from((before[last] | seen) >> cell & 1 == 0);
            }
        }
        rig.drain();
        assert!((1..CELLS).contains(&races));
        assert_eq!(rig.take_findings().len(), races, "seed {seed}");
    }
}

#[test]
fn work_that_is_discarded_by_force_still_shows_its_races() {
    const SIZE: usize = 4 << 20;
    let ends: [fn(&Rig, [aclrtStream; 2]); 2] = [
        |rig, _| ok!(aclrtResetDeviceForce(rig.device())),
        |_, [first, second]| {
            ok!(aclrtDestroyStreamForce(second));
            ok!(aclrtDestroyStreamForce(first));
        },
    ];
    for (end, fixed) in ends.into_iter().flat_map(|end| [(end, true), (end, false)]) {
        let rig = Rig::with(Lease::builder().schedule(Schedule::Late));
        let (first, second, memory) = (stream(), stream(), filled(SIZE, 0));
        let (source, target) = (pinned(SIZE, 1), pinned(SIZE, 2));
        copy(first, memory, source, SIZE);
        if fixed {
            order(first, second);
        }
        copy(second, target, memory, SIZE);
        end(&rig, [first, second]);
        if !fixed {
            rig.expect(Kind::Race, &["read after write"]);
        }
        assert_eq!(host(target, 1), [2]);
    }
}

#[test]
fn a_source_that_changed_shows_though_its_upload_is_discarded() {
    let rig = Rig::with(Lease::builder().schedule(Schedule::Late));
    let source = pinned(64, 1);
    copy(stream(), fresh(64), source, 64);
    host(source, 64)[63] = 2;
    ok!(aclrtResetDeviceForce(rig.device()));
    rig.expect(Kind::SourceChanged, &[]);
}
