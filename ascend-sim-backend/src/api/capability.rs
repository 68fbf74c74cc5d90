//! What the install and a device can do, and how many cores a process may use.

use std::ffi::CStr;

use aclCannAttr as Attribute;
use aclrtDevResLimitType as Resource;

use crate::prelude::*;

static ATTRIBUTES: [Attribute; 3] = [
    Attribute::ACL_CANN_ATTR_INF_NAN,
    Attribute::ACL_CANN_ATTR_BF16,
    Attribute::ACL_CANN_ATTR_JIT_COMPILE,
];

pub(crate) unsafe fn aclGetCannAttributeList(
    list: *mut *const aclCannAttr,
    count: *mut usize,
) -> Result {
    // SAFETY: the C caller passes null or writable pointers.
    let (list, count) = unsafe { (Out::acl(list, "cannAttrList")?, Out::acl(count, "num")?) };
    list.set(ATTRIBUTES.as_ptr());
    count.set(ATTRIBUTES.len());
    Ok(())
}

pub(crate) unsafe fn aclGetCannAttribute(attribute: aclCannAttr, value: *mut i32) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(value, "value") }?;
    ensure!(
        ATTRIBUTES.contains(&attribute),
        ACL_ERROR_INVALID_PARAM,
        "there is no attribute {}",
        attribute.0
    );
    out.set((attribute == Attribute::ACL_CANN_ATTR_JIT_COMPILE || !chip().is_310p()).into());
    Ok(())
}

pub(crate) unsafe fn aclrtCheckArchCompatibility(
    soc: *const c_char,
    compatible: *mut i32,
) -> Result {
    non_null_rt(soc, "socVersion")?;
    // SAFETY: the C caller passes a C string, and null or a writable pointer.
    let (soc, out) =
        unsafe { (CStr::from_ptr(soc).to_string_lossy(), Out::rt(compatible, "canCompatible")?) };
    let architecture = match &*soc {
        "Ascend910A" | "Ascend910B" | "Ascend910ProA" | "Ascend910ProB" | "Ascend910PremiumA" => {
            1001
        }
        _ if soc.starts_with("Ascend310P") => 2002,
        _ if soc.starts_with("Ascend910B") || soc.starts_with("Ascend910_93") => 2201,
        _ if soc.starts_with("Ascend310B") => 3002,
        _ if soc.starts_with("Ascend950") => 3510,
        _ => bail!(ACL_ERROR_RT_PARAM_INVALID, "there is no chip called {soc:?}"),
    };
    out.set((architecture == chip().architecture).into());
    Ok(())
}

pub(crate) unsafe fn aclrtGetDeviceCapability(
    device: i32,
    feature: aclrtDevFeatureType,
    value: *mut i32,
) -> Result {
    use aclrtDevFeatureType as Feature;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(value, "value") }?;
    let supported = match feature {
        Feature::ACL_FEATURE_TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV => true,
        // Memory queues are not simulated.
        Feature::ACL_FEATURE_SYSTEM_MEMQ_EVENT_CROSS_DEV => false,
        _ => bail!(ACL_ERROR_RT_PARAM_INVALID, "there is no device feature {}", feature.0),
    };
    Device::by_ordinal(device)?;
    Context::current()?;
    out.set(supported.into());
    Ok(())
}

/// The cube and the vector cores that kernels should ask for, where that is not all of them.
#[derive(Default)]
struct CoreLimits(Mutex<[Option<u32>; 2]>);

fn cores(resource: Resource) -> Result<u32> {
    match resource {
        Resource::ACL_RT_DEV_RES_CUBE_CORE => Ok(chip().cube_cores),
        Resource::ACL_RT_DEV_RES_VECTOR_CORE => Ok(chip().vector_cores),
        _ => bail!(ACL_ERROR_RT_PARAM_INVALID, "there is no resource type {}", resource.0),
    }
}

fn limits(ordinal: i32) -> Result<Arc<CoreLimits>> {
    let device = Device::by_ordinal(ordinal)?;
    ensure!(device.is_open(), ACL_ERROR_RT_DEV_SETUP_ERROR, "device {ordinal} is not open");
    Ok(device.extension())
}

pub(crate) unsafe fn aclrtGetDeviceResLimit(
    device: i32,
    resource: Resource,
    value: *mut u32,
) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    let (out, all) = (unsafe { Out::acl(value, "value") }?, cores(resource)?);
    out.set(limits(device)?.0.lock()[resource.0 as usize].unwrap_or(all));
    Ok(())
}

pub(crate) unsafe fn aclrtGetResInCurrentThread(resource: Resource, value: *mut u32) -> Result {
    non_null(value, "value")?;
    // SAFETY: the C caller passes a writable pointer.
    unsafe { aclrtGetDeviceResLimit(Context::current()?.device.ordinal, resource, value) }
}

pub(crate) fn aclrtSetDeviceResLimit(device: i32, resource: Resource, value: u32) -> Result {
    let (all, limits) = (cores(resource)?, limits(device)?);
    ensure!(
        value <= all,
        ACL_ERROR_RT_PARAM_INVALID,
        "the limit is {value} cores, and the {} has {all}",
        chip().name
    );
    limits.0.lock()[resource.0 as usize] = Some(value);
    Ok(())
}

pub(crate) fn aclrtResetDeviceResLimit(device: i32) -> Result {
    *limits(device)?.0.lock() = Default::default();
    Ok(())
}
