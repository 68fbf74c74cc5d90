//! Matrix products in f32, on the `gemm` crate, a tile of the result at a time.

use std::ops::Range;

use super::view_mut::write;
use super::{Axis, Layout, View, ViewMut, parallel};

/// Up to this many rows, repacking the right operand costs more than it saves.
const FEW_ROWS: usize = 48;
/// `gemm` computes a result of up to this many elements by dot products, without repacking.
const UNPACKED_RESULT: usize = 256;
/// Multiply-adds that are worth handing to another core.
const PART: usize = 1 << 18;
/// Elements of the right operand in a tile with few rows, so that a converted copy stays in cache.
const STREAMED: usize = 1 << 16;
/// The largest tile of the result.
const TILE: [usize; 2] = [512, 1536];

/// A strided matrix of `f32`.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    /// Not a slice, since the gaps between elements may be another thread's to write.
    first: *const f32,
    rows: Axis,
    columns: Axis,
    memory: std::marker::PhantomData<&'a [f32]>,
}

impl<'a> Matrix<'a> {
    /// The row-major matrix of that shape at the start of `values`.
    pub fn new(values: &'a [f32], rows: usize, columns: usize) -> Self {
        assert!(rows * columns <= values.len());
        Self::dense(values.as_ptr(), rows, columns)
    }

    fn dense(first: *const f32, rows: usize, columns: usize) -> Self {
        Self::at(
            first,
            Axis {
                len: rows,
                stride: columns,
            },
            Axis {
                len: columns,
                stride: 1,
            },
        )
    }

    fn at(first: *const f32, rows: Axis, columns: Axis) -> Self {
        Self {
            first,
            rows,
            columns,
            memory: std::marker::PhantomData,
        }
    }

    /// A rank-2 view: in place if it holds `f32`, or else converted into `scratch` in memory order.
    fn of(view: &'a View, scratch: &'a mut Vec<f32>) -> Self {
        let (rows, columns) = (view.layout.0[0], view.layout.0[1]);
        if view.holds::<f32>() {
            return Self::at(view.base.cast(), rows, columns);
        }
        let by_column = rows.stride < columns.stride;
        let order = if by_column { [1, 0] } else { [0, 1] };
        // SAFETY: the same elements in another order.
        let ordered = unsafe { view.part(0, view.layout.permuted(order)) };
        scratch.resize(view.len(), 0.0);
        ordered.read_into(0, scratch);
        let dense = Layout::dense(&ordered.layout.shape()).permuted(order);
        Self::at(scratch.as_ptr(), dense.0[0], dense.0[1])
    }

    /// Adds `self × right` to the row-major matrix `sum`.
    pub fn multiply_add(self, right: Matrix, sum: &mut [f32]) {
        let (rows, columns) = (self.rows.len, right.columns.len);
        assert_eq!(sum.len(), rows * columns);
        // SAFETY: `sum` is an exclusive slice of that shape.
        unsafe {
            gemm(
                self,
                right,
                1.0,
                Some(1.0),
                Matrix::dense(sum.as_mut_ptr(), rows, columns),
            )
        }
    }
}

/// `result = scale × left × right + keep × result`. With no `keep`, the result is not read.
///
/// # Safety
/// The elements of `result` are writable and distinct, and nothing else uses them meanwhile.
unsafe fn gemm(left: Matrix, right: Matrix, scale: f32, keep: Option<f32>, result: Matrix) {
    let (m, n, k) = (left.rows.len, right.columns.len, left.columns.len);
    assert_eq!(
        (m, n, k),
        (result.rows.len, result.columns.len, right.rows.len)
    );
    let dot_products = left.columns.stride == 1 && right.rows.stride == 1 && k >= 64;
    let step = match m {
        2..=FEW_ROWS if dot_products => UNPACKED_RESULT / m / 4 * 4,
        _ => n.max(1),
    };
    for column in (0..n).step_by(step) {
        // SAFETY: the shapes agree, each matrix covers its elements, and the caller vouches for
        // the result.
        unsafe {
            gemm::gemm(
                m,
                step.min(n - column),
                k,
                result
                    .first
                    .cast_mut()
                    .wrapping_add(column * result.columns.stride),
                result.columns.stride as isize,
                result.rows.stride as isize,
                keep.is_some(),
                left.first,
                left.columns.stride as isize,
                left.rows.stride as isize,
                right.first.wrapping_add(column * right.columns.stride),
                right.columns.stride as isize,
                right.rows.stride as isize,
                keep.unwrap_or(0.0),
                scale,
                false,
                false,
                false,
                gemm::Parallelism::None,
            );
        }
    }
}

/// A view whose last two axes are matrices.
struct Batch<'v, 'a> {
    view: &'v View<'a>,
    leading: Layout,
    rows: Axis,
    columns: Axis,
}

impl<'v, 'a> Batch<'v, 'a> {
    fn new(view: &'v View<'a>) -> Self {
        let [leading @ .., rows, columns] = &view.layout.0[..] else {
            unreachable!("the operands of a product have two axes or more");
        };
        Self {
            view,
            leading: leading.iter().copied().collect(),
            rows: *rows,
            columns: *columns,
        }
    }

    /// The innermost batch axis and the rows as one axis, if they are evenly spaced.
    fn stacked_rows(&self) -> Option<Axis> {
        let both: Layout = [*self.leading.0.last()?, self.rows].into_iter().collect();
        match both.merged().0[..] {
            [rows] => Some(rows),
            _ => None,
        }
    }

    fn tile(&self, matrix: usize, rows: Range<usize>, columns: Range<usize>) -> View<'a> {
        assert!(rows.end <= self.rows.len && columns.end <= self.columns.len);
        let corner = rows.start * self.rows.stride + columns.start * self.columns.stride;
        let axes = [
            Axis {
                len: rows.len(),
                ..self.rows
            },
            Axis {
                len: columns.len(),
                ..self.columns
            },
        ];
        // SAFETY: `offset_of` stays among the matrices, and the assertion within one.
        unsafe {
            self.view.part(
                self.leading.offset_of(matrix) + corner,
                axes.into_iter().collect(),
            )
        }
    }
}

/// The rows and columns of a tile, chosen so that every core has work.
fn tile_shape(matrices: usize, m: usize, right: &Batch) -> (usize, usize) {
    let (k, n) = (right.rows.len, right.columns.len);
    let even = |len: usize, most: usize| len.div_ceil(len.div_ceil(most));
    if m <= FEW_ROWS {
        // A right operand that lies in rows streams well only in long stretches of them.
        let least = if right.rows.stride == 1 { 16 } else { 1024 };
        return (
            m,
            even(n, (STREAMED / k.max(1)).max(least)).next_multiple_of(8),
        );
    }
    let (mut rows, mut columns) = (even(m, TILE[0]), even(n, TILE[1]));
    let tiles = |rows, columns| matrices * m.div_ceil(rows) * n.div_ceil(columns);
    while rows * columns * k >= 2 * PART
        && rows.max(columns) > 128
        && tiles(rows, columns) < 2 * parallel::threads()
    {
        *(if rows > columns {
            &mut rows
        } else {
            &mut columns
        }) = rows.max(columns).div_ceil(2);
    }
    (rows, columns.next_multiple_of(16))
}

/// `out = scale × left × right + weight × addend` for each matrix of a batch. All the views have
/// the same leading axes, and the addend has the shape of `out`.
pub fn multiply(
    left: &View,
    right: &View,
    scale: f32,
    addend: Option<(&View, f32)>,
    out: &mut ViewMut,
) {
    if out.len() == 0 {
        return;
    }
    let (mut left, mut right, mut out) =
        (Batch::new(left), Batch::new(right), Batch::new(&out.view));
    let addend = addend.map(|(view, weight)| (Batch::new(view), weight));
    // Matrices that share their right operand are one tall matrix, which reads it once.
    while let (None, Some(shared), Some(left_rows), Some(out_rows)) = (
        &addend,
        right.leading.0.last(),
        left.stacked_rows(),
        out.stacked_rows(),
    ) && (shared.stride == 0 || shared.len == 1)
    {
        (left.rows, out.rows) = (left_rows, out_rows);
        for batch in [&mut left, &mut right, &mut out] {
            batch.leading.0.pop();
        }
    }

    let (matrices, m, n, k) = (
        out.leading.len(),
        out.rows.len,
        out.columns.len,
        left.columns.len,
    );
    let (height, width) = tile_shape(matrices, m, &right);
    let (down, across) = (m.div_ceil(height), n.div_ceil(width));
    let tiles = matrices * down * across;
    // With few rows the time goes into reading the right operand, as if there were eight.
    let tiles_per_part = (PART / (height.max(8) * width.min(n) * k.max(1))).max(1);
    parallel::for_each(tiles.div_ceil(tiles_per_part), &|part| {
        let [mut left_scratch, mut right_scratch, mut results] = [const { Vec::new() }; 3];
        for tile in (part * tiles_per_part..tiles).take(tiles_per_part) {
            let (matrix, row, column) = (
                tile / across / down,
                tile / across % down * height,
                tile % across * width,
            );
            let (rows, columns) = (row..m.min(row + height), column..n.min(column + width));
            let left = left.tile(matrix, rows.clone(), 0..k);
            let right = right.tile(matrix, 0..k, columns.clone());
            let target = out.tile(matrix, rows.clone(), columns.clone());
            let (left, right) = (
                Matrix::of(&left, &mut left_scratch),
                Matrix::of(&right, &mut right_scratch),
            );

            let direct = target.holds::<f32>() && (target.layout.0[1].stride == 1 || n == 1);
            let result = if direct {
                Matrix::at(
                    target.base.cast(),
                    target.layout.0[0],
                    Axis {
                        len: columns.len(),
                        stride: 1,
                    },
                )
            } else {
                results.resize(target.len(), 0.0);
                Matrix::dense(results.as_mut_ptr(), rows.len(), columns.len())
            };
            let keep = addend.as_ref().map(|(addend, weight)| {
                let addend = addend.tile(matrix, rows.clone(), columns.clone());
                for row in 0..rows.len() {
                    let first = result
                        .first
                        .cast_mut()
                        .wrapping_add(row * result.rows.stride);
                    // SAFETY: a row of the result is adjacent elements that only this tile has.
                    let lanes = unsafe { std::slice::from_raw_parts_mut(first, columns.len()) };
                    addend.read_into(row * columns.len(), lanes);
                }
                *weight
            });
            // SAFETY: tiles are disjoint parts of a view that is borrowed exclusively.
            unsafe {
                gemm(left, right, scale, keep, result);
                if !direct {
                    write(&target, 0, &mut results);
                }
            }
        }
    });
}
