//! Element-wise functions of one operand.

use super::*;

/// The plan that applies `$function` in the lane type `$lane`, inlined into a vector loop.
macro_rules! mapped {
    ($input:expr, $out:expr, $lane:ty, $function:expr) => {
        unary::<$lane>($input, $out, |input, results| {
            vector::map(
                input,
                results,
                #[inline(always)]
                |x: $lane| $function(x),
            )
        })
    };
}

operator!(aclnnNeg, aclnnNegGetWorkspaceSize, |this: Tensor, out: Tensor| {
    this.check_type(DTypes::FLOATS.with(&[DType::F64, DType::I8, DType::I32, DType::I64]))?;
    out.check_holds(this.dtype)?;
    let out = out.through(this.dtype);
    match this.dtype {
        DType::F64 => mapped!(this, out, f64, std::ops::Neg::neg),
        dtype if dtype.is_float() => mapped!(this, out, f32, std::ops::Neg::neg),
        _ => mapped!(this, out, i64, i64::wrapping_neg),
    }
});

operator!(aclnnRelu, aclnnReluGetWorkspaceSize, |this: Tensor, out: Tensor| {
    this.check_type(DTypes::FLOATS.with(&[DType::U8, DType::I8, DType::I32, DType::I64]))?;
    out.check_same_type(&this)?;
    with_lane!(this.dtype, T => mapped!(this, out, T, relu))
});

operator!(aclnnTanh, aclnnTanhGetWorkspaceSize, |this: Tensor, out: Tensor| {
    this.check_type(DTypes::COMMON.without(DType::F64))?;
    out.check_type(DTypes::FLOATS)?;
    out.check_same_format(&this)?;
    let out = out.through(float_result(&this));
    mapped!(this, out, f32, vector::tanh)
});

operator!(aclnnSin, aclnnSinGetWorkspaceSize, |this: Tensor, out: Tensor| {
    trigonometric(this, out, f64::sin)
});

operator!(aclnnCos, aclnnCosGetWorkspaceSize, |input: Tensor, out: Tensor| {
    trigonometric(input, out, f64::cos)
});

operator!(aclnnSilu, aclnnSiluGetWorkspaceSize, |this: Tensor, out: Tensor| {
    check_floats(&this, &out)?;
    mapped!(this, out, f32, vector::silu)
});

operator!(aclnnGelu, aclnnGeluGetWorkspaceSize, |this: Tensor, out: Tensor| { gelu(this, 1, out) });

operator!(aclnnGeluV2, aclnnGeluV2GetWorkspaceSize, |x: Tensor, approximate: i64, y: Tensor| {
    gelu(x, approximate, y)
});

/// Not `max`, which would turn NaN into zero.
#[inline(always)]
fn relu<T: Lane>(x: T) -> T {
    if x < T::default() { T::default() } else { x }
}

fn gelu(input: Tensor, approximate: i64, out: Tensor) -> Result<Plan> {
    check_floats(&input, &out)?;
    match approximate {
        0 => mapped!(input, out, f32, vector::gelu_erf),
        1 => mapped!(input, out, f32, vector::gelu_tanh),
        _ => Err(invalid(format!("approximate is {approximate}, but must be 0 (erf) or 1 (tanh)"))),
    }
}

fn trigonometric(input: Tensor, out: Tensor, function: fn(f64) -> f64) -> Result<Plan> {
    input.check_type(DTypes::COMMON)?;
    out.check_type(DTypes::FLOATS.with(&[DType::F64]))?;
    let out = out.through(float_result(&input));
    unary(input, out, move |input, results| vector::map(input, results, function))
}

fn check_floats(input: &Tensor, out: &Tensor) -> Result {
    input.check_type(DTypes::FLOATS)?;
    out.check_same_type(input)
}

/// The type in which the chip computes a real function of `input`.
fn float_result(input: &Tensor) -> DType {
    if input.dtype.is_float() { input.dtype } else { DType::F32 }
}

fn unary<T: Lane>(
    input: Tensor,
    out: Tensor,
    block: impl Fn(&[T], &mut [T]) + Send + Sync + 'static,
) -> Result<Plan> {
    out.check_shape(&input.shape())?;
    let plan = Plan::new([input], [out], move |[input], [out]| {
        out.fill_blocks(1, &|range, results, [scratch, _]| {
            block(input.read(range, scratch), results)
        });
    });
    Ok(plan.blockwise())
}
