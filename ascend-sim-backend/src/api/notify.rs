//! Signals between streams: notifies, and words of device memory.

use std::time::Duration;

use crate::prelude::*;

const WORD: usize = size_of::<u64>();

static NOTIFIES: Handles<Notify> = Handles::new("notify");

struct Notify {
    latch: Latch,
    device: Arc<Device>,
    /// The device's count of closings when it was made.
    closings: usize,
    _slot: Arc<Slots>,
}

/// Each of a device's notifies holds a reference to it.
#[derive(Default)]
struct Slots;

fn notify(handle: aclrtNotify) -> Result<Arc<Notify>> {
    non_null(handle, "notify")?;
    let notify = NOTIFIES.get(handle)?;
    let Device { ordinal, world, .. } = &*notify.device;
    if notify.device.closings() != notify.closings && !world.has_ended() {
        let advice = "fix: destroy it before the device is reset";
        world.report_call(
            Kind::DestroyOrder,
            format_args!("the notify has outlived device {ordinal}\n{advice}"),
        );
    }
    Ok(notify)
}

pub(crate) unsafe fn aclrtCreateNotify(handle: *mut aclrtNotify, flags: u64) -> Result {
    // SAFETY: the pointer is null or writable.
    let handle = unsafe { Out::acl(handle, "notify") }?;
    ensure!(
        flags <= ACL_NOTIFY_DEVICE_USE_ONLY.into(),
        ACL_ERROR_RT_PARAM_INVALID,
        "there is no notify flag {flags}"
    );
    let device = Context::current()?.device.clone();
    let (slot, limit) = (device.extension::<Slots>(), if chip().is_310p() { 1024 } else { 8192 });
    // The device holds one more.
    ensure!(
        Arc::strong_count(&slot) <= limit + 1,
        ACL_ERROR_RT_NO_NOTIFY_RESOURCE,
        "all {limit} notifies of device {} are in use",
        device.ordinal
    );
    handle.set(NOTIFIES.insert(Arc::new(Notify {
        latch: Latch::new(),
        closings: device.closings(),
        device,
        _slot: slot,
    })));
    Ok(())
}

pub(crate) fn aclrtDestroyNotify(handle: aclrtNotify) -> Result {
    notify(handle)?;
    Context::current()?;
    NOTIFIES.remove(handle).map(drop)
}

pub(crate) fn aclrtRecordNotify(handle: aclrtNotify, stream: aclrtStream) -> Result {
    let latch = notify(handle)?.latch.clone();
    Stream::for_submit(stream)?.now_or_at_replay(move |stream| stream.set_latch(&latch))
}

pub(crate) fn aclrtWaitAndResetNotify(
    handle: aclrtNotify,
    stream: aclrtStream,
    seconds: u32,
) -> Result {
    let (notify, stream) = (notify(handle)?, Stream::for_submit(stream)?);
    ensure!(
        Arc::ptr_eq(&notify.device, stream.device()),
        ACL_ERROR_RT_PARAM_INVALID,
        "{stream} cannot wait for a notify of device {}",
        notify.device.ordinal
    );
    let limit = (1..u32::MAX).contains(&seconds).then(|| Duration::from_secs(seconds.into()));
    let latch = notify.latch.clone();
    stream.now_or_at_replay(move |stream| stream.take_latch(&latch, limit))
}

/// The address of a word that streams can write and wait for.
fn word(address: *mut c_void) -> Result<u64> {
    non_null(address, "devAddr")?;
    ensure!(
        !chip().is_310p(),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "the {} cannot wait for values",
        chip().name
    );
    let on_device = matches!(memory::locate(address as u64), Location::Device(_));
    ensure!(on_device, ACL_ERROR_RT_PARAM_INVALID, "{address:p} is not in device memory");
    Ok(address as u64)
}

pub(crate) fn aclrtValueWrite(
    address: *mut c_void,
    value: u64,
    flags: u32,
    stream: aclrtStream,
) -> Result {
    let address = word(address)?;
    ensure!(flags == 0, ACL_ERROR_RT_PARAM_INVALID, "flag must be 0");
    let task = Task::new("aclrtValueWrite", Unit::Control, move |run: &Run| {
        // SAFETY: the task holds the region.
        unsafe { run.write(address, WORD)?.cast::<u64>().write_unaligned(value) };
        run.world().wake();
        Ok(())
    });
    Stream::for_submit(stream)?.submit(task.writes(address, WORD).eager()).map(drop)
}

pub(crate) fn aclrtValueWait(
    address: *mut c_void,
    value: u64,
    comparison: u32,
    stream: aclrtStream,
) -> Result {
    let address = word(address)?;
    let holds: fn(u64, u64) -> bool = match comparison {
        ACL_STREAM_WAIT_VALUE_GEQ => |word, value| word.wrapping_sub(value).cast_signed() >= 0,
        ACL_STREAM_WAIT_VALUE_EQ => |word, value| word == value,
        ACL_STREAM_WAIT_VALUE_AND => |word, value| word & value != 0,
        ACL_STREAM_WAIT_VALUE_NOR => |word, value| !(word | value) != 0,
        _ => bail!(ACL_ERROR_RT_PARAM_INVALID, "there is no comparison {comparison}"),
    };
    let task = Task::new("aclrtValueWait", Unit::Control, move |run: &Run| {
        run.extent(address)?;
        let is_over =
            |state: &State| state.ledger.peek(address).is_some_and(|word| holds(word, value));
        match run.wait_for_anyone(is_over) {
            Err(Stalled::Deadlock) => {
                let message = format!(
                    "{} waits for ever for the word at {address:#x} to match {value}",
                    run.stream()
                );
                run.world().report(
                    Kind::Deadlock,
                    format!("{message}\nfix: queue the write, on another stream"),
                );
                bail!(Unit::Control.timeout_code(), "{message}")
            }
            Ok(()) | Err(Stalled::Discarded) => Ok(()),
        }
    });
    Stream::for_submit(stream)?.submit(task.mentions(address).may_block()).map(drop)
}
