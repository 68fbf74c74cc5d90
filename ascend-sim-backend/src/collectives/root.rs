//! Root info: the bytes by which the ranks of a new group find each other.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::group::Group;
use super::status;
use crate::prelude::*;

/// The first word of the root info. The second is the process, and the third the serial number.
const MAGIC: u64 = u64::from_le_bytes(*b"sim-hccl");

/// A process id could be that of a process on another machine.
static THIS_PROCESS: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(()));

/// The groups that are forming. The first rank to join says how large one is.
static FORMING: Mutex<BTreeMap<u64, Option<Arc<Group>>>> = Mutex::new(BTreeMap::new());

/// A root info of this process.
#[derive(Clone, Copy)]
pub(crate) struct Root(u64);

impl Root {
    pub(crate) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let serial = NEXT.fetch_add(1, Relaxed);
        FORMING.lock().insert(serial, None);
        Self(serial)
    }

    pub(crate) fn encode(self) -> HcclRootInfo {
        let words = [MAGIC, *THIS_PROCESS, self.0];
        let mut info = HcclRootInfo::default();
        info.internal[..size_of_val(&words)].copy_from_slice(bytemuck::cast_slice(&words));
        info
    }

    pub(crate) fn decode(info: &HcclRootInfo) -> Result<Self> {
        let head = bytemuck::cast_slice(&info.internal[..size_of::<[u64; 3]>()]);
        let [magic, process, serial]: [u64; 3] = bytemuck::pod_read_unaligned(head);
        ensure!(
            magic != MAGIC || process == *THIS_PROCESS,
            status::NOT_SUPPORT,
            "this root info is from another process, and ranks in other processes are not simulated: \
             run the ranks as threads of one process"
        );
        let root = Self(serial);
        ensure!(
            root.encode().internal == info.internal,
            status::PARA,
            "the root info is damaged, or did not come from the simulator's HcclGetRootInfo"
        );
        Ok(root)
    }

    pub(super) fn group(self, size: usize, world: &Arc<World>) -> Result<Arc<Group>> {
        let mut forming = FORMING.lock();
        let Some(group) = forming.get_mut(&self.0) else {
            bail!(
                status::PARA,
                "the group of this root info has already formed or failed: each group needs its own HcclGetRootInfo"
            );
        };
        Ok(group.get_or_insert_with(|| Arc::new(Group::new(size, world.clone()))).clone())
    }

    pub(super) fn close(self) {
        let group = FORMING.lock().remove(&self.0);
        drop(group);
    }
}
