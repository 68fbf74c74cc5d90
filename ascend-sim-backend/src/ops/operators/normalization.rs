//! Softmax and the normalisations.

use num_traits::Float;

use super::vector::{fold, vectorised};
use super::*;

operator!(aclnnSoftmax, aclnnSoftmaxGetWorkspaceSize, |this: Tensor, dim: i64, out: Tensor| {
    let supported = DTypes::FLOATS.with(&[DType::F64]);
    this.check_type(supported)?;
    out.check_type(supported)?;
    out.check_shape(&this.shape())?;
    let (axis, dtype) = (this.axis(dim)?, this.dtype);
    let order = (0..this.rank()).filter(|&other| other != axis).chain([axis]);
    let [input, out] =
        [this, out.through(dtype)].map(|tensor| tensor.at_least_1d().permuted(order.clone()));
    let row = input.shape()[input.rank() - 1];
    let plan = Plan::new([input], [out], move |[input], [out]| match dtype {
        DType::F64 => softmax(input, row, out, f64::exp),
        _ => softmax(input, row, out, vector::exp),
    });
    Ok(plan.blockwise())
});

operator!(
    aclnnLayerNorm,
    aclnnLayerNormGetWorkspaceSize,
    |input: Tensor,
     normalized_shape: Ints,
     weight: Option<Tensor>,
     bias: Option<Tensor>,
     eps: f64,
     out: Tensor,
     mean_out: Option<Tensor>,
     rstd_out: Option<Tensor>| {
        let row = sizes(&normalized_shape, 0, "normalizedShape")?;
        let statistics = statistics_shape(&input, &row)?;
        for parameter in weight.iter().chain(&bias) {
            check_parameter_type(parameter, &input)?;
            parameter.check_shape(&row)?;
        }
        if let (Some(weight), Some(bias)) = (&weight, &bias) {
            weight.check_same_type(bias)?;
        }
        for statistic in mean_out.iter().chain(&rstd_out) {
            statistic.check_type(DTypes::FLOATS)?;
            statistic.check_shape(&statistics)?;
        }
        input.check_type(DTypes::FLOATS)?;
        out.check_type(DTypes::FLOATS)?;
        out.check_shape(&input.shape())?;

        let out = out.through(input.dtype);
        let inputs = [input, or_constant(weight, 1.0, &row), or_constant(bias, 0.0, &row)];
        let outputs = [out, or_absent(mean_out), or_absent(rstd_out)];
        let norm = RowNorm { row: row.iter().product(), eps: eps as f32, centred: true };
        let plan = Plan::new(inputs, outputs, move |[input, weight, bias], [out, mean, rstd]| {
            norm.write_statistic(input, mean, |(mean, _)| mean);
            norm.write_statistic(input, rstd, |(_, rstd)| rstd);
            norm.normalise(input, weight, Some(bias), out);
        });
        Ok(plan.blockwise())
    }
);

operator!(
    aclnnRmsNorm,
    aclnnRmsNormGetWorkspaceSize,
    |x: Tensor, gamma: Tensor, epsilon: f64, y_out: Tensor, rstd_out: Tensor| {
        x.check_type(DTypes::FLOATS)?;
        y_out.check_same_type(&x)?;
        if chip().is_310p() {
            gamma.check_same_type(&x)
        } else {
            check_parameter_type(&gamma, &x)
        }?;
        require!(rstd_out.dtype == DType::F32, "{rstd_out} must have the type f32");
        // In CANN, this operator leaves its shapes for the tiling step to check.
        check_rms_shapes(&x, &gamma, &y_out, &rstd_out)
            .map_err(|error| error.with_code(ACLNN_ERR_INNER_TILING_ERROR))?;

        let norm = RowNorm { row: gamma.layout.len(), eps: epsilon as f32, centred: false };
        let plan = Plan::new([x, gamma], [y_out, rstd_out], move |[x, gamma], [out, rstd]| {
            norm.write_statistic(x, rstd, |(_, rstd)| rstd);
            norm.normalise(x, gamma, None, out);
        });
        Ok(plan.blockwise())
    }
);

operator!(
    aclnnBatchNorm,
    aclnnBatchNormGetWorkspaceSize,
    |input: Tensor,
     weight: Option<Tensor>,
     bias: Option<Tensor>,
     running_mean: Option<Tensor>,
     running_var: Option<Tensor>,
     training: bool,
     momentum: f64,
     eps: f64,
     output: Tensor,
     save_mean: Option<Tensor>,
     save_invstd: Option<Tensor>| {
        ensure!(
            !training || save_mean.is_some() && save_invstd.is_some(),
            ACLNN_ERR_PARAM_NULLPTR,
            "training needs saveMean and saveInvstd"
        );
        input.check_type(DTypes::FLOATS)?;
        input.check_rank(2..=8)?;
        output.check_type(DTypes::FLOATS)?;
        output.check_same_format(&input)?;
        output.check_shape(&input.shape())?;
        require!(
            input.rank() != 5 || input.format == aclFormat::ACL_FORMAT_NCDHW,
            "{input} must have the format NCDHW"
        );
        let channels = [input.shape()[1]];
        let updated = [&running_mean, &running_var, &save_mean, &save_invstd]
            .map(|tensor| tensor.clone().filter(|_| training));
        for parameter in
            [&weight, &bias, &running_mean, &running_var].into_iter().chain(&updated).flatten()
        {
            parameter.check_type(DTypes::FLOATS)?;
            parameter.check_shape(&channels)?;
        }

        // With channels first, the elements of one channel are one row.
        let order = [1, 0].into_iter().chain(2..input.rank());
        let inputs = [
            input.permuted(order.clone()),
            or_constant(weight, 1.0, &channels),
            or_constant(bias, 0.0, &channels),
            or_constant(running_mean, 0.0, &channels),
            or_constant(running_var, 1.0, &channels),
        ];
        let [new_mean, new_var, save_mean, save_var] = updated.map(or_absent);
        let outputs = [output.permuted(order), new_mean, new_var, save_mean, save_var];
        let momentum = training.then_some(momentum as f32);
        Ok(Plan::new(inputs, outputs, move |inputs, outputs| {
            batch_norm(inputs, outputs, momentum, eps as f32)
        }))
    }
);

fn or_absent(output: Option<Tensor>) -> Tensor {
    output.unwrap_or_else(Tensor::absent)
}

fn check_parameter_type(parameter: &Tensor, input: &Tensor) -> Result {
    require!(
        [input.dtype, DType::F32].contains(&parameter.dtype),
        "{parameter} must be f32 or have the type of {input}"
    );
    Ok(())
}

/// The shape of `input` with ones for its last axes, which must be `row`.
fn statistics_shape(input: &Tensor, row: &[usize]) -> Result<Shape> {
    let mut shape = input.shape();
    require!(
        !row.is_empty() && shape.ends_with(row),
        "{input} does not end with the normalised axes {row:?}"
    );
    shape[input.rank() - row.len()..].fill(1);
    Ok(shape)
}

fn check_rms_shapes(x: &Tensor, gamma: &Tensor, out: &Tensor, rstd: &Tensor) -> Result {
    rstd.check_shape(&statistics_shape(x, &gamma.shape())?)?;
    out.check_shape(&x.shape())?;
    let row_bytes = gamma.layout.len() * x.dtype.size();
    require!(
        !chip().is_310p() || row_bytes >= 32,
        "on {}, a row of {x} must span at least 32 bytes",
        chip().name
    );
    Ok(())
}

fn softmax<T: Lane + Float>(
    input: &View,
    row: usize,
    out: &mut ViewMut,
    exp: impl Fn(T) -> T + Copy + Sync,
) {
    out.fill_blocks::<T>(row, &|range, results, [scratch, _]| {
        let rows = input.read(range, scratch).chunks_exact(row);
        vectorised(
            #[inline(always)]
            move || {
                for (row, results) in rows.zip(results.chunks_exact_mut(row)) {
                    let max = fold(row, T::neg_infinity(), |x| x, |a, b| if a > b { a } else { b });
                    for (result, &x) in results.iter_mut().zip(row) {
                        *result = exp(x - max);
                    }
                    let scale = fold(results, T::zero(), |x| x, T::plus).recip();
                    for result in results {
                        *result = *result * scale;
                    }
                }
            },
        );
    });
}

/// The mean of `term(x)`, summed in blocks so that a long row keeps its precision.
#[inline(always)]
fn mean_of(values: &[f32], term: impl Fn(f32) -> f32 + Copy) -> f32 {
    let mut sum = 0.0;
    for block in values.chunks(BLOCK) {
        sum += f64::from(fold(block, 0.0, term, f32::plus));
    }
    (sum / values.len() as f64) as f32
}

/// Scales each row to a mean square of one, after taking its mean away if `centred`.
#[derive(Clone, Copy)]
struct RowNorm {
    row: usize,
    eps: f32,
    centred: bool,
}

impl RowNorm {
    /// The mean, and the reciprocal of the standard deviation.
    #[inline(always)]
    fn statistics(self, row: &[f32]) -> (f32, f32) {
        let mean = if self.centred { mean_of(row, |x| x) } else { 0.0 };
        (mean, (mean_of(row, |x| (x - mean) * (x - mean)) + self.eps).sqrt().recip())
    }

    fn write_statistic(self, input: &View, out: &mut ViewMut, pick: fn((f32, f32)) -> f32) {
        out.fill_blocks(1, &|rows, results, [scratch, _]| {
            for (row, result) in rows.zip(results) {
                let row = input.read(row * self.row..(row + 1) * self.row, scratch);
                *result = pick(vectorised(
                    #[inline(always)]
                    || self.statistics(row),
                ));
            }
        });
    }

    fn normalise(self, input: &View, weight: &View, bias: Option<&View>, out: &mut ViewMut) {
        // Copies, since a parameter may be the output too.
        let weight = weight.to_vec::<f32>();
        let bias = bias.map_or_else(|| vec![-0.0f32; self.row], View::to_vec);
        out.fill_blocks::<f32>(self.row, &|range, results, [scratch, _]| {
            let rows = input.read(range, scratch).chunks_exact(self.row);
            vectorised(
                #[inline(always)]
                || {
                    for (row, results) in rows.zip(results.chunks_exact_mut(self.row)) {
                        let (mean, rstd) = self.statistics(row);
                        for ((result, x), (weight, bias)) in
                            results.iter_mut().zip(row).zip(weight.iter().zip(&bias))
                        {
                            *result = (x - mean) * rstd * weight + bias;
                        }
                    }
                },
            );
        });
    }
}

/// Trains if there is a `momentum`. The input and the first output have their channels first.
fn batch_norm(inputs: &[View; 5], outputs: &mut [ViewMut; 5], momentum: Option<f32>, eps: f32) {
    let ([input, parameters @ ..], [out, statistics @ ..]) = (inputs, outputs);
    let [weight, bias, mut mean, mut variance] = parameters.each_ref().map(View::to_vec::<f32>);
    let row = input.len() / weight.len();
    if let Some(momentum) = momentum {
        let (mut new_mean, mut new_variance, mut scratch) =
            (mean.clone(), variance.clone(), Vec::new());
        for channel in 0..weight.len() {
            let values = input.read(channel * row..(channel + 1) * row, &mut scratch);
            let centre = mean_of(values, |x| x);
            (mean[channel], variance[channel]) =
                (centre, mean_of(values, |x| (x - centre) * (x - centre)));
            let unbiased = variance[channel] * row as f32 / (row as f32 - 1.0);
            new_mean[channel] += momentum * (centre - new_mean[channel]);
            new_variance[channel] += momentum * (unbiased - new_variance[channel]);
        }
        // Despite its name, `saveInvstd` receives the variance on these chips.
        for (output, mut values) in
            statistics.iter_mut().zip([new_mean, new_variance, mean.clone(), variance.clone()])
        {
            output.write(0, &mut values[..output.len()]);
        }
    }
    out.fill_blocks::<f32>(row, &|range, results, [scratch, _]| {
        let rows =
            input.read(range.clone(), scratch).chunks_exact(row).zip(results.chunks_exact_mut(row));
        for (channel, (values, results)) in (range.start / row..).zip(rows) {
            let (centre, shift) = (mean[channel], bias[channel]);
            let scale = weight[channel] / (variance[channel] + eps).sqrt();
            vector::map(values, results, move |x| (x - centre) * scale + shift);
        }
    });
}
