//! Labels and the jumps to them.

use std::ffi::CStr;
use std::slice;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::prelude::*;
use crate::program::{BuiltModel, Comparison, InlineFlow, Jump, Step, Target};

const MAX_LIST: usize = u16::MAX as usize;

struct Label {
    context: u64,
    target: Mutex<Target>,
    /// A label has room for one table entry, so it goes into one list, once.
    listed: AtomicBool,
    set: AtomicBool,
    flows: Mutex<Vec<Arc<InlineFlow>>>,
}

static LABELS: Handles<Label> = Handles::new("label");
static LISTS: Handles<Vec<Target>> = Handles::new("label list");

impl Label {
    fn lookup(handle: rtLabel_t) -> Result<Arc<Self>> {
        non_null_rt(handle, "label")?;
        LABELS.get(handle)
    }

    fn target(&self) -> Target {
        self.target.lock().clone()
    }

    fn check_context(&self) -> Result {
        ensure!(
            self.context == Context::current()?.id,
            ACL_ERROR_RT_LABEL_CONTEXT,
            "{} belongs to another context",
            self.target().name
        );
        Ok(())
    }

    /// The stream of a call that takes a label and a stream, after the checks that they share.
    fn stream(&self, handle: rtStream_t) -> Result<Arc<Stream>> {
        if Stream::named(handle)?.is_none() && Context::current().is_err() {
            bail!(
                ACL_ERROR_RT_PARAM_INVALID,
                "the stream is null, and this thread has no context to supply one"
            );
        }
        self.check_context()?;
        Stream::for_submit(handle)
    }

    fn submit_inline(&self, stream: &Arc<Stream>, name: &'static str, step: Step) -> Result {
        let flow = InlineFlow::of(stream);
        let mut flows = self.flows.lock();
        if !flows.iter().any(|known| Arc::ptr_eq(known, &flow)) {
            flows.push(flow.clone());
        }
        drop(flows);
        stream.submit_as_is(flow.control(name, step)).map(drop)
    }

    fn mark_set(&self) -> Result {
        ensure!(
            !self.set.swap(true, Relaxed),
            ACL_ERROR_RT_INTERNAL_ERROR,
            "{} is already set",
            self.target().name
        );
        Ok(())
    }
}

fn require_legacy(instead: &str) -> Result {
    ensure!(
        release() == Release::Legacy,
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "this call no longer works; use {instead}"
    );
    Ok(())
}

fn create() -> Result<rtLabel_t> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let context = Context::current()?.id;
    let id = NEXT.fetch_add(1, Relaxed);
    Ok(LABELS.insert(Arc::new(Label {
        context,
        target: Mutex::new(Target { id, name: format!("label {id}").into() }),
        listed: AtomicBool::new(false),
        set: AtomicBool::new(false),
        flows: Mutex::default(),
    })))
}

pub(crate) unsafe fn aclrtCreateLabel(label: *mut aclrtLabel) -> Result {
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::acl(label, "label") }?.set(create()?);
    Ok(())
}

pub(crate) unsafe fn rtLabelCreate(label: *mut rtLabel_t) -> Result {
    require_legacy("aclrtCreateLabel")?;
    // SAFETY: the C caller passes null or a writable pointer.
    unsafe { Out::rt(label, "label") }?.set(create()?);
    Ok(())
}

pub(crate) fn rtLabelDestroy(label: rtLabel_t) -> Result {
    Label::lookup(label)?.check_context()?;
    LABELS.remove(label).map(drop)
}

pub(crate) fn aclrtDestroyLabel(label: aclrtLabel) -> Result {
    non_null(label, "label")?;
    rtLabelDestroy(label)
}

pub(crate) unsafe fn rtNameLabel(label: rtLabel_t, name: *const c_char) -> Result {
    let label = Label::lookup(label)?;
    non_null_rt(name, "name")?;
    // SAFETY: the C caller passes a string.
    label.target.lock().name = format!("label {:?}", unsafe { CStr::from_ptr(name) }).into();
    Ok(())
}

pub(crate) fn rtLabelSet(label: rtLabel_t, stream: rtStream_t) -> Result {
    Stream::named(stream)?;
    let label = Label::lookup(label)?;
    let stream = label.stream(stream)?;
    let Target { id, name } = label.target();
    if release() == Release::Legacy {
        label.mark_set()?;
        return label.submit_inline(&stream, "set label", Step::Label(id));
    }
    let model = BuiltModel::of(&stream)?;
    ensure!(
        label.listed.load(Relaxed),
        ACL_ERROR_RT_INTERNAL_ERROR,
        "{name} is in no list; call aclrtCreateLabelList first"
    );
    label.mark_set()?;
    model.append(&stream, Step::Label(id));
    Ok(())
}

pub(crate) fn aclrtSetLabel(label: aclrtLabel, stream: aclrtStream) -> Result {
    non_null(label, "label")?;
    non_null(stream, "stream")?;
    rtLabelSet(label, stream)
}

pub(crate) fn rtLabelGoto(label: rtLabel_t, stream: rtStream_t) -> Result {
    require_legacy("aclrtSwitchLabelByIndex")?;
    let label = Label::lookup(label)?;
    label.submit_inline(&label.stream(stream)?, "goto", Step::Jump(Jump::Always(label.target())))
}

pub(crate) fn rtLabelSwitch(
    word: *mut c_void,
    condition: rtCondition_t,
    value: u32,
    label: rtLabel_t,
    stream: rtStream_t,
) -> Result {
    non_null_rt(word, "ptr")?;
    let label = Label::lookup(label)?;
    let jump = Jump::If {
        word: word as u64,
        comparison: Comparison::new(condition)?,
        value,
        target: label.target(),
    };
    label.submit_inline(&label.stream(stream)?, "branch", Step::Jump(jump))
}

pub(crate) unsafe fn aclrtCreateLabelList(
    labels: *mut aclrtLabel,
    count: usize,
    list: *mut aclrtLabelList,
) -> Result {
    non_null(labels, "labels")?;
    // SAFETY: the C caller passes null or a writable pointer.
    let out = unsafe { Out::acl(list, "labelList") }?;
    ensure!(
        (1..=MAX_LIST).contains(&count),
        ACL_ERROR_RT_PARAM_INVALID,
        "num {count} is not in 1..={MAX_LIST}"
    );
    // SAFETY: the C caller passes `count` labels.
    let labels =
        unsafe { slice::from_raw_parts(labels, count) }.iter().map(|&label| Label::lookup(label));
    let labels = labels.collect::<Result<Vec<_>>>()?;
    Context::current()?;
    for label in &labels {
        ensure!(
            !label.listed.swap(true, Relaxed),
            ACL_ERROR_RT_INTERNAL_ERROR,
            "{} is already in a list; set a second label beside it",
            label.target().name
        );
    }
    out.set(LISTS.insert(Arc::new(labels.iter().map(|label| label.target()).collect())));
    Ok(())
}

pub(crate) fn aclrtDestroyLabelList(list: aclrtLabelList) -> Result {
    non_null(list, "labelList")?;
    LISTS.remove(list).map(drop)
}

pub(crate) fn aclrtSwitchLabelByIndex(
    word: *mut c_void,
    count: u32,
    list: aclrtLabelList,
    stream: aclrtStream,
) -> Result {
    non_null(word, "ptr")?;
    non_null(list, "labelList")?;
    non_null(stream, "stream")?;
    let stream = Stream::for_submit(stream)?;
    let model = BuiltModel::of(&stream)?;
    let list = LISTS.get(list)?;
    let targets =
        list.get(..count as usize).filter(|targets| !targets.is_empty()).unwrap_or_else(|| {
            let message = format!(
                "aclrtSwitchLabelByIndex has maxValue {count}, but its list has {} labels",
                list.len()
            );
            stream.world().report(Kind::Overrun, message);
            &list
        });
    model.depend_on(&list);
    model.append(
        &stream,
        Step::Jump(Jump::Indexed { word: word as u64, targets: targets.to_vec() }),
    );
    Ok(())
}
