//! The CANN objects behind a program, and its jumps in both generations of the label API.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, Mutex};

use acl_sys::{Api, Function, aclrtStream, rtCondition_t};

use crate::context::{Core, Held};
use crate::error::{Result, call};
use crate::sync::{Handle, lock};

/// Whether labels work on ordinary streams, through the calls that CANN has since removed.
pub(super) fn has_inline_labels(api: &Api) -> bool {
    api.has(Function::rtLabelSwitch) && !api.has(Function::aclmdlRIBuildBegin)
}

/// Owns what a program is made of from the moment that each part exists, so that none is leaked
/// when building fails halfway.
pub(super) struct Scaffold<'context> {
    pub parts: Arc<Mutex<Parts>>,
    pub held: Held<'context>,
}

#[derive(Default)]
pub(super) struct Parts {
    pub stream: Option<Handle>,
    pub model: Option<Handle>,
    pub bound: bool,
    labels: Vec<Handle>,
    lists: Vec<Handle>,
}

/// The labels that one jump chooses between.
pub(super) struct Table {
    labels: Vec<*mut c_void>,
    /// `None` for inline labels, which need none.
    list: Option<Handle>,
}

impl<'context> Scaffold<'context> {
    pub fn new(core: &'context Core) -> Self {
        let parts = Arc::<Mutex<Parts>>::default();
        Self { held: core.own(Self::destructor(&parts)), parts }
    }

    /// For [`Core::own`], which runs it when the program is idle. Only the first to run does anything.
    pub fn destructor(parts: &Arc<Mutex<Parts>>) -> impl FnOnce(&Api) + Send + use<> {
        let parts = parts.clone();
        move |api| {
            let Parts { stream, model, bound, labels, lists } = std::mem::take(&mut *lock(&parts));
            // SAFETY: the parts are ours and idle, and go in the order that CANN's samples use.
            unsafe {
                if let (Some(model), Some(stream), true) = (model, stream, bound) {
                    drop(call!(api, aclmdlRIUnbindStream(model.0, stream.0)));
                }
                model.into_iter().for_each(|model| drop(call!(api, aclmdlRIDestroy(model.0))));
                lists.into_iter().for_each(|list| drop(call!(api, aclrtDestroyLabelList(list.0))));
                labels.into_iter().for_each(|label| drop(call!(api, rtLabelDestroy(label.0))));
                stream
                    .into_iter()
                    .for_each(|stream| drop(call!(api, aclrtDestroyStream(stream.0))));
            }
        }
    }

    /// Makes `len` labels. `name` shows in diagnostics, where CANN has label names.
    pub fn table(&self, len: usize, name: &CStr) -> Result<Table> {
        let entered = self.held.core.enter()?;
        let (api, mut parts) = (entered.api, lock(&self.parts));
        let inline = has_inline_labels(api);
        let mut labels = vec![Handle::NULL.0; len];
        // SAFETY: the outputs are valid places, and CANN copies the name and the array.
        unsafe {
            for label in &mut labels {
                match inline {
                    true => call!(api, rtLabelCreate(label))?,
                    false => call!(api, aclrtCreateLabel(label))?,
                }
                parts.labels.push(Handle(*label));
                if api.has(Function::rtNameLabel) {
                    call!(api, rtNameLabel(*label, name.as_ptr()))?;
                }
            }
            if inline {
                return Ok(Table { labels, list: None });
            }
            let mut list = Handle::NULL;
            call!(api, aclrtCreateLabelList(labels.as_mut_ptr(), len, &mut list.0))?;
            parts.lists.push(list);
            Ok(Table { labels, list: Some(list) })
        }
    }
}

impl Table {
    /// Makes label `index` stand for this point of the stream.
    ///
    /// # Safety
    /// The scaffold and the stream are alive, and their context is current.
    pub unsafe fn place(&self, api: &Api, index: usize, stream: aclrtStream) -> Result<()> {
        // SAFETY: the caller's duty.
        unsafe {
            match self.list {
                Some(_) => call!(api, aclrtSetLabel(self.labels[index], stream)),
                None => call!(api, rtLabelSet(self.labels[index], stream)),
            }
        }
    }

    /// Queues a jump to the label that the `u32` at `word` picks, or else the last.
    ///
    /// # Safety
    /// As for [`place`](Self::place), and `word` lives as long as the program. A single inline label needs none.
    pub unsafe fn jump(&self, api: &Api, word: *mut c_void, stream: aclrtStream) -> Result<()> {
        let len = self.labels.len() as u32;
        // SAFETY: the caller's duty.
        unsafe {
            if let Some(list) = self.list {
                return call!(api, aclrtSwitchLabelByIndex(word, len, list.0, stream));
            }
            (1..).zip(&self.labels).try_for_each(|(count, &label)| match count < len {
                true => call!(
                    api,
                    rtLabelSwitch(word, rtCondition_t::RT_EQUAL, count - 1, label, stream)
                ),
                false => call!(api, rtLabelGoto(label, stream)),
            })
        }
    }
}
