//! Splits a transformer's feed-forward block over several devices.
//!
//! The block is `gelu(x × up) × down`. Each rank keeps some columns of `up` and the matching rows of
//! `down`, so its product is one term of the result, and one all-reduce adds the terms.

use std::ffi::OsString;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use acl_rs::{Communicator, Context, Device, Reduction, RootInfo, Stream, Tensor};
use anyhow::{Context as _, Result, bail, ensure};

const TOKENS: usize = 16;
const WIDTH: usize = 256;
const HIDDEN: usize = 4 * WIDTH;

/// The terms are added in another order than on one device, so the last bits differ.
const TOLERANCE: f32 = 1e-4;

/// How long a rank waits for the root info to appear.
const ROOT_TIMEOUT: Duration = Duration::from_secs(120);

const USAGE: &str = "usage: tensor_parallel [RANK SIZE DEVICE ROOT_FILE]

With no arguments, runs on 1, 2, 4 and 8 devices of this machine. Otherwise runs as number RANK of
SIZE processes, on DEVICE. Rank 0 hands out the root info through ROOT_FILE, a new file that all reach.";

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let number = |text: &OsString| {
        let number = text.to_string_lossy().parse();
        number.with_context(|| format!("{text:?} is not a number\n{USAGE}"))
    };
    match &arguments[..] {
        [] => on_this_machine(),
        [rank, size, device, root] => {
            check(&join(number(rank)?, number(size)?, number(device)?, root.as_ref())?)
        }
        _ => bail!(USAGE),
    }
}

fn on_this_machine() -> Result<()> {
    let available = Device::count()?;
    for size in [1, 2, 4, 8] {
        if size > available {
            println!("{size} devices: skipped, this machine has {available}");
            continue;
        }
        let contexts: Vec<_> = (0..size).map(Context::shared).collect::<Result<_, _>>()?;
        let ranks = Communicator::for_contexts(contexts)?;
        thread::scope(|scope| {
            let start = |rank| scope.spawn(move || check(&rank));
            let threads: Vec<_> = ranks.into_iter().map(start).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("a rank panicked"))
        })?;
    }
    Ok(())
}

/// Runs the block as one rank, and compares the result with that of its device alone.
fn check(rank: &Communicator<'_>) -> Result<()> {
    let stream = rank.context().create_stream()?;
    let (index, size) = (rank.rank() as usize, rank.size() as usize);

    let mut split = feed_forward(&stream, HIDDEN * index / size..HIDDEN * (index + 1) / size)?;
    rank.all_reduce_in_place(&stream, &mut split.buffer_mut(), Reduction::Sum)?;

    let split = stream.to_vec(&split)?;
    let whole = stream.to_vec(&feed_forward(&stream, 0..HIDDEN)?)?;
    let differences = split.iter().zip(&whole).map(|(a, b)| (a - b).abs());
    let worst = differences.max_by(f32::total_cmp).unwrap_or(0.0);
    ensure!(worst <= TOLERANCE, "rank {index} of {size} is off by {worst:e}");
    if index == 0 {
        let devices = if size == 1 { "device" } else { "devices" };
        println!(
            "{size} {devices}: matches the one-device result (largest difference {worst:.1e})"
        );
    }
    Ok(())
}

/// The term of the block that the hidden units in `units` contribute.
fn feed_forward<'c>(stream: &Stream<'c>, units: Range<usize>) -> acl_rs::Result<Tensor<'c, f32>> {
    let x = matrix(stream, 1, 0..TOKENS, 0..WIDTH, 1.0)?;
    let up = matrix(stream, 2, 0..WIDTH, units.clone(), 0.1)?;
    let down = matrix(stream, 3, units, 0..WIDTH, 0.1)?;
    stream.matmul(&stream.gelu(&stream.matmul(&x, &up)?)?, &down)
}

/// Part of a made-up matrix that is the same on every rank, as if read from a checkpoint.
fn matrix<'c>(
    stream: &Stream<'c>,
    seed: usize,
    rows: Range<usize>,
    columns: Range<usize>,
    scale: f32,
) -> acl_rs::Result<Tensor<'c, f32>> {
    let value =
        |row, column| scale * (((row * HIDDEN + column + seed) as f64).powi(2).sin() as f32);
    let row = |row| columns.clone().map(move |column| value(row, column));
    let values: Vec<_> = rows.clone().flat_map(row).collect();
    stream.tensor(&[rows.len(), columns.len()], &values)
}

fn join(rank: u32, size: u32, device: u32, path: &Path) -> Result<Communicator<'static>> {
    ensure!(rank < size, "RANK counts from 0, so it must be below SIZE");
    let context = Context::shared(device)?;
    if rank != 0 {
        return Ok(Communicator::join(context, &read_root(path)?, rank, size)?);
    }
    let root = RootInfo::new(context)?;
    let mut file = fs::File::create_new(path).with_context(|| format!("cannot create {path:?}"))?;
    let joined = file.write_all(root.as_bytes());
    let joined = joined.map(|()| Communicator::join(context, &root, 0, size));
    // Root info serves one group only.
    fs::remove_file(path)?;
    Ok(joined??)
}

fn read_root(path: &Path) -> Result<RootInfo> {
    let start = Instant::now();
    let is_whole = || fs::metadata(path).is_ok_and(|file| file.len() >= RootInfo::BYTES as u64);
    while !is_whole() {
        ensure!(start.elapsed() < ROOT_TIMEOUT, "rank 0 has not written {path:?}");
        thread::sleep(Duration::from_millis(50));
    }
    Ok(RootInfo::from_bytes(&fs::read(path)?)?)
}
