//! Moving the data of one operation, once all its ranks have arrived.

use std::ptr::NonNull;

use super::operation::{Arithmetic, Operation};

/// Bytes handled at a time, so that a partial result stays in the cache while every rank is visited.
const PIECE: usize = 16 << 10;

/// One rank's memory, on loan from its task. The two may overlap.
#[derive(Clone, Copy)]
pub(super) struct Buffers {
    pub(super) source: NonNull<[u8]>,
    pub(super) target: NonNull<[u8]>,
}

// SAFETY: they are plain bytes, which the lending task leaves alone until the exchange has ended.
unsafe impl Send for Buffers {}

/// Does the work of all `ranks`, which are in rank order. Each byte is read and written once.
///
/// # Safety
/// The buffers are valid throughout, and of the lengths that [`Operation::traffic`] gives.
pub(super) unsafe fn exchange(operation: Operation, ranks: &[Buffers]) {
    let bytes = operation.elements().map_or(0, |elements| elements.bytes());
    let mut scratch = vec![0; bytes.min(PIECE)];
    for start in (0..bytes).step_by(PIECE) {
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
            target
                .as_ptr()
                .copy_from_nonoverlapping(piece.as_ptr(), piece.len());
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
