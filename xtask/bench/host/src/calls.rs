//! The time and the driver calls of each kind of submission.

use std::error::Error;
use std::hint::black_box;
use std::ptr::null_mut;

use acl_rs::sys::{aclrtMemMallocPolicy, aclrtMemcpyKind};
use acl_rs::{Device, Stream};
use ascend_sim_backend::twin::{StandInKernel, StandInObject};
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use libloading::Library;

use crate::timing::best_of;

const TIMES: u64 = 20_000;
const ROUNDS: usize = 100;
const LEN: usize = 1024;

struct Drivers {
    cann: Library,
    cuda: Library,
    raw: Library,
}

impl Drivers {
    fn load() -> Result<Self, libloading::Error> {
        // SAFETY: these libraries have no initialisers. cudarc then finds its own by name.
        let load = |name| unsafe { Library::new(format!("{}/lib64/{name}", env!("OUT_DIR"))) };
        Ok(Self {
            cann: load("libascendcl.so")?,
            cuda: load("libcuda.so")?,
            raw: load("libraw.so")?,
        })
    }

    fn row(
        &self,
        name: &str,
        target: &str,
        raw: &str,
        mut sys: impl FnMut(),
        mut ours: impl FnMut(),
        mut theirs: impl FnMut(),
    ) {
        // SAFETY: that is the signature of the loops in `raw.c`.
        let raw = unsafe { self.raw.get::<extern "C" fn(u64)>(raw.as_bytes()) }.unwrap();
        let [c, sys, safe, cudarc] = best_of(
            ROUNDS,
            [
                &mut || raw(TIMES),
                &mut repeat(&mut sys),
                &mut repeat(&mut ours),
                &mut repeat(&mut theirs),
            ],
        )
        .map(nanoseconds);
        let (our_calls, their_calls) = (count(&self.cann, ours), count(&self.cuda, theirs));
        println!(
            "| {name} | {c:.1} | {sys:.1} | {safe:.1} | {cudarc:.1} | {:.1}x | {target} | {our_calls} | {their_calls} |",
            cudarc / safe
        );
    }
}

fn repeat(mut work: impl FnMut()) -> impl FnMut() {
    move || (0..TIMES).for_each(|_| work())
}

fn nanoseconds(seconds: f64) -> f64 {
    seconds * 1e9 / TIMES as f64
}

fn count(driver: &Library, work: impl FnOnce()) -> u64 {
    // SAFETY: that is its signature in both drivers.
    let calls = unsafe { driver.get::<extern "C" fn() -> u64>(b"noop_calls") }.unwrap();
    let before = calls();
    work();
    calls() - before
}

pub fn report(device: &Device) -> Result<(), Box<dyn Error>> {
    let (drivers, api) = (Drivers::load()?, acl_rs::sys::load()?);
    let context = device.create_context()?;
    let (stream, other) = (context.create_stream()?, context.create_stream()?);
    let kernel = context
        .load_module(&StandInObject::new().kernel(StandInKernel::new("add")).build())?
        .kernel("add")?;
    let (x, y, mut z) =
        (stream.zeros::<f32>(LEN)?, stream.zeros::<f32>(LEN)?, stream.zeros::<f32>(LEN)?);
    let host = context.host_buffer::<f32>(LEN)?;

    let cuda = CudaContext::new(0)?;
    let (cuda_stream, cuda_other) = (cuda.new_stream()?, cuda.new_stream()?);
    let function = cuda.load_module(Ptx::from_src(""))?.load_function("add")?;
    let zeros = || cuda_stream.alloc_zeros::<f32>(LEN);
    let (cuda_x, cuda_y, mut cuda_z) = (zeros()?, zeros()?, zeros()?);
    // SAFETY: the driver reads nothing. The same goes for every call below.
    let cuda_host = unsafe { cuda.alloc_pinned::<f32>(LEN) }?;
    let config = LaunchConfig::for_num_elems(LEN as u32);

    let any = null_mut();
    let sys_copy = || {
        _ = unsafe {
            api.aclrtMemcpyAsync(
                any,
                64,
                any,
                64,
                aclrtMemcpyKind::ACL_MEMCPY_DEVICE_TO_DEVICE,
                any,
            )
        }
    };
    println!(
        "| ns per call | C | acl-sys | acl-rs | cudarc | Ratio | Target | Our driver calls | cudarc's |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    drivers.row(
        "launch, three buffers",
        "4x",
        "raw_launch",
        || {
            _ = unsafe {
                api.aclrtLaunchKernelWithHostArgs(
                    any,
                    8,
                    any,
                    any.cast(),
                    [0u64; 4].as_mut_ptr().cast(),
                    32,
                    any.cast(),
                    0,
                )
            }
        },
        || unsafe { black_box(&stream).launch(&kernel, 8, (&x, &y, &mut z, 16u32)) }.unwrap(),
        || {
            let mut launch = black_box(&cuda_stream).launch_builder(&function);
            unsafe { launch.arg(&cuda_x).arg(&cuda_y).arg(&mut cuda_z).arg(&16u32).launch(config) }
                .unwrap();
        },
    );
    drivers.row(
        "device copy",
        "3x",
        "raw_copy",
        sys_copy,
        || black_box(&stream).copy(&x, &mut z).unwrap(),
        || black_box(&cuda_stream).memcpy_dtod(&cuda_x, &mut cuda_z).unwrap(),
    );
    drivers.row(
        "pinned upload",
        "3x",
        "raw_copy",
        sys_copy,
        || black_box(&stream).copy(&host, &mut z).unwrap(),
        || black_box(&cuda_stream).memcpy_htod(&cuda_host, &mut cuda_z).unwrap(),
    );
    drivers.row(
        "zeroed allocation and drop",
        "3x",
        "raw_zeros",
        || unsafe {
            let mut memory = any;
            _ = api.aclrtMalloc(&mut memory, 64, aclrtMemMallocPolicy::ACL_MEM_MALLOC_HUGE_FIRST);
            _ = api.aclrtMemsetAsync(memory, 64, 0, 64, any);
            _ = api.aclrtFree(memory);
        },
        || drop(black_box(&stream).zeros::<f32>(black_box(LEN)).unwrap()),
        || drop(black_box(&cuda_stream).alloc_zeros::<f32>(black_box(LEN)).unwrap()),
    );
    let (mut ours, mut theirs) =
        ([&stream, &other].into_iter().cycle(), [&cuda_stream, &cuda_other].into_iter().cycle());
    drivers.row(
        "device copy with a hand-over",
        "",
        "raw_copy",
        sys_copy,
        || ours.next().unwrap().copy(&x, &mut z).unwrap(),
        || theirs.next().unwrap().memcpy_dtod(&cuda_x, &mut cuda_z).unwrap(),
    );

    let (a, mut sum) = (stream.zero_tensor::<f32>(&[8, 128])?, stream.zero_tensor(&[8, 128])?);
    let [fresh, into] = best_of(
        ROUNDS,
        [
            &mut repeat(|| drop(black_box(&stream).add(&a, &a).unwrap())),
            &mut repeat(|| black_box(&stream).add_into(&a, &a, &mut sum).unwrap()),
        ],
    )
    .map(nanoseconds);
    println!(
        "\nAn operator with a workspace: {fresh:.0} ns with a new output, {into:.0} ns into an old one (target 300)"
    );

    let launch_many = |stream: &Stream<'_>| {
        let mut own = stream.zeros::<f32>(LEN).unwrap();
        for _ in 0..100 * TIMES {
            unsafe { stream.launch(&kernel, 8, (&x, &y, &mut own, 16u32)) }.unwrap();
        }
    };
    let streams = [context.create_stream()?, context.create_stream()?];
    let on_threads = |count: usize| {
        std::thread::scope(|scope| {
            streams[..count].iter().for_each(|stream| drop(scope.spawn(|| launch_many(stream))))
        });
    };
    let [one, two] = best_of(15, [&mut || on_threads(1), &mut || on_threads(2)]);
    println!(
        "\nTwo threads, a stream each, sharing two buffers: {:.2}x one thread's launch rate (target 1.7x)",
        2.0 * one / two
    );
    Ok(())
}
