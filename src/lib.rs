//! The package that holds `examples/` and `tests/`. It also runs the manual's Rust examples.

macro_rules! manual {
    ($($name:ident: $page:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../", $page))]
        mod $name {}
    )*};
}

manual! {
    readme: "README.md",
    devices: "docs/devices.md",
    guide: "docs/guide.md",
    kernels: "docs/kernels.md",
    multi_device: "docs/multi-device.md",
    om_models: "docs/om-models.md",
    simulator: "docs/simulator.md",
    tensors: "docs/tensors.md",
}
