//! HCCL: communicators and their operations.

use std::collections::BTreeSet;

use crate::collectives::{Communicator, Elements, Operation, Root, status};
use crate::prelude::*;

static COMMUNICATORS: Handles<Communicator> = Handles::new("communicator");

fn required<T>(pointer: *const T, name: &str) -> Result {
    non_null(pointer, name).map_err(|error| error.with_code(status::PTR))
}

/// # Safety
/// As for [`Out::optional`].
unsafe fn output<T>(pointer: *mut T, name: &str) -> Result<Out<T>> {
    // SAFETY: the caller's duty.
    required(pointer, name).map(|()| unsafe { Out::optional(pointer) })
}

fn communicator(handle: HcclComm) -> Result<Arc<Communicator>> {
    required(handle, "comm")?;
    COMMUNICATORS.get(handle).map_err(|error| error.with_code(status::PARA))
}

pub(crate) unsafe fn HcclCommInitAll(
    count: u32,
    ordinals: *mut i32,
    handles: *mut HcclComm,
) -> Result {
    Context::current()?;
    ensure!(count > 0, status::PARA, "ndev is 0");
    required(handles, "comms")?;
    required(ordinals, "devices")?;
    // SAFETY: the C caller passes `count` ordinals.
    let ordinals = unsafe { std::slice::from_raw_parts(ordinals, count as usize) };
    let mut seen = BTreeSet::new();
    let device = |&ordinal: &i32| {
        ensure!(seen.insert(ordinal), status::PARA, "device {ordinal} is listed twice");
        Device::by_ordinal(ordinal).map_err(|error| error.with_code(status::INTERNAL))
    };
    let devices = ordinals.iter().map(device).collect::<Result<Vec<_>>>()?;
    for (rank, communicator) in Communicator::for_devices(&devices)?.into_iter().enumerate() {
        // SAFETY: the C caller passes room for `count` handles.
        unsafe { handles.add(rank).write(COMMUNICATORS.insert(communicator)) };
    }
    Ok(())
}

pub(crate) unsafe fn HcclGetRootInfo(info: *mut HcclRootInfo) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    let info = unsafe { output(info, "rootInfo") }?;
    Context::current()?;
    info.set(Root::new().encode());
    Ok(())
}

pub(crate) unsafe fn HcclCommInitRootInfo(
    size: u32,
    info: *const HcclRootInfo,
    rank: u32,
    handle: *mut HcclComm,
) -> Result {
    required(info, "rootInfo")?;
    // SAFETY: the C caller passes root info, and null or a writable pointer.
    let (info, handle) = unsafe { (&*info, output(handle, "comm")?) };
    handle.set(COMMUNICATORS.insert(Communicator::join(
        Root::decode(info)?,
        rank as usize,
        size as usize,
    )?));
    Ok(())
}

pub(crate) fn HcclCommDestroy(handle: HcclComm) -> Result {
    communicator(handle)?.destroy()?;
    COMMUNICATORS.remove(handle).map(drop)
}

pub(crate) unsafe fn HcclGetRankSize(handle: HcclComm, size: *mut u32) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { output(size, "rankSize") }?.set(communicator(handle)?.size() as u32);
    Ok(())
}

pub(crate) unsafe fn HcclGetRankId(handle: HcclComm, rank: *mut u32) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { output(rank, "rank") }?.set(communicator(handle)?.rank as u32);
    Ok(())
}

pub(crate) unsafe fn HcclGetCommAsyncError(handle: HcclComm, error: *mut HcclResult) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { output(error, "asyncError") }?.set(match communicator(handle)?.is_broken() {
        true => HcclResult::HCCL_E_REMOTE,
        false => HcclResult::HCCL_SUCCESS,
    });
    Ok(())
}

pub(crate) fn HcclGetErrorString(code: HcclResult) -> *const c_char {
    macro_rules! names {
        ($($name:ident)*) => {
            match code {
                $(HcclResult::$name => concat!(stringify!($name), "\0"),)*
                _ => "unknown error\0",
            }
        };
    }
    let name = names!(
        HCCL_SUCCESS HCCL_E_PARA HCCL_E_PTR HCCL_E_MEMORY HCCL_E_INTERNAL HCCL_E_NOT_SUPPORT HCCL_E_NOT_FOUND
        HCCL_E_UNAVAIL HCCL_E_SYSCALL HCCL_E_TIMEOUT HCCL_E_OPEN_FILE_FAILURE HCCL_E_TCP_CONNECT HCCL_E_ROCE_CONNECT
        HCCL_E_TCP_TRANSFER HCCL_E_ROCE_TRANSFER HCCL_E_RUNTIME HCCL_E_DRV HCCL_E_PROFILING HCCL_E_CCE HCCL_E_NETWORK
        HCCL_E_AGAIN HCCL_E_REMOTE HCCL_E_SUSPENDING HCCL_E_OPRETRY_FAIL HCCL_E_OOM HCCL_E_IN_STATUS
    );
    name.as_ptr().cast()
}

/// The arguments that the operations on data have in common.
struct Call {
    buffers: [*mut c_void; 2],
    count: u64,
    data_type: HcclDataType,
    handle: HcclComm,
    stream: aclrtStream,
}

impl Call {
    /// Queues the operation that `describe` makes of the elements and of this rank's number.
    fn queue(self, describe: impl FnOnce(Elements, usize) -> Result<Operation>) -> Result {
        let Self { buffers: [source, target], count, data_type, handle, stream } = self;
        // HCCL looks no further, and does not wait for the other ranks.
        if count == 0 {
            return Ok(());
        }
        required(stream, "stream")?;
        let communicator = communicator(handle)?;
        required(source, "the buffer to send")?;
        required(target, "the buffer to receive into")?;
        let operation = describe(Elements::new(count, data_type)?, communicator.rank)?;
        communicator.submit(operation, source as u64, target as u64, &*Stream::for_submit(stream)?)
    }
}

pub(crate) fn HcclBarrier(handle: HcclComm, stream: aclrtStream) -> Result {
    required(stream, "stream")?;
    communicator(handle)?.submit(Operation::Barrier, 0, 0, &*Stream::for_submit(stream)?)
}

pub(crate) fn HcclAllReduce(
    source: *mut c_void,
    target: *mut c_void,
    count: u64,
    data_type: HcclDataType,
    operator: HcclReduceOp,
    handle: HcclComm,
    stream: aclrtStream,
) -> Result {
    let call = Call { buffers: [source, target], count, data_type, handle, stream };
    call.queue(|elements, _| Ok(Operation::AllReduce(elements, elements.reduced_by(operator)?)))
}

pub(crate) fn HcclReduceScatter(
    source: *mut c_void,
    target: *mut c_void,
    count: u64,
    data_type: HcclDataType,
    operator: HcclReduceOp,
    handle: HcclComm,
    stream: aclrtStream,
) -> Result {
    let call = Call { buffers: [source, target], count, data_type, handle, stream };
    call.queue(|elements, _| Ok(Operation::ReduceScatter(elements, elements.reduced_by(operator)?)))
}

pub(crate) fn HcclAllGather(
    source: *mut c_void,
    target: *mut c_void,
    count: u64,
    data_type: HcclDataType,
    handle: HcclComm,
    stream: aclrtStream,
) -> Result {
    let call = Call { buffers: [source, target], count, data_type, handle, stream };
    call.queue(|elements, _| Ok(Operation::AllGather(elements)))
}

pub(crate) fn HcclBroadcast(
    buffer: *mut c_void,
    count: u64,
    data_type: HcclDataType,
    root: u32,
    handle: HcclComm,
    stream: aclrtStream,
) -> Result {
    let call = Call { buffers: [buffer; 2], count, data_type, handle, stream };
    call.queue(|elements, _| Ok(Operation::Broadcast(elements, root as usize)))
}

pub(crate) fn HcclSend(
    source: *mut c_void,
    count: u64,
    data_type: HcclDataType,
    to: u32,
    handle: HcclComm,
    stream: aclrtStream,
) -> Result {
    let call = Call { buffers: [source; 2], count, data_type, handle, stream };
    call.queue(|elements, from| Ok(Operation::Transfer { elements, from, to: to as usize }))
}

pub(crate) fn HcclRecv(
    target: *mut c_void,
    count: u64,
    data_type: HcclDataType,
    from: u32,
    handle: HcclComm,
    stream: aclrtStream,
) -> Result {
    let call = Call { buffers: [target; 2], count, data_type, handle, stream };
    call.queue(|elements, to| Ok(Operation::Transfer { elements, from: from as usize, to }))
}
