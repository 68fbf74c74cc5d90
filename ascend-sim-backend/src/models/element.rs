//! Element types, and their numbers in a model's graph.

use bytemuck::Pod;
use half::{bf16, f16};

use crate::prelude::aclDataType;

/// A Rust type that a model's tensors can hold. Boolean tensors are reached as `u8`.
pub trait Element: Pod {
    /// Its CANN data type.
    const DATA_TYPE: aclDataType;
}

macro_rules! elements {
    ($($rust:ty = $acl:ident as $in_graph:literal,)*) => {
        $(impl Element for $rust {
            const DATA_TYPE: aclDataType = aclDataType::$acl;
        })*

        /// Each type's number in a graph, and its size.
        const TYPES: &[(aclDataType, i32, usize)] = &[
            $((aclDataType::$acl, $in_graph, size_of::<$rust>()),)*
            (aclDataType::ACL_BOOL, 11, 1),
            (aclDataType::ACL_COMPLEX64, 16, 8),
            (aclDataType::ACL_COMPLEX128, 17, 16),
        ];
    };
}

elements! {
    f32 = ACL_FLOAT as 1,
    f16 = ACL_FLOAT16 as 2,
    i8 = ACL_INT8 as 3,
    u8 = ACL_UINT8 as 4,
    i16 = ACL_INT16 as 5,
    u16 = ACL_UINT16 as 6,
    i32 = ACL_INT32 as 7,
    i64 = ACL_INT64 as 8,
    u32 = ACL_UINT32 as 9,
    u64 = ACL_UINT64 as 10,
    f64 = ACL_DOUBLE as 12,
    bf16 = ACL_BF16 as 27,
}

pub(super) fn from_graph(number: i32) -> aclDataType {
    TYPES
        .iter()
        .find(|entry| entry.1 == number)
        .map_or(aclDataType::ACL_DT_UNDEFINED, |entry| entry.0)
}

pub(super) fn to_graph(data_type: aclDataType) -> i32 {
    TYPES.iter().find(|entry| entry.0 == data_type).map_or(0, |entry| entry.1)
}

pub(super) fn size(data_type: aclDataType) -> Option<usize> {
    TYPES.iter().find(|entry| entry.0 == data_type).map(|entry| entry.2)
}
