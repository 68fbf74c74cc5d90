//! Finding out which bytes a twin left unwritten.
//!
//! A twin is lent a whole output and may skip part of it, as a kernel with a tiling bug does. So
//! bytes that were never written are filled with a telling word before it starts, and wherever that
//! word survives they still count as never written.

use std::ops::Range;
use std::ptr::NonNull;

use super::backing::POISON;

/// NaN in every float type, like poison, but no value that a program would write.
const CANARY: u32 = 0xffd7_ffcb;
const WORD: usize = size_of::<u32>();

/// Never-written device memory that a running task may write.
pub(super) struct Canaries {
    /// The device address of the first word.
    address: u64,
    words: NonNull<[u32]>,
}

// SAFETY: the words are plain memory, which the accessor that holds this keeps alive.
unsafe impl Send for Canaries {}

impl Canaries {
    /// Fills `bytes`, which are at `address` on the device.
    ///
    /// # Safety
    /// The bytes are writable, and stay valid for as long as the result lives.
    pub(super) unsafe fn plant(address: u64, bytes: NonNull<[u8]>) -> Self {
        let (start, len) = (bytes.cast::<u8>(), bytes.len());
        let skipped = start.align_offset(WORD).min(len);
        let count = (len - skipped) / WORD;
        // SAFETY: all of it is within the bytes, and the words are aligned if there are any.
        unsafe {
            let words = start.add(skipped).cast::<u32>();
            start.write_bytes(POISON, skipped);
            words.add(count).cast::<u8>().write_bytes(POISON, (len - skipped) % WORD);
            if count > 0 {
                wmemset(words.as_ptr(), CANARY, count);
            }
            Self {
                address: address + skipped as u64,
                words: NonNull::slice_from_raw_parts(words, count),
            }
        }
    }

    /// The device addresses that have not been written. Once in four billion words, real data
    /// looks like a canary, so a lone one counts only at either end.
    pub(super) fn survivors(&self) -> Vec<Range<u64>> {
        let mut survivors = Vec::new();
        let (mut next, count) = (0, self.words.len());
        while next < count {
            // SAFETY: `plant` was promised that the words stay valid, and the task has ended.
            let words = unsafe { self.words.as_ref() };
            // SAFETY: the search stays within the words.
            let found =
                unsafe { libc::wmemchr(words[next..].as_ptr().cast(), CANARY as _, count - next) };
            if found.is_null() {
                break;
            }
            let start = (found.addr() - words.as_ptr().addr()) / WORD;
            next = start + words[start..].iter().take_while(|&&word| word == CANARY).count();
            if next - start > 1 || start == 0 || next == count {
                survivors.push(
                    self.address + (start * WORD) as u64..self.address + (next * WORD) as u64,
                );
            }
        }
        survivors
    }
}

// Like wmemchr, it is vectorised however this crate is built.
unsafe extern "C" {
    fn wmemset(words: *mut u32, value: u32, count: usize) -> *mut u32;
}
