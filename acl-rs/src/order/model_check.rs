//! Checks the lock-free parts in every interleaving: `cargo xtask loom`.

use loom::sync::{Arc, Mutex};
use loom::thread;

use super::stamp::StampSet;
use super::{Lane, LaneId, Stamp};
use crate::sync::Deadline;

fn stamp(lane: u16, epoch: usize) -> Stamp {
    (0..epoch).fold(Stamp::origin(LaneId(lane)), |stamp, _| stamp.next())
}

/// An empty set with two levels of nodes. Loom does not see `OnceBox`, so they are made beforehand.
fn grown() -> Arc<StampSet> {
    let set = StampSet::default();
    [0, 1, 5].into_iter().for_each(|lane| set.raise(stamp(lane, 1)));
    set.reset(None);
    Arc::new(set)
}

fn contents(set: &StampSet) -> Vec<Stamp> {
    let mut stamps = Vec::new();
    set.all(&mut |stamp| {
        stamps.push(stamp);
        true
    });
    stamps.sort();
    stamps
}

#[test]
fn lanes_that_race_for_a_node_each_get_one() {
    // For the root, and below it: lanes 1 and 5 share their path.
    for first in [None, Some(stamp(0, 1))] {
        loom::model(move || {
            let set = grown();
            set.reset(first);
            let other = thread::spawn({
                let set = set.clone();
                move || set.raise(stamp(1, 1))
            });
            set.raise(stamp(5, 1));
            other.join().unwrap();
            set.raise(stamp(5, 2));
            let expected = Vec::from_iter(first.into_iter().chain([stamp(1, 1), stamp(5, 2)]));
            assert_eq!(contents(&set), expected);
            assert!(set.covers(stamp(5, 1)) && !set.covers(stamp(1, 2)));
        });
    }
}

#[test]
fn an_earlier_write_stays_visible_while_another_half_is_written() {
    loom::model(|| {
        let set = grown();
        let earlier = [stamp(0, 1), stamp(1, 1)];
        earlier.into_iter().for_each(|stamp| set.raise(stamp));
        let writer = thread::spawn({
            let set = set.clone();
            move || [1, 2].into_iter().for_each(|epoch| set.raise(stamp(5, epoch)))
        });
        assert_eq!(contents(&set)[..2], earlier);
        writer.join().unwrap();
    });
}

/// The driver's own lock is all that orders a submission with another thread's record.
#[test]
fn an_event_covers_the_work_whose_epoch_it_closes() {
    loom::model(|| {
        let (lane, queue) = (Arc::new(Lane::new(LaneId(0))), Arc::new(Mutex::new(Vec::new())));
        let recorder = thread::spawn({
            let (lane, queue) = (lane.clone(), queue.clone());
            move || {
                let (closed, _) = lane.close(Deadline::NEVER).unwrap();
                queue.lock().unwrap().push("record");
                closed
            }
        });
        queue.lock().unwrap().push("work");
        let work = lane.now();
        if work <= recorder.join().unwrap() {
            assert_eq!(*queue.lock().unwrap(), ["work", "record"]);
        }
    });
}
