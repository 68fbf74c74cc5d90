//! The last write and the reads since, for each byte range of an allocation.
//!
//! Operations run in an order that respects happens-before. So to find every race it is enough to
//! ask, as each one runs, whether the earlier ones that it conflicts with are ordered before it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Operation, Users};
use crate::prelude::*;

/// How many more spans than there are may be visited between two prunings.
const PRUNING_SLACK: usize = 256;

#[derive(Clone, Default)]
struct Span {
    end: usize,
    /// The last write, and when it ran.
    write: Option<(Arc<Operation>, Tick)>,
    reads: Users,
}

impl Span {
    fn writer(&self) -> Option<&Arc<Operation>> {
        self.write.as_ref().map(|(writer, _)| writer)
    }

    /// An operation here that is not `ordered` before a new access, and whether it wrote.
    fn rival(
        &self,
        writes: bool,
        ordered: &impl Fn(&Operation) -> bool,
    ) -> Option<(&Arc<Operation>, bool)> {
        let writer = self.writer().filter(|writer| !ordered(writer)).map(|writer| (writer, true));
        let reader =
            || self.reads.iter().find(|reader| !ordered(reader)).map(|reader| (reader, false));
        writer.or_else(|| writes.then(reader)?)
    }

    fn note(&mut self, operation: &Arc<Operation>, writes: bool, now: Tick) {
        if writes {
            self.write = Some((operation.clone(), now));
            self.reads.clear();
        } else {
            self.reads.add(operation);
        }
    }
}

/// An access that nothing orders against the one being made.
pub(crate) struct Conflict {
    pub(crate) other: Arc<Operation>,
    pub(crate) other_writes: bool,
    pub(crate) range: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Shadow {
    /// Most buffers are always used whole, and need no map.
    only: Option<(usize, Span)>,
    spans: BTreeMap<usize, Span>,
    visited: usize,
    last_pruned_write: Option<Tick>,
}

impl Shadow {
    /// Records an access, and returns its first conflict.
    pub(crate) fn access(
        &mut self,
        range: Range<usize>,
        operation: &Arc<Operation>,
        writes: bool,
        now: Tick,
        ordered: impl Fn(&Operation) -> bool,
    ) -> Option<Conflict> {
        let mut conflict = None;
        let mut visit = |start: usize, span: &mut Span| {
            if conflict.is_none()
                && let Some((other, other_writes)) = span.rival(writes, &ordered)
            {
                conflict =
                    Some(Conflict { other: other.clone(), other_writes, range: start..span.end });
            }
            span.note(operation, writes, now);
        };
        if self.spans.is_empty() {
            let fresh = || Span { end: range.end, ..Span::default() };
            let (start, span) = self.only.get_or_insert_with(|| (range.start, fresh()));
            if (*start..span.end) == range {
                visit(range.start, span);
                return conflict;
            }
            self.spans.extend(self.only.take());
        }
        if let Some(span) = self.spans.get_mut(&range.start).filter(|span| span.end == range.end) {
            visit(range.start, span);
            return conflict;
        }
        self.split(range.start);
        self.split(range.end);
        let mut start = range.start;
        while start < range.end {
            self.visited += 1;
            let next =
                self.spans.range(start..range.end).next().map_or(range.end, |(&next, _)| next);
            let span =
                self.spans.entry(start).or_insert_with(|| Span { end: next, ..Span::default() });
            visit(start, span);
            let end = span.end;
            if writes && start > range.start {
                self.spans.remove(&start);
            }
            start = end;
        }
        if writes && let Some(span) = self.spans.get_mut(&range.start) {
            span.end = range.end;
        }
        conflict
    }

    fn split(&mut self, at: usize) {
        if let Some((_, span)) =
            self.spans.range_mut(..at).next_back().filter(|(_, span)| span.end > at)
        {
            let tail = span.clone();
            span.end = at;
            self.spans.insert(at, tail);
        }
    }

    /// Whether any byte of `range` may have been written by an operation that ran after `tick`.
    pub(crate) fn written_since(&self, range: Range<usize>, tick: Tick) -> bool {
        self.last_pruned_write > Some(tick) || self.writes(range).any(|(_, ran)| *ran > tick)
    }

    /// The last writes of the bytes of `range`, and when each began.
    pub(crate) fn writes(
        &self,
        range: Range<usize>,
    ) -> impl Iterator<Item = &(Arc<Operation>, Tick)> {
        let only = self
            .only
            .iter()
            .map(|(start, span)| (start, span))
            .filter(move |(start, _)| **start < range.end);
        let spans = self.spans.range(..range.end).rev().chain(only);
        let spans = spans.take_while(move |(_, span)| span.end > range.start);
        spans.filter_map(|(_, span)| span.write.as_ref())
    }

    /// Whether enough work has been done on the spans to pay for [`Shadow::prune`].
    pub(crate) fn wants_pruning(&self) -> bool {
        self.visited > PRUNING_SLACK + self.spans.len() / 2
    }

    /// Forgets the operations that are `settled`: ordered before all that has yet to run.
    pub(crate) fn prune(&mut self, settled: impl Fn(&Operation) -> bool) {
        let mut kept: Vec<(usize, Span)> = Vec::new();
        for (start, mut span) in std::mem::take(&mut self.spans) {
            let pruned = span.write.take_if(|(writer, _)| settled(writer));
            self.last_pruned_write = self.last_pruned_write.max(pruned.map(|(_, ran)| ran));
            span.reads.retain(|reader| !settled(reader));
            let continues = |last: &Span| {
                last.end == start
                    && last.writer().map(Arc::as_ptr) == span.writer().map(Arc::as_ptr)
                    && last.reads.same_as(&span.reads)
            };
            match kept.last_mut() {
                _ if span.write.is_none() && span.reads.iter().next().is_none() => {}
                Some((_, last)) if continues(last) => last.end = span.end,
                _ => kept.push((start, span)),
            }
        }
        *self = Self {
            spans: kept.into_iter().collect(),
            last_pruned_write: self.last_pruned_write,
            ..Self::default()
        };
    }
}
