//! What phase 1 refuses, and how the chips differ.

use half::f16;

use super::bench::*;
use crate::support::*;

const INVALID: aclError = ACLNN_ERR_PARAM_INVALID;
const NCHW: aclFormat = aclFormat::ACL_FORMAT_NCHW;

/// An operator, its arguments, and the code and a part of the message with which it refuses them.
type Refusal<'a> = (&'a str, &'a [Arg], aclError, &'a str);

fn check(bench: &Bench, refusals: &[Refusal]) {
    for &(op, args, code, text) in refusals {
        assert_eq!(bench.prepare(op, args).err(), Some(code), "{op}: {text}");
        let message = error_text();
        assert!(message.contains(text), "{op}: {message}");
    }
}

#[test]
#[rustfmt::skip]
fn bad_arguments_get_canns_code_and_a_reason() {
    let bench = Bench::new();
    let typed = |dtype, shape: &[i64]| bench.dense(null_mut(), dtype, shape);
    let t = |shape: &[i64]| typed(F32, shape);
    let image = |shape: &[i64]| bench.keep(describe(null_mut(), F32, shape, &[], 0, NCHW));
    let (v, m, int, one) = (t(&[3]), t(&[3, 3]), typed(I32, &[3]), bench.float(1.0));
    let (ints, flag) = (|values: &[i64]| bench.ints(values), typed(aclDataType::ACL_BOOL, &[3]));
    let (ones, zeros, x, eps) = (ints(&[1, 1]), ints(&[0, 0]), image(&[1, 2, 3, 3]), Float(1e-5));
    let convolution = |input, weight, stride, groups| [input, weight, NULL, stride, zeros, ones, Int(0), zeros, Int(groups), x, Int(0)];
    let fractal = bench.keep(describe(null_mut(), F32, &[3], &[], 0, aclFormat::ACL_FORMAT_FRACTAL_NZ));
    check(&bench, &[
        ("Add", &[v, NULL, one, v], ACLNN_ERR_PARAM_NULLPTR, "other is null"),
        ("Add", &[v, v, NULL, v], ACLNN_ERR_PARAM_NULLPTR, "alpha is null"),
        ("Add", &[v, one, one, v], INVALID, "no aclTensor"),
        ("Add", &[v, t(&[2]), one, v], INVALID, "self (f32 [3]) and other (f32 [2])"),
        ("Add", &[m, v, one, v], INVALID, "must have the shape [3, 3]"),
        ("Add", &[int, int, one, int], INVALID, "alpha is f32"),
        ("Add", &[v, v, one, int], INVALID, "cannot hold a result of type f32"),
        ("InplaceAdd", &[v, m, one], ACLNN_ERR_PARAM_NULLPTR, "must have the shape [3, 3]"),
        ("Mul", &[int, int, flag], INVALID, "cannot hold"),
        ("Mul", &[typed(aclDataType::ACL_UINT32, &[3]), v, v], INVALID, "has type u32"),
        ("Neg", &[typed(aclDataType::ACL_COMPLEX64, &[3]), v], ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "complex"),
        ("Neg", &[typed(aclDataType(99), &[3]), v], INVALID, "data type 99"),
        ("Neg", &[t(&[1; 9]), v], INVALID, "9 axes"),
        ("Neg", &[t(&[-1]), v], INVALID, "negative size"),
        ("Neg", &[bench.view(null_mut(), F32, &[3], &[-1], 2), v], INVALID, "negative stride"),
        ("Neg", &[bench.view(null_mut(), F32, &[3], &[i64::MAX], 0), v], INVALID, "further than"),
        ("Neg", &[t(&[i64::MAX, 0, i64::MAX]), v], INVALID, "further than"),
        ("Neg", &[fractal, v], INVALID, "format 29"),
        ("Silu", &[int, int], INVALID, "one of f16, bf16, f32"),
        ("Relu", &[v, typed(F16, &[3])], INVALID, "same type"),
        ("GeluV2", &[v, Int(2), v], INVALID, "approximate is 2"),
        ("Cast", &[v, Int(F16.0.into()), v], INVALID, "must have the type f16"),
        ("Matmul", &[m, t(&[2, 3]), m, Int(0)], INVALID, "cannot be multiplied"),
        ("Matmul", &[m, typed(BF16, &[3, 3]), m, Int(1)], INVALID, "bf16 mixes"),
        ("Matmul", &[m, m, typed(F16, &[3, 3]), Int(0)], INVALID, "with cubeMathType 0"),
        ("Matmul", &[m, m, m, Int(5)], INVALID, "no cubeMathType 5"),
        ("Mm", &[m, v, v, Int(0)], INVALID, "must have 2 axes"),
        ("BatchMatMul", &[m, m, m, Int(0)], INVALID, "must have 3 axes"),
        ("Addmm", &[t(&[2]), m, m, one, one, m, Int(0)], INVALID, "does not broadcast"),
        ("Softmax", &[v, Int(-2), v], INVALID, "no axis -2"),
        ("LayerNorm", &[m, ints(&[1]), NULL, NULL, eps, m, NULL, NULL], INVALID, "does not end with"),
        ("LayerNorm", &[m, ints(&[3]), typed(F16, &[3]), NULL, eps, m, NULL, NULL], INVALID, "must be f32 or"),
        ("RmsNorm", &[m, v, eps, m, NULL], ACLNN_ERR_PARAM_NULLPTR, "rstd_out is null"),
        ("RmsNorm", &[m, v, eps, m, v], ACLNN_ERR_INNER_TILING_ERROR, "shape [3, 1]"),
        ("BatchNorm", &[x, v, NULL, NULL, NULL, Int(0), eps, eps, x, NULL, NULL], INVALID, "shape [2]"),
        ("ReduceSum", &[m, ints(&[1, -1]), Int(0), Int(F32.0.into()), v], INVALID, "twice"),
        ("Mean", &[m, ints(&[1]), Int(0), Int(I32.0.into()), int], INVALID, "cannot have the type i32"),
        ("ArgMax", &[m, Int(0), Int(0), v], INVALID, "one of i32, i64"),
        ("Embedding", &[m, v, m], INVALID, "indices has type f32"),
        ("IndexSelect", &[m, Int(0), typed(I32, &[3, 1]), m], INVALID, "from 0 to 1 axes"),
        ("Cat", &[bench.list(&[]), Int(0), v], INVALID, "empty"),
        ("Permute", &[m, zeros, m], INVALID, "each axis"),
        ("InplaceCopy", &[v, m], INVALID, "does not broadcast"),
        ("InplaceMaskedFillScalar", &[v, int, one], INVALID, "type bool"),
        ("Convolution", &convolution(t(&[1, 2, 3, 3]), image(&[2, 2, 1, 1]), ones, 1), INVALID, "format NCHW"),
        ("Convolution", &convolution(x, image(&[2, 2, 1, 1]), zeros, 1), INVALID, "stride is [0, 0]"),
        ("Convolution", &convolution(x, image(&[2, 2, 1, 1]), ones, 2), INVALID, "in 2 groups"),
        ("Convolution", &convolution(x, image(&[2, 2, 4, 4]), ones, 1), INVALID, "does not fit"),
        ("MaxPool", &[x, ones, ones, Int(1), zeros, ones, Int(0), x], INVALID, "autoPad"),
        ("MaxPool", &[x, ones, ones, Int(0), zeros, ints(&[2]), Int(0), x], INVALID, "dilations"),
        ("MaxPool", &[x, ones, ones, Int(0), ones, ones, Int(0), x], INVALID, "pads"),
        ("AdaptiveAvgPool2d", &[x, ints(&[3]), x], INVALID, "outputSize"),
    ]);
}

/// The chip is a setting of the whole process, so its tests run in one of their own.
#[test]
fn on_a_310p() {
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let child =
        child.env("ASCEND_SIM_SOC", "Ascend310P3").args(["--ignored", "ops::refusals::the_310p"]);
    let report = String::from_utf8(child.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 2 passed"), "{report}");
}

#[test]
#[ignore = "run by on_a_310p"]
#[rustfmt::skip]
fn the_310p_has_less() {
    let bench = Bench::new();
    let typed = |dtype, shape: &[i64]| bench.dense(null_mut(), dtype, shape);
    let (m, brain, ones) = (typed(F32, &[3, 3]), typed(BF16, &[3, 3]), bench.ints(&[1]));
    let x = bench.keep(describe(null_mut(), F16, &[1, 1, 3, 3], &[], 0, NCHW));
    check(&bench, &[
        ("Mul", &[brain, brain, brain], INVALID, "on Ascend310P3"),
        ("Mul", &[m, m, brain], INVALID, "out has type bf16"),
        ("Cast", &[m, Int(BF16.0.into()), brain], INVALID, "has type bf16"),
        ("Matmul", &[brain, brain, brain, Int(1)], INVALID, "has type bf16"),
        ("Matmul", &[m, m, m, Int(0)], INVALID, "cannot multiply in f32"),
        ("Matmul", &[m, m, m, Int(3)], INVALID, "cannot multiply in f32"),
        ("Matmul", &[m, m, m, Int(4)], INVALID, "no cubeMathType 4"),
        ("MaxPool", &[x, ones, ones, Int(0), bench.ints(&[]), ones, Int(0), x], INVALID, "does not have"),
        ("RmsNorm", &[m, typed(F32, &[3]), Float(1e-5), m, typed(F32, &[3, 1])], ACLNN_ERR_INNER_TILING_ERROR, "32 bytes"),
    ]);
}

#[test]
#[ignore = "run by on_a_310p"]
fn the_310p_multiplies_f32_in_f16_and_saturates() {
    let bench = Bench::new();
    let (column, out) = (bench.upload(&[2049f32, 1e5, -6e4]), bench.allocate(12));
    let two = bench.dense(bench.upload(&[2f32]), F32, &[1, 1]);
    bench.run(
        "Mm",
        &[bench.dense(column, F32, &[3, 1]), two, bench.dense(out, F32, &[3, 1]), Int(1)],
    );
    assert_eq!(bench.download::<f32>(out, 3), [4096.0, 65504.0, -65504.0]);

    bench.run(
        "Cast",
        &[bench.dense(column, F32, &[2]), Int(F16.0.into()), bench.dense(out, F16, &[2])],
    );
    assert_eq!(bench.download::<f16>(out, 2), [f16::from_f32(2048.0), f16::MAX]);
}
