//! How much the pool reserves on long traces of mixed sizes.

use std::collections::VecDeque;

use acl_rs::{Device, DeviceBuffer, Result, Stream};
use fastrand::Rng;

type Trace = fn(&Stream<'_>, &mut Rng) -> Result<()>;

pub fn report(device: &Device) -> Result<()> {
    println!(
        "| Pool trace, worst of 5 seeds | Live peak | Reserved peak | Ratio (target 1.2) | `aclrtMalloc` calls |\n|---|--:|--:|--:|--:|"
    );
    let traces: [(&str, Trace); 5] = [
        ("one growing sequence", growing),
        ("the same beside 4 GiB of weights", |stream, rng| {
            let _weights = stream.zeros::<u8>(4 << 30)?;
            growing(stream, rng)
        }),
        ("a server's overlapping requests", serving),
        ("random sizes and lifetimes", random),
        ("one step, 1,000 times", repeating),
    ];
    for (name, trace) in traces {
        let mut worst = (0.0, 0, 0, 0);
        for seed in 0..5 {
            let context = device.create_context()?;
            trace(&context.create_stream()?, &mut Rng::with_seed(seed))?;
            let stats = context.device_pool_stats()?;
            let ratio = stats.peak_reserved as f64 / stats.peak_in_use as f64;
            if ratio > worst.0 {
                worst =
                    (ratio, stats.peak_in_use >> 20, stats.peak_reserved >> 20, stats.reservations);
            }
        }
        println!("| {name} | {} MiB | {} MiB | {:.2} | {} |", worst.1, worst.2, worst.0, worst.3);
    }
    Ok(())
}

/// The temporaries of a transformer layer.
fn layer(stream: &Stream<'_>, tokens: usize, width: usize, rng: &mut Rng) -> Result<()> {
    let bytes = |len| stream.zeros::<u8>(len);
    let (_normed, qkv) = (bytes(2 * tokens * width)?, bytes(6 * tokens * width)?);
    let scores = bytes(2 * (width / 128) * tokens * tokens)?;
    let (_attended, _workspace) = (bytes(2 * tokens * width)?, bytes(rng.usize(1..1 << 20))?);
    drop((qkv, scores));
    let _hidden = (bytes(8 * tokens * width)?, bytes(8 * tokens * width)?, bytes(4 * tokens)?);
    Ok(())
}

/// The cache of every layer is replaced by a longer one.
fn growing(stream: &Stream<'_>, rng: &mut Rng) -> Result<()> {
    let width = 1024 << rng.u8(..3);
    let mut cache: Vec<DeviceBuffer<u8>> =
        (0..24).map(|_| stream.zeros(0)).collect::<Result<_>>()?;
    let mut tokens = 0;
    while tokens < 4096 {
        tokens += rng.usize(1..16);
        for kept in &mut cache {
            *kept = stream.zeros(4 * tokens * width)?;
            layer(stream, tokens, width, rng)?;
        }
    }
    Ok(())
}

fn serving(stream: &Stream<'_>, rng: &mut Rng) -> Result<()> {
    let (width, mut requests) = (2048, VecDeque::new());
    for round in 0..3000 {
        let tokens = rng.usize(8..64 + round);
        let mut cache = Vec::new();
        for _ in 0..12 {
            cache.push(stream.zeros::<u8>(4 * tokens * width)?);
            layer(stream, tokens, width, rng)?;
        }
        requests.push_back(cache);
        if requests.len() > 16 {
            requests.remove(rng.usize(..16));
        }
    }
    Ok(())
}

fn random(stream: &Stream<'_>, rng: &mut Rng) -> Result<()> {
    let mut live = Vec::new();
    for round in 0..200_000 {
        let largest = 20.0 + 6.0 * f64::from(round) / 200_000.0;
        live.push(stream.zeros::<u8>((6.0 + rng.f64() * (largest - 6.0)).exp2() as usize)?);
        if live.len() > 500 {
            live.swap_remove(rng.usize(..500));
        }
    }
    Ok(())
}

/// Phases that use different sizes, as in a convolutional network. It should settle at once.
fn repeating(stream: &Stream<'_>, rng: &mut Rng) -> Result<()> {
    let sizes: Vec<_> = (0..40).map(|_| rng.usize(1 << 20..200 << 20)).collect();
    for _ in 0..1000 {
        let mut live = VecDeque::new();
        for &size in &sizes {
            live.push_front(stream.zeros::<u8>(size)?);
            live.truncate(2);
        }
    }
    Ok(())
}
