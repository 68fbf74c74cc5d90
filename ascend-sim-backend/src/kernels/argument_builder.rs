//! The argument block behind an `aclrtArgsHandle`.

use std::ops::Range;

use acl_sys::formats::kernel::{ADDRESS_BYTES, MAX_ARGUMENT_BYTES};

use super::{Arguments, Kernel, Resident};
use crate::prelude::*;

const MAX_PARAMETERS: usize = 128;

/// Each thread has one, which `aclrtKernelArgsInit` starts afresh.
#[derive(Default)]
pub(crate) struct ArgumentBuilder {
    /// Never moves, since callers fill placeholder data through pointers into it.
    block: Vec<u8>,
    parameters: Vec<Range<usize>>,
    placeholders: Vec<aclrtPlaceHolderInfo>,
    has_sync_address: bool,
    /// Placed after the last parameter; from then on, no more can be added.
    overflow_slot: Option<usize>,
    is_finalized: bool,
}

impl ArgumentBuilder {
    pub fn restart(&mut self, kernel: &Kernel) {
        let mut block = std::mem::take(&mut self.block);
        let has_sync_address = kernel.signature.has_sync_address();
        block.clear();
        block.reserve_exact(MAX_ARGUMENT_BYTES);
        block.resize(usize::from(has_sync_address) * ADDRESS_BYTES, 0);
        *self = Self { block, has_sync_address, ..Self::default() };
    }

    /// Adds a parameter, and returns its number, counted from 1.
    pub fn append(&mut self, value: &[u8]) -> Result<usize> {
        ensure!(
            self.overflow_slot.is_none(),
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "parameters must be appended before any placeholder buffer and before aclrtKernelArgsFinalize"
        );
        ensure!(
            self.parameters.len() < MAX_PARAMETERS,
            ACL_ERROR_RT_PARAM_INVALID,
            "a kernel takes at most {MAX_PARAMETERS} parameters"
        );
        let range = self.grow(value.len())?;
        self.block[range.clone()].copy_from_slice(value);
        self.parameters.push(range);
        Ok(self.parameters.len())
    }

    pub fn update(&mut self, number: usize, value: &[u8]) -> Result {
        let range = self.parameter(number)?;
        ensure!(
            range.len() == value.len(),
            ACL_ERROR_RT_PARAM_INVALID,
            "the parameter has {} bytes, not {}",
            range.len(),
            value.len()
        );
        self.block[range].copy_from_slice(value);
        self.is_finalized = false;
        Ok(())
    }

    /// Room for the data that a placeholder will point to.
    pub fn placeholder_data(&mut self, number: usize, bytes: usize) -> Result<*mut u8> {
        let slot = self.parameter(number)?;
        ensure!(
            slot.len() == ADDRESS_BYTES,
            ACL_ERROR_RT_PARAM_INVALID,
            "the parameter is not a placeholder"
        );
        self.close_parameters()?;
        let data = self.grow(bytes)?;
        self.placeholders.push(aclrtPlaceHolderInfo {
            addrOffset: slot.start as u32,
            dataOffset: data.start as u32,
        });
        Ok(self.block.as_mut_ptr().wrapping_add(data.start))
    }

    /// Fills in the hidden arguments.
    pub fn finalize(&mut self, device: &Arc<Device>) -> Result {
        let overflow_slot = self.close_parameters()?;
        self.set_address(overflow_slot, Resident::overflow_address(device)?);
        if self.has_sync_address {
            self.set_address(0, Resident::sync_address(device)?);
        }
        self.is_finalized = true;
        Ok(())
    }

    pub fn arguments(&mut self, device: &Arc<Device>) -> Result<Arguments> {
        ensure!(
            self.is_finalized,
            ACL_ERROR_RT_PARAM_INVALID,
            "call aclrtKernelArgsFinalize before the launch"
        );
        Arguments::from_host(device, &mut self.block, &self.placeholders)
    }

    fn set_address(&mut self, slot: usize, address: u64) {
        self.block[slot..][..ADDRESS_BYTES].copy_from_slice(&address.to_le_bytes());
    }

    fn parameter(&self, number: usize) -> Result<Range<usize>> {
        let parameter = self.parameters.get(number.wrapping_sub(1)).cloned();
        parameter.ok_or_else(|| {
            Error::new(
                ACL_ERROR_RT_PARAM_INVALID,
                "paramHandle is not a parameter of this argsHandle",
            )
        })
    }

    fn close_parameters(&mut self) -> Result<usize> {
        let slot = self
            .overflow_slot
            .map_or_else(|| self.grow(ADDRESS_BYTES).map(|slot| slot.start), Ok)?;
        Ok(*self.overflow_slot.insert(slot))
    }

    /// Unlike the launch stubs, this path starts everything on an 8-byte boundary.
    fn grow(&mut self, bytes: usize) -> Result<Range<usize>> {
        let start = self.block.len().next_multiple_of(8);
        ensure!(
            bytes <= MAX_ARGUMENT_BYTES - start,
            ACL_ERROR_RT_PARAM_INVALID,
            "the arguments exceed {MAX_ARGUMENT_BYTES} bytes"
        );
        self.block.resize(start + bytes, 0);
        Ok(start..start + bytes)
    }
}
