//! Collective operations across devices, through HCCL.

mod operations;
mod root_info;
mod status;
mod turns;

use std::sync::Arc;
use std::{fmt, thread};

use acl_sys::HcclComm;

pub use self::operations::Reduction;
pub use self::root_info::RootInfo;
use self::status::hccl;
use self::turns::Turns;
use crate::context::Held;
use crate::error::{Error, Result};
use crate::sync::Handle;
use crate::{Context, Device};

/// One rank of a group of devices that exchange data.
///
/// Every rank makes the same calls in the same order, each **from a thread or process of its own**.
/// An operation is queued on a stream of the communicator's context, and is ordered with other work
/// as a copy is. A device runs its operations one at a time, in the order of the calls.
///
/// Before a rank contributes data, the call waits until the work that produced it has succeeded:
/// HCCL would carry the output of a failed kernel to other ranks, which could never tell.
///
/// ```
/// use acl_rs::{Communicator, Reduction, Result};
///
/// fn total(rank: Communicator<'_>) -> Result<Vec<i32>> {
///     let stream = rank.context().create_stream()?;
///     let mut numbers = stream.upload(&[1, rank.rank() as i32])?;
///     rank.all_reduce_in_place(&stream, &mut numbers, Reduction::Sum)?;
///     stream.download(&numbers)
/// }
///
/// let ranks = Communicator::for_all_devices()?;
/// let n = ranks.len() as i32;
/// let threads: Vec<_> = ranks.into_iter().map(|rank| std::thread::spawn(|| total(rank))).collect();
/// for thread in threads {
///     assert_eq!(thread.join().unwrap()?, [n, n * (n - 1) / 2]);
/// }
/// # Ok::<(), acl_rs::Error>(())
/// ```
///
/// A dropped communicator is destroyed once its operations have ended, or else with its context.
#[doc(alias = "HcclComm", alias = "HcclCommDestroy")]
pub struct Communicator<'context> {
    context: &'context Context<'context>,
    held: Held<'context>,
    raw: Handle,
    rank: u32,
    size: u32,
    turns: Arc<Turns>,
}

impl Communicator<'static> {
    /// A group of every device that this process can see, each in its [`Context::shared`].
    pub fn for_all_devices() -> Result<Vec<Self>> {
        let contexts = (0..Device::count()?).map(Context::shared);
        Self::for_contexts(contexts.collect::<Result<Vec<_>>>()?)
    }
}

impl<'context> Communicator<'context> {
    /// A group with one rank for each context, in order.
    ///
    /// # Errors
    /// There is no context, or two are on the same device.
    #[doc(alias = "HcclCommInitAll")]
    pub fn for_contexts<'device: 'context>(
        contexts: impl IntoIterator<Item = &'context Context<'device>>,
    ) -> Result<Vec<Self>> {
        // `HcclCommInitAll` does the same, but in the default contexts, which are not ours.
        let contexts: Vec<_> = contexts.into_iter().collect();
        let ordinals = distinct_ordinals(&contexts)?;
        // The others would wait minutes for a rank that cannot join.
        for context in &contexts {
            drop(context.core().enter()?);
        }
        let turns: Vec<_> = ordinals.into_iter().map(Turns::of).collect();
        let _creating: Vec<_> = turns.iter().map(|turns| turns.create()).collect();
        let root = &RootInfo::new(contexts[0])?;
        let size = contexts.len() as u32;
        thread::scope(|scope| {
            let start = |(rank, context): (u32, &'context Context<'device>)| {
                let thread = thread::Builder::new().name(format!("acl-rank-{rank}"));
                thread.spawn_scoped(scope, move || Self::connect(context, root, rank, size))
            };
            let threads: Vec<_> = (0..).zip(contexts).map(start).collect();
            let finish = |thread: std::io::Result<thread::ScopedJoinHandle<'_, _>>| {
                let thread = thread.map_err(crate::runtime::no_thread)?;
                thread.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload))
            };
            threads.into_iter().map(finish).collect()
        })
    }

    /// Joins a group of `size` ranks as number `rank`, and waits for the others to do so.
    ///
    /// All pass the same `root` and `size`, each from its own thread or process and on its own
    /// device. See [`RootInfo`] for an example.
    ///
    /// # Errors
    /// `rank` is not below `size`, or a rank does not arrive within `HCCL_CONNECT_TIMEOUT`.
    #[doc(alias = "HcclCommInitRootInfo")]
    pub fn join(
        context: &'context Context<'_>,
        root: &RootInfo,
        rank: u32,
        size: u32,
    ) -> Result<Self> {
        check_rank(rank, size)?;
        crate::runtime::check_callable()?;
        let turns = Turns::of(context.ordinal());
        let _creating = turns.create();
        Self::connect(context, root, rank, size)
    }

    /// The caller has the device's turn to create a communicator.
    fn connect(
        context: &'context Context<'_>,
        root: &RootInfo,
        rank: u32,
        size: u32,
    ) -> Result<Self> {
        let entered = context.core().enter()?;
        let mut raw = Handle::NULL;
        // SAFETY: the root info has the size that HCCL reads, and the output is a valid place.
        unsafe {
            hccl!(entered.api, HcclCommInitRootInfo(size, &root.to_raw(), rank, &mut raw.0))
        }?;
        let turns = Turns::of(context.ordinal());
        // The device's latest operation can outlive this value, and so must the record of it.
        let kept = (raw, turns.clone());
        let held = context.core().own(move |api| {
            let (raw, _turns) = &{ kept };
            // SAFETY: its operations have ended, and nothing can queue another.
            drop(unsafe { hccl!(api, HcclCommDestroy(raw.0)) });
        });
        Ok(Self { context, held, raw, rank, size, turns })
    }

    /// This rank's number, from 0.
    #[doc(alias = "HcclGetRankId")]
    pub fn rank(&self) -> u32 {
        self.rank
    }

    /// The number of ranks in the group.
    #[doc(alias = "HcclGetRankSize")]
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The context whose streams and buffers this rank works with.
    pub fn context(&self) -> &'context Context<'context> {
        self.context
    }

    /// Fails if HCCL has noticed a broken link or a lost rank. It does not wait, so a watchdog
    /// thread can call it.
    #[doc(alias = "HcclGetCommAsyncError")]
    pub fn check_health(&self) -> Result<()> {
        let entered = self.context.core().enter()?;
        let mut health = acl_sys::HcclResult::HCCL_SUCCESS;
        // SAFETY: the communicator is alive, and the output is a valid place.
        unsafe { hccl!(entered.api, HcclGetCommAsyncError(self.raw.0, &mut health)) }?;
        status::check(entered.api, "the group", Ok(health))
    }

    /// The HCCL handle, valid while this value lives.
    pub fn as_raw(&self) -> HcclComm {
        self.raw.0
    }
}

/// The contexts' devices in ascending order, which is the order to lock them in.
fn distinct_ordinals(contexts: &[&Context<'_>]) -> Result<Vec<u32>> {
    let mut ordinals: Vec<_> = contexts.iter().map(|context| context.ordinal()).collect();
    ordinals.sort_unstable();
    match ordinals.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(Error::invalid(format_args!(
            "two ranks are on device {}, and each needs a device of its own",
            pair[0]
        ))),
        None if ordinals.is_empty() => Err(Error::invalid("a group needs at least one context")),
        None => Ok(ordinals),
    }
}

fn check_rank(rank: u32, size: u32) -> Result<()> {
    if rank < size {
        return Ok(());
    }
    Err(Error::invalid(format_args!(
        "there is no rank {rank} in a group of {size}: ranks count from 0"
    )))
}

impl fmt::Debug for Communicator<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Communicator")
            .field("rank", &self.rank)
            .field("size", &self.size)
            .field("device", &self.context.ordinal())
            .finish()
    }
}
