//! Typed, checked access to device memory.

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::ptr::NonNull;

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use super::Fault;
use crate::prelude::{Access, Run};

/// The device address of a `T`. Only a [`Launch`](super::Launch) can follow it.
#[repr(transparent)]
pub struct Ptr<T>(u64, PhantomData<fn() -> T>);

impl<T> Ptr<T> {
    /// A pointer to that address.
    pub const fn new(address: u64) -> Self {
        Self(address, PhantomData)
    }

    /// Its address. An empty buffer has address 0.
    pub const fn address(self) -> u64 {
        self.0
    }

    /// The pointer `count` elements further on.
    #[must_use]
    pub const fn offset(self, count: usize) -> Self {
        Self::new(self.0.saturating_add(count.saturating_mul(size_of::<T>()) as u64))
    }

    /// The same address, as a pointer to `U`.
    pub const fn cast<U>(self) -> Ptr<U> {
        Ptr::new(self.0)
    }
}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

// SAFETY: it is a transparent `u64`.
unsafe impl<T> Zeroable for Ptr<T> {}
// SAFETY: it is a transparent `u64`.
unsafe impl<T: 'static> Pod for Ptr<T> {}

impl<T> fmt::Debug for Ptr<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:#x}", self.0)
    }
}

/// The ranges that a twin holds slices of, so that a mutable one never overlaps another.
#[derive(Default)]
pub(super) struct Loans(RefCell<SmallVec<[Loan; 4]>>);

/// A range of device addresses, and whether its slice is mutable.
type Loan = (Range<u64>, bool);

impl Loans {
    pub fn lend<'a, T: Pod>(
        &'a self,
        run: &'a Run,
        access: Access,
        start: Ptr<T>,
        len: usize,
    ) -> Result<Slice<'a, T>, Fault> {
        let bytes = len.checked_mul(size_of::<T>());
        let bytes = bytes.ok_or_else(|| {
            Fault::new(format!("{len} elements at {start:?} exceed the address space"))
        })?;
        let data = match bytes {
            0 => NonNull::dangling(),
            _ => run.access(access, start.0, bytes)?.cast::<T>(),
        };
        if !data.is_aligned() {
            return Err(Fault::new(format!(
                "{start:?} is not aligned for {}",
                std::any::type_name::<T>()
            )));
        }

        let (range, is_mutable) =
            (start.0..start.0 + bytes as u64, !matches!(access, Access::Read));
        let overlaps = |other: &Range<u64>| other.start.max(range.start) < other.end.min(range.end);
        let mut loans = self.0.borrow_mut();
        if loans
            .iter()
            .any(|(other, other_is_mutable)| (is_mutable || *other_is_mutable) && overlaps(other))
        {
            return Err(Fault::new(format!(
                "the twin holds two slices of {start:?}, and one is mutable; to work in place, drop the first or copy it with `to_vec`"
            )));
        }
        loans.push((range.clone(), is_mutable));
        Ok(Slice { data: NonNull::slice_from_raw_parts(data, len), range, loans: self })
    }
}

/// Device memory that a twin reads: it dereferences to `[T]`.
pub struct Slice<'launch, T> {
    data: NonNull<[T]>,
    range: Range<u64>,
    loans: &'launch Loans,
}

/// Device memory that a twin writes: it dereferences to a mutable `[T]`.
pub struct SliceMut<'launch, T>(pub(super) Slice<'launch, T>);

impl<T> Deref for Slice<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the engine keeps the bytes until the task ends; they are aligned, any bits are a
        // `T`, and `Loans` lends no mutable slice of them but this one.
        unsafe { self.data.as_ref() }
    }
}

impl<T> Deref for SliceMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for SliceMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for reading, and `Loans` lends no other slice of these bytes.
        unsafe { self.0.data.as_mut() }
    }
}

impl<T> Drop for Slice<'_, T> {
    fn drop(&mut self) {
        let mut loans = self.loans.0.borrow_mut();
        if let Some(index) = loans.iter().rposition(|(range, _)| *range == self.range) {
            loans.swap_remove(index);
        }
    }
}
