//! Linker options of the shared library.

fn main() {
    // Whichever of its names a program links, it then needs just this one.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libascendcl.so");
    // The simulator's threads and exit hook would crash if `dlclose` unmapped their code.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
