//! A race that hardware hides and the simulator reports, and then its fix.
//!
//! `cargo run --example find_the_race`; add `RUST_BACKTRACE=1` to see where each task was queued.
//!
//! It uses the raw C API, because the safe API orders streams itself and cannot have this bug.

use std::ptr::null_mut;

use acl_sys::{ACL_EVENT_SYNC, ACL_SUCCESS, aclrtMemMallocPolicy, aclrtMemcpyKind};
use anyhow::{Result, ensure};
use ascend_sim_backend::{Finding, Lease, api};

const BYTES: usize = 1024;

/// Calls a C function, and returns early if it fails.
macro_rules! call {
    ($name:ident($($argument:expr),*)) => {
        let status = api().$name($($argument),*)?;
        ensure!(status == ACL_SUCCESS, "{} failed: {status}", stringify!($name));
    };
}

/// One stream fills a buffer with 1, another downloads it, and the first reuses it for 2.
/// Returns the byte that was downloaded, and what the simulator found.
fn run(wait_for_reader: bool) -> Result<(u8, Vec<Finding>)> {
    let lease = Lease::new(1)?;
    let [mut producer, mut consumer, mut filled, mut downloaded, mut buffer, mut host] =
        [null_mut(); 6];
    let download = aclrtMemcpyKind::ACL_MEMCPY_DEVICE_TO_HOST;

    // SAFETY: the outputs are valid, and `host` is read only after its copy has been waited for.
    unsafe {
        call!(aclrtSetDevice(lease.ordinals()[0]));
        call!(aclrtCreateStream(&mut producer));
        call!(aclrtCreateStream(&mut consumer));
        call!(aclrtCreateEventExWithFlag(&mut filled, ACL_EVENT_SYNC));
        call!(aclrtCreateEventExWithFlag(&mut downloaded, ACL_EVENT_SYNC));
        call!(aclrtMalloc(&mut buffer, BYTES, aclrtMemMallocPolicy::ACL_MEM_MALLOC_HUGE_FIRST));
        call!(aclrtMallocHost(&mut host, BYTES));

        call!(aclrtMemsetAsync(buffer, BYTES, 1, BYTES, producer));
        call!(aclrtRecordEvent(filled, producer));
        call!(aclrtStreamWaitEvent(consumer, filled));
        call!(aclrtMemcpyAsync(host, BYTES, buffer, BYTES, download, consumer));
        if wait_for_reader {
            call!(aclrtRecordEvent(downloaded, consumer));
            call!(aclrtStreamWaitEvent(producer, downloaded));
        }
        call!(aclrtMemsetAsync(buffer, BYTES, 2, BYTES, producer));

        call!(aclrtSynchronizeStream(producer));
        call!(aclrtSynchronizeStream(consumer));
        Ok((*host.cast(), lease.findings()))
    }
}

fn main() -> Result<()> {
    println!(
        "The producer reuses the buffer without waiting for the consumer. Every call succeeds:"
    );
    let (byte, findings) = run(false)?;
    println!("downloaded {byte} where 1 was meant, with {} finding\n", findings.len());
    ensure!(findings.len() == 1, "the race was not found");

    println!("With the missing wait:");
    let (byte, findings) = run(true)?;
    println!("downloaded {byte}, with {} findings", findings.len());
    ensure!(byte == 1 && findings.is_empty(), "the fix did not work");
    Ok(())
}
