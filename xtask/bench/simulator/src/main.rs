//! The simulator's own speed. Each part runs in a process of its own, for its settings and its memory.

#[path = "../../timing.rs"]
mod timing;

use std::hint::black_box;
use std::process::Command;

use acl_rs::sim::twin::{Launch, Ptr, StandInKernel, StandInObject};
use acl_rs::sys::aclrtMemcpyKind;
use acl_rs::{Context, Device, Result, Stream};
use timing::{best_of, seconds};

const MIB: usize = 1 << 20;
/// A debug build gets a tenth of the work.
const SCALE: usize = if cfg!(debug_assertions) { 10 } else { 1 };

fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("start") => start_up(),
        Some("copies") => copies(Context::shared(0)?),
        Some("tasks") => tasks(Context::shared(0)?),
        Some("scale") => scale(Context::shared(0)?),
        _ => {
            println!("| Simulator | Measured | Target |\n|---|--:|--:|");
            for (part, sanitizer) in [
                ("start", "on"),
                ("copies", "on"),
                ("copies", "off"),
                ("tasks", "on"),
                ("scale", "on"),
            ] {
                let mut child = Command::new(std::env::current_exe().unwrap());
                assert!(
                    child
                        .arg(part)
                        .env("ASCEND_SIM_SANITIZER", sanitizer)
                        .status()
                        .unwrap()
                        .success()
                );
            }
            Ok(())
        }
    }
}

fn resident_mib() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

fn start_up() -> Result<()> {
    let time = seconds(|| {
        for ordinal in 0..Device::count().unwrap() {
            let stream = Context::shared(ordinal).unwrap().create_stream().unwrap();
            assert_eq!(stream.download(&stream.upload(&[ordinal]).unwrap()).unwrap(), [ordinal]);
        }
    });
    println!("| start-up to a first copy on each of 8 devices | {:.2} ms | 5 ms |", time * 1e3);
    let (stream, before) = (Context::shared(0)?.create_stream()?, resident_mib());
    // SAFETY: it is never read.
    let _untouched = unsafe { stream.uninit::<u8>(16 << 30) }?;
    println!("| RAM for 16 GiB that were never touched | {:.1} MiB | 0 |", resident_mib() - before);
    Ok(())
}

fn copies(context: &Context<'_>) -> Result<()> {
    let sanitizer = std::env::var("ASCEND_SIM_SANITIZER").unwrap();
    let stream = context.create_stream()?;
    for size in [MIB, 5 * MIB + 192, 256 * MIB] {
        let (from, mut to) = (vec![1u8; size], vec![2u8; size]);
        let (mut host, mut slice) = (context.host_buffer::<u8>(size)?, vec![3u8; size]);
        let [source, mut a, mut b, mut c] = [(); 4].map(|()| stream.upload(&from).unwrap());
        let pinned = context.host_buffer::<u8>(size)?;
        let times = (64 * MIB / size).max(1);
        let repeat = |copy: &mut dyn FnMut() -> Result<()>| {
            (0..times).try_for_each(|_| copy().and(stream.synchronize())).unwrap()
        };
        let [memcpy, rest @ ..] = best_of(
            7,
            [
                &mut || (0..times).for_each(|_| black_box(&mut to).copy_from_slice(&from)),
                &mut || repeat(&mut || stream.copy(&source, &mut a)),
                &mut || repeat(&mut || stream.copy(&pinned, &mut b)),
                &mut || repeat(&mut || stream.copy(&source, &mut host)),
                &mut || repeat(&mut || stream.copy(&from, &mut c)),
                &mut || repeat(&mut || stream.copy(&source, &mut slice)),
            ],
        );
        let [device, up, down, slice_up, slice_down] = rest.map(|time| 100.0 * memcpy / time);
        println!(
            "| {} MiB, sanitizer {sanitizer}, % of `memcpy`: device, pinned up, down (slice up, down) \
             | {device:.0}, {up:.0}, {down:.0} ({slice_up:.0}, {slice_down:.0}) | {} |",
            size / MIB,
            if sanitizer == "on" { 70 } else { 90 }
        );
    }
    Ok(())
}

/// Millions a second, queued and run.
fn rate(stream: &Stream<'_>, mut task: impl FnMut() -> Result<()>) -> f64 {
    let count = 200_000 / SCALE;
    let [time] = best_of(
        5,
        [&mut || (0..count).try_for_each(|_| task()).and(stream.synchronize()).unwrap()],
    );
    count as f64 / time / 1e6
}

fn tasks(context: &Context<'_>) -> Result<()> {
    let stream = context.create_stream()?;
    let (a, mut b) = (stream.zeros::<u32>(16)?, stream.zeros::<u32>(16)?);
    let row = |name: &str, rate: f64| {
        println!("| small tasks, {name} | {rate:.2} million/s | 1 million/s |")
    };
    row("copies through acl-rs", rate(&stream, || stream.copy(&a, &mut b)));
    row("zeroed allocations through acl-rs", rate(&stream, || stream.zeros::<u32>(16).map(drop)));

    let twin = |launch: &Launch, x: Ptr<u32>| launch.update(x, 1u32).map(|mut x| x[0] += 1);
    let module = context.load_module(
        &StandInObject::new().kernel(StandInKernel::new("count").twin(twin)).build(),
    )?;
    let kernel = module.kernel("count")?;
    // SAFETY: the kernel changes one element.
    row(
        "launches through acl-rs",
        rate(&stream, || unsafe { stream.launch(&kernel, 1, (&mut b,)) }),
    );

    let (to, from, kind) =
        (b.as_raw().cast(), a.as_raw().cast(), aclrtMemcpyKind::ACL_MEMCPY_DEVICE_TO_DEVICE);
    // SAFETY: both buffers have 64 bytes, and `rate` waits for the copies.
    let raw = |api: &acl_rs::sys::Api| {
        rate(&stream, || {
            Ok(unsafe { api.aclrtMemcpyAsync(to, 64, from, 64, kind, stream.as_raw()) }
                .map(drop)?)
        })
    };
    row("copies through acl-sys", context.with_current(raw)?);

    let (here, sim) = (
        env!("CARGO_MANIFEST_DIR"),
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../../target/bench/sim"),
    );
    let mut cc = Command::new("cc");
    cc.args([
        "-O2",
        &format!("{here}/tasks.c"),
        &format!("-I{sim}/include"),
        &format!("-L{sim}/lib64"),
        "-lascendcl",
    ]);
    assert!(
        cc.args([&format!("-Wl,-rpath,{sim}/lib64"), "-o", &format!("{sim}-tasks")])
            .status()
            .unwrap()
            .success()
    );
    let output = Command::new(format!("{sim}-tasks")).output().unwrap();
    assert!(output.status.success());
    row(
        "copies through the C library",
        String::from_utf8_lossy(&output.stdout).parse::<f64>().unwrap() / 1e6,
    );
    Ok(())
}

fn scale(context: &Context<'_>) -> Result<()> {
    let stream = context.create_stream()?;
    let source = stream.zeros::<u32>(16)?;
    // Nanoseconds per task, going round the streams and the buffers.
    let run =
        |streams: &[Stream<'_>], targets: &mut [acl_rs::DeviceBuffer<'_, u32>], count: usize| {
            let time = seconds(|| {
                for task in 0..count {
                    streams[task % streams.len()]
                        .copy(&source, &mut targets[task % targets.len()])
                        .unwrap();
                }
                context.synchronize().unwrap();
            });
            time * 1e9 / count as f64
        };
    let buffers = |count| (0..count).map(|_| stream.zeros(16)).collect::<Result<Vec<_>>>();
    let (one, million) = (std::slice::from_ref(&stream), 1_000_000 / SCALE);

    let mut few = buffers(10)?;
    let (first, memory) = (run(one, &mut few, million), resident_mib());
    run(one, &mut few, 8 * million);
    let last = run(one, &mut few, million);
    println!(
        "| first and last tenth of {} million tasks | {first:.0} ns, {last:.0} ns a task; {:+.1} MiB | flat |",
        10 / SCALE,
        resident_mib() - memory
    );
    let time = run(one, &mut buffers(100_000 / SCALE)?, million);
    println!("| {} live buffers | {time:.0} ns a task | flat |", 100_000 / SCALE);
    let streams = (0..1000).map(|_| context.create_stream()).collect::<Result<Vec<_>>>()?;
    let mut each = buffers(1000)?;
    let (first, memory) = (run(&streams, &mut each, million), resident_mib());
    let second = run(&streams, &mut each, million);
    println!(
        "| 1,000 streams, twice | {first:.0} ns, {second:.0} ns a task; {:+.1} MiB | flat |",
        resident_mib() - memory
    );
    Ok(())
}
