//! Driver calls and heap allocations in steady state, which are exact, over a driver that does nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::path::Path;
use std::process::Command;

use acl_rs::{Device, Result};
use ascend_sim_backend::twin::{StandInKernel, StandInObject};

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: `System` does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's duty.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's duty.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn install_noop_driver() {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("noop-cann");
    std::fs::create_dir_all(home.join("lib64")).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/noop/cann.c");
    let built = Command::new("cc")
        .args(["-shared", "-fPIC", source, "-o"])
        .arg(home.join("lib64/libascendcl.so"))
        .status();
    assert!(built.unwrap().success());
    // SAFETY: this is the only test of its process.
    unsafe {
        std::env::set_var("ASCEND_HOME_PATH", home);
        std::env::set_var("ACL_BACKEND", "cann");
    }
}

#[track_caller]
fn costs(expected_calls: u64, mut work: impl FnMut() -> Result<()>) -> Result<()> {
    const TIMES: u64 = 1000;
    let symbol = acl_rs::sys::load()?.symbol(c"noop_calls").unwrap();
    // SAFETY: that is its signature.
    let calls = unsafe {
        std::mem::transmute::<*mut std::ffi::c_void, extern "C" fn() -> u64>(symbol.as_ptr())
    };
    (0..TIMES).try_for_each(|_| work())?;
    let before = (calls(), ALLOCATIONS.get());
    (0..TIMES).try_for_each(|_| work())?;
    assert_eq!((calls() - before.0, ALLOCATIONS.get() - before.1), (expected_calls * TIMES, 0));
    Ok(())
}

#[test]
fn steady_work_costs_itself_and_one_context_query() -> Result<()> {
    install_noop_driver();
    let device = Device::open(0)?;
    let context = device.create_context()?;
    let (stream, other) = (context.create_stream()?, context.create_stream()?);
    let kernel = context
        .load_module(&StandInObject::new().kernel(StandInKernel::new("add")).build())?
        .kernel("add")?;
    let (x, y, mut z) = (other.zeros::<f32>(64)?, stream.zeros::<f32>(64)?, stream.zeros(64)?);
    let mut host = context.host_buffer(64)?;

    // SAFETY: nothing runs.
    costs(2, || unsafe { stream.launch(&kernel, 1, (&x, &y, &mut z, 64u32)) })?;
    costs(2, || stream.copy(&x, &mut z))?;
    costs(2, || stream.zeros::<f32>(64).map(drop))?;
    costs(2, || stream.duplicate(&x).map(drop))?;
    costs(0, || context.host_buffer::<f32>(64).map(drop))?;
    // One record more.
    costs(3, || stream.copy(&host, &mut z))?;
    costs(3, || stream.copy(&x, &mut host))?;
    // One record and one wait more, each way.
    costs(8, || other.copy(&x, &mut z).and(stream.copy(&y, &mut z)))
}
