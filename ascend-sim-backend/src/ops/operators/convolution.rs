//! Convolution in one to three dimensions, plain or transposed, as a product with gathered patches.

use std::ops::Range;

use super::matmul::for_cube;
use super::*;

/// Elements of the patch matrix that are gathered at a time.
const PATCHES: usize = 1 << 18;
const MAX_SIDE_ON_310P: usize = 4096;

operator!(
    aclnnConvolution,
    aclnnConvolutionGetWorkspaceSize,
    |input: Tensor,
     weight: Tensor,
     bias: Option<Tensor>,
     stride: Ints,
     padding: Ints,
     dilation: Ints,
     transposed: bool,
     output_padding: Option<Ints>,
     groups: i64,
     output: Tensor,
     math: i8| {
        ensure!(
            !transposed || output_padding.is_some(),
            ACLNN_ERR_PARAM_NULLPTR,
            "outputPadding is null"
        );
        check_formats(&input, &weight, &output)?;
        let groups = sizes(&[groups], 1, "groups")?[0];
        let windows = windows(
            &input,
            &weight,
            &stride,
            &padding,
            &dilation,
            output_padding.as_deref().filter(|_| transposed),
        )?;
        let (weight, channels) = by_group(weight, &input, groups, transposed)?;
        let lengths = windows.iter().map(|window| window.output);
        output.check_shape(
            &[input.shape()[0], channels].into_iter().chain(lengths).collect::<Shape>(),
        )?;
        bias.iter().try_for_each(|bias| bias.check_type(DTypes::FLOATS))?;
        let bias = or_constant(bias, 0.0, &[channels]);
        bias.check_shape(&[channels])?;

        let [input, weight, output] = for_cube(input, weight, output, math)?;
        let plan =
            Plan::new([input, weight, bias], [output], move |[input, weight, bias], [out]| {
                convolve(&windows, input, weight, bias, out);
            });
        Ok(plan.on_cube())
    }
);

/// How the kernel slides along one spatial axis.
struct Window {
    input: usize,
    output: usize,
    taps: usize,
    stride: usize,
    dilation: usize,
    padding_before: usize,
    transposed: bool,
}

impl Window {
    /// The input position that `tap` brings to the output at `position`, unless that is padding.
    fn source(&self, position: usize, tap: usize) -> Option<usize> {
        let source = if self.transposed {
            let strided = (position + self.padding_before).checked_sub(tap * self.dilation)?;
            strided.is_multiple_of(self.stride).then(|| strided / self.stride)?
        } else {
            (position * self.stride + tap * self.dilation).checked_sub(self.padding_before)?
        };
        (source < self.input).then_some(source)
    }
}

fn check_formats(input: &Tensor, weight: &Tensor, output: &Tensor) -> Result {
    input.check_rank(3..=5)?;
    let (format, name) = match input.rank() {
        3 => (aclFormat::ACL_FORMAT_NCL, "NCL"),
        4 => (aclFormat::ACL_FORMAT_NCHW, "NCHW"),
        _ => (aclFormat::ACL_FORMAT_NCDHW, "NCDHW"),
    };
    for tensor in [input, weight, output] {
        tensor.check_rank(input.rank()..=input.rank())?;
        require!(tensor.format == format, "{tensor} must have the format {name}");
    }
    let small = input.shape()[2..].iter().all(|&len| len <= MAX_SIDE_ON_310P);
    require!(
        small || !chip().is_310p(),
        "on {}, no side of {input} may exceed {MAX_SIDE_ON_310P}",
        chip().name
    );
    Ok(())
}

/// There is an `output_padding` exactly if the convolution is transposed.
fn windows(
    input: &Tensor,
    weight: &Tensor,
    stride: &[i64],
    padding: &[i64],
    dilation: &[i64],
    output_padding: Option<&[i64]>,
) -> Result<Vec<Window>> {
    let axes = input.rank() - 2;
    let per_axis = |values: &[i64], least, name| {
        require!(values.len() == axes, "{name} is {values:?}, but {input} has {axes} spatial axes");
        sizes(values, least, name)
    };
    let (stride, dilation) = (per_axis(stride, 1, "stride")?, per_axis(dilation, 1, "dilation")?);
    let extra = output_padding.map(|values| per_axis(values, 0, "outputPadding")).transpose()?;
    // Each axis has one entry for both ends, or one for each.
    let ends = if axes < 3 && padding.len() == 2 * axes { 2 } else { 1 };
    let padding =
        if ends == 2 { sizes(padding, 0, "padding") } else { per_axis(padding, 0, "padding") }?;

    let window = |axis: usize| {
        let (len, taps, stride, dilation) =
            (input.shape()[axis + 2], weight.shape()[axis + 2], stride[axis], dilation[axis]);
        let (before, after) = (padding[axis * ends], padding[axis * ends + ends - 1]);
        let reach = taps.checked_sub(1)?.checked_mul(dilation)?.checked_add(1)?;
        let output = match &extra {
            None => (len + before + after).checked_sub(reach)? / stride + 1,
            Some(extra) if extra[axis] >= stride.max(dilation) => return None,
            Some(extra) => {
                let last_start = len.checked_sub(1)?.checked_mul(stride)?;
                last_start
                    .checked_add(reach)?
                    .checked_add(extra[axis])?
                    .checked_sub(before + after)?
            }
        };
        Some(Window {
            input: len,
            output,
            taps,
            stride,
            dilation,
            padding_before: before,
            transposed: extra.is_some(),
        })
    };
    let windows: Option<_> = (0..axes).map(window).collect();
    windows.ok_or_else(|| {
        invalid(format!("{weight} does not fit {input} with this stride, padding and dilation"))
    })
}

/// The weight as `[group, output channel, input channel, taps...]`, and the output's channels.
fn by_group(
    mut weight: Tensor,
    input: &Tensor,
    groups: usize,
    transposed: bool,
) -> Result<(Tensor, usize)> {
    let (first, second) = (weight.layout.0[0], weight.layout.0[1]);
    let (input_channels, channels) = match transposed {
        false => (second.len.saturating_mul(groups), first.len),
        true => (first.len, second.len.saturating_mul(groups)),
    };
    require!(
        first.len.is_multiple_of(groups) && input_channels == input.shape()[1],
        "{weight} does not fit the channels of {input} in {groups} groups"
    );
    let len = first.len / groups;
    weight.layout.0[0].len = len;
    weight.layout.0.insert(0, Axis { len: groups, stride: first.stride.saturating_mul(len) });
    if transposed {
        weight.layout.0.swap(1, 2);
    }
    Ok((weight, channels))
}

/// Where in a channel `tap` reads for the output at `position`, both counted over all the axes.
fn source(windows: &[Window], mut position: usize, mut tap: usize) -> Option<usize> {
    let (mut offset, mut stride) = (0, 1);
    for window in windows.iter().rev() {
        offset += stride * window.source(position % window.output, tap % window.taps)?;
        (position, tap, stride) =
            (position / window.output, tap / window.taps, stride * window.input);
    }
    Some(offset)
}

/// Lists, for each tap and then each of `positions`, where in a channel it reads. Padding lies past
/// the end of every channel.
fn list_sources(
    windows: &[Window],
    taps: usize,
    positions: Range<usize>,
    offsets: &mut Vec<usize>,
) {
    let (last, outer) = windows.split_last().expect("there is a spatial axis");
    offsets.clear();
    for tap in 0..taps {
        for line in positions.start / last.output..positions.end.div_ceil(last.output) {
            let (first, inner_tap) = (line * last.output, tap % last.taps);
            let source_line = source(outer, line, tap / last.taps);
            let offset = |at| Some(source_line? * last.input + last.source(at - first, inner_tap)?);
            let stretch = positions.start.max(first)..positions.end.min(first + last.output);
            offsets.extend(stretch.map(|at| offset(at).unwrap_or(usize::MAX)));
        }
    }
}

fn convolve(windows: &[Window], input: &View, weight: &View, bias: &View, out: &mut ViewMut) {
    let product = |size: fn(&Window) -> usize| windows.iter().map(size).product::<usize>();
    let plane = product(|window| window.input);
    let positions = product(|window| window.output);
    let taps = product(|window| window.taps);
    let [groups, filters, channels] = [0, 1, 2].map(|axis| weight.layout().0[axis].len);
    let (depth, group_input, group_output) =
        (channels * taps, channels * plane, filters * positions);
    let step = (PATCHES / depth.max(filters)).max(64);
    let (mut scratch, bias) = (Vec::new(), bias.to_vec::<f32>());
    let weight = weight.read::<f32>(0..weight.len(), &mut scratch);

    // One group of one image.
    let convolve_group = |index: usize, image: &[f32], results: &mut [f32]| {
        let first_filter = index % groups * filters;
        let weight = Matrix::new(&weight[first_filter * depth..], filters, depth);
        let (mut offsets, mut patches, mut sums) = (Vec::new(), Vec::new(), Vec::new());
        for start in (0..positions).step_by(step) {
            let width = step.min(positions - start);
            list_sources(windows, taps, start..start + width, &mut offsets);
            patches.clear();
            for channel in (0..channels).map(|channel| &image[channel * plane..][..plane]) {
                patches.extend(offsets.iter().map(|&at| channel.get(at).unwrap_or(&0.0)));
            }
            sums.clear();
            for &bias in &bias[first_filter..][..filters] {
                sums.resize(sums.len() + width, bias);
            }
            weight.multiply_add(Matrix::new(&patches, depth, width), &mut sums);
            for (results, sums) in results.chunks_mut(positions).zip(sums.chunks(width)) {
                results[start..][..width].copy_from_slice(sums);
            }
        }
    };
    out.fill_blocks(group_output, &|range, results, [scratch, _]| {
        for (index, results) in (range.start / group_output..).zip(results.chunks_mut(group_output))
        {
            let image = input.read(index * group_input..(index + 1) * group_input, scratch);
            convolve_group(index, image, results);
        }
    });
}
