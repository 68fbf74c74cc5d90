//! What operators promise beside their values.

use acl_rs::ErrorKind::{InvalidArgument, OutOfMemory, Unsupported, WrongContext};
use acl_rs::sim::{self, Fault, Lease};
use acl_rs::sys::{ACLNN_ERR_INNER, Function};
use acl_rs::{Bool, Convolution, Operator, Pooling, Precision, Result, Scalar, Stream, bf16, f16};

use super::{is_310p, on_stream};
use crate::support::{fails, has};

#[track_caller]
fn assert_invalid<T>(result: Result<T>, parts: &[&str]) {
    let text = fails(result, InvalidArgument).to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

/// Leaves bytes in the pool that an output of `len` floats would show if it were left unwritten.
fn dirty_pool(stream: &Stream<'_>, len: usize) -> Result<()> {
    stream.filled(len, 99.0f32).map(drop)
}

#[test]
fn errors_name_the_operands() {
    on_stream(|stream| {
        let zeros = |shape: &[usize]| stream.zero_tensor::<f32>(shape).unwrap();
        let (a, b, image) = (zeros(&[2, 3]), zeros(&[4]), zeros(&[1, 2, 4, 4]));
        let both = ["f32[2, 3]", "f32[4]"];
        assert_invalid(stream.add(&a, &b), &["add(a: f32[2, 3], b: f32[4]): ", "do not broadcast"]);
        assert_invalid(stream.matmul(&a, &b), &both);
        assert_invalid(stream.mm(&a, &b), &both);
        assert_invalid(stream.addmm(&b, &a, a.transpose(0, 1)?), &both);
        assert_invalid(stream.relu_into(&a, &mut zeros(&[4])), &both);
        assert_invalid(stream.assign(&a, &mut zeros(&[4])), &both);
        assert_invalid(stream.add_assign(&a, &mut zeros(&[1, 3])), &["f32[2, 3]", "f32[1, 3]"]);
        assert_invalid(stream.cat(&[a.view(), b.view()], 0), &both);
        assert_invalid(stream.cat::<f32>(&[], 0), &["no parts"]);
        assert_invalid(stream.rms_norm(&a, &b, 1e-5), &both);
        assert_invalid(stream.layer_norm(&a, &[3], None, Some(b.view()), 1e-5), &both);
        assert_invalid(stream.batch_norm(&a, &b, &b, None, None, 1e-5), &both);
        assert_invalid(stream.softmax(&a, 2), &["no axis 2"]);
        assert_invalid(stream.sum(&a, &[1, -1]), &["twice"]);

        let convolve = |weight: &[usize], settings| {
            stream.convolution::<_, 2>(&image, zeros(weight), None, settings)
        };
        let plain = Convolution::default();
        assert_invalid(convolve(&[1, 3, 1, 1], plain), &["f32[1, 2, 4, 4]", "f32[1, 3, 1, 1]"]);
        assert_invalid(convolve(&[1, 2, 5, 5], plain), &["does not fit"]);
        assert_invalid(convolve(&[1, 2, 1, 1], Convolution { groups: 0, ..plain }), &["0 groups"]);
        assert_invalid(
            convolve(&[1, 2, 1, 1], Convolution { stride: [0, 1], ..plain }),
            &["positive"],
        );
        assert_invalid(
            convolve(&[1, 2, 1, 1], Convolution { padding: [usize::MAX; 2], ..plain }),
            &["2^31"],
        );
        assert_invalid(
            stream.max_pool2d(&image, Pooling { padding: [2, 2], ..Pooling::new([2, 2]) }),
            &["half"],
        );

        // CANN refuses these types, and the context lives on.
        assert_invalid(stream.relu(stream.zero_tensor::<u64>(&[2])?), &["u64[2]"]);
        let halves = stream.zero_tensor::<bf16>(&[2])?;
        match stream.mul(&halves, halves.select(0, 0)?) {
            product if is_310p() => assert_invalid(product, &["a: bf16[2], b: bf16[]"]),
            product => drop(product?),
        }
        stream.synchronize()
    });
}

#[test]
fn empty_inputs_leave_no_output_unwritten() {
    on_stream(|stream| {
        let (wide, tall) =
            (stream.zero_tensor::<f32>(&[2, 0])?, stream.zero_tensor::<f32>(&[0, 1])?);
        let bias = stream.tensor(&[1], &[5.0f32])?;
        dirty_pool(stream, 2)?;
        assert_eq!(stream.to_vec(stream.matmul(&wide, &tall)?)?, [0.0; 2]);
        dirty_pool(stream, 2)?;
        assert_eq!(stream.to_vec(stream.addmm(&bias, &wide, &tall)?)?, [5.0; 2]);
        dirty_pool(stream, 2)?;
        assert_eq!(stream.to_vec(stream.sum(&wide, &[1])?)?, [0.0; 2]);
        dirty_pool(stream, 2)?;
        assert!(stream.to_vec(stream.mean(&wide, &[1])?)?.iter().all(|mean| mean.is_nan()));
        assert_eq!(stream.to_vec(stream.cat(&[tall.view(), bias.unsqueeze(0)?], 0)?)?, [5.0]);

        assert_invalid(stream.argmax(&wide, 1), &["empty axis"]);
        let flat = stream.zero_tensor::<f32>(&[1, 1, 0, 2])?;
        assert_invalid(stream.adaptive_avg_pool2d(&flat, [1, 1]), &["must not be 0"]);
        let padded = Convolution { padding: [1, 1], ..Default::default() };
        assert_invalid(stream.convolution(&flat, bias.reshape(&[1; 4])?, None, padded), &["empty"]);
        Ok(())
    });
}

#[test]
fn empty_outputs_make_no_call() {
    sim::test_with(Lease::builder(), |devices, simulator| {
        let context = devices[0].create_context()?;
        let stream = context.create_stream()?;
        let row = stream.zero_tensor::<f32>(&[3])?;
        simulator.reset_calls();
        let mut none = stream.zero_tensor::<f32>(&[0, 3])?;
        assert_eq!(stream.add(&none, &row)?.shape(), [0, 3]);
        assert_eq!(stream.matmul(&none, &row)?.shape(), [0]);
        assert_eq!(stream.argmax(&none, 1)?.shape(), [0]);
        assert_eq!(stream.embedding(&none, &stream.indices(&[0], &[], 0)?)?.shape(), [0, 3]);
        stream.assign(&row, &mut none)?;
        stream.fill_tensor(&mut none, 1.0)?;
        assert!(stream.to_vec(stream.softmax(row.slice(0, 3..)?, 0)?)?.is_empty());
        assert_eq!(simulator.call_counts(), []);
        Ok(())
    });
}

#[test]
fn operators_that_need_dense_operands_take_strided_ones() {
    on_stream(|stream| {
        stream.set_precision(Precision::Reduced);
        let matrix = stream.tensor(&[2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
        let mut out = stream.zero_tensor(&[2, 3])?;
        stream.matmul_into(&matrix, &matrix, out.view_mut().slice(1, 1..)?.transpose(0, 1)?)?;
        assert_eq!(stream.to_vec(&out)?, [0.0, 7.0, 15.0, 0.0, 10.0, 22.0]);

        // Any byte but 0 is true.
        let bytes = stream.upload(&[0u8, 200, 0, 0, 1, 0])?;
        let mask = acl_rs::TensorView::new(bytes.cast::<Bool>()?, &[3, 2])?.transpose(0, 1)?;
        stream.masked_fill(&mut out, mask, -1.0)?;
        assert_eq!(stream.to_vec(&out)?, [0.0, 7.0, -1.0, -1.0, 10.0, 22.0]);
        assert_eq!(stream.to_vec(stream.cast::<i32>(mask)?)?, [0, 0, 1, 1, 0, 0]);
        Ok(())
    });
}

#[test]
fn f32_products_lose_precision_only_when_asked() {
    on_stream(|stream| {
        let fine = 1.0 + 2f32.powi(-20);
        let (x, one) = (stream.tensor(&[1, 1, 1], &[fine])?, stream.tensor(&[1, 1, 1], &[1.0f32])?);
        let products = |stream: &Stream<'_>| {
            let convolved = stream.convolution(&x, &one, None, Convolution::<1>::default());
            [stream.matmul(&x, &one), convolved].map(|product| stream.to_vec(product?))
        };
        for product in products(stream) {
            if is_310p() {
                assert!(fails(product, Unsupported).to_string().contains("Precision::Reduced"));
            } else {
                assert_eq!(product?, [fine]);
            }
        }
        for precision in [Precision::Reduced, Precision::F16] {
            stream.set_precision(precision);
            assert_eq!(products(stream).map(Result::unwrap), [[1.0]; 2]);
        }
        Ok(())
    });
}

#[test]
fn indices_stay_in_range() {
    on_stream(|stream| {
        let table = stream.tensor(&[3, 1], &[5.0f32, 9.0, 7.0])?;
        assert_invalid(stream.indices(&[2], &[0, 3], 3), &["index 3 at position 1"]);
        let wider = stream.indices(&[1], &[0], 4)?;
        assert_invalid(stream.embedding(&table, &wider), &["f32[3, 1]", "bound 4"]);
        assert_invalid(stream.index_select(&table, 0, &wider), &["bound 4"]);

        let mut narrower = stream.indices(&[1], &[0], 2)?;
        assert_invalid(stream.set_indices(&[2], &mut narrower), &["not below 2"]);
        assert_invalid(stream.argmax_into(&table, 0, &mut narrower), &["bound of out is 2"]);
        stream.argmax_into(table.slice(0, ..2)?, 0, &mut narrower)?;
        assert_eq!(stream.to_vec(stream.embedding(&table, &narrower)?)?, [9.0]);
        Ok(())
    });
}

#[test]
fn operators_follow_program_order_across_streams_and_refuse_other_contexts() {
    sim::test(|device| {
        let (context, foreign) = (device.create_context()?, device.create_context()?);
        let streams = [context.create_stream()?, context.create_stream()?];
        let mut total = streams[0].tensor(&[2], &[1, 2])?;
        for stream in streams.iter().cycle().take(6) {
            let doubled = streams[1].add(&total, &total)?;
            stream.add_assign(doubled, &mut total)?;
        }
        assert_eq!(streams[0].to_vec(&total)?, [729, 1458]);
        fails(foreign.create_stream()?.neg(&total), WrongContext);
        Ok(())
    });
}

#[test]
fn a_graph_replays_operators_on_new_inputs() {
    on_stream(|stream| {
        stream.set_precision(Precision::Reduced);
        let table = stream.tensor(&[3, 3], &[0.0f32, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0])?;
        let mut token = stream.indices(&[1], &[0], 3)?;
        dirty_pool(stream, 3)?;
        let captured = stream.capture(|recording| {
            let scores = recording.matmul(recording.embedding(&table, &token)?, &table)?;
            recording.argmax_into(recording.softmax(&scores, -1)?, -1, &mut token)?;
            Ok(scores)
        });
        if !has(Function::aclmdlRICaptureBegin) {
            fails(captured, Unsupported);
            return Ok(());
        }
        let (graph, scores) = captured?;
        drop(table);
        assert_eq!(stream.to_vec(&scores)?, [0.0; 3]);
        for expected in [2, 1, 0, 2] {
            dirty_pool(stream, 9)?;
            stream.replay(&graph)?;
            assert_eq!(stream.to_vec(&token)?, [expected]);
        }
        stream.set_indices(&[1], &mut token)?;
        stream.replay(&graph)?;
        assert_eq!(stream.to_vec(&scores)?, [1.0, 0.0, 0.0]);
        Ok(())
    });
}

// In these two, `test_with` fails on a descriptor or an executor that is left.
#[test]
fn running_out_of_workspace_frees_the_executor() {
    sim::test_with(Lease::builder().memory(16 << 20), |devices, simulator| {
        let context = devices[0].create_context()?;
        let stream = context.create_stream()?;
        let mut x = stream.tensor(&[2], &[1.0f32, 2.0])?;
        let mut hoard = Vec::new();
        for bytes in [1 << 20, 1 << 14, 1 << 8] {
            hoard.extend(std::iter::from_fn(|| stream.zeros::<u8>(bytes).ok()));
        }
        fails(stream.fill_tensor(&mut x, 3.0), OutOfMemory);
        assert_eq!(simulator.calls(Function::aclDestroyAclOpExecutor), 1);
        assert_eq!(stream.to_vec(&x)?, [1.0, 2.0]);
        Ok(())
    });
}

#[test]
fn a_failure_in_any_step_is_reported_and_leaks_nothing() {
    use Function::*;
    for (function, nth) in [
        (aclCreateTensor, 2),
        (aclCreateTensor, 3),
        (aclCreateTensorList, 1),
        (aclnnCatGetWorkspaceSize, 1),
    ] {
        sim::test_with(Lease::builder(), |devices, simulator| {
            let context = devices[0].create_context()?;
            let stream = context.create_stream()?;
            let x = stream.tensor(&[1], &[f16::ONE])?;
            simulator.inject(Fault::Call { function, nth, code: ACLNN_ERR_INNER }).unwrap();
            let error = stream.cat(&[x.view(); 2], 0).unwrap_err();
            assert!(error.to_string().contains(function.name()), "{error}");
            assert_eq!(stream.to_vec(stream.cat(&[x.view(); 20], 0)?)?, [f16::ONE; 20]);
            Ok(())
        });
    }
}

#[test]
fn the_result_of_a_failed_operator_is_never_returned() {
    let refusal = Fault::Call { function: Function::aclnnNeg, nth: 1, code: ACLNN_ERR_INNER };
    for fault in [refusal, Fault::Kernel { nth: 1 }] {
        sim::test_with(Lease::builder(), |devices, simulator| {
            let context = devices[0].create_context()?;
            let (stream, other) = (context.create_stream()?, context.create_stream()?);
            let (x, mut out) = (stream.tensor(&[1], &[1])?, stream.zero_tensor(&[1])?);
            simulator.inject(fault).unwrap();
            drop(stream.neg_into(&x, &mut out));
            assert!(other.relu(&out).and_then(|result| other.to_vec(result)).is_err());
            Ok(())
        });
    }
}

#[test]
fn the_unsafe_door_tracks_its_tensors() {
    sim::test(|device| {
        let context = device.create_context()?;
        let (stream, other) = (context.create_stream()?, context.create_stream()?);
        let x = other.tensor(&[1, 2], &[1.0f32, 3.0])?;
        let (mut out, mut mean) =
            (other.zero_tensor::<f32>(&[1, 2])?, other.zero_tensor::<f32>(&[1, 1])?);
        let absent = None::<acl_rs::TensorView<f32>>;
        let arguments = (&x, [2i64], absent, absent, 0.0f64, &mut out, Some(&mut mean), absent);
        // SAFETY: these are its parameters, and it writes only the last three.
        unsafe { stream.run_operator(&Operator::find("aclnnLayerNorm")?, arguments) }?;
        assert_eq!((other.to_vec(&out)?, other.to_vec(&mean)?), (vec![-1.0, 1.0], vec![2.0]));

        // SAFETY: as above. CANN refuses the output's shape.
        let refused = unsafe {
            stream.run_operator(&Operator::find("aclnnMuls")?, (&x, Scalar::new(2f32), &mut mean))
        };
        assert_invalid(refused, &["aclnnMulsGetWorkspaceSize"]);
        assert!(
            fails(Operator::find("aclnnNothing"), Unsupported).to_string().contains("aclnnNothing")
        );
        fails(Operator::find("aclnn\0"), Unsupported);
        Ok(())
    });
}
