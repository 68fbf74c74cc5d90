//! Partitions of a device's cores.

use acl_sys::{Api, aclrtGroupAttr as Attribute, aclrtGroupInfo};

use crate::Device;
use crate::error::{Error, ErrorKind, Result, call, query};

/// A share of a device's cores that its administrator has set aside. Only the 310P has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComputeGroup {
    /// What [`Device::select_group`] takes.
    pub id: u32,
    /// Its AI cores.
    pub cube_cores: u32,
    /// Its vector cores.
    pub vector_cores: u32,
    /// Its AI CPUs.
    pub ai_cpus: u32,
    /// Its copy channels.
    pub copy_channels: u32,
    /// How many of its streams can run at once.
    pub active_streams: u32,
}

impl Device {
    /// The device's compute groups. There are none until an administrator configures some.
    ///
    /// ```
    /// let device = acl_rs::Device::open(0)?;
    /// match device.compute_groups() {
    ///     Ok(groups) => groups.first().map_or(Ok(()), |group| device.select_group(group.id))?,
    ///     Err(error) => assert_eq!(error.kind(), acl_rs::ErrorKind::Unsupported),
    /// }
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias("aclrtGetGroupCount", "aclrtCreateGroupInfo", "aclrtDestroyGroupInfo"))]
    #[doc(alias("aclrtGetAllGroupInfo", "aclrtGetGroupInfoDetail"))]
    pub fn compute_groups(&self) -> Result<Vec<ComputeGroup>> {
        let entered = self.enter()?;
        let api = entered.api;
        // SAFETY: the output is a valid place.
        let count = query(|count| unsafe { call!(api, aclrtGetGroupCount(count)) })?;
        if count == 0 {
            return Ok(Vec::new());
        }
        // SAFETY: the call takes no argument.
        let table = unsafe { api.aclrtCreateGroupInfo() }?;
        if table.is_null() {
            return Err(Error::new(ErrorKind::Other, "aclrtCreateGroupInfo failed"));
        }
        // SAFETY: CANN has just sized the table, and it is not used after it is destroyed.
        unsafe {
            let filled = call!(api, aclrtGetAllGroupInfo(table));
            let groups = filled
                .and_then(|()| (0..count as i32).map(|index| read(api, table, index)).collect());
            call!(api, aclrtDestroyGroupInfo(table)).and(groups)
        }
    }

    /// Sends this process's later work on the device to the cores of group `id`.
    #[doc(alias = "aclrtSetGroup")]
    pub fn select_group(&self, id: u32) -> Result<()> {
        let entered = self.enter()?;
        // SAFETY: the call takes no pointer.
        unsafe { call!(entered.api, aclrtSetGroup(id.try_into().unwrap_or(i32::MAX))) }
    }
}

/// # Safety
/// `table` is filled, and has an entry `index`.
unsafe fn read(api: &Api, table: *const aclrtGroupInfo, index: i32) -> Result<ComputeGroup> {
    let get = |attribute| {
        // SAFETY: the caller's duty, and the outputs are valid places of the stated size.
        query(|value: &mut u32| unsafe {
            call!(
                api,
                aclrtGetGroupInfoDetail(
                    table,
                    index,
                    attribute,
                    std::ptr::from_mut(value).cast(),
                    size_of::<u32>(),
                    &mut 0
                )
            )
        })
    };
    Ok(ComputeGroup {
        id: get(Attribute::ACL_GROUP_GROUPID_INT)?,
        cube_cores: get(Attribute::ACL_GROUP_AICORE_INT)?,
        vector_cores: get(Attribute::ACL_GROUP_AIV_INT)?,
        ai_cpus: get(Attribute::ACL_GROUP_AIC_INT)?,
        copy_channels: get(Attribute::ACL_GROUP_SDMANUM_INT)?,
        active_streams: get(Attribute::ACL_GROUP_ASQNUM_INT)?,
    })
}
