//! How a simulated call or task fails.

use acl_sys::aclError;

/// The status code that CANN would give, and the text for `aclGetRecentErrMsg`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The status code.
    pub code: aclError,
    /// What went wrong.
    pub message: String,
    unrecorded: bool,
}

/// The result of a simulator operation.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error with this code and text.
    #[cold]
    pub(crate) fn new(code: aclError, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), unrecorded: false }
    }

    /// The same failure under another code.
    pub(crate) fn with_code(self, code: aclError) -> Self {
        Self { code, ..self }
    }

    /// Keeps this failure out of the last-error slots, as CANN does with a few.
    pub(crate) fn unrecorded(self) -> Self {
        Self { unrecorded: true, ..self }
    }

    /// Only the inner runtime layer, whose codes read `x07xxx`, keeps a last error.
    pub(crate) fn is_recorded(&self) -> bool {
        !self.unrecorded && self.code.0 / 1000 % 100 == 7
    }
}

/// Returns an [`Error`] with a code and a formatted message.
macro_rules! bail {
    ($code:expr, $($message:tt)+) => {
        return Err($crate::error::Error::new($code, format!($($message)+)))
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $code:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($code, $($message)+);
        }
    };
}

pub(crate) use {bail, ensure};

/// The text of a caught panic.
pub(crate) fn panic_text(payload: &(dyn std::any::Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
