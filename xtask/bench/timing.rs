//! Timing for the benchmarks, which include this file by path.

use std::time::Instant;

/// The seconds that one run of `work` takes.
pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// The least time of each contender over `rounds` rounds. They take turns, so that a busy spell of
/// the machine falls on all of them.
pub fn best_of<const N: usize>(rounds: usize, mut contenders: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..rounds {
        for (best, contender) in best.iter_mut().zip(&mut contenders) {
            *best = best.min(seconds(contender));
        }
    }
    best
}
