//! Recording the work of streams into a graph instead of running it.

use std::cell::Cell;

use super::graph::{Action, Graph, Node};
use super::stream::Diversion;
use crate::prelude::*;
use crate::thread;

/// Which threads a capture forbids to make blocking copies.
type CaptureMode = aclmdlRICaptureMode;

const GLOBAL: CaptureMode = CaptureMode::ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;
const RELAXED: CaptureMode = CaptureMode::ACL_MODEL_RI_CAPTURE_MODE_RELAXED;

thread_local! {
    static THREAD_MODE: Cell<CaptureMode> = const { Cell::new(GLOBAL) };
}

pub(crate) struct Capture {
    mode: CaptureMode,
    thread: u32,
    graph: Arc<Graph>,
    model: usize,
    state: Mutex<CaptureState>,
}

#[derive(Default)]
struct CaptureState {
    /// The streams that take part, the one that began first. Empty once the capture has ended.
    branches: Vec<Branch>,
    nodes: Vec<(usize, Node)>,
    records: usize,
    invalidated: bool,
}

struct Branch {
    stream: Arc<Stream>,
    /// For each branch, how many of its tasks and waits come before this one's end.
    follows: Vec<usize>,
}

/// A record of an event that went into a capture.
#[derive(Clone)]
pub(super) struct CapturedRecord {
    capture: std::sync::Weak<Capture>,
    number: usize,
    follows: Vec<usize>,
}

impl CaptureState {
    fn branch_of(&self, stream: &Stream) -> Option<usize> {
        self.branches.iter().position(|branch| std::ptr::eq(&*branch.stream, stream))
    }

    fn add(&mut self, stream: &Stream, node: Node) -> Result<&mut Branch> {
        let Some(index) = self.branch_of(stream).filter(|_| !self.invalidated) else {
            bail!(
                ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED,
                "the capture of {stream} was spoiled by an earlier error"
            );
        };
        let branches = self.branches.len();
        let branch = &mut self.branches[index];
        branch.follows.resize(branches, 0);
        branch.follows[index] += usize::from(!matches!(node, Node::Record));
        self.nodes.push((index, node));
        Ok(branch)
    }
}

impl Capture {
    pub(crate) fn check_mode(mode: CaptureMode) -> Result {
        ensure!(
            mode.0 <= RELAXED.0,
            ACL_ERROR_RT_PARAM_INVALID,
            "there is no capture mode {}",
            mode.0
        );
        Ok(())
    }

    /// Sets this thread's own mode, and returns the one that it had.
    pub(crate) fn exchange_thread_mode(mode: CaptureMode) -> CaptureMode {
        THREAD_MODE.replace(mode)
    }

    /// Captures into a new graph, or into the `body` of a conditional task.
    pub(crate) fn begin(stream: &Arc<Stream>, mode: CaptureMode, body: Option<aclmdlRI>) -> Result {
        ensure!(
            !stream.is_default(),
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "the default stream cannot be captured"
        );
        ensure!(!stream.has_recorder(), ACL_ERROR_RT_STREAM_MODEL, "{stream} is bound to a model");
        stream.refuse_capturing()?;
        stream.context.check_health()?;
        let graph = body.map_or_else(|| Ok(Arc::new(Graph::new(&stream.context))), Graph::get)?;
        ensure!(
            body.is_none() || graph.is_blank_body() && graph.context().id == stream.context.id,
            ACL_ERROR_RT_PARAM_INVALID,
            "the graph must be a new one from aclmdlRIAddCondTask, in this context"
        );
        let model = body.unwrap_or_else(|| MODELS.insert(graph.clone())) as usize;
        let capture =
            Arc::new(Self { mode, thread: thread::id(), graph, model, state: Mutex::default() });
        capture.enlist(&mut capture.state.lock(), stream);
        stream.context.captures.lock().push(capture);
        Ok(())
    }

    fn enlist(self: &Arc<Self>, state: &mut CaptureState, stream: &Arc<Stream>) {
        state.branches.push(Branch { stream: stream.clone(), follows: Vec::new() });
        *stream.diversion.lock() = Some(Diversion::Capture(self.clone()));
    }

    pub(crate) fn model(&self) -> aclmdlRI {
        self.model as aclmdlRI
    }

    pub(crate) fn is_invalidated(&self) -> bool {
        self.state.lock().invalidated
    }

    pub(super) fn add_task(&self, stream: &Stream, task: Task) -> Result {
        self.state.lock().add(stream, Node::Task(task)).map(drop)
    }

    pub(super) fn add_action(&self, stream: &Stream, action: Action) -> Result {
        self.state.lock().add(stream, Node::Action(action)).map(drop)
    }

    /// How many steps have been captured.
    pub(crate) fn len(&self) -> usize {
        self.state.lock().nodes.len()
    }

    /// Visits the tasks of `stream` among the steps from `start` on.
    pub(crate) fn edit_tasks(
        &self,
        stream: &Stream,
        start: usize,
        mut edit: impl FnMut(&mut Task),
    ) {
        let mut state = self.state.lock();
        let own = state.branch_of(stream);
        for (branch, node) in state.nodes.iter_mut().skip(start) {
            if let (true, Node::Task(task)) = (own == Some(*branch), node) {
                edit(task);
            }
        }
    }

    pub(super) fn add_record(self: &Arc<Self>, stream: &Stream) -> Result<CapturedRecord> {
        let mut state = self.state.lock();
        let follows = state.add(stream, Node::Record)?.follows.clone();
        state.records += 1;
        Ok(CapturedRecord { capture: Arc::downgrade(self), number: state.records - 1, follows })
    }

    /// Ends the capture, from the stream that began it.
    pub(crate) fn end(&self, stream: &Stream) -> Result<aclmdlRI> {
        if self.state.lock().branch_of(stream) != Some(0) {
            bail!(
                ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED,
                "{stream} joined the capture, and only the stream that began it can end it"
            );
        }
        let state = self.stop();
        let finished =
            self.check(&state).and_then(|()| self.graph.finish(state.nodes, state.branches.len()));
        finished.map(|()| self.model()).inspect_err(|_| drop(MODELS.take(self.model())))
    }

    fn check(&self, state: &CaptureState) -> Result {
        ensure!(
            self.mode == RELAXED || self.thread == thread::id(),
            ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD,
            "another thread began this capture, in a mode other than relaxed"
        );
        ensure!(
            !state.invalidated,
            ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED,
            "the capture was spoiled by an earlier error"
        );
        for (index, branch) in state.branches.iter().enumerate() {
            ensure!(
                state.branches[0].follows.get(index) >= branch.follows.get(index),
                ACL_ERROR_RT_STREAM_UNJOINED,
                "{} joined the capture, and the stream that began it has not waited for its end",
                branch.stream
            );
        }
        Ok(())
    }

    /// Gives the streams back to their queues.
    fn stop(&self) -> CaptureState {
        let state = std::mem::take(&mut *self.state.lock());
        state.branches.iter().for_each(|branch| branch.stream.set_recorder(None));
        self.graph.context().captures.lock().retain(|other| other.model != self.model);
        state
    }

    /// Ends the capture with no graph, because one of its streams is going away.
    pub(super) fn abandon(&self) {
        self.stop();
        MODELS.take(self.model());
    }
}

impl CapturedRecord {
    pub(super) fn is_active(&self) -> bool {
        self.capture.upgrade().is_some_and(|capture| !capture.state.lock().branches.is_empty())
    }

    /// Makes `stream` wait for the record, which draws it into the capture.
    pub(super) fn add_wait(&self, stream: &Arc<Stream>) -> Result {
        let Some(capture) = self.capture.upgrade() else {
            return Ok(());
        };
        let mut state = capture.state.lock();
        if state.branch_of(stream).is_none() {
            if stream.diversion().is_some() || stream.context.id != capture.graph.context().id {
                state.invalidated = true;
                bail!(
                    ACL_ERROR_STREAM_CAPTURE_CONFLICT,
                    "{stream} belongs to another capture, model or context than the event"
                );
            }
            capture.enlist(&mut state, stream);
        }
        let follows = &mut state.add(stream, Node::Wait(self.number))?.follows;
        follows.iter_mut().zip(&self.follows).for_each(|(own, other)| *own = (*own).max(*other));
        Ok(())
    }
}

impl Context {
    /// Refuses a blocking copy or fill that a capture in this context forbids this thread.
    pub(crate) fn allow_blocking_copy(&self) -> Result {
        let own = THREAD_MODE.get();
        let forbids = |capture: &Arc<Capture>| match capture.thread == thread::id() {
            true => capture.mode != RELAXED && own != RELAXED,
            false => capture.mode == GLOBAL && own == GLOBAL,
        };
        ensure!(
            !self.captures.lock().iter().any(forbids),
            ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT,
            "a blocking copy or fill is not allowed while a stream is being captured, except in relaxed mode"
        );
        Ok(())
    }
}
