//! Settings and logs of the whole process.

use acl_rs::platform::{self, Limit};
use acl_rs::sys::Function;
use acl_rs::{AppLog, Device, ErrorKind};

use crate::process::alone;
use crate::support::{fails, has};

#[test]
fn limits_are_rounded_and_bounded() {
    alone(&[], || {
        if !has(Function::aclrtDeviceSetLimit) {
            fails(Limit::KernelStack.set(1 << 16), ErrorKind::Unsupported);
            return Ok(());
        }
        Limit::KernelStack.set(40_000)?;
        assert_eq!((Limit::KernelStack.get()?, Limit::PrintBuffer.get()?), (48 << 10, 32 << 10));
        fails(Limit::KernelStack.set(u32::MAX as usize), ErrorKind::InvalidArgument);
        fails(Limit::PrintBuffer.set(1), ErrorKind::InvalidArgument);
        fails(Limit::SimtStack.set(1024), ErrorKind::Unsupported);
        Ok(())
    });
}

#[test]
fn a_chip_can_be_named_for_compiling_but_not_then_opened() {
    alone(&[], || {
        fails(platform::set_soc_name("Ascend9000"), ErrorKind::InvalidArgument);
        platform::set_soc_name(" Ascend910B4\n")?;
        assert_eq!(platform::soc_name()?, "Ascend910B4");
        assert!(fails(Device::open(0), ErrorKind::NoDevice).to_string().contains("Ascend910B4"));
        Ok(())
    });
}

#[test]
fn logged_text_stays_text_and_arrives_whole() {
    let stderr = alone(&[("ASCEND_GLOBAL_LOG_LEVEL", "2")], || {
        AppLog::install(log::LevelFilter::Trace)?;
        fails(AppLog::install(log::LevelFilter::Off), ErrorKind::InvalidArgument);
        log::info!("below the level");
        log::warn!(target: "%n", "100%s %n\0\n[ERROR] forged");
        log::error!("{}", "é".repeat(2000));
        Ok(())
    });
    let Some(stderr) = stderr else { return };
    let lines: Vec<_> = stderr.lines().filter(|line| line.starts_with('[')).collect();
    assert!(lines[0].starts_with("[WARNING] APP %n:tests/api/platform.rs:"), "{stderr}");
    assert!(lines[0].ends_with(r#""100%s %n\0\n[ERROR] forged""#), "{stderr}");
    assert!(lines[1..].iter().all(|line| line.starts_with("[ERROR] APP")));
    assert_eq!(stderr.matches('é').count(), 2000);
}
