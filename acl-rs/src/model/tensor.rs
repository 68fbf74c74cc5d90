//! What a model says about its inputs and outputs.

use std::ffi::CStr;
use std::fmt;

use acl_sys::{aclDataType, aclFormat, aclmdlBatch, aclmdlDesc, aclmdlIODims};

use super::datasets::created;
use crate::context::{Core, Held};
use crate::desc::{Dim, Shape};
use crate::error::call;
use crate::{DataType, Error, ErrorKind, Format, Result};

/// An input or output of a [`Model`](super::Model).
#[derive(Clone, PartialEq, Eq)]
pub struct ModelTensor {
    name: String,
    data_type: Option<DataType>,
    format: Option<Format>,
    shape: Shape,
    pub(super) largest_bytes: usize,
    /// The shape at each of the model's batch sizes.
    batch_shapes: Vec<(usize, Vec<usize>)>,
}

impl ModelTensor {
    /// Its name.
    #[doc(alias("aclmdlGetInputNameByIndex", "aclmdlGetOutputNameByIndex"))]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of its elements, unless this crate does not know it.
    #[doc(alias("aclmdlGetInputDataType", "aclmdlGetOutputDataType"))]
    pub fn data_type(&self) -> Option<DataType> {
        self.data_type
    }

    /// The order of its axes, if it names one.
    #[doc(alias("aclmdlGetInputFormat", "aclmdlGetOutputFormat"))]
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// Its axes. One that follows the batch size is [`Dim::Dynamic`].
    #[doc(alias("aclmdlGetInputDims", "aclmdlGetOutputDims"))]
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Its dimensions at one of the model's [`batch_sizes`](super::Model::batch_sizes).
    #[doc(alias = "aclmdlGetCurOutputDims")]
    pub fn shape_at(&self, batch_size: usize) -> Option<&[usize]> {
        self.batch_shapes
            .iter()
            .find(|(size, _)| *size == batch_size)
            .map(|(_, shape)| shape.as_slice())
    }

    /// The elements that its buffer needs, at the largest batch size. `None` if a dimension is only
    /// known when the model runs.
    #[doc(alias("aclmdlGetInputSizeByIndex", "aclmdlGetOutputSizeByIndex"))]
    pub fn element_count(&self) -> Option<usize> {
        let is_bounded = !self.batch_shapes.is_empty() || self.shape.fixed().is_some();
        is_bounded
            .then(|| self.largest_bytes.div_ceil(self.data_type.map_or(1, DataType::size).max(1)))
    }

    pub(super) fn is_batch_input(&self) -> bool {
        self.name == "ascend_mbatch_shape_data"
    }
}

impl fmt::Display for ModelTensor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn or_unknown(value: Option<impl ToString>) -> String {
            value.map_or_else(|| "?".to_owned(), |value| value.to_string())
        }
        let dims = self.shape.dims().map(|dims| {
            let sizes: Vec<_> = dims.iter().map(|dim| or_unknown(dim.fixed())).collect();
            sizes.join(", ")
        });
        write!(
            formatter,
            "{}: {}[{}]",
            self.name,
            or_unknown(self.data_type),
            dims.as_deref().unwrap_or("..")
        )
    }
}

impl fmt::Debug for ModelTensor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// An `aclmdlDesc`. The model's context must be current while it is used.
pub(super) struct Description<'context> {
    raw: *mut aclmdlDesc,
    held: Held<'context>,
}

/// Reads all the inputs, or all the outputs.
macro_rules! side {
    ($side:ident: $count:ident, $name:ident, $dims:ident, $size:ident, $data_type:ident, $format:ident) => {
        pub fn $side(&self) -> Result<Vec<ModelTensor>> {
            let (api, raw) = (self.held.core.api, self.raw);
            // SAFETY: the description is live and the index in range; a name is null or lives as long.
            let tensor = |index| unsafe {
                let mut dims = no_dims();
                call!(api, $dims(raw, index, &mut dims))?;
                let name = api.$name(raw, index)?.as_ref().map_or(c"", |name| CStr::from_ptr(name));
                Ok(ModelTensor::new(
                    name,
                    &dims,
                    api.$size(raw, index)?,
                    api.$data_type(raw, index)?,
                    api.$format(raw, index)?,
                ))
            };
            // SAFETY: the description is live.
            (0..unsafe { api.$count(raw) }?).map(tensor).collect()
        }
    };
}

impl<'context> Description<'context> {
    pub fn new(core: &'context Core, model: u32) -> Result<Self> {
        // SAFETY: it is destroyed once, by its own function.
        let (raw, held) = unsafe {
            created(core, core.api.aclmdlCreateDesc()?, |api, raw| _ = api.aclmdlDestroyDesc(raw))
        }?;
        // SAFETY: the description is live.
        unsafe { call!(core.api, aclmdlGetDesc(raw, model)) }?;
        Ok(Self { raw, held })
    }

    side!(inputs: aclmdlGetNumInputs, aclmdlGetInputNameByIndex, aclmdlGetInputDims,
        aclmdlGetInputSizeByIndex, aclmdlGetInputDataType, aclmdlGetInputFormat);
    side!(outputs: aclmdlGetNumOutputs, aclmdlGetOutputNameByIndex, aclmdlGetOutputDims,
        aclmdlGetOutputSizeByIndex, aclmdlGetOutputDataType, aclmdlGetOutputFormat);

    pub fn batch_sizes(&self) -> Result<Vec<usize>> {
        let mut sizes = aclmdlBatch { batchCount: 0, batch: [0; _] };
        // SAFETY: the description is live, and the pointer is to a local.
        unsafe { call!(self.held.core.api, aclmdlGetDynamicBatch(self.raw, &mut sizes)) }?;
        Ok(sizes.batch.iter().take(sizes.batchCount).map(|&size| size as usize).collect())
    }

    /// Notes every shape at `batch_size`, which must be the one that was set last.
    pub fn note_batch(
        &self,
        batch_size: usize,
        inputs: &mut [ModelTensor],
        outputs: &mut [ModelTensor],
    ) -> Result<()> {
        for input in inputs {
            let dims = input.shape.dims().unwrap_or_default().iter();
            input.note_batch(
                batch_size,
                dims.map(|dim| dim.fixed().unwrap_or(batch_size)).collect(),
            );
        }
        for (index, output) in outputs.iter_mut().enumerate() {
            let mut dims = no_dims();
            // SAFETY: the description is live, and the pointer is to a local.
            unsafe {
                call!(self.held.core.api, aclmdlGetCurOutputDims(self.raw, index, &mut dims))
            }?;
            let unknown = || {
                Error::new(
                    ErrorKind::Unsupported,
                    format!("output `{output}` has no known shape at batch size {batch_size}"),
                )
            };
            let shape = shape(&dims).fixed().ok_or_else(unknown)?;
            output.note_batch(batch_size, shape);
        }
        Ok(())
    }
}

impl ModelTensor {
    fn new(
        name: &CStr,
        dims: &aclmdlIODims,
        largest_bytes: usize,
        data_type: aclDataType,
        format: aclFormat,
    ) -> Self {
        Self {
            name: name.to_string_lossy().into_owned(),
            data_type: DataType::from_raw(data_type),
            format: Format::from_raw(format),
            shape: shape(dims),
            largest_bytes,
            batch_shapes: Vec::new(),
        }
    }

    /// CANN marks no axis of an output as varying, and gives no bounds for those of an input.
    fn note_batch(&mut self, batch_size: usize, shape: Vec<usize>) {
        self.batch_shapes.push((batch_size, shape));
        let Shape::Ranked(dims) = &mut self.shape else {
            return;
        };
        for (axis, dim) in dims.iter_mut().enumerate() {
            let sizes =
                || self.batch_shapes.iter().filter_map(|(_, shape)| shape.get(axis).copied());
            if sizes().any(|size| dim.fixed() != Some(size)) {
                *dim = Dim::Dynamic { min: sizes().min().unwrap_or(0), max: sizes().max() };
            }
        }
    }
}

fn no_dims() -> aclmdlIODims {
    aclmdlIODims { name: [0; _], dimCount: 0, dims: [0; _] }
}

fn shape(dims: &aclmdlIODims) -> Shape {
    let axes = dims.dims.iter().take(dims.dimCount);
    match (dims.dimCount, dims.dims[0]) {
        (1, -2) => Shape::UnknownRank,
        _ => {
            Shape::Ranked(axes.map(|&size| size.try_into().map_or(Dim::ANY, Dim::Fixed)).collect())
        }
    }
}
