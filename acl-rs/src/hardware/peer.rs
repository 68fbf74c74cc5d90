//! Links between devices.

use super::PhysicalId;
use crate::c_enum::known;
use crate::error::{Error, ErrorKind, Result, call, query};
use crate::{Device, runtime};

/// The path between two devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// A direct HCCS link, Huawei's own interconnect.
    Hccs,
    /// One PCIe switch.
    PcieSwitch,
    /// Several PCIe switches.
    PcieSwitches,
    /// A PCIe host bridge.
    HostBridge,
    /// The link between the host's CPU sockets.
    AcrossSockets,
    /// The link between two dies of one package.
    SamePackage,
    /// An HCCS switch.
    HccsSwitch,
    /// A UnifiedBus link.
    UnifiedBus,
}

impl Topology {
    /// In the order of CANN's numbers.
    const ALL: [Self; 8] = [
        Self::Hccs,
        Self::PcieSwitch,
        Self::PcieSwitches,
        Self::HostBridge,
        Self::AcrossSockets,
        Self::SamePackage,
        Self::HccsSwitch,
        Self::UnifiedBus,
    ];
}

impl Device {
    /// Whether this device could reach the memory of `peer` directly. A device is not its own peer.
    #[doc(alias("aclrtDeviceCanAccessPeer", "rtDeviceCanAccessPeer"))]
    pub fn can_access_peer(&self, peer: &Device) -> Result<bool> {
        let api = runtime::api()?;
        let (own, other) = (self.ordinal() as i32, peer.ordinal() as i32);
        if own == other {
            return Ok(false);
        }
        // SAFETY: the output is a valid place.
        match query(|can| unsafe { call!(api, aclrtDeviceCanAccessPeer(can, own, other)) }) {
            Err(error) if error.kind() == ErrorKind::Unsupported => Ok(false),
            answer => answer.map(|can| can == 1),
        }
    }

    /// Lets this device reach the memory of `peer`, for the whole process. It goes one way:
    /// [`Stream::copy_peer`](crate::Stream::copy_peer) leaves the host out once both are enabled.
    ///
    /// ```
    /// use acl_rs::Device;
    ///
    /// let (a, b) = (Device::open(0)?, Device::open(1)?);
    /// if a.can_access_peer(&b)? {
    ///     println!("linked by {:?}", a.topology(&b)?);
    ///     a.enable_peer_access(&b)?;
    ///     assert!(a.has_peer_access(&b)? && !b.has_peer_access(&a)?);
    /// }
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::Unsupported`] if there is no link.
    #[doc(alias("aclrtDeviceEnablePeerAccess", "rtEnableP2P"))]
    pub fn enable_peer_access(&self, peer: &Device) -> Result<()> {
        if !self.can_access_peer(peer)? {
            let (own, other) = (self.ordinal(), peer.ordinal());
            return Err(Error::new(
                ErrorKind::Unsupported,
                format_args!("peer access is unsupported from device {own} to device {other}"),
            ));
        }
        let entered = self.enter()?;
        // SAFETY: the call takes no pointer.
        unsafe { call!(entered.api, aclrtDeviceEnablePeerAccess(peer.ordinal() as i32, 0)) }
    }

    /// Undoes [`enable_peer_access`](Self::enable_peer_access).
    #[doc(alias("aclrtDeviceDisablePeerAccess", "rtDisableP2P"))]
    pub fn disable_peer_access(&self, peer: &Device) -> Result<()> {
        let entered = self.enter()?;
        // SAFETY: the call takes no pointer.
        unsafe { call!(entered.api, aclrtDeviceDisablePeerAccess(peer.ordinal() as i32)) }
    }

    /// Whether access to `peer` is enabled.
    #[doc(alias("rtGetP2PStatus", "aclrtDevicePeerAccessStatus"))]
    pub fn has_peer_access(&self, peer: &Device) -> Result<bool> {
        has_peer_access(self.ordinal(), peer.ordinal())
    }

    /// The path from this device to `peer`.
    #[doc(alias("rtGetPairDevicesInfo", "aclrtGetDevicesTopo"))]
    pub fn topology(&self, peer: &Device) -> Result<Topology> {
        let api = runtime::api()?;
        // SAFETY: the output is a valid place.
        let number = query(|value| unsafe {
            call!(api, rtGetPairDevicesInfo(self.ordinal(), peer.ordinal(), 0, value))
        })?;
        known(Topology::ALL.get(number as usize).copied(), number)
    }
}

/// [`Device::has_peer_access`], by ordinals.
pub(crate) fn has_peer_access(own: u32, peer: u32) -> Result<bool> {
    let (api, peer) = (runtime::api()?, PhysicalId::of(peer)?.0);
    // SAFETY: the output is a valid place.
    query(|status| unsafe { call!(api, rtGetP2PStatus(own, peer, status)) })
        .map(|status| status == 1)
}
