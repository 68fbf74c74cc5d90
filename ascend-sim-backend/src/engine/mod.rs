//! The engine behind every API family: devices, contexts, streams and the running of their tasks.
//!
//! Submitting only queues. A task runs when something needs it: a host thread that waits runs what
//! it waits for itself ([`wait`]), and worker threads run what is demanded with nobody waiting
//! ([`workers`]). One lock per [`World`] guards the queues, and no task runs while it is held.

mod callback;
mod capture;
mod context;
mod deadlock;
mod device;
mod event;
mod event_ids;
mod extensions;
mod failure;
mod graph;
mod interrupt;
mod lane;
mod latch;
mod order;
mod run;
mod snapshot;
mod state;
mod step;
mod stream;
mod submit;
mod task;
mod unobserved;
mod wait;
mod workers;
mod world;

pub(crate) use callback::process_report;
pub(crate) use capture::Capture;
pub(crate) use context::Context;
pub(crate) use device::Device;
pub(crate) use event::{Event, EventKind};
pub(crate) use failure::{ExceptionInfo, FAILURE_CALLBACKS};
pub(crate) use graph::{Graph, MODELS, Model};
pub(crate) use interrupt::STREAM_STATE_CALLBACKS;
pub(crate) use latch::Latch;
pub(crate) use order::{Order, Position, Tick};
pub(crate) use run::{Run, Stalled};
pub(crate) use snapshot::StreamSnapshot;
pub(crate) use state::State;
pub(crate) use stream::{Recorded, Recorder, Stream};
pub(crate) use submit::Ticket;
pub(crate) use task::{Name, Task, Unit, Use};
pub(crate) use world::{World, WorldOptions};
