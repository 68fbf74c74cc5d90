//! What the SDK relies on and only hardware can confirm: the driver and firmware decide these, and
//! their source is not public.

use std::fmt::Debug;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use acl_rs::sys::{self, Install};
use acl_rs::{Backend, Device, ErrorKind, Indices, Stream};

use crate::self_test::Verdict;

type Outcome = Result<(), Verdict>;
pub type Test = fn(&Device) -> Outcome;

pub const ALL: &[(&str, Test)] = &[
    ("the functions that tell releases apart match the install's version", release),
    (
        "a context works without aclrtSetDevice, and outlives the device's other contexts",
        lone_context,
    ),
    ("allocations are 64-byte aligned, and running out of memory is recognised", allocation),
    ("copies and fills are right at any offset", offsets),
    ("a wait holds, even when its event is recorded again meanwhile", waits),
    ("events measure time", timing),
    ("an expired host wait leaves the work running", host_timeout),
    ("an expired wait on the device is a fault, and a new context recovers", fault),
    ("error text does not carry over to a later error", error_text),
    ("running out of streams is recognised", stream_limit),
    ("a graph replays after its capture stream is gone, with its uploads frozen", graph),
    ("device-side branches go both ways", branches),
    ("peer access can be enabled twice, and peer copies arrive", peers),
    ("operators take pooled memory and views, and multiply f32 exactly", operators),
    ("a failed task is reported by the time a timed event after it is", failed_task),
    ("ArgMax stays in range when all is NaN", argmax),
    ("kernels take their arguments as we pack them", kernels),
];

fn same<T: PartialEq + Debug>(got: T, expected: T) -> Outcome {
    if got == expected {
        Ok(())
    } else {
        Err(Verdict::Failed(format!("got {got:?}, expected {expected:?}")))
    }
}

fn kind<T>(result: acl_rs::Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

fn skip(why: &str) -> Outcome {
    Err(Verdict::Skipped(why.to_owned()))
}

/// Stalls `stream` until the result is dropped.
fn stall(stream: &Stream<'_>) -> acl_rs::Result<Sender<()>> {
    let (sender, receiver) = mpsc::channel();
    stream.callback(move || _ = receiver.recv())?;
    Ok(sender)
}

fn release(_: &Device) -> Outcome {
    let backend = Backend::selected()?;
    let version = Install::find()
        .ok()
        .filter(|_| backend == Backend::Cann)
        .and_then(|install| install.version());
    let numbers = |text: &str| {
        let mut parts = text.split('.').map(str::parse::<u32>);
        parts.next()?.ok().zip(parts.next()?.ok())
    };
    let Some(stated) = version.as_deref().and_then(numbers) else {
        return skip("no install states a version");
    };
    let newest_before =
        sys::Release::ALL.iter().rfind(|release| numbers(release.name()) <= Some(stated));
    same(Some(&backend.api()?.release()), newest_before)
}

fn lone_context(device: &Device) -> Outcome {
    let (context, other) = (device.create_context()?, device.create_context()?);
    let stream = context.create_stream()?;
    let buffer = stream.upload(&[1, 2, 3])?;
    other.close()?;
    drop(Device::open(device.ordinal())?);
    same(stream.download(&buffer)?, vec![1, 2, 3])
}

fn allocation(device: &Device) -> Outcome {
    let context = device.create_context()?;
    let stream = context.create_stream()?;
    same(
        (
            stream.zeros::<u8>(1)?.as_raw().addr() % 64,
            context.host_buffer::<u8>(1)?.as_raw().addr() % 64,
        ),
        (0, 0),
    )?;
    same(kind(stream.zeros::<u8>(2 * device.memory_info()?.total)), Some(ErrorKind::OutOfMemory))
}

fn offsets(device: &Device) -> Outcome {
    let context = device.create_context()?;
    let stream = context.create_stream()?;
    let data: Vec<u8> = (0..=255).collect();
    let source = stream.upload(&data)?;
    for (from, to, len) in [(1, 0, 100), (0, 3, 1), (33, 65, 127)] {
        let mut target = stream.filled(256, 7u8)?;
        stream.copy(&source.slice(from..from + len)?, &mut target.slice_mut(to..to + len)?)?;
        stream.fill(&mut target.slice_mut(251..254)?, 9)?;
        let mut expected = vec![7; 256];
        expected[to..to + len].copy_from_slice(&data[from..from + len]);
        expected[251..254].fill(9);
        same(stream.download(&target)?, expected)?;
    }
    Ok(())
}

fn waits(device: &Device) -> Outcome {
    let context = device.create_context()?;
    let (first, second, third) =
        (context.create_stream()?, context.create_stream()?, context.create_stream()?);
    let mut buffer = first.zeros::<u8>(1 << 20)?;
    let stalled = stall(&first)?;
    first.fill(&mut buffer, 1)?;
    let copy = second.duplicate(&buffer)?;
    // Holding these makes the stalled stream give up its earlier events, which the idle one then records.
    let held = (0..40).map(|_| first.record()).collect::<acl_rs::Result<Vec<_>>>()?;
    let reused = (0..40).map(|_| third.record()).collect::<acl_rs::Result<Vec<_>>>()?;
    third.synchronize()?;
    same(kind(second.synchronize_timeout(Duration::from_millis(200))), Some(ErrorKind::Timeout))?;
    drop((stalled, held, reused));
    second.synchronize()?;
    same(second.download(&copy)?.iter().all(|byte| *byte == 1), true)
}

fn timing(device: &Device) -> Outcome {
    let context = device.create_context()?;
    let stream = context.create_stream()?;
    let start = stream.record()?;
    start.synchronize()?;
    std::thread::sleep(Duration::from_millis(50));
    let elapsed = stream.record()?.elapsed_since(&start)?;
    same(elapsed, elapsed.clamp(Duration::from_millis(40), Duration::from_secs(30)))
}

fn host_timeout(device: &Device) -> Outcome {
    let context = device.create_context()?;
    let stream = context.create_stream()?;
    let stalled = stall(&stream)?;
    let buffer = stream.upload(&[5])?;
    same(
        kind(stream.record()?.synchronize_timeout(Duration::from_millis(50))),
        Some(ErrorKind::Timeout),
    )?;
    same(kind(stream.synchronize_timeout(Duration::from_millis(50))), Some(ErrorKind::Timeout))?;
    drop(stalled);
    stream.synchronize()?;
    same(stream.download(&buffer)?, vec![5])
}

fn fault(device: &Device) -> Outcome {
    let context = device.create_context()?;
    let (late, waiting) = (context.create_stream()?, context.create_stream()?);
    let stalled = stall(&late)?;
    waiting.wait_timeout(&late.record()?, Duration::from_secs(1))?;
    let after = waiting.record()?;
    while !after.is_complete()? {
        std::thread::sleep(Duration::from_millis(10));
    }
    drop(stalled);
    same(kind(after.synchronize()), Some(ErrorKind::DeviceFault))?;
    drop((after, late, waiting));
    // A leak would be reported instead, if a synchronize never succeeded again.
    same(context.close().map_err(|error| error.to_string().contains("leaked")), Err(false))?;
    lone_context(device)
}

fn error_text(_: &Device) -> Outcome {
    let text = |ordinal| Device::open(ordinal).err().map(|error| (error.kind(), error.to_string()));
    same(text(4321).map(|(kind, _)| kind), Some(ErrorKind::NoDevice))?;
    same(text(5678).map(|(_, text)| text.contains("4321")), Some(false))
}

fn stream_limit(device: &Device) -> Outcome {
    let context = device.create_context()?;
    let streams: acl_rs::Result<Vec<_>> = (0..4096).map(|_| context.create_stream()).collect();
    match kind(streams) {
        None => skip("the device has over 4,096 streams"),
        kind => same(kind, Some(ErrorKind::Exhausted)),
    }
}

fn graph(device: &Device) -> Outcome {
    let context = device.create_context()?;
    let stream = context.create_stream()?;
    let (graph, mut output) =
        stream.capture(|recording| recording.duplicate(&recording.upload(&[1, 2])?))?;
    same(stream.download(&output)?, vec![0, 0])?;
    for _ in 0..2 {
        stream.copy(&[8, 8], &mut output)?;
        stream.replay(&graph)?;
        same(stream.download(&output)?, vec![1, 2])?;
    }
    Ok(())
}

fn branches(device: &Device) -> Outcome {
    let context = device.create_context()?;
    let stream = context.create_stream()?;
    for (condition, expected) in [(0, 2), (1, 1), (9, 1)] {
        let (flag, mut output) = (stream.upload(&[condition])?, stream.zeros::<u8>(1)?);
        stream.run_program(|program| {
            program.branch(&flag, |set| program.fill(&mut output, if set { 1 } else { 2 }))
        })?;
        same(stream.download(&output)?, vec![expected])?;
    }
    Ok(())
}

fn peers(device: &Device) -> Outcome {
    let Some(other) = (0..Device::count()?).find(|ordinal| *ordinal != device.ordinal()) else {
        return skip("there is one device");
    };
    let peer = Device::open(other)?;
    if device.can_access_peer(&peer)? {
        for (from, to) in [(device, &peer), (device, &peer), (&peer, device)] {
            from.enable_peer_access(to)?;
        }
    }
    let (here, there) = (device.create_context()?, peer.create_context()?);
    let (stream, far_stream) = (here.create_stream()?, there.create_stream()?);
    let mut target = far_stream.zeros(3)?;
    stream.copy_peer(&stream.upload(&[1, 2, 3])?, &mut target)?;
    same(far_stream.download(&target)?, vec![1, 2, 3])
}

fn operators(device: &Device) -> Outcome {
    let context = device.create_context()?;
    let stream = context.create_stream()?;
    // It needs more digits than the chip's reduced formats have.
    let fine = 1.0 + 1.0 / 65536.0f32;
    let matrix = stream.tensor(&[2, 2], &[fine, 2.0, 3.0, 4.0])?;
    same(
        stream.to_vec(&stream.add(matrix.slice(1, 1..)?, matrix.slice(1, ..1)?)?)?,
        vec![2.0 + fine, 7.0],
    )?;
    let identity = stream.tensor(&[2, 2], &[1.0, 0.0, 0.0, 1.0])?;
    same(
        stream.to_vec(&stream.matmul(matrix.transpose(0, 1)?, &identity)?)?,
        vec![fine, 3.0, 2.0, 4.0],
    )
}

/// Events hide faults, so the SDK counts on CANN's failure callback having run by then.
fn failed_task(device: &Device) -> Outcome {
    let simulated = Backend::selected()?.api()?.has(sys::Function::ascendSimBlockAcquire);
    if simulated && std::env::var_os("ASCEND_SIM_SANITIZER").is_none() {
        return skip(
            "the sanitizer would report the bad read that this takes; set ASCEND_SIM_SANITIZER=0",
        );
    }
    let context = device.create_context()?;
    let stream = context.create_stream()?;
    // SAFETY: the index is far out of range, but it is only read through, and the result never is.
    let wild = unsafe { Indices::new_unchecked(stream.tensor(&[1], &[1 << 30])?, 1) };
    let _rows = stream.embedding(&stream.zero_tensor::<f32>(&[1, 1024])?, &wild)?;
    let through_event = kind(stream.record()?.synchronize());
    match kind(stream.synchronize()) {
        None => skip("a read far out of range did not fault"),
        through_stream => same(through_event, through_stream),
    }
}

fn argmax(device: &Device) -> Outcome {
    let context = device.create_context()?;
    let stream = context.create_stream()?;
    let found = stream.argmax(&stream.tensor(&[1, 100], &[f32::NAN; 100])?, 1)?;
    let position = stream.to_vec(found.view())?[0];
    same(position, position.clamp(0, 99))
}

fn kernels(_: &Device) -> Outcome {
    skip("it takes a compiled kernel: run the `pipeline` example with --kernel")
}
