//! Borrowed tensors, which may be strided. Making one copies nothing and calls nothing.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::layout::Layout;
use super::shape::ensure;
use super::{Operand, Tensor};
use crate::Element;
use crate::error::Result;
use crate::memory::{Access, DeviceView, DeviceViewMut};
use crate::order::Mode;

/// Elements of a [`Tensor`] or a buffer, to read, in any order: transposed, sliced or broadcast.
///
/// A negative axis counts from the end. Whatever does not fit the shape is an error.
#[derive(Clone, Copy)]
pub struct TensorView<'a, T> {
    pub(crate) operand: Operand<'a>,
    element: PhantomData<fn() -> T>,
}

/// Elements of a [`Tensor`] or a buffer, to write. It reaches no element twice, and nothing else
/// can reach them meanwhile.
///
/// So it cannot be broadcast,
///
/// ```compile_fail,E0599
/// # let stream = acl_rs::Context::shared(0)?.create_stream()?;
/// let mut row = stream.zero_tensor::<f32>(&[3])?;
/// let rows = row.view_mut().broadcast_to(&[2, 3])?;
/// # Ok::<(), acl_rs::Error>(())
/// ```
///
/// and an operator cannot read what it writes:
///
/// ```compile_fail,E0502
/// # let stream = acl_rs::Context::shared(0)?.create_stream()?;
/// let mut square = stream.zero_tensor::<f32>(&[3, 3])?;
/// stream.assign(square.transpose(0, 1)?, &mut square)?;
/// # Ok::<(), acl_rs::Error>(())
/// ```
///
/// ```compile_fail,E0499
/// # let stream = acl_rs::Context::shared(0)?.create_stream()?;
/// let mut line = stream.zero_tensor::<f32>(&[3])?;
/// let (front, back) = (line.view_mut().slice(0, ..2)?, line.view_mut().slice(0, 1..)?);
/// stream.assign(front, back)?;
/// # Ok::<(), acl_rs::Error>(())
/// ```
pub struct TensorViewMut<'a, T> {
    pub(crate) operand: Operand<'a>,
    element: PhantomData<fn() -> T>,
}

/// What an operator can read: a tensor or a view, by value or by reference.
pub trait AsTensor {
    /// The type of the elements.
    type Element: Element;

    /// All of it, to read.
    fn as_view(&self) -> TensorView<'_, Self::Element>;
}

/// What an operator can write: a [`TensorViewMut`], or a `&mut` of one or of a [`Tensor`].
pub trait AsTensorMut {
    /// The type of the elements.
    type Element: Element;

    /// All of it, to write.
    fn as_view_mut(&mut self) -> TensorViewMut<'_, Self::Element>;
}

/// The methods that rearrange a view. `$this` is the receiver, and `$source` what it sees.
macro_rules! rearrangements {
    (($($receiver:tt)+) -> $view:ty = $source:expr) => {
        rearrangements! { ($($receiver)+) -> $view = $source;
            /// The same elements, in the same order, in another shape.
            ///
            /// # Errors
            /// No strides can express it, as after most transposes.
            /// [`Stream::contiguous`](crate::Stream::contiguous) makes a copy that has any shape.
            reshape(shape: &[usize]);
            /// With two axes swapped.
            transpose(first: isize, second: isize);
            /// With its axes in the given order.
            permute(order: &[isize]);
            /// The part that lies in `range` along `axis`.
            slice(axis: isize, range: impl RangeBounds<usize>);
            /// The part at `index` along `axis`, without that axis.
            select(axis: isize, index: usize);
            /// With a new axis of size 1, at `axis` of the result.
            unsqueeze(axis: isize);
        }
    };
    ($receiver:tt -> $view:ty = $source:expr; $($(#[$doc:meta])* $name:ident $parameters:tt;)*) => {$(
        rearrangements!(@one $receiver -> $view = $source; $(#[$doc])* $name $parameters);
    )*};
    (@one ($($receiver:tt)+) -> $view:ty = $source:expr;
     $(#[$doc:meta])* $name:ident($($parameter:ident: $type:ty),*)) => {
        $(#[$doc])*
        pub fn $name($($receiver)+, $($parameter: $type),*) -> Result<$view> {
            let mut view = $source;
            view.operand.layout = view.operand.layout.$name($($parameter),*)?;
            Ok(view)
        }
    };
}

/// What both kinds of view have.
macro_rules! views {
    ($($view:ident),*) => {$(
        impl<'a, T: Element> $view<'a, T> {
            /// The layout lies within `memory`, and suits this kind of view.
            #[inline]
            pub(super) fn from_parts(memory: Access<'a>, layout: Layout) -> Self {
                let operand = Operand { memory, layout, data_type: T::DATA_TYPE };
                Self { operand, element: PhantomData }
            }

            /// The size of each axis.
            pub fn shape(&self) -> &[usize] {
                self.operand.shape()
            }

            /// How many elements apart the neighbours along each axis are.
            pub fn strides(&self) -> &[usize] {
                self.operand.layout.strides()
            }

            /// Whether the elements lie in row-major order, without gaps.
            pub fn is_contiguous(&self) -> bool {
                self.operand.layout.is_contiguous()
            }

            rearrangements!((self) -> Self = self);
        }

        impl<T: Element> AsTensor for $view<'_, T> {
            type Element = T;

            #[inline]
            fn as_view(&self) -> TensorView<'_, T> {
                TensorView::from_parts(self.operand.memory.with_mode(Mode::Read), self.operand.layout)
            }
        }

        impl<T> fmt::Debug for $view<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (name, layout) = (stringify!($view), &self.operand.layout);
                let (strides, offset) = (layout.strides(), layout.offset);
                write!(f, "{name}({:?}, strides {strides:?}, offset {offset})", self.operand)
            }
        }
    )*};
}
views!(TensorView, TensorViewMut);

impl<T: Element> Tensor<'_, T> {
    rearrangements!((&self) -> TensorView<'_, T> = self.view());

    /// Repeated to fill `shape`, by NumPy's rule.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<TensorView<'_, T>> {
        self.view().broadcast_to(shape)
    }
}

impl<'a, T: Element> TensorView<'a, T> {
    /// All of `memory`, in row-major order.
    pub fn new(memory: DeviceView<'a, T>, shape: &[usize]) -> Result<Self> {
        let layout = Layout::filling(memory.len(), shape)?;
        Ok(Self::from_parts(aligned(memory)?, layout))
    }

    /// Element `(i, j, ..)` is `memory[offset + i * strides[0] + j * strides[1] + ..]`.
    ///
    /// # Errors
    /// An element lies outside `memory`.
    pub fn strided(
        memory: DeviceView<'a, T>,
        shape: &[usize],
        strides: &[usize],
        offset: usize,
    ) -> Result<Self> {
        let layout = Layout::within(memory.len(), shape, strides, offset)?;
        Ok(Self::from_parts(aligned(memory)?, layout))
    }

    /// Repeated to fill `shape`, by NumPy's rule.
    pub fn broadcast_to(self, shape: &[usize]) -> Result<Self> {
        let layout = self.operand.layout.broadcast_to(shape)?;
        Ok(Self::from_parts(self.operand.memory, layout))
    }
}

impl<'a, T: Element> TensorViewMut<'a, T> {
    /// All of `memory`, in row-major order.
    pub fn new(memory: DeviceViewMut<'a, T>, shape: &[usize]) -> Result<Self> {
        Self::exclusive(TensorView::new(memory.into_view(), shape)?)
    }

    /// Like [`TensorView::strided`].
    ///
    /// # Errors
    /// Also if the axes interleave, so that two elements may be the same.
    pub fn strided(
        memory: DeviceViewMut<'a, T>,
        shape: &[usize],
        strides: &[usize],
        offset: usize,
    ) -> Result<Self> {
        Self::exclusive(TensorView::strided(memory.into_view(), shape, strides, offset)?)
    }

    /// Nothing else may reach the view's memory during `'a`.
    fn exclusive(view: TensorView<'a, T>) -> Result<Self> {
        let Operand { memory, layout, .. } = view.operand;
        layout.check_disjoint()?;
        Ok(Self::from_parts(memory.with_mode(Mode::Write), layout))
    }

    /// The same elements, to read.
    pub fn view(&self) -> TensorView<'_, T> {
        self.as_view()
    }

    /// The same elements, for a shorter time.
    #[inline]
    pub fn view_mut(&mut self) -> TensorViewMut<'_, T> {
        Self::from_parts(self.operand.memory, self.operand.layout)
    }
}

/// CANN counts offsets in whole elements from an aligned address.
pub(super) fn aligned<T: Element>(memory: DeviceView<'_, T>) -> Result<Access<'_>> {
    ensure!(
        memory.as_raw().addr().is_multiple_of(size_of::<T>()),
        "{memory:?} is not aligned for its elements"
    );
    Ok(memory.access.with_mode(Mode::Read))
}

impl<T: Element> AsTensor for Tensor<'_, T> {
    type Element = T;

    #[inline]
    fn as_view(&self) -> TensorView<'_, T> {
        self.view()
    }
}

impl<S: AsTensor + ?Sized> AsTensor for &S {
    type Element = S::Element;

    #[inline]
    fn as_view(&self) -> TensorView<'_, S::Element> {
        S::as_view(self)
    }
}

// Not for a `Tensor` by value: what was written would be dropped unseen.
impl<T: Element> AsTensorMut for &mut Tensor<'_, T> {
    type Element = T;

    #[inline]
    fn as_view_mut(&mut self) -> TensorViewMut<'_, T> {
        self.view_mut()
    }
}

impl<T: Element> AsTensorMut for TensorViewMut<'_, T> {
    type Element = T;

    #[inline]
    fn as_view_mut(&mut self) -> TensorViewMut<'_, T> {
        self.view_mut()
    }
}

impl<S: AsTensorMut + ?Sized> AsTensorMut for &mut S {
    type Element = S::Element;

    #[inline]
    fn as_view_mut(&mut self) -> TensorViewMut<'_, S::Element> {
        S::as_view_mut(self)
    }
}
