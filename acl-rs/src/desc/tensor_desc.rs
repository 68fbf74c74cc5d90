//! The description of one tensor.

use std::ffi::{CStr, c_void};
use std::ops::RangeInclusive;
use std::ptr;

use acl_sys::{aclFormat, aclTensorDesc};

use super::Shape;
use super::raw::{Raw, read_shape};
use crate::c_enum::c_enum;
use crate::error::{Error, ErrorKind, Result, call};
use crate::text::c_string;
use crate::{DataType, Element, Format, runtime};

c_enum! {
    /// Where a described tensor's data lives.
    pub enum Placement: aclMemType {
        /// In device memory, which is the default.
        Device = ACL_MEMTYPE_DEVICE,
        /// In host memory. An operator is compiled again when the values change.
        Host = ACL_MEMTYPE_HOST,
        /// In host memory, and an operator's compilation does not depend on the values.
        HostCompileIndependent = ACL_MEMTYPE_HOST_COMPILE_INDEPENDENT,
    }
}

/// A tensor's element type, shape and format, and what an operator needs to know about it.
///
/// The *origin* shape and format are those that the program thinks in. The *storage* shape and
/// format, if set, say how the elements really lie in memory.
///
/// ```
/// use acl_rs::desc::{Dim, Shape};
/// use acl_rs::{DataType, Format, TensorDesc};
///
/// let mut image = TensorDesc::new(DataType::F16, [1, 3, 224, 224], Format::Nchw)?;
/// assert_eq!(image.size(), Some(3 * 224 * 224 * 2));
///
/// let blocked = image.to_format(Format::Nc1hwc0)?;
/// assert_eq!(blocked.shape(), &Shape::from([1, 1, 224, 224, 16]));
/// image.set_storage(blocked.shape().clone(), blocked.format())?;
///
/// let tokens = TensorDesc::new(DataType::I64, [Dim::from(1..=8), Dim::Fixed(128)], Format::Nd)?;
/// assert_eq!(tokens.element_count(), None);
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias = "aclTensorDesc")]
pub struct TensorDesc {
    raw: Raw,
    // CANN has no getter for most of these, and its others cannot tell an error from an answer.
    data_type: DataType,
    shape: Shape,
    format: Format,
    storage: Option<(Shape, Format)>,
    value_ranges: Vec<RangeInclusive<i64>>,
    name: String,
    dynamic_input: Option<String>,
    constant: Option<Vec<u8>>,
    placement: Placement,
    address: Option<usize>,
}

impl TensorDesc {
    /// Describes a tensor.
    #[doc(alias("aclCreateTensorDesc", "aclDestroyTensorDesc"))]
    pub fn new(data_type: DataType, shape: impl Into<Shape>, format: Format) -> Result<Self> {
        let (api, shape) = (runtime::api()?, shape.into());
        let dims = shape.encode()?;
        // SAFETY: `sizes` has `rank` values, which CANN copies.
        let desc = unsafe {
            api.aclCreateTensorDesc(
                data_type.as_raw(),
                dims.rank,
                dims.sizes.as_ptr(),
                format.as_raw(),
            )
        }?;
        if desc.is_null() {
            return Err(Error::new(ErrorKind::OutOfMemory, "aclCreateTensorDesc failed"));
        }
        let mut this = Self {
            raw: Raw { api, desc },
            data_type,
            shape,
            format,
            storage: None,
            value_ranges: Vec::new(),
            name: String::new(),
            dynamic_input: None,
            constant: None,
            placement: Placement::Device,
            address: None,
        };
        this.set_ranges(dims.ranges)?;
        Ok(this)
    }

    /// Copies what CANN's getters tell of description `index` of a C array, such as those that it
    /// makes of a faulted operator's inputs.
    ///
    /// # Safety
    /// `array` points to more than `index` live descriptions. A single one is an array of one.
    #[doc(alias = "aclGetTensorDescByIndex")]
    pub unsafe fn copy_from_raw(array: *mut aclTensorDesc, index: usize) -> Result<Self> {
        let api = runtime::api()?;
        // SAFETY: the caller's duty. The name is a C string that lives as long as the description.
        unsafe {
            let desc = api.aclGetTensorDescByIndex(array, index)?;
            let data_type = DataType::from_raw(api.aclGetTensorDescType(desc)?);
            let format = Format::from_raw(api.aclGetTensorDescFormat(desc)?);
            let unknown = || {
                Error::invalid("the description has an undefined or unknown data type or format")
            };
            let (data_type, format) = data_type.zip(format).ok_or_else(unknown)?;
            let mut copy = Self::new(data_type, read_shape(api, desc)?, format)?;
            copy.set_name(&CStr::from_ptr(api.aclGetTensorDescName(desc)?).to_string_lossy())?;
            copy.address = Some(api.aclGetTensorDescAddress(desc)?.expose_provenance())
                .filter(|&address| address != 0);
            Ok(copy)
        }
    }

    /// The CANN handle, valid while this value lives. Do not change the description through it.
    pub fn as_raw(&self) -> *const aclTensorDesc {
        self.raw.desc
    }

    /// The element type.
    #[doc(alias = "aclGetTensorDescType")]
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// The origin shape.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The origin format.
    #[doc(alias = "aclGetTensorDescFormat")]
    pub fn format(&self) -> Format {
        self.format
    }

    /// The number of elements, unless it is dynamic or overflows.
    #[doc(alias = "aclGetTensorDescElementCount")]
    pub fn element_count(&self) -> Option<usize> {
        self.shape.element_count()
    }

    /// The bytes that the elements take in the origin shape, if that is known. Strings have no size.
    #[doc(alias = "aclGetTensorDescSize")]
    pub fn size(&self) -> Option<usize> {
        self.bytes(&self.shape)
    }

    /// Like [`size`](Self::size), but with the padding of the storage shape: what to allocate.
    pub fn storage_size(&self) -> Option<usize> {
        self.bytes(self.storage().map_or(&self.shape, |(shape, _)| shape))
    }

    fn bytes(&self, shape: &Shape) -> Option<usize> {
        shape
            .element_count()?
            .checked_mul(self.data_type.size())
            .filter(|_| self.data_type != DataType::String)
    }

    /// Changes the origin shape and format.
    ///
    /// # Errors
    /// The tensor is a constant, and its values would no longer fit.
    #[doc(alias("aclSetTensorOriginShape", "aclSetTensorOriginFormat", "aclSetTensorShapeRange"))]
    pub fn set_origin(&mut self, shape: impl Into<Shape>, format: Format) -> Result<()> {
        let (shape, (api, desc)) = (shape.into(), self.raw.parts()?);
        let dims = shape.encode()?;
        if self.storage.is_none() {
            self.check_constant_fits(self.constant(), &shape)?;
        }
        // SAFETY: the description is ours, and `sizes` has `rank` values.
        unsafe {
            call!(api, aclSetTensorOriginShape(desc, dims.rank, dims.sizes.as_ptr()))?;
            call!(api, aclSetTensorOriginFormat(desc, format.as_raw()))?;
        }
        (self.shape, self.format) = (shape, format);
        self.set_ranges(dims.ranges)
    }

    fn set_ranges(&mut self, mut ranges: Vec<[i64; 2]>) -> Result<()> {
        let (api, desc) = self.raw.parts()?;
        // SAFETY: the description is ours, and the count is the vector's.
        unsafe { call!(api, aclSetTensorShapeRange(desc, ranges.len(), ranges.as_mut_ptr())) }
    }

    /// The storage shape and format, if they were set.
    pub fn storage(&self) -> Option<(&Shape, Format)> {
        self.storage.as_ref().map(|(shape, format)| (shape, *format))
    }

    /// Says how the elements lie in memory. [`to_format`](Self::to_format) works the shape out.
    #[doc(alias(
        "aclSetTensorShape",
        "aclSetTensorFormat",
        "aclSetTensorStorageShape",
        "aclSetTensorStorageFormat"
    ))]
    pub fn set_storage(&mut self, shape: impl Into<Shape>, format: Format) -> Result<()> {
        let (shape, (api, desc)) = (shape.into(), self.raw.parts()?);
        let dims = shape.encode()?;
        self.check_constant_fits(self.constant(), &shape)?;
        // SAFETY: the description is ours, and `sizes` has `rank` values.
        unsafe {
            call!(api, aclSetTensorShape(desc, dims.rank, dims.sizes.as_ptr()))?;
            call!(api, aclSetTensorFormat(desc, format.as_raw()))?;
        }
        self.storage = Some((shape, format));
        Ok(())
    }

    /// Describes the same tensor, under the same name, laid out in another format.
    ///
    /// `Nchw`, `Nhwc` and `Hwcn` convert to each other and to `FractalZ`; the first two also to
    /// `Nc1hwc0` and `FractalNz`; `Nd` to `FractalNz`, and with two axes to `FractalZ`. Blocks have
    /// 32 elements of one byte, or 16 of more.
    ///
    /// # Errors
    /// The shape is dynamic or has the wrong rank, or there is no such conversion. There is none from
    /// a blocked format, whose padding hides the original sizes.
    #[doc(alias = "aclTransTensorDescFormat")]
    pub fn to_format(&self, format: Format) -> Result<Self> {
        let shape = if format == self.format { self.shape.clone() } else { self.shape_in(format)? };
        let mut converted = Self::new(self.data_type, shape, format)?;
        converted.set_name(&self.name)?;
        Ok(converted)
    }

    fn shape_in(&self, format: Format) -> Result<Shape> {
        let (api, desc) = self.raw.parts()?;
        let convert = |to: aclFormat| {
            let mut converted = Raw { api, desc: ptr::null_mut() };
            // SAFETY: the source is ours, and the result is a new description or stays null.
            unsafe {
                call!(api, aclTransTensorDescFormat(desc, to, &mut converted.desc))
                    .and_then(|()| read_shape(api, converted.desc))
            }
        };
        // Newer releases need a fractal's block size, as log2 + 1 in bits 24 to 27 of the format.
        let block: i32 = if self.data_type.size() == 1 { 32 } else { 16 };
        let with_block = aclFormat(format.as_raw().0 | ((block.ilog2() as i32 + 1) << 24));
        convert(format.as_raw()).or_else(|_| convert(with_block)).map_err(|error| {
            error.context(format_args!(
                "cannot convert {} {:?} from {:?} to {format:?}",
                self.data_type, self.shape, self.format
            ))
        })
    }

    /// The name, which is empty at first.
    #[doc(alias = "aclGetTensorDescName")]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Names the tensor.
    #[doc(alias = "aclSetTensorDescName")]
    pub fn set_name(&mut self, name: &str) -> Result<()> {
        let ((api, desc), text) = (self.raw.parts()?, c_string(name)?);
        // SAFETY: the description is ours, and CANN copies the string.
        unsafe { api.aclSetTensorDescName(desc, text.as_ptr()) }?;
        self.name = name.to_owned();
        Ok(())
    }

    /// The variadic operator input that this tensor is one of, if any.
    pub fn dynamic_input(&self) -> Option<&str> {
        self.dynamic_input.as_deref()
    }

    /// Makes the tensor one of those that an operator takes under the input `name`.
    #[doc(alias = "aclSetTensorDynamicInput")]
    pub fn set_dynamic_input(&mut self, name: &str) -> Result<()> {
        let ((api, desc), text) = (self.raw.parts()?, c_string(name)?);
        // SAFETY: the description is ours, and CANN copies the string.
        unsafe { call!(api, aclSetTensorDynamicInput(desc, text.as_ptr())) }?;
        self.dynamic_input = Some(name.to_owned());
        Ok(())
    }

    /// The bounds of the elements' values, if they were set.
    pub fn value_ranges(&self) -> &[RangeInclusive<i64>] {
        &self.value_ranges
    }

    /// Bounds the value of each element, for a tensor that holds another's shape.
    #[doc(alias = "aclSetTensorValueRange")]
    pub fn set_value_ranges(&mut self, ranges: &[RangeInclusive<i64>]) -> Result<()> {
        if let Some(empty) = ranges.iter().find(|range| range.is_empty()) {
            return Err(Error::invalid(format_args!("the range {empty:?} of a value is empty")));
        }
        let (api, desc) = self.raw.parts()?;
        let mut bounds: Vec<_> =
            ranges.iter().map(|range| [*range.start(), *range.end()]).collect();
        // SAFETY: the description is ours, and the count is the vector's.
        unsafe { call!(api, aclSetTensorValueRange(desc, bounds.len(), bounds.as_mut_ptr())) }?;
        self.value_ranges = ranges.to_vec();
        Ok(())
    }

    /// The tensor's bytes, if it is a constant.
    pub fn constant(&self) -> Option<&[u8]> {
        self.constant.as_deref()
    }

    /// Makes the tensor a constant with a copy of `values`, which must match its type and fill its storage.
    #[doc(alias = "aclSetTensorConst")]
    pub fn set_constant<T: Element>(&mut self, values: &[T]) -> Result<()> {
        if T::DATA_TYPE != self.data_type {
            return Err(Error::invalid(format_args!(
                "the values are {}, but the tensor is {}",
                T::DATA_TYPE,
                self.data_type
            )));
        }
        let (mut bytes, (api, desc)) = (bytemuck::cast_slice(values).to_vec(), self.raw.parts()?);
        self.check_constant_fits(
            Some(&bytes),
            self.storage().map_or(&self.shape, |(shape, _)| shape),
        )?;
        if !bytes.is_empty() {
            // SAFETY: the description is ours, and CANN copies the bytes.
            unsafe { call!(api, aclSetTensorConst(desc, bytes.as_mut_ptr().cast(), bytes.len())) }?;
        }
        self.constant = Some(bytes);
        Ok(())
    }

    fn check_constant_fits(&self, constant: Option<&[u8]>, shape: &Shape) -> Result<()> {
        match constant.map(<[u8]>::len) {
            Some(bytes) if self.bytes(shape) != Some(bytes) => Err(Error::invalid(format_args!(
                "a constant of {bytes} bytes does not fit {} {shape:?}",
                self.data_type
            ))),
            _ => Ok(()),
        }
    }

    /// Where the data lives.
    pub fn placement(&self) -> Placement {
        self.placement
    }

    /// Says where the data lives.
    #[doc(alias = "aclSetTensorPlaceMent")]
    pub fn set_placement(&mut self, placement: Placement) -> Result<()> {
        let (api, desc) = self.raw.parts()?;
        // SAFETY: the description is ours.
        unsafe { call!(api, aclSetTensorPlaceMent(desc, placement.as_raw())) }?;
        self.placement = placement;
        Ok(())
    }

    /// The device address of the data. Only a [copy](Self::copy_from_raw) of the description of a
    /// faulted operator's tensor has one.
    #[doc(alias = "aclGetTensorDescAddress")]
    pub fn address(&self) -> Option<*mut c_void> {
        self.address.map(ptr::with_exposed_provenance_mut)
    }
}
