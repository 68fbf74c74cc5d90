//! Descriptions of tensors and their data, in the form that CANN's C calls take.
//!
//! They live on the host and own no device memory.

mod data_buffer;
mod raw;
mod shape;
mod tensor_desc;

pub use data_buffer::DataBuffer;
pub use shape::{Dim, Shape};
pub use tensor_desc::{Placement, TensorDesc};
