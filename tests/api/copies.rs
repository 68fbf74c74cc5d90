//! Copies, fills and views.

use std::sync::Arc;

use acl_rs::sim::{self, Lease};
use acl_rs::{AllocPolicy, ErrorKind, bf16, f16};

use crate::support::{Gate, fails, is_recent};

fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|index| (index % 251) as u8).collect()
}

#[test]
fn data_moves_in_every_direction() {
    sim::test(|device| {
        let context = device.create_context()?;
        let (stream, other) = (context.create_stream()?, context.create_stream()?);
        let (mut pinned, mut pinned_too) =
            (context.host_buffer::<f32>(3)?, context.host_buffer(3)?);
        assert_eq!(pinned.read()?, [0.0; 3]);
        let (mut a, mut b) = (stream.zeros(3)?, stream.zeros(3)?);

        stream.copy(&[1.0, 2.0, 3.0], &mut pinned)?;
        other.copy(&pinned, &mut a)?;
        stream.copy(&a, &mut b)?;
        other.copy(&b, &mut pinned_too)?;
        pinned.write()?.fill(9.0);
        stream.copy(&pinned_too, &mut pinned)?;
        let (mut array, mut vector) = ([0.0; 3], vec![0.0; 3]);
        stream.copy(&pinned, &mut array)?;
        stream.copy(&array[..], &mut vector)?;
        assert_eq!(vector, [1.0, 2.0, 3.0]);

        let (shared, mut boxed) = (Arc::new(b), Box::new(stream.zeros(3)?));
        other.copy(&shared, &mut boxed)?;
        assert_eq!(stream.download(&boxed)?, [1.0, 2.0, 3.0]);
        Ok(())
    });
}

#[test]
fn device_copies_work_at_any_offset() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        let data = pattern(5 << 20);
        let source = stream.upload(&data)?;
        for (from, to, len) in
            [(0, 0, 100), (1, 0, 63), (64, 3, 200), (128, 64, 1), (7, 9, (5 << 20) - 9)]
        {
            let mut target = stream.zeros::<u8>(data.len())?;
            stream.copy(&source.slice(from..from + len)?, &mut target.slice_mut(to..to + len)?)?;
            let mut expected = vec![0; data.len()];
            expected[to..to + len].copy_from_slice(&data[from..from + len]);
            assert!(stream.download(&target)? == expected, "{from} to {to}, {len} bytes");
        }
        Ok(())
    });
}

#[test]
fn the_halves_of_a_buffer_are_independent() {
    sim::test(|device| {
        let context = device.create_context()?;
        let (stream, other) = (context.create_stream()?, context.create_stream()?);
        let mut buffer = stream.upload(&[1u16, 2, 3, 4, 0, 0])?;
        let (front, mut back) = buffer.split_at_mut(4)?;
        other.copy(&front.slice(1..=2)?, &mut back)?;
        assert_eq!(stream.download(&buffer)?, [1, 2, 3, 4, 2, 3]);
        assert_eq!(
            stream.download(&buffer.slice(..2)?.cast::<u32>()?)?,
            [u32::from_ne_bytes([1, 0, 2, 0])]
        );
        fails(buffer.slice(1..3)?.cast::<u32>(), ErrorKind::InvalidArgument);
        fails(buffer.slice(..3)?.cast::<u32>(), ErrorKind::InvalidArgument);
        Ok(())
    });
}

#[test]
fn fills_take_any_value() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        assert_eq!(stream.download(&stream.filled(2, f16::PI)?)?, [f16::PI; 2]);
        assert_eq!(stream.download(&stream.filled(2, bf16::E)?)?, [bf16::E; 2]);
        assert_eq!(stream.download(&stream.filled(2, -1i64)?)?, [-1; 2]);
        let long = stream.download(&stream.filled(1_000_001, [1u8, 2, 3, 4, 5])?)?;
        assert!(long.len() == 1_000_001 && long.iter().all(|element| *element == [1, 2, 3, 4, 5]));

        let mut buffer = stream.filled(5, 1.5f32)?;
        stream.fill(&mut buffer.slice_mut(1..3)?, -2.0)?;
        stream.zero(&mut buffer.slice_mut(4..)?)?;
        assert_eq!(stream.download(&buffer)?, [1.5, -2.0, -2.0, 1.5, 0.0]);
        Ok(())
    });
}

#[test]
fn every_policy_gives_zeroed_memory() {
    use AllocPolicy::*;
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        for policy in [HugeFirst, HugeOnly, NormalOnly, PeerHugeFirst, PeerHugeOnly, PeerNormalOnly]
        {
            assert_eq!(stream.download(&stream.zeros_with::<u32>(3, policy)?)?, [0; 3]);
        }
        let mut cached = stream.zeros_cached::<u8>(2, HugeFirst)?;
        stream.fill(&mut *cached, 3)?;
        cached.flush()?;
        cached.invalidate()?;
        assert_eq!(stream.download(&*cached)?, [3; 2]);
        Ok(())
    });
}

#[test]
fn lengths_ranges_and_sizes_are_checked() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        let (short, mut long) = (stream.zeros::<u32>(2)?, stream.zeros(3)?);
        let error = fails(stream.copy(&short, &mut long), ErrorKind::InvalidArgument);
        assert!(error.to_string().contains("2 elements, and its target 3"), "{error}");
        fails(stream.copy(&long, &mut [0; 2]), ErrorKind::InvalidArgument);
        fails(long.slice(2..4), ErrorKind::InvalidArgument);
        fails(long.slice(..=usize::MAX), ErrorKind::InvalidArgument);
        fails(long.split_at_mut(4), ErrorKind::InvalidArgument);
        for len in [usize::MAX, usize::MAX / 8 + 2, usize::MAX / 8, 1 << 50] {
            fails(stream.zeros::<u64>(len), ErrorKind::OutOfMemory);
            fails(context.host_buffer::<u64>(len), ErrorKind::OutOfMemory);
            fails(stream.zeros_with::<u64>(len, AllocPolicy::HugeFirst), ErrorKind::OutOfMemory);
        }
        assert_eq!(stream.download(&long)?, [0; 3]);
        Ok(())
    });
}

#[test]
fn empty_work_makes_no_runtime_call() {
    sim::test_with(Lease::builder(), |devices, simulator| {
        let context = devices[0].create_context()?;
        let stream = context.create_stream()?;
        let mut full = stream.zeros::<u32>(4)?;
        simulator.reset_calls();
        let (mut empty, mut host) = (stream.upload::<u32>(&[])?, context.host_buffer::<u32>(0)?);
        stream.copy(&stream.zeros(0)?, &mut empty)?;
        stream.copy(&empty, &mut host)?;
        stream.copy(&host, &mut full.slice_mut(4..)?)?;
        stream.fill(&mut empty, 0x0102)?;
        assert!(host.read()?.is_empty() && stream.download(&empty)?.is_empty());
        assert_eq!(stream.download(&stream.zeros::<()>(3)?)?, [(); 3]);
        assert_eq!(simulator.call_counts(), []);
        Ok(())
    });
}

#[test]
fn a_source_may_change_as_soon_as_the_call_returns() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        let (mut slice, mut pinned) = (vec![1u8; 100], context.host_buffer::<u8>(100)?);
        pinned.write()?.fill(2);
        let (a, b) = (stream.upload(&slice)?, stream.duplicate(&pinned)?);
        slice.fill(0);
        pinned.write()?.fill(0);
        assert_eq!((stream.download(&a)?, stream.download(&b)?), (vec![1; 100], vec![2; 100]));
        Ok(())
    });
}

#[test]
fn staging_is_bounded() {
    sim::test(|device| {
        let context = device.create_context()?;
        let stream = context.create_stream()?;
        let data = pattern(40 << 20);
        assert!(stream.download(&stream.upload(&data)?)? == data);
        let mut small = stream.zeros::<u32>(1)?;
        (0..5000).try_for_each(|value| stream.copy(&[value], &mut small))?;
        assert_eq!(stream.download(&small)?, [4999]);
        assert!(context.pinned_pool_stats()?.peak_reserved <= 14 << 20);
        Ok(())
    });
}

#[test]
fn transfers_do_not_wait_for_unrelated_work() {
    sim::test(|device| {
        let context = device.create_context()?;
        let (stalled, free) = (context.create_stream()?, context.create_stream()?);
        let early = stalled.upload(&[1, 2, 3])?;
        let mut host = context.host_buffer(3)?;
        stalled.copy(&early, &mut host)?;
        let _gate = Gate::close(&stalled)?;
        let _behind_the_gate = stalled.upload(&[4, 5, 6])?;

        let data = pattern(12 << 20);
        assert!(free.download(&free.upload(&data)?)? == data);
        if is_recent() {
            assert_eq!(free.download(&early)?, [1, 2, 3]);
            assert_eq!(host.read()?, [1, 2, 3]);
        }
        assert!(!stalled.is_idle()?);
        Ok(())
    });
}

#[test]
fn another_contexts_buffers_and_events_are_refused() {
    sim::test(|device| {
        let (ours, theirs) = (device.create_context()?, device.create_context()?);
        let (stream, foreign) = (ours.create_stream()?, theirs.create_stream()?);
        let (mut own, mut other, mut host) =
            (stream.zeros::<u8>(4)?, foreign.zeros(4)?, theirs.host_buffer(4)?);
        fails(stream.copy(&other, &mut own), ErrorKind::WrongContext);
        fails(stream.copy(&own, &mut other), ErrorKind::WrongContext);
        fails(stream.copy(&own, &mut host), ErrorKind::WrongContext);
        fails(stream.copy(&host, &mut [0; 4]), ErrorKind::WrongContext);
        fails(stream.download(&other), ErrorKind::WrongContext);
        fails(stream.fill(&mut other, 1), ErrorKind::WrongContext);
        fails(stream.wait(&foreign.record()?), ErrorKind::WrongContext);

        foreign.fill(&mut other, 5)?;
        stream.copy_peer(&other, &mut own)?;
        assert_eq!(stream.download(&own)?, [5; 4]);
        Ok(())
    });
}
