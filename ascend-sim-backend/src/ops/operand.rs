//! Tensors and scalars as phase 1 sees them, with the checks that operators share.

use std::fmt;

use super::descriptor::{TensorDescriptor, element_type};
use super::invalid;
use super::numeric::{Axis, DType, DTypes, Lane, Layout, Precision, Shape, broadcast_shape};
use crate::prelude::*;

const MAX_RANK: usize = 8;
/// More elements than any device holds. Below it, byte counts cannot overflow.
const MAX_ELEMENTS: usize = 1 << 48;

/// The formats that only name the axes, and leave the elements where the strides say.
const PLAIN_FORMATS: [aclFormat; 7] = [
    aclFormat::ACL_FORMAT_ND,
    aclFormat::ACL_FORMAT_NCHW,
    aclFormat::ACL_FORMAT_NHWC,
    aclFormat::ACL_FORMAT_HWCN,
    aclFormat::ACL_FORMAT_NCL,
    aclFormat::ACL_FORMAT_NCDHW,
    aclFormat::ACL_FORMAT_NDHWC,
];

#[derive(Clone, Copy)]
pub(crate) struct Scalar {
    pub(super) dtype: DType,
    pub(super) bytes: u64,
}

impl Scalar {
    pub(super) fn value<T: Lane>(self) -> T {
        let mut value = [T::default()];
        T::widen(self.dtype, &bytemuck::bytes_of(&self.bytes)[..self.dtype.size()], &mut value);
        value[0]
    }
}

impl From<f64> for Scalar {
    fn from(value: f64) -> Self {
        Self { dtype: DType::F64, bytes: value.to_bits() }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Storage {
    /// `offset` elements past the address that the descriptor `handle` holds at launch.
    Device { handle: usize, offset: usize },
    /// One element, kept on the host.
    Constant(u64),
}

/// An operand, and how the kernel is to see it.
#[derive(Clone)]
pub(crate) struct Tensor {
    pub(super) name: &'static str,
    pub(super) dtype: DType,
    pub(super) format: aclFormat,
    pub(super) layout: Layout,
    pub(super) storage: Storage,
    pub(super) precision: Option<Precision>,
}

impl Tensor {
    pub(super) fn described(
        handle: usize,
        descriptor: &TensorDescriptor,
        name: &'static str,
    ) -> Result<Self> {
        let TensorDescriptor { shape, strides, offset, format, .. } = descriptor;
        let dtype = element_type(descriptor.dtype, name)?;
        require!(shape.len() <= MAX_RANK, "{name} has {} axes, more than {MAX_RANK}", shape.len());
        require!(
            PLAIN_FORMATS.contains(format),
            "{name} has format {}, which is not supported",
            format.0
        );
        require!(shape.iter().all(|&len| len >= 0), "{name} has a negative size in {shape:?}");
        require!(*offset >= 0, "{name} has the negative offset {offset}");

        let mut layout = Layout::dense(&shape.iter().map(|&len| len as usize).collect::<Shape>());
        for (axis, &stride) in layout.0.iter_mut().zip(strides.iter().flatten()) {
            require!(stride >= 0, "{name} has the negative stride {stride}");
            axis.stride = stride as usize;
        }
        let offset = *offset as usize;
        let lengths =
            layout.0.iter().fold(1, |product, axis| axis.len.max(1).saturating_mul(product));
        require!(
            lengths.max(layout.span().saturating_add(offset)) <= MAX_ELEMENTS,
            "{name}, of shape {shape:?}, reaches further than any device's memory"
        );
        let storage = Storage::Device { handle, offset };
        Ok(Self { name, dtype, format: *format, layout, storage, precision: None })
    }

    /// A tensor of that shape in which every element is `value`.
    pub(super) fn constant(value: impl Into<Scalar>, shape: &[usize]) -> Self {
        let Scalar { dtype, bytes } = value.into();
        Self {
            name: "a scalar",
            dtype,
            format: aclFormat::ACL_FORMAT_ND,
            layout: shape.iter().map(|&len| Axis { len, stride: 0 }).collect(),
            storage: Storage::Constant(bytes),
            precision: None,
        }
    }

    /// Stands for an optional output that the caller left out.
    pub(super) fn absent() -> Self {
        Self::constant(0.0, &[0])
    }

    pub(super) fn shape(&self) -> Shape {
        self.layout.shape()
    }

    pub(super) fn rank(&self) -> usize {
        self.layout.rank()
    }

    /// Makes values pass through `dtype`, the type in which the chip computes.
    pub(super) fn through(self, dtype: DType) -> Self {
        Self { precision: Some(Precision::Of(dtype)), ..self }
    }

    pub(super) fn permuted(self, order: impl IntoIterator<Item = usize>) -> Self {
        Self { layout: self.layout.permuted(order), ..self }
    }

    pub(super) fn broadcast(self, shape: &[usize]) -> Result<Self> {
        match self.layout.broadcast(shape) {
            Some(layout) => Ok(Self { layout, ..self }),
            None => Err(invalid(format!("{self} does not broadcast to {shape:?}"))),
        }
    }

    /// The axis that `dim` names, counting from the end if negative. A scalar has one to name.
    pub(super) fn axis(&self, dim: i64) -> Result<usize> {
        let rank = self.rank().max(1) as i64;
        require!((-rank..rank).contains(&dim), "{self} has no axis {dim}");
        Ok(dim.rem_euclid(rank) as usize)
    }

    /// Gives a scalar the shape `[1]`.
    pub(super) fn at_least_1d(mut self) -> Self {
        if self.rank() == 0 {
            self.layout.0.push(Axis::UNIT);
        }
        self
    }

    /// Requires a type among `supported` that this chip has.
    pub(super) fn check_type(&self, supported: DTypes) -> Result {
        check_type(self.dtype, supported, self.name)
    }

    pub(super) fn check_same_type(&self, other: &Self) -> Result {
        require!(self.dtype == other.dtype, "{self} and {other} must have the same type");
        Ok(())
    }

    pub(super) fn check_same_format(&self, other: &Self) -> Result {
        let (ours, theirs) = (self.format.0, other.format.0);
        require!(ours == theirs, "{self} has format {ours}, but {other} has format {theirs}");
        Ok(())
    }

    pub(super) fn check_shape(&self, shape: &[usize]) -> Result {
        let lengths = self.layout.0.iter().map(|axis| &axis.len);
        require!(lengths.eq(shape), "{self} must have the shape {shape:?}");
        Ok(())
    }

    pub(super) fn check_rank(&self, ranks: std::ops::RangeInclusive<usize>) -> Result {
        let (least, most) = (ranks.start(), ranks.end());
        require!(least != most || self.rank() == *least, "{self} must have {least} axes");
        require!(ranks.contains(&self.rank()), "{self} must have from {least} to {most} axes");
        Ok(())
    }

    /// Requires an output that can take results of type `result`.
    pub(super) fn check_holds(&self, result: DType) -> Result {
        require!(result.converts_to(self.dtype), "{self} cannot hold a result of type {result}");
        self.check_type(DTypes::ALL)
    }

    pub(super) fn promoted_with(&self, other: &Self) -> Result<DType> {
        let promoted = self.dtype.promote(other.dtype);
        promoted.ok_or_else(|| invalid(format!("{self} and {other} have no common type")))
    }

    pub(super) fn broadcast_shape_with(&self, other: &Self) -> Result<Shape> {
        let shape = broadcast_shape(&self.shape(), &other.shape());
        shape.ok_or_else(|| invalid(format!("{self} and {other} do not broadcast together")))
    }
}

pub(super) fn check_type(dtype: DType, supported: DTypes, name: &str) -> Result {
    let supported = if chip().is_310p() { supported.without(DType::Bf16) } else { supported };
    require!(
        supported.contains(dtype),
        "{name} has type {dtype}, but on {} it must be one of {supported}",
        chip().name
    );
    Ok(())
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} {:?})", self.name, self.dtype, self.shape())
    }
}
