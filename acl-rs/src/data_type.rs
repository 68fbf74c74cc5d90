//! Element types: as run-time values, and as Rust types.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};

use crate::c_enum::c_enum;

c_enum! {
    /// The type of a tensor's elements.
    ///
    /// ```
    /// use acl_rs::DataType;
    ///
    /// assert_eq!(DataType::of::<half::bf16>(), DataType::BF16);
    /// assert_eq!(DataType::BF16.size(), 2);
    /// assert_eq!(DataType::BF16.to_string(), "bf16");
    /// ```
    #[doc(alias = "aclDataType")]
    pub enum DataType: aclDataType {
        /// IEEE half precision, [`half::f16`].
        ///
        /// Convert with `f16::from_f32` and `f16::to_f32`. They keep infinity and NaN, which CANN's
        /// own conversions turn into finite numbers.
        #[doc(alias("aclFloatToFloat16", "aclFloat16ToFloat"))]
        F16 = ACL_FLOAT16,
        /// Brain float, [`half::bf16`].
        BF16 = ACL_BF16,
        /// `f32`.
        F32 = ACL_FLOAT,
        /// `f64`.
        F64 = ACL_DOUBLE,
        /// `i8`.
        I8 = ACL_INT8,
        /// `i16`.
        I16 = ACL_INT16,
        /// `i32`.
        I32 = ACL_INT32,
        /// `i64`.
        I64 = ACL_INT64,
        /// `u8`.
        U8 = ACL_UINT8,
        /// `u16`.
        U16 = ACL_UINT16,
        /// `u32`.
        U32 = ACL_UINT32,
        /// `u64`.
        U64 = ACL_UINT64,
        /// One byte per truth value, [`Bool`].
        Bool = ACL_BOOL,
        /// Text of any length.
        String = ACL_STRING,
        /// A pair of `f16`.
        Complex32 = ACL_COMPLEX32,
        /// A pair of `f32`.
        Complex64 = ACL_COMPLEX64,
        /// A pair of `f64`.
        Complex128 = ACL_COMPLEX128,
        /// A signed 4-bit integer.
        I4 = ACL_INT4,
        /// A single bit.
        U1 = ACL_UINT1,
        /// Huawei's 8-bit float of tapered precision.
        HiF8 = ACL_HIFLOAT8,
        /// An 8-bit float with 5 exponent bits.
        F8E5M2 = ACL_FLOAT8_E5M2,
        /// An 8-bit float with 4 exponent bits and no infinity.
        F8E4M3 = ACL_FLOAT8_E4M3FN,
        /// An 8-bit power of two.
        F8E8M0 = ACL_FLOAT8_E8M0,
        /// A 6-bit float with 3 exponent bits.
        F6E3M2 = ACL_FLOAT6_E3M2,
        /// A 6-bit float with 2 exponent bits.
        F6E2M3 = ACL_FLOAT6_E2M3,
        /// A 4-bit float with 2 exponent bits.
        F4E2M1 = ACL_FLOAT4_E2M1,
        /// A 4-bit float with 1 exponent bit.
        F4E1M2 = ACL_FLOAT4_E1M2,
    }
}

impl DataType {
    /// The data type of a Rust element type.
    pub const fn of<T: Element>() -> Self {
        T::DATA_TYPE
    }

    /// Bytes per element: 1 for the types narrower than a byte, and 0 for `String`.
    #[doc(alias = "aclDataTypeSize")]
    pub const fn size(self) -> usize {
        match self {
            Self::String => 0,
            Self::I8 | Self::U8 | Self::Bool | Self::I4 | Self::U1 => 1,
            Self::HiF8 | Self::F8E5M2 | Self::F8E4M3 | Self::F8E8M0 => 1,
            Self::F6E3M2 | Self::F6E2M3 | Self::F4E2M1 | Self::F4E1M2 => 1,
            Self::F16 | Self::BF16 | Self::I16 | Self::U16 => 2,
            Self::F32 | Self::I32 | Self::U32 | Self::Complex32 => 4,
            Self::F64 | Self::I64 | Self::U64 | Self::Complex64 => 8,
            Self::Complex128 => 16,
        }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A truth value as the device stores it. Unlike `bool`, it is valid for every byte.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Bool(u8);

// SAFETY: a transparent wrapper of `u8` that accepts every value.
unsafe impl Zeroable for Bool {}
// SAFETY: as above.
unsafe impl Pod for Bool {}

impl Bool {
    /// Whether the byte is non-zero.
    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl From<Bool> for bool {
    fn from(value: Bool) -> Self {
        value.get()
    }
}

impl PartialEq for Bool {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl Eq for Bool {}

impl fmt::Debug for Bool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// A Rust type that CANN knows as a [`DataType`]. Sealed, since the device trusts the mapping.
pub trait Element: Pod + Send + Sync + fmt::Debug + sealed::Sealed {
    /// What CANN calls this type.
    const DATA_TYPE: DataType;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! elements {
    ($($rust:ty => $data_type:ident),+) => {$(
        impl sealed::Sealed for $rust {}
        impl Element for $rust {
            const DATA_TYPE: DataType = DataType::$data_type;
        }
        const _: () = assert!(size_of::<$rust>() == DataType::$data_type.size());
    )+};
}

elements!(f16 => F16, bf16 => BF16, f32 => F32, f64 => F64, Bool => Bool);
elements!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64);
