//! Matrix products, and the precision in which the cube unit computes them.

use acl_sys::ACLNN_ERR_PARAM_INVALID;

use super::{Float, Scalar, aclnn, operators};
use crate::error::{Error, ErrorKind, Result};
use crate::tensor::{Operand, Shape, ensure};
use crate::{DataType, Stream};

/// The most axes that `aclnnMatmul` takes.
const MAX_MATMUL_RANK: usize = 6;

/// How matrix products and convolutions of `f32` are computed. Other types are not affected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "cubeMathType")]
pub enum Precision {
    /// In true `f32`. Where the chip cannot, as on Ascend 310P, the operator fails with
    /// [`ErrorKind::Unsupported`].
    #[default]
    Exact = 0,
    /// In the chip's fast format, which keeps about 3 decimal digits of each input: HF32 on Ascend
    /// 910B, and `f16` on 310P.
    Reduced = 1,
    /// The inputs are rounded to `f16`.
    F16 = 2,
}

operators! {
    /// The matrix product, as in NumPy: the last two axes multiply and the others broadcast. A vector
    /// acts as a row on the left, and as a column on the right.
    ///
    /// A transposed view needs no copy. For `f32`, see [`Precision`].
    #[doc(alias = "aclnnMatmul")]
    fn matmul, matmul_into<T: Float>(a, b) {
        shape: product_shape(a, b),
        run: |stream, out| stream.multiply(a, out, &|out, mode| {
            aclnn!(stream, aclnnMatmul / aclnnMatmulGetWorkspaceSize(a, b, out, mode))
        }),
    }

    /// `[m, k] × [k, n]`.
    #[doc(alias = "aclnnMm")]
    fn mm, mm_into<T: Float>(a, b) {
        shape: product_shape_of_rank(2, a, b),
        run: |stream, out| stream.multiply(a, out, &|out, mode| {
            aclnn!(stream, aclnnMm / aclnnMmGetWorkspaceSize(a, b, out, mode))
        }),
    }

    /// `[batch, m, k] × [batch, k, n]`. Either batch may be 1.
    #[doc(alias = "aclnnBatchMatMul")]
    fn bmm, bmm_into<T: Float>(a, b) {
        shape: product_shape_of_rank(3, a, b),
        run: |stream, out| stream.multiply(a, out, &|out, mode| {
            aclnn!(stream, aclnnBatchMatMul / aclnnBatchMatMulGetWorkspaceSize(a, b, out, mode))
        }),
    }

    /// `bias + a × b`, a linear layer: `a` is `[m, k]`, `b` is `[k, n]`, and `bias` broadcasts to `[m, n]`.
    #[doc(alias = "aclnnAddmm")]
    fn addmm, addmm_into<T: Float>(bias, a, b) {
        shape: product_shape_of_rank(2, a, b).and_then(|shape| bias.shape().check_stretches_to(&shape).map(|()| shape)),
        run: |stream, out| stream.multiply_add(bias, a, b, out),
    }
}

/// Queues a product into an output, with a `cubeMathType`.
type Product<'p> = &'p dyn Fn(&Operand<'_>, i8) -> Result<()>;

impl Stream<'_> {
    /// How this stream computes products and convolutions of `f32`.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Chooses how the products and convolutions of `f32` that follow are computed, also in the
    /// graphs that this stream captures. The default loses nothing.
    pub fn set_precision(&mut self, precision: Precision) {
        self.precision = precision;
    }

    fn multiply(&self, a: &Operand<'_>, out: &Operand<'_>, product: Product<'_>) -> Result<()> {
        if a.is_empty() {
            // A sum of no products.
            return self.fill_elements(out, Scalar::new(0f32));
        }
        self.with_dense_output(out, &|stream, out| stream.on_cube(out, product))
    }

    fn multiply_add(
        &self,
        bias: &Operand<'_>,
        a: &Operand<'_>,
        b: &Operand<'_>,
        out: &Operand<'_>,
    ) -> Result<()> {
        if a.is_empty() {
            return self.copy_elements(bias, out);
        }
        let (mut bias, one) = (*bias, Scalar::new(1f32));
        if bias.rank() == 0 {
            bias.layout = bias.layout.unsqueeze(0)?;
        }
        self.multiply(a, out, &|out, mode| {
            aclnn!(self, aclnnAddmm / aclnnAddmmGetWorkspaceSize(&bias, a, b, one, one, out, mode))
        })
    }

    /// Runs `product` in the stream's precision.
    pub(super) fn on_cube(&self, out: &Operand<'_>, product: Product<'_>) -> Result<()> {
        match (out.data_type, self.precision) {
            (DataType::F32, Precision::Exact) => {
                product(out, Precision::Exact as i8).map_err(suggest_reduced)
            }
            (DataType::F32, precision) => product(out, precision as i8),
            _ => product(out, Precision::Exact as i8),
        }
    }
}

/// The shapes were checked, so what CANN refuses is beyond the chip.
#[cold]
fn suggest_reduced(error: Error) -> Error {
    if error.code() != Some(ACLNN_ERR_PARAM_INVALID.0) {
        return error;
    }
    error.with_kind(ErrorKind::Unsupported).context(
        "this chip cannot do that in true f32; use f16, or accept rounding with \
         `Stream::set_precision(Precision::Reduced)`",
    )
}

fn product_shape(a: &Operand<'_>, b: &Operand<'_>) -> Result<Shape> {
    let ranks = 1..=MAX_MATMUL_RANK;
    ensure!(
        ranks.contains(&a.rank()) && ranks.contains(&b.rank()),
        "both must have 1 to {MAX_MATMUL_RANK} axes"
    );
    let (left_batch, left) = a.shape().split_at(a.rank().saturating_sub(2));
    let (right_batch, right) = b.shape().split_at(b.rank().saturating_sub(2));
    let (rows, inner) = left.split_at(left.len() - 1);
    ensure!(inner[0] == right[0], "the inner sizes {} and {} differ", inner[0], right[0]);
    let batch = Shape::broadcast(left_batch, right_batch)?;
    Shape::collect(batch.iter().chain(rows).chain(&right[1..]).copied())
}

fn product_shape_of_rank(rank: usize, a: &Operand<'_>, b: &Operand<'_>) -> Result<Shape> {
    ensure!(a.rank() == rank && b.rank() == rank, "both factors must have {rank} axes");
    product_shape(a, b)
}
