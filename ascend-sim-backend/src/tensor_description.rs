//! What an `aclTensorDesc` holds.

use std::ffi::CString;

use crate::prelude::*;

pub(crate) static DESCRIPTIONS: Handles<Mutex<TensorDescription>> =
    Handles::new("tensor description");

/// The contents of an `aclTensorDesc`, for tests: CANN has no getter for most of them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TensorDescription {
    /// The element type.
    pub data_type: aclDataType,
    /// The origin format, which the getters report.
    pub format: aclFormat,
    /// The origin shape, which the getters report.
    pub shape: Vec<i64>,
    /// The format in memory.
    pub storage_format: aclFormat,
    /// The shape in memory.
    pub storage_shape: Vec<i64>,
    /// The least and greatest size of each axis.
    pub shape_ranges: Vec<[i64; 2]>,
    /// The least and greatest value of each element.
    pub value_ranges: Vec<[i64; 2]>,
    /// The tensor's name.
    pub name: CString,
    /// The variadic operator input that the tensor belongs to.
    pub dynamic_input: CString,
    /// The tensor's bytes, if it is a constant.
    pub constant: Option<Vec<u8>>,
    /// Where the tensor's data lives.
    pub placement: aclMemType,
}

impl TensorDescription {
    /// A copy of what `handle` describes, or `None` if it is not a live description.
    pub fn of(handle: *const aclTensorDesc) -> Option<Self> {
        Some(DESCRIPTIONS.find(handle.cast_mut().cast())?.lock().clone())
    }

    pub(crate) fn create(
        data_type: aclDataType,
        shape: Vec<i64>,
        format: aclFormat,
    ) -> *mut aclTensorDesc {
        let description = Self {
            data_type,
            format,
            storage_format: aclFormat::ACL_FORMAT_UNDEFINED,
            storage_shape: shape.clone(),
            shape,
            shape_ranges: Vec::new(),
            value_ranges: Vec::new(),
            name: CString::default(),
            dynamic_input: CString::default(),
            constant: None,
            placement: aclMemType::ACL_MEMTYPE_DEVICE,
        };
        DESCRIPTIONS.insert(Arc::new(Mutex::new(description))).cast()
    }
}
