//! Moving the data of one operation, once all its ranks have arrived.

use std::ptr::NonNull;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use super::operation::{Arithmetic, Operation};

/// Bytes handled at a time, so that a partial result stays in the cache while every rank is visited.
const PIECE: usize = 128 << 10;

/// Less than this is done before another thread has started.
const BYTES_PER_THREAD: usize = 2 << 20;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// One rank's memory, on loan from its task. The two may overlap.
#[derive(Clone, Copy)]
pub(super) struct Buffers {
    pub(super) source: NonNull<[u8]>,
    pub(super) target: NonNull<[u8]>,
}

// SAFETY: they are plain bytes, which the lending task leaves alone until the exchange has ended.
unsafe impl Send for Buffers {}
// SAFETY: as above.
unsafe impl Sync for Buffers {}

/// Does the work of all `ranks`, which are in rank order. Each byte is read and written once.
///
/// # Safety
/// The buffers are valid throughout, and of the lengths that [`Operation::traffic`] gives.
pub(super) unsafe fn exchange(operation: Operation, ranks: &[Buffers]) {
    let bytes = operation.elements().map_or(0, |elements| elements.bytes());
    let next = AtomicUsize::new(0);
    // SAFETY: the caller's duty, and each piece goes to one thread.
    let work = || unsafe { exchange_pieces(operation, ranks, bytes, &next) };
    let worthwhile = (bytes * ranks.len() / BYTES_PER_THREAD).min(bytes / PIECE);
    thread::scope(|scope| {
        for _ in 1..worthwhile.min(*CORES) {
            // Without the helper it only takes longer.
            drop(thread::Builder::new().spawn_scoped(scope, work));
        }
        work();
    });
}

/// Takes pieces from `next` until there are none left.
///
/// # Safety
/// As for [`exchange`].
unsafe fn exchange_pieces(
    operation: Operation,
    ranks: &[Buffers],
    bytes: usize,
    next: &AtomicUsize,
) {
    let mut scratch = vec![0; bytes.min(PIECE)];
    let starts = std::iter::repeat_with(|| next.fetch_add(PIECE, Relaxed));
    for start in starts.take_while(|&start| start < bytes) {
        let piece = &mut scratch[..PIECE.min(bytes - start)];
        // SAFETY: by the caller's duty each buffer holds `bytes` for every slot that is used here.
        unsafe {
            match operation {
                Operation::Join | Operation::Barrier => {}
                Operation::AllReduce(_, arithmetic) => {
                    reduce(ranks, start, arithmetic, piece);
                    spread(piece, ranks, start);
                }
                Operation::ReduceScatter(_, arithmetic) => {
                    for (slot, rank) in ranks.iter().enumerate() {
                        reduce(ranks, slot * bytes + start, arithmetic, piece);
                        spread(piece, std::slice::from_ref(rank), start);
                    }
                }
                Operation::AllGather(_) | Operation::Broadcast(..) | Operation::Transfer { .. } => {
                    let senders = ranks.iter().filter(|rank| !rank.source.is_empty());
                    for (slot, sender) in senders.enumerate() {
                        piece.copy_from_slice(sender.source(start, piece.len()));
                        spread(piece, ranks, slot * bytes + start);
                    }
                }
            }
        }
    }
}

/// # Safety
/// Every rank's source is valid, and holds `total.len()` bytes from `offset`.
unsafe fn reduce(
    ranks: &[Buffers],
    offset: usize,
    Arithmetic(reduction, number): Arithmetic,
    total: &mut [u8],
) {
    for (index, rank) in ranks.iter().enumerate() {
        // SAFETY: the caller's duty.
        let operand = unsafe { rank.source(offset, total.len()) };
        match index {
            0 => total.copy_from_slice(operand),
            _ => reduction.apply(number, total, operand),
        }
    }
}

/// # Safety
/// Every rank's target is valid, and is empty or holds `piece.len()` bytes from `offset`.
unsafe fn spread(piece: &[u8], ranks: &[Buffers], offset: usize) {
    for rank in ranks.iter().filter(|rank| !rank.target.is_empty()) {
        // SAFETY: the caller's duty, and `piece` is not device memory.
        unsafe {
            let target = rank.target.cast::<u8>().add(offset);
            target.as_ptr().copy_from_nonoverlapping(piece.as_ptr(), piece.len());
        }
    }
}

impl Buffers {
    /// # Safety
    /// The range lies within the source, and is not written while the result lives.
    unsafe fn source(&self, offset: usize, len: usize) -> &[u8] {
        // SAFETY: the caller's duty.
        unsafe { NonNull::slice_from_raw_parts(self.source.cast::<u8>().add(offset), len).as_ref() }
    }
}
