//! Things that queued work may use after their Rust owner is gone.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use acl_sys::Api;

use super::Core;
use crate::error::Result;
use crate::memory::{Access, Block, Space};
use crate::order::{Mode, Usage};
use crate::runtime;
use crate::sync::{Deadline, lock};

/// A piece of memory, a module, a graph or the like, with the record of the work that uses it.
pub(crate) struct Resource {
    /// The address of its context's `Core`: lifetimes cannot tell two contexts apart.
    pub context: usize,
    pub usage: Usage,
    /// How many things can write it without a borrow of its owner: graphs, or a module's variables.
    pub aliases: AtomicU32,
    pub origin: Origin,
}

impl Resource {
    #[inline]
    pub(crate) fn is_aliased(&self) -> bool {
        self.aliases.load(Ordering::Acquire) > 0
    }
}

pub(crate) enum Origin {
    Pooled(Space, Block),
    /// The key of its destructor.
    Owned(u64),
}

/// Keeps a resource alive. The last one to drop hands it to the context, which reuses or destroys
/// it when that is safe.
pub(crate) struct Held<'c> {
    pub core: &'c Core,
    /// `None` for an empty buffer.
    pub resource: Option<Arc<Resource>>,
}

type Destructor = Box<dyn FnOnce(&Api) + Send>;

/// The context keeps the destructors, because `mem::forget` can skip a `Drop`.
#[derive(Default)]
pub(crate) struct Owned {
    state: Mutex<State>,
    any_dropped: AtomicBool,
}

#[derive(Default)]
struct State {
    next_key: u64,
    destructors: BTreeMap<u64, Destructor>,
    dropped: BTreeMap<u64, Resource>,
}

impl Core {
    pub(crate) fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn resource(&self, origin: Origin) -> Arc<Resource> {
        let (usage, aliases) = Default::default();
        Arc::new(Resource { context: self.id(), usage, aliases, origin })
    }

    /// Takes charge of something that queued work can use. `destructor` runs with the context
    /// current, once the `Held` is gone and that work has ended.
    pub(crate) fn own(&self, destructor: impl FnOnce(&Api) + Send + 'static) -> Held<'_> {
        let mut state = lock(&self.owned.state);
        let key = state.next_key;
        state.next_key += 1;
        state.destructors.insert(key, Box::new(destructor));
        Held { core: self, resource: Some(self.resource(Origin::Owned(key))) }
    }

    fn disown(&self, key: u64, resource: Arc<Resource>) {
        let Some(resource) = Arc::into_inner(resource) else {
            return;
        };
        let entered = self.is_idle(&resource).then(|| self.raw.enter().ok()).flatten();
        let mut state = lock(&self.owned.state);
        if entered.is_none() {
            state.dropped.insert(key, resource);
            self.owned.any_dropped.store(true, Ordering::Relaxed);
        } else if let Some(destructor) = state.destructors.remove(&key) {
            drop(state);
            destructor(self.api);
        }
    }

    fn is_idle(&self, resource: &Resource) -> bool {
        resource.usage.all(Mode::Write, |stamp| self.is_over(stamp))
    }

    /// Destroys the dropped resources whose work has ended. The context must be current.
    pub(crate) fn destroy_idle(&self) {
        if !self.owned.any_dropped.load(Ordering::Relaxed) {
            return;
        }
        let mut idle = Vec::new();
        let mut state = lock(&self.owned.state);
        let State { destructors, dropped, .. } = &mut *state;
        dropped.retain(|key, resource| {
            let busy = !self.is_idle(resource);
            if !busy {
                idle.extend(destructors.remove(key));
            }
            busy
        });
        self.owned.any_dropped.store(!dropped.is_empty(), Ordering::Relaxed);
        drop(state);
        self.run_newest_first(idle.into_iter());
    }

    /// Waits for the work of all dropped resources, and destroys them. The context must be current.
    pub(crate) fn destroy_dropped(&self, deadline: Deadline) -> Result<()> {
        let stamps = Usage::default();
        for resource in lock(&self.owned.state).dropped.values() {
            stamps.inherit(&resource.usage, |_| true);
        }
        stamps.try_each(Mode::Write, |stamp| self.outlast(stamp, deadline))?;
        self.destroy_idle();
        Ok(())
    }

    /// The context must be current and idle, with nothing borrowing it.
    pub(super) fn destroy_owned(&self) {
        let destructors = std::mem::take(&mut lock(&self.owned.state).destructors);
        self.run_newest_first(destructors.into_values());
    }

    /// A graph is newer than the modules that it launches.
    fn run_newest_first(&self, destructors: impl DoubleEndedIterator<Item = Destructor>) {
        destructors.rev().for_each(|destructor| destructor(self.api));
    }
}

impl Held<'_> {
    /// For a resource that several handles can write: their calls are checked, and go one at a time.
    pub(crate) fn allow_aliases(&self) {
        if let Some(resource) = &self.resource {
            resource.aliases.fetch_add(1, Ordering::AcqRel);
        }
    }

    /// A use that other streams may make at the same time.
    #[inline]
    pub(crate) fn shared(&self) -> Access<'_> {
        Access::whole(self.resource.as_ref(), Mode::Read)
    }

    /// A use that follows every earlier one.
    #[inline]
    pub(crate) fn exclusive(&self) -> Access<'_> {
        Access::whole(self.resource.as_ref(), Mode::Write)
    }
}

impl Drop for Held<'_> {
    #[inline]
    fn drop(&mut self) {
        let Some(resource) = self.resource.take().filter(|_| !runtime::forked()) else {
            return;
        };
        match resource.origin {
            Origin::Pooled(space, _) => self.core.pool(space).give_back(self.core.api, resource),
            Origin::Owned(key) => self.core.disown(key, resource),
        }
    }
}
