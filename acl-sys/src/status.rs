//! Status codes.

use core::fmt;

/// The status of an ACL, runtime or operator call. Zero is success, and the set of others is open.
#[repr(transparent)]
#[must_use = "the call may have failed"]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct aclError(pub i32);

impl aclError {
    /// The C name of this code, if the headers have one.
    ///
    /// ```
    /// assert_eq!(acl_sys::aclError(107002).name(), Some("ACL_ERROR_RT_CONTEXT_NULL"));
    /// assert_eq!(acl_sys::aclError(0).name(), Some("ACL_SUCCESS"));
    /// assert_eq!(acl_sys::aclError(-5).name(), None);
    /// ```
    pub fn name(self) -> Option<&'static str> {
        let known = Self::NAMES.iter().find(|(code, _)| *code == self.0);
        known.map(|(_, name)| *name)
    }
}

impl fmt::Display for aclError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(f, "{name} ({})", self.0),
            None => write!(f, "status {}", self.0),
        }
    }
}

impl fmt::Debug for aclError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Defines the typed constants and the table of their names.
macro_rules! codes {
    ($($name:ident = $value:literal,)*) => {
        $(pub const $name: crate::aclError = crate::aclError($value);)*

        impl crate::aclError {
            pub(crate) const NAMES: &[(i32, &str)] = &[$(($value, stringify!($name))),*];
        }
    };
}
pub(crate) use codes;
