//! Sums, means and the position of the maximum.

use super::vector::{fold, vectorised};
use super::*;

operator!(
    aclnnReduceSum,
    aclnnReduceSumGetWorkspaceSize,
    |this: Tensor, dims: Ints, keep_dims: bool, dtype: DType, out: Tensor| {
        this.check_type(DTypes::COMMON)?;
        out.check_type(DTypes::COMMON)?;
        require!(out.dtype == dtype, "{out} must have the type {dtype}");
        let sum = Reduction::new(this.through(dtype), &dims, keep_dims, out)?;
        Ok(if dtype.is_float() {
            sum.plan::<f64>(|sum, _| sum)
        } else {
            sum.plan::<i64>(|sum, _| sum)
        })
    }
);

operator!(
    aclnnMean,
    aclnnMeanGetWorkspaceSize,
    |this: Tensor, dim: Ints, keep_dim: bool, dtype: DType, out: Tensor| {
        this.check_type(DTypes::NUMBERS)?;
        check_type(dtype, DTypes::NUMBERS, "dtype")?;
        out.check_type(DTypes::NUMBERS)?;
        require!(this.dtype.converts_to(dtype), "the mean of {this} cannot have the type {dtype}");
        out.check_holds(dtype)?;
        let mean = Reduction::new(this.through(dtype), &dim, keep_dim, out.through(dtype))?;
        Ok(if dtype.is_float() {
            mean.plan::<f64>(|sum, count| sum / count as f64)
        } else {
            mean.plan::<i64>(|sum, count| sum / count.max(1) as i64)
        })
    }
);

operator!(
    aclnnArgMax,
    aclnnArgMaxGetWorkspaceSize,
    |this: Tensor, dim: i64, keepdim: bool, out: Tensor| {
        this.check_type(DTypes::NUMBERS)?;
        out.check_type(DTypes::INDICES)?;
        let Reduction { input, out, kept, reduced, count } =
            Reduction::new(this, &[dim], keepdim, out)?;
        // With nothing to choose from, CANN succeeds and writes nothing.
        let out = if count == 0 { Tensor::absent() } else { out };
        let position_of_max = with_lane!(input.dtype, T => position_of_max::<T>);
        Ok(Plan::new(
            [input.permuted(kept.into_iter().chain(reduced))],
            [out],
            move |[input], [out]| {
                position_of_max(input, count, out);
            },
        ))
    }
);

struct Reduction {
    input: Tensor,
    out: Tensor,
    kept: Shape,
    reduced: Shape,
    /// Input elements per result.
    count: usize,
}

impl Reduction {
    /// No `dims` means all of them.
    fn new(input: Tensor, dims: &[i64], keep: bool, out: Tensor) -> Result<Self> {
        let mut named = Shape::new();
        for &dim in dims {
            let axis = input.axis(dim)?;
            require!(!named.contains(&axis), "{dims:?} names axis {axis} twice");
            named.push(axis);
        }
        let (input, out) = (input.at_least_1d(), out.at_least_1d());
        let is_reduced = |axis: &usize| named.is_empty() || named.contains(axis);
        let (reduced, kept): (Shape, Shape) = (0..input.rank()).partition(is_reduced);
        let lengths = input.shape();
        let length = |axis| {
            if is_reduced(&axis) { keep.then_some(1) } else { Some(lengths[axis]) }
        };
        let shape: Shape = (0..input.rank()).filter_map(length).collect();
        out.check_shape(if shape.is_empty() { &[1] } else { &shape })?;
        let count = reduced.iter().map(|&axis| lengths[axis]).product();
        Ok(Self { input, out, kept, reduced, count })
    }

    /// Sums, and gives `finish` each sum and the number of its terms.
    fn plan<T: Lane>(self, finish: fn(T, usize) -> T) -> Plan {
        let Self { input, out, kept, reduced, count } = self;
        // Walk memory in order: along the terms of one sum, or across many sums at once.
        let finest = |axes: &Shape| {
            let axes = axes.iter().map(|&axis| input.layout.0[axis]).filter(|axis| axis.len > 1);
            axes.map(|axis| axis.stride).min().unwrap_or(usize::MAX)
        };
        let across = finest(&kept) < finest(&reduced);
        let (outer, inner) = if across { (reduced, kept) } else { (kept, reduced) };
        Plan::new([input.permuted(outer.into_iter().chain(inner))], [out], move |[input], [out]| {
            let sums = out.len();
            out.fill_blocks(1, &|range, results: &mut [T], [scratch, _]| {
                results.fill(T::default());
                if across {
                    for start in (0..count).map(|term| term * sums + range.start) {
                        let terms = input.read(start..start + range.len(), scratch);
                        results
                            .iter_mut()
                            .zip(terms)
                            .for_each(|(sum, &term)| *sum = sum.plus(term));
                    }
                } else {
                    for (row, sum) in range.zip(&mut *results) {
                        for_blocks(input, row, count, scratch, |_, terms| {
                            *sum = sum.plus(vectorised(
                                #[inline(always)]
                                || fold(terms, T::default(), |x| x, T::plus),
                            ));
                        });
                    }
                }
                results.iter_mut().for_each(|sum| *sum = finish(*sum, count));
            });
        })
    }
}

/// Visits row number `row`, of `len` elements, in blocks, each with its position in the row.
fn for_blocks<T: Lane>(
    input: &View,
    row: usize,
    len: usize,
    scratch: &mut Vec<T>,
    mut visit: impl FnMut(usize, &[T]),
) {
    for start in (0..len).step_by(BLOCK) {
        visit(start, input.read(row * len + start..row * len + len.min(start + BLOCK), scratch));
    }
}

/// The first of equal maxima wins, and NaN counts as the largest value, as in PyTorch.
fn position_of_max<T: Lane>(input: &View, len: usize, out: &mut ViewMut) {
    let is_nan = |x: T| x.partial_cmp(&x).is_none();
    out.fill_blocks::<i64>(1, &|rows, results, _| {
        let mut scratch = Vec::<T>::new();
        for (row, result) in rows.zip(results) {
            let mut max = None;
            for_blocks(input, row, len, &mut scratch, |start, values| {
                for (position, &value) in (start..).zip(values) {
                    if max.is_none_or(|max| value > max || is_nan(value) && !is_nan(max)) {
                        (max, *result) = (Some(value), position as i64);
                    }
                }
            });
        }
    });
}
