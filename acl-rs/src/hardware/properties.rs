//! A device's ids, sizes and capabilities.

use std::fmt;

use acl_sys::{
    aclrtDevAttr as Attribute, aclrtMemAttr, rtDeviceModuleType_t as Module,
    rtFeatureType_t as Feature, rtMemRequestFeature_t, rtPhyDeviceInfoType_t as PhysicalInfo,
};

use crate::c_enum::{c_enum, known};
use crate::error::{ErrorKind, Result, call, query};
use crate::{Device, platform, runtime};

/// The driver's info types.
const CORE_COUNT: i32 = 3;
const FREQUENCY: i32 = 4;

/// What a device is made of. A field is `None` if this CANN or driver does not tell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// The SoC name, such as `Ascend910B3`.
    pub name: String,
    /// The AI cores, which multiply matrices.
    pub cube_cores: u32,
    /// The vector cores.
    pub vector_cores: u32,
    /// The CPUs that run the operators which suit neither.
    pub ai_cpus: u32,
    /// The task schedulers.
    pub schedulers: u32,
    /// The AI cores' clock rate.
    pub megahertz: Option<u32>,
    /// The bytes of device memory that programs can use.
    pub memory: usize,
    /// The bytes of L2 cache.
    pub l2_cache: Option<usize>,
    /// The instruction set that kernels are compiled for, such as 2201.
    pub architecture: Option<u32>,
    /// The number of the package that the device is in. Some hold two.
    pub chip: Option<u32>,
    /// The device's die in that package.
    pub die: Option<u32>,
    /// Where the AI CPU service runs.
    pub ai_cpu_deployment: AiCpuDeployment,
}

c_enum! {
    /// Where the service that runs AI CPU operators is, seen from this process.
    pub enum AiCpuDeployment: rtAicpuDeployType_t {
        /// On the device's own operating system, as with a PCIe card.
        OtherSystem = AICPU_DEPLOY_CROSS_OS,
        /// In another process of this system.
        OtherProcess = AICPU_DEPLOY_CROSS_PROCESS,
        /// In a thread of this process.
        OtherThread = AICPU_DEPLOY_CROSS_THREAD,
    }
}

/// Something that only some chips, drivers or releases have. See [`Device::supports`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Capability {
    /// Models can work on the caller's buffers in place.
    ZeroCopy,
    /// The task scheduler reaches only part of device memory. See [`Device::scheduler_memory`].
    LimitedSchedulerMemory,
    /// Recorded tasks of the random-number unit can be updated.
    RandomTaskUpdate,
    /// A graph's streams hold any number of tasks.
    UnlimitedGraphDepth,
    /// Numeric overflow in AI CPU operators can be detected.
    AiCpuOverflowDetection,
}

/// The kind of memory in which tables that the task scheduler reads must lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SchedulerMemory {
    /// Any device memory.
    Ordinary,
    /// A region set aside for the scheduler.
    Dedicated,
    /// That region, in huge pages only.
    DedicatedHugePages,
}

/// A device's number in the whole machine, as `npu-smi` shows it. Unlike an ordinal, it does not
/// depend on `ASCEND_RT_VISIBLE_DEVICES` or on a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PhysicalId(pub u32);

impl fmt::Display for PhysicalId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl PhysicalId {
    pub(super) fn of(ordinal: u32) -> Result<Self> {
        let api = runtime::api()?;
        // SAFETY: the output is a valid place.
        query(|id| unsafe { call!(api, rtGetDevicePhyIdByIndex(ordinal, id)) }).map(Self)
    }

    /// The ordinal that opens this device.
    ///
    /// # Errors
    /// [`ErrorKind::NoDevice`] if there is none, or this process cannot see it.
    #[doc(alias("rtGetDeviceIndexByPhyId", "aclrtGetUserDevIdByPhyDevId"))]
    pub fn ordinal(self) -> Result<u32> {
        let api = runtime::api()?;
        // SAFETY: the output is a valid place.
        query(|ordinal| unsafe { call!(api, rtGetDeviceIndexByPhyId(self.0, ordinal)) })
    }
}

impl Device {
    /// The ordinals of the devices that this process can see.
    ///
    /// ```
    /// use acl_rs::Device;
    ///
    /// for ordinal in Device::ordinals()? {
    ///     let device = Device::open(ordinal)?;
    ///     let properties = device.properties()?;
    ///     println!("NPU {}: {}, {} cube cores", device.physical_id()?, properties.name, properties.cube_cores);
    /// }
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias = "rtGetDeviceIDs")]
    pub fn ordinals() -> Result<Vec<u32>> {
        let (api, count) = (runtime::api()?, Self::count()?);
        let mut ordinals: Vec<_> = (0..count).collect();
        // SAFETY: the vector has room for `count` ids.
        unsafe { call!(api, rtGetDeviceIDs(ordinals.as_mut_ptr(), count)) }?;
        Ok(ordinals)
    }

    /// The device's number in the whole machine.
    #[doc(alias("rtGetDevicePhyIdByIndex", "aclrtGetPhyDevIdByUserDevId"))]
    pub fn physical_id(&self) -> Result<PhysicalId> {
        PhysicalId::of(self.ordinal())
    }

    /// Asks what the device is made of.
    #[doc(alias(
        "rtGetDeviceInfo",
        "aclrtGetDeviceInfo",
        "rtGetPhyDeviceInfo",
        "rtGetAicpuDeploy"
    ))]
    pub fn properties(&self) -> Result<Properties> {
        let entered = self.enter()?;
        let (api, ordinal, physical_id) = (entered.api, self.ordinal(), self.physical_id()?.0);
        let system = Module::RT_MODULE_TYPE_SYSTEM;
        let (mut free, mut memory, mut deployment) = (0, 0, AiCpuDeployment::OtherSystem.as_raw());
        // SAFETY: all the outputs are valid places.
        unsafe {
            let info = |module: Module, info| {
                query(|value| call!(api, rtGetDeviceInfo(ordinal, module.0 as i32, info, value)))
                    .map(|value| value as u32)
            };
            let physical = |info: PhysicalInfo| {
                query(|value| {
                    call!(
                        api,
                        rtGetPhyDeviceInfo(physical_id, system.0 as i32, info.0 as i32, value)
                    )
                })
                .map(|value| value as u32)
            };
            let attribute = |attribute| {
                query(|value| call!(api, aclrtGetDeviceInfo(ordinal, attribute, value)))
            };
            call!(api, aclrtGetMemInfo(aclrtMemAttr::ACL_HBM_MEM, &mut free, &mut memory))?;
            call!(api, rtGetAicpuDeploy(&mut deployment))?;
            Ok(Properties {
                name: platform::soc_name()?,
                cube_cores: info(Module::RT_MODULE_TYPE_AICORE, CORE_COUNT)?,
                vector_cores: info(Module::RT_MODULE_TYPE_VECTOR_CORE, CORE_COUNT)?,
                ai_cpus: info(Module::RT_MODULE_TYPE_AICPU, CORE_COUNT)?,
                schedulers: info(system, CORE_COUNT)?,
                megahertz: if_known(info(Module::RT_MODULE_TYPE_AICORE, FREQUENCY))?,
                memory,
                l2_cache: if_known(attribute(Attribute::ACL_DEV_ATTR_L2_CACHE_SIZE))?
                    .map(|bytes| bytes as usize),
                architecture: if_known(attribute(Attribute::ACL_DEV_ATTR_NPU_ARCH))?
                    .map(|number| number as u32),
                chip: if_known(physical(PhysicalInfo::RT_PHY_INFO_TYPE_PHY_CHIP_ID))?,
                die: if_known(physical(PhysicalInfo::RT_PHY_INFO_TYPE_PHY_DIE_ID))?,
                ai_cpu_deployment: known(AiCpuDeployment::from_raw(deployment), deployment)?,
            })
        }
    }

    /// Whether the device has a capability. One that this CANN has never heard of is absent.
    ///
    /// ```
    /// use acl_rs::hardware::Capability;
    ///
    /// assert!(acl_rs::Device::open(0)?.supports(Capability::ZeroCopy)?);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias = "rtGetRtCapability")]
    pub fn supports(&self, capability: Capability) -> Result<bool> {
        let feature = match capability {
            Capability::ZeroCopy => Feature::FEATURE_TYPE_MEMCPY,
            Capability::LimitedSchedulerMemory => Feature::FEATURE_TYPE_MEMORY,
            Capability::RandomTaskUpdate => Feature::FEATURE_TYPE_UPDATE_SQE,
            Capability::UnlimitedGraphDepth => {
                Feature::FEATURE_TYPE_PERSISTENT_STREAM_UNLIMITED_DEPTH
            }
            Capability::AiCpuOverflowDetection => Feature::FEATURE_TYPE_AICPU_OVERFLOW_DUMP,
        };
        let entered = self.enter()?;
        // SAFETY: the output is a valid place.
        let answer =
            query(|value| unsafe { call!(entered.api, rtGetRtCapability(feature, 0, value)) });
        Ok(if_known(answer)? == Some(acl_sys::RT_CAPABILITY_SUPPORT.into()))
    }

    /// Where a table of `bytes` bytes must lie for the task scheduler to read it.
    #[doc(alias = "rtGetTsMemType")]
    pub fn scheduler_memory(&self, bytes: u32) -> Result<SchedulerMemory> {
        const HUGE_PAGES: u32 = acl_sys::RT_MEMORY_TS | acl_sys::RT_MEMORY_POLICY_HUGE_PAGE_ONLY;
        let entered = self.enter()?;
        // SAFETY: the call takes no pointer.
        match unsafe {
            entered.api.rtGetTsMemType(rtMemRequestFeature_t::MEM_REQUEST_FEATURE_DEFAULT, bytes)
        }? {
            acl_sys::RT_MEMORY_HBM => Ok(SchedulerMemory::Ordinary),
            acl_sys::RT_MEMORY_TS => Ok(SchedulerMemory::Dedicated),
            HUGE_PAGES => Ok(SchedulerMemory::DedicatedHugePages),
            other => known(None, other),
        }
    }
}

/// CANN refuses a question that it does not know with either of two codes.
fn if_known<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(error)
            if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidArgument) =>
        {
            Ok(None)
        }
        answer => answer.map(Some),
    }
}
