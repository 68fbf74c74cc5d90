//! What only the C API lets a program get wrong. Results and mismatches are tested through the safe API.

use crate::support::*;

const I8: HcclDataType = HcclDataType::HCCL_DATA_TYPE_INT8;
const SUM: HcclReduceOp = HcclReduceOp::HCCL_REDUCE_SUM;
const SUCCESS: HcclResult = HcclResult::HCCL_SUCCESS;

struct Rank {
    device: i32,
    comm: HcclComm,
    stream: aclrtStream,
    buffer: Pointer,
}

impl Rank {
    fn enter(&self) -> &Self {
        ok!(aclrtSetDevice(self.device));
        self
    }

    fn all_reduce(&self, stream: aclrtStream, buffer: Pointer) -> HcclResult {
        call!(HcclAllReduce(buffer, buffer, 4, I8, SUM, self.enter().comm, stream))
    }

    fn sum(&self) {
        assert_eq!(self.all_reduce(self.stream, self.buffer), SUCCESS, "{}", error_text());
    }
}

/// Rank `r` has four bytes of `r + 1`.
fn group<const N: usize>() -> (Rig, [Rank; N]) {
    let rig = Rig::with(Lease::builder().devices(N));
    let (mut devices, mut comms) = (rig.ordinals(), [null_mut(); N]);
    let before = make!(aclrtGetCurrentContext());
    assert_eq!(call!(HcclCommInitAll(N as u32, devices.as_mut_ptr(), comms.as_mut_ptr())), SUCCESS);
    assert_eq!(make!(aclrtGetCurrentContext()), before);
    let rank = |rank: usize| {
        ok!(aclrtSetDevice(devices[rank]));
        Rank {
            device: devices[rank],
            comm: comms[rank],
            stream: stream(),
            buffer: filled(4, rank as u8 + 1),
        }
    };
    (rig, std::array::from_fn(rank))
}

#[test]
fn an_operation_orders_the_ranks_and_needs_a_synchronize() {
    let (rig, ranks) = group::<3>();
    ranks.iter().for_each(Rank::sum);
    sync(ranks[0].stream);
    assert_eq!(read(ranks[0].buffer, 4), [6; 4]);
    let (mut rank, mut size) = (0, 0);
    assert_eq!(call!(HcclGetRankId(ranks[2].comm, &mut rank)), SUCCESS);
    assert_eq!(call!(HcclGetRankSize(ranks[2].comm, &mut size)), SUCCESS);
    assert_eq!((rank, size), (2, 3));

    ranks.iter().for_each(Rank::sum);
    rig.drain();
    read(ranks[0].buffer, 4);
    rig.expect(Kind::Race, &["HcclAllReduce"]);
}

#[test]
fn a_rank_that_has_faulted_fails_them_all() {
    let (rig, ranks) = group::<2>();
    rig.inject(Fault::Copy { nth: 1 }).unwrap();
    fill(ranks[1].enter().stream, ranks[1].buffer, 0, 4);
    ranks.iter().for_each(Rank::sum);
    assert_eq!(call!(aclrtSynchronizeStream(ranks[0].stream)), ACL_ERROR_RT_FFTS_PLUS_TIMEOUT);
    assert_eq!(call!(aclrtSynchronizeStream(ranks[1].stream)), ACL_ERROR_RT_SYS_DMA);
    rig.expect(Kind::Deadlock, &["rank 1 has faulted", "aclrtMemsetAsync"]);
}

#[test]
fn unordered_operations_of_one_communicator_are_a_race() {
    let (rig, [rank]) = group();
    let (other, buffer) = (stream(), filled(4, 0));
    for ordered in [true, false] {
        rank.sum();
        rig.drain();
        if ordered {
            order(rank.stream, other);
        }
        assert_eq!(rank.all_reduce(other, buffer), SUCCESS);
        sync(other);
        assert_eq!(rig.findings().is_empty(), ordered);
    }
    rig.expect(Kind::Race, &["HcclAllReduce", "staging memory"]);
}

#[test]
fn buffers_must_be_on_the_ranks_device_and_long_enough() {
    let (rig, [first, second]) = group();
    assert_eq!(first.all_reduce(first.stream, second.buffer), HcclResult::HCCL_E_PARA);
    rig.expect(Kind::Misuse, &["is on device"]);
    assert_eq!(first.all_reduce(first.stream, pinned(4, 0)), HcclResult::HCCL_E_PARA);
    rig.expect(Kind::Misuse, &["host memory"]);

    assert_eq!(first.all_reduce(first.stream, at(first.buffer, 4096)), SUCCESS);
    second.sum();
    assert_eq!(call!(aclrtSynchronizeStream(second.stream)), ACL_ERROR_RT_FFTS_PLUS_TIMEOUT);
    rig.expect(Kind::Overrun, &["HcclAllReduce"]);
}

#[test]
fn bad_arguments_get_hccls_codes() {
    let (rig, [rank]) = group();
    let Rank { comm, stream, buffer, device } = rank;
    assert_eq!(rank.all_reduce(null_mut(), buffer), HcclResult::HCCL_E_PTR);
    assert_eq!(rank.all_reduce(stream, null_mut()), HcclResult::HCCL_E_PTR);
    let reduce =
        |count, kind, op| call!(HcclAllReduce(buffer, buffer, count, kind, op, comm, stream));
    assert_eq!(reduce(0, HcclDataType(99), SUM), SUCCESS);
    assert_eq!(reduce(u64::MAX, I8, SUM), HcclResult::HCCL_E_PARA);
    assert_eq!(reduce(1, HcclDataType::HCCL_DATA_TYPE_INT128, SUM), HcclResult::HCCL_E_NOT_SUPPORT);
    assert_eq!(reduce(1, I8, HcclReduceOp(4)), HcclResult::HCCL_E_PARA);
    assert_eq!(call!(HcclSend(buffer, 1, I8, 0, comm, stream)), HcclResult::HCCL_E_NOT_SUPPORT);
    assert_eq!(call!(HcclRecv(buffer, 1, I8, 1, comm, stream)), HcclResult::HCCL_E_PARA);
    let mut comms = [null_mut(); 2];
    assert_eq!(
        call!(HcclCommInitAll(2, [device; 2].as_mut_ptr(), comms.as_mut_ptr())),
        HcclResult::HCCL_E_PARA
    );

    make!(aclrtCreateContext(device));
    assert_eq!(call!(HcclBarrier(comm, crate::support::stream())), HcclResult::HCCL_E_RUNTIME);
    assert!(error_text().contains("the communicator of rank 0 belongs to default context"));
    assert_eq!(call!(HcclCommDestroy(comm)), SUCCESS);
    assert_eq!(call!(HcclCommDestroy(comm)), HcclResult::HCCL_E_PARA);
    rig.expect(Kind::StaleHandle, &["communicator"]);
}

#[test]
fn a_busy_communicator_is_not_destroyed() {
    let (_rig, [first, second]) = group();
    first.sum();
    assert_eq!(call!(HcclCommDestroy(first.comm)), HcclResult::HCCL_E_AGAIN);
    second.sum();
    sync(first.stream);
    assert_eq!(call!(HcclCommDestroy(first.comm)), SUCCESS);
}

#[test]
fn a_communicator_must_not_outlive_its_context() {
    let (rig, [rank]) = group();
    ok!(aclrtResetDeviceForce(rank.device));
    assert_eq!(call!(HcclCommDestroy(rank.comm)), SUCCESS);
    rig.expect(Kind::DestroyOrder, &["has outlived"]);
}

#[test]
fn ranks_that_join_wrongly_fail_each_other() {
    for (rank, size, same_device, words) in [
        (0, 2, false, "as rank 0"),
        (1, 3, false, "joins a group of"),
        (1, 2, true, "both on device"),
    ] {
        let rig = Rig::with(Lease::builder().devices(2));
        let mut root = HcclRootInfo::default();
        assert_eq!(call!(HcclGetRootInfo(&mut root)), SUCCESS);
        let first = spawn(move || call!(HcclCommInitRootInfo(2, &root, 0, &mut null_mut())));
        ok!(aclrtSetDevice(rig.ordinals()[usize::from(!same_device)]));
        assert_ne!(call!(HcclCommInitRootInfo(size, &root, rank, &mut null_mut())), SUCCESS);
        assert_ne!(first.join().unwrap(), SUCCESS);
        rig.expect(Kind::Misuse, &[words]);
    }
}
