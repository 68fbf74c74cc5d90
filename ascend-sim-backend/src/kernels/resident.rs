//! What the runtime keeps on an open device for its kernels.

use acl_sys::formats::kernel::has_sync_address;
use once_cell::sync::OnceCell;

use crate::prelude::*;

/// Stacks are laid out for this many cores of each type, whatever the chip has.
const CUBE_STACKS: u32 = 25;
const VECTOR_STACKS: u32 = 50;

/// Lives from a device's opening to its reset.
#[derive(Default)]
pub(crate) struct Resident {
    sync_area: OnceCell<DeviceMemory>,
    overflow_status: OnceCell<DeviceMemory>,
    stacks: OnceCell<DeviceMemory>,
}

impl Resident {
    pub const SYNC_AREA_BYTES: usize = 32;
    const MAX_STACK_BYTES: u32 = 32 << 10;

    pub fn sync_address(device: &Arc<Device>) -> Result<u64> {
        ensure!(
            has_sync_address(chip().name),
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "{} has no cross-core synchronisation address",
            chip().name
        );
        Self::address(
            device,
            |resident| &resident.sync_area,
            Self::SYNC_AREA_BYTES,
            "cross-core synchronisation area",
        )
    }

    pub fn overflow_address(device: &Arc<Device>) -> Result<u64> {
        Self::address(device, |resident| &resident.overflow_status, 64, "overflow status")
    }

    pub fn stack_address(
        device: &Arc<Device>,
        core_type: u32,
        core: u32,
        stack_bytes: u32,
    ) -> Result<u64> {
        let slot = match (core_type, core) {
            (0, ..CUBE_STACKS) => core,
            (1, ..VECTOR_STACKS) => CUBE_STACKS + core,
            _ => bail!(ACL_ERROR_RT_PARAM_INVALID, "there is no core {core} of type {core_type}"),
        };
        let bytes = (CUBE_STACKS + VECTOR_STACKS) * Self::MAX_STACK_BYTES;
        let base =
            Self::address(device, |resident| &resident.stacks, bytes as usize, "stack area")?;
        Ok(base + u64::from(slot * stack_bytes))
    }

    fn address(
        device: &Arc<Device>,
        field: fn(&Self) -> &OnceCell<DeviceMemory>,
        bytes: usize,
        what: &'static str,
    ) -> Result<u64> {
        let resident = device.extension::<Self>();
        Ok(field(&resident).get_or_try_init(|| device.allocate_internal(bytes, what))?.address())
    }
}
