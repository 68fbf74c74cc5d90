//! Launching kernels.

use ascend_sim_backend::twin::{self, CoreType, Launch, Ptr, StandInKernel, StandInObject};

use crate::support::*;

pub const BAD_ACL: aclError = ACL_ERROR_INVALID_PARAM;
pub const BAD_RT: aclError = ACL_ERROR_RT_PARAM_INVALID;

/// Copies one byte for each block.
fn gather(launch: &Launch, target: Ptr<u8>, source: Ptr<u8>) -> Result<(), twin::Fault> {
    launch.write(target, launch.blocks())?.copy_from_slice(&launch.read(source, launch.blocks())?);
    Ok(())
}

pub fn k() -> StandInKernel {
    StandInKernel::new("k").twin(gather)
}

pub fn object(kernel: StandInKernel) -> Vec<u8> {
    StandInObject::new().kernel(kernel).global("table", &[1u8, 2, 3]).build()
}

pub fn try_load(file: &[u8], options: *const aclrtBinaryLoadOptions) -> (aclError, aclrtBinHandle) {
    let mut binary = null_mut();
    (call!(aclrtBinaryLoadFromData(file.as_ptr().cast(), file.len(), options, &mut binary)), binary)
}

pub fn function(binary: aclrtBinHandle) -> aclrtFuncHandle {
    let mut function = null_mut();
    ok!(aclrtBinaryGetFunction(binary, c"k".as_ptr(), &mut function));
    function
}

pub fn load(kernel: StandInKernel) -> (aclrtBinHandle, aclrtFuncHandle) {
    let (code, binary) = try_load(&object(kernel), null());
    assert_eq!(code, ACL_SUCCESS, "{}", error_text());
    (binary, function(binary))
}

pub fn launch(
    function: aclrtFuncHandle,
    blocks: u32,
    stream: aclrtStream,
    arguments: &[Pointer],
) -> aclError {
    let (data, bytes) = (arguments.as_ptr().cast_mut().cast(), size_of_val(arguments));
    call!(aclrtLaunchKernelWithHostArgs(
        function,
        blocks,
        stream,
        null_mut(),
        data,
        bytes,
        null_mut(),
        0
    ))
}

#[test]
fn device_arguments_are_read_when_the_kernel_runs() {
    let _rig = Rig::new();
    let (file, stream, mut binary) = (object(k()), stream(), null_mut());
    let descriptor = call!(aclrtCreateBinary(file.as_ptr().cast(), file.len()));
    ok!(aclrtBinaryLoad(descriptor, &mut binary));
    ok!(aclrtDestroyBinary(descriptor));

    let (target, on_device, on_host) = (filled(3, 0), fresh(16), pinned(16, 0));
    unsafe { on_host.cast::<[Pointer; 2]>().write([target, filled(3, 7)]) };
    copy(stream, on_device, on_host, 16);
    ok!(aclrtLaunchKernel(function(binary), 1, on_device, 16, stream));
    ok!(aclrtLaunchKernelV2(function(binary), 2, on_device, 16, null_mut(), stream));
    sync(stream);
    assert_eq!(read(target, 3), [7, 7, 0]);
    ok!(aclrtBinaryUnLoad(binary));
}

#[test]
fn host_memory_is_no_device_argument_block() {
    let rig = Rig::new();
    let (arguments, stream) = ([filled(1, 0), filled(1, 0)], stream());
    ok!(aclrtLaunchKernel(load(k()).1, 1, arguments.as_ptr().cast(), 16, stream));
    assert_eq!(call!(aclrtSynchronizeStream(stream)), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    assert!(!rig.take_findings().is_empty());
}

#[test]
fn a_placeholder_points_at_its_inline_data() {
    let _rig = Rig::new();
    let (function, stream, target) = (load(k()).1, stream(), fresh(2));
    let mut block = [target as u64, 0, 0x0605];
    let mut launch = |slot, data| {
        let mut placeholder = aclrtPlaceHolderInfo { addrOffset: slot, dataOffset: data };
        call!(aclrtLaunchKernelWithHostArgs(
            function,
            2,
            stream,
            null_mut(),
            block.as_mut_ptr().cast(),
            24,
            &mut placeholder,
            1
        ))
    };
    assert_eq!([launch(20, 16), launch(8, 24), launch(8, 16)], [BAD_RT, BAD_RT, ACL_SUCCESS]);
    assert_ne!(block[1], 0, "the address is written into the caller's block");
    sync(stream);
    assert_eq!(read(target, 2), [5, 6]);
}

#[test]
fn an_argument_list_adds_the_hidden_arguments() {
    let _rig = Rig::new();
    let (function, stream) = (load(k().core(CoreType::Mix)).1, stream());
    let mut targets = [fresh(1), fresh(1)];
    let [mut list, mut first, mut second, mut data] = [null_mut(); 4];
    ok!(aclrtKernelArgsInit(function, &mut list));
    ok!(aclrtKernelArgsAppend(list, targets.as_mut_ptr().cast(), 8, &mut first));
    ok!(aclrtKernelArgsAppendPlaceHolder(list, &mut second));
    ok!(aclrtKernelArgsGetPlaceHolderBuffer(list, second, 1, &mut data));
    host(data, 1)[0] = 9;
    assert_eq!(
        call!(aclrtKernelArgsAppendPlaceHolder(list, &mut second)),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT
    );
    for target in &mut targets {
        let target = std::ptr::from_mut(target).cast();
        assert_eq!(call!(aclrtKernelArgsParaUpdate(list, first, target, 4)), BAD_RT);
        ok!(aclrtKernelArgsParaUpdate(list, first, target, 8));
        assert_eq!(
            call!(aclrtLaunchKernelWithConfig(function, 1, stream, null_mut(), list, null_mut())),
            BAD_RT
        );
        ok!(aclrtKernelArgsFinalize(list));
        ok!(aclrtLaunchKernelWithConfig(function, 1, stream, null_mut(), list, null_mut()));
    }
    sync(stream);
    assert_eq!(targets.map(|target| read(target, 1)), [[9], [9]]);
}

#[test]
fn an_argument_array_is_placed_by_the_records() {
    let _rig = Rig::new();
    let (mut target, mut source, stream) = (fresh(1), filled(1, 4), stream());
    let mut values: [Pointer; 2] = [(&raw mut target).cast(), (&raw mut source).cast()];
    let unrecorded = load(k().without_parameter_records()).1;
    assert_eq!(
        call!(aclrtLaunchKernelWithArgsArray(
            unrecorded,
            1,
            stream,
            null_mut(),
            values.as_mut_ptr()
        )),
        BAD_RT
    );
    ok!(aclrtLaunchKernelWithArgsArray(load(k()).1, 1, stream, null_mut(), values.as_mut_ptr()));
    sync(stream);
    assert_eq!(read(target, 1), [4]);
}

#[test]
fn a_short_block_or_a_missing_sync_address_is_a_fault() {
    let _rig = Rig::new();
    let (target, source, mut sync_address, mut old_way) = (fresh(1), filled(1, 4), null_mut(), 0);
    ok!(aclrtGetHardwareSyncAddr(&mut sync_address));
    ok!(rtGetC2cCtrlAddr(&mut old_way, &mut 0));
    assert_eq!(sync_address as u64, old_way);
    let mix = load(k().core(CoreType::Mix)).1;
    for (arguments, text) in [
        ([target, source], "aclrtGetHardwareSyncAddr"),
        ([sync_address, target], "the launch gave 16"),
    ] {
        let stream = stream();
        assert_eq!(launch(mix, 1, stream, &arguments), ACL_SUCCESS);
        assert_eq!(call!(aclrtSynchronizeStream(stream)), ACL_ERROR_RT_AICORE_EXCEPTION);
        assert!(error_text().contains(text));
    }
}

#[test]
fn launches_are_checked_as_cann_checks_them() {
    let rig = Rig::with(Lease::builder().devices(2));
    let ((binary, kernel), first, arguments) = (load(k()), stream(), [filled(3, 0), filled(3, 1)]);
    assert_eq!(launch(null_mut(), 1, first, &arguments), BAD_ACL);
    assert_eq!(launch(kernel, 0, first, &arguments), BAD_RT);
    assert_eq!(launch(kernel, 1, first, &[]), BAD_RT);
    assert_eq!(launch(kernel, 65_538, first, &arguments), ACL_SUCCESS);
    rig.expect(Kind::Misuse, &["65538 blocks, and runs 2"]);
    sync(first);
    assert_eq!(read(arguments[0], 3), [1, 1, 0]);

    ok!(aclrtSetDevice(rig.ordinals()[1]));
    let (second, arguments) = (stream(), [fresh(1), filled(1, 1)]);
    assert_eq!(launch(kernel, 1, first, &arguments), ACL_ERROR_RT_STREAM_CONTEXT);
    assert_eq!(launch(kernel, 1, second, &arguments), ACL_ERROR_RT_INVALID_HANDLE);
    assert_eq!(function(binary), kernel);
    assert_eq!(launch(kernel, 1, second, &arguments), ACL_SUCCESS);
    sync(second);
}

#[test]
fn unloading_or_freeing_under_a_queued_launch_is_a_finding() {
    let rig = Rig::with(Lease::builder().schedule(Schedule::Late));
    let ((binary, kernel), stream, arguments) = (load(k()), stream(), [fresh(1), filled(1, 1)]);
    assert_eq!(launch(kernel, 1, stream, &arguments), ACL_SUCCESS);
    ok!(aclrtFree(arguments[1]));
    rig.expect(Kind::UseAfterFree, &["aclrtFree", "k"]);
    ok!(aclrtBinaryUnLoad(binary));
    assert_eq!(call!(aclrtSynchronizeStream(stream)), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
    rig.expect(Kind::UseAfterFree, &["kernel `k` was unloaded", "synchronize"]);
    assert_eq!(launch(kernel, 1, stream, &arguments), ACL_ERROR_RT_INVALID_HANDLE);
    rig.expect(Kind::StaleHandle, &["function"]);
}

/// Sets `target` to `source`, plus the user data, and counts its runs in `source`.
unsafe extern "C" fn c_twin(
    launch: *mut ascendSimLaunch,
    arguments: *const c_void,
    _: usize,
    blocks: u32,
    user: Pointer,
) -> aclError {
    let ([target, source], len) = (unsafe { *arguments.cast::<[Pointer; 2]>() }, blocks as usize);
    let (first, target) = (
        call!(ascendSimTwinRead(launch, source, 1)),
        call!(ascendSimTwinWrite(launch, target, len)),
    );
    if !target.is_null() {
        host(target, len).fill(unsafe { *first.cast::<u8>() } + user as u8);
        host(call!(ascendSimTwinUpdate(launch, source, 1)), 1)[0] += 1;
    }
    aclError(i32::from(blocks == 1))
}

#[test]
fn a_c_twin_runs_with_or_without_a_binary() {
    let rig = Rig::new();
    let (stream, arguments) = (stream(), [fresh(3), filled(1, 10)]);
    let by_name = |blocks| {
        call!(ascendSimLaunchTwin(c"k".as_ptr(), blocks, stream, arguments.as_ptr().cast(), 16))
    };
    assert_eq!(by_name(3), ACL_ERROR_FEATURE_UNSUPPORTED);
    assert!(error_text().contains("kernel `k` has no twin"));
    ok!(ascendSimRegisterTwin(c"k".as_ptr(), Some(c_twin), 5 as _));
    assert_eq!(
        [by_name(3), launch(load(StandInKernel::new("k")).1, 2, stream, &arguments)],
        [ACL_SUCCESS; 2]
    );
    sync(stream);
    assert_eq!(read(arguments[0], 3), [16, 16, 15]);

    for (blocks, text) in [(1, "returned 1"), (4, "1 byte")] {
        assert_eq!(by_name(blocks), ACL_SUCCESS);
        assert_eq!(call!(aclrtSynchronizeStream(stream)), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
        let error = error_text();
        assert!(error.contains(text), "{error}");
    }
    rig.expect(Kind::Overrun, &[]);
}
