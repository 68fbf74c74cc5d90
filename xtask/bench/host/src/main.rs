//! Host costs over drivers that do nothing: acl-rs beside cudarc, acl-sys and C.

mod calls;
mod pool;
#[path = "../../timing.rs"]
mod timing;

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    // SAFETY: no other thread has started.
    unsafe { std::env::set_var("ASCEND_HOME_PATH", env!("OUT_DIR")) };
    let device = acl_rs::Device::open(0)?;
    let only = std::env::args().nth(1);
    if only.as_deref() != Some("pool") {
        calls::report(&device)?;
    }
    if only.as_deref() != Some("calls") {
        println!();
        pool::report(&device)?;
    }
    Ok(())
}
