//! Lifetimes, bounds and contents of memory, pooled or not.

use crate::support::*;

fn late() -> Rig {
    Rig::with(Lease::builder().schedule(Schedule::Late))
}

#[test]
fn freeing_does_not_wait() {
    let rig = Rig::new();
    for fixed in [true, false] {
        let (queue, source, target) = (stream(), filled(64, 7), pinned(64, 0));
        copy(queue, target, source, 64);
        if fixed {
            sync(queue);
        }
        ok!(aclrtFree(source));
        if !fixed {
            rig.expect(
                Kind::UseAfterFree,
                &["freed while in use", "aclrtMemcpyAsync", "aclrtFree", "synchronize stream"],
            );
        }
        sync(queue);
    }
}

#[test]
fn work_that_has_run_unseen_still_uses_its_memory() {
    let rig = Rig::new();
    let source = pinned(64, 1);
    copy(stream(), fresh(64), source, 64);
    rig.drain();
    ok!(aclrtFreeHost(source));
    rig.expect(Kind::UseAfterFree, &["pinned buffer", "freed while in use"]);
}

#[test]
fn a_stale_pointer_stays_stale_after_a_new_allocation() {
    let rig = Rig::new();
    let (old, old_pinned) = (fresh(64), pinned(64, 0));
    ok!(aclrtFree(old));
    ok!(aclrtFreeHost(old_pinned));
    let (new, new_pinned) = (filled(64, 1), pinned(64, 0));
    assert_eq!(
        call!(aclrtMemsetAsync(old, 64, 0, 64, null_mut())),
        ACL_ERROR_RT_DRV_INTERNAL_ERROR
    );
    rig.expect(Kind::UseAfterFree, &["aclrtFree has released"]);
    assert_eq!(
        call!(aclrtMemcpyAsync(old_pinned, 64, new, 64, ANY_DIRECTION, null_mut())),
        ACL_ERROR_RT_DRV_INTERNAL_ERROR
    );
    rig.expect(Kind::UseAfterFree, &["aclrtFreeHost has released"]);
    assert_eq!(call!(aclrtFree(old)), ACL_ERROR_RT_DRV_INTERNAL_ERROR);
    rig.expect(Kind::UseAfterFree, &["already been released"]);
    copy(null_mut(), new_pinned, new, 64);
}

#[test]
fn a_reset_releases_memory_and_is_named() {
    let rig = Rig::new();
    let memory = fresh(64);
    ok!(aclrtResetDevice(rig.device()));
    assert_eq!(call!(aclrtFree(memory)), ACL_ERROR_RT_DRV_INTERNAL_ERROR);
    assert!(error_text().contains("released by aclrtResetDevice"));
    rig.expect(Kind::UseAfterFree, &["aclrtResetDevice"]);
}

#[test]
fn bad_addresses_are_errors_and_not_crashes() {
    let rig = Rig::new();
    let memory = filled(64, 0);
    for (pointer, code) in [
        (at(memory, 8), ACL_ERROR_RT_DRV_INTERNAL_ERROR),
        (0x1000 as Pointer, ACL_ERROR_RT_DRV_INTERNAL_ERROR),
        (pinned(8, 0), ACL_ERROR_RT_PARAM_INVALID),
    ] {
        assert_eq!(call!(aclrtFree(pointer)), code);
        rig.expect(Kind::Misuse, &["aclrtFree"]);
    }
    for unmapped in [0x1000, usize::MAX - 8] {
        assert_ne!(
            call!(aclrtMemcpy(memory, 64, unmapped as Pointer, 64, ANY_DIRECTION)),
            ACL_SUCCESS
        );
        assert_ne!(call!(aclrtMemset(unmapped as Pointer, 64, 0, 64)), ACL_SUCCESS);
    }
    assert_ne!(call!(aclrtMemset(memory, usize::MAX, 0, usize::MAX)), ACL_SUCCESS);
    rig.expect(Kind::Overrun, &["past its end"]);
    assert_ne!(call!(aclrtMemset(memory.wrapping_byte_sub(8), 8, 0, 8)), ACL_SUCCESS);
    rig.expect(Kind::Overrun, &["8 bytes before its start"]);
}

#[test]
fn an_overrun_is_a_finding_and_beyond_the_padding_a_fault() {
    let rig = Rig::new();
    let (queue, memory) = (stream(), fresh(100));
    fill(queue, memory, 1, 100);
    fill(queue, memory, 1, 101);
    rig.expect(Kind::Overrun, &["bytes 0..101 of the 100-byte buffer", "1 bytes past its end"]);
    sync(queue);
    fill(queue, memory, 1, 1000);
    assert_eq!(call!(aclrtSynchronizeStream(queue)), ACL_ERROR_RT_SYS_DMA);
    rig.expect(Kind::Overrun, &["900 bytes past its end"]);
}

#[test]
fn fresh_memory_is_not_zero() {
    let rig = Rig::new();
    for size in [1, 300 << 10, 9 << 20] {
        assert!(!read(fresh(size), size).contains(&0));
        rig.expect(Kind::Uninitialized, &[&format!("bytes 0..{size}"), "never written"]);
        assert!(!host(make!(aclrtMallocHost(size)), size).contains(&0));
    }
}

#[test]
fn unwritten_bytes_may_be_copied_on_the_device_but_not_to_the_host() {
    let rig = Rig::new();
    let (queue, partial, target) = (stream(), fresh(256), filled(512, 9));
    fill(queue, partial, 1, 100);
    copy(queue, at(target, 128), partial, 256);
    sync(queue);
    assert_eq!(read(target, 228), [[9; 128].as_slice(), &[1; 100]].concat());
    assert_eq!(read(at(target, 384), 128), [9; 128]);
    copy(queue, pinned(512, 0), target, 512);
    sync(queue);
    rig.expect(Kind::Uninitialized, &["bytes 228..384 of the 512-byte buffer"]);
}

#[test]
fn a_pinned_source_must_not_change_in_flight() {
    let rig = late();
    for (size, changed) in [(1, 0), (1000, 999), (3 << 20, 1_234_567)] {
        for fixed in [true, false] {
            let (queue, source) = (stream(), pinned(size + 1, 1));
            copy(queue, fresh(size), source, size);
            host(source, size + 1)[size] = 2;
            if fixed {
                sync(queue);
            }
            host(source, size)[changed] ^= 0x80;
            sync(queue);
            if !fixed {
                rig.expect(
                    Kind::SourceChanged,
                    &["source changed in flight", "aclrtMemcpyAsync to device"],
                );
            }
        }
    }
}

#[test]
fn earlier_work_may_fill_a_pinned_source() {
    let _rig = Rig::new();
    let (queue, staging, target) = (stream(), pinned(64, 0), fresh(64));
    copy(queue, staging, filled(64, 7), 64);
    copy(queue, target, staging, 64);
    sync(queue);
    assert_eq!(read(target, 64), [7; 64]);

    let gate = gate(queue);
    host_function(queue, move || host(staging, 64).fill(8));
    copy(queue, target, staging, 64);
    drop(gate);
    sync(queue);
    assert_eq!(read(target, 64), [8; 64]);

    let filled = latch();
    ok!(aclrtStreamWaitEvent(queue, filled));
    copy(queue, target, staging, 64);
    host(staging, 64).fill(9);
    ok!(aclrtRecordEvent(filled, null_mut()));
    sync(queue);
    assert_eq!(read(target, 64), [9; 64]);
}

#[test]
fn only_a_queued_copy_on_the_device_needs_alignment() {
    let rig = Rig::new();
    let (source, target) = (filled(256, 1), fresh(256));
    copy(null_mut(), at(target, 64), source, 3);
    copy(null_mut(), at(target, 1), at(pinned(8, 0), 3), 3);
    ok!(aclrtMemcpy(at(target, 9), 3, at(source, 1), 3, ANY_DIRECTION));
    copy(null_mut(), at(target, 32), source, 3);
    rig.expect(Kind::Misaligned, &["64-byte aligned"]);
    copy(null_mut(), at(source, 64), source, 65);
    rig.expect(Kind::Misuse, &["overlap"]);
}

#[test]
fn memory_runs_out_and_comes_back() {
    let _rig = Rig::with(Lease::builder().memory(1 << 20));
    let info = || {
        let (mut free, mut total) = (0, 0);
        ok!(aclrtGetMemInfo(aclrtMemAttr::ACL_HBM_MEM, &mut free, &mut total));
        (free, total)
    };
    let memory = fresh(600_001);
    assert_eq!(info(), ((1 << 20) - 600_064, 1 << 20));
    assert_eq!(
        call!(aclrtMalloc(&mut null_mut(), 600_000, aclrtMemMallocPolicy(0))),
        ACL_ERROR_RT_MEMORY_ALLOCATION
    );
    ok!(aclrtFree(memory));
    assert_eq!(info(), (1 << 20, 1 << 20));
}

#[test]
fn a_huge_allocation_works_when_little_of_it_is_touched() {
    let _rig = Rig::new();
    let far = at(fresh(60 << 30), 59 << 30);
    ok!(aclrtMemset(far, 8, 3, 8));
    assert_eq!(read(far, 8), [3; 8]);
}

#[test]
fn pool_blocks_have_their_own_bounds_and_start_unwritten() {
    let rig = Rig::new();
    let (queue, pool) = (stream(), filled(4096, 0));
    ok!(ascendSimBlockAcquire(pool, 128));
    ok!(ascendSimBlockAcquire(at(pool, 128), 100));
    fill(queue, pool, 1, 128);
    fill(queue, pool, 1, 129);
    rig.expect(Kind::Overrun, &["the 128-byte pool block", "1 bytes past its end"]);
    fill(queue, at(pool, 228), 1, 4);
    rig.expect(Kind::Overrun, &["bytes 100..104 of the 100-byte pool block"]);
    fill(queue, at(pool, 1024), 1, 4);
    rig.expect(Kind::UseAfterFree, &["in no block"]);
    sync(queue);
    ok!(ascendSimBlockRelease(pool, 128));
    ok!(ascendSimBlockAcquire(pool, 64));
    assert_eq!(read(pool, 64), [0xff; 64]);
    rig.expect(Kind::Uninitialized, &["64-byte pool block"]);
    assert_eq!(call!(ascendSimBlockAcquire(at(pool, 32), 64)), ACL_ERROR_RT_PARAM_INVALID);
    rig.expect(Kind::Misuse, &["overlaps"]);
}

#[test]
fn pool_blocks_change_hands_in_host_order() {
    let rig = late();
    let (first, second, pool, results) = (stream(), stream(), fresh(4096), pinned(20_000, 0));
    for round in 0..20_000 {
        let size = 1 + round % 100;
        ok!(ascendSimBlockAcquire(pool, size));
        fill(first, pool, round as u8, size);
        copy(first, at(results, round), at(pool, size - 1), 1);
        ok!(ascendSimBlockRelease(pool, size));
    }
    fill(first, pool, 0, 1);
    rig.expect(Kind::UseAfterFree, &["released before this was submitted"]);
    sync(first);
    assert!(host(results, 20_000).iter().enumerate().all(|(round, &byte)| byte == round as u8));

    for queue in [first, second] {
        ok!(ascendSimBlockAcquire(pool, 64));
        fill(queue, pool, 1, 64);
        ok!(ascendSimBlockRelease(pool, 64));
    }
    ok!(aclrtSynchronizeDevice());
    rig.expect(Kind::Race, &["write after write"]);
}

#[test]
fn leaks_are_listed_on_request_only() {
    let rig = Rig::new();
    let (queue, event, staging, pool) = (stream(), event(), pinned(10, 0), fresh(4096));
    ok!(ascendSimBlockAcquire(pool, 20));
    let leaks = format!("{:?}", rig.leaks());
    for what in ["1 stream", "1 event", "10-byte pinned", "20-byte pool block", "never reset"] {
        assert!(leaks.contains(what), "no {what} in {leaks}");
    }
    ok!(ascendSimBlockRelease(pool, 20));
    ok!(aclrtFree(pool));
    ok!(aclrtFreeHost(staging));
    ok!(aclrtDestroyEvent(event));
    ok!(aclrtDestroyStream(queue));
    ok!(aclrtResetDevice(rig.device()));
    assert_eq!(rig.leaks(), []);
}
