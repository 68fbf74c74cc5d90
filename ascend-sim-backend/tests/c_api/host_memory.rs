//! Registered and managed memory, and the registry of allocators.

use ascend_sim_backend::twin::{Launch, Ptr};

use crate::support::*;

#[repr(align(4096))]
struct Page([u8; 4096]);

fn rig() -> Rig {
    let rig = Rig::with(Lease::builder().schedule(Schedule::Late));
    rig.register_twin("double", |launch: &Launch, byte: Ptr<u8>| {
        launch.update(byte, 1)?[0] *= 2;
        Ok(())
    });
    rig
}

fn double(memory: Pointer) {
    ok!(ascendSimLaunchTwin(c"double".as_ptr(), 1, null_mut(), (&raw const memory).cast(), 8));
}

#[test]
fn kernels_reach_host_memory_while_it_is_registered() {
    let _rig = rig();
    let mut page = Box::new(Page([3; 4096]));
    for memory in [page.0.as_mut_ptr().cast(), pinned(4096, 3)] {
        let mut mapped = null_mut();
        assert_eq!(
            call!(aclrtHostGetDevicePointer(memory, &mut mapped, 0)),
            ACL_ERROR_RT_PARAM_INVALID
        );
        ok!(aclrtHostRegisterV2(memory, 4096, ACL_HOST_REG_MAPPED));
        assert_eq!(
            call!(aclrtHostRegisterV2(memory, 1, ACL_HOST_REG_MAPPED)),
            ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED
        );
        ok!(aclrtHostGetDevicePointer(at(memory, 1), &mut mapped, 0));
        double(mapped);
        sync(null_mut());
        ok!(aclrtHostUnregister(memory));
        assert_eq!(call!(aclrtHostUnregister(memory)), ACL_ERROR_HOST_MEMORY_NOT_REGISTERED);
        assert_eq!(host(memory, 3), [3, 6, 3]);
    }
}

#[test]
fn unregistering_under_queued_work_is_a_finding() {
    let rig = rig();
    let mut page = Box::new(Page([3; 4096]));
    let (memory, stream) = (page.0.as_mut_ptr().cast(), stream());
    assert_eq!(
        call!(aclrtHostRegisterV2(at(memory, 8), 8, ACL_HOST_REG_PINNED)),
        ACL_ERROR_RT_PARAM_INVALID
    );
    ok!(aclrtHostRegisterV2(memory, 4096, ACL_HOST_REG_PINNED));
    copy(stream, fresh(64), memory, 64);
    ok!(aclrtHostUnregister(memory));
    rig.expect(Kind::UseAfterFree, &["aclrtHostUnregister"]);
    ok!(aclrtDestroyStreamForce(stream));
}

#[test]
fn managed_memory_serves_both_sides() {
    let rig = rig();
    let memory = make!(aclrtMemAllocManaged(1, ACL_RT_MEM_ATTACH_GLOBAL));
    host(memory, 1)[0] = 4;
    double(memory);
    sync(null_mut());
    assert_eq!(host(memory, 1), [8]);
    ok!(aclrtFree(memory));
    ok!(aclrtResetDevice(rig.device()));
    assert_eq!(rig.leaks(), []);
}

#[test]
fn an_allocator_is_kept_as_it_was_registered() {
    extern "C" fn allocate(allocator: aclrtAllocator, size: usize) -> Pointer {
        at(allocator, size)
    }
    extern "C" fn advise(_: aclrtAllocator, _: usize, address: Pointer) -> Pointer {
        address
    }
    extern "C" fn free(_: aclrtAllocator, _: aclrtAllocatorBlock) {}
    extern "C" fn address_of(block: aclrtAllocatorBlock) -> Pointer {
        block
    }
    let _rig = Rig::new();
    let (stream, description) = (stream(), call!(aclrtAllocatorCreateDesc()));
    ok!(aclrtAllocatorSetObjToDesc(description, 8 as Pointer));
    ok!(aclrtAllocatorSetAllocFuncToDesc(description, Some(allocate)));
    ok!(aclrtAllocatorSetFreeFuncToDesc(description, Some(free)));
    assert_eq!(call!(aclrtAllocatorRegister(stream, description)), ACL_ERROR_INVALID_PARAM);
    ok!(aclrtAllocatorSetGetAddrFromBlockFuncToDesc(description, Some(address_of)));
    ok!(aclrtAllocatorRegister(stream, description));
    ok!(aclrtAllocatorSetAllocAdviseFuncToDesc(description, Some(advise)));
    ok!(aclrtAllocatorDestroyDesc(description));

    let (mut found, mut object, mut allocator, mut advisor) = (null_mut(), null_mut(), None, None);
    let mut get = || {
        call!(aclrtAllocatorGetByStream(
            stream,
            &mut found,
            &mut object,
            &mut allocator,
            null_mut(),
            &mut advisor,
            null_mut()
        ))
    };
    assert_eq!(get(), ACL_SUCCESS);
    ok!(aclrtAllocatorUnregister(stream));
    assert_eq!(get(), ACL_ERROR_INVALID_PARAM);
    assert!(found == description && advisor.is_none());
    assert_eq!(unsafe { allocator.unwrap()(object, 2) }, 10 as Pointer);
}
