//! Who waits for whom in a group, and why some waits can never end.

use std::sync::OnceLock;

use super::exchange::Buffers;
use super::operation::Operation;
use crate::prelude::*;

/// Lines of a finding that list ranks, beyond which the rest are left out.
const MAX_LINES: usize = 12;

const SAME_CALLS: &str = "fix: make the same calls in the same order on every rank, with equal counts, types, \
                          reductions and roots";
const RECEIVE_FIRST: &str = "fix: a send does not end before its receive, so let one side receive first, \
                             such as the odd ranks";

/// How an operation ended: with what it is ordered after, or with a fault.
pub(super) type Outcome = Arc<OnceLock<Result<Arc<Order>>>>;

/// A rank's task, stopped in an operation.
pub(super) struct Arrival {
    pub(super) operation: Operation,
    pub(super) buffers: Buffers,
    pub(super) order: Order,
    pub(super) outcome: Outcome,
}

#[derive(Default)]
pub(super) struct Seat {
    /// `None` until the rank has joined.
    pub(super) context: Option<Arc<Context>>,
    /// The rank has destroyed its communicator.
    pub(super) left: bool,
    pub(super) waiting: Option<Arrival>,
}

/// Why a group cannot go on.
pub(super) struct Trouble {
    pub(super) summary: String,
    pub(super) fix: &'static str,
}

pub(super) struct Seats(pub(super) Vec<Seat>);

impl Seats {
    fn operation(&self, rank: usize) -> Option<Operation> {
        Some(self.0[rank].waiting.as_ref()?.operation)
    }

    /// The ranks of the operation that `rank` is in, itself included, in order.
    pub(super) fn participants(&self, rank: usize, operation: Operation) -> Vec<usize> {
        match operation.peer(rank) {
            Some(peer) => vec![rank.min(peer), rank.max(peer)],
            None => (0..self.0.len()).collect(),
        }
    }

    /// The ranks that `rank` still waits for.
    pub(super) fn missing(&self, rank: usize) -> Vec<usize> {
        let Some(operation) = self.operation(rank) else {
            return Vec::new();
        };
        let mut ranks = self.participants(rank, operation);
        ranks.retain(|&other| self.operation(other) != Some(operation));
        ranks
    }

    /// Whether the operation that `rank` has just entered is sure never to end.
    pub(super) fn diagnose(&self, rank: usize, missing: &[usize]) -> Option<Trouble> {
        let operation = self.operation(rank)?;
        missing.iter().find_map(|&other| {
            if self.0[other].left {
                return Some(Trouble::departure(other, rank));
            }
            let theirs = self.operation(other)?;
            let both = || ranks([rank.min(other), rank.max(other)]);
            let (summary, fix) = match (operation.peer(rank), theirs.peer(other)) {
                (None, None) => (format!("{} are in different collectives", both()), SAME_CALLS),
                (Some(_), Some(peer)) if peer == rank => {
                    match (operation.call(rank), theirs.call(other)) {
                        ("HcclSend", "HcclSend") => {
                            (format!("{} both send first", both()), RECEIVE_FIRST)
                        }
                        ("HcclRecv", "HcclRecv") => {
                            (format!("{} both receive first", both()), SAME_CALLS)
                        }
                        _ => (format!("the send and the receive of {} differ", both()), SAME_CALLS),
                    }
                }
                _ => {
                    let circle = self.circle(rank, other)?;
                    let fix = match circle.iter().all(|&rank| self.is_sending(rank)) {
                        true => RECEIVE_FIRST,
                        false => SAME_CALLS,
                    };
                    (format!("{} wait for each other", ranks(circle)), fix)
                }
            };
            Some(Trouble { summary, fix })
        })
    }

    fn is_sending(&self, rank: usize) -> bool {
        matches!(self.operation(rank), Some(Operation::Transfer { from, .. }) if from == rank)
    }

    /// The ranks through which `next`, which `rank` waits for, waits for `rank` in turn.
    fn circle(&self, rank: usize, mut next: usize) -> Option<Vec<usize>> {
        let mut circle = vec![rank];
        while !circle.contains(&next) {
            circle.push(next);
            // A collective needs every rank, and the one before is not in it.
            next = self.operation(next)?.peer(next).unwrap_or(rank);
        }
        circle.sort_unstable();
        Some(circle)
    }

    /// What every rank is doing, with like ranks on one line.
    pub(super) fn describe(&self) -> String {
        let mut states: Vec<(String, Vec<usize>)> = Vec::new();
        for (rank, seat) in self.0.iter().enumerate() {
            let state = match &seat.waiting {
                Some(arrival) => format!("in {}", arrival.operation.describe(rank)),
                None if seat.left => "communicator destroyed".to_owned(),
                None => match seat.context.as_ref().map(|context| context.check_health()) {
                    None => "not joined".to_owned(),
                    Some(Err(fault)) => format!("faulted: {fault}"),
                    Some(Ok(())) => "in no operation of this group".to_owned(),
                },
            };
            match states.iter_mut().find(|(known, _)| *known == state) {
                Some((_, alike)) => alike.push(rank),
                None => states.push((state, vec![rank])),
            }
        }
        let omitted = (states.len() > MAX_LINES).then(|| "and more".to_owned());
        let lines = states.into_iter().take(MAX_LINES);
        let lines = lines.map(|(state, alike)| format!("{}: {state}", ranks(alike)));
        lines.chain(omitted).collect::<Vec<_>>().join("\n")
    }
}

impl Trouble {
    pub(super) fn departure(gone: usize, waiting: usize) -> Self {
        Self {
            summary: format!(
                "rank {gone} never arrives: it has destroyed its communicator, and rank {waiting} waits for it"
            ),
            fix: "fix: look for an error or an early return on that rank",
        }
    }
}

/// Names ranks, which are in order: "rank 3", "ranks 0 and 1", "ranks 0-5, 7 and 9".
pub(super) fn ranks(numbers: impl IntoIterator<Item = usize>) -> String {
    let numbers: Vec<_> = numbers.into_iter().collect();
    let name = |run: &[usize]| match run {
        [first, _, .., last] if run.len() > 3 => vec![format!("{first}-{last}")],
        _ => run.iter().map(usize::to_string).collect(),
    };
    let names: Vec<_> = numbers.chunk_by(|a, b| a + 1 == *b).flat_map(name).collect();
    let noun = if numbers.len() == 1 { "rank" } else { "ranks" };
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{noun} {} and {last}", others.join(", ")),
        _ => format!("{noun} {}", names.concat()),
    }
}
