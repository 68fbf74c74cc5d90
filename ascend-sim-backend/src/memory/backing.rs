//! The host memory behind an allocation. Pages that are never touched cost no RAM.

use std::alloc::{self, Layout};
use std::fs::File;
use std::io::{Seek, Write};
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::ptr::{self, NonNull};

use parking_lot::Mutex;

/// What bytes that were never written read as: NaN in every float type, and -1 in every signed one.
pub(super) const POISON: u8 = 0xff;

const ALIGNMENT: usize = 64;
/// Smaller allocations come from the heap, since a process has only so many mappings.
const MAPPED_FROM: usize = 256 << 10;
/// Larger pinned allocations are poisoned without touching their pages.
const LAZY_POISON_FROM: usize = 1 << 20;
const HUGE_PAGE: usize = 2 << 20;

/// The descriptor of a file of at least `len` bytes of poison. Mapped privately, it gives pages that
/// are not zero and are not yet in RAM.
fn poison_file(len: usize) -> Option<RawFd> {
    static FILE: Mutex<Option<File>> = Mutex::new(None);
    let mut file = FILE.lock();
    if file.is_none() {
        // SAFETY: the name is a C string.
        let descriptor =
            unsafe { libc::memfd_create(c"ascend-sim-poison".as_ptr(), libc::MFD_CLOEXEC) };
        // SAFETY: the descriptor is new, so nothing else owns it.
        *file = (descriptor >= 0).then(|| unsafe { File::from_raw_fd(descriptor) });
    }
    let file = file.as_mut()?;
    while file.stream_position().ok()? < len as u64 {
        file.write_all(&[POISON; 64 << 10]).ok()?;
    }
    Some(file.as_raw_fd())
}

/// How much of the poison file each mapping of an allocation shows. Mappings are scarce, and the
/// file is in RAM.
fn poison_piece(len: usize) -> usize {
    (len / 16).next_power_of_two().clamp(MAPPED_FROM, 16 << 20)
}

pub(super) struct Backing {
    start: NonNull<u8>,
    len: usize,
    /// It is the user's, and not ours to free.
    is_borrowed: bool,
}

// SAFETY: this is plain memory, and it is handed out only as raw pointers.
unsafe impl Send for Backing {}
// SAFETY: as above.
unsafe impl Sync for Backing {}

impl Backing {
    /// Memory whose bytes are written, or poisoned, before they are read. `len` is not zero.
    pub(super) fn blank(len: usize) -> Option<Self> {
        let start = if len < MAPPED_FROM {
            // SAFETY: the size is not zero.
            unsafe { alloc::alloc(Layout::from_size_align(len, ALIGNMENT).ok()?) }
        } else {
            // SAFETY: with no address given, the mapping replaces nothing.
            unsafe { map(ptr::null_mut(), len, libc::MAP_ANONYMOUS, -1) }?
        };
        Some(Self { start: NonNull::new(start)?, len, is_borrowed: false })
    }

    /// # Safety
    /// The `len` bytes at `start` stay valid for as long as tasks can reach them.
    pub(super) unsafe fn borrowed(start: NonNull<u8>, len: usize) -> Self {
        Self { start, len, is_borrowed: true }
    }

    /// Memory that reads as poison, for the host to use directly.
    pub(super) fn poisoned(len: usize) -> Option<Self> {
        let backing = Self::blank(len)?;
        let piece = poison_piece(len);
        let Some(file) = (len > LAZY_POISON_FROM).then(|| poison_file(piece)).flatten() else {
            // SAFETY: the memory is ours, and `len` bytes long.
            unsafe { backing.start.write_bytes(POISON, len) };
            return Some(backing);
        };
        for offset in (0..len).step_by(piece) {
            let start = backing.at(offset).as_ptr();
            // SAFETY: this replaces part of our own mapping, which nothing uses yet.
            unsafe { map(start, piece.min(len - offset), libc::MAP_FIXED, file) }?;
        }
        Some(backing)
    }

    /// Asks for huge pages where all of one is about to be written, which saves most page faults.
    pub(super) fn prepare_to_fill(&self, range: Range<usize>) {
        let start = self.at(range.start).addr().get();
        let (first, end) =
            (start.next_multiple_of(HUGE_PAGE), (start + range.len()) / HUGE_PAGE * HUGE_PAGE);
        if first < end {
            // SAFETY: this is only advice, about our own mapping.
            unsafe { libc::madvise(first as *mut _, end - first, libc::MADV_HUGEPAGE) };
        }
    }

    pub(super) fn at(&self, offset: usize) -> NonNull<u8> {
        assert!(offset <= self.len);
        // SAFETY: the offset is within the memory.
        unsafe { self.start.add(offset) }
    }

    pub(super) fn region(&self, range: Range<usize>) -> NonNull<[u8]> {
        assert!(range.end <= self.len);
        NonNull::slice_from_raw_parts(self.at(range.start), range.len())
    }

    /// Gives back what RAM it can while keeping the addresses, and returns the bytes still held.
    pub(super) fn discard(&self) -> usize {
        if self.len < MAPPED_FROM {
            return self.len;
        }
        // SAFETY: the mapping is ours and stays valid; only its contents are lost.
        unsafe { libc::madvise(self.start.as_ptr().cast(), self.len, libc::MADV_DONTNEED) };
        // Mappings are scarce too, so each is charged something.
        self.len.div_ceil(poison_piece(self.len)) * (16 << 10)
    }
}

/// # Safety
/// With `MAP_FIXED`, the range is part of a mapping of ours that nothing uses.
unsafe fn map(address: *mut u8, len: usize, flags: i32, descriptor: i32) -> Option<*mut u8> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_NORESERVE;
    // SAFETY: the caller vouches for the address.
    let start = unsafe {
        libc::mmap(address.cast(), len, libc::PROT_READ | libc::PROT_WRITE, flags, descriptor, 0)
    };
    (start != libc::MAP_FAILED).then_some(start.cast())
}

impl Drop for Backing {
    fn drop(&mut self) {
        if self.is_borrowed {
            return;
        }
        // SAFETY: `blank` got the memory in the matching way, with this size.
        unsafe {
            if self.len < MAPPED_FROM {
                alloc::dealloc(
                    self.start.as_ptr(),
                    Layout::from_size_align_unchecked(self.len, ALIGNMENT),
                );
            } else {
                libc::munmap(self.start.as_ptr().cast(), self.len);
            }
        }
    }
}
