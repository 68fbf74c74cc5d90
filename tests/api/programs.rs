//! Random programs over streams, threads, views and host buffers give the results of program order.

use std::ops::Range;

use acl_rs::sim::{Fault, Kind, Lease, Schedule};
use acl_rs::{Context, Device, DeviceBuffer, HostBuffer, Result, Stream};
use fastrand::Rng;

use crate::support::test_forgetful;

const STREAMS: usize = 4;
const BUFFERS: usize = 4;
const LEN: usize = 96;
const STEPS: usize = 150;

/// Each buffer beside what it should hold.
struct Program<'c> {
    context: &'c Context<'c>,
    rng: Rng,
    streams: Vec<Stream<'c>>,
    device: Vec<(DeviceBuffer<'c, u32>, Vec<u32>)>,
    host: Vec<(HostBuffer<'c, u32>, Vec<u32>)>,
    mismatches: usize,
}

impl<'c> Program<'c> {
    /// Gives the number of reads that differed from program order.
    fn run(device: &Device, seed: u64) -> Result<usize> {
        let context = device.create_context()?;
        let streams: Vec<_> =
            (0..STREAMS).map(|_| context.create_stream()).collect::<Result<_>>()?;
        let device = (0..BUFFERS)
            .map(|_| Ok((streams[0].zeros(LEN)?, vec![0; LEN])))
            .collect::<Result<_>>()?;
        let host = (0..BUFFERS)
            .map(|_| Ok((context.host_buffer(LEN)?, vec![0; LEN])))
            .collect::<Result<_>>()?;
        let mut program = Program {
            context: &context,
            rng: Rng::with_seed(seed),
            streams,
            device,
            host,
            mismatches: 0,
        };
        for _ in 0..STEPS {
            if program.rng.u8(..10) == 0 {
                std::thread::scope(|scope| scope.spawn(|| program.step()).join().unwrap())?;
            } else {
                program.step()?;
            }
        }
        for (buffer, expected) in &program.device {
            program.mismatches += usize::from(program.streams[0].download(buffer)? != *expected);
        }
        for (buffer, expected) in &program.host {
            program.mismatches += usize::from(buffer.read()? != expected);
        }
        Ok(program.mismatches)
    }

    /// Two ranges of one length: whole, aligned for the device, or anywhere.
    fn ranges(&mut self) -> (Range<usize>, Range<usize>) {
        let step = [LEN, 16, 1][self.rng.usize(..3)];
        let len = self.rng.usize(1..=LEN / step) * step;
        let [a, b] = [(); 2].map(|()| self.rng.usize(..=(LEN - len) / step) * step);
        (a..a + len, b..b + len)
    }

    fn step(&mut self) -> Result<()> {
        let (from, to) = self.ranges();
        let Self { context, rng, streams, device, host, mismatches } = self;
        rng.shuffle(streams);
        rng.shuffle(device);
        rng.shuffle(host);
        let ([(a, model_a), (b, model_b), ..], [(pinned, model_pinned), ..]) =
            (&mut device[..], &mut host[..])
        else {
            unreachable!()
        };
        let (stream, other, value) = (&streams[0], &streams[1], rng.u32(..));
        let fresh: Vec<u32> = std::iter::repeat_with(|| rng.u32(..)).take(LEN).collect();
        match rng.u8(..18) {
            0 | 1 => {
                stream.copy(a, b)?;
                model_b.clone_from(model_a);
            }
            2 | 3 => {
                stream.copy(&a.slice(from.clone())?, &mut b.slice_mut(to.clone())?)?;
                model_b[to].copy_from_slice(&model_a[from]);
            }
            4 => {
                stream.copy(&pinned.slice(from.clone())?, &mut a.slice_mut(to.clone())?)?;
                model_a[to].copy_from_slice(&model_pinned[from]);
            }
            5 => {
                stream.copy(&a.slice(from.clone())?, &mut pinned.slice_mut(to.clone())?)?;
                model_pinned[to].copy_from_slice(&model_a[from]);
            }
            6 => {
                stream.copy(&fresh[from.clone()], &mut a.slice_mut(to.clone())?)?;
                model_a[to].copy_from_slice(&fresh[from]);
            }
            7 => {
                let value = if rng.bool() { value } else { u32::MAX };
                stream.fill(&mut a.slice_mut(to.clone())?, value)?;
                model_a[to].fill(value);
            }
            8 => {
                pinned.write()?[to.clone()].fill(value);
                model_pinned[to].fill(value);
            }
            9 => *mismatches += usize::from(pinned.read()? != model_pinned),
            10 => {
                *mismatches +=
                    usize::from(stream.download(&a.slice(from.clone())?)? != model_a[from])
            }
            11 => {
                let old = std::mem::replace(a, stream.duplicate(b)?);
                model_a.clone_from(model_b);
                discard(old, rng);
            }
            12 => {
                discard(std::mem::replace(a, stream.zeros(LEN)?), rng);
                model_a.fill(0);
            }
            13 => {
                discard(std::mem::replace(pinned, context.host_buffer(LEN)?), rng);
                model_pinned.fill(0);
            }
            14 => discard(std::mem::replace(&mut streams[0], context.create_stream()?), rng),
            15 => {
                let event = stream.record()?;
                if rng.bool() {
                    other.wait(&event)?
                } else {
                    event.synchronize()?
                }
                discard(event, rng);
            }
            // Two threads at once write the halves of one buffer from another, maybe on one stream.
            _ => {
                let (middle, second) = (from.start, if rng.bool() { stream } else { other });
                let ((mut front, mut back), (left, right)) =
                    (a.split_at_mut(middle)?, b.split_at(middle)?);
                std::thread::scope(|scope| {
                    let thread = scope.spawn(|| second.copy(&left, &mut front));
                    stream.copy(&right, &mut back).and(thread.join().unwrap())
                })?;
                model_a.clone_from(model_b);
            }
        }
        Ok(())
    }
}

fn discard<T>(value: T, rng: &mut Rng) {
    if rng.u8(..3) == 0 {
        std::mem::forget(value);
    }
}

/// `PROGRAM_SEEDS=N` runs more.
fn seeds() -> Range<u64> {
    0..std::env::var("PROGRAM_SEEDS").map_or(40, |count| count.parse().expect("a number of seeds"))
}

#[test]
fn results_are_those_of_program_order() {
    for seed in seeds() {
        let lease = Lease::builder();
        let lease = if seed % 2 == 0 { lease } else { lease.schedule(Schedule::Shuffled(seed)) };
        test_forgetful(lease, |device, _| {
            assert_eq!(Program::run(device, seed)?, 0, "seed {seed}");
            Ok(())
        });
    }
}

#[test]
fn they_are_when_events_run_out() {
    for seed in 100..106 {
        test_forgetful(Lease::builder(), |device, simulator| {
            simulator.inject(Fault::EventLimit(3)).unwrap();
            match Program::run(device, seed) {
                // Only the program's own `record` cannot do without.
                Err(error) => {
                    assert_eq!(error.kind(), acl_rs::ErrorKind::Exhausted, "seed {seed}: {error}")
                }
                Ok(mismatches) => assert_eq!(mismatches, 0, "seed {seed}"),
            }
            Ok(())
        });
    }
}

/// Shows that the test above can fail: here every wait between streams returns success and does nothing.
#[test]
fn they_are_not_once_waits_between_streams_are_removed() {
    let mut wrong = 0;
    for seed in 0..5 {
        test_forgetful(Lease::builder(), |device, simulator| {
            simulator.inject(Fault::SkipWaits).unwrap();
            wrong += Program::run(device, seed)?;
            assert!(
                simulator.take_findings().iter().any(|finding| finding.kind == Kind::Race),
                "seed {seed}"
            );
            Ok(())
        });
    }
    assert!(wrong > 0);
}
