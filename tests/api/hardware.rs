//! What devices say about themselves, and how they are set up.

use std::thread;

use acl_rs::hardware::{
    Capability, ContextOptions, OpenMode, OverflowMode, PhysicalId, Scheduler, SchedulerMemory,
    Topology,
};
use acl_rs::platform::{self, RunMode};
use acl_rs::sim::twin::{Launch, Ptr, StandInKernel, StandInObject};
use acl_rs::sim::{self, Fault, Lease};
use acl_rs::sys::Function;
use acl_rs::{Device, ErrorKind, Priority, f16};

use crate::support::{fails, has};

fn is_310p() -> bool {
    platform::soc_name().unwrap().starts_with("Ascend310P")
}

#[test]
fn properties_are_the_chips() {
    sim::test_with(Lease::builder().memory(1 << 30), |devices, _| {
        let device = &devices[0];
        let properties =
            thread::scope(|scope| scope.spawn(|| device.properties()).join().unwrap())?;
        let (cores, l2_mib) = match &*properties.name {
            "Ascend310P3" => ((8, 7, 7, Some(1060)), 16),
            "Ascend910B1" => ((24, 48, 6, Some(1850)), 192),
            "Ascend910B3" => ((20, 40, 6, Some(1800)), 192),
            _ => ((24, 48, 6, Some(1800)), 192),
        };
        assert_eq!(
            (
                properties.cube_cores,
                properties.vector_cores,
                properties.ai_cpus,
                properties.megahertz
            ),
            cores
        );
        assert_eq!(properties.l2_cache, has(Function::aclrtGetDeviceInfo).then_some(l2_mib << 20));
        assert_eq!((properties.memory, properties.schedulers), (1 << 30, 1));

        assert!(
            device.supports(Capability::ZeroCopy)?
                && !device.supports(Capability::UnlimitedGraphDepth)?
        );
        assert_eq!(device.supports(Capability::LimitedSchedulerMemory)?, is_310p());
        assert_eq!(device.scheduler_memory(64)? == SchedulerMemory::Dedicated, is_310p());
        assert_eq!(device.physical_id()?.ordinal()?, device.ordinal());
        fails(PhysicalId(63).ordinal(), ErrorKind::NoDevice);
        Ok(())
    });
}

#[test]
fn the_platform_describes_itself() -> acl_rs::Result<()> {
    assert_eq!(Device::ordinals()?, Vec::from_iter(0..Device::count()?));
    assert_eq!((platform::run_mode()?, platform::version()?.major), (RunMode::Host, 1));
    assert_eq!(platform::driver_process_id()?, std::process::id());
    let priorities = platform::stream_priorities()?;
    assert_eq!(
        (priorities.len(), priorities[0], priorities[7]),
        (8, Priority::HIGHEST, Priority::LOWEST)
    );
    let expected = (!has(Function::rtSetPollingMode)).then_some(ErrorKind::Unsupported);
    assert_eq!(platform::use_polling().err().map(|error| error.kind()), expected);
    let timeout = Device::open(0)?.set_low_power_timeout(std::time::Duration::from_secs(1));
    assert_eq!(timeout.err().map(|error| error.kind()), expected);
    Ok(())
}

#[test]
fn peer_access_goes_one_way_and_needs_a_link() {
    sim::test_with(Lease::builder().devices(3), |devices, simulator| {
        let [a, b, c] = devices else { unreachable!() };
        assert!(a.can_access_peer(b)? && !a.can_access_peer(a)?);
        assert_eq!(a.topology(b)? == Topology::HostBridge, is_310p());
        a.enable_peer_access(b)?;
        assert_eq!(
            [a.has_peer_access(b)?, b.has_peer_access(a)?, a.has_peer_access(c)?],
            [true, false, false]
        );
        a.disable_peer_access(b)?;
        assert!(!a.has_peer_access(b)?);

        simulator
            .inject(Fault::PeerLink { from: a.ordinal() as i32, to: c.ordinal() as i32 })
            .unwrap();
        assert!(!a.can_access_peer(c)?);
        fails(a.enable_peer_access(c), ErrorKind::Unsupported);
        Ok(())
    });
}

#[test]
fn a_stream_keeps_the_overflow_mode_that_it_was_created_with() {
    sim::test_with(Lease::builder(), |devices, _| {
        let (device, context) = (&devices[0], devices[0].create_context()?);
        let overflow = StandInKernel::new("overflow").twin(|launch: &Launch, out: Ptr<f16>| {
            launch.write(out, 1u32)?[0] = launch.to_f16(1e6);
            Ok(())
        });
        let kernel = context
            .load_module(&StandInObject::new().kernel(overflow).build())?
            .kernel("overflow")?;
        let earlier = context.create_stream()?;
        device.set_overflow_mode(OverflowMode::Saturate)?;
        let later = context.create_stream()?;
        assert_eq!(OverflowMode::of_process()?, OverflowMode::Saturate);

        let saturated = (OverflowMode::Saturate, f16::MAX);
        let default = if is_310p() { saturated } else { (OverflowMode::Infinity, f16::INFINITY) };
        for (stream, expected) in [(&earlier, default), (&later, saturated)] {
            let mut out = stream.zeros::<f16>(1)?;
            // SAFETY: the kernel writes one element.
            unsafe { stream.launch(&kernel, 1, (&mut out,)) }?;
            assert_eq!((stream.overflow_mode()?, stream.download(&out)?[0]), expected);
        }
        let refused =
            device.set_overflow_mode(OverflowMode::Infinity).err().map(|error| error.kind());
        assert_eq!(refused, is_310p().then_some(ErrorKind::Unsupported));
        Ok(())
    });
}

#[test]
fn compute_groups_share_out_the_310ps_cores() {
    sim::test_with(Lease::builder(), |devices, _| {
        let device = &devices[0];
        if !is_310p() {
            fails(device.compute_groups(), ErrorKind::Unsupported);
            fails(device.select_group(0), ErrorKind::Unsupported);
            return Ok(());
        }
        let groups = device.compute_groups()?;
        assert_eq!(
            groups
                .iter()
                .map(|group| (group.id, group.cube_cores, group.ai_cpus))
                .collect::<Vec<_>>(),
            [(0, 4, 4), (1, 4, 3)]
        );
        device.select_group(groups[1].id)?;
        assert!(
            device.stream_snapshot()?.contains(&format!("device {} (group 1", device.ordinal()))
        );
        assert_eq!(device.select_group(3).unwrap_err().code(), Some(107014));
        fails(device.select_group(u32::MAX), ErrorKind::InvalidArgument);
        Ok(())
    });
}

#[test]
fn a_context_keeps_its_die_on_any_thread_and_leaves_the_threads_alone() {
    sim::test_with(Lease::builder(), |devices, _| {
        let opened = Device::open_with(devices[0].ordinal(), OpenMode::MultiDie);
        if !has(Function::rtSetDie) {
            fails(opened, ErrorKind::Unsupported);
            fails(
                devices[0].create_context_with(ContextOptions::default().die(0)),
                ErrorKind::Unsupported,
            );
            return Ok(());
        }
        let device = opened?;
        assert_eq!(device.die_mode()?, Some(OpenMode::MultiDie));
        assert_eq!(
            Device::open_with(device.ordinal(), OpenMode::SingleDie).unwrap_err().code(),
            Some(507038)
        );
        assert_eq!(
            device.create_context_with(ContextOptions::default().die(2)).unwrap_err().code(),
            Some(507040)
        );

        let (second, plain) = (
            device.create_context_with(ContextOptions::default().die(1))?,
            device.create_context()?,
        );
        let dies = || [second.die(), plain.die(), second.die(), second.die()].map(Result::unwrap);
        assert_eq!(dies(), [1, 0, 1, 1]);
        assert_eq!(thread::scope(|scope| scope.spawn(dies).join().unwrap()), [1, 0, 1, 1]);
        let stream = second.create_stream()?;
        assert_eq!(stream.download(&stream.upload(&[4])?)?, [4]);
        Ok(())
    });
}

#[test]
fn the_scheduler_is_chosen_for_each_call_of_its_context_alone() {
    sim::test_with(Lease::builder(), |devices, simulator| {
        let vector = devices[0]
            .create_context_with(ContextOptions::default().scheduler(Scheduler::VectorCore))?;
        let plain = devices[0].create_context()?;
        let choices = |context: &acl_rs::Context<'_>| {
            simulator.reset_calls();
            let during = || context.with_current(|_| simulator.calls(Function::aclrtSetTsDevice));
            let during = thread::scope(|scope| scope.spawn(during).join().unwrap());
            (during.unwrap(), simulator.calls(Function::aclrtSetTsDevice))
        };
        assert_eq!([choices(&vector), choices(&plain)], [(1, 2), (0, 0)]);
        Ok(())
    });
}

#[test]
fn opening_without_the_daemon_is_undone_in_balance() {
    sim::test_with(Lease::builder(), |devices, simulator| {
        drop(Device::open_with(devices[0].ordinal(), OpenMode::WithoutDaemon)?);
        assert_eq!(
            [Function::rtSetDeviceWithoutTsd, Function::rtDeviceResetWithoutTsd]
                .map(|call| simulator.calls(call)),
            [1, 1]
        );
        devices[0].create_context()?.close()
    });
}
