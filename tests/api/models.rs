//! Offline models.

use acl_rs::sim::models::StandInModel;
use acl_rs::sys::Function;
use acl_rs::{DataType, ErrorKind, Format, f16};

use crate::kernels::simulated;
use crate::support::fails;

/// `sums[b] = bias + rows[b].sum()`, and `count` is the number of rows.
fn row_sums(rows: i64) -> StandInModel {
    let model =
        StandInModel::new("row_sums").input::<f32>("rows", &[rows, 4]).input::<f16>("bias", &[]);
    model.output::<f32>("sums", &[rows]).output::<i64>("count:1", &[1]).twin(|run| {
        let (rows, bias, mut sums) =
            (run.input::<f32>(0)?, run.input::<f16>(1)?[0].to_f32(), run.output::<f32>(0)?);
        assert!(
            rows.len() == 4 * sums.len()
                && run.batch_size().is_none_or(|batch| batch == sums.len() as u64)
        );
        sums.iter_mut()
            .zip(rows.chunks(4))
            .for_each(|(sum, row)| *sum = bias + row.iter().sum::<f32>());
        run.output::<i64>(1)?[0] = sums.len() as i64;
        Ok(())
    })
}

#[test]
fn a_model_describes_itself() {
    simulated(|context, _| {
        let fixed = context.load_model(&row_sums(2).build())?;
        assert_eq!(
            format!("{:?} {:?}", fixed.inputs(), fixed.outputs()),
            "[rows: f32[2, 4], bias: f16[]] [sums:0: f32[2], count:1: i64[1]]"
        );
        let rows = &fixed.inputs()[0];
        assert_eq!(
            (rows.data_type(), rows.format(), rows.element_count()),
            (Some(DataType::F32), Some(Format::Nd), Some(8))
        );
        assert!(fixed.batch_sizes().is_empty());

        let batched = context.load_model(&row_sums(-1).batch_sizes(&[1, 8, 2]).build())?;
        assert_eq!(
            format!("{:?} {:?}", batched.inputs(), batched.outputs()),
            "[rows: f32[?, 4], bias: f16[]] [sums:0: f32[?], count:1: i64[1]]"
        );
        let (rows, sums) = (&batched.inputs()[0], &batched.outputs()[0]);
        assert_eq!(
            (rows.shape_at(2), sums.shape_at(2), sums.shape_at(3)),
            (Some(&[2, 4][..]), Some(&[2][..]), None)
        );
        assert_eq!(
            (rows.shape().dims(), sums.shape().dims()),
            (Some(&[(1..=8).into(), 4.into()][..]), Some(&[(1..=8).into()][..]))
        );
        assert_eq!(
            (batched.batch_sizes(), rows.element_count(), sums.element_count()),
            (&[1, 8, 2][..], Some(32), Some(8))
        );
        Ok(())
    });
}

#[test]
fn queued_runs_keep_their_own_batch_sizes_and_outlive_the_model() {
    simulated(|context, _| {
        let (model, stream) = (
            context.load_model(&row_sums(-1).batch_sizes(&[1, 4, 2]).build())?,
            context.create_stream()?,
        );
        let (rows, bias) = (stream.upload(&[1.0f32; 16])?, stream.upload(&[f16::ONE])?);
        let mut results = Vec::new();
        for (batch, len) in [(2, 8), (4, 16), (1, 16), (2, 16)] {
            let (mut sums, mut count) = (stream.zeros::<f32>(4)?, stream.zeros::<i64>(1)?);
            stream.execute_batch(
                &model,
                batch,
                &[&rows.slice(..len)?, &bias],
                &mut [&mut sums, &mut count],
            )?;
            results.push((batch, sums, count));
        }
        drop(model);
        for (batch, sums, count) in results {
            assert_eq!(stream.download(&sums)?, [vec![5.0; batch], vec![0.0; 4 - batch]].concat());
            assert_eq!(stream.download(&count)?, [batch as i64]);
        }
        Ok(())
    });
}

/// The simulator reports two unordered runs of one model as a race.
#[test]
fn threads_and_streams_take_turns_on_one_model() {
    simulated(|context, _| {
        let model = context.load_model(&row_sums(1).build())?;
        let worker = |value: f32| {
            let stream = context.create_stream()?;
            let (rows, bias) = (stream.upload(&[value; 4])?, stream.zeros::<f16>(1)?);
            let (mut sums, mut count) = (stream.zeros::<f32>(1)?, stream.zeros::<i64>(1)?);
            (0..50).try_for_each(|_| {
                stream.execute(&model, &[&rows, &bias], &mut [&mut sums, &mut count])
            })?;
            stream.download(&sums).map(|sums| assert_eq!(sums, [4.0 * value]))
        };
        std::thread::scope(|scope| {
            [1.0, 2.0, 3.0]
                .map(|value| scope.spawn(move || worker(value)))
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
fn wrong_buffers_are_refused_by_name() {
    simulated(|context, simulator| {
        let (fixed, stream) = (context.load_model(&row_sums(2).build())?, context.create_stream()?);
        let batched = context.load_model(&row_sums(-1).batch_sizes(&[2, 4]).build())?;
        let (long, bias) = (stream.zeros::<f32>(9)?, stream.zeros::<f16>(1)?);
        let (rows, mut sums, mut count) =
            (long.slice(..8)?, stream.zeros::<f32>(2)?, stream.zeros::<i64>(1)?);
        let outputs: &mut [&mut dyn acl_rs::ModelOutput] = &mut [&mut sums, &mut count];
        for (result, text) in [
            (stream.execute(&fixed, &[&rows], outputs), "but it was given 1"),
            (stream.execute(&fixed, &[&rows, &bias], &mut outputs[..1]), "outputs are [sums:0"),
            (
                stream.execute(&fixed, &[&long, &bias], outputs),
                "input `rows: f32[2, 4]` needs 8 elements, not 9",
            ),
            (
                stream.execute(&fixed, &[&rows.cast::<i32>()?, &bias], outputs),
                "given a buffer of i32",
            ),
            (stream.execute(&fixed, &[&long.slice(1..)?, &bias], outputs), "64-byte boundary"),
            (stream.execute_batch(&fixed, 2, &[&rows, &bias], outputs), "batch sizes are []"),
            (stream.execute(&batched, &[&rows, &bias], outputs), "execute_batch"),
            (stream.execute_batch(&batched, 3, &[&rows, &bias], outputs), "[2, 4], so not 3"),
            (
                stream.execute_batch(&batched, 4, &[&rows, &bias], outputs),
                "needs 16 elements, not 8",
            ),
            (
                stream.execute_batch(&batched, 2, &[&rows, &bias], outputs),
                "output `sums:0: f32[?]` needs 4 elements, not 2",
            ),
        ] {
            let error = fails(result, ErrorKind::InvalidArgument).to_string();
            assert!(error.contains(text), "{error}");
        }
        fails(
            stream.execute(&context.load_model(&row_sums(-1).build())?, &[&rows, &bias], outputs),
            ErrorKind::Unsupported,
        );
        assert_eq!(simulator.calls(Function::aclmdlExecuteAsync), 0);
        Ok(())
    });
}

#[test]
fn a_model_without_a_twin_says_so_and_takes_one_by_name() {
    simulated(|context, simulator| {
        let model =
            context.load_model(&StandInModel::new("constant").output::<u8>("y", &[2]).build())?;
        let stream = context.create_stream()?;
        let mut y = stream.zeros::<u8>(2)?;
        let error = fails(stream.execute(&model, &[], &mut [&mut y]), ErrorKind::Unsupported);
        assert!(error.to_string().contains("model `constant` has no twin"), "{error}");

        simulator.register_model_twin("constant", |run| run.output::<u8>(0).map(|mut y| y.fill(7)));
        stream.execute(&model, &[], &mut [&mut y])?;
        assert_eq!(stream.download(&y)?, [7, 7]);

        simulator.register_model_twin("constant", |run| run.output::<i8>(0).map(drop));
        stream.execute(&model, &[], &mut [&mut y])?;
        assert!(
            fails(stream.download(&y), ErrorKind::DeviceFault)
                .to_string()
                .contains("takes output `y:0` for i8")
        );
        Ok(())
    });
}

#[test]
fn bad_files_are_refused_before_cann_sees_them() {
    simulated(|context, simulator| {
        let (directory, good) = (tempfile::tempdir().unwrap(), row_sums(1).build());
        let (path, too_long) = (directory.path().join("model.om"), [&good[..], b"\n"].concat());
        let files: [(&[u8], _); 6] = [
            (b"", "empty"),
            (b"\x08\x07\x12\x07pytorch", "atc"),
            (b"PK\x03\x04", "zip"),
            (&good[..100], "truncated"),
            (&good[..good.len() - 1], "truncated"),
            (&too_long, "goes on past"),
        ];
        for (bytes, text) in files {
            std::fs::write(&path, bytes).unwrap();
            let error = fails(context.load_model_file(&path), ErrorKind::InvalidFile).to_string();
            assert!(error.contains(text) && error.contains("model.om"), "{error}");
        }
        fails(context.load_model_file(directory.path()), ErrorKind::InvalidFile);
        assert_eq!(simulator.calls(Function::aclmdlLoadFromMem), 0);

        std::fs::write(&path, good).unwrap();
        assert_eq!(context.load_model_file(&path)?.outputs().len(), 2);
        let error = context.load_model(&row_sums(1).soc("Ascend310B4").build()).unwrap_err();
        assert!(error.to_string().contains("compiled for Ascend310B4"), "{error}");
        Ok(())
    });
}

#[test]
fn any_call_of_loading_and_running_can_fail() {
    let workflow: crate::sweep::Workflow = |devices| {
        let context = devices[0].create_context()?;
        let model = context.load_model(&row_sums(-1).batch_sizes(&[1, 2]).build())?;
        let stream = context.create_stream()?;
        let (rows, bias) = (stream.upload(&[1.0f32; 4])?, stream.upload(&[f16::ONE])?);
        let (mut sums, mut count) = (stream.zeros::<f32>(2)?, stream.zeros::<i64>(1)?);
        stream.execute_batch(&model, 1, &[&rows, &bias], &mut [&mut sums, &mut count])?;
        drop(model);
        assert_eq!(stream.download(&sums)?, [5.0, 0.0]);
        Ok(())
    };
    crate::sweep::sweep(workflow, 1);
}
