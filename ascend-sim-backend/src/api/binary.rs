//! Loading kernel binaries, and finding their functions.

use acl_sys::formats::kernel::{CoreType, KernelInfo};

use crate::arguments::{c_path, c_text, host_slice};
use crate::kernels::{Binary, LoadPath};
use crate::prelude::*;

/// What `aclrtCreateBinary` was given: the caller's address and length.
static DESCRIPTORS: Handles<(usize, usize)> = Handles::new("binary descriptor");

pub(crate) fn aclrtCreateBinary(data: *const c_void, len: usize) -> Result<aclrtBinary> {
    non_null(data, "data")?;
    Ok(DESCRIPTORS.insert(Arc::new((data as usize, len))))
}

pub(crate) fn aclrtDestroyBinary(binary: aclrtBinary) -> Result {
    non_null(binary, "binary")?;
    DESCRIPTORS.remove(binary).map(drop)
}

pub(crate) unsafe fn aclrtBinaryLoad(binary: aclrtBinary, handle: *mut aclrtBinHandle) -> Result {
    non_null(binary, "binary")?;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(handle, "binHandle") }?;
    let (data, len) = *DESCRIPTORS.get(binary)?;
    Context::current()?;
    // SAFETY: the C caller keeps the bytes of a descriptor valid until it is loaded.
    out.set(Binary::load(
        unsafe { host_slice(data as *const u8, len, "data") }?,
        LoadPath::Eager,
        None,
    )?);
    Ok(())
}

pub(crate) unsafe fn aclrtBinaryLoadFromData(
    data: *const c_void,
    len: usize,
    options: *const aclrtBinaryLoadOptions,
    handle: *mut aclrtBinHandle,
) -> Result {
    non_null(data, "data")?;
    // SAFETY: the C caller passes `len` readable bytes, and null or valid pointers for the rest.
    let (out, core, file) = unsafe {
        (
            Out::acl(handle, "binHandle")?,
            magic_option(options)?,
            host_slice(data.cast(), len, "data")?,
        )
    };
    out.set(Binary::load(file, LoadPath::OnDemand, core.flatten())?);
    Ok(())
}

pub(crate) unsafe fn aclrtBinaryLoadFromFile(
    path: *const c_char,
    options: *mut aclrtBinaryLoadOptions,
    handle: *mut aclrtBinHandle,
) -> Result {
    // SAFETY: the C caller passes null or valid pointers.
    let (path, out, magic) = unsafe {
        (c_path(path, "binPath")?, Out::acl(handle, "binHandle")?, magic_option(options)?)
    };
    ensure!(
        magic.is_none(),
        ACL_ERROR_RT_PARAM_INVALID,
        "the MAGIC option is for aclrtBinaryLoadFromData only"
    );
    let file = acl_sys::formats::kernel::read_file(path).map_err(|error| {
        Error::new(ACL_ERROR_RT_PARAM_INVALID, format!("cannot read {}: {error}", path.display()))
    })?;
    out.set(Binary::load(&file, LoadPath::OnDemand, None)?);
    Ok(())
}

pub(crate) fn aclrtBinaryUnLoad(handle: aclrtBinHandle) -> Result {
    non_null(handle, "binHandle")?;
    Binary::unload(handle)
}

pub(crate) unsafe fn aclrtBinaryGetFunction(
    binary: aclrtBinHandle,
    name: *const c_char,
    function: *mut aclrtFuncHandle,
) -> Result {
    non_null(binary, "binHandle")?;
    // SAFETY: the C caller passes null or valid pointers.
    let (name, out) = unsafe { (c_text(name, "kernelName")?, Out::acl(function, "funcHandle")?) };
    // This call alone reports a missing context as a bad parameter.
    Context::current().map_err(|error| error.with_code(ACL_ERROR_RT_PARAM_INVALID))?;
    out.set(resident_function(binary, &format!("named `{name}`"), |kernel| kernel.name == name)?);
    Ok(())
}

pub(crate) unsafe fn aclrtBinaryGetFunctionByEntry(
    binary: aclrtBinHandle,
    entry: u64,
    function: *mut aclrtFuncHandle,
) -> Result {
    non_null(binary, "binHandle")?;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(function, "funcHandle") }?;
    out.set(resident_function(binary, &format!("with entry {entry}"), |kernel| {
        kernel.entry == Some(entry)
    })?);
    Ok(())
}

fn resident_function(
    binary: aclrtBinHandle,
    which: &str,
    matches: impl Fn(&KernelInfo) -> bool,
) -> Result<aclrtFuncHandle> {
    let binary = Binary::get(binary)?;
    binary.make_resident()?;
    binary.find(matches).ok_or_else(|| {
        Error::new(ACL_ERROR_RT_PARAM_INVALID, format!("the binary has no kernel {which}"))
    })
}

/// Checks the options. With a MAGIC option, gives the core type that it names, if not the chip's default.
///
/// # Safety
/// `options` is null or valid, and so is its array.
unsafe fn magic_option(options: *const aclrtBinaryLoadOptions) -> Result<Option<Option<CoreType>>> {
    use aclrtBinaryLoadOptionType as Type;

    // SAFETY: the caller's duty.
    let Some(options) = (unsafe { options.as_ref() }) else {
        return Ok(None);
    };
    non_null_rt(options.options, "options->options")?;
    let mut magic = None;
    // SAFETY: the caller's duty.
    for option in unsafe { host_slice(options.options, options.numOpt, "options->options") }? {
        // SAFETY: every member of the union starts with a 32-bit integer.
        match (option.type_, unsafe { option.value.magic }) {
            (Type::ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD, 0 | 1) => {}
            (Type::ACL_RT_BINARY_LOAD_OPT_MAGIC, ACL_RT_BINARY_MAGIC_ELF_AICORE) => {
                magic = Some(None)
            }
            (Type::ACL_RT_BINARY_LOAD_OPT_MAGIC, ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE) => {
                magic = Some(Some(CoreType::Vector))
            }
            (Type::ACL_RT_BINARY_LOAD_OPT_MAGIC, ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE) => {
                magic = Some(Some(CoreType::Cube))
            }
            (Type::ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE, _) => {
                bail!(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "AI CPU kernels are not simulated")
            }
            (kind, value) => bail!(
                ACL_ERROR_RT_PARAM_INVALID,
                "there is no load option {} with value {value:#x}",
                kind.0
            ),
        }
    }
    Ok(magic)
}
