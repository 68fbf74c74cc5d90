//! Twins written in C: `ascend_sim/twin.h`.

use std::cell::RefCell;

use crate::arguments::{c_text, host_slice};
use crate::kernels::launch_by_name;
use crate::prelude::*;
use crate::twin::{Fault, Launch, Twin, registry};

/// What an `ascendSimLaunch *` points to.
struct CLaunch<'a> {
    run: &'a Run<'a>,
    /// The first refused access. It fails the launch whatever the twin returns.
    fault: RefCell<Option<Fault>>,
}

/// A C function with its user data.
#[derive(Clone, Copy)]
pub(crate) struct CTwin {
    function: unsafe extern "C" fn(
        *mut ascendSimLaunch,
        *const c_void,
        usize,
        u32,
        *mut c_void,
    ) -> aclError,
    user_data: usize,
}

impl CTwin {
    /// # Safety
    /// `function` can be called with `user_data`, on any thread, from now on.
    pub unsafe fn new(function: ascendSimTwin, user_data: *mut c_void) -> Result<Self> {
        let function =
            function.ok_or_else(|| Error::new(ACL_ERROR_INVALID_PARAM, "twin is null"))?;
        Ok(Self { function, user_data: user_data as usize })
    }

    pub fn call(self, launch: &Launch<'_>, arguments: &[u8], count: u32) -> Result<(), Fault> {
        // A copy, so that the twin can cast it to a struct of any alignment.
        let mut aligned = vec![0u128; arguments.len().div_ceil(size_of::<u128>())];
        bytemuck::cast_slice_mut(&mut aligned)[..arguments.len()].copy_from_slice(arguments);
        let state = CLaunch { run: launch.run, fault: RefCell::default() };
        let handle = std::ptr::from_ref(&state).cast_mut().cast();
        // SAFETY: promised when it was registered; both pointers outlive the call.
        let status = unsafe {
            (self.function)(
                handle,
                aligned.as_ptr().cast(),
                arguments.len(),
                count,
                self.user_data as _,
            )
        };
        let returned = || {
            (status != ACL_SUCCESS).then(|| Fault::new(format!("its twin returned {}", status.0)))
        };
        state.fault.take().or_else(returned).map_or(Ok(()), Err)
    }
}

pub(crate) unsafe fn ascendSimRegisterTwin(
    name: *const c_char,
    twin: ascendSimTwin,
    user_data: *mut c_void,
) -> Result {
    // SAFETY: the header asks this of the C caller.
    let (name, twin) = unsafe { (c_text(name, "name")?, CTwin::new(twin, user_data)?) };
    registry::register::<Twin>(
        &World::current(),
        &name,
        Arc::new(move |launch| twin.call(launch, launch.arguments(), launch.blocks())),
    );
    Ok(())
}

pub(crate) unsafe fn ascendSimLaunchTwin(
    name: *const c_char,
    blocks: u32,
    stream: aclrtStream,
    arguments: *const c_void,
    bytes: usize,
) -> Result {
    // SAFETY: the C caller passes a string, and `bytes` readable bytes.
    let (name, block) =
        unsafe { (c_text(name, "name")?, host_slice(arguments.cast(), bytes, "args")?) };
    launch_by_name(&name, &Stream::for_submit(stream)?, blocks, block)
}

pub(crate) unsafe fn ascendSimTwinRead(
    launch: *mut ascendSimLaunch,
    address: *const c_void,
    bytes: usize,
) -> Result<*const c_void> {
    // SAFETY: the C caller passes the launch that its twin was given.
    unsafe { access(launch, Access::Read, address, bytes) }.map(<*mut _>::cast_const)
}

pub(crate) unsafe fn ascendSimTwinWrite(
    launch: *mut ascendSimLaunch,
    address: *mut c_void,
    bytes: usize,
) -> Result<*mut c_void> {
    // SAFETY: the C caller passes the launch that its twin was given.
    unsafe { access(launch, Access::Write, address, bytes) }
}

pub(crate) unsafe fn ascendSimTwinUpdate(
    launch: *mut ascendSimLaunch,
    address: *mut c_void,
    bytes: usize,
) -> Result<*mut c_void> {
    // SAFETY: the C caller passes the launch that its twin was given.
    unsafe { access(launch, Access::Update, address, bytes) }
}

/// # Safety
/// `launch` is null, or belongs to a twin that is running on this thread.
unsafe fn access(
    launch: *mut ascendSimLaunch,
    access: Access,
    address: *const c_void,
    bytes: usize,
) -> Result<*mut c_void> {
    non_null(launch, "launch")?;
    // SAFETY: the caller's duty; `CTwin::call` made the pointer.
    let launch = unsafe { &*launch.cast::<CLaunch<'_>>() };
    let data = launch.run.access(access, address as u64, bytes);
    let data = data.inspect_err(|error| {
        _ = launch.fault.borrow_mut().get_or_insert_with(|| Fault::new(error.message.clone()))
    })?;
    Ok(data.as_ptr().cast())
}
