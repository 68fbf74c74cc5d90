//! What a device can say about its state.

use std::ffi::CString;
use std::fmt::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rtGetDevMsgType_t as Message;

use super::group::SelectedGroup;
use crate::prelude::*;

/// Polling changes only latency, so it shows nowhere but in a snapshot.
static POLLING: AtomicBool = AtomicBool::new(false);

pub(crate) fn rtSetPollingMode() -> Result {
    POLLING.store(true, Relaxed);
    Ok(())
}

fn snapshot(device: &Device, streams: &[StreamSnapshot]) -> String {
    let group = *device.extension::<SelectedGroup>().0.lock();
    let group = group.map_or("all cores".into(), |group| format!("group {group}"));
    let reports = if POLLING.load(Relaxed) { "polled" } else { "interrupt-driven" };
    let mut text = format!("device {} ({group}, {reports})\n", device.ordinal);
    for StreamSnapshot { stream, pending, .. } in
        streams.iter().filter(|snapshot| snapshot.pending > 0)
    {
        let _ = writeln!(
            text,
            "device {} stream {}: {pending} steps pending",
            device.ordinal, stream.id
        );
    }
    text
}

/// Only the 310P keeps a log, here of the faults that no synchronize has returned yet.
fn errors(streams: &[StreamSnapshot]) -> String {
    let faults =
        streams.iter().filter_map(|snapshot| snapshot.fault.as_ref()).filter(|_| chip().is_310p());
    faults.map(|fault| format!("{}: {fault}\n", fault.code)).collect()
}

pub(crate) unsafe fn rtGetDevMsg(kind: rtGetDevMsgType_t, callback: rtGetMsgCallback) -> Result {
    let Some(callback) = callback else { bail!(ACL_ERROR_RT_PARAM_INVALID, "callback is null") };
    let texts = match kind {
        Message::RT_GET_DEV_ERROR_MSG => {
            let device = &Context::current()?.device;
            device.check_health()?;
            vec![errors(&device.world.snapshot().remove(&device.ordinal).unwrap_or_default())]
        }
        Message::RT_GET_DEV_RUNNING_STREAM_SNAPSHOT_MSG => {
            let devices = World::current().snapshot().into_values();
            devices.map(|streams| snapshot(streams[0].stream.device(), &streams)).collect()
        }
        _ => bail!(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "there are no messages of type {}", kind.0),
    };
    for text in texts {
        let text = CString::new(text.replace('\0', "\\0")).unwrap_or_default();
        // SAFETY: the C caller vouches for the callback, and the text lives until it returns.
        user_code(|| unsafe { callback(text.as_ptr(), text.count_bytes() as u32) });
    }
    Ok(())
}
