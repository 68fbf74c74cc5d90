//! The system's dynamic loader.

use core::ffi::{CStr, c_int, c_void};
use core::ptr::NonNull;
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// A shared library that stays loaded for good: CANN starts threads and cannot be unloaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Library(NonNull<c_void>);

// SAFETY: a handle is a token that the dynamic loader accepts from any thread.
unsafe impl Send for Library {}
// SAFETY: as for `Send`.
unsafe impl Sync for Library {}

impl Library {
    /// Loads a file, or a bare name from the system's search path. The error is the system's text.
    pub fn open(name: impl AsRef<Path>) -> Result<Self, String> {
        Self::dlopen(name.as_ref(), 0)
    }

    /// The library of this path or name, if the process has already loaded it.
    pub fn resident(name: impl AsRef<Path>) -> Option<Self> {
        Self::dlopen(name.as_ref(), libc::RTLD_NOLOAD).ok()
    }

    fn dlopen(name: &Path, flags: c_int) -> Result<Self, String> {
        let name = CString::new(name.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: `name` is a C string. The initialisers that run are those of the user's CANN.
        let handle = unsafe { libc::dlopen(name.as_ptr(), flags | libc::RTLD_LAZY) };
        NonNull::new(handle).map(Self).ok_or_else(|| {
            // SAFETY: `dlerror` gives null or a C string that lasts until this thread's next call.
            let text =
                unsafe { NonNull::new(libc::dlerror()).map(|text| CStr::from_ptr(text.as_ptr())) };
            text.unwrap_or_default().to_string_lossy().into_owned()
        })
    }

    /// Looks in this library and in those that it depends on.
    pub fn symbol(self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle is never closed, and `name` is a C string.
        NonNull::new(unsafe { libc::dlsym(self.0.as_ptr(), name.as_ptr()) })
    }

    /// The file that this library was loaded from.
    pub fn path(self) -> PathBuf {
        /// The start of `struct link_map` in `<link.h>`.
        #[repr(C)]
        struct LinkMap {
            base: usize,
            name: *const core::ffi::c_char,
        }
        let mut map: *const LinkMap = core::ptr::null();
        // SAFETY: this request stores a pointer to the library's link map, which lives as long as the
        // library does and names it with a C string.
        let name = unsafe {
            libc::dlinfo(self.0.as_ptr(), libc::RTLD_DI_LINKMAP, (&raw mut map).cast());
            map.as_ref().map(|map| CStr::from_ptr(map.name))
        };
        OsStr::from_bytes(name.unwrap_or_default().to_bytes()).into()
    }
}
