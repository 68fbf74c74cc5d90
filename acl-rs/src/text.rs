//! Text on its way to C.

use std::ffi::CString;

use crate::error::{Error, Result};

pub(crate) fn c_string(text: impl AsRef<[u8]>) -> Result<CString> {
    let text = text.as_ref();
    CString::new(text).map_err(|_| {
        Error::invalid(format_args!("\"{}\" contains a NUL character", text.escape_ascii()))
    })
}
