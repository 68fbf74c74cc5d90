//! Operators that slide a window over sequences and images, channels first.

use super::normalization::channels_first;
use super::{Float, aclnn, check_parameter, operators, optional, signed};
use crate::TensorView;
use crate::error::Result;
use crate::tensor::{Operand, Shape, ensure};

/// The most that CANN takes for a window's size, stride, padding or dilation.
const MAX_SETTING: usize = i32::MAX as usize;

/// The settings of a convolution over `N` axes: 1 for sequences, 2 for images.
///
/// ```
/// let halving = acl_rs::Convolution { stride: [2, 2], padding: [1, 1], ..Default::default() };
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convolution<const N: usize> {
    /// The step between windows; 1 by default.
    pub stride: [usize; N],
    /// The zeros added at both ends of each axis; none by default.
    pub padding: [usize; N],
    /// The step between the elements of a window; 1 by default.
    pub dilation: [usize; N],
    /// Into how many independent groups the channels fall; 1 by default.
    pub groups: usize,
    /// `Some` makes it a transposed convolution, and says by how much to lengthen each output axis.
    pub transposed: Option<[usize; N]>,
}

impl<const N: usize> Default for Convolution<N> {
    fn default() -> Self {
        Self { stride: [1; N], padding: [0; N], dilation: [1; N], groups: 1, transposed: None }
    }
}

/// The windows of a pooling, as `[height, width]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pooling {
    /// The size of a window.
    pub kernel: [usize; 2],
    /// The step between windows.
    pub stride: [usize; 2],
    /// How far a window may reach past each edge: at most half its size.
    pub padding: [usize; 2],
    /// Whether to keep a last window that does not fit whole.
    pub ceil: bool,
}

impl Pooling {
    /// Windows that lie side by side, without padding.
    pub fn new(kernel: [usize; 2]) -> Self {
        Self { kernel, stride: kernel, padding: [0; 2], ceil: false }
    }
}

operators! {
    /// Convolves `x`, which is `[batch, channels, ..]`, with a weight that is
    /// `[outputs, channels / groups, ..]`, or `[channels, outputs / groups, ..]` if transposed. The
    /// bias is `[outputs]`.
    ///
    /// For `f32`, expect to need [`Precision::Reduced`](crate::Precision::Reduced).
    #[doc(alias = "aclnnConvolution")]
    fn convolution, convolution_into<T: Float, const N>(
        x, weight; bias: Option<TensorView<'_, T>>, settings: Convolution<N>
    ) {
        shape: settings.output_shape(x, weight, optional(&bias)),
        run: |stream, out| stream.on_cube(out, &|out, mode| {
            let Convolution { stride, padding, dilation, groups, transposed } = settings;
            let (format, longer) = (channels_first(x), transposed.unwrap_or([0; N]));
            aclnn!(stream, aclnnConvolution / aclnnConvolutionGetWorkspaceSize(
                (x, format), (weight, format), optional(&bias), signed(&stride), signed(&padding), signed(&dilation),
                transposed.is_some(), signed(&longer), groups as i64, (out, format), mode
            ))
        }),
    }

    /// The greatest element of each window of `[batch, channels, height, width]`, where the batch
    /// is optional. Ascend 310P lacks it.
    #[doc(alias = "aclnnMaxPool")]
    fn max_pool2d, max_pool2d_into<T: Float>(x; windows: Pooling) {
        shape: with_image_size(x, |axis, size| windows.count(axis, size)),
        run: |stream, out| {
            let Pooling { kernel, stride, padding, ceil } = windows;
            let (format, automatic_padding, dilation) = (channels_first(x), 0i64, [1i64; 2]);
            aclnn!(stream, aclnnMaxPool / aclnnMaxPoolGetWorkspaceSize(
                (x, format), signed(&kernel), signed(&stride), automatic_padding, signed(&padding), dilation,
                i64::from(ceil), (out, format)
            ))
        },
    }

    /// Averages `[batch, channels, height, width]`, where the batch is optional, to `size`.
    #[doc(alias = "aclnnAdaptiveAvgPool2d")]
    fn adaptive_avg_pool2d, adaptive_avg_pool2d_into<T: Float>(x; size: [usize; 2]) {
        shape: with_image_size(x, |axis, _| Ok(size[axis])),
        run: |stream, out| {
            let format = channels_first(x);
            aclnn!(stream, aclnnAdaptiveAvgPool2d / aclnnAdaptiveAvgPool2dGetWorkspaceSize(
                (x, format), signed(&size), (out, format)
            ))
        },
    }
}

impl<const N: usize> Convolution<N> {
    fn output_shape(
        &self,
        x: &Operand<'_>,
        weight: &Operand<'_>,
        bias: Option<&Operand<'_>>,
    ) -> Result<Shape> {
        ensure!(N == 1 || N == 2, "a convolution is over 1 or 2 axes, not {N}");
        ensure!(x.rank() == N + 2 && weight.rank() == N + 2, "both must have {} axes", N + 2);
        let (sizes, filter, groups) = (x.shape(), weight.shape(), self.groups);
        ensure!(!weight.is_empty() && !sizes[1..].contains(&0), "only the batch may be empty");
        ensure!(
            filter[0].checked_rem(groups) == Some(0),
            "the weight does not fall into {groups} groups"
        );
        let (channels, outputs) = match self.transposed {
            None => (filter[1] * groups, filter[0]),
            Some(_) => (filter[0], filter[1] * groups),
        };
        ensure!(
            sizes[1] == channels,
            "the weight is for {channels} channels, but x has {}",
            sizes[1]
        );
        check_parameter("bias", bias, &[outputs])?;
        let mut lengths = [0; N];
        for (axis, length) in lengths.iter_mut().enumerate() {
            *length = self.output_length(axis, sizes[axis + 2], filter[axis + 2])?;
        }
        Shape::collect([sizes[0], outputs].into_iter().chain(lengths))
    }

    fn output_length(&self, axis: usize, size: usize, kernel: usize) -> Result<usize> {
        let (stride, padding, dilation) =
            (self.stride[axis], self.padding[axis], self.dilation[axis]);
        check_window(kernel, stride, padding, dilation)?;
        let span = dilation * (kernel - 1) + 1;
        let Some(longer) = self.transposed.map(|longer| longer[axis]) else {
            return Ok(room(size, padding, span)? / stride + 1);
        };
        ensure!(
            longer < stride.max(dilation),
            "the output can be lengthened by less than the stride or dilation"
        );
        let full = (size - 1).saturating_mul(stride).saturating_add(span + longer);
        ensure!(full > 2 * padding, "a padding of {padding} leaves no output");
        Ok(full - 2 * padding)
    }
}

impl Pooling {
    fn count(&self, axis: usize, size: usize) -> Result<usize> {
        let (kernel, stride, padding) = (self.kernel[axis], self.stride[axis], self.padding[axis]);
        check_window(kernel, stride, padding, 1)?;
        ensure!(
            padding <= kernel / 2,
            "a padding of {padding} is more than half a window of {kernel}"
        );
        let overhang = if self.ceil { stride - 1 } else { 0 };
        let steps = room(size + overhang, padding, kernel)? / stride;
        // A window that would start in the padding at the end has nothing in it.
        Ok(steps + usize::from(steps * stride < size + padding))
    }
}

fn check_window(kernel: usize, stride: usize, padding: usize, dilation: usize) -> Result<()> {
    let steps = [kernel, stride, dilation];
    ensure!(
        steps.iter().all(|step| (1..=MAX_SETTING).contains(step)) && padding <= MAX_SETTING,
        "a window's size {kernel}, stride {stride} and dilation {dilation} must be positive, \
         and like its padding {padding}, below 2^31"
    );
    Ok(())
}

/// How far a window of `span` can move along a padded axis.
fn room(size: usize, padding: usize, span: usize) -> Result<usize> {
    let padded = size + 2 * padding;
    ensure!(span <= padded, "a window that spans {span} does not fit the padded input");
    Ok(padded - span)
}

/// The shape of `x`, with `resize(axis, size)` for its height and width.
fn with_image_size(
    x: &Operand<'_>,
    resize: impl Fn(usize, usize) -> Result<usize>,
) -> Result<Shape> {
    ensure!(matches!(x.rank(), 3 | 4), "x must have 3 or 4 axes");
    let (leading, image) = x.shape().split_at(x.rank() - 2);
    ensure!(!image.contains(&0), "the height and width must not be 0");
    Shape::collect(leading.iter().copied().chain([resize(0, image[0])?, resize(1, image[1])?]))
}
