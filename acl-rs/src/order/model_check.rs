//! Checks the lock-free parts in every interleaving: `cargo xtask loom`.

use loom::sync::{Arc, Mutex};
use loom::thread;

use super::stamp::StampSet;
use super::{Lane, LaneId, Mode, Stamp, Usage};

fn stamp(lane: u16, epoch: usize) -> Stamp {
    (0..epoch).fold(Stamp::origin(LaneId(lane)), |stamp, _| stamp.next())
}

/// An empty set with two levels of nodes. Loom does not see `OnceBox`, so they are made beforehand.
fn grown() -> Arc<StampSet> {
    let set = StampSet::default();
    [0, 1, 5]
        .into_iter()
        .for_each(|lane| set.raise(stamp(lane, 1)));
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
fn racing_stamps_leave_the_latest_of_each_lane() {
    // Lanes 1 and 5 share their path.
    for stamps in [[(1, 1), (1, 2), (5, 1)], [(0, 1), (1, 1), (5, 1)]] {
        loom::model(move || {
            let set = grown();
            let stamps = stamps.map(|(lane, epoch)| stamp(lane, epoch));
            let threads = stamps.map(|stamp| {
                let set = set.clone();
                thread::spawn(move || set.raise(stamp))
            });
            threads
                .into_iter()
                .for_each(|thread| thread.join().unwrap());
            let mut latest = stamps.to_vec();
            latest.retain(|stamp| !stamps.contains(&stamp.next()));
            assert_eq!(contents(&set), latest);
            assert!(
                stamps
                    .iter()
                    .all(|stamp| set.covers(*stamp) && !set.covers(stamp.next().next()))
            );
        });
    }
}

#[test]
fn an_earlier_write_stays_visible_while_another_half_is_written() {
    loom::model(|| {
        let usage = Arc::new(Usage::default());
        usage.stamp(Mode::Write, stamp(0, 1));
        usage.stamp(Mode::Write, stamp(3, 1));
        let writer = thread::spawn({
            let usage = usage.clone();
            move || usage.stamp(Mode::Write, stamp(1, 1))
        });
        for earlier in [stamp(0, 1), stamp(3, 1)] {
            assert!(!usage.all(Mode::Read, |stamp| stamp != earlier));
        }
        writer.join().unwrap();
    });
}

/// The driver's own lock is all that orders a submission with another thread's record.
#[test]
fn an_event_covers_the_work_whose_epoch_it_closes() {
    loom::model(|| {
        let (lane, queue) = (
            Arc::new(Lane::new(LaneId(0))),
            Arc::new(Mutex::new(Vec::new())),
        );
        let recorder = thread::spawn({
            let (lane, queue) = (lane.clone(), queue.clone());
            move || {
                let (closed, _) = lane.close();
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
