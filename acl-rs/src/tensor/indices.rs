//! Indices that are known to be in range, since no operator checks them.

use super::{Layout, Tensor, TensorView, ensure};
use crate::Stream;
use crate::error::{Error, Result};

/// A tensor of indices that are all below a bound, for [`Stream::embedding`] and
/// [`Stream::index_select`]. On an NPU, an index out of range would read foreign memory.
///
/// They come from [`Stream::indices`], which checks them on the host, or from [`Stream::argmax`].
/// The bound never changes and every write is checked, so a graph that uses them stays in range too.
///
/// ```compile_fail,E0277
/// # let stream = acl_rs::Context::shared(0)?.create_stream()?;
/// let indices = stream.indices(&[1], &[0], 4)?;
/// stream.fill_tensor(indices.view(), 99)?;
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[derive(Debug)]
pub struct Indices<'context> {
    pub(crate) tensor: Tensor<'context, i64>,
    bound: usize,
}

impl<'context> Indices<'context> {
    /// Takes indices that were computed on the device.
    ///
    /// # Safety
    /// Every element is in `0..bound`, now and after any replay of a graph that writes the tensor.
    pub unsafe fn new_unchecked(tensor: Tensor<'context, i64>, bound: usize) -> Self {
        Self { tensor, bound }
    }

    /// What every index is below.
    pub fn bound(&self) -> usize {
        self.bound
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        self.tensor.shape()
    }

    /// The same indices in another shape of as many elements.
    pub fn into_shape(self, shape: &[usize]) -> Result<Self> {
        let tensor = self.tensor.into_shape(shape)?;
        Ok(Self { tensor, ..self })
    }

    /// The indices as numbers, to read.
    pub fn view(&self) -> TensorView<'_, i64> {
        self.tensor.view()
    }

    /// Fails unless they are all below `size`.
    pub(crate) fn check_below(&self, size: usize) -> Result<()> {
        let bound = self.bound;
        ensure!(
            bound <= size,
            "the indices {:?} have the bound {bound}, but the axis has only {size} entries",
            self.shape()
        );
        Ok(())
    }
}

impl super::AsTensor for Indices<'_> {
    type Element = i64;

    fn as_view(&self) -> TensorView<'_, i64> {
        self.view()
    }
}

impl<'context> Stream<'context> {
    /// Uploads indices, each of which must be below `bound`.
    ///
    /// ```
    /// let stream = acl_rs::Context::shared(0)?.create_stream()?;
    /// let table = stream.tensor(&[3, 2], &[0.0f32, 0.5, 1.0, 1.5, 2.0, 2.5])?;
    /// let rows = stream.embedding(&table, &stream.indices(&[2], &[2, 0], 3)?)?;
    /// assert_eq!(stream.to_vec(&rows)?, [2.0, 2.5, 0.0, 0.5]);
    /// assert!(stream.indices(&[1], &[3], 3).is_err());
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    pub fn indices(
        &self,
        shape: &[usize],
        values: &[u32],
        bound: usize,
    ) -> Result<Indices<'context>> {
        let tensor = self.tensor(shape, &checked(values, bound)?)?;
        Ok(Indices { tensor, bound })
    }

    /// Overwrites indices with as many others below the same bound, as before a graph's replay.
    pub fn set_indices(&self, values: &[u32], target: &mut Indices<'_>) -> Result<()> {
        Layout::filling(values.len(), target.shape())?;
        self.copy(&checked(values, target.bound)?, &mut target.tensor.buffer)
    }
}

fn checked(values: &[u32], bound: usize) -> Result<Vec<i64>> {
    match values.iter().position(|&value| value as usize >= bound) {
        None => Ok(values.iter().map(|&value| value.into()).collect()),
        Some(at) => Err(Error::invalid(format_args!(
            "the index {} at position {at} is not below {bound}",
            values[at]
        ))),
    }
}
