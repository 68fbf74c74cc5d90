//! The one error type.

mod codes;

use std::ffi::CStr;
use std::fmt::{self, Display};
use std::sync::Arc;

use acl_sys::{Api, LoadError, MissingSymbol, aclError};

/// The result of a call of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in classes that a program can act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// CANN was not found, or did not load.
    NotInstalled,
    /// This CANN release or this chip lacks the feature.
    Unsupported,
    /// There is no such device, or it cannot be opened.
    NoDevice,
    /// An argument or a setting is out of range, or does not fit another.
    InvalidArgument,
    /// A kernel binary or a model is unreadable or malformed.
    InvalidFile,
    /// A buffer, event or kernel belongs to another context.
    WrongContext,
    /// The call is not allowed here: in a callback, in a forked child, or on a recording stream.
    Refused,
    /// Device or pinned memory ran out.
    OutOfMemory,
    /// The device has no more streams, events or the like.
    Exhausted,
    /// A wait on the host expired. The work goes on.
    Timeout,
    /// Work failed on the device, or the device was lost. A new context recovers.
    DeviceFault,
    /// A callback panicked.
    Panic,
    /// Anything else. See [`Error::code`].
    Other,
}

/// A failed call. Its text has the call, the code's name, the vendor's message and the likely cause.
#[derive(Clone, thiserror::Error)]
#[error("{}", .0.text)]
pub struct Error(Arc<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    code: Option<i32>,
    text: String,
}

impl Error {
    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The vendor's status code, if the error came from CANN.
    pub fn code(&self) -> Option<i32> {
        self.0.code
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, text: impl Display) -> Self {
        let text = text.to_string();
        Self(Arc::new(Details { kind, code: None, text }))
    }

    #[cold]
    pub(crate) fn invalid(text: impl Display) -> Self {
        Self::new(ErrorKind::InvalidArgument, text)
    }

    /// The error of a call that has just returned `code` on this thread.
    #[cold]
    #[doc(alias = "aclGetRecentErrMsg")]
    pub(crate) fn from_status(api: &Api, call: &str, code: aclError) -> Self {
        Self::from_code(call, code, take_vendor_message(api))
    }

    #[cold]
    pub(crate) fn from_code(call: &str, code: aclError, message: Option<String>) -> Self {
        let name = code.name().unwrap_or("an unknown code");
        let mut error = Self::from_vendor(call, name, code.0, codes::kind(code), message);
        if let Some(cause) = codes::likely_cause(code) {
            Arc::make_mut(&mut error.0).text += &format!("; {cause}");
        }
        error
    }

    /// The same for a code of any of the vendor's numberings.
    #[cold]
    pub(crate) fn from_vendor(
        call: &str,
        name: &str,
        code: i32,
        kind: ErrorKind,
        message: Option<String>,
    ) -> Self {
        let mut text = format!("{call} failed with {name} ({code})");
        if let Some(message) = message {
            text = format!("{text}: {message}");
        }
        Self(Arc::new(Details { kind, code: Some(code), text }))
    }

    #[cfg(feature = "ops")]
    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        Arc::make_mut(&mut self.0).kind = kind;
        self
    }

    /// Puts what we were doing in front of the text.
    #[cold]
    pub(crate) fn context(mut self, doing: impl Display) -> Self {
        let details = Arc::make_mut(&mut self.0);
        details.text = format!("{doing}: {}", details.text);
        self
    }
}

/// Reads and clears the text that CANN keeps about this thread's failed calls.
pub(crate) fn take_vendor_message(api: &Api) -> Option<String> {
    // SAFETY: the call takes no argument.
    let text = unsafe { api.aclGetRecentErrMsg() }.ok()?;
    // SAFETY: a non-null result is a C string that lives until this thread's next call.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?;
    Some(text.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
}

// `fn main() -> Result<()>` and `unwrap` print this form, so it is the readable one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl From<MissingSymbol> for Error {
    #[cold]
    fn from(missing: MissingSymbol) -> Self {
        Self::new(ErrorKind::Unsupported, format_args!("unsupported: {missing}"))
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        Self::new(ErrorKind::NotInstalled, error)
    }
}

#[inline]
pub(crate) fn check(
    api: &Api,
    call: &str,
    status: std::result::Result<aclError, MissingSymbol>,
) -> Result<()> {
    match status? {
        acl_sys::ACL_SUCCESS => Ok(()),
        code => Err(Error::from_status(api, call, code)),
    }
}

/// The value that a call writes to its one output.
pub(crate) fn query<T: Default>(call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    let mut output = T::default();
    call(&mut output).map(|()| output)
}

/// Calls a C function that returns a status, giving a [`Result`]. Needs an `unsafe` block.
macro_rules! call {
    ($api:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::error::check($api, stringify!($function), $api.$function($($argument),*))
    };
}
pub(crate) use call;
