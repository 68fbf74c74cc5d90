//! The C descriptors of one operator call, and the memory that they name.

use std::ptr;

use acl_sys::{Api, aclIntArray, aclScalar, aclTensor, aclTensorList};
use smallvec::SmallVec;

use super::Scalar;
use crate::Format;
use crate::error::{Error, ErrorKind, Result, take_vendor_message};
use crate::memory::Access;
use crate::tensor::Operand;

/// What CANN asks of a tensor's base address.
const ALIGNMENT: usize = 32;

// Sizes and strides go to CANN as they are.
const _: () = assert!(size_of::<usize>() == size_of::<i64>());

pub(super) type Accesses<'a> = SmallVec<[Access<'a>; 8]>;

/// Destroys the descriptors when it is dropped.
pub struct Descriptors<'a> {
    pub(super) api: &'static Api,
    pub(super) accesses: Accesses<'a>,
    created: SmallVec<[Descriptor; 10]>,
}

enum Descriptor {
    Tensor(*mut aclTensor),
    Scalar(*mut aclScalar),
    Integers(*mut aclIntArray),
    List(*mut aclTensorList),
}

impl<'a> Descriptors<'a> {
    #[inline]
    pub(super) fn new(api: &'static Api) -> Self {
        Self { api, accesses: SmallVec::new(), created: SmallVec::new() }
    }

    pub(super) fn tensor(
        &mut self,
        operand: &Operand<'a>,
        format: Format,
    ) -> Result<*mut aclTensor> {
        let Operand { memory, layout, data_type } = operand;
        // A view of a buffer may start anywhere, so step back to an aligned address.
        let lead = memory.address().addr() % ALIGNMENT;
        let element_bits = data_type.size().trailing_zeros();
        let offset = layout.offset + (lead >> element_bits);
        let flat = [(lead + memory.bytes) >> element_bits];
        let whole = flat == [layout.shape.elements()] && layout.is_contiguous();
        let storage: &[usize] = if whole { &layout.shape } else { &flat };
        // SAFETY: the arrays have the stated lengths, and CANN copies them.
        let tensor = unsafe {
            self.api.aclCreateTensor(
                layout.shape.as_ptr().cast(),
                layout.shape.len() as u64,
                data_type.as_raw(),
                layout.strides().as_ptr().cast(),
                offset as i64,
                format.as_raw(),
                storage.as_ptr().cast(),
                storage.len() as u64,
                memory.address().wrapping_byte_sub(lead),
            )
        }?;
        self.accesses.push(*memory);
        self.keep("aclCreateTensor", tensor, Descriptor::Tensor)
    }

    pub(super) fn scalar(&mut self, mut scalar: Scalar) -> Result<*mut aclScalar> {
        let value = ptr::from_mut(&mut scalar.bytes).cast();
        // SAFETY: the bytes hold a value of that type, which CANN copies.
        let scalar = unsafe { self.api.aclCreateScalar(value, scalar.data_type.as_raw()) }?;
        self.keep("aclCreateScalar", scalar, Descriptor::Scalar)
    }

    pub(super) fn integers(&mut self, values: &[i64]) -> Result<*mut aclIntArray> {
        // SAFETY: the array has the stated length, and CANN copies it.
        let array = unsafe { self.api.aclCreateIntArray(values.as_ptr(), values.len() as u64) }?;
        self.keep("aclCreateIntArray", array, Descriptor::Integers)
    }

    pub(super) fn list(
        &mut self,
        operands: &mut dyn Iterator<Item = &Operand<'a>>,
    ) -> Result<*mut aclTensorList> {
        let first = self.created.len();
        let mut tensors = SmallVec::<[*const aclTensor; 8]>::new();
        for operand in operands {
            tensors.push(self.tensor(operand, Format::Nd)?);
        }
        // SAFETY: the array has the stated number of live descriptors.
        let list = unsafe { self.api.aclCreateTensorList(tensors.as_ptr(), tensors.len() as u64) }?;
        if !list.is_null() {
            // The list destroys its tensors.
            self.created.truncate(first);
        }
        self.keep("aclCreateTensorList", list, Descriptor::List)
    }

    #[inline]
    fn keep<T>(
        &mut self,
        call: &str,
        new: *mut T,
        kind: fn(*mut T) -> Descriptor,
    ) -> Result<*mut T> {
        #[cold]
        fn failed(api: &Api, call: &str) -> Error {
            let cause = take_vendor_message(api).unwrap_or_else(|| "it returned null".into());
            Error::new(ErrorKind::Other, format_args!("{call} failed: {cause}"))
        }
        if new.is_null() {
            return Err(failed(self.api, call));
        }
        self.created.push(kind(new));
        Ok(new)
    }
}

impl Drop for Descriptors<'_> {
    fn drop(&mut self) {
        for descriptor in &self.created {
            // SAFETY: each was created here, and CANN needs it only until the operator is queued.
            let _ = unsafe {
                match *descriptor {
                    Descriptor::Tensor(tensor) => self.api.aclDestroyTensor(tensor),
                    Descriptor::Scalar(scalar) => self.api.aclDestroyScalar(scalar),
                    Descriptor::Integers(array) => self.api.aclDestroyIntArray(array),
                    Descriptor::List(list) => self.api.aclDestroyTensorList(list),
                }
            };
        }
    }
}
