//! Initialisation and versions. No other call needs `aclInit`, as in CANN.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde_json::Value;

use crate::prelude::*;
use crate::process;

struct Initialisation {
    references: u64,
    finalized: bool,
    /// The text of the first configuration that was accepted.
    configuration: Option<Vec<u8>>,
}

static STATE: Mutex<Initialisation> =
    Mutex::new(Initialisation { references: 0, finalized: false, configuration: None });

impl Initialisation {
    fn finalize(&mut self) {
        (self.references, self.finalized) = (0, true);
        *process::DEFAULT_DEVICE.lock() = None;
        process::public_world().timeline.flush();
    }
}

pub(crate) unsafe fn aclInit(path: *const c_char) -> Result {
    let mut state = STATE.lock();
    if state.references > 0 {
        state.references += 1;
        bail!(ACL_ERROR_REPEAT_INITIALIZE, "ACL has been initialised already");
    }
    ensure!(
        release() == Release::V9_1 || state.configuration.is_none(),
        ACL_ERROR_REPEAT_INITIALIZE,
        "this release allows one aclInit per process"
    );
    let path = if path.is_null() {
        c""
    } else {
        // SAFETY: a path that is not null is a C string.
        unsafe { CStr::from_ptr(path) }
    };
    let path = Path::new(OsStr::from_bytes(path.to_bytes()));
    let text = match path.as_os_str().is_empty() {
        true => Vec::new(),
        false => std::fs::read(path).or_else(|why| {
            bail!(ACL_ERROR_INVALID_FILE, "cannot read {}: {why}", path.display())
        })?,
    };
    let configuration = match text.trim_ascii() {
        [] => Value::Null,
        text => serde_json::from_slice(text)
            .or_else(|why| bail!(ACL_ERROR_PARSE_FILE, "{} is not JSON: {why}", path.display()))?,
    };
    ensure!(
        state.configuration.as_ref().is_none_or(|first| *first == text),
        ACL_ERROR_INVALID_PARAM,
        "the configuration differs from that of the first aclInit"
    );
    super::aclrtGetSocName();
    *process::DEFAULT_DEVICE.lock() = default_device(&configuration)?;
    *state = Initialisation { references: 1, finalized: false, configuration: Some(text) };
    Ok(())
}

fn default_device(configuration: &Value) -> Result<Option<i32>> {
    let Some(id) = configuration.pointer("/defaultDevice/default_device") else {
        return Ok(None);
    };
    let ordinal = id.as_str().and_then(|id| id.parse().ok());
    ensure!(
        ordinal.is_some(),
        ACL_ERROR_INVALID_PARAM,
        "default_device is {id}, not a device id in quotes"
    );
    Ok(ordinal)
}

pub(crate) fn aclFinalize() -> Result {
    let mut state = STATE.lock();
    ensure!(!state.finalized, ACL_ERROR_REPEAT_FINALIZE, "ACL has been finalized already");
    state.finalize();
    Ok(())
}

pub(crate) unsafe fn aclFinalizeReference(remaining: *mut u64) -> Result {
    // SAFETY: the pointer is null or writable.
    let remaining = unsafe { Out::optional(remaining) };
    let mut state = STATE.lock();
    remaining.set(state.references.saturating_sub(1));
    match state.references {
        0 => bail!(ACL_ERROR_REPEAT_FINALIZE, "ACL is not initialised"),
        1 => state.finalize(),
        _ => state.references -= 1,
    }
    Ok(())
}

pub(crate) unsafe fn aclrtGetVersion(major: *mut i32, minor: *mut i32, patch: *mut i32) -> Result {
    // SAFETY: the pointers are null or writable.
    let outputs = unsafe {
        [
            Out::acl(major, "majorVersion")?,
            Out::acl(minor, "minorVersion")?,
            Out::acl(patch, "patchVersion")?,
        ]
    };
    let version = match release() {
        Release::V9_1 => [1, 17, 0],
        Release::V8_1 => [1, 13, 0],
        Release::Legacy => [1, 1, 0],
    };
    outputs.iter().zip(version).for_each(|(output, number)| output.set(number));
    Ok(())
}

/// The release as its packages name it: major, minor, and release candidate or patch.
fn package_version() -> (i32, i32, &'static str) {
    if release() == Release::V9_1 { (9, 1, "0") } else { (8, 1, "RC1") }
}

pub(crate) unsafe fn aclsysGetCANNVersion(
    name: aclCANNPackageName,
    version: *mut aclCANNPackageVersion,
) -> Result {
    fn text<const N: usize>(text: impl ToString) -> [c_char; N] {
        let text = text.to_string();
        std::array::from_fn(|index| text.as_bytes().get(index).map_or(0, |&byte| byte as c_char))
    }
    // SAFETY: the pointer is null or writable.
    let output = unsafe { Out::acl(version, "version") }?;
    ensure!(
        name.0 <= aclCANNPackageName::ACL_PKG_NAME_DRIVER.0,
        ACL_ERROR_INVALID_PARAM,
        "there is no package {}",
        name.0
    );
    let (major, minor, last) = package_version();
    output.set(aclCANNPackageVersion {
        version: text(format!("{major}.{minor}.{last}")),
        majorVersion: text(major),
        minorVersion: text(minor),
        releaseVersion: text(last),
        patchVersion: text(""),
        reserved: text(""),
    });
    Ok(())
}

pub(crate) unsafe fn aclsysGetVersionNum(package: *mut c_char, number: *mut i32) -> Result {
    non_null(package, "pkgName")?;
    let (major, minor, _) = package_version();
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(number, "versionNum") }?.set(major * 10_000_000 + minor * 100_000);
    Ok(())
}

pub(crate) unsafe fn aclsysGetVersionStr(package: *mut c_char, text: *mut c_char) -> Result {
    non_null(text, "versionStr")?;
    non_null(package, "pkgName")?;
    let (major, minor, last) = package_version();
    let version = format!("{major}.{minor}.{last}\0");
    // SAFETY: the caller passes room for ACL_PKG_VERSION_MAX_SIZE characters.
    unsafe { text.copy_from_nonoverlapping(version.as_ptr().cast(), version.len()) };
    Ok(())
}
