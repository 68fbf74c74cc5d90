//! CANN on the CPU.
