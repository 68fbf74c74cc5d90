//! What the vendor's status codes mean to a user.

use acl_sys::*;

use super::ErrorKind;

pub(super) fn kind(code: aclError) -> ErrorKind {
    match code {
        ACL_ERROR_COMPILING_STUB_MODE => ErrorKind::NotInstalled,
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT
        | ACL_ERROR_FEATURE_UNSUPPORTED
        | ACL_ERROR_API_NOT_SUPPORT => ErrorKind::Unsupported,
        ACL_ERROR_RT_INVALID_DEVICEID | ACL_ERROR_RT_NO_DEVICE | ACL_ERROR_RT_DEV_SETUP_ERROR => {
            ErrorKind::NoDevice
        }
        ACL_ERROR_RT_STREAM_CONTEXT | ACL_ERROR_RT_MODEL_CONTEXT | ACL_ERROR_RT_LABEL_CONTEXT => {
            ErrorKind::WrongContext
        }
        ACL_ERROR_RT_MEMORY_ALLOCATION
        | ACL_ERROR_RT_DEVICE_OOM
        | ACL_ERROR_BAD_ALLOC
        | ACL_ERROR_GE_MEMORY_ALLOCATION => ErrorKind::OutOfMemory,
        ACL_ERROR_RT_RESOURCE_ALLOC_FAIL
        | ACL_ERROR_RT_NO_EVENT_RESOURCE
        | ACL_ERROR_RT_NO_STREAM_RESOURCE
        | ACL_ERROR_RT_NO_NOTIFY_RESOURCE
        | ACL_ERROR_RT_NO_MODEL_RESOURCE => ErrorKind::Exhausted,
        ACL_ERROR_RT_STREAM_SYNC_TIMEOUT | ACL_ERROR_RT_EVENT_SYNC_TIMEOUT => ErrorKind::Timeout,
        ACL_ERROR_RT_WAIT_TIMEOUT | ACL_ERROR_RT_TASK_TIMEOUT | ACL_ERROR_RT_DEVICE_TASK_ABORT => {
            ErrorKind::DeviceFault
        }
        // The scheduler, the copy engine, the cores, the memory and the links.
        aclError(507001 | 507010 | 507011 | 507013..=507018 | 507034..=507036)
        | aclError(507042..=507045 | 507048..=507050 | 507053..=507057) => ErrorKind::DeviceFault,
        // The second value is aclnn's.
        ACL_ERROR_GE_FORMAT_INVALID
        | ACL_ERROR_GE_SHAPE_INVALID
        | ACL_ERROR_GE_DATATYPE_INVALID
        | ACL_ERROR_RT_GROUP_NOT_CREATE
        | ACL_ERROR_RT_DIE_SET_ERROR
        | ACL_ERROR_RT_INVALID_DIEID => ErrorKind::InvalidArgument,
        ACL_ERROR_INVALID_PARAM | aclError(161002) | ACL_ERROR_RT_PARAM_INVALID => {
            ErrorKind::InvalidArgument
        }
        _ => ErrorKind::Other,
    }
}

pub(super) fn likely_cause(code: aclError) -> Option<String> {
    let cause = match code {
        ACL_ERROR_RT_NO_DEVICE => match std::env::var_os("ASCEND_RT_VISIBLE_DEVICES") {
            Some(list) => {
                return Some(format!(
                    "ASCEND_RT_VISIBLE_DEVICES is {list:?}: it must list ids of devices that exist, \
                     in ascending order, with no repeats, separated by commas alone"
                ));
            }
            None => {
                "the driver sees no NPU: check `npu-smi info`, and that /dev/davinci* is mounted"
            }
        },
        ACL_ERROR_RT_DEV_SETUP_ERROR => {
            "the device may be held by another container, or need the driver's user group"
        }
        ACL_ERROR_COMPILING_STUB_MODE => "the loaded library is CANN's link-time stub",
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT | ACL_ERROR_FEATURE_UNSUPPORTED => {
            "this is unsupported on this chip, CANN release or backend"
        }
        ACL_ERROR_RT_AICORE_EXCEPTION | ACL_ERROR_RT_VECTOR_CORE_EXCEPTION => {
            "a kernel or operator queued earlier failed, most often by reaching outside a buffer"
        }
        ACL_ERROR_RT_STREAM_SYNC_TIMEOUT | ACL_ERROR_RT_EVENT_SYNC_TIMEOUT => "the work goes on",
        _ => return None,
    };
    Some(cause.to_owned())
}
