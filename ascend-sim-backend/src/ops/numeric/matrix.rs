//! One product of `f32` matrices, on one core.

use std::marker::PhantomData;

use super::{Axis, Layout, View, dots};

/// Up to this many rows, repacking the right operand costs more than it saves.
pub(super) const FEW_ROWS: usize = 64;
/// Shorter dot products spend their time adding up lanes.
const LONG_DOT: usize = 64;

/// A strided matrix of `f32`.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    /// Not a slice, since the gaps between elements may be another thread's to write.
    pub(super) first: *mut f32,
    pub(super) rows: Axis,
    pub(super) columns: Axis,
    memory: PhantomData<&'a [f32]>,
}

impl<'a> Matrix<'a> {
    /// The row-major matrix of that shape at the start of `values`.
    pub fn new(values: &'a [f32], rows: usize, columns: usize) -> Self {
        assert!(rows * columns <= values.len());
        Self::at(values.as_ptr().cast_mut(), &Layout::dense(&[rows, columns]))
    }

    /// The same, as a place for results.
    pub(super) fn new_mut(values: &'a mut [f32], rows: usize, columns: usize) -> Self {
        assert!(rows * columns <= values.len());
        Self::at(values.as_mut_ptr(), &Layout::dense(&[rows, columns]))
    }

    fn at(first: *mut f32, layout: &Layout) -> Self {
        Self { first, rows: layout.0[0], columns: layout.0[1], memory: PhantomData }
    }

    /// A rank-2 view in place, if it holds `f32`.
    pub(super) fn in_place(view: &'a View) -> Option<Self> {
        view.holds::<f32>().then(|| Self::at(view.base.cast(), &view.layout))
    }

    /// A rank-2 view: in place if possible, or else converted into `scratch` in memory order.
    pub(super) fn of(view: &'a View, scratch: &'a mut Vec<f32>) -> Self {
        Self::in_place(view).unwrap_or_else(|| {
            let by_column = view.layout.0[0].stride < view.layout.0[1].stride;
            let order = if by_column { [1, 0] } else { [0, 1] };
            // SAFETY: the same elements in another order.
            let ordered = unsafe { view.part(0, view.layout.permuted(order)) };
            scratch.resize(view.len(), 0.0);
            ordered.read_into(0, scratch);
            let layout = Layout::dense(&ordered.layout.shape()).permuted(order);
            Self::at(scratch.as_mut_ptr(), &layout)
        })
    }

    pub(super) fn element(self, row: usize, column: usize) -> *mut f32 {
        self.first.wrapping_add(row * self.rows.stride + column * self.columns.stride)
    }

    /// Adds `self × right` to the row-major matrix `sum`.
    pub fn multiply_add(self, right: Matrix, sum: &mut [f32]) {
        let result = Matrix::new_mut(sum, self.rows.len, right.columns.len);
        let product = Product { left: self, right, scale: 1.0, keep: Some(1.0), result };
        // SAFETY: the result is an exclusive slice.
        unsafe { product.compute() }
    }
}

/// `result = scale × left × right + keep × result`. With no `keep`, the result is not read.
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    pub(super) left: Matrix<'a>,
    pub(super) right: Matrix<'a>,
    pub(super) scale: f32,
    pub(super) keep: Option<f32>,
    pub(super) result: Matrix<'a>,
}

impl Product<'_> {
    /// # Safety
    /// The elements of `result` are writable and distinct, and nothing else uses them meanwhile.
    pub(super) unsafe fn compute(self) {
        let Self { left, right, scale, keep, result } = self;
        let (m, n, k) = (left.rows.len, right.columns.len, left.columns.len);
        assert!((m, n, k) == (result.rows.len, result.columns.len, right.rows.len));
        let adjacent = left.columns.stride == 1 && right.rows.stride == 1;
        // One row leaves no arithmetic to hide the reading behind, and `gemm` streams it well.
        if (2..=FEW_ROWS).contains(&m) && k >= LONG_DOT && adjacent {
            // SAFETY: the shapes agree, the depth is contiguous, and the caller vouches for the rest.
            return unsafe { dots::compute(self) };
        }
        // SAFETY: the shapes agree, and the caller vouches for the result.
        unsafe {
            gemm::gemm(
                m,
                n,
                k,
                result.first,
                result.columns.stride as isize,
                result.rows.stride as isize,
                keep.is_some(),
                left.first,
                left.columns.stride as isize,
                left.rows.stride as isize,
                right.first,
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
