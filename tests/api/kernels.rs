//! Launches, and the twins that they run.

use std::mem;
use std::sync::Arc;

use acl_rs::hardware::OverflowMode;
use acl_rs::sim::twin::{Fault, Launch, Ptr, StandInKernel, StandInObject};
use acl_rs::sim::{self, Kind, Lease};
use acl_rs::sys::Function;
use acl_rs::{Context, CoreType, Device, ErrorKind, Global, Kernel, Module, Pod, Result, f16};

use crate::support::{fails, has};

type Outcome = std::result::Result<(), Fault>;

const _: fn() = || {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Module<'_>, Kernel<'_>, Global<'_, u8>)>();
};

pub fn saxpy(launch: &Launch, x: Ptr<f32>, y: Ptr<f32>, alpha: f32, n: u32) -> Outcome {
    let (x, mut y) = (launch.read(x, n)?, launch.update(y, n)?);
    y.iter_mut().zip(x.iter()).for_each(|(y, x)| *y += alpha * x);
    Ok(())
}

pub fn object(kernel: StandInKernel) -> Vec<u8> {
    StandInObject::new().kernel(kernel).build()
}

fn load<'c>(context: &'c Context<'_>, kernel: StandInKernel) -> Result<Kernel<'c>> {
    context.load_module(&object(kernel))?.kernel("k")
}

pub fn k() -> StandInKernel {
    StandInKernel::new("k")
}

/// Stand-ins only run on the simulator.
#[track_caller]
pub fn simulated(body: impl FnOnce(&Context<'_>, &sim::Simulator) -> Result<()>) {
    sim::test_with(Lease::builder(), |devices, simulator| {
        body(&devices[0].create_context()?, simulator)
    });
}

pub fn is_310p() -> bool {
    acl_rs::platform::soc_name().unwrap().starts_with("Ascend310P")
}

#[test]
fn a_launch_is_ordered_with_other_streams_by_its_arguments() {
    simulated(|context, _| {
        let (kernel, one, two) =
            (load(context, k().twin(saxpy))?, context.create_stream()?, context.create_stream()?);
        let (mut x, mut y) = (one.upload(&[1.0f32, 2.0, 3.0])?, one.zeros::<f32>(3)?);
        // SAFETY: the twin's signature, on three elements.
        unsafe { two.launch(&kernel, 1, (&x, &mut y, 2.0f32, 3u32)) }?;
        one.fill(&mut x, 100.0)?;
        // SAFETY: as above.
        unsafe { one.launch(&kernel, 1, (&x, &mut y, 1.0f32, 3u32)) }?;
        assert_eq!(two.download(&y)?, [102.0, 104.0, 106.0]);
        Ok(())
    });
}

#[test]
fn views_shared_buffers_and_empty_buffers_are_arguments() {
    simulated(|context, _| {
        let (kernel, stream) = (load(context, k().twin(saxpy))?, context.create_stream()?);
        let (x, mut y) =
            (Arc::new(stream.upload(&[1.0f32, 2.0])?), stream.upload(&[1.0f32, 1.0, 5.0, 5.0])?);
        let (mut front, back) = y.split_at_mut(2)?;
        // SAFETY: the twin's signature, within each view.
        unsafe {
            stream.launch(&kernel, 1, (&x, &mut front, 1.0f32, 2u32))?;
            stream.launch(&kernel, 1, (front.view(), back, 10.0f32, 2u32))?;
            stream.launch(
                &kernel,
                1,
                (&stream.zeros::<f32>(0)?, &mut stream.zeros::<f32>(0)?, 1.0f32, 0u32),
            )?;
        }
        assert_eq!(stream.download(&y)?, [2.0, 3.0, 25.0, 35.0]);
        Ok(())
    });
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Tiling {
    rows: u32,
    strides: [u16; 100],
}
// SAFETY: integers with no padding.
unsafe impl acl_rs::bytemuck::Zeroable for Tiling {}
// SAFETY: as above.
unsafe impl Pod for Tiling {}

/// The offsets are those of the C struct that CANN's launch stubs declare.
#[test]
fn arguments_are_packed_as_canns_stubs_pack_them() {
    const TILING: Tiling = Tiling { rows: 9, strides: [3; 100] };
    let twin = |launch: &Launch, a: u8, b: u16, c: u32, d: u64, tiling: Tiling, e: f16| {
        assert_eq!(
            (a, b, c, d, tiling, e, launch.blocks()),
            (1, 2, 3, 4, TILING, f16::ONE, 65_535)
        );
        let block = launch.arguments();
        assert_eq!(block[..28], [1u32, 2, 3, 0, 4, 0, 9].map(u32::to_le_bytes).concat());
        assert_eq!(block[228..232], [0x00, 0x3C, 0, 0]);
        assert_eq!(block.len(), 240);
        launch.write(Ptr::<u64>::new(acl_rs::bytemuck::pod_read_unaligned(&block[232..])), 1)?[0] =
            0;
        Ok(())
    };
    simulated(|context, _| {
        let stream = context.create_stream()?;
        // A mix kernel takes the synchronisation address first, which the simulator checks.
        for core in [CoreType::Vector, CoreType::Cube, CoreType::Mix]
            .into_iter()
            .filter(|&core| core != CoreType::Mix || !is_310p())
        {
            for kernel in
                [k().core(core).twin(twin), k().core(core).twin(twin).without_parameter_records()]
            {
                // SAFETY: the twin's signature.
                unsafe {
                    stream.launch(
                        &load(context, kernel)?,
                        65_535,
                        (1u8, 2u16, 3u32, 4u64, TILING, f16::ONE),
                    )
                }?;
            }
        }
        stream.synchronize()
    });
}

#[test]
fn recorded_offsets_win_over_the_packing_rule() {
    let record = |ordinal: u32, offset: u32| -> [u8; 36] {
        acl_rs::bytemuck::cast([0, ordinal, offset, 4, 0, 0, 0, 0, 0])
    };
    let twin = |launch: &Launch, first: u32, second: u32| {
        assert_eq!((first, second, launch.arguments()[1000], launch.arguments()[8]), (7, 8, 7, 8));
        Ok(())
    };
    let kernel = k()
        .twin(twin)
        .without_parameter_records()
        .record(17, record(1, 8))
        .record(17, record(0, 1000));
    let kernel = kernel.record::<12>(16, acl_rs::bytemuck::cast([2u32, 1004, 0]));
    simulated(|context, _| {
        let stream = context.create_stream()?;
        // SAFETY: the twin's signature.
        unsafe { stream.launch(&load(context, kernel)?, 1, (7u32, 8u32)) }?;
        stream.synchronize()
    });
}

#[test]
fn a_kernel_without_parameters_launches() {
    simulated(|context, _| {
        let (kernel, stream) = (
            load(context, k().twin(|_: &Launch| Err(Fault::new("it ran"))))?,
            context.create_stream()?,
        );
        // SAFETY: the twin's signature.
        unsafe { stream.launch(&kernel, 1, ()) }?;
        assert!(fails(stream.synchronize(), ErrorKind::DeviceFault).to_string().contains("it ran"));
        Ok(())
    });
}

#[test]
fn wrong_launches_are_refused_and_queue_nothing() {
    sim::test_with(Lease::builder(), |devices, _| {
        let (context, other) = (devices[0].create_context()?, devices[0].create_context()?);
        let (kernel, stream) = (load(&context, k().twin(saxpy))?, context.create_stream()?);
        let (x, mut y) = (stream.upload(&[1.0f32])?, stream.zeros::<f32>(1)?);
        let refused = |result: Result<()>, text: &str| {
            let error = fails(result, ErrorKind::InvalidArgument).to_string();
            assert!(error.contains("kernel `k`") && error.contains(text), "{error}");
        };
        // SAFETY: none of these runs.
        unsafe {
            refused(stream.launch(&kernel, 0, (&x, &mut y, 1.0f32, 1u32)), "blocks, not 0");
            refused(
                stream.launch(&kernel, 65_536, (&x, &mut y, 1.0f32, 1u32)),
                "blocks, not 65536",
            );
            refused(stream.launch(&kernel, 1, (&x, &mut y, 1.0f32)), "takes 4 arguments, not 3");
            refused(
                stream.launch(&kernel, 1, (&x, &mut y, 1.0, 1u32)),
                "argument 2 must have 4 bytes, not 8",
            );
            refused(stream.launch(&load(&context, k())?, 1, ([0u64; 8193],)), "past the limit");
            fails(
                stream.launch(&load(&other, k().twin(saxpy))?, 1, (&x, &mut y, 1.0f32, 1u32)),
                ErrorKind::WrongContext,
            );
            let foreign = other.create_stream()?.zeros::<f32>(1)?;
            fails(
                stream.launch(&kernel, 1, (&foreign, &mut y, 1.0f32, 1u32)),
                ErrorKind::WrongContext,
            );
        }
        assert_eq!(stream.download(&y)?, [0.0]);
        Ok(())
    });
}

#[test]
fn a_module_stays_loaded_until_its_launches_have_run() {
    for forget in [false, true] {
        simulated(|context, simulator| {
            let (kernel, stream) = (load(context, k().twin(saxpy))?, context.create_stream()?);
            let (x, mut y) = (stream.upload(&[1.0f32])?, stream.zeros::<f32>(1)?);
            for alpha in 1..=100u8 {
                // SAFETY: the twin's signature, on one element.
                unsafe { stream.launch(&kernel, 1, (&x, &mut y, f32::from(alpha), 1u32)) }?;
            }
            if forget {
                mem::forget(kernel)
            } else {
                drop(kernel)
            }
            assert_eq!(simulator.calls(Function::aclrtBinaryUnLoad), 0);
            assert_eq!(stream.download(&y)?, [5050.0]);
            context.synchronize()?;
            assert_eq!(simulator.calls(Function::aclrtBinaryUnLoad), u64::from(!forget));
            Ok(())
        });
    }
}

#[test]
fn a_launch_is_one_call_and_one_context_query() {
    simulated(|context, simulator| {
        let (kernel, stream) = (load(context, k().twin(saxpy))?, context.create_stream()?);
        let (x, mut y) = (stream.upload(&[1.0f32])?, stream.zeros::<f32>(1)?);
        simulator.reset_calls();
        // SAFETY: the twin's signature, on one element.
        unsafe { stream.launch(&kernel, 1, (&x, &mut y, 1.0f32, 1u32)) }?;
        if has(Function::aclrtLaunchKernelWithHostArgs) {
            assert_eq!(simulator.calls(Function::aclrtLaunchKernelWithHostArgs), 1);
            assert_eq!(simulator.call_counts().into_iter().map(|(_, count)| count).sum::<u64>(), 2);
        } else {
            assert_eq!(simulator.calls(Function::aclrtLaunchKernel), 1);
        }
        Ok(())
    });
}

#[test]
fn an_overrun_faults_at_the_next_wait_and_names_the_kernel() {
    for (core, code) in [(CoreType::Vector, 507_035), (CoreType::Cube, 507_015)] {
        let lease = Lease::new(1).unwrap();
        let run = || {
            let device = Device::open(lease.ordinals()[0].cast_unsigned())?;
            let context = device.create_context()?;
            let (kernel, stream) =
                (load(&context, k().core(core).twin(saxpy))?, context.create_stream()?);
            let (x, mut y) = (stream.zeros::<f32>(11)?, stream.zeros::<f32>(10)?);
            // SAFETY: the twin cannot really write out of bounds.
            unsafe { stream.launch(&kernel, 1, (&x, &mut y, 1.0f32, 11u32)) }.unwrap();
            stream.download(&y)
        };
        let error = fails(run(), ErrorKind::DeviceFault);
        assert_eq!(error.code(), Some(code));
        let [finding] = &lease.findings()[..] else { panic!("{:?}", lease.findings()) };
        assert_eq!(finding.kind, Kind::Overrun);
        for text in [error.to_string(), finding.to_string()] {
            assert!(
                text.contains(" k (task")
                    && text.contains("40-byte")
                    && text.contains("4 bytes past"),
                "{text}"
            );
        }
    }
}

#[test]
fn a_twin_that_panics_or_aliases_is_a_fault() {
    let panics = k().twin(|_: &Launch, _: Ptr<u8>| -> Outcome { panic!("tile 3 is wrong") });
    let aliases = k().twin(|launch: &Launch, data: Ptr<u8>| {
        launch.read(data, 4).and_then(|_first| launch.write(data.offset(3), 1).map(drop))
    });
    let misaligns = k().twin(|launch: &Launch, data: Ptr<u8>| {
        launch.read(data.offset(1).cast::<u32>(), 1).map(drop)
    });
    for (kernel, text) in
        [(panics, "tile 3 is wrong"), (aliases, "two slices"), (misaligns, "not aligned for u32")]
    {
        simulated(|context, _| {
            let stream = context.create_stream()?;
            // SAFETY: the twin's signature.
            unsafe { stream.launch(&load(context, kernel)?, 1, (&mut stream.zeros::<u8>(8)?,)) }?;
            let error = fails(stream.synchronize(), ErrorKind::DeviceFault).to_string();
            assert!(error.contains(text), "{error}");
            Ok(())
        });
    }
}

#[test]
fn a_twin_overflows_f16_as_its_stream_does() {
    let twin = |launch: &Launch, out: Ptr<f16>| {
        launch
            .write(out, 3)
            .map(|mut out| out.copy_from_slice(&[1e6, -1e6, 0.5].map(|value| launch.to_f16(value))))
    };
    simulated(|context, _| {
        let stream = context.create_stream()?;
        let mut out = stream.zeros::<f16>(3)?;
        // SAFETY: the twin's signature.
        unsafe { stream.launch(&load(context, k().twin(twin))?, 1, (&mut out,)) }?;
        let top = if stream.overflow_mode()? == OverflowMode::Saturate {
            f16::MAX
        } else {
            f16::INFINITY
        };
        assert_eq!(stream.download(&out)?, [top, -top, f16::from_f32(0.5)]);
        Ok(())
    });
}

#[test]
fn a_graph_keeps_its_kernel_and_its_arguments() {
    simulated(|context, _| {
        if !has(Function::aclmdlRICaptureBegin) {
            return Ok(());
        }
        let (kernel, stream) = (load(context, k().twin(saxpy))?, context.create_stream()?);
        let (x, mut y) = (stream.upload(&[1.0f32])?, stream.zeros::<f32>(1)?);
        // SAFETY: the twin's signature, on one element.
        let (graph, ()) = stream
            .capture(|stream| unsafe { stream.launch(&kernel, 1, (&x, &mut y, 2.0f32, 1u32)) })?;
        drop((kernel, x));
        context.synchronize()?;
        (0..3).try_for_each(|_| stream.replay(&graph))?;
        assert_eq!(stream.download(&y)?, [6.0]);
        Ok(())
    });
}

#[test]
fn a_compiled_object_runs_the_twin_of_its_own_test_or_none() {
    let compiled = object(k());
    std::thread::scope(|scope| {
        for answer in 0..4u32 {
            let compiled = &compiled;
            scope.spawn(move || {
                simulated(|context, simulator| {
                    let (kernel, stream) =
                        (context.load_module(compiled)?.kernel("k")?, context.create_stream()?);
                    let mut out = stream.zeros::<u32>(1)?;
                    // SAFETY: the twin's signature.
                    let error = fails(
                        unsafe { stream.launch(&kernel, 1, (&mut out,)) },
                        ErrorKind::Unsupported,
                    );
                    assert!(error.to_string().contains("kernel `k` has no twin"), "{error}");

                    simulator.register_twin("k", move |launch: &Launch, out: Ptr<u32>| {
                        launch.write(out, 1).map(|mut out| out[0] = answer)
                    });
                    // SAFETY: as above.
                    unsafe { stream.launch(&kernel, 1, (&mut out,)) }?;
                    assert_eq!(stream.download(&out)?, [answer]);
                    Ok(())
                });
            });
        }
    });
}
