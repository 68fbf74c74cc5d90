//! Where the ranks' tasks meet. The last to arrive does the work of all.

use super::exchange::{Buffers, exchange};
use super::operation::Operation;
use super::seats::{Arrival, Outcome, Seat, Seats, Trouble, ranks};
use super::status;
use crate::prelude::*;

const COME_SOONER: &str = "fix: give each rank a thread of its own, and look for an error or a skipped call on the \
                           missing one; if it is only slow, raise ASCEND_SIM_PATIENCE";
const ONE_PROCESS: &str = "fix: join from one thread per rank; ranks in other processes are not simulated; \
                           if one is only slow, raise ASCEND_SIM_PATIENCE";

/// The ranks of one communicator.
pub(super) struct Group {
    pub(super) size: usize,
    world: Arc<World>,
    /// Never held while the world is locked or woken.
    state: Mutex<State>,
}

struct State {
    seats: Seats,
    /// Ranks that have fallen out of step stay so.
    broken: Option<Error>,
}

impl Group {
    pub(super) fn new(size: usize, world: Arc<World>) -> Self {
        let seats = Seats(std::iter::repeat_with(Seat::default).take(size).collect());
        Self { size, world, state: Mutex::new(State { seats, broken: None }) }
    }

    pub(super) fn is_broken(&self) -> bool {
        self.state.lock().broken.is_some()
    }

    /// Gives `rank` its seat. A refusal fails the ranks that wait for it.
    pub(super) fn admit(&self, rank: usize, size: usize, context: &Arc<Context>) -> Result {
        let device = &context.device;
        let mut state = self.state.lock();
        let seats = &mut state.seats.0;
        let same_device = |seat: &Seat| {
            seat.context.as_ref().is_some_and(|taken| Arc::ptr_eq(&taken.device, device))
        };
        let summary = if size != self.size {
            format!(
                "rank {rank} joins a group of {size}, which the ranks before it gave as {}",
                self.size
            )
        } else if seats[rank].context.is_some() {
            format!("two threads join as rank {rank}")
        } else if let Some(other) = seats.iter().position(same_device) {
            format!(
                "{} are both on device {}",
                ranks([rank.min(other), rank.max(other)]),
                device.ordinal
            )
        } else if !Arc::ptr_eq(&device.world, &self.world) {
            format!("the device of rank {rank} is not of the same lease as the others")
        } else {
            seats[rank].context = Some(context.clone());
            return Ok(());
        };
        drop(state);
        let fix = "fix: give every rank the same size, and a number and a device of its own";
        Err(self.fail(Kind::Misuse, Trouble { summary, fix }).with_code(status::PARA))
    }

    pub(super) fn leave(&self, rank: usize) {
        let mut state = self.state.lock();
        state.seats.0[rank].left = true;
        let stranded = (0..self.size).find(|&other| state.seats.missing(other).contains(&rank));
        drop(state);
        if let Some(waiting) = stranded {
            self.fail(Kind::Deadlock, Trouble::departure(rank, waiting));
        }
    }

    /// Takes part in `operation` as `rank`, and returns when that has ended.
    ///
    /// # Safety
    /// `buffers` are valid until this returns, and of the lengths that [`Operation::traffic`] gives.
    pub(super) unsafe fn meet(
        &self,
        run: &Run,
        rank: usize,
        operation: Operation,
        buffers: Buffers,
    ) -> Result {
        let outcome = Outcome::default();
        let arrival = Arrival { operation, buffers, order: run.order(), outcome: outcome.clone() };
        match self.arrive(rank, arrival) {
            // SAFETY: their tasks stay in this function until they have an outcome.
            Ok(Some(everyone)) => unsafe { self.complete(run, operation, everyone) },
            Ok(None) => {}
            Err(trouble) => drop(self.fail(Kind::Deadlock, trouble)),
        }
        if let Err(stalled) = run.block_until(|| outcome.get().is_some()) {
            self.give_up(rank, operation, stalled);
        }
        // If the last rank came just now, it is using our buffers.
        run.order_after(outcome.wait().as_ref().map_err(Error::clone)?);
        Ok(())
    }

    /// Gives the arrivals of all the operation's ranks, if this is the last.
    fn arrive(&self, rank: usize, arrival: Arrival) -> Result<Option<Vec<Arrival>>, Trouble> {
        let State { seats, broken } = &mut *self.state.lock();
        let operation = arrival.operation;
        if let Some(error) = broken {
            arrival.outcome.get_or_init(|| Err(error.clone()));
            return Ok(None);
        }
        if let Some(earlier) = seats.0[rank].waiting.replace(arrival) {
            let summary = format!(
                "rank {rank} is in two operations at once, one of them {}",
                earlier.operation.describe(rank)
            );
            earlier
                .outcome
                .get_or_init(|| Err(Error::new(Unit::Collective.timeout_code(), &summary)));
            let fix = "fix: queue a communicator's operations on one stream, or order its streams with events";
            return Err(Trouble { summary, fix });
        }
        let missing = seats.missing(rank);
        if !missing.is_empty() {
            return seats.diagnose(rank, &missing).map_or(Ok(None), Err);
        }
        let everyone = seats.participants(rank, operation).into_iter();
        Ok(Some(everyone.filter_map(|rank| seats.0[rank].waiting.take()).collect()))
    }

    /// # Safety
    /// As for [`exchange`].
    unsafe fn complete(&self, run: &Run, operation: Operation, everyone: Vec<Arrival>) {
        let buffers: Vec<_> = everyone.iter().map(|arrival| arrival.buffers).collect();
        // SAFETY: the caller's duty.
        unsafe { exchange(operation, &buffers) };
        for arrival in &everyone {
            run.order_after(&arrival.order);
        }
        let order = Arc::new(run.order());
        for arrival in everyone {
            arrival.outcome.get_or_init(|| Ok(order.clone()));
        }
        self.world.wake();
    }

    fn give_up(&self, rank: usize, operation: Operation, stalled: Stalled) {
        let missing = self.state.lock().seats.missing(rank);
        if missing.is_empty() {
            return;
        }
        let call = operation.call(rank);
        let verb = if missing.len() == 1 { "arrives" } else { "arrive" };
        let summary = match stalled {
            Stalled::Deadlock => {
                format!("{} never {verb}, and rank {rank} waits in {call}", ranks(missing))
            }
            Stalled::Discarded => format!("the stream of rank {rank} was torn down in {call}"),
        };
        let fix = if operation == Operation::Join { ONE_PROCESS } else { COME_SOONER };
        self.fail(Kind::Deadlock, Trouble { summary, fix });
    }

    /// A rank of `operation` that `rank` has no link to.
    pub(super) fn unreachable_from(&self, rank: usize, operation: Operation) -> Option<usize> {
        let seats = &self.state.lock().seats;
        let device = |rank: usize| seats.0[rank].context.as_ref().map(|context| &context.device);
        let own = device(rank)?;
        let mut others =
            seats.participants(rank, operation).into_iter().filter(|&other| other != rank);
        others.find(|&other| device(other).is_some_and(|other| !own.is_linked_to(other)))
    }

    /// Breaks the group over a mistake of the program, which is reported if it is the first.
    pub(super) fn fail(&self, kind: Kind, Trouble { summary, fix }: Trouble) -> Error {
        self.stop(Error::new(Unit::Collective.timeout_code(), &summary), |seats| {
            self.world.report(kind, format!("HCCL: {summary}\n{}\n{fix}", seats.describe()));
        })
    }

    /// Breaks the group because a rank has failed.
    pub(super) fn abort(&self, error: &Error) -> Error {
        self.stop(
            Error::new(
                Unit::Collective.timeout_code(),
                format!("another rank has failed: {error}"),
            ),
            |_| (),
        )
    }

    /// Fails every operation from now on, with the first such `error`.
    fn stop(&self, error: Error, on_first: impl FnOnce(&Seats)) -> Error {
        let mut state = self.state.lock();
        if state.broken.is_none() {
            on_first(&state.seats);
        }
        let error = state.broken.get_or_insert(error).clone();
        for arrival in state.seats.0.iter_mut().filter_map(|seat| seat.waiting.take()) {
            arrival.outcome.get_or_init(|| Err(error.clone()));
        }
        drop(state);
        self.world.wake();
        error
    }
}
