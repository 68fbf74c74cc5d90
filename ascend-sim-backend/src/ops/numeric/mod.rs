//! Arithmetic over strided views of bytes. Knows nothing of handles, streams or chips.
//!
//! A view's elements are numbered in row-major order. Kernels ask for a range of those numbers as a
//! slice of a [`Lane`] type, and get the memory itself where it already has that form, or else a
//! converted copy small enough to stay in the cache. So each kernel is written once, for slices.

mod cursor;
mod dots;
mod dtype;
mod lane;
mod layout;
mod matrix;
mod parallel;
mod product;
pub mod vector;
mod view;
mod view_mut;

pub use dtype::{DType, DTypes};
pub(crate) use lane::with_lane;
pub use lane::{Lane, Precision};
pub use layout::{Axis, Layout, Shape, broadcast_shape};
pub use matrix::Matrix;
pub use product::multiply;
pub use view::{BLOCK, View};
pub use view_mut::ViewMut;
