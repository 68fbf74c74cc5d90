//! Batches of matrix products, cut into tiles of the result for the cores to share.

use std::ops::Range;

use super::matrix::{FEW_ROWS, Product};
use super::view_mut::write;
use super::{Axis, Layout, Matrix, View, ViewMut, parallel};

/// Multiply-adds that are worth handing to another core.
const PART: usize = 1 << 18;
/// Elements of the right operand in a tile with few rows, so that a converted copy stays in cache.
const STREAMED: usize = 1 << 16;
/// Each tile repacks its columns of the right operand, so tiles are tall.
const TILE_ROWS: usize = 1024;
const TILE_COLUMNS: usize = 384;
/// Columns that fill the registers of `gemm`'s widest kernel.
const PANEL: usize = 64;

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
        Self { view, leading: leading.iter().copied().collect(), rows: *rows, columns: *columns }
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
        let axes =
            [Axis { len: rows.len(), ..self.rows }, Axis { len: columns.len(), ..self.columns }];
        // SAFETY: `offset_of` stays among the matrices, and the assertion within one.
        unsafe {
            self.view.part(self.leading.offset_of(matrix) + corner, axes.into_iter().collect())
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
        let most = least.max(STREAMED / k.max(1));
        return (m, even(n, most).next_multiple_of(8));
    }
    let mut rows = even(m, TILE_ROWS);
    let mut columns = even(n, TILE_COLUMNS).next_multiple_of(PANEL);
    while matrices * m.div_ceil(rows) * n.div_ceil(columns) < 2 * parallel::threads() {
        if columns > PANEL {
            columns -= PANEL;
        } else if rows > 2 * FEW_ROWS {
            rows = rows.div_ceil(2);
        } else {
            break;
        }
    }
    (rows, columns)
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
    while let (None, Some(shared), Some(left_rows), Some(out_rows)) =
        (&addend, right.leading.0.last(), left.stacked_rows(), out.stacked_rows())
        && (shared.stride == 0 || shared.len == 1)
    {
        (left.rows, out.rows) = (left_rows, out_rows);
        for batch in [&mut left, &mut right, &mut out] {
            batch.leading.0.pop();
        }
    }

    let (m, n, k) = (out.rows.len, out.columns.len, left.columns.len);
    let (height, width) = tile_shape(out.leading.len(), m, &right);
    let (down, across) = (m.div_ceil(height), n.div_ceil(width));
    let tiles = out.leading.len() * down * across;
    // With few rows the time goes into reading the right operand, as if there were eight.
    let tiles_per_part = (PART / (height.max(8) * width.min(n) * k.max(1))).max(1);
    parallel::for_each(tiles.div_ceil(tiles_per_part), &|part| {
        let mut scratch = Default::default();
        for index in (part * tiles_per_part..tiles).take(tiles_per_part) {
            let matrix = index / across / down;
            let (row, column) = (index / across % down * height, index % across * width);
            let (rows, columns) = (row..m.min(row + height), column..n.min(column + width));
            let addend = addend.as_ref().map(|(addend, weight)| {
                (addend.tile(matrix, rows.clone(), columns.clone()), *weight)
            });
            let tile = Tile {
                left: left.tile(matrix, rows.clone(), 0..k),
                right: right.tile(matrix, 0..k, columns.clone()),
                scale,
                addend,
                out: out.tile(matrix, rows, columns),
            };
            // SAFETY: tiles are disjoint parts of a view that is borrowed exclusively.
            unsafe { tile.compute(&mut scratch) };
        }
    });
}

/// One core's share of a product, in the types in which it is stored.
struct Tile<'a> {
    left: View<'a>,
    right: View<'a>,
    scale: f32,
    addend: Option<(View<'a>, f32)>,
    out: View<'a>,
}

impl Tile<'_> {
    /// # Safety
    /// The elements of `out` are writable and distinct, and nothing else uses them meanwhile.
    unsafe fn compute(&self, [for_left, for_right, results]: &mut [Vec<f32>; 3]) {
        let (left, right) = (Matrix::of(&self.left, for_left), Matrix::of(&self.right, for_right));
        let (addend, keep) = self.addend.as_ref().map(|(view, weight)| (view, *weight)).unzip();
        let product = |result| Product { left, right, scale: self.scale, keep, result };
        let in_place =
            Matrix::in_place(&self.out).filter(|_| addend.is_none_or(View::holds::<f32>));
        // SAFETY: `out` is the caller's duty, and `results` is exclusive.
        unsafe {
            if let Some(out) = in_place {
                addend.inspect(|addend| addend.copy_to(&self.out));
                product(out).compute();
            } else {
                results.resize(self.out.len(), 0.0);
                addend.inspect(|addend| addend.read_into(0, results));
                product(Matrix::new_mut(results, left.rows.len, right.columns.len)).compute();
                write(&self.out, 0, results);
            }
        }
    }
}
