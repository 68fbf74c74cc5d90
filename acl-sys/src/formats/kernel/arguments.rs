//! The argument block of a launch: `[sync address, if taken] [parameters] [overflow address]`.

use super::KernelInfo;
use crate::formats::{FormatError, Result, refusal};

/// The size of the largest argument block: 64 KiB.
pub const MAX_ARGUMENT_BYTES: usize = 64 << 10;

/// The size of a device address, and so of each hidden argument.
pub const ADDRESS_BYTES: usize = size_of::<u64>();

/// Where a parameter lies in a kernel's argument block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    /// Its distance from the start of the block, in bytes.
    pub offset: usize,
    /// Its size in bytes.
    pub size: usize,
}

/// The size and alignment of an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArgumentShape {
    /// Its size in bytes.
    pub size: usize,
    align: usize,
}

impl ArgumentShape {
    /// The shape of a `T` passed by value. A device address is a `u64`.
    pub const fn of<T>() -> Self {
        Self { size: size_of::<T>(), align: align_of::<T>() }
    }

    /// Where it goes after `end` bytes of other arguments: CANN's launch stubs align every field to
    /// 4 bytes at least.
    #[inline]
    pub fn offset_after(self, end: usize) -> usize {
        end.next_multiple_of(self.align.max(4))
    }
}

/// How a kernel takes its arguments on one chip.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// The bytes before the first parameter.
    hidden: usize,
    parameters: Option<Vec<Parameter>>,
    end: Option<usize>,
}

impl KernelInfo {
    /// How it takes its arguments on the chip that `aclrtGetSocName` calls `soc_name`.
    pub fn signature(&self, soc_name: &str) -> Signature {
        let hidden =
            if self.takes_sync_address && has_sync_address(soc_name) { ADDRESS_BYTES } else { 0 };
        // The records may list the synchronisation address as a parameter.
        let declared = |all: &Vec<Parameter>| {
            all.iter().copied().filter(|parameter| parameter.offset >= hidden).collect()
        };
        Signature {
            hidden,
            parameters: self.parameters.as_ref().map(declared),
            end: self.argument_bytes.map(|bytes| bytes.next_multiple_of(ADDRESS_BYTES).max(hidden)),
        }
    }
}

/// Whether that chip synchronises its cores through an address that kernels are given: the A2 and
/// A3 series. `Ascend910B` without a digit is the first generation, which does not.
pub fn has_sync_address(soc_name: &str) -> bool {
    let is_a2 = soc_name.strip_prefix("Ascend910B").is_some_and(|variant| !variant.is_empty());
    is_a2 || soc_name.starts_with("Ascend910_93")
}

impl Signature {
    /// Whether the block starts with the cross-core synchronisation address.
    #[inline]
    pub fn has_sync_address(&self) -> bool {
        self.hidden > 0
    }

    /// The parameters that a caller supplies, if the compiler recorded them.
    pub fn parameters(&self) -> Option<&[Parameter]> {
        self.parameters.as_deref()
    }

    /// Fills `offsets` with the places of arguments of these `shapes`, and returns where they end,
    /// which is the place of the overflow address.
    ///
    /// Fails if they contradict what the compiler recorded.
    #[inline(always)]
    pub fn place(&self, shapes: &[ArgumentShape], offsets: &mut [usize]) -> Result<usize> {
        if let Some((parameters, end)) = self.parameters.as_ref().zip(self.end) {
            if parameters.len() != shapes.len() {
                return Err(mismatch(Mismatch::Count, parameters.len(), shapes.len()));
            }
            for (index, (shape, offset)) in shapes.iter().zip(offsets).enumerate() {
                let parameter = parameters[index];
                if parameter.size != shape.size {
                    return Err(mismatch(Mismatch::Argument(index), parameter.size, shape.size));
                }
                *offset = parameter.offset;
            }
            return Ok(end);
        }

        let mut end = self.hidden;
        for (shape, offset) in shapes.iter().zip(offsets) {
            *offset = shape.offset_after(end);
            end = *offset + shape.size;
        }
        let end = end.next_multiple_of(ADDRESS_BYTES);
        match self.end {
            _ if end > MAX_ARGUMENT_BYTES => {
                Err(mismatch(Mismatch::Limit, MAX_ARGUMENT_BYTES, end))
            }
            // Whether the recorded size counts the overflow address depends on the build.
            Some(recorded) if recorded != end && recorded != end + ADDRESS_BYTES => {
                Err(mismatch(Mismatch::Total, recorded - self.hidden, end - self.hidden))
            }
            _ => Ok(end),
        }
    }
}

enum Mismatch {
    Count,
    Argument(usize),
    Total,
    Limit,
}

#[cold]
fn mismatch(kind: Mismatch, expected: usize, given: usize) -> FormatError {
    match kind {
        Mismatch::Count => refusal!("it takes {expected} arguments, not {given}"),
        Mismatch::Argument(index) => {
            refusal!("argument {index} must have {expected} bytes, not {given}")
        }
        Mismatch::Total => refusal!("it takes {expected} bytes of arguments, not {given}"),
        Mismatch::Limit => refusal!("{given} bytes of arguments are past the limit of {expected}"),
    }
}
