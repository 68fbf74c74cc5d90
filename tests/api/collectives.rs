//! HCCL: results, order, and what the simulator says about ranks that disagree.

use std::thread;
use std::time::Duration;

use acl_rs::sim::{self, Fault, Kind, Lease, LeaseBuilder, Schedule, Simulator};
use acl_rs::sys::{ACL_SUCCESS, Function};
use acl_rs::{
    Backend, Communicator, Context, Device, Element, ErrorKind, Reduction, Result, RootInfo,
    Stream, bf16, f16,
};

use crate::support::{Gate, fails};

const SUM: Reduction = Reduction::Sum;

fn is_310p() -> bool {
    sim::settings().unwrap().chip.name.contains("310P")
}

fn group(size: usize) -> LeaseBuilder {
    Lease::builder().devices(size)
}

fn contexts(devices: &[Device]) -> Result<Vec<Context<'_>>> {
    devices.iter().map(Device::create_context).collect()
}

/// Runs `body` for each item on a thread of its own.
fn in_parallel<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    body: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| body(item))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Runs `body` on every rank of a new group, whose communicators outlive them all.
fn on_ranks<R: Send>(
    devices: &[Device],
    body: impl Fn(&Communicator<'_>, &Stream<'_>) -> Result<R> + Sync,
) -> Result<Vec<Result<R>>> {
    let contexts = contexts(devices)?;
    let ranks = Communicator::for_contexts(&contexts)?;
    Ok(in_parallel(&ranks, |rank| body(rank, &rank.context().create_stream()?)))
}

fn succeeds(
    setup: LeaseBuilder,
    body: impl Fn(&Communicator<'_>, &Stream<'_>) -> Result<()> + Sync,
) {
    sim::test_with(setup, |devices, _| on_ranks(devices, body)?.into_iter().collect());
}

#[track_caller]
fn only_finding(simulator: &Simulator, kind: Kind, parts: &[&str]) {
    let findings = simulator.take_findings();
    let [finding] = &findings[..] else { panic!("{findings:#?}") };
    assert_eq!(finding.kind, kind, "{finding}");
    assert!(parts.iter().all(|part| finding.message.contains(part)), "{finding}");
}

/// Every rank's wait must fail, with one finding that has all of `parts`.
#[track_caller]
fn deadlocks(
    size: usize,
    parts: &[&str],
    body: impl Fn(&Communicator<'_>, &Stream<'_>) -> Result<()> + Sync,
) {
    // With this patience the test would not end, so the finding must come at once.
    sim::test_with(group(size).patience(Duration::from_secs(3600)), |devices, simulator| {
        for result in on_ranks(devices, |rank, stream| {
            body(rank, stream).and_then(|()| stream.synchronize())
        })? {
            fails(result, ErrorKind::DeviceFault);
        }
        only_finding(simulator, Kind::Deadlock, parts);
        Ok(())
    });
}

fn input(rank: u32, len: usize) -> Vec<i32> {
    (0..len as i32).map(|index| (index * 31 + rank as i32 * 17) % 23 - 11).collect()
}

fn sums(size: u32, len: usize) -> Vec<i32> {
    let add = |a: Vec<i32>, b: Vec<i32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    (0..size).map(|rank| input(rank, len)).reduce(add).unwrap()
}

fn every_operation(rank: &Communicator<'_>, stream: &Stream<'_>, len: usize) -> Result<()> {
    let (me, size) = (rank.rank(), rank.size());
    let all = len * size as usize;
    let mine = stream.upload(&input(me, len))?;
    let (mut one, mut many) = (stream.zeros(len)?, stream.zeros(all)?);

    rank.all_reduce(stream, &mine, &mut one, SUM)?;
    assert_eq!(stream.download(&one)?, sums(size, len));
    rank.all_gather(stream, &mine, &mut many)?;
    assert!(stream.download(&many)?.into_iter().eq((0..size).flat_map(|rank| input(rank, len))));
    stream.copy(&input(me, all), &mut many)?;
    rank.reduce_scatter(stream, &many, &mut one, SUM)?;
    rank.barrier(stream)?;
    assert_eq!(stream.download(&one)?, sums(size, all)[me as usize * len..][..len]);

    stream.copy(&mine, &mut one)?;
    if is_310p() {
        fails(rank.broadcast(stream, &mut one, 0), ErrorKind::Unsupported);
        return Ok(());
    }
    rank.broadcast(stream, &mut one, size - 1)?;
    assert_eq!(stream.download(&one)?, input(size - 1, len));
    if size > 1 {
        let (next, previous) = ((me + 1) % size, (me + size - 1) % size);
        for turn in [0, 1] {
            match (me + turn) % 2 {
                0 => rank.send(stream, &mine, next)?,
                _ => rank.receive(stream, &mut one, previous)?,
            }
        }
        assert_eq!(stream.download(&one)?, input(previous, len));
    }
    Ok(())
}

#[test]
fn results_match_the_host_for_any_size_and_odd_lengths() {
    for (size, lengths) in
        [(1, [1, 7]), (2, [1, 70_001]), (3, [5, 33_333]), (8, [3, 1_001]), (64, [1, 7])]
    {
        succeeds(group(size), |rank, stream| {
            lengths.into_iter().try_for_each(|len| every_operation(rank, stream, len))
        });
    }
}

#[test]
fn large_buffers_are_reduced_by_several_threads() {
    let len = (1 << 19) + 3;
    succeeds(group(2), |rank, stream| {
        let mut buffer = stream.upload(&input(rank.rank(), len))?;
        rank.all_reduce_in_place(stream, &mut buffer, SUM)?;
        assert!(stream.download(&buffer)? == sums(2, len));
        Ok(())
    });
}

#[test]
fn results_do_not_depend_on_the_schedule() {
    for seed in 0..8 {
        succeeds(group(3).schedule(Schedule::Shuffled(seed)), |rank, stream| {
            every_operation(rank, stream, 33)
        });
    }
}

#[test]
fn each_type_reduces_where_the_chip_allows() {
    fn check<T: Element + PartialEq>(
        rank: &Communicator<'_>,
        stream: &Stream<'_>,
        from: fn(i8) -> T,
        allowed: [bool; 4],
    ) -> Result<()> {
        let values = |values: [i8; 3]| values.map(from).repeat(201);
        let mine = values([[2, -3, 1], [-1, 4, 1], [5, 2, -7]][rank.rank() as usize]);
        let cases = [
            (SUM, [6, 3, -5]),
            (Reduction::Product, [-10, -24, -7]),
            (Reduction::Max, [5, 4, 1]),
            (Reduction::Min, [-1, -3, -7]),
        ];
        for ((reduction, expected), allowed) in cases.into_iter().zip(allowed) {
            let mut buffer = stream.upload(&mine)?;
            let queued = rank.all_reduce_in_place(stream, &mut buffer, reduction);
            assert_eq!(
                queued.map_err(|error| error.kind()),
                allowed.then_some(()).ok_or(ErrorKind::Unsupported)
            );
            assert_eq!(
                stream.download(&buffer)?,
                if allowed { values(expected) } else { mine.clone() }
            );
        }
        Ok(())
    }
    let full = !is_310p();
    succeeds(group(3), |rank, stream| {
        check(rank, stream, |value| value, [true; 4])?;
        check(rank, stream, i16::from, [true, false, full, full])?;
        check(rank, stream, i32::from, [true; 4])?;
        check(rank, stream, i64::from, [full; 4])?;
        check(rank, stream, f16::from, [true; 4])?;
        check(rank, stream, bf16::from, [full, false, full, full])?;
        check(rank, stream, f32::from, [true; 4])?;
        check(rank, stream, f64::from, [false; 4])?;
        check(rank, stream, i8::cast_unsigned, [false; 4])
    });
}

#[test]
fn operations_follow_other_streams_and_outlive_their_buffers() {
    succeeds(group(2), |rank, stream| {
        let (before, after) = (rank.context().create_stream()?, rank.context().create_stream()?);
        let mut source = before.upload(&input(rank.rank(), 9))?;
        let mut target = before.filled(11, -1)?;
        rank.all_reduce(stream, &source, &mut target.slice_mut(1..10)?, SUM)?;
        after.zero(&mut source)?;
        drop(source);
        let _reuses_it = before.filled(9, 99)?;
        assert_eq!(after.download(&target)?, [vec![-1], sums(2, 9), vec![-1]].concat());
        Ok(())
    });
}

#[test]
fn a_device_runs_one_operation_at_a_time() {
    for share_context in [true, false] {
        sim::test_with(group(1), |devices, _| {
            let (context, other) = (devices[0].create_context()?, devices[0].create_context()?);
            let other = if share_context { &context } else { &other };
            let (first, second) =
                (Communicator::for_contexts([&context])?, Communicator::for_contexts([other])?);
            let (early, late) = (context.create_stream()?, other.create_stream()?);
            let gate = Gate::close(&early)?;
            first[0].barrier(&early)?;
            drop(first);
            thread::scope(|scope| {
                let waiter =
                    scope.spawn(|| second[0].barrier(&late).and_then(|()| late.synchronize()));
                thread::sleep(Duration::from_millis(100));
                assert!(!waiter.is_finished());
                drop(gate);
                waiter.join().unwrap()
            })
        });
    }
}

#[test]
fn bad_arguments_are_refused_and_harm_nothing() {
    succeeds(group(2), |rank, stream| {
        let invalid = |result: Result<()>, part: &str| {
            let error = fails(result, ErrorKind::InvalidArgument);
            assert!(error.to_string().contains(part), "{error}");
        };
        let (three, mut five) = (stream.zeros::<f32>(3)?, stream.zeros::<f32>(5)?);
        invalid(rank.all_reduce(stream, &three, &mut five, SUM), "target needs 3, but it has 5");
        invalid(rank.all_gather(stream, &three, &mut five), "target needs 6, but it has 5");
        invalid(
            rank.reduce_scatter(stream, &three, &mut five, SUM),
            "source needs 10, but it has 3",
        );
        invalid(rank.broadcast(stream, &mut five, 2), "no rank 2");
        invalid(rank.receive(stream, &mut five, u32::MAX), "no rank 4294967295");
        invalid(rank.send(stream, &three, rank.rank()), "itself");

        let device = Device::open(rank.context().ordinal())?;
        let foreign = device.create_context()?;
        let foreign = foreign.create_stream()?;
        fails(rank.barrier(&foreign), ErrorKind::WrongContext);
        fails(
            rank.all_reduce_in_place(stream, &mut foreign.zeros::<f32>(1)?, SUM),
            ErrorKind::WrongContext,
        );
        every_operation(rank, stream, 3)
    });
}

#[test]
fn empty_buffers_make_no_call() {
    sim::test_with(group(2), |devices, simulator| {
        let contexts = contexts(devices)?;
        let (ranks, stream) =
            (Communicator::for_contexts(&contexts)?, contexts[0].create_stream()?);
        let (source, mut target) = (stream.zeros::<f32>(0)?, stream.zeros(0)?);
        simulator.reset_calls();
        ranks[0].all_reduce(&stream, &source, &mut target, SUM)?;
        ranks[0].all_gather(&stream, &source, &mut target)?;
        ranks[0].send(&stream, &source, 1)?;
        assert!(simulator.call_counts().is_empty());
        Ok(())
    });
}

#[test]
fn a_group_needs_distinct_devices() {
    sim::test(|device| {
        let (a, b) = (device.create_context()?, device.create_context()?);
        fails(Communicator::for_contexts([&a, &b]), ErrorKind::InvalidArgument);
        fails(Communicator::for_contexts([]), ErrorKind::InvalidArgument);
        fails(Communicator::join(&a, &RootInfo::new(&a)?, 1, 1), ErrorKind::InvalidArgument);
        Ok(())
    });
}

#[test]
fn root_info_travels_as_bytes_and_serves_once() {
    sim::test_with(group(3), |devices, _| {
        let contexts = contexts(devices)?;
        let bytes = RootInfo::new(&contexts[0])?.as_bytes().to_vec();
        let join = |bytes: &[u8], rank: u32| {
            Communicator::join(&contexts[rank as usize], &RootInfo::from_bytes(bytes)?, rank, 3)
        };
        for bad in [
            &bytes[1..],
            &[],
            &[0; RootInfo::BYTES],
            &[7; RootInfo::BYTES],
            &[&bytes[..], b"\n"].concat(),
        ] {
            fails(join(bad, 0), ErrorKind::InvalidArgument);
        }
        let results = in_parallel(0..3, |rank| {
            let rank = join(&bytes, rank)?;
            every_operation(&rank, &rank.context().create_stream()?, 5)
        });
        fails(join(&bytes, 0), ErrorKind::InvalidArgument);
        results.into_iter().collect()
    });
}

#[test]
fn dropped_and_forgotten_communicators_are_destroyed_after_their_work() {
    sim::test_with(group(2), |devices, simulator| {
        let contexts = contexts(devices)?;
        let results = in_parallel(Communicator::for_contexts(&contexts)?, |rank| {
            let stream = rank.context().create_stream()?;
            let mut buffer = stream.upload(&input(rank.rank(), 4))?;
            rank.all_reduce_in_place(&stream, &mut buffer, SUM)?;
            match rank.rank() {
                0 => drop(rank),
                _ => std::mem::forget(rank),
            }
            stream.download(&buffer)
        });
        assert_eq!(results.into_iter().collect::<Result<Vec<_>>>()?, [sums(2, 4), sums(2, 4)]);
        contexts.into_iter().try_for_each(Context::close)?;
        assert_eq!(simulator.calls(Function::HcclCommDestroy), 2);
        Ok(())
    });
}

#[test]
fn different_collectives_counts_types_reductions_and_roots_are_findings() {
    fn reduce<T: Element>(
        rank: &Communicator<'_>,
        stream: &Stream<'_>,
        len: usize,
        by: Reduction,
    ) -> Result<()> {
        rank.all_reduce_in_place(stream, &mut stream.zeros::<T>(len)?, by)
    }
    type Call = fn(&Communicator<'_>, &Stream<'_>) -> Result<()>;
    let cases: [(&str, Call); 4] = [
        ("rank 2: in HcclBarrier", |rank, stream| rank.barrier(stream)),
        ("rank 2: in HcclAllReduce of 5 f32", |rank, stream| reduce::<f32>(rank, stream, 5, SUM)),
        ("rank 2: in HcclAllReduce of 4 i32", |rank, stream| reduce::<i32>(rank, stream, 4, SUM)),
        ("rank 2: in HcclAllReduce of 4 f32 by Max", |rank, stream| {
            reduce::<f32>(rank, stream, 4, Reduction::Max)
        }),
    ];
    for (line, odd_one) in cases {
        deadlocks(
            3,
            &["different collectives", line, "HcclAllReduce of 4 f32 by Sum"],
            |rank, stream| match rank.rank() {
                2 => odd_one(rank, stream),
                _ => reduce::<f32>(rank, stream, 4, SUM),
            },
        );
    }
    if !is_310p() {
        deadlocks(2, &["ranks 0 and 1", "from rank 0", "from rank 1"], |rank, stream| {
            rank.broadcast(stream, &mut stream.zeros::<u8>(1)?, rank.rank())
        });
    }
}

#[test]
fn sends_that_no_receive_can_match_are_findings() {
    let send = |rank: &Communicator<'_>, stream: &Stream<'_>| {
        rank.send(stream, &stream.zeros::<f32>(2)?, (rank.rank() + 1) % rank.size())
    };
    if is_310p() {
        return succeeds(group(2), |rank, stream| {
            fails(send(rank, stream), ErrorKind::Unsupported);
            Ok(())
        });
    }
    deadlocks(2, &["ranks 0 and 1 both send first"], send);
    deadlocks(
        5,
        &["ranks 0-4 wait for each other", "rank 4: in HcclSend of 2 f32 to rank 0"],
        send,
    );
    deadlocks(2, &["ranks 0 and 1 differ", "HcclRecv of 3 f32"], |rank, stream| {
        match rank.rank() {
            0 => send(rank, stream),
            _ => rank.receive(stream, &mut stream.zeros::<f32>(3)?, 0),
        }
    });
    deadlocks(2, &["ranks 0 and 1 wait for each other"], |rank, stream| match rank.rank() {
        0 => send(rank, stream),
        _ => rank.barrier(stream),
    });
}

const SHORT: Duration = Duration::from_millis(200);

#[test]
fn a_rank_that_never_arrives_is_a_finding() {
    sim::test_with(group(3).patience(SHORT), |devices, simulator| {
        let contexts = contexts(devices)?;
        let ranks = Communicator::for_contexts(&contexts)?;
        ranks[1].check_health()?;
        in_parallel([&ranks[0], &ranks[2]], |rank| {
            let stream = rank.context().create_stream().unwrap();
            fails(
                rank.barrier(&stream).and_then(|()| stream.synchronize()),
                ErrorKind::DeviceFault,
            );
        });
        only_finding(
            simulator,
            Kind::Deadlock,
            &["rank 1 never arrives", "ranks 0 and 2: in HcclBarrier"],
        );
        fails(ranks[1].check_health(), ErrorKind::DeviceFault);
        Ok(())
    });
}

#[test]
fn polling_for_a_rank_that_never_arrives_ends_too() {
    sim::test_with(group(2).patience(SHORT / 4), |devices, simulator| {
        let contexts = contexts(devices)?;
        let (ranks, stream) =
            (Communicator::for_contexts(&contexts)?, contexts[0].create_stream()?);
        ranks[0].barrier(&stream)?;
        while !stream.is_idle()? {
            thread::sleep(Duration::from_millis(1));
        }
        fails(stream.synchronize(), ErrorKind::DeviceFault);
        only_finding(simulator, Kind::Deadlock, &["rank 1 never arrives"]);
        Ok(())
    });
}

#[test]
fn a_rank_that_never_joins_is_a_finding() {
    sim::test_with(group(1).patience(SHORT), |devices, simulator| {
        let context = devices[0].create_context()?;
        fails(Communicator::join(&context, &RootInfo::new(&context)?, 0, 8), ErrorKind::Timeout);
        only_finding(
            simulator,
            Kind::Deadlock,
            &["ranks 1-7 never arrive", "other processes are not simulated"],
        );
        context.synchronize()
    });
}

#[test]
fn a_rank_that_leaves_is_a_finding_at_once() {
    sim::test_with(group(2).patience(Duration::from_secs(3600)), |devices, simulator| {
        let contexts = contexts(devices)?;
        let (mut ranks, stream) =
            (Communicator::for_contexts(&contexts)?, contexts[0].create_stream()?);
        ranks[0].barrier(&stream)?;
        ranks.pop();
        fails(stream.synchronize(), ErrorKind::DeviceFault);
        only_finding(
            simulator,
            Kind::Deadlock,
            &["rank 1 never arrives", "destroyed its communicator"],
        );
        Ok(())
    });
}

#[test]
fn a_slow_rank_is_no_finding() {
    // A thread that computes or sleeps gets ten times the patience.
    succeeds(group(64).patience(5 * SHORT), |rank, stream| {
        if rank.rank() == 9 {
            thread::sleep(7 * SHORT);
        }
        every_operation(rank, stream, 1)
    });
}

#[test]
fn no_rank_gets_data_from_failed_work() {
    sim::test_with(group(3).patience(SHORT), |devices, simulator| {
        let contexts = contexts(devices)?;
        let ranks = Communicator::for_contexts(&contexts)?;
        // The fault is on another stream than the collective, where only an event links the two.
        let producer = contexts[1].create_stream()?;
        simulator.inject(Fault::Copy { nth: 1 }).unwrap();
        let spoiled = producer.upload(&[1.0f32; 4])?;
        while !producer.is_idle()? {
            thread::yield_now();
        }
        for result in in_parallel(&ranks, |rank| {
            let stream = rank.context().create_stream()?;
            let (good, mut sum) = (stream.zeros(4)?, stream.zeros(4)?);
            rank.all_reduce(
                &stream,
                if rank.rank() == 1 { &spoiled } else { &good },
                &mut sum,
                SUM,
            )?;
            stream.download(&sum)
        }) {
            fails(result, ErrorKind::DeviceFault);
        }
        only_finding(simulator, Kind::Deadlock, &["rank 1 never arrives"]);
        Ok(())
    });
}

#[test]
fn whichever_call_fails_no_rank_hangs_or_gets_a_wrong_sum() {
    let work = |devices: &[Device]| {
        let contexts = contexts(devices)?;
        let results = in_parallel(Communicator::for_contexts(&contexts)?, |rank| {
            let stream = rank.context().create_stream()?;
            let mut buffer = stream.upload(&input(rank.rank(), 3))?;
            rank.all_reduce_in_place(&stream, &mut buffer, SUM)?;
            assert_eq!(stream.download(&buffer)?, sums(2, 3));
            Ok::<(), acl_rs::Error>(())
        });
        results.into_iter().collect::<Result<()>>()
    };
    let run = |fault: Option<Fault>| {
        let lease = group(2).patience(SHORT).build().unwrap();
        let open = |ordinal: i32| Device::open(ordinal.cast_unsigned()).unwrap();
        let devices: Vec<_> = lease.ordinals().into_iter().map(open).collect();
        lease.reset_calls();
        fault.into_iter().for_each(|fault| lease.inject(fault).unwrap());
        let succeeded = work(&devices).is_ok();
        // A rank that has failed is rightly missed, and so is a destroy call that was made to fail.
        let mut findings = lease.findings();
        findings.retain(|finding| ![Kind::Deadlock, Kind::DestroyOrder].contains(&finding.kind));
        assert_eq!(findings, []);
        (succeeded, lease.call_counts().into_iter().map(|(_, count)| count).sum::<u64>())
    };
    if Backend::selected().unwrap() == Backend::Simulator {
        let (succeeded, calls) = run(None);
        let code = acl_rs::sys::ACL_ERROR_RT_INTERNAL_ERROR;
        let outcomes = in_parallel(1..=calls, |nth| run(Some(Fault::AnyCall { nth, code })).0);
        assert!(succeeded && outcomes.contains(&false));
    }
}

#[test]
fn another_librarys_context_stays_current() {
    sim::test_with(group(2), |devices, _| {
        let api = sim::api();
        let current = || {
            let mut context = std::ptr::null_mut();
            // SAFETY: the output is a valid place.
            let status = unsafe { api.aclrtGetCurrentContext(&mut context) };
            assert_eq!(status, Ok(ACL_SUCCESS));
            context
        };
        let theirs = devices[1].ordinal().cast_signed();
        // SAFETY: the call takes a plain number.
        assert_eq!(unsafe { api.aclrtSetDevice(theirs) }, Ok(ACL_SUCCESS));
        let before = current();
        // The second barrier waits for the first in another context.
        let contexts = [devices[0].create_context()?, devices[0].create_context()?];
        let (mut kept, streams) =
            (Vec::new(), [contexts[0].create_stream()?, contexts[1].create_stream()?]);
        for (context, stream) in contexts.iter().zip(&streams) {
            let rank = Communicator::join(context, &RootInfo::new(context)?, 0, 1)?;
            rank.barrier(stream)?;
            kept.push(rank);
            assert_eq!(current(), before);
        }
        drop((kept, streams));
        assert_eq!(current(), before);
        // SAFETY: as above.
        assert_eq!(unsafe { api.aclrtResetDevice(theirs) }, Ok(ACL_SUCCESS));
        Ok(())
    });
}

#[test]
fn a_failed_link_fails_every_rank_without_a_finding() {
    sim::test_with(group(3), |devices, simulator| {
        let contexts = contexts(devices)?;
        let ranks = Communicator::for_contexts(&contexts)?;
        let [from, to] = [0, 2].map(|rank| devices[rank].ordinal().cast_signed());
        simulator.inject(Fault::PeerLink { from, to }).unwrap();
        for result in
            in_parallel(&ranks, |rank| every_operation(rank, &rank.context().create_stream()?, 1))
        {
            fails(result, ErrorKind::DeviceFault);
        }
        Ok(())
    });
}
