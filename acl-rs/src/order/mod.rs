//! Program order across streams.
//!
//! A stream's time is cut into *epochs*: recording an event, or synchronizing, closes one. A
//! [`Stamp`] names an epoch of a stream. Each resource keeps, in its [`Usage`], the last stamp at
//! which every stream read it and wrote it, and each stream keeps the stamps that it has waited for.
//!
//! So work on one stream costs a few compares, and no store while the epoch lasts. A hand-over
//! costs one record and one wait. See `docs/architecture.md` for why this needs no lock.

mod events;
mod failures;
mod lane;
mod stamp;
mod usage;
mod wait_limit;
mod waiting;

pub(crate) use events::EventStore;
pub(crate) use failures::FailureWatch;
pub(crate) use lane::{Hold, Lane, Marker, RawStream};
pub(crate) use stamp::{LaneId, Stamp};
pub(crate) use usage::{Mode, Usage};

#[cfg(all(test, acl_loom))]
mod model_check;
