//! Branches and loops on the device.

use std::panic::{self, AssertUnwindSafe};

use acl_rs::sim::twin::{Launch, Ptr, StandInKernel, StandInObject};
use acl_rs::sim::{self, Kind, Lease, Simulator};
use acl_rs::sys::Function;
use acl_rs::{Context, Error, ErrorKind, Kernel, Result, Stream};

use crate::support::{fails, has};
use crate::sweep::sweep;

fn programs_work() -> bool {
    has(Function::aclmdlRIBuildBegin) || has(Function::rtLabelSwitch)
}

/// Runs `body` where programs work, and expects "unsupported" elsewhere.
fn test(body: impl for<'c> FnOnce(&'c Context<'_>, &Stream<'c>, &Simulator) -> Result<()>) {
    sim::test_with(Lease::builder(), |devices, simulator| {
        let context = devices[0].create_context()?;
        let stream = context.create_stream()?;
        if programs_work() {
            return body(&context, &stream, simulator);
        }
        fails(stream.run_program(|_| Ok(())), ErrorKind::Unsupported);
        Ok(())
    });
}

/// A kernel that adds a number to a word, wrapping.
fn adder<'c>(context: &'c Context<'_>) -> Result<Kernel<'c>> {
    let add = StandInKernel::new("add").twin(|launch: &Launch, word: Ptr<u32>, amount: i32| {
        let mut word = launch.update(word, 1u32)?;
        word[0] = word[0].wrapping_add_signed(amount);
        Ok(())
    });
    context.load_module(&StandInObject::new().kernel(add).build())?.kernel("add")
}

fn some_error() -> Error {
    acl_rs::Priority::new(99).unwrap_err()
}

#[test]
fn a_selection_runs_one_arm_and_then_what_follows() {
    test(|_, stream, _| {
        for (index, taken) in [(0, 0), (1, 1), (2, 2), (3, 2), (u32::MAX, 2)] {
            let (index, mut marks) = (stream.upload(&[index])?, stream.zeros::<u8>(4)?);
            stream.run_program(|program| {
                program
                    .select(&index, 3, |arm| program.fill(&mut marks.slice_mut(arm..=arm)?, 1))?;
                program.fill(&mut marks.slice_mut(3..)?, 1)
            })?;
            assert_eq!(
                stream.download(&marks)?,
                [0, 1, 2, 3].map(|mark| u8::from(mark == taken || mark == 3))
            );
        }
        Ok(())
    });
}

#[test]
fn nested_loops_and_branches_run_as_often_as_the_data_says() {
    test(|context, stream, _| {
        let add = adder(context)?;
        for rounds in [0, 1, 40] {
            let mut outer = stream.upload(&[rounds])?;
            let (mut total, mut lasts) = (stream.zeros::<u32>(1)?, stream.zeros::<u32>(1)?);
            stream.run_program(|program| {
                // SAFETY: the kernel updates one word.
                let add = |word: &mut acl_rs::DeviceBuffer<'_, u32>, amount: i32| unsafe {
                    program.launch(&add, 1, (word, amount))
                };
                program.repeat_while(&mut outer, |outer| {
                    program.repeat_while(&mut program.duplicate(&*outer)?, |inner| {
                        add(&mut total, 1).and(add(inner, -1))
                    })?;
                    add(outer, -1)?;
                    program.branch(&*outer, |more| if more { Ok(()) } else { add(&mut lasts, 1) })
                })
            })?;
            assert_eq!(stream.download(&total)?, [rounds * (rounds + 1) / 2]);
            assert_eq!(stream.download(&lasts)?, [rounds.min(1)]);
        }
        Ok(())
    });
}

#[test]
fn a_program_is_ordered_with_other_streams_on_both_sides() {
    test(|context, stream, _| {
        let (before, after) = (context.create_stream()?, context.create_stream()?);
        let (flag, mut source) = (before.upload(&[5u32])?, before.upload(&[1, 2, 3])?);
        let copy = stream.run_program(|program| {
            let mut copy = program.zeros::<i32>(3)?;
            program.when(&flag, || program.copy(&source, &mut copy))?;
            Ok(copy)
        })?;
        after.zero(&mut source)?;
        assert_eq!((after.download(&source)?, after.download(&copy)?), (vec![0; 3], vec![1, 2, 3]));
        Ok(())
    });
}

#[test]
fn a_buffer_made_on_a_path_not_taken_shows_no_old_data() {
    test(|_, stream, _| {
        let flag = stream.zeros::<u32>(1)?;
        drop(stream.filled(64, 0xABu8)?);
        let mut escaped = None;
        stream.run_program(|program| {
            program.when(&flag, || program.filled(64, 7u8).map(|buffer| escaped = Some(buffer)))
        })?;
        assert_eq!(stream.download(&escaped.unwrap())?, [0; 64]);
        Ok(())
    });
}

#[test]
fn a_built_program_decides_again_at_each_replay_and_keeps_its_buffers() {
    test(|_, stream, _| {
        let (mut flag, mut result) = (stream.zeros::<u32>(1)?, stream.zeros::<i32>(1)?);
        let (no, yes) = (stream.upload(&[-1])?, stream.upload(&[1])?);
        let built = stream.build_program(|program| {
            program.branch(&flag, |set| program.copy(if set { &yes } else { &no }, &mut result))
        });
        if !has(Function::aclmdlRIBuildBegin) {
            fails(built, ErrorKind::Unsupported);
            return Ok(());
        }
        let (graph, ()) = built?;
        drop((no, yes));
        let _recycled = [stream.filled(1, 99)?, stream.filled(1, 99)?];
        for (value, expected) in [(0, -1), (9, 1), (0, -1)] {
            stream.fill(&mut flag, value)?;
            stream.replay(&graph)?;
            assert_eq!(stream.download(&result)?, [expected]);
        }
        stream.replay(&graph)?;
        drop(graph);
        Ok(())
    });
}

#[test]
fn an_endless_loop_is_reported_and_fails_the_work() {
    test(|_, stream, simulator| {
        let mut flag = stream.upload(&[1u32])?;
        let queued = stream.run_program(|program| program.repeat_while(&mut flag, |_| Ok(())));
        fails(queued.and_then(|()| stream.download(&flag)), ErrorKind::DeviceFault);
        let [finding] = &simulator.take_findings()[..] else { panic!("expected one finding") };
        assert!(finding.kind == Kind::Deadlock && finding.message.contains("endless"), "{finding}");
        Ok(())
    });
}

#[test]
fn a_program_whose_recording_fails_runs_nothing_and_leaks_nothing() {
    test(|context, stream, _| {
        let (mut flag, mut data) = (stream.upload(&[1u32])?, stream.zeros::<u32>(2)?);
        let foreign_device = acl_rs::Device::open(context.ordinal())?;
        let foreign_context = foreign_device.create_context()?;
        let foreign = foreign_context.create_stream()?.zeros::<u32>(1)?;

        fails(
            stream.run_program(|program| program.when(&data, || Ok(()))),
            ErrorKind::InvalidArgument,
        );
        fails(
            stream.run_program(|program| program.select(&flag, 0, |_| Ok(()))),
            ErrorKind::InvalidArgument,
        );
        fails(
            stream.run_program(|program| program.when(&foreign, || Ok(()))),
            ErrorKind::WrongContext,
        );
        fails(stream.run_program(|program| program.download(&data)), ErrorKind::Refused);
        fails(stream.run_program(|program| program.run_program(|_| Ok(()))), ErrorKind::Refused);
        let swapped = stream.run_program(|program| {
            program.repeat_while(&mut flag, |flag| stream.zeros(1).map(|zero| *flag = zero))
        });
        fails(swapped, ErrorKind::InvalidArgument);
        let ignored = stream.run_program(|program| {
            program.fill(&mut data, 1)?;
            drop(program.when(&flag, || Err(some_error())));
            Ok(())
        });
        fails(ignored, ErrorKind::InvalidArgument);
        let panicked = panic::catch_unwind(AssertUnwindSafe(|| {
            stream.run_program(|program| {
                program
                    .fill(&mut data, 1)
                    .and_then(|()| program.when(&flag, || panic!("in a body")))
            })
        }));
        assert!(panicked.is_err());
        assert_eq!(stream.download(&data)?, [0, 0]);
        Ok(())
    });
}

#[test]
fn any_call_of_a_program_may_fail() {
    if !programs_work() {
        return;
    }
    sweep(
        |devices| {
            let context = devices[0].create_context()?;
            let stream = context.create_stream()?;
            let (mut flag, mut result) = (stream.upload(&[1u32])?, stream.zeros::<u8>(1)?);
            stream.run_program(|program| {
                program.repeat_while(&mut flag, |flag| {
                    program.branch(&*flag, |set| program.fill(&mut result, 4 + u8::from(set)))?;
                    program.zero(flag)
                })
            })?;
            assert_eq!(stream.download(&result)?, [5]);
            Ok(())
        },
        1,
    );
}
