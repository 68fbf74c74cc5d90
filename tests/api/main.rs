//! Tests of the safe API, as a user would write them.

mod callbacks;
mod collectives;
mod copies;
mod faults;
mod graphs;
mod guest;
mod kernels;
mod models;
mod ordering;
mod pipeline;
mod pool;
mod process;
mod programs;
mod rejected;
mod support;
mod sweep;
