//! The table of functions.

use crate::{Function, Release, aclLogLevel};
use core::ffi::{CStr, c_char, c_void};
use core::fmt;
use core::ptr::{self, NonNull};
use core::sync::atomic::{AtomicPtr, Ordering};

/// Where an [`Api`] finds its functions. Closures with the signature of [`find`](Self::find) qualify.
pub trait SymbolSource: Send + Sync + 'static {
    /// The address of the symbol `name`.
    fn find(&self, name: &CStr) -> Option<NonNull<c_void>>;

    /// Why `function` was not found, if the cause is not simply that the release lacks it.
    fn why_missing(&self, function: Function) -> Option<&'static str> {
        let _ = function;
        None
    }
}

impl<F: Fn(&CStr) -> Option<NonNull<c_void>> + Send + Sync + 'static> SymbolSource for F {
    fn find(&self, name: &CStr) -> Option<NonNull<c_void>> {
        self(name)
    }
}

/// The C functions of one backend, each a method that is resolved on first use.
///
/// A method returns what the C function returned, or [`MissingSymbol`] if the backend lacks it.
pub struct Api {
    /// Null until resolved; then the function's address, or `ABSENT`.
    slots: [AtomicPtr<c_void>; Function::ALL.len()],
    source: Box<dyn SymbolSource>,
}

const ABSENT: usize = 1;

impl Api {
    /// A table that asks `source` for each function when it is first needed, and keeps the answer.
    ///
    /// # Safety
    ///
    /// Each address that `source` gives for a [`Function`] must be an `extern "C"` function that has
    /// the signature of some CANN release for that name, and stay valid as long as the table does.
    pub unsafe fn new(source: impl SymbolSource) -> Self {
        Self {
            slots: [const { AtomicPtr::new(ptr::null_mut()) }; Function::ALL.len()],
            source: Box::new(source),
        }
    }

    /// Whether the backend has `function`.
    #[inline]
    pub fn has(&self, function: Function) -> bool {
        self.address(function).is_ok()
    }

    /// The address of `function`.
    ///
    /// # Errors
    ///
    /// If the backend lacks it.
    #[inline]
    pub fn address(&self, function: Function) -> Result<NonNull<c_void>, MissingSymbol> {
        match NonNull::new(self.slots[function as usize].load(Ordering::Acquire)) {
            Some(address) if address.addr().get() > ABSENT => Ok(address),
            _ => self.resolve(function),
        }
    }

    /// The address of any symbol of the backend, declared here or not. It is looked up each time.
    pub fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        self.source.find(name)
    }

    #[cold]
    fn resolve(&self, function: Function) -> Result<NonNull<c_void>, MissingSymbol> {
        let slot = &self.slots[function as usize];
        if slot.load(Ordering::Relaxed).addr() != ABSENT {
            if let Some(address) = self.source.find(function.symbol()) {
                slot.store(address.as_ptr(), Ordering::Release);
                return Ok(address);
            }
            slot.store(ptr::without_provenance_mut(ABSENT), Ordering::Relaxed);
        }
        let cause = self.source.why_missing(function);
        Err(MissingSymbol { function, cause })
    }

    /// The variadic `aclAppLog(level, function, file, line, format, ...)`, for the caller to call.
    ///
    /// # Errors
    ///
    /// If the backend lacks it.
    pub fn aclAppLog(&self) -> Result<AppLog, MissingSymbol> {
        let address = self.address(Function::aclAppLog)?;
        // SAFETY: the caller of `new` vouched for the signature.
        Ok(unsafe { core::mem::transmute::<NonNull<c_void>, AppLog>(address) })
    }
}

type AppLog =
    unsafe extern "C" fn(aclLogLevel, *const c_char, *const c_char, u32, *const c_char, ...);

impl fmt::Debug for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Api").finish_non_exhaustive()
    }
}

/// Calls a [`Function`] as having the given signature, which the enclosing `unsafe fn` vouches for.
macro_rules! call {
    ($api:expr, $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty) => {{
        type Signature = unsafe extern "C" fn($($ty),*) -> $ret;
        let address = $api.address($crate::Function::$name)?;
        // SAFETY: the callers of `Api::new` and of this method vouch for the signature and arguments.
        Ok(unsafe { core::mem::transmute::<core::ptr::NonNull<core::ffi::c_void>, Signature>(address)($($arg),*) })
    }};
}
pub(crate) use call;

macro_rules! methods {
    ($(fn $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        #[allow(clippy::too_many_arguments, clippy::unused_unit)]
        impl Api {$(
            /// Calls the C function of this name.
            ///
            /// # Safety
            ///
            /// As in C: handles are live, pointers are valid for what the function reads and writes
            /// (for queued work, until it has run), and the backend's function has this signature.
            #[inline]
            pub unsafe fn $name(&self, $($arg: $ty),*) -> Result<$ret, MissingSymbol> {
                call!(self, $name($($arg: $ty),*) -> $ret)
            }
        )*}
    };
}
crate::for_each_function!(methods);

/// The backend lacks a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MissingSymbol {
    function: Function,
    cause: Option<&'static str>,
}

impl MissingSymbol {
    /// The function that is missing.
    pub fn function(&self) -> Function {
        self.function
    }
}

impl fmt::Display for MissingSymbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = self.function;
        if let Some(cause) = self.cause {
            return write!(f, "{function} is not available: {cause}");
        }
        write!(f, "this CANN has no {function}; ")?;
        let shipped = function.releases();
        match shipped.strip_prefix(&[Release::Legacy]).unwrap_or(shipped) {
            [] if function.is_simulator_only() => write!(f, "only the simulator has it"),
            [] => write!(f, "only legacy releases, before CANN 8.1, have it"),
            [.., last] if Some(last) != Release::ALL.last() => {
                write!(f, "it was removed after CANN {last}")
            }
            [first, ..] => write!(f, "CANN {first} and later have it"),
        }
    }
}

impl std::error::Error for MissingSymbol {}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Arc;
    use std::sync::atomic::AtomicUsize;

    extern "C" fn widen(half: u16) -> f32 {
        half.into()
    }

    #[test]
    fn the_source_is_asked_once_for_each_function_that_is_used() {
        let asked = Arc::new(AtomicUsize::new(0));
        let counter = asked.clone();
        let source = move |name: &CStr| {
            counter.fetch_add(1, Ordering::Relaxed);
            NonNull::new(widen as *mut c_void).filter(|_| name == c"aclFloat16ToFloat")
        };
        // SAFETY: `widen` has the signature of `aclFloat16ToFloat`, and takes any value.
        unsafe {
            let api = Api::new(source);
            for _ in 0..3 {
                assert_eq!(api.aclFloat16ToFloat(7), Ok(7.0));
                assert_eq!(api.aclFinalize().unwrap_err().function(), Function::aclFinalize);
            }
        }
        assert_eq!(asked.load(Ordering::Relaxed), 2);
    }
}
