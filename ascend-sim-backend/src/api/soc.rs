//! The SoC name, which a process that has opened no device may set for offline compilation.

use std::ffi::{CStr, CString};
use std::sync::OnceLock;

use crate::prelude::*;

static CHOSEN: Mutex<Option<CString>> = Mutex::new(None);

/// The chips that CANN has a platform description of, as a prefix and its endings.
const KNOWN: &[(&str, &str)] = &[
    ("Ascend0", "31 35 35A 35B"),
    ("Ascend310", "B1 B2 B3 B4 P1 P3 P5 P7"),
    ("Ascend350_", "354f 355e"),
    ("Ascend910", "A B ProA ProB PremiumA B1 B2 B2C B3 B4 B4-1"),
    ("Ascend910_93", "62 63 72 81 82 91 92"),
    ("Ascend950PR_95", "0z 79 7b 7bx 7c 7d 89 8b 99"),
    (
        "Ascend950DT_95",
        "0x 0y 71 72 73 74 75 76 77 78 81 81x 82 82x 83 84 85 86 87 88 91 92 95 96 A1 A2",
    ),
];

fn is_known(name: &str) -> bool {
    KNOWN.iter().any(|(prefix, endings)| {
        name.strip_prefix(prefix)
            .is_some_and(|rest| endings.split(' ').any(|ending| ending == rest))
    })
}

fn name() -> CString {
    CHOSEN.lock().clone().unwrap_or_else(|| CString::new(chip().name).unwrap_or_default())
}

/// Refuses to open a device once another chip's name has been set.
pub(crate) fn check_soc_matches() -> Result {
    let (chosen, real) = (name(), chip().name);
    ensure!(
        chosen.to_bytes() == real.as_bytes(),
        ACL_ERROR_RT_DEV_SETUP_ERROR,
        "rtSetSocVersion chose {chosen:?}, but the device is an {real}"
    );
    Ok(())
}

pub(crate) unsafe fn rtSetSocVersion(version: *const c_char) -> Result {
    non_null_rt(version, "ver")?;
    // SAFETY: the C caller passes a string.
    let version = unsafe { CStr::from_ptr(version) };
    let (text, real) = (version.to_string_lossy(), chip().name);
    ensure!(is_known(&text), ACL_ERROR_RT_PARAM_INVALID, "{text:?} is not the name of a chip");
    ensure!(
        text == real || !Device::any_was_opened(),
        ACL_ERROR_RT_PARAM_INVALID,
        "a device was opened, and it is an {real}, not an {text}"
    );
    *CHOSEN.lock() = Some(version.to_owned());
    Ok(())
}

pub(crate) unsafe fn rtGetSocVersion(version: *mut c_char, room: u32) -> Result {
    non_null_rt(version, "ver")?;
    ensure!(room > 0, ACL_ERROR_RT_PARAM_INVALID, "maxLen is 0");
    let name = name();
    let size = name.count_bytes() + 1;
    if size > room as usize {
        // SAFETY: the C caller passes `room` writable bytes. CANN's checked copy clears them too.
        unsafe { version.write_bytes(0, room as usize) };
        bail!(ACL_ERROR_RT_INTERNAL_ERROR, "the name takes {size} bytes, but maxLen is {room}");
    }
    // SAFETY: as above, and `size` of them are written.
    unsafe { version.copy_from_nonoverlapping(name.as_ptr(), size) };
    Ok(())
}

/// ACL keeps the first name that it sees, at `aclInit` at the latest.
pub(crate) fn aclrtGetSocName() -> *const c_char {
    static FIRST: OnceLock<CString> = OnceLock::new();
    FIRST.get_or_init(name).as_ptr()
}
