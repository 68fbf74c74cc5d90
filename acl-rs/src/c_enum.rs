//! Rust enums that stand for C enums.

use std::fmt::Debug;

use crate::error::{Error, ErrorKind, Result};

/// Declares a non-exhaustive enum whose variants map to constants of an `acl_sys` newtype.
macro_rules! c_enum {
    (
        $(#[$meta:meta])*
        pub enum $name:ident: $raw:ident {
            $($(#[$variant_meta:meta])* $variant:ident = $constant:ident,)+
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)+
        }

        impl $name {
            /// The value that the C API uses.
            pub const fn as_raw(self) -> acl_sys::$raw {
                match self {
                    $(Self::$variant => acl_sys::$raw::$constant,)+
                }
            }

            /// The variant for a value of the C API, or `None` if there is none.
            pub const fn from_raw(raw: acl_sys::$raw) -> Option<Self> {
                $(if raw.0 == acl_sys::$raw::$constant.0 {
                    return Some(Self::$variant);
                })+
                None
            }
        }
    };
}

pub(crate) use c_enum;

/// The variant for an answer of CANN, or an error that shows the `raw` answer.
pub(crate) fn known<T>(variant: Option<T>, raw: impl Debug) -> Result<T> {
    variant.ok_or_else(|| {
        Error::new(
            ErrorKind::Unsupported,
            format_args!("CANN answered {raw:?}, which is unknown to this crate"),
        )
    })
}
