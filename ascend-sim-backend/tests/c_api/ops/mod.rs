//! The aclnn operators.

mod bench;
mod large;
mod lifetimes;
mod memory;
mod refusals;
mod values;
mod views;
