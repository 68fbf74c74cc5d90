//! The collectives, send and receive.

use acl_sys::{Api, HcclDataType, aclrtStream};

use super::status::hccl;
use super::{Communicator, check_rank};
use crate::c_enum::c_enum;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Access, DeviceSource, DeviceTarget};
use crate::order::Mode;
use crate::{DataType, Element, Stream};

c_enum! {
    /// How the ranks' elements are combined.
    ///
    /// Reductions take `i8`, `i16`, `i32`, `f16` and `f32`, and except on the 310P `i64` and `bf16`.
    /// `i16` and `bf16` have no product, and on the 310P `i16` has only the sum.
    #[doc(alias = "HcclReduceOp")]
    pub enum Reduction: HcclReduceOp {
        /// The sum.
        Sum = HCCL_REDUCE_SUM,
        /// The product.
        Product = HCCL_REDUCE_PROD,
        /// The greatest.
        Max = HCCL_REDUCE_MAX,
        /// The least.
        Min = HCCL_REDUCE_MIN,
    }
}

/// The buffers of one operation on one rank.
#[derive(Clone, Copy, Default)]
struct Buffers<'a> {
    /// What goes to other ranks.
    sent: Option<Access<'a>>,
    received: Option<Access<'a>>,
}

impl Communicator<'_> {
    /// Combines every rank's `source`, element by element, into every rank's `target`.
    ///
    /// # Errors
    /// As for every operation: a length does not fit, the stream or a buffer is of another context,
    /// the chip lacks the element type, or the data to send depends on failed work.
    #[doc(alias = "HcclAllReduce")]
    pub fn all_reduce<T: Element>(
        &self,
        stream: &Stream<'_>,
        source: &(impl DeviceSource<T> + ?Sized),
        target: &mut (impl DeviceTarget<T> + ?Sized),
        reduction: Reduction,
    ) -> Result<()> {
        let (from, to) = (source.read_access(), target.write_access());
        check_lengths::<T>("all-reduce", ("source", from), ("target", to), 1)?;
        self.reduce_all::<T>(stream, from, to, reduction)
    }

    /// Like [`all_reduce`](Self::all_reduce), with `buffer` as both source and target.
    pub fn all_reduce_in_place<T: Element>(
        &self,
        stream: &Stream<'_>,
        buffer: &mut (impl DeviceTarget<T> + ?Sized),
        reduction: Reduction,
    ) -> Result<()> {
        let buffer = buffer.write_access();
        self.reduce_all::<T>(stream, buffer.with_mode(Mode::Read), buffer, reduction)
    }

    fn reduce_all<T: Element>(
        &self,
        stream: &Stream<'_>,
        from: Access<'_>,
        to: Access<'_>,
        reduction: Reduction,
    ) -> Result<()> {
        let ((count, kind), op) = (elements::<T>(from)?, reduction.as_raw());
        self.queue(stream, Buffers::both(from, to), |api, stream| {
            let (from, to, raw) = (from.address(), to.address(), self.as_raw());
            // SAFETY: both buffers have `count` elements, and are kept for this work.
            unsafe { hccl!(api, HcclAllReduce(from, to, count, kind, op, raw, stream)) }
        })
    }

    /// Puts every rank's `source`, in rank order, into every rank's `target`, which is
    /// [`size`](Self::size) times as long.
    #[doc(alias = "HcclAllGather")]
    pub fn all_gather<T: Element>(
        &self,
        stream: &Stream<'_>,
        source: &(impl DeviceSource<T> + ?Sized),
        target: &mut (impl DeviceTarget<T> + ?Sized),
    ) -> Result<()> {
        let (from, to) = (source.read_access(), target.write_access());
        check_lengths::<T>("all-gather", ("source", from), ("target", to), self.size)?;
        let (count, kind) = elements::<T>(from)?;
        self.queue(stream, Buffers::both(from, to), |api, stream| {
            let (from, to, raw) = (from.address(), to.address(), self.as_raw());
            // SAFETY: the target has `count` elements for each rank, and both are kept for this work.
            unsafe { hccl!(api, HcclAllGather(from, to, count, kind, raw, stream)) }
        })
    }

    /// Combines every rank's `source`, cuts the result into [`size`](Self::size) equal parts, and
    /// puts this rank's part into `target`.
    #[doc(alias = "HcclReduceScatter")]
    pub fn reduce_scatter<T: Element>(
        &self,
        stream: &Stream<'_>,
        source: &(impl DeviceSource<T> + ?Sized),
        target: &mut (impl DeviceTarget<T> + ?Sized),
        reduction: Reduction,
    ) -> Result<()> {
        let (from, to) = (source.read_access(), target.write_access());
        check_lengths::<T>("reduce-scatter", ("target", to), ("source", from), self.size)?;
        let ((count, kind), op) = (elements::<T>(to)?, reduction.as_raw());
        self.queue(stream, Buffers::both(from, to), |api, stream| {
            let (from, to, raw) = (from.address(), to.address(), self.as_raw());
            // SAFETY: the source has `count` elements for each rank, and both are kept for this work.
            unsafe { hccl!(api, HcclReduceScatter(from, to, count, kind, op, raw, stream)) }
        })
    }

    /// Copies the `buffer` of rank `root` into that of every other rank. The 310P lacks this.
    #[doc(alias = "HcclBroadcast")]
    pub fn broadcast<T: Element>(
        &self,
        stream: &Stream<'_>,
        buffer: &mut (impl DeviceTarget<T> + ?Sized),
        root: u32,
    ) -> Result<()> {
        check_rank(root, self.size)?;
        let buffer = buffer.write_access();
        let buffers = Buffers {
            sent: (root == self.rank).then(|| buffer.with_mode(Mode::Read)),
            received: Some(buffer),
        };
        let (count, kind) = elements::<T>(buffer)?;
        self.queue(stream, buffers, |api, stream| {
            let (buffer, raw) = (buffer.address(), self.as_raw());
            // SAFETY: the buffer has `count` elements, and is kept for this work.
            unsafe { hccl!(api, HcclBroadcast(buffer, count, kind, root, raw, stream)) }
        })
    }

    /// Sends `source` to rank `to`, which [receives](Self::receive) it. The 310P lacks this.
    ///
    /// A send does not end before its receive, so of two ranks that exchange data, one must
    /// receive first.
    #[doc(alias = "HcclSend")]
    pub fn send<T: Element>(
        &self,
        stream: &Stream<'_>,
        source: &(impl DeviceSource<T> + ?Sized),
        to: u32,
    ) -> Result<()> {
        self.check_peer(to)?;
        let source = source.read_access();
        let buffers = Buffers { sent: Some(source), received: None };
        let (count, kind) = elements::<T>(source)?;
        self.queue(stream, buffers, |api, stream| {
            let (source, raw) = (source.address(), self.as_raw());
            // SAFETY: the buffer has `count` elements, and is kept for this work.
            unsafe { hccl!(api, HcclSend(source, count, kind, to, raw, stream)) }
        })
    }

    /// Fills `target` with what rank `from` [sends](Self::send), which is of the same length and type.
    #[doc(alias = "HcclRecv")]
    pub fn receive<T: Element>(
        &self,
        stream: &Stream<'_>,
        target: &mut (impl DeviceTarget<T> + ?Sized),
        from: u32,
    ) -> Result<()> {
        self.check_peer(from)?;
        let target = target.write_access();
        let buffers = Buffers { sent: None, received: Some(target) };
        let (count, kind) = elements::<T>(target)?;
        self.queue(stream, buffers, |api, stream| {
            let (target, raw) = (target.address(), self.as_raw());
            // SAFETY: the buffer has `count` elements, and is kept for this work.
            unsafe { hccl!(api, HcclRecv(target, count, kind, from, raw, stream)) }
        })
    }

    /// Holds the stream's later work back until every rank has reached its barrier. To hold the
    /// host back, synchronize the stream.
    #[doc(alias = "HcclBarrier")]
    pub fn barrier(&self, stream: &Stream<'_>) -> Result<()> {
        self.queue(stream, Buffers::default(), |api, stream| {
            // SAFETY: the communicator is kept for this work.
            unsafe { hccl!(api, HcclBarrier(self.as_raw(), stream)) }
        })
    }

    fn check_peer(&self, peer: u32) -> Result<()> {
        if peer == self.rank {
            let text = format_args!("rank {peer} cannot send to itself: use `Stream::copy`");
            return Err(Error::invalid(text));
        }
        check_rank(peer, self.size)
    }

    fn queue(
        &self,
        stream: &Stream<'_>,
        Buffers { sent, received }: Buffers<'_>,
        call: impl FnOnce(&Api, aclrtStream) -> Result<()>,
    ) -> Result<()> {
        if sent.or(received).is_some_and(|buffer| buffer.bytes == 0) {
            return Ok(());
        }
        let core = stream.core();
        if core.id() != self.context.core().id() {
            let text = "the stream is of another context than the communicator";
            return Err(Error::new(ErrorKind::WrongContext, text));
        }
        stream.running_lane("an HCCL operation")?;
        let itself = self.held.shared();
        // In place, the write covers the read.
        let read = sent.filter(|sent| received.is_none_or(|to| to.address != sent.address));
        let accesses = [itself, read.unwrap_or(itself), received.unwrap_or(itself)];
        let queue = |api: &Api, raw| {
            // Here no graph replay can write the buffer between the check and the operation.
            sent.map_or(Ok(()), |sent| core.await_host(sent))?;
            self.turns
                .take(stream, || call(api, raw).map_err(|error| core.fail_unless_refused(error)))
        };
        stream.submit_inline(&accesses, true, queue)
    }
}

impl<'a> Buffers<'a> {
    fn both(sent: Access<'a>, received: Access<'a>) -> Self {
        Self { sent: Some(sent), received: Some(received) }
    }
}

/// Checks that `whole` is `times` as long as `part`.
fn check_lengths<T>(
    operation: &str,
    (part_name, part): (&str, Access<'_>),
    (whole_name, whole): (&str, Access<'_>),
    times: u32,
) -> Result<()> {
    let [part, whole] = [part, whole].map(|buffer| (buffer.bytes / size_of::<T>()) as u128);
    let needed = part * u128::from(times);
    if whole == needed {
        return Ok(());
    }
    let ranks = match times {
        1 => String::new(),
        _ => format!(" over {times} ranks"),
    };
    Err(Error::invalid(format_args!(
        "{operation}{ranks}: the {part_name} has {part} elements, so the {whole_name} needs \
         {needed}, but it has {whole}"
    )))
}

/// A buffer's length and element type, as HCCL takes them.
fn elements<T: Element>(buffer: Access<'_>) -> Result<(u64, HcclDataType)> {
    let kind = match T::DATA_TYPE {
        DataType::F16 => HcclDataType::HCCL_DATA_TYPE_FP16,
        DataType::BF16 => HcclDataType::HCCL_DATA_TYPE_BFP16,
        DataType::F32 => HcclDataType::HCCL_DATA_TYPE_FP32,
        DataType::F64 => HcclDataType::HCCL_DATA_TYPE_FP64,
        DataType::I8 => HcclDataType::HCCL_DATA_TYPE_INT8,
        DataType::I16 => HcclDataType::HCCL_DATA_TYPE_INT16,
        DataType::I32 => HcclDataType::HCCL_DATA_TYPE_INT32,
        DataType::I64 => HcclDataType::HCCL_DATA_TYPE_INT64,
        DataType::U8 | DataType::Bool => HcclDataType::HCCL_DATA_TYPE_UINT8,
        DataType::U16 => HcclDataType::HCCL_DATA_TYPE_UINT16,
        DataType::U32 => HcclDataType::HCCL_DATA_TYPE_UINT32,
        DataType::U64 => HcclDataType::HCCL_DATA_TYPE_UINT64,
        other => {
            let text = format_args!("HCCL has no {other} elements");
            return Err(Error::new(ErrorKind::Unsupported, text));
        }
    };
    Ok(((buffer.bytes / size_of::<T>()) as u64, kind))
}
