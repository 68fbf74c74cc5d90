//! Counts the bytes of a file on an NPU: `cargo run --release --example pipeline -- FILE`.
//!
//! The file goes through two pinned buffers in turn. One stream copies chunks to the device and
//! another counts them, so the host reads one chunk while the device works on those before it.
//!
//! On the simulator, the kernel's twin below does the counting. For an NPU, compile a kernel with
//! this signature, and run with `ACL_BACKEND=cann` and `--kernel FILE.o`:
//!
//! ```c
//! // counts is uint64_t[blocks][256]. Block b adds to row b the bytes of its own share of data[0..len).
//! extern "C" __global__ __aicore__ void byte_histogram(GM_ADDR data, GM_ADDR counts, uint64_t len);
//! ```

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use acl_rs::{Backend, Context, Device, DeviceBuffer, Event, HostBuffer, Kernel};
use anyhow::{Context as _, Result, bail};
use ascend_sim_backend::Simulator;
use ascend_sim_backend::twin::{Fault, Launch, Ptr, StandInKernel, StandInObject};
use clap::Parser;

const KERNEL_NAME: &str = "byte_histogram";
const BLOCKS: u32 = 8;
pub(crate) const CHUNK_BYTES: usize = 1 << 20;

/// Counts the bytes of a file on an NPU.
#[derive(Parser)]
#[command(name = "pipeline")]
pub(crate) struct Options {
    /// The file to count; `-` is standard input
    file: PathBuf,
    /// Print only the 256 counts, separated by spaces
    #[arg(long)]
    counts: bool,
    /// The compiled kernel `byte_histogram`, for real hardware
    #[arg(long, value_name = "FILE.o")]
    kernel: Option<PathBuf>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let device = Device::open(0).map_err(anyhow::Error::from);
    match device.and_then(|device| run(&options, &device, &mut io::stdout())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("pipeline: {error:#}");
            ExitCode::FAILURE
        }
    }
}

pub(crate) fn run(options: &Options, device: &Device, out: &mut impl Write) -> Result<()> {
    let cannot_read = format!("cannot read {}", options.file.display());
    let mut input: Box<dyn Read> = match options.file.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(&options.file).context(cannot_read.clone())?),
    };
    let context = device.create_context()?;
    let kernel = load_kernel(&context, options)?;

    let start = Instant::now();
    let counts =
        histogram(&context, &kernel, |chunk| fill(chunk, &mut input).context(cannot_read.clone()))?;
    match options.counts {
        true => writeln!(out, "{}", counts.map(|count| count.to_string()).join(" "))?,
        false => report(&counts, start.elapsed(), out)?,
    }
    Ok(())
}

fn load_kernel<'c>(context: &'c Context<'_>, options: &Options) -> Result<Kernel<'c>> {
    let module = match (&options.kernel, Backend::selected()?) {
        (Some(path), Backend::Cann) => context.load_module_file(path)?,
        (Some(path), Backend::Simulator) => {
            Simulator::global()?.register_twin(KERNEL_NAME, twin);
            context.load_module_file(path)?
        }
        (None, Backend::Simulator) => context.load_module(
            &StandInObject::new().kernel(StandInKernel::new(KERNEL_NAME).twin(twin)).build(),
        )?,
        (None, Backend::Cann) => bail!("an NPU needs the compiled kernel: pass --kernel FILE.o"),
    };
    Ok(module.kernel(KERNEL_NAME)?)
}

/// Where one chunk in flight is kept.
struct Slot<'c> {
    pinned: HostBuffer<'c, u8>,
    on_device: DeviceBuffer<'c, u8>,
    /// The end of the kernel that last read `on_device`.
    counted: Event<'c>,
}

/// `read` fills a chunk as far as it can, and says how far.
fn histogram(
    context: &Context<'_>,
    kernel: &Kernel<'_>,
    mut read: impl FnMut(&mut [u8]) -> Result<usize>,
) -> Result<[u64; 256]> {
    let (copier, counter) = (context.create_stream()?, context.create_stream()?);
    let mut rows = counter.zeros::<[u64; 256]>(BLOCKS as usize)?;
    let slot = || -> Result<_> {
        Ok(Slot {
            pinned: context.host_buffer(CHUNK_BYTES)?,
            on_device: copier.zeros(CHUNK_BYTES)?,
            counted: counter.record()?,
        })
    };
    let mut slots = [slot()?, slot()?];

    for turn in [0, 1].into_iter().cycle() {
        let Slot { pinned, on_device, counted } = &mut slots[turn];
        // `write` waits until this buffer's last copy has ended.
        let len = read(pinned.write()?)?;
        // The result would be right without the event, but the copy would also wait for the kernel
        // that is counting the other slot.
        copier.wait(counted)?;
        copier.copy(&pinned.slice(..len)?, &mut on_device.slice_mut(..len)?)?;
        // SAFETY: the kernel reads `len` bytes of the chunk, and writes one row for each block.
        unsafe { counter.launch(kernel, BLOCKS, (&*on_device, &mut rows, len as u64)) }?;
        *counted = counter.record()?;
        if len < CHUNK_BYTES {
            break;
        }
    }

    let rows = counter.download(&rows)?;
    Ok(std::array::from_fn(|byte| rows.iter().map(|row| row[byte]).sum()))
}

/// Reads until `chunk` is full or the input ends: a pipe gives a little at a time.
fn fill(chunk: &mut [u8], input: &mut impl Read) -> io::Result<usize> {
    let mut len = 0;
    while len < chunk.len() {
        match input.read(&mut chunk[len..]) {
            Ok(0) => break,
            Ok(read) => len += read,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(len)
}

fn report(counts: &[u64; 256], elapsed: Duration, out: &mut impl Write) -> io::Result<()> {
    let (total, seconds) = (counts.iter().sum::<u64>(), elapsed.as_secs_f64());
    let mut seen: Vec<(u8, u64)> =
        (0..=u8::MAX).zip(*counts).filter(|&(_, count)| count > 0).collect();
    seen.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    if !seen.is_empty() {
        writeln!(out, "commonest bytes:")?;
    }
    for (byte, count) in seen.into_iter().take(8) {
        let (shown, percent) =
            (format!("'{}'", byte.escape_ascii()), 100.0 * count as f64 / total as f64);
        writeln!(out, "  {byte:#04x} {shown:<6} {count:>14} {percent:6.2}%")?;
    }
    writeln!(out, "{total} bytes in {seconds:.3} s: {:.0} MB/s", total as f64 / seconds / 1e6)
}

/// What the kernel does, for the simulator.
fn twin(launch: &Launch, data: Ptr<u8>, counts: Ptr<[u64; 256]>, len: u64) -> Result<(), Fault> {
    let (data, mut rows) = (launch.read(data, len)?, launch.update(counts, launch.blocks())?);
    let share = data.len().div_ceil(rows.len()).max(1);
    for (row, bytes) in rows.iter_mut().zip(data.chunks(share)) {
        // Eight tables, so that a run of equal bytes does not queue up on one counter.
        let mut tables = [[0u32; 256]; 8];
        let (words, rest) = bytes.as_chunks::<8>();
        for word in words {
            tables.iter_mut().zip(word).for_each(|(table, &byte)| table[usize::from(byte)] += 1);
        }
        rest.iter().for_each(|&byte| row[usize::from(byte)] += 1);
        for table in &tables {
            row.iter_mut().zip(table).for_each(|(count, &part)| *count += u64::from(part));
        }
    }
    Ok(())
}
