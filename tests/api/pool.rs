//! The caching allocators.

use acl_rs::sim::{self, Kind, Lease};
use acl_rs::sys::Function::{aclrtFree, aclrtMalloc};
use acl_rs::{AllocPolicy, ErrorKind};

use crate::support::{Gate, fails};

const MIB: usize = 1 << 20;

#[test]
fn recycled_memory_shows_nothing_of_its_past() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        let (secret, mut host) = (stream.filled(100, 0xABu8)?, context.host_buffer::<u8>(100)?);
        stream.copy(&secret, &mut host)?;
        stream.synchronize()?;
        let addresses = (secret.as_raw(), host.as_raw());
        drop((secret, host));
        let (device, host) = (stream.zeros::<u8>(100)?, context.host_buffer::<u8>(100)?);
        assert_eq!((device.as_raw(), host.as_raw()), addresses);
        assert_eq!(host.read()?, [0; 100]);
        assert_eq!(stream.download(&device)?, [0; 100]);
        Ok(())
    });
}

#[test]
fn a_host_buffer_dropped_during_its_download_is_not_handed_out() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        let gate = Gate::close(&stream)?;
        stream.copy(&stream.filled(100, 0xABu8)?, &mut context.host_buffer(100)?)?;
        let next = context.host_buffer::<u8>(100)?;
        drop(gate);
        stream.synchronize()?;
        assert_eq!(next.read()?, [0; 100]);
        Ok(())
    });
}

#[test]
fn statistics_follow_buffers_and_trim_frees_the_cache() {
    sim::test_with(Lease::builder(), |devices, simulator| {
        let context = devices[0].create_context()?;
        let stream = context.create_stream()?;
        let free_at_first = context.memory_info()?.free;
        let kept = stream.zeros::<u8>(1000)?;
        (0..50).try_for_each(|_| stream.zeros::<u8>(10 * MIB).map(drop))?;
        assert_eq!((simulator.calls(aclrtMalloc), simulator.calls(aclrtFree)), (2, 0));
        let stats = context.device_pool_stats()?;
        assert_eq!((stats.in_use, stats.peak_in_use), (1000, 10 * MIB + 1000));
        assert_eq!(free_at_first - devices[0].memory_info()?.free, stats.reserved);

        context.trim()?;
        assert_eq!(context.device_pool_stats()?.reserved, 2 * MIB);
        assert_eq!(stream.download(&kept)?, [0; 1000]);
        Ok(())
    });
}

#[test]
fn caches_are_trimmed_before_memory_runs_out() {
    sim::test_with(Lease::builder().memory(64 << 20), |devices, _| {
        let (context, neighbour) = (devices[0].create_context()?, devices[0].create_context()?);
        let stream = context.create_stream()?;
        drop(neighbour.create_stream()?.zeros::<u8>(30 * MIB)?);
        drop((
            stream.zeros::<u8>(12 * MIB)?,
            stream.zeros_with::<u8>(12 * MIB, AllocPolicy::HugeFirst)?,
        ));
        let large = stream.zeros::<u8>(56 * MIB)?;

        let error = fails(stream.zeros::<u8>(20 * MIB), ErrorKind::OutOfMemory);
        assert_eq!(error.code(), Some(207001));
        for part in ["20971520 bytes requested", "free", "58720256 in use", "cached"] {
            assert!(error.to_string().contains(part), "{error}");
        }
        drop(large);
        stream.zeros_with::<u8>(20 * MIB, AllocPolicy::HugeFirst).map(drop)
    });
}

#[test]
fn memory_passed_from_stream_to_stream_stays_bounded() {
    sim::test(|device| {
        let context = device.create_context()?;
        let (producer, consumer) = (context.create_stream()?, context.create_stream()?);
        let mut last = consumer.zeros::<u8>(1)?;
        for round in 0..200 {
            let batch = producer.filled(MIB, round)?;
            consumer.copy(&batch.slice(..1)?, &mut last)?;
        }
        assert_eq!(consumer.download(&last)?, [199]);
        assert!(context.device_pool_stats()?.peak_reserved <= 12 * MIB);
        Ok(())
    });
}

#[test]
fn the_sanitizer_sees_overruns_and_stale_pointers_inside_the_pool() {
    for (stale, kind) in [(false, Kind::Overrun), (true, Kind::UseAfterFree)] {
        sim::test_with(Lease::builder(), |devices, simulator| {
            let context = devices[0].create_context()?;
            let stream = context.create_stream()?;
            let buffer = stream.zeros::<u8>(100)?;
            let _neighbour = stream.zeros::<u8>(100)?;
            let (address, len) = (buffer.as_raw().cast(), if stale { 100 } else { 101 });
            let _kept = (!stale).then_some(buffer);
            // SAFETY: none. This is the bug, and the simulator contains it.
            let _ = unsafe {
                stream.submit_raw(&[], |api, raw| api.aclrtMemsetAsync(address, len, 1, len, raw))
            }?;
            drop(stream.synchronize());
            let kinds: Vec<_> =
                simulator.take_findings().iter().map(|finding| finding.kind).collect();
            assert_eq!(kinds, [kind]);
            Ok(())
        });
    }
}

#[test]
fn growing_sizes_stay_within_the_budget_and_repeating_ones_settle() {
    sim::test(|device| {
        for growing in [true, false] {
            let context = device.create_context()?;
            let stream = context.create_stream()?;
            // SAFETY: the buffers are never read.
            let take = |len| unsafe { stream.uninit::<u8>(len) };
            let (mut cache, mut reservations) = ([take(0)?, take(0)?, take(0)?], Vec::new());
            for round in 1..=200 {
                let unit = if growing { round * MIB / 2 + 1 } else { 50 * MIB };
                for kept in &mut cache {
                    *kept = take(unit)?;
                    drop((take(3 * unit)?, take(1000)?));
                    drop((take(2 * unit)?, take(unit / 3)?));
                }
                reservations.push(context.device_pool_stats()?.reservations);
            }
            let stats = context.device_pool_stats()?;
            if growing {
                assert!(stats.peak_reserved * 10 <= stats.peak_in_use * 12, "{stats:?}");
            } else {
                assert_eq!(reservations[3], stats.reservations);
            }
        }
        Ok(())
    });
}
