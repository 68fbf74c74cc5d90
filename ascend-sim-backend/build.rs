//! Compiles the one function that has to be C.

fn main() {
    println!("cargo::rerun-if-changed=src/app_log.c");
    cc::Build::new().file("src/app_log.c").compile("ascend_sim_app_log");
}
