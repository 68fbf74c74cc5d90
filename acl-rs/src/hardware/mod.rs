//! What a device is, how devices are linked, and how one is set up.
//!
//! These are the types that [`Device`](crate::Device)'s methods take and give. What belongs to the
//! whole process is in [`platform`](crate::platform).

mod groups;
mod messages;
mod open_mode;
mod overflow;
mod peer;
mod properties;

pub use crate::context::{ContextOptions, Scheduler};
pub use groups::ComputeGroup;
pub use open_mode::OpenMode;
pub(crate) use open_mode::Reference;
pub use overflow::OverflowMode;
pub use peer::Topology;
pub(crate) use peer::has_peer_access;
pub use properties::{AiCpuDeployment, Capability, PhysicalId, Properties, SchedulerMemory};
