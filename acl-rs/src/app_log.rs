//! A bridge from the `log` crate into CANN's log.

use std::ffi::CString;

use acl_sys::{Api, aclLogLevel};
use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::error::{Error, Result};
use crate::runtime;

/// CANN cuts an entry at 1024 bytes. These leave room for its own additions.
const TEXT_BYTES: usize = 640;
const PLACE_BYTES: usize = 160;

/// A [`log`] logger that writes to CANN's application log, beside the runtime's own entries.
///
/// CANN drops what is below `ASCEND_GLOBAL_LOG_LEVEL` (0 debug to 3 error, the default). Text is never
/// taken for a format string, control characters are escaped, and a long text becomes several entries.
///
/// ```
/// acl_rs::AppLog::install(log::LevelFilter::Info)?;
/// log::error!("100%s of the batch was lost");
/// # Ok::<(), acl_rs::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "aclAppLog")]
pub struct AppLog {
    api: &'static Api,
}

impl AppLog {
    /// A logger to call from one of your own.
    pub fn new() -> Result<Self> {
        let api = runtime::api()?;
        api.aclAppLog()?;
        Ok(Self { api })
    }

    /// Makes this the process's logger, for records at `level` and above.
    ///
    /// # Errors
    /// The process has a logger already.
    pub fn install(level: LevelFilter) -> Result<()> {
        log::set_boxed_logger(Box::new(Self::new()?)).map_err(Error::invalid)?;
        log::set_max_level(level);
        Ok(())
    }
}

impl Log for AppLog {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        !runtime::forked()
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let Ok(write) = self.api.aclAppLog() else {
            return;
        };
        let level = match record.level() {
            Level::Error => aclLogLevel::ACL_ERROR,
            Level::Warn => aclLogLevel::ACL_WARNING,
            Level::Info => aclLogLevel::ACL_INFO,
            Level::Debug | Level::Trace => aclLogLevel::ACL_DEBUG,
        };
        let [target, file] = [record.target(), record.file().unwrap_or("?")]
            .map(|place| pieces(place, PLACE_BYTES).swap_remove(0));
        for text in pieces(&record.args().to_string(), TEXT_BYTES) {
            // SAFETY: all are C strings, and the format takes exactly one.
            unsafe {
                write(
                    level,
                    target.as_ptr(),
                    file.as_ptr(),
                    record.line().unwrap_or(0),
                    c"%s".as_ptr(),
                    text.as_ptr(),
                )
            };
        }
    }

    fn flush(&self) {}
}

/// Escapes control characters, and cuts the text into one or more pieces of about `bytes` bytes.
fn pieces(text: &str, bytes: usize) -> Vec<CString> {
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    for character in text.chars() {
        if piece.len() >= bytes {
            pieces.push(std::mem::take(&mut piece));
        }
        match character.is_control() {
            true => piece.extend(character.escape_debug()),
            false => piece.push(character),
        }
    }
    pieces.into_iter().chain([piece]).map(|piece| CString::new(piece).unwrap_or_default()).collect()
}
