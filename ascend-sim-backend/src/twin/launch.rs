//! What a running twin can see and do.

use std::fmt;

use acl_sys::formats::kernel::{ADDRESS_BYTES, ArgumentShape, GlobalInfo, Signature};
use bytemuck::Pod;
use half::f16;

use super::memory::{Loans, Ptr, Slice, SliceMut};
use crate::prelude::{Access, Error, Run, Unit, user_code};

/// Why a twin failed. The stream reports it as a kernel fault at the next synchronize.
#[derive(Clone, Debug)]
pub struct Fault(String);

impl Fault {
    /// A fault with that explanation.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Fault {}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(error.message)
    }
}

/// Where a launched kernel came from.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'a> {
    pub signature: &'a Signature,
    pub globals: &'a [GlobalInfo],
    /// The device address of its binary.
    pub image: u64,
}

/// One run of a twin, and its way to device memory.
///
/// Each access is checked against its buffer and shown to the sanitizer, so ask for exactly the
/// elements that the real kernel touches. Lengths can be of any integer type.
pub struct Launch<'run> {
    pub(crate) run: &'run Run<'run>,
    origin: Option<Origin<'run>>,
    arguments: &'run [u8],
    blocks: u32,
    loans: Loans,
}

impl<'run> Launch<'run> {
    pub(crate) fn new(
        run: &'run Run<'run>,
        origin: Option<Origin<'run>>,
        arguments: &'run [u8],
        blocks: u32,
    ) -> Self {
        Self { run, origin, arguments, blocks, loans: Loans::default() }
    }

    /// Runs user code, and turns its fault into the error that `unit` gives.
    pub(crate) fn finish(
        &self,
        unit: Unit,
        twin: impl FnOnce() -> Result<(), Fault>,
    ) -> Result<(), Error> {
        user_code(twin).map_err(|fault| Error::new(unit.fault_code(), fault.0))
    }

    /// The number of blocks that was launched. The twin does the work of them all.
    pub fn blocks(&self) -> u32 {
        self.blocks
    }

    /// The argument block, without the synchronisation address.
    pub fn arguments(&self) -> &[u8] {
        let has_sync_address =
            self.origin.is_some_and(|origin| origin.signature.has_sync_address());
        self.arguments.get(usize::from(has_sync_address) * ADDRESS_BYTES..).unwrap_or_default()
    }

    /// `len` elements to read.
    pub fn read<T: Pod>(
        &self,
        start: Ptr<T>,
        len: impl TryInto<usize>,
    ) -> Result<Slice<'_, T>, Fault> {
        self.lend(Access::Read, start, len)
    }

    /// `len` elements to overwrite. Any that were never written, and are skipped, stay so.
    pub fn write<T: Pod>(
        &self,
        start: Ptr<T>,
        len: impl TryInto<usize>,
    ) -> Result<SliceMut<'_, T>, Fault> {
        self.lend(Access::WriteSome, start, len).map(SliceMut)
    }

    /// `len` elements to read and change.
    pub fn update<T: Pod>(
        &self,
        start: Ptr<T>,
        len: impl TryInto<usize>,
    ) -> Result<SliceMut<'_, T>, Fault> {
        self.lend(Access::Update, start, len).map(SliceMut)
    }

    /// The address of a device variable of the kernel's binary.
    pub fn global<T>(&self, name: &str) -> Result<Ptr<T>, Fault> {
        let address = self.origin.and_then(|origin| {
            let global = origin.globals.iter().rfind(|global| global.name == name)?;
            Some(Ptr::new(origin.image + global.range.start as u64))
        });
        address.ok_or_else(|| Fault::new(format!("its binary has no variable `{name}`")))
    }

    /// Rounds to `f16` as the stream's saturation mode says: a value out of range becomes infinite,
    /// or, when saturating, the largest finite value.
    pub fn to_f16(&self, value: f32) -> f16 {
        let rounded = f16::from_f32(value);
        match self.run.stream().overflow_flag() {
            Some(flag) if rounded.is_infinite() => {
                flag.store(true, std::sync::atomic::Ordering::Relaxed);
                rounded.clamp(f16::MIN, f16::MAX)
            }
            _ => rounded,
        }
    }

    fn lend<T: Pod>(
        &self,
        access: Access,
        start: Ptr<T>,
        len: impl TryInto<usize>,
    ) -> Result<Slice<'_, T>, Fault> {
        let len = len.try_into().map_err(|_| {
            Fault::new(format!("a negative or huge length was asked for at {start:?}"))
        });
        self.loans.lend(self.run, access, start, len?)
    }

    pub(super) fn offsets<const N: usize>(
        &self,
        shapes: [ArgumentShape; N],
    ) -> Result<[usize; N], Fault> {
        let mut offsets = [0; N];
        let unrecorded = Signature::default();
        let signature = self.origin.map_or(&unrecorded, |origin| origin.signature);
        let placed = signature.place(&shapes, &mut offsets);
        placed.map_err(|error| {
            Fault::new(format!("the twin's parameters are not the kernel's: {error}"))
        })?;
        Ok(offsets)
    }

    pub(super) fn argument<T: Pod>(&self, offset: usize) -> Result<T, Fault> {
        let (end, given) = (offset + size_of::<T>(), self.arguments.len());
        let bytes = self.arguments.get(offset..end);
        let too_few = || {
            Fault::new(format!(
                "it reads bytes {offset}..{end} of its arguments, but the launch gave {given}"
            ))
        };
        bytes.map(bytemuck::pod_read_unaligned).ok_or_else(too_few)
    }
}
