//! Threads, shared buffers, graphs, callbacks and injected faults under shuffled schedules, for a
//! long time. It fails on a wrong result, a finding, a leak, a hang, or growth of resident memory.
//!
//! Run it alone: `cargo test --test api soak -- --ignored --nocapture`. `ACL_SOAK_SECONDS` sets its
//! length (default 600), and `ACL_SOAK_SEED` repeats its choices, though not the threads' timing.
#![forbid(unsafe_code)]

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, RwLock};
use std::time::{Duration, Instant};
use std::{env, fs, panic, thread};

use acl_rs::sim::{self, Fault, Lease, Schedule};
use acl_rs::sys::{self, Function};
use acl_rs::{Context, DeviceBuffer, ErrorKind, Graph, Result, Stream};
use fastrand::Rng;

use crate::support::has;

const THREADS: usize = 4;
const STEPS: usize = 200;
const LEN: usize = 256;
/// A round takes a fraction of a second.
const HANG: Duration = Duration::from_secs(120);
/// How far resident memory may rise once it has had a third of the time to settle.
const GROWTH: u64 = 16 << 20;

/// What the threads of a round share.
struct Scene<'c> {
    context: &'c Context<'c>,
    streams: Vec<Stream<'c>>,
    /// Each buffer beside the value that all its elements should hold.
    cells: Vec<RwLock<(DeviceBuffer<'c, u32>, u32)>>,
    /// Copies the first cell into the second.
    graph: Mutex<Option<Graph<'c>>>,
}

impl<'c> Scene<'c> {
    fn new(context: &'c Context<'c>) -> Result<Self> {
        let streams = (0..3).map(|_| context.create_stream());
        let streams = streams.collect::<Result<Vec<_>>>()?;
        let cells = (0..4).map(|_| Ok(RwLock::new((streams[0].zeros(LEN)?, 0))));
        Ok(Self { context, cells: cells.collect::<Result<_>>()?, streams, graph: Mutex::default() })
    }

    /// Gives the number of steps that succeeded.
    fn work(&self, mut rng: Rng) -> usize {
        let runtime = tokio::runtime::Builder::new_current_thread().build();
        let runtime = runtime.unwrap();
        (0..STEPS).filter(|_| self.step(&mut rng, &runtime).is_ok()).count()
    }

    /// After an error, a cell is as it was, or else the context has failed.
    fn step(&self, rng: &mut Rng, runtime: &tokio::runtime::Runtime) -> Result<()> {
        let own = (rng.u8(..8) == 0).then(|| self.context.create_stream());
        let own = own.transpose()?;
        let [shared, other] = [(); 2].map(|()| &self.streams[rng.usize(..self.streams.len())]);
        let (stream, value) = (own.as_ref().unwrap_or(shared), rng.u32(..));
        // Cells are locked in ascending order.
        let low = rng.usize(..self.cells.len() - 1);
        let (cell, later) = (&self.cells[low], &self.cells[low + 1]);
        match rng.u8(..14) {
            0 => {
                let (buffer, held) = &mut *cell.write().unwrap();
                stream.fill(buffer, value)?;
                *held = value;
            }
            1 => {
                let (buffer, held) = &mut *later.write().unwrap();
                stream.copy(&[value; LEN], buffer)?;
                *held = value;
            }
            2 => {
                let (source, mut target) = (cell.read().unwrap(), later.write().unwrap());
                stream.copy(&source.0, &mut target.0)?;
                target.1 = source.1;
            }
            3 | 4 => {
                let (buffer, held) = &*later.read().unwrap();
                let part = stream.duplicate(&buffer.slice(rng.usize(..LEN)..)?)?;
                assert_all(&other.download(&part)?, *held);
            }
            5 => {
                let (mut host, cell) = (self.context.host_buffer(LEN)?, cell.read().unwrap());
                stream.copy(&cell.0, &mut host)?;
                let held = cell.1;
                drop(cell);
                assert_all(runtime.block_on(host.read_async())?, held);
            }
            6 => {
                let mut host = self.context.host_buffer(LEN)?;
                host.write()?.fill(value);
                let copy = stream.duplicate(&host)?;
                host.write()?.fill(!value);
                assert_all(&other.download(&copy)?, value);
            }
            7 => {
                let mut buffer = stream.zeros::<u32>(LEN << rng.u8(..8))?;
                let (mut front, mut back) = buffer.split_at_mut(LEN / 2)?;
                thread::scope(|scope| {
                    let filling = scope.spawn(|| other.fill(&mut front, value));
                    stream.fill(&mut back, value).and(filling.join().unwrap())
                })?;
                assert_all(&stream.download(&buffer)?, value);
            }
            8 | 9 if has(Function::aclmdlRICaptureBegin) => self.replay(stream, rng.bool())?,
            10 => {
                let (sender, receiver) = mpsc::channel();
                stream.callback(move || _ = sender.send(value))?;
                stream.callback_nonblocking(|| ())?;
                stream.synchronize()?;
                assert_eq!(receiver.try_recv(), Ok(value));
            }
            11 => other.wait(&stream.record()?)?,
            12 => stream.record()?.synchronize()?,
            _ if rng.u8(..4) == 0 => self.context.trim()?,
            _ => drop(stream.zeros_with::<u8>(LEN, Default::default())?),
        }
        Ok(())
    }

    fn replay(&self, stream: &Stream<'c>, capture_anew: bool) -> Result<()> {
        let source = self.cells[0].read().unwrap();
        let (target, held) = &mut *self.cells[1].write().unwrap();
        let mut graph = self.graph.lock().unwrap();
        if capture_anew {
            let copy =
                |recording: &Stream<'c>| recording.copy(&recording.duplicate(&source.0)?, target);
            *graph = Some(stream.capture(copy)?.0);
        }
        if let Some(graph) = &*graph {
            stream.replay(graph)?;
            *held = source.1;
        }
        Ok(())
    }
}

#[track_caller]
fn assert_all(values: &[u32], expected: u32) {
    assert_eq!(values.iter().find(|value| **value != expected), None, "expected {expected}");
}

/// `None` in half of the rounds. Calls that release things are left alone: their failure is a leak.
fn some_fault(rng: &mut Rng) -> Option<Fault> {
    let functions = [
        Function::aclrtRecordEvent,
        Function::aclrtStreamWaitEvent,
        Function::aclrtSynchronizeStream,
        Function::aclrtSynchronizeEvent,
        Function::aclrtMemcpyAsync,
        Function::aclrtCreateStream,
    ];
    let nth = rng.u64(1..200);
    match rng.u8(..8) {
        0 => Some(Fault::Copy { nth: 4 * nth }),
        1 => Some(Fault::OutOfMemory { nth: nth / 8 + 1 }),
        2 => Some(Fault::EventLimit(rng.usize(1..16))),
        3 => Some(Fault::Call {
            function: rng.choice(functions)?,
            nth,
            code: sys::ACL_ERROR_RT_INTERNAL_ERROR,
        }),
        _ => None,
    }
}

/// Runs the threads in a context, and gives the number of steps that failed.
fn play(context: &Context<'_>, rng: &mut Rng) -> usize {
    let Ok(scene) = &Scene::new(context) else {
        return THREADS * STEPS;
    };
    let succeeded: usize = thread::scope(|scope| {
        let threads = [(); THREADS].map(|()| rng.fork()).map(|rng| scope.spawn(|| scene.work(rng)));
        threads.map(|thread| thread.join().unwrap()).iter().sum()
    });
    THREADS * STEPS - succeeded
}

/// One round on a device of its own, with a neighbour context that a fault must not reach.
fn round(rng: &mut Rng) {
    let (schedule, fault) = (Schedule::Shuffled(rng.u64(..)), some_fault(rng));
    sim::test_with(Lease::builder().schedule(schedule), |devices, simulator| {
        let (context, neighbour) = (devices[0].create_context()?, devices[0].create_context()?);
        let stream = neighbour.create_stream()?;
        let kept = stream.filled(LEN, 7)?;
        if let Some(fault) = fault {
            simulator.inject(fault).unwrap();
        }
        let failed = play(&context, rng);
        simulator.clear_faults();
        let closed = context.close();
        assert!(fault.is_some() || failed == 0, "{failed} steps failed: {closed:?}");
        if let Some(Fault::Copy { .. }) = fault.filter(|_| failed > 0) {
            assert_eq!(closed.map_err(|error| error.kind()), Err(ErrorKind::DeviceFault));
        }
        assert_all(&stream.download(&kept)?, 7);
        Ok(())
    });
}

fn resident_bytes() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.unwrap().trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
}

fn setting(name: &str) -> Option<u64> {
    let text = env::var(name).ok().filter(|text| !text.trim().is_empty())?;
    Some(text.trim().parse().unwrap_or_else(|_| panic!("{name} is {text:?}, not a whole number")))
}

/// Alternates rounds on fresh devices with rounds in one context that lives throughout.
fn soak(length: Duration, seed: u64, progress: &mpsc::Sender<()>) {
    let (start, mut rng) = (Instant::now(), Rng::with_seed(seed));
    let setup = Lease::builder().schedule(Schedule::Shuffled(seed));
    // The least that was resident in each third of the time, which passing peaks do not affect.
    let (mut floors, mut rounds) = ([u64::MAX; 3], 0);
    sim::test_with(setup, |devices, _| {
        let lasting = devices[0].create_context()?;
        while start.elapsed() < length {
            let third = (3.0 * start.elapsed().div_duration_f64(length)) as usize;
            round(&mut rng);
            assert_eq!(play(&lasting, &mut rng), 0, "{:?}", lasting.synchronize());
            floors[third.min(2)] = floors[third.min(2)].min(resident_bytes());
            rounds += 2;
            progress.send(()).unwrap();
        }
        lasting.close()
    });
    println!("{rounds} rounds; resident KiB in each third: {:?}", floors.map(|bytes| bytes >> 10));
    assert!(!floors.contains(&u64::MAX), "too short to judge growth");
    assert!(floors[2] <= floors[1] + GROWTH, "resident memory grows");
}

#[test]
#[ignore = "takes ten minutes"]
fn nothing_grows_hangs_or_is_found() {
    let length = Duration::from_secs(setting("ACL_SOAK_SECONDS").unwrap_or(600));
    let seed = setting("ACL_SOAK_SEED").unwrap_or_else(|| fastrand::u64(..));
    println!("ACL_SOAK_SEED={seed}");
    let (progress, rounds) = mpsc::channel();
    let soaking = thread::spawn(move || soak(length, seed, &progress));
    loop {
        match rounds.recv_timeout(HANG) {
            Ok(()) => {}
            Err(RecvTimeoutError::Timeout) => panic!("a round has hung for {HANG:?}"),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    soaking.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
}
