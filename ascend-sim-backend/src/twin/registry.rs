//! Where twins are kept: by name in a world, or under the tag that a stand-in file carries.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};

use super::function::erase;
use super::{Twin, TwinFn};
use crate::Simulator;
use crate::prelude::*;

/// The twins of one kind that a world knows by name.
struct Named<T>(RwLock<HashMap<String, T>>);

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

pub(crate) fn register<T: Send + Sync + 'static>(world: &World, name: &str, twin: T) {
    // Bound to a name, so that the twin it replaces is dropped outside the lock.
    let _replaced = world.extension::<Named<T>>().0.write().insert(name.to_owned(), twin);
}

/// The twin of that name in `world`, or else in the public world.
pub(crate) fn find<T: Clone + Send + Sync + 'static>(world: &World, name: &str) -> Option<T> {
    let find_in = |world: &World| world.extension::<Named<T>>().0.read().get(name).cloned();
    find_in(world).or_else(|| find_in(&Simulator::global().ok()?.world))
}

/// The error for something that cannot run. `registrars` are the Rust and the C way to fix that.
pub(crate) fn no_twin(what: &str, name: &str, registrars: [&str; 2]) -> Error {
    let [rust, c] = registrars;
    Error::new(
        ACL_ERROR_FEATURE_UNSUPPORTED,
        format!(
            "{what} `{name}` has no twin, and the simulator cannot run Ascend machine code; register one with `{rust}` or `{c}`"
        ),
    )
}

/// Ties a stand-in file to the twins it was built with.
pub(crate) type Tag = [u8; 8];

static TAGGED: Mutex<BTreeMap<Tag, Box<dyn Any + Send>>> = Mutex::new(BTreeMap::new());

/// Keeps `twins` for the life of the process, since their file can be loaded at any time. The tag is
/// random, so that a file from another process finds nothing.
pub(crate) fn keep<T: Send + 'static>(twins: T) -> Tag {
    let tag = RandomState::new().hash_one(()).to_le_bytes();
    TAGGED.lock().insert(tag, Box::new(twins));
    tag
}

pub(crate) fn kept<T: Clone + 'static>(tag: &[u8]) -> Option<T> {
    TAGGED.lock().get(tag)?.downcast_ref().cloned()
}

impl Simulator {
    /// Makes `twin` run for each later launch, on these devices, of a kernel called `name`.
    ///
    /// The name is the one that finds the kernel: without `_mix_aic` or `_mix_aiv`, and mangled if
    /// it is not `extern "C"`. See [`twin`](crate::twin).
    #[doc(alias = "ascendSimRegisterTwin")]
    pub fn register_twin<P>(&self, name: &str, twin: impl TwinFn<P>) {
        register::<Twin>(&self.world, name, erase(twin));
    }
}
