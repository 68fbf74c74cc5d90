//! Device memory with a shape. The operators on it are in `ops`.

mod indices;
mod layout;
mod operand;
mod shape;
mod view;

use std::fmt;

pub use self::indices::Indices;
pub(crate) use self::layout::Layout;
pub(crate) use self::operand::Operand;
pub(crate) use self::shape::{MAX_RANK, Shape, ensure};
pub use self::view::{AsTensor, AsTensorMut, TensorView, TensorViewMut};
use crate::error::Result;
use crate::order::Mode;
use crate::{DeviceBuffer, DeviceViewMut, Element, Stream};

/// A [`DeviceBuffer`] with a shape of at most 8 axes, in row-major order.
///
/// Operators are methods of [`Stream`]. Each comes in two forms: `add` returns a new tensor, and
/// `add_into` writes an existing tensor or view.
///
/// ```
/// let stream = acl_rs::Context::shared(0)?.create_stream()?;
/// let matrix = stream.tensor(&[2, 3], &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let offsets = stream.tensor(&[2], &[10.0, 20.0])?;
///
/// let sum = stream.add(matrix.transpose(0, 1)?, &offsets)?;
/// assert_eq!(sum.shape(), [3, 2]);
/// assert_eq!(stream.to_vec(sum.slice(0, 1..)?)?, [12.0, 25.0, 13.0, 26.0]);
/// # Ok::<(), acl_rs::Error>(())
/// ```
///
/// The operands of one operator have one element type; [`Stream::cast`] converts.
///
/// ```compile_fail,E0271
/// # let stream = acl_rs::Context::shared(0)?.create_stream()?;
/// let (floats, integers) = (stream.tensor(&[1], &[1.0f32])?, stream.tensor(&[1], &[1i32])?);
/// stream.add(&floats, &integers)?;
/// # Ok::<(), acl_rs::Error>(())
/// ```
///
/// A view cannot outlive its tensor.
///
/// ```compile_fail,E0505
/// # let stream = acl_rs::Context::shared(0)?.create_stream()?;
/// let matrix = stream.zero_tensor::<f32>(&[2, 3])?;
/// let row = matrix.select(0, 1)?;
/// drop(matrix);
/// stream.relu(row)?;
/// # Ok::<(), acl_rs::Error>(())
/// ```
pub struct Tensor<'context, T> {
    buffer: DeviceBuffer<'context, T>,
    /// Dense, and of the buffer's length.
    layout: Layout,
}

impl<'context, T: Element> Tensor<'context, T> {
    /// Gives a buffer a shape, which must have as many elements.
    pub fn new(buffer: DeviceBuffer<'context, T>, shape: &[usize]) -> Result<Self> {
        view::aligned(buffer.view())?;
        let layout = Layout::filling(buffer.len(), shape)?;
        Ok(Self { buffer, layout })
    }

    /// # Safety
    /// Every element is written before it is read.
    #[inline]
    pub(crate) unsafe fn uninit(stream: &Stream<'context>, shape: Shape) -> Result<Self> {
        Ok(Self {
            // SAFETY: the caller's duty.
            buffer: unsafe { stream.uninit(shape.elements()) }?,
            layout: Layout::dense(shape),
        })
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The same tensor in another shape of as many elements.
    pub fn into_shape(self, shape: &[usize]) -> Result<Self> {
        let layout = self.layout.reshape(shape)?;
        Ok(Self { layout, ..self })
    }

    /// The elements, for copies, kernels and collectives to read.
    pub fn buffer(&self) -> &DeviceBuffer<'context, T> {
        &self.buffer
    }

    /// The elements, for copies, kernels and collectives to write.
    pub fn buffer_mut(&mut self) -> DeviceViewMut<'_, T> {
        self.buffer.view_mut()
    }

    /// The elements, without the shape.
    pub fn into_buffer(self) -> DeviceBuffer<'context, T> {
        self.buffer
    }

    /// All of the tensor, to read.
    #[inline]
    pub fn view(&self) -> TensorView<'_, T> {
        TensorView::from_parts(self.buffer.access(Mode::Read), self.layout)
    }

    /// All of the tensor, to write.
    #[inline]
    pub fn view_mut(&mut self) -> TensorViewMut<'_, T> {
        TensorViewMut::from_parts(self.buffer.access(Mode::Write), self.layout)
    }
}

impl<'context> Stream<'context> {
    /// Uploads `data`, in row-major order, as a tensor.
    pub fn tensor<T: Element>(&self, shape: &[usize], data: &[T]) -> Result<Tensor<'context, T>> {
        let layout = Layout::filling(data.len(), shape)?;
        let buffer = self.upload(data)?;
        Ok(Tensor { buffer, layout })
    }

    /// Allocates a tensor of zeros.
    pub fn zero_tensor<T: Element>(&self, shape: &[usize]) -> Result<Tensor<'context, T>> {
        Tensor::new(self.zeros(Shape::new(shape)?.elements())?, shape)
    }

    /// Waits for a tensor or view, and copies its elements into a vector, in row-major order.
    ///
    /// # Errors
    /// They depend on work that failed, on any stream.
    pub fn to_vec<T: Element>(&self, tensor: impl AsTensor<Element = T>) -> Result<Vec<T>> {
        let view = tensor.as_view();
        if !view.is_contiguous() {
            self.running_lane("a download")?;
            return self.download(self.contiguous(view)?.buffer());
        }
        let Operand { memory, layout, .. } = view.operand;
        let whole = crate::DeviceView::<T>::new(self.core(), memory, memory.bytes / size_of::<T>());
        self.download(&whole.slice(layout.offset..layout.offset + layout.shape.elements())?)
    }
}

impl<T: Element> fmt::Debug for Tensor<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({:?})", self.view().operand)
    }
}
