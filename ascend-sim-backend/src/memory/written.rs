//! Which bytes of a block have been written.

use std::collections::BTreeMap;
use std::ops::Range;

/// A set of offsets.
#[derive(Default)]
pub(super) enum Written {
    #[default]
    Nothing,
    /// The usual case, which needs no heap.
    One(Range<usize>),
    /// Ends by start. No two ranges touch.
    Many(BTreeMap<usize, usize>),
}

impl Written {
    pub(super) fn insert(&mut self, mut range: Range<usize>) {
        match self {
            Self::Nothing => *self = Self::One(range),
            Self::One(one) if range.start <= one.end && one.start <= range.end => {
                *one = one.start.min(range.start)..one.end.max(range.end);
            }
            _ => {
                let ranges = self.spread();
                while let Some((&start, &end)) =
                    ranges.range(..=range.end).next_back().filter(|(_, end)| **end >= range.start)
                {
                    ranges.remove(&start);
                    range = start.min(range.start)..end.max(range.end);
                }
                if ranges.is_empty() {
                    *self = Self::One(range);
                } else {
                    ranges.insert(range.start, range.end);
                }
            }
        }
    }

    pub(super) fn remove(&mut self, range: Range<usize>) {
        let ranges = self.spread();
        while let Some((&start, &end)) =
            ranges.range(..range.end).next_back().filter(|(_, end)| **end > range.start)
        {
            ranges.remove(&start);
            ranges.extend(
                [(start, range.start), (range.end, end)]
                    .into_iter()
                    .filter(|(start, end)| start < end),
            );
        }
    }

    /// Appends the parts of `range` that are not in the set to `gaps`, in order.
    pub(super) fn gaps(&self, range: Range<usize>, gaps: &mut Vec<Range<usize>>) {
        let mut next = range.start;
        let mut skip = |start: usize, end: usize| {
            if next < start.min(range.end) {
                gaps.push(next..start.min(range.end));
            }
            next = next.max(end);
        };
        match self {
            Self::Nothing => {}
            Self::One(one) => skip(one.start, one.end),
            Self::Many(ranges) => {
                let before = ranges.range(..range.start).next_back();
                before
                    .into_iter()
                    .chain(ranges.range(range.clone()))
                    .for_each(|(&start, &end)| skip(start, end));
            }
        }
        skip(range.end, range.end);
    }

    fn spread(&mut self) -> &mut BTreeMap<usize, usize> {
        match self {
            Self::Many(ranges) => return ranges,
            Self::Nothing => *self = Self::Many(BTreeMap::new()),
            Self::One(one) => *self = Self::Many([(one.start, one.end)].into()),
        }
        self.spread()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_flag_per_byte() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (mut set, mut flags) = (Written::default(), [false; 40]);
            for _ in 0..12 {
                let mut range = || {
                    let start = random.usize(..40);
                    start..random.usize(start + 1..=40)
                };
                let (changed, asked) = (range(), range());
                let written = random.u8(..3) > 0;
                flags[changed.clone()].fill(written);
                if written {
                    set.insert(changed)
                } else {
                    set.remove(changed)
                }
                let mut gaps = Vec::new();
                set.gaps(asked.clone(), &mut gaps);
                assert!(gaps.into_iter().flatten().eq(asked.filter(|&offset| !flags[offset])));
            }
        }
    }
}
