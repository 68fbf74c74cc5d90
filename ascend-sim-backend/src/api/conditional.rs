//! Branches and loops in a captured graph, which a word of device memory decides.

use aclmdlRICondTaskType as Control;

use crate::prelude::*;
use crate::program::LoopGuard;

/// The graphs between which a conditional task chooses. Their handles go with it.
struct Bodies(Vec<(usize, Arc<Graph>)>);

impl Drop for Bodies {
    fn drop(&mut self) {
        self.0.iter().for_each(|(handle, _)| drop(MODELS.take(*handle as aclmdlRI)));
    }
}

fn require_support() -> Result {
    ensure!(
        !chip().is_310p(),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "the {} has no conditional tasks",
        chip().name
    );
    Ok(())
}

/// A condition's handle is the address of its word.
fn word_of(handle: aclmdlRICondHandle) -> Result<u64> {
    non_null(handle, "handle")?;
    let is_live = matches!(memory::locate(handle as u64), Location::Device(_));
    ensure!(is_live, ACL_ERROR_RT_INVALID_HANDLE, "{handle:p} is no condition of a live graph");
    Ok(handle as u64)
}

pub(crate) unsafe fn aclmdlRICondHandleCreate(
    model: aclmdlRI,
    default: u32,
    flag: aclmdlRICondHandleFlag,
    handle: *mut aclmdlRICondHandle,
) -> Result {
    // SAFETY: the pointer is null or writable.
    let handle = unsafe { Out::acl(handle, "handle") }?;
    require_support()?;
    let graph = Graph::get(model)?;
    let assigns = flag == aclmdlRICondHandleFlag::ACL_MODEL_RI_COND_HANDLE_ASSIGN_DEFAULT;
    ensure!(assigns || flag.0 == 0, ACL_ERROR_RT_PARAM_INVALID, "there is no flag {}", flag.0);
    let word = graph.context().device.allocate_internal(size_of::<u64>(), "a graph's condition")?;
    handle.set(word.address() as aclmdlRICondHandle);
    graph.begin_with(Task::new("aclmdlRICondHandleCreate", Unit::Control, move |run: &Run| {
        if assigns {
            // SAFETY: the task holds the region.
            unsafe {
                run.write(word.address(), size_of::<u64>())?
                    .cast::<u64>()
                    .write_unaligned(default.into())
            };
        }
        Ok(())
    }))
}

pub(crate) unsafe fn aclmdlRICondHandleGetCondPtr(
    handle: aclmdlRICondHandle,
    pointer: *mut *mut u64,
) -> Result {
    // SAFETY: the pointer is null or writable.
    unsafe { Out::acl(pointer, "ptr") }?.set(word_of(handle)? as *mut u64);
    Ok(())
}

pub(crate) unsafe fn aclmdlRIAddCondTask(
    parameters: aclmdlRICondTaskParams,
    stream: aclrtStream,
    flags: u32,
) -> Result {
    /// More cases than this would not fit the device's streams.
    const MAX_CASES: u32 = 1024;
    let aclmdlRICondTaskParams { handle, type_: control, size, modelRIArray: handles } = parameters;
    non_null(stream, "stream")?;
    require_support()?;
    ensure!(flags == 0, ACL_ERROR_RT_PARAM_INVALID, "flags must be 0");
    non_null_rt(handle, "params.handle")?;
    non_null_rt(handles, "params.modelRIArray")?;
    let most = match control {
        Control::ACL_MODEL_RI_COND_TYPE_IF => 2,
        Control::ACL_MODEL_RI_COND_TYPE_WHILE => 1,
        Control::ACL_MODEL_RI_COND_TYPE_SWITCH => MAX_CASES,
        _ => {
            bail!(ACL_ERROR_RT_PARAM_INVALID, "there is no conditional task of type {}", control.0)
        }
    };
    ensure!(
        (1..=most).contains(&size),
        ACL_ERROR_RT_PARAM_INVALID,
        "this kind of task takes 1 to {most} graphs, not {size}"
    );
    let (word, stream) = (word_of(handle)?, Stream::for_submit(stream)?);
    stream.require_capture()?;
    let body = |index: usize| {
        let (handle, graph) = (MODELS.reserve(), Arc::new(Graph::body(&stream.context)));
        MODELS.insert_at(handle, graph.clone(), None);
        // SAFETY: the C caller passes room for `size` handles.
        unsafe { handles.add(index).write(handle) };
        (handle as usize, graph)
    };
    let bodies = Bodies((0..size as usize).map(body).collect());
    let task = Task::new("aclmdlRIAddCondTask", Unit::Control, move |run: &Run| {
        bodies.run(run, control, word)
    });
    stream.submit(task.may_block()).map(drop)
}

impl Bodies {
    fn run(&self, run: &Run, control: Control, word: u64) -> Result {
        let condition = || -> Result<u64> {
            let word = run.read(word, size_of::<u64>())?.cast::<u64>();
            // SAFETY: the task holds the region.
            Ok(unsafe { word.read_unaligned() })
        };
        let body = |index: u64| {
            self.0.get(index as usize).map_or(Ok(()), |(_, graph)| graph.run_within(run))
        };
        match control {
            Control::ACL_MODEL_RI_COND_TYPE_IF => body((condition()? == 0).into()),
            Control::ACL_MODEL_RI_COND_TYPE_SWITCH => body(condition()?),
            _ => {
                let mut guard = LoopGuard::default();
                while condition()? != 0 {
                    body(0)?;
                    guard.worked();
                    guard.turn(run, "a conditional task", 1)?;
                }
                Ok(())
            }
        }
    }
}

pub(crate) fn aclmdlRICaptureToModelRIBegin(
    stream: aclrtStream,
    model: aclmdlRI,
    mode: aclmdlRICaptureMode,
) -> Result {
    non_null(stream, "stream")?;
    require_support()?;
    Capture::check_mode(mode)?;
    Capture::begin(&Stream::for_submit(stream)?, mode, Some(model))
}
