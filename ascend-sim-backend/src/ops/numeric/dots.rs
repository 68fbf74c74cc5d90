//! A few rows times a transposed weight, as dot products: the shape of all small-batch inference.
//!
//! The weight is read once, in order, from far memory. `gemm` repacks it or waits for it; here the
//! next columns are fetched while these are multiplied.

use pulp::{Arch, Simd, WithSimd};

use super::matrix::Product;

/// Columns of the right operand that are multiplied at once.
const COLUMNS: usize = 4;
const PREFETCH_DISTANCE: usize = 2 * COLUMNS;
/// Elements of the left operand that stay in the first-level cache beside those columns.
const CACHED: usize = 6000;
/// Shorter slices of the depth would spend their time adding up lanes.
const LEAST_DEPTH: usize = 384;

/// # Safety
/// As for [`Product::compute`]. Also, the shapes agree, and the depth is adjacent and not empty.
pub(super) unsafe fn compute(mut product: Product) {
    let Product { left, right, .. } = product;
    let depth = left.columns.len;
    let most = LEAST_DEPTH.max(CACHED / left.rows.len.max(1));
    let slice = depth.div_ceil(depth.div_ceil(most)).next_multiple_of(16);
    for start in (0..depth).step_by(slice) {
        (product.left.first, product.right.first) =
            (left.element(0, start), right.element(start, 0));
        product.left.columns.len = slice.min(depth - start);
        product.right.rows.len = product.left.columns.len;
        Arch::new().dispatch(Dots(product));
        product.keep = Some(1.0);
    }
}

/// A product that meets the conditions of [`compute`].
struct Dots<'a>(Product<'a>);

impl WithSimd for Dots<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (m, n) = (self.0.result.rows.len, self.0.result.columns.len);
        // As many as leave registers for the columns and one row.
        let most_rows = if S::REGISTER_COUNT >= 32 { 5 } else { 2 };
        let groups = m.div_ceil(most_rows);
        for column in (0..n).step_by(COLUMNS) {
            let mut row = 0;
            // Each group fetches its share of the columns to come.
            let mut ahead = Prefetcher {
                next: self.0.right.element(0, column + PREFETCH_DISTANCE),
                column_stride: self.0.right.columns.stride,
                step: S::F32_LANES.div_ceil(groups),
            };
            for group in 0..groups {
                let rows = (m - row).div_ceil(groups - group);
                match rows {
                    1 => self.block::<S, 1>(simd, row, column, &mut ahead),
                    2 => self.block::<S, 2>(simd, row, column, &mut ahead),
                    3 => self.block::<S, 3>(simd, row, column, &mut ahead),
                    4 => self.block::<S, 4>(simd, row, column, &mut ahead),
                    _ => self.block::<S, 5>(simd, row, column, &mut ahead),
                }
                row += rows;
            }
        }
    }
}

impl Dots<'_> {
    /// Computes `ROWS` by [`COLUMNS`] results from that corner on.
    #[inline(always)]
    fn block<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        row: usize,
        column: usize,
        ahead: &mut Prefetcher,
    ) {
        let Product { left, right, scale, keep, result } = self.0;
        let (depth, last) = (left.columns.len, right.columns.len - 1);
        let rows: [_; ROWS] = std::array::from_fn(|i| left.element(row + i, 0));
        // Past the edge, the last column is multiplied again and the result dropped.
        let columns: [_; COLUMNS] = std::array::from_fn(|j| right.element(0, last.min(column + j)));

        let mut sums = [[simd.splat_f32s(0.0); COLUMNS]; ROWS];
        let whole = depth - depth % S::F32_LANES;
        for at in (0..whole).step_by(S::F32_LANES) {
            ahead.advance();
            // SAFETY: each row and column has `depth` adjacent elements.
            let load =
                |first: *mut f32| unsafe { first.add(at).cast::<S::f32s>().read_unaligned() };
            for i in 0..ROWS {
                for j in 0..COLUMNS {
                    sums[i][j] = simd.mul_add_e_f32s(load(rows[i]), load(columns[j]), sums[i][j]);
                }
            }
        }
        let mut totals = [[0.0; COLUMNS]; ROWS];
        for i in 0..ROWS {
            for j in 0..COLUMNS {
                totals[i][j] = simd.reduce_sum_f32s(sums[i][j]);
            }
        }

        for (i, totals) in totals.iter().enumerate() {
            for (j, mut total) in totals.iter().copied().enumerate().take(last + 1 - column) {
                let target = result.element(row + i, column + j);
                // SAFETY: these are elements of the operands, and of a result that is ours.
                unsafe {
                    (whole..depth).for_each(|at| total += *rows[i].add(at) * *columns[j].add(at));
                    *target = scale * total + keep.map_or(0.0, |keep| keep * *target);
                }
            }
        }
    }
}

/// Walks along [`COLUMNS`] columns, asking for them to be brought into the cache.
struct Prefetcher {
    next: *const f32,
    column_stride: usize,
    step: usize,
}

impl Prefetcher {
    #[inline(always)]
    fn advance(&mut self) {
        for column in 0..COLUMNS {
            prefetch(self.next.wrapping_add(column * self.column_stride));
        }
        self.next = self.next.wrapping_add(self.step);
    }
}

/// A hint, which other CPUs do without.
#[inline(always)]
fn prefetch(_address: *const f32) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, so any address will do.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}
