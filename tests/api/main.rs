//! Tests of the safe API, as a user would write them.

mod callbacks;
mod collectives;
mod control_flow;
mod copies;
mod descriptions;
mod diagnostics;
mod faults;
mod graphs;
mod guest;
mod hardware;
mod hostile;
mod kernels;
mod models;
mod modules;
mod ordering;
mod pipeline;
mod platform;
mod pool;
mod process;
mod programs;
mod rejected;
mod soak;
mod support;
mod sweep;
mod tensors;
