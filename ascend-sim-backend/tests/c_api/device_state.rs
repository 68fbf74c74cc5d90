//! Capabilities, core limits, health, and details of a failed kernel.

use std::ffi::CStr;
use std::sync::Mutex;

use ascend_sim_backend::twin::{self, Launch, Ptr, StandInKernel, StandInObject};

use crate::support::*;

const BAD_RT: aclError = ACL_ERROR_RT_PARAM_INVALID;

#[test]
fn the_install_and_the_chip_describe_themselves() {
    let rig = Rig::new();
    let (mut text, mut list, mut count, mut value) = ([1; 128], null(), 0, 0);
    ok!(aclsysGetVersionStr(c"runtime".as_ptr().cast_mut(), text.as_mut_ptr()));
    assert_eq!(unsafe { CStr::from_ptr(text.as_ptr()) }, c"9.1.0");
    ok!(aclGetCannAttributeList(&mut list, &mut count));
    ok!(aclGetCannAttribute(unsafe { *list.add(1) }, &mut value));
    assert_eq!((count, value), (3, 1));
    assert_eq!(
        call!(aclGetCannAttribute(aclCannAttr::ACL_CANN_ATTR_UNDEFINED, &mut value)),
        ACL_ERROR_INVALID_PARAM
    );
    for (soc, expected) in [(c"Ascend910_9382", 1), (c"Ascend910B", 0), (c"Ascend310P3", 0)] {
        ok!(aclrtCheckArchCompatibility(soc.as_ptr(), &mut value));
        assert_eq!(value, expected);
    }
    assert_eq!(call!(aclrtCheckArchCompatibility(c"".as_ptr(), &mut value)), BAD_RT);
    ok!(aclrtGetDeviceCapability(rig.device(), aclrtDevFeatureType(1), &mut value));
    assert_eq!(value, 1);
    assert_eq!(
        call!(aclrtGetDeviceCapability(rig.device(), aclrtDevFeatureType(7), &mut value)),
        BAD_RT
    );
}

#[test]
fn a_core_limit_holds_until_it_is_reset() {
    let rig = Rig::with(Lease::builder().devices(2));
    let (device, vector) = (rig.device(), aclrtDevResLimitType::ACL_RT_DEV_RES_VECTOR_CORE);
    let limit = || {
        let (mut of_device, mut of_thread) = (0, 0);
        ok!(aclrtGetDeviceResLimit(device, vector, &mut of_device));
        ok!(aclrtGetResInCurrentThread(vector, &mut of_thread));
        assert_eq!(of_device, of_thread);
        of_device
    };
    let all = limit();
    assert_eq!(call!(aclrtSetDeviceResLimit(device, vector, all + 1)), BAD_RT);
    assert_eq!(
        call!(aclrtSetDeviceResLimit(rig.ordinals()[1], vector, 1)),
        ACL_ERROR_RT_DEV_SETUP_ERROR
    );
    ok!(aclrtSetDeviceResLimit(device, vector, 3));
    assert_eq!(limit(), 3);
    ok!(aclrtResetDeviceResLimit(device));
    assert_eq!(limit(), all);
}

#[test]
fn a_lost_device_is_abnormal() {
    let rig = Rig::new();
    let (device, mut status) = (rig.device(), aclrtDeviceStatus::ACL_RT_DEVICE_STATUS_END);
    let (mut load, mut error) =
        (aclrtUtilizationInfo::default(), aclrtErrorInfo { hasDetail: 1, ..Default::default() });
    ok!(aclrtGetDeviceUtilizationRate(device, &mut load));
    ok!(aclrtGetErrorVerbose(device, &mut error));
    ok!(aclrtQueryDeviceStatus(device, &mut status));
    assert_eq!(
        (load.cubeUtilization, load.memoryUtilization, error.hasDetail, status.0),
        (0, -1, 0, 0)
    );
    rig.inject(Fault::DeviceLost { device }).unwrap();
    ok!(aclrtQueryDeviceStatus(device, &mut status));
    assert_eq!(status, aclrtDeviceStatus::ACL_RT_DEVICE_STATUS_ABNORMAL);
}

#[test]
fn a_callback_learns_which_kernel_failed_and_with_what() {
    /// The device, the task, the function, and the address and size of the arguments.
    type Failure = (u32, u32, usize, usize, u32);
    static FAILURES: Mutex<Vec<Failure>> = Mutex::new(Vec::new());
    extern "C" fn note(info: *mut aclrtExceptionInfo) {
        let (mut function, mut arguments, mut size) = (null_mut(), null_mut(), 0);
        let _ = call!(aclrtGetFuncHandleFromExceptionInfo(info, &mut function));
        let _ = call!(aclrtGetArgsFromExceptionInfo(info, &mut arguments, &mut size));
        let (device, task) = (
            call!(aclrtGetDeviceIdFromExceptionInfo(info)),
            call!(aclrtGetTaskIdFromExceptionInfo(info)),
        );
        FAILURES.lock().unwrap().push((device, task, function as usize, arguments as usize, size));
    }
    let rig = Rig::new();
    let kernel = StandInKernel::new("k").twin(|_: &Launch, _: Ptr<u8>| Err(twin::Fault::new("no")));
    let object = StandInObject::new().kernel(kernel).build();
    let (mut binary, mut function, mut task, mut block) = (null_mut(), null_mut(), 0, [5u8; 8]);
    ok!(aclrtBinaryLoadFromData(object.as_ptr().cast(), object.len(), null(), &mut binary));
    ok!(aclrtBinaryGetFunction(binary, c"k".as_ptr(), &mut function));
    ok!(rtRegTaskFailCallbackByModule(c"details".as_ptr(), Some(note)));
    fill(null_mut(), fresh(1), 0, 1);
    ok!(aclrtLaunchKernelWithHostArgs(
        function,
        1,
        null_mut(),
        null_mut(),
        block.as_mut_ptr().cast(),
        8,
        null_mut(),
        0
    ));
    ok!(aclrtGetThreadLastTaskId(&mut task));
    assert_ne!(call!(aclrtSynchronizeStream(null_mut())), ACL_SUCCESS);
    ok!(rtRegTaskFailCallbackByModule(c"details".as_ptr(), None));

    let failures = FAILURES.lock().unwrap().clone();
    let ours = failures.into_iter().find(|failure| failure.0 == rig.device() as u32).unwrap();
    assert_eq!((ours.1, ours.2), (task, function as usize));
    assert_eq!(read(ours.3 as Pointer, ours.4 as usize), block);
}
