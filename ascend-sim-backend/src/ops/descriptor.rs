//! The host objects that describe an operator's arguments. As in CANN, creating one checks next to
//! nothing: the operator that receives it does.

use std::sync::atomic::AtomicU64;

use smallvec::SmallVec;

use super::invalid;
use super::numeric::DType;
use crate::prelude::*;

pub(crate) static TENSORS: Handles<TensorDescriptor> = Handles::new("aclTensor");
pub(crate) static SCALARS: Handles<ScalarDescriptor> = Handles::new("aclScalar");
pub(crate) static INT_ARRAYS: Handles<Ints> = Handles::new("aclIntArray");
/// The handles of each list's tensors, which the list owns.
pub(crate) static TENSOR_LISTS: Handles<Vec<usize>> = Handles::new("aclTensorList");

pub(crate) type Ints = SmallVec<[i64; 4]>;

pub(crate) struct TensorDescriptor {
    pub(crate) shape: Ints,
    /// `None` for a dense tensor.
    pub(crate) strides: Option<Ints>,
    pub(crate) offset: i64,
    pub(crate) dtype: aclDataType,
    pub(crate) format: aclFormat,
    /// Changes between the launches of a repeatable executor.
    pub(crate) address: AtomicU64,
}

pub(crate) struct ScalarDescriptor {
    pub(crate) dtype: aclDataType,
    /// The value, at the start of these bytes, if its type is one that we compute with.
    pub(crate) bytes: u64,
}

impl ScalarDescriptor {
    /// # Safety
    /// `value` points to a value of that type.
    pub(crate) unsafe fn new(value: *const c_void, dtype: aclDataType) -> Self {
        let mut bytes = 0u64;
        let size = element_type(dtype, "value").map_or(0, DType::size);
        // SAFETY: the caller's duty, and no element is larger than `bytes`.
        unsafe { value.cast::<u8>().copy_to((&raw mut bytes).cast(), size) };
        Self { dtype, bytes }
    }
}

pub(super) fn element_type(dtype: aclDataType, name: &str) -> Result<DType> {
    Ok(match dtype {
        aclDataType::ACL_BOOL => DType::Bool,
        aclDataType::ACL_UINT8 => DType::U8,
        aclDataType::ACL_INT8 => DType::I8,
        aclDataType::ACL_INT16 => DType::I16,
        aclDataType::ACL_INT32 => DType::I32,
        aclDataType::ACL_INT64 => DType::I64,
        aclDataType::ACL_UINT16 => DType::U16,
        aclDataType::ACL_UINT32 => DType::U32,
        aclDataType::ACL_UINT64 => DType::U64,
        aclDataType::ACL_FLOAT16 => DType::F16,
        aclDataType::ACL_BF16 => DType::Bf16,
        aclDataType::ACL_FLOAT => DType::F32,
        aclDataType::ACL_DOUBLE => DType::F64,
        aclDataType::ACL_COMPLEX64 | aclDataType::ACL_COMPLEX128 => bail!(
            ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
            "{name} is complex, and the simulator has no kernels for complex numbers"
        ),
        _ => {
            return Err(invalid(format!(
                "{name} has data type {}, which is not supported",
                dtype.0
            )));
        }
    })
}
