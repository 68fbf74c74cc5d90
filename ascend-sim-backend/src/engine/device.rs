//! Devices, and the references that keep one open.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::extensions::Extensions;
use super::stream::Role;
use crate::prelude::*;
use crate::{process, thread};

static ANY_WAS_OPENED: AtomicBool = AtomicBool::new(false);

pub(crate) struct Device {
    /// The id by which programs know it.
    pub(crate) ordinal: i32,
    pub(crate) physical_id: u32,
    pub(crate) world: Arc<World>,
    /// Bytes of memory.
    pub(crate) capacity: u64,
    /// The mode that new streams take.
    pub(crate) saturation: Mutex<rtFloatOverflowMode_t>,
    /// Held throughout opening and closing.
    references: Mutex<References>,
    open: AtomicBool,
    closings: AtomicUsize,
    has_default_context: AtomicBool,
    lost: AtomicBool,
    stream_ids: Mutex<StreamIds>,
    /// Hardware events in use.
    pub(super) events: AtomicUsize,
    /// The ordinals of the devices whose memory this one may reach.
    peers: Mutex<BTreeSet<i32>>,
    extensions: Extensions,
}

#[derive(Default)]
struct References {
    /// Calls of `aclrtSetDevice` that have not been undone.
    sets: usize,
    default_context: Option<Arc<Context>>,
    explicit: Vec<Arc<Context>>,
}

#[derive(Default)]
struct StreamIds {
    next: u32,
    spare: BTreeSet<u32>,
    /// Hardware streams in use.
    taken: usize,
}

fn hardware_streams(role: Role) -> usize {
    match role {
        Role::User => 1,
        Role::Default => chip().streams_per_context,
        Role::Branch => 0,
    }
}

impl Device {
    pub(crate) fn new(
        world: &Arc<World>,
        ordinal: i32,
        physical_id: u32,
        capacity: u64,
    ) -> Arc<Self> {
        Arc::new(Self {
            ordinal,
            physical_id,
            world: world.clone(),
            capacity,
            saturation: Mutex::new(rtFloatOverflowMode_t::RT_OVERFLOW_MODE_UNDEF),
            references: Mutex::default(),
            open: AtomicBool::new(false),
            closings: AtomicUsize::new(0),
            has_default_context: AtomicBool::new(false),
            lost: AtomicBool::new(false),
            stream_ids: Mutex::default(),
            events: AtomicUsize::new(0),
            peers: Mutex::default(),
            extensions: Extensions::default(),
        })
    }

    /// The public devices that `ASCEND_RT_VISIBLE_DEVICES` leaves.
    pub(crate) fn visible() -> Result<&'static [Arc<Self>]> {
        process::get()?.visible.as_deref().map_err(Error::clone)
    }

    pub(crate) fn by_ordinal(ordinal: i32) -> Result<Arc<Self>> {
        if let Some(device) = process::leased_device(ordinal) {
            return Ok(device);
        }
        let visible =
            Self::visible().map_err(|error| error.with_code(ACL_ERROR_RT_INVALID_DEVICEID))?;
        let device = usize::try_from(ordinal).ok().and_then(|index| visible.get(index));
        let Some(device) = device else {
            bail!(
                ACL_ERROR_RT_INVALID_DEVICEID,
                "there is no device {ordinal}; the ids are 0 to {}",
                visible.len() - 1
            );
        };
        Ok(device.clone())
    }

    pub(crate) fn by_physical_id(id: u32) -> Result<Arc<Self>> {
        let public =
            || Self::visible().ok()?.iter().find(|device| device.physical_id == id).cloned();
        let device = process::leased_device(id as i32).or_else(public);
        device.ok_or_else(|| {
            Error::new(
                ACL_ERROR_RT_INVALID_DEVICEID,
                format!("no visible device has physical id {id}"),
            )
        })
    }

    /// Whether `ASCEND_RT_VISIBLE_DEVICES` is set.
    pub(crate) fn is_renumbered() -> bool {
        process::get().is_ok_and(|process| process.renumbered)
    }

    /// Whether this process has ever opened a device.
    pub(crate) fn any_was_opened() -> bool {
        ANY_WAS_OPENED.load(Relaxed)
    }

    pub(crate) fn extension<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.extensions.get()
    }

    pub(crate) fn is_open(&self) -> bool {
        self.open.load(Relaxed)
    }

    /// How often it has been closed, which takes the hardware from its events and notifies.
    pub(crate) fn closings(&self) -> usize {
        self.closings.load(Relaxed)
    }

    /// Whether `aclrtSetDevice` has been called more often than it has been undone.
    pub(crate) fn has_default_context(&self) -> bool {
        self.has_default_context.load(Relaxed)
    }

    /// Takes a reference to the default context, and makes that current.
    pub(crate) fn set(self: &Arc<Self>) -> Result<Arc<Context>> {
        let mut references = self.references.lock();
        let context =
            references.default_context.get_or_insert_with(|| Context::new(self, true)).clone();
        if references.sets == 0 {
            self.start(&context)?;
            self.has_default_context.store(true, Relaxed);
        }
        // After the default stream is made, which so has the mode from before.
        *self.saturation.lock() = *self.world.saturation.lock();
        references.sets += 1;
        context.bind();
        thread::with(|thread| thread.bound_by_set_device = true);
        Ok(context)
    }

    /// Drops one reference to the default context, or if `forced` all of them.
    pub(crate) fn reset(&self, forced: bool) -> Result {
        thread::outside_user_code(&self.world)?;
        let mut references = self.references.lock();
        ensure!(
            references.sets > 0,
            ACL_ERROR_RT_CONTEXT_RELEASE_ERROR,
            "device {} is not set",
            self.ordinal
        );
        references.sets = if forced { 0 } else { references.sets - 1 };
        if let Some(context) = references.default_context.as_ref().filter(|_| references.sets == 0)
        {
            self.has_default_context.store(false, Relaxed);
            if forced {
                context.abandon_work();
            }
            context.tear_down(!forced);
            drop(thread::with(|thread| thread.context.take_if(|_| thread.bound_by_set_device)));
            self.close_if_unused(&references);
        }
        Ok(())
    }

    pub(crate) fn create_context(self: &Arc<Self>) -> Result<Arc<Context>> {
        let mut references = self.references.lock();
        let context = Context::new(self, false);
        self.start(&context)?;
        references.explicit.push(context.clone());
        context.bind();
        Ok(context)
    }

    pub(crate) fn destroy_context(&self, context: &Context) -> Result {
        thread::outside_user_code(&self.world)?;
        let mut references = self.references.lock();
        let Some(index) = references.explicit.iter().position(|other| other.id == context.id)
        else {
            bail!(
                ACL_ERROR_RT_CONTEXT_NULL,
                "{context} is not one that aclrtCreateContext made and that still lives"
            );
        };
        references.explicit.swap_remove(index).tear_down(true);
        self.close_if_unused(&references);
        Ok(())
    }

    /// Closes a leased device for good, whatever is left on it.
    pub(crate) fn shut_down(&self) {
        let mut references = self.references.lock();
        let References { default_context, explicit, .. } = std::mem::take(&mut *references);
        explicit.iter().chain(&default_context).for_each(|context| context.tear_down(false));
        self.close_if_unused(&references);
    }

    fn start(&self, context: &Arc<Context>) -> Result {
        self.check_health().map_err(|error| error.with_code(ACL_ERROR_RT_DEV_SETUP_ERROR))?;
        if !self.is_open() {
            ANY_WAS_OPENED.store(true, Relaxed);
            crate::api::check_soc_matches()?;
            *self.saturation.lock() = chip().saturation();
        }
        context.start()?;
        self.open.store(true, Relaxed);
        Ok(())
    }

    fn close_if_unused(&self, references: &References) {
        if references.sets == 0 && references.explicit.is_empty() {
            self.open.store(false, Relaxed);
            self.closings.fetch_add(1, Relaxed);
            self.extensions.clear();
            self.peers.lock().clear();
            self.release_memory();
            self.lost.store(false, Relaxed);
        }
    }

    pub(crate) fn lose(&self) {
        self.lost.store(true, Relaxed);
    }

    pub(crate) fn recover(&self) {
        self.lost.store(false, Relaxed);
    }

    pub(super) fn is_lost(&self) -> bool {
        self.lost.load(Relaxed)
    }

    pub(crate) fn check_health(&self) -> Result {
        ensure!(
            !self.is_lost(),
            ACL_ERROR_RT_LOST_HEARTBEAT,
            "device {} has stopped answering (injected)",
            self.ordinal
        );
        Ok(())
    }

    pub(super) fn take_stream_id(&self, role: Role) -> Result<u32> {
        let (ids, limit) = (&mut *self.stream_ids.lock(), self.world.faults.stream_limit());
        let taken = ids.taken + hardware_streams(role);
        ensure!(
            taken <= limit || role == Role::Branch,
            ACL_ERROR_RT_NO_STREAM_RESOURCE,
            "device {} has {} streams, default ones included, and its limit is {limit}",
            self.ordinal,
            ids.taken
        );
        ids.taken = taken;
        Ok(ids.spare.pop_first().unwrap_or_else(|| {
            ids.next += 1;
            ids.next - 1
        }))
    }

    pub(super) fn return_stream_id(&self, id: u32, role: Role) {
        let mut ids = self.stream_ids.lock();
        ids.taken -= hardware_streams(role);
        ids.spare.insert(id);
    }

    /// Whether the two can be peers.
    pub(crate) fn is_linked_to(&self, other: &Self) -> bool {
        self.world.id == other.world.id
            && !self.world.faults.link_is_down(self.ordinal, other.ordinal)
    }

    pub(crate) fn set_peer_access(&self, other: &Self, enabled: bool) {
        let mut peers = self.peers.lock();
        if enabled {
            peers.insert(other.ordinal)
        } else {
            peers.remove(&other.ordinal)
        };
    }

    pub(crate) fn has_peer_access(&self, other: &Self) -> bool {
        self.peers.lock().contains(&other.ordinal)
    }
}
