//! Fails every call of the main workflows in turn. None may panic, hang, cause a finding, return a
//! wrong `Ok`, or leak anything but what a failed destroy call was about.

use std::sync::mpsc;

use acl_rs::sim::twin::{Launch, Ptr, StandInKernel, StandInObject};
use acl_rs::sim::{Fault, Kind, Lease, Simulator};
use acl_rs::sys::{self, Function, aclError};
use acl_rs::{AllocPolicy, Device, ErrorKind, Result};

/// Asserts its results, so a wrong `Ok` is a panic.
pub type Workflow = fn(&[Device]) -> Result<()>;

const CODES: [aclError; 3] = [
    sys::ACL_ERROR_RT_INTERNAL_ERROR,
    sys::ACL_ERROR_RT_MEMORY_ALLOCATION,
    sys::ACL_ERROR_RT_NO_EVENT_RESOURCE,
];

/// Gives the lease, to question, and whether the workflow succeeded.
fn run(
    workflow: Workflow,
    devices: usize,
    inject: impl FnOnce(&Simulator, &[i32]),
) -> (Lease, bool) {
    let lease = Lease::new(devices).unwrap();
    let ordinals = lease.ordinals();
    let devices: Vec<_> =
        ordinals.iter().map(|ordinal| Device::open(ordinal.cast_unsigned()).unwrap()).collect();
    lease.reset_calls();
    inject(&lease, &ordinals);
    let succeeded = match workflow(&devices) {
        Err(error) => error.kind() == ErrorKind::Unsupported,
        Ok(()) => true,
    };
    lease.clear_faults();
    drop(devices);
    (lease, succeeded)
}

/// If one of these fails, what it should have released stays until its parent goes. Trying again
/// could free it twice.
fn releases(function: Function) -> bool {
    ["Destroy", "Free", "UnLoad", "Unload"].iter().any(|word| function.name().contains(word))
}

pub fn sweep(workflow: Workflow, devices: usize) {
    let (clean, succeeded) = run(workflow, devices, |_, _| ());
    assert!(succeeded && clean.findings().is_empty() && clean.leaks().is_empty());

    let mut faults = Vec::new();
    for (function, calls) in
        clean.call_counts().into_iter().filter(|(function, _)| !function.is_simulator_only())
    {
        for (nth, code) in (1..=calls).flat_map(|nth| CODES.map(|code| (nth, code))) {
            faults.push((Fault::Call { function, nth, code }, releases(function)));
        }
    }
    faults.extend(
        (1..=12)
            .flat_map(|nth| [Fault::Kernel { nth }, Fault::Copy { nth }])
            .map(|fault| (fault, false)),
    );

    let mut failures = 0;
    for (fault, may_leak) in faults {
        let (lease, succeeded) =
            run(workflow, devices, |simulator, _| simulator.inject(fault).unwrap());
        failures += usize::from(!succeeded);
        let unavoidable = |kind| may_leak && matches!(kind, Kind::Leak | Kind::DestroyOrder);
        let problems = lease
            .findings()
            .into_iter()
            .chain(lease.leaks())
            .filter(|problem| !unavoidable(problem.kind));
        let problems: Vec<_> = problems.map(|problem| problem.to_string()).collect();
        assert!(problems.is_empty(), "{fault:?}:\n{}", problems.join("\n"));
    }
    assert!(failures > 0);
}

#[test]
fn copies_across_streams() {
    sweep(
        |devices| {
            let context = devices[0].create_context()?;
            let (stream, other) = (context.create_stream()?, context.create_stream()?);
            let a = stream.upload(&[1u32, 2, 3])?;
            let mut b = stream.zeros_with(3, AllocPolicy::HugeFirst)?;
            other.copy(&a.slice(1..)?, &mut b.slice_mut(..2)?)?;
            let mut host = context.host_buffer(3)?;
            stream.copy(&b, &mut host)?;
            assert_eq!(host.read()?, [2, 3, 0]);
            other.wait(&stream.record()?)?;
            other.fill(&mut b, 0x0102)?;
            drop(a);
            context.trim()?;
            assert_eq!(stream.download(&b)?, [0x0102; 3]);
            Ok(())
        },
        1,
    );
}

#[test]
fn kernels_and_graphs() {
    sweep(
        |devices| {
            let twin = |launch: &Launch, x: Ptr<u32>| launch.update(x, 1u32).map(|mut x| x[0] += 1);
            let context = devices[0].create_context()?;
            let object =
                StandInObject::new().kernel(StandInKernel::new("count").twin(twin)).build();
            let kernel = context.load_module(&object)?.kernel("count")?;
            let stream = context.create_stream()?;
            let mut counter = stream.zeros::<u32>(1)?;
            // SAFETY: the kernel changes one element.
            let mut count =
                |stream: &acl_rs::Stream<'_>| unsafe { stream.launch(&kernel, 1, (&mut counter,)) };
            count(&stream)?;
            let (graph, ()) = stream.capture(count)?;
            stream.replay(&graph)?;
            drop((graph, kernel));
            assert_eq!(stream.download(&counter)?, [2]);
            Ok(())
        },
        1,
    );
}

#[test]
fn callbacks_and_futures() {
    sweep(
        |devices| {
            let context = devices[0].create_context()?;
            let stream = context.create_stream()?;
            let (sender, receiver) = mpsc::channel();
            let mut host = context.host_buffer(1)?;
            stream.copy(&stream.upload(&[7u8])?, &mut host)?;
            stream.callback(move || _ = sender.send(()))?;
            let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
            assert_eq!(runtime.block_on(host.read_async())?, [7]);
            stream.synchronize()?;
            assert_eq!(receiver.try_recv(), Ok(()));
            Ok(())
        },
        1,
    );
}

#[test]
fn copies_between_devices() {
    sweep(
        |devices| {
            let (near, far) = (devices[0].create_context()?, devices[1].create_context()?);
            let (stream, far_stream) = (near.create_stream()?, far.create_stream()?);
            let mut target = far_stream.zeros(2)?;
            stream.copy_peer(&stream.upload(&[4u16, 2])?, &mut target)?;
            assert_eq!(far_stream.download(&target)?, [4, 2]);
            Ok(())
        },
        2,
    );
}
