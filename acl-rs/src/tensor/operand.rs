//! A view without its Rust type, so that the work on tensors is compiled once.

use std::fmt;

use super::layout::Layout;
use super::shape::Shape;
use crate::DataType;
use crate::memory::Access;

/// Its layout lies within its memory, which is aligned for its type. If its mode is a write, no two
/// of its elements overlap.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub(crate) memory: Access<'a>,
    pub(crate) layout: Layout,
    pub(crate) data_type: DataType,
}

impl Operand<'_> {
    #[inline]
    pub(crate) fn shape(&self) -> &Shape {
        &self.layout.shape
    }

    #[inline]
    pub(crate) fn rank(&self) -> usize {
        self.shape().len()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.shape().elements() == 0
    }
}

impl fmt::Debug for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.data_type, self.shape())
    }
}
