//! What the scheduler and the sanitizer make of twins, which may block, and which name their
//! memory only when they run.

use std::sync::{Mutex, mpsc};

use ascend_sim_backend::twin::{Launch, Ptr, StandInKernel};

use crate::kernels::{k, launch, load};
use crate::support::*;

/// Queues a kernel that runs `body`.
fn run(stream: aclrtStream, body: impl FnMut() + Send + 'static) {
    let body = Mutex::new(body);
    let (_, kernel) = load(StandInKernel::new("k").twin(move |_: &Launch, _: Ptr<u8>| {
        body.lock().unwrap()();
        Ok(())
    }));
    assert_eq!(launch(kernel, 1, stream, &[null_mut()]), ACL_SUCCESS);
}

/// Queues a kernel that copies `size` bytes.
fn gather(stream: aclrtStream, target: Pointer, source: Pointer, size: u32) {
    assert_eq!(launch(load(k()).1, size, stream, &[target, source]), ACL_SUCCESS);
}

#[test]
fn a_timeout_is_kept_while_a_twin_blocks() {
    let _rig = Rig::new();
    let (blocked, free, (release, released)) = (stream(), stream(), mpsc::channel::<()>());
    run(blocked, move || assert!(released.recv().is_err()));
    assert_eq!(
        call!(aclrtSynchronizeStreamWithTimeout(blocked, 20)),
        ACL_ERROR_RT_STREAM_SYNC_TIMEOUT
    );
    run(free, || ());
    ok!(aclrtSynchronizeStreamWithTimeout(free, 20_000));
    drop(release);
    sync(blocked);
}

#[test]
fn twins_that_need_each_other_both_run() {
    let _rig = Rig::new();
    let (sender, receiver) = mpsc::channel();
    run(stream(), move || receiver.recv().unwrap());
    run(stream(), move || sender.send(()).unwrap());
    ok!(aclrtSynchronizeDevice());
}

#[test]
fn kernels_race_whichever_runs_first() {
    let rig = Rig::new();
    for reader_first in [true, false] {
        let (writer, reader, shared) = (stream(), stream(), fresh(8));
        gather(writer, shared, filled(8, 1), 8);
        gather(reader, fresh(8), shared, 8);
        sync(if reader_first { reader } else { writer });
        ok!(aclrtSynchronizeDevice());
        rig.expect(Kind::Race, &["read after write", "write by k (task 1"]);
    }
}

#[test]
fn a_kernel_that_overruns_faults() {
    let rig = Rig::new();
    gather(null_mut(), fresh(8), filled(9, 1), 9);
    assert_eq!(call!(aclrtSynchronizeDevice()), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    rig.expect(Kind::Overrun, &["k (task 1", "8-byte buffer", "1 bytes past its end"]);
}

#[test]
fn what_a_twin_skips_is_still_never_written() {
    let rig = Rig::new();
    for (skipped, bytes) in
        [(0..0, ""), (99..100, "396..400"), (0..1, "0..4"), (40..48, "160..192")]
    {
        let (_, kernel) =
            load(StandInKernel::new("k").twin(move |launch: &Launch, output: Ptr<i32>| {
                let mut output = launch.write(output, 100)?;
                (0..100)
                    .filter(|index| !skipped.contains(index))
                    .for_each(|index| output[index] = -1);
                Ok(())
            }));
        let output = fresh(400);
        assert_eq!(launch(kernel, 1, null_mut(), &[output]), ACL_SUCCESS);
        sync(null_mut());
        read(output, 400);
        if !bytes.is_empty() {
            rig.expect(Kind::Uninitialized, &[&format!("bytes {bytes} ")]);
        }
    }
}

#[test]
fn a_twin_sees_pool_blocks_as_they_were_at_its_launch() {
    let rig = Rig::with(Lease::builder().schedule(Schedule::Late));
    let (forgotten, busy, pool, result) = (stream(), stream(), fresh(4096), fresh(100));
    ok!(ascendSimBlockAcquire(pool, 100));
    fill(forgotten, pool, 7, 100);
    gather(forgotten, result, pool, 100);
    ok!(ascendSimBlockRelease(pool, 100));
    for _ in 0..20_000 {
        ok!(ascendSimBlockAcquire(at(pool, 512), 8));
        fill(busy, at(pool, 512), 0, 8);
        ok!(ascendSimBlockRelease(at(pool, 512), 8));
    }
    ok!(ascendSimBlockAcquire(pool, 10));
    sync(forgotten);
    assert_eq!(read(result, 100), [7; 100]);

    ok!(ascendSimBlockRelease(pool, 10));
    gather(forgotten, result, pool, 10);
    ok!(ascendSimBlockAcquire(pool, 10));
    sync(forgotten);
    rig.expect(Kind::UseAfterFree, &["released before this was submitted"]);
}
