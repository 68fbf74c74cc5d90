//! The host memory behind an allocation. Pages that are never touched cost no RAM.

use std::alloc::{self, Layout};
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr::{self, NonNull};
use std::sync::LazyLock;

/// What bytes that were never written read as: NaN in every float type, and -1 in every signed one.
pub(super) const POISON: u8 = 0xff;

const ALIGNMENT: usize = 64;
/// Smaller allocations come from the heap, since a process has only so many mappings.
const MAPPED_FROM: usize = 256 << 10;
const POISON_FILE_BYTES: usize = 4 << 20;

/// A file of poison. Mapped privately, it gives pages that are not zero and are not yet in RAM.
static POISON_FILE: LazyLock<Option<File>> = LazyLock::new(|| {
    // SAFETY: the name is a C string.
    let descriptor =
        unsafe { libc::memfd_create(c"ascend-sim-poison".as_ptr(), libc::MFD_CLOEXEC) };
    // SAFETY: the descriptor is new, so nothing else owns it.
    let mut file = (descriptor >= 0).then(|| unsafe { File::from_raw_fd(descriptor) })?;
    let chunk = vec![POISON; MAPPED_FROM];
    (0..POISON_FILE_BYTES / MAPPED_FROM)
        .try_for_each(|_| file.write_all(&chunk))
        .ok()?;
    Some(file)
});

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
            let start = unsafe { map(ptr::null_mut(), len, libc::MAP_ANONYMOUS, -1) }?;
            // SAFETY: advice about our own mapping. Huge pages save most of the page faults.
            unsafe { libc::madvise(start.cast(), len, libc::MADV_HUGEPAGE) };
            start
        };
        Some(Self {
            start: NonNull::new(start)?,
            len,
            is_borrowed: false,
        })
    }

    /// # Safety
    /// The `len` bytes at `start` stay valid for as long as tasks can reach them.
    pub(super) unsafe fn borrowed(start: NonNull<u8>, len: usize) -> Self {
        Self {
            start,
            len,
            is_borrowed: true,
        }
    }

    /// Memory that reads as poison, for the host to use directly.
    pub(super) fn poisoned(len: usize) -> Option<Self> {
        let backing = Self::blank(len)?;
        match if len > POISON_FILE_BYTES {
            POISON_FILE.as_ref()
        } else {
            None
        } {
            Some(file) => {
                for offset in (0..len).step_by(POISON_FILE_BYTES) {
                    let piece = POISON_FILE_BYTES.min(len - offset);
                    // SAFETY: this replaces part of our own mapping, which nothing uses yet.
                    unsafe {
                        map(
                            backing.at(offset).as_ptr(),
                            piece,
                            libc::MAP_FIXED,
                            file.as_raw_fd(),
                        )
                    }?;
                }
            }
            // SAFETY: the memory is ours, and `len` bytes long.
            None => unsafe { backing.start.write_bytes(POISON, len) },
        }
        Some(backing)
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
        self.len.div_ceil(POISON_FILE_BYTES) * (32 << 10)
    }
}

/// # Safety
/// With `MAP_FIXED`, the range is part of a mapping of ours that nothing uses.
unsafe fn map(address: *mut u8, len: usize, flags: i32, descriptor: i32) -> Option<*mut u8> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_NORESERVE;
    // SAFETY: the caller vouches for the address.
    let start = unsafe {
        libc::mmap(
            address.cast(),
            len,
            libc::PROT_READ | libc::PROT_WRITE,
            flags,
            descriptor,
            0,
        )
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
