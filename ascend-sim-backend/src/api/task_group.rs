//! Captured tasks that can be replaced after the capture has ended.

use std::collections::BTreeMap;
use std::sync::Weak;

use crate::prelude::*;

/// Its tasks belong to its graph.
struct TaskGroup(Vec<Weak<Mutex<Task>>>);

static GROUPS: Handles<TaskGroup> = Handles::untracked("task group");

/// What a stream is in the middle of.
enum Open {
    /// A group that starts at this node of this graph.
    Group {
        graph: usize,
        start: usize,
    },
    Update(Arc<TaskGroup>, Arc<Replacements>),
}

/// By stream handle.
#[derive(Default)]
struct OpenByStream(Mutex<BTreeMap<usize, Open>>);

#[derive(Default)]
struct Replacements(Mutex<Vec<Task>>);

impl Recorder for Replacements {
    fn record(&self, _: &Stream, step: Recorded) {
        if let Recorded::Task(task) = step {
            self.0.lock().push(task);
        }
    }
}

fn open(stream: &Stream, what: Open) -> Result {
    let open = stream.context.extension::<OpenByStream>();
    let mut open = open.0.lock();
    let key = stream.handle() as usize;
    let is_busy = match (open.get(&key), stream.capture()) {
        (Some(Open::Group { graph, .. }), capture) => {
            capture.is_some_and(|capture| capture.model() as usize == *graph)
        }
        (other, _) => other.is_some(),
    };
    ensure!(
        !is_busy,
        ACL_ERROR_STREAM_TASK_GROUP_STATUS,
        "{stream} is in a task group or an update already"
    );
    open.insert(key, what);
    Ok(())
}

fn close(stream: &Stream) -> Option<Open> {
    stream.context.extension::<OpenByStream>().0.lock().remove(&(stream.handle() as usize))
}

fn own_stream(handle: aclrtStream) -> Result<Arc<Stream>> {
    non_null(handle, "stream")?;
    Stream::for_submit(handle)
}

pub(crate) fn aclmdlRICaptureTaskGrpBegin(stream: aclrtStream) -> Result {
    let stream = own_stream(stream)?;
    let capture = stream.require_capture()?;
    open(&stream, Open::Group { graph: capture.model() as usize, start: capture.len() })
}

pub(crate) unsafe fn aclmdlRICaptureTaskGrpEnd(
    stream: aclrtStream,
    handle: *mut aclrtTaskGrp,
) -> Result {
    // SAFETY: the pointer is null or writable.
    let (stream, handle) = (own_stream(stream)?, unsafe { Out::acl(handle, "handle") }?);
    let capture = stream.require_capture()?;
    let start = match close(&stream) {
        Some(Open::Group { graph, start }) if graph == capture.model() as usize => start,
        _ => bail!(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "{stream} has begun no task group"),
    };
    let mut slots = Vec::new();
    capture.edit_tasks(&stream, start, |task| {
        let slot = Arc::new(Mutex::new(task.clone()));
        slots.push(Arc::downgrade(&slot));
        let current = move |run: &Run| {
            let task = slot.lock().clone();
            run.execute(&task)
        };
        *task = Task::new(task.name().clone(), Unit::Control, current).may_block();
    });
    handle.set(GROUPS.insert(Arc::new(TaskGroup(slots))));
    Ok(())
}

pub(crate) fn aclmdlRICaptureTaskUpdateBegin(stream: aclrtStream, handle: aclrtTaskGrp) -> Result {
    non_null(handle, "handle")?;
    let (stream, group) = (own_stream(stream)?, GROUPS.get(handle)?);
    stream.refuse_capturing()?;
    let is_live = group.0.iter().all(|slot| slot.strong_count() > 0);
    ensure!(
        is_live,
        ACL_ERROR_RT_INVALID_HANDLE,
        "the graph of this task group has been destroyed"
    );
    let replacements = Arc::<Replacements>::default();
    let is_bound = stream.has_recorder();
    open(&stream, Open::Update(group, replacements.clone()))?;
    if is_bound {
        close(&stream);
        bail!(ACL_ERROR_RT_STREAM_MODEL, "{stream} is bound to a model");
    }
    stream.set_recorder(Some(replacements));
    Ok(())
}

/// The update takes effect in the order of its stream, even on a replay that has begun.
pub(crate) fn aclmdlRICaptureTaskUpdateEnd(stream: aclrtStream) -> Result {
    let stream = own_stream(stream)?;
    stream.refuse_capturing()?;
    let Some(Open::Update(group, replacements)) = close(&stream) else {
        bail!(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "{stream} has begun no update");
    };
    stream.set_recorder(None);
    let tasks = std::mem::take(&mut *replacements.0.lock());
    ensure!(
        tasks.len() == group.0.len(),
        ACL_ERROR_RT_INTERNAL_ERROR,
        "the group has {} tasks, and its update {}",
        group.0.len(),
        tasks.len()
    );
    let update = Task::new("aclmdlRICaptureTaskUpdateEnd", Unit::Control, move |_: &Run| {
        for (slot, task) in group.0.iter().zip(&tasks) {
            slot.upgrade().inspect(|slot| *slot.lock() = task.clone());
        }
        Ok(())
    });
    stream.submit(update).map(drop)
}
