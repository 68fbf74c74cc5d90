//! The package that holds `examples/` and `tests/`.
