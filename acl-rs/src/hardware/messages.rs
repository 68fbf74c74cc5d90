//! Text that a device's firmware keeps, for bug reports.

use std::cell::Cell;
use std::ffi::c_char;

use acl_sys::rtGetDevMsgType_t as Message;

use crate::Device;
use crate::error::{Result, call};

thread_local! {
    /// CANN's callback has no user data, but runs on the calling thread.
    static COLLECTED: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

impl Device {
    /// What the device has noted about failed tasks. The 910B keeps nothing here.
    #[doc(alias = "rtGetDevMsg")]
    pub fn error_messages(&self) -> Result<String> {
        self.messages(Message::RT_GET_DEV_ERROR_MSG)
    }

    /// What the busy streams of every open device are doing, for when one hangs.
    ///
    /// ```
    /// let device = acl_rs::Device::open(0)?;
    /// eprintln!("{}{}", device.stream_snapshot()?, device.error_messages()?);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias = "rtGetDevMsg")]
    pub fn stream_snapshot(&self) -> Result<String> {
        self.messages(Message::RT_GET_DEV_RUNNING_STREAM_SNAPSHOT_MSG)
    }

    fn messages(&self, kind: Message) -> Result<String> {
        let entered = self.enter()?;
        // SAFETY: the callback has the C signature and does not unwind.
        let asked = unsafe { call!(entered.api, rtGetDevMsg(kind, Some(collect))) };
        let bytes = COLLECTED.try_with(Cell::take).unwrap_or_default();
        asked.map(|()| String::from_utf8_lossy(&bytes).replace('\0', ""))
    }
}

unsafe extern "C" fn collect(text: *const c_char, length: u32) {
    if !text.is_null() {
        // SAFETY: CANN passes `length` bytes that live until we return.
        let text = unsafe { std::slice::from_raw_parts(text.cast(), length as usize) };
        let _ = COLLECTED.try_with(|collected| collected.set([&collected.take(), text].concat()));
    }
}
