//! Matrix products, and the precision of the cube unit.

use super::*;

operator!(
    aclnnMatmul,
    aclnnMatmulGetWorkspaceSize,
    |this: Tensor, mat2: Tensor, out: Tensor, math: i8| { product(this, mat2, out, math, 1..=6) }
);

operator!(aclnnMm, aclnnMmGetWorkspaceSize, |this: Tensor, mat2: Tensor, out: Tensor, math: i8| {
    product(this, mat2, out, math, 2..=2)
});

operator!(
    aclnnBatchMatMul,
    aclnnBatchMatMulGetWorkspaceSize,
    |this: Tensor, mat2: Tensor, out: Tensor, math: i8| { product(this, mat2, out, math, 3..=3) }
);

operator!(
    aclnnAddmm,
    aclnnAddmmGetWorkspaceSize,
    |this: Tensor,
     mat1: Tensor,
     mat2: Tensor,
     beta: Scalar,
     alpha: Scalar,
     out: Tensor,
     math: i8| {
        this.check_type(DTypes::FLOATS)?;
        this.check_rank(1..=2)?;
        let [left, right, out] = matrices(mat1, mat2, out, math, 2..=2)?;
        let mut addend = this.broadcast(&out.shape())?;
        let (beta, alpha) = (beta.value::<f32>(), alpha.value::<f32>());
        if beta == 0.0 {
            // Then it is not read, so that NaN in it does not spread.
            addend = Tensor::constant(0.0, &out.shape());
        }
        let plan = Plan::new([addend, left, right], [out], move |[addend, left, right], [out]| {
            multiply(left, right, alpha, Some((addend, beta)), out);
        });
        Ok(plan.on_cube())
    }
);

type Ranks = std::ops::RangeInclusive<usize>;

fn product(left: Tensor, right: Tensor, out: Tensor, math: i8, ranks: Ranks) -> Result<Plan> {
    let [left, right, out] = matrices(left, right, out, math, ranks)?;
    let plan = Plan::new([left, right], [out], |[left, right], [out]| {
        multiply(left, right, 1.0, None, out)
    });
    Ok(plan.on_cube())
}

/// Checks a product by NumPy's rules, and makes the three operands like batches of matrices.
fn matrices(
    left: Tensor,
    right: Tensor,
    out: Tensor,
    math: i8,
    ranks: Ranks,
) -> Result<[Tensor; 3]> {
    left.check_rank(ranks.clone())?;
    right.check_rank(ranks)?;
    require!(
        !(math == KEEP_DTYPE && left.dtype == DType::F32 && out.dtype == DType::F16),
        "with cubeMathType 0, {out} cannot hold the product of {left}"
    );
    let (a, b) = (left.shape(), right.shape());
    let (left_batch, m, k) = match &a[..] {
        [batch @ .., m, k] => (batch, Some(*m), *k),
        vector => (&[][..], None, vector[0]),
    };
    let (right_batch, depth, n) = match &b[..] {
        [batch @ .., k, n] => (batch, *k, Some(*n)),
        vector => (&[][..], vector[0], None),
    };
    let batch = broadcast_shape(left_batch, right_batch).filter(|_| k == depth);
    let batch = batch.ok_or_else(|| invalid(format!("{left} cannot be multiplied by {right}")))?;
    out.check_shape(&batch.iter().copied().chain(m).chain(n).collect::<Shape>())?;

    let [left, mut right, mut out] = for_cube(left, right, out, math)?;
    if m.is_none() {
        out.layout.0.insert(batch.len(), Axis::UNIT);
    }
    if n.is_none() {
        right.layout.0.push(Axis::UNIT);
        out.layout.0.push(Axis::UNIT);
    }
    let batched = |rows, columns| batch.iter().copied().chain([rows, columns]).collect::<Shape>();
    Ok([
        left.broadcast(&batched(m.unwrap_or(1), k))?,
        right.broadcast(&batched(k, n.unwrap_or(1)))?,
        out,
    ])
}

const KEEP_DTYPE: i8 = 0;
const ALLOW_FP32_DOWN_PRECISION: i8 = 1;
const USE_FP16: i8 = 2;
const USE_HF32: i8 = 3;
const USE_FP32_ADD: i8 = 4;

/// Checks the types of two factors and their result, and makes them round as `cubeMathType` says.
pub(super) fn for_cube(a: Tensor, b: Tensor, out: Tensor, math: i8) -> Result<[Tensor; 3]> {
    for tensor in [&a, &b, &out] {
        tensor.check_type(DTypes::FLOATS)?;
    }
    require!(
        (a.dtype == DType::Bf16) == (b.dtype == DType::Bf16),
        "{a} and {b}: bf16 mixes with no other type"
    );
    let lacks_f32 = chip().is_310p();
    let newest = if lacks_f32 { USE_HF32 } else { USE_FP32_ADD };
    require!((KEEP_DTYPE..=newest).contains(&math), "{} has no cubeMathType {math}", chip().name);
    if a.promoted_with(&b)? != DType::F32 {
        return Ok([a, b, out]);
    }
    match (math, lacks_f32) {
        (USE_FP16, _) | (ALLOW_FP32_DOWN_PRECISION, true) => {
            Ok([a, b, out].map(|tensor| tensor.through(DType::F16)))
        }
        (ALLOW_FP32_DOWN_PRECISION | USE_HF32, false) => {
            let [a, b] = [a, b].map(|factor| Tensor { precision: Some(Precision::Hf32), ..factor });
            Ok([a, b, out])
        }
        (_, false) => Ok([a, b, out]),
        (_, true) => Err(invalid(format!(
            "{} cannot multiply in f32, as cubeMathType {math} asks for {a} and {b}; \
             pass 1 to compute in f16",
            chip().name
        ))),
    }
}
