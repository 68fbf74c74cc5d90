//! Pooling over the last two axes.

use std::ops::Range;

use super::*;

operator!(
    aclnnMaxPool,
    aclnnMaxPoolGetWorkspaceSize,
    |this: Tensor,
     kernel_shape: Ints,
     strides: Ints,
     auto_pad: i64,
     pads: Ints,
     dilations: Ints,
     ceil_mode: i64,
     out: Tensor| {
        require!(!chip().is_310p(), "{} does not have this operator", chip().name);
        this.check_type(DTypes::FLOATS.without(DType::Bf16))?;
        check_images(&this, &out)?;
        require!(auto_pad == 0, "autoPad is {auto_pad}, but must be 0");
        let kernel = repeated(&kernel_shape, &[1, 2], 1, "kernelShape")?;
        let strides = repeated(&strides, &[0, 1, 2], 1, "strides")?;
        let pads = repeated(&pads, &[0, 1, 2, 4], 0, "pads")?;
        require!(
            repeated(&dilations, &[0, 1, 2, 4], 1, "dilations")? == [1; 4],
            "dilations is {dilations:?}, but each must be 1"
        );

        let mut shape = this.shape();
        for (axis, len) in shape[this.rank() - 2..].iter_mut().enumerate() {
            let (kernel, stride, before, after) =
                (kernel[axis], strides[axis], pads[axis], pads[axis + 2]);
            require!(
                before + after <= kernel,
                "the pads of an axis add up to more than the kernel's {kernel}"
            );
            let slack = (*len + before + after + if ceil_mode == 0 { 0 } else { stride - 1 })
                .checked_sub(kernel);
            let steps = slack
                .ok_or_else(|| invalid(format!("a kernel of {kernel} does not fit {this}")))?
                / stride;
            // Rounding up never adds a window that would start past the input.
            *len = steps + usize::from(ceil_mode == 0 || steps * stride < *len + before);
        }
        out.check_shape(&shape)?;
        let window = move |axis: usize, position: usize, _, len: usize| {
            let start = position * strides[axis];
            let inside = |padded: usize| padded.saturating_sub(pads[axis]).min(len);
            inside(start)..inside(start + kernel[axis])
        };
        let larger = |max: f64, x: f64| if x > max || x.is_nan() { x } else { max };
        Ok(pool(this, out, window, f64::NEG_INFINITY, larger, |max, _| max))
    }
);

operator!(
    aclnnAdaptiveAvgPool2d,
    aclnnAdaptiveAvgPool2dGetWorkspaceSize,
    |this: Tensor, output_size: Ints, out: Tensor| {
        this.check_type(DTypes::FLOATS)?;
        check_images(&this, &out)?;
        let (format, name) = match this.rank() {
            3 => (aclFormat::ACL_FORMAT_NCL, "NCL"),
            _ => (aclFormat::ACL_FORMAT_NCHW, "NCHW"),
        };
        require!(this.format == format, "{this} must have the format {name}");
        let mut shape = this.shape();
        shape[this.rank() - 2..]
            .copy_from_slice(&repeated(&output_size, &[2], 1, "outputSize")?[..2]);
        out.check_shape(&shape)?;
        let window = |_, position: usize, positions, len: usize| {
            position * len / positions..((position + 1) * len).div_ceil(positions)
        };
        Ok(pool(this, out, window, 0.0, f64::plus, |sum, count| sum / count as f64))
    }
);

fn check_images(input: &Tensor, out: &Tensor) -> Result {
    input.check_rank(3..=4)?;
    require!(
        !input.shape()[input.rank() - 3..].contains(&0),
        "only the batch of {input} may be empty"
    );
    out.check_same_type(input)?;
    out.check_same_format(input)
}

/// An attribute with one of the `allowed` lengths, repeated to four entries. None means `least`.
fn repeated(values: &[i64], allowed: &[usize], least: i64, name: &str) -> Result<[usize; 4]> {
    require!(
        allowed.contains(&values.len()),
        "{name} is {values:?}, but its length must be one of {allowed:?}"
    );
    let mut values = sizes(values, least, name)?.into_iter().cycle();
    Ok([(); 4].map(|()| values.next().unwrap_or(least as usize)))
}

/// `window(axis, position, positions, input_len)` is the stretch of input that an output covers.
/// `finish` gets the combined values of a window and their number.
fn pool(
    input: Tensor,
    out: Tensor,
    window: impl Fn(usize, usize, usize, usize) -> Range<usize> + Send + Sync + 'static,
    identity: f64,
    combine: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
    finish: fn(f64, usize) -> f64,
) -> Plan {
    let sides = |tensor: &Tensor| [2, 1].map(|from_end| tensor.shape()[tensor.rank() - from_end]);
    let (from, to) = (sides(&input), sides(&out));
    let (plane, pooled) = (from[0] * from[1], to[0] * to[1]);
    Plan::new([input], [out], move |[input], [out]| {
        let [rows, columns]: [Vec<_>; 2] = [0, 1]
            .map(|axis| (0..to[axis]).map(|i| window(axis, i, to[axis], from[axis])).collect());
        out.fill_blocks::<f64>(pooled, &|range, results, [scratch, _]| {
            for (index, results) in (range.start / pooled..).zip(results.chunks_exact_mut(pooled)) {
                let values = input.read(index * plane..(index + 1) * plane, scratch);
                for (rows, results) in rows.iter().zip(results.chunks_exact_mut(to[1])) {
                    for (columns, result) in columns.iter().zip(results) {
                        let covered =
                            rows.clone().flat_map(|row| &values[row * from[1]..][columns.clone()]);
                        *result = finish(
                            covered.copied().fold(identity, &combine),
                            rows.len() * columns.len(),
                        );
                    }
                }
            }
        });
    })
}
