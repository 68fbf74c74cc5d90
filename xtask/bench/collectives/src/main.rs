//! How simulated all-reduce time grows with ranks and bytes, with the sanitizer on.

#[path = "../../timing.rs"]
mod timing;

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;

use acl_rs::sim::{self, Lease};
use acl_rs::{Communicator, Device, Reduction, Result};
use timing::{best_of, seconds};

const MIB: usize = 1 << 20;
const ROUNDS: usize = 9;

fn main() {
    println!("| All-reduce of f32 | Time | Per rank and MiB | memcpy of ranks × bytes | Ratio |");
    println!("|---|--:|--:|--:|--:|");
    let by_ranks = [2, 4, 8, 16, 32, 64].map(|ranks| (ranks, 4 * MIB));
    let by_bytes = [MIB, 16 * MIB, 64 * MIB].map(|bytes| (8, bytes));
    let mut ratios = Vec::new();
    for (ranks, bytes) in by_ranks.into_iter().chain(by_bytes) {
        let (time, copy) = (all_reduce(ranks, bytes), memcpy(ranks, bytes));
        let per_mib = time / (ranks * bytes / MIB) as f64;
        ratios.push(time / copy);
        println!(
            "| {ranks} ranks × {} MiB | {:.2} ms | {:.0} µs | {:.2} ms | {:.2} |",
            bytes / MIB,
            time * 1e3,
            per_mib * 1e6,
            copy * 1e3,
            time / copy
        );
    }
    for ranks in [2, 8, 64] {
        let time = all_reduce(ranks, size_of::<f32>());
        println!("| {ranks} ranks × 4 bytes | {:.3} ms | | | |", time * 1e3);
    }
    let worst = ratios.into_iter().fold(0.0, f64::max);
    println!("\nTarget: the ratio does not grow with ranks or bytes. The largest is {worst:.2}.");
}

/// The best time from when all ranks start until all have their result.
fn all_reduce(ranks: usize, bytes: usize) -> f64 {
    let mut best = f64::INFINITY;
    sim::test_with(Lease::builder().devices(ranks), |devices, _| {
        let contexts = devices.iter().map(Device::create_context);
        let contexts = contexts.collect::<Result<Vec<_>>>()?;
        let gate = &Barrier::new(ranks);
        let times: Vec<_> = thread::scope(|scope| {
            let start = |rank| scope.spawn(move || rounds(&rank, bytes, gate).unwrap());
            let ranks = Communicator::for_contexts(&contexts).unwrap();
            let threads: Vec<_> = ranks.into_iter().map(start).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        // The rank that starts first has seen all of a round.
        let round = |round: usize| times.iter().map(|times| times[round]).fold(0.0, f64::max);
        best = (0..ROUNDS).map(round).fold(best, f64::min);
        Ok(())
    });
    best
}

fn rounds(rank: &Communicator<'_>, bytes: usize, gate: &Barrier) -> Result<Vec<f64>> {
    let stream = rank.context().create_stream()?;
    let source = stream.filled(bytes / size_of::<f32>(), 1.0f32)?;
    let mut target = stream.zeros(source.len())?;
    stream.synchronize()?;
    let mut round = || {
        rank.all_reduce(&stream, &source, &mut target, Reduction::Sum).unwrap();
        stream.synchronize().unwrap();
        gate.wait();
    };
    gate.wait();
    let times = (0..ROUNDS).map(|_| seconds(&mut round)).collect();
    assert!(stream.download(&target)?.iter().all(|sum| *sum == rank.size() as f32));
    Ok(times)
}

/// The best time to copy each rank's bytes once.
fn memcpy(ranks: usize, bytes: usize) -> f64 {
    let sources = vec![vec![1u8; bytes]; ranks];
    let mut targets = sources.clone();
    let mut copy = || {
        for (target, source) in targets.iter_mut().zip(&sources) {
            black_box(target).copy_from_slice(source);
        }
    };
    best_of(ROUNDS, [&mut copy])[0]
}
