//! Captured graphs, and what they have in common with built models.

use std::any::Any;
use std::sync::OnceLock;
use std::time::Duration;

use super::lane::{Awaited, Step};
use super::stream::Role;
use super::submit::Prepared;
use crate::prelude::*;
use crate::sanitizer::CallSite;
use crate::thread;

/// How long destroying a graph waits for its replays.
const DESTROY_TIMEOUT: Duration = Duration::from_secs(10);

/// What an `aclmdlRI` stands for.
pub(crate) trait Model: Any + Send + Sync {
    fn context(&self) -> &Arc<Context>;
    /// Queues one run of it.
    fn launch(&self, stream: &Arc<Stream>) -> Result;
    /// Called before its handle goes away, which an error prevents.
    fn destroy(&self) -> Result;
}

pub(crate) static MODELS: Handles<dyn Model> = Handles::new("graph");

pub(super) enum Node {
    Task(Task),
    Record,
    /// Waits for the record with this number.
    Wait(usize),
    Action(Action),
}

/// Queues a record, a wait or the like that links a replay with what is outside the graph.
pub(super) type Action = Box<dyn Fn(&Arc<Stream>) -> Result + Send + Sync>;

pub(crate) struct Graph {
    context: Arc<Context>,
    /// It is a branch or a loop of another graph, and runs only as part of that.
    is_body: bool,
    /// What each run is to start with, until the capture ends.
    prelude: Mutex<Vec<Task>>,
    /// Set when the capture ends.
    plan: OnceLock<Plan>,
    /// Where the latest replay on each stream ends.
    replays: Mutex<Vec<Position>>,
}

struct Plan {
    /// In the order of their capture, each with its branch. Branch 0 runs on the replaying stream.
    nodes: Vec<(usize, Node)>,
    /// The streams of the other branches, so that the sanitizer sees them as concurrent.
    branches: Vec<Arc<Stream>>,
}

impl Graph {
    pub(super) fn new(context: &Arc<Context>) -> Self {
        Self {
            context: context.clone(),
            is_body: false,
            prelude: Mutex::default(),
            plan: OnceLock::new(),
            replays: Mutex::default(),
        }
    }

    pub(crate) fn body(context: &Arc<Context>) -> Self {
        Self { is_body: true, ..Self::new(context) }
    }

    /// The captured graph behind a handle.
    pub(crate) fn get(handle: aclmdlRI) -> Result<Arc<Self>> {
        non_null(handle, "modelRI")?;
        let model: Arc<dyn Any + Send + Sync> = MODELS.get(handle)?;
        model.downcast().or_else(|_| {
            bail!(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "the model was built, not captured")
        })
    }

    pub(super) fn is_blank_body(&self) -> bool {
        self.is_body && self.plan.get().is_none()
    }

    pub(crate) fn begin_with(&self, task: Task) -> Result {
        ensure!(
            self.plan.get().is_none(),
            ACL_ERROR_RT_STREAM_NOT_CAPTURED,
            "the graph's capture has ended"
        );
        self.prelude.lock().push(task);
        Ok(())
    }

    /// Its tasks in the order of their capture, each with its branch.
    pub(crate) fn tasks(&self) -> impl Iterator<Item = (usize, &Task)> {
        let nodes = self.plan.get().into_iter().flat_map(|plan| &plan.nodes);
        nodes.filter_map(|(branch, node)| match node {
            Node::Task(task) => Some((*branch, task)),
            _ => None,
        })
    }

    /// Runs a body as part of a task. Capture order satisfies all its waits.
    pub(crate) fn run_within(&self, run: &Run) -> Result {
        self.tasks().try_for_each(|(_, task)| run.execute(task))
    }

    pub(super) fn finish(&self, mut nodes: Vec<(usize, Node)>, branches: usize) -> Result {
        ensure!(
            !self.is_body || !nodes.iter().any(|(_, node)| matches!(node, Node::Action(_))),
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "a branch or a loop cannot use notifies or external events"
        );
        let prelude = std::mem::take(&mut *self.prelude.lock());
        nodes.splice(..0, prelude.into_iter().map(|task| (0, Node::Task(task))));
        let branches = (1..if self.is_body { 1 } else { branches })
            .map(|_| Stream::open(&self.context, Role::Branch, 0))
            .collect::<Result<_>>()?;
        self.plan.get_or_init(|| Plan { nodes, branches });
        Ok(())
    }

    fn plan(&self) -> Result<&Plan> {
        ensure!(
            !self.is_body,
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "the graph is a branch or a loop of another, and goes with that"
        );
        self.plan.get().ok_or_else(|| {
            Error::new(ACL_ERROR_RT_MODEL_CAPTURED, "the graph is still being captured")
        })
    }
}

impl Model for Graph {
    fn context(&self) -> &Arc<Context> {
        &self.context
    }

    fn launch(&self, stream: &Arc<Stream>) -> Result {
        let Plan { nodes, branches } = self.plan()?;
        ensure!(!stream.has_recorder(), ACL_ERROR_RT_STREAM_MODEL, "{stream} is bound to a model");
        let world = stream.world();
        let site = CallSite::sample(world);
        let mut tasks = self
            .tasks()
            .map(|(_, task)| Prepared::new(world, task.clone(), site.clone()))
            .collect::<Vec<_>>()
            .into_iter();
        let mut state = stream.lock_with_room()?;
        branches.iter().try_for_each(|branch| state.end_of(branch).map(drop))?;
        let mut marks = Vec::new();
        for (branch, node) in nodes {
            let target = branch.checked_sub(1).map_or(stream, |branch| &branches[branch]);
            match node {
                Node::Task(_) => drop(
                    tasks.next().map(|task| state.enqueue_task(target, task, Some(stream.clone()))),
                ),
                Node::Action(action) => state.unlocked(|| action(target))?,
                Node::Wait(record) => drop(state.enqueue(target, |_| {
                    Step::Wait(Awaited::Mark(Arc::clone(&marks[*record])), None)
                })),
                Node::Record => drop(state.enqueue(target, |position| {
                    let (mark, step) = target.mark(position, None, None);
                    marks.push(mark);
                    step
                })),
            }
        }
        let end = state.end_of(stream)?;
        state.shuffle_some();
        drop(state);
        let mut replays = self.replays.lock();
        replays.retain(|replay| replay.lane != end.lane);
        replays.push(end);
        Ok(())
    }

    fn destroy(&self) -> Result {
        let plan = self.plan()?;
        let world = &self.context.device.world;
        thread::outside_user_code(world)?;
        let replays = self.replays.lock().clone();
        let mut state = world.lock();
        state.wait(&replays, Some(DESTROY_TIMEOUT), ACL_ERROR_RT_MODEL_RUNNING)?;
        replays.iter().for_each(|&replay| state.witness_position(replay));
        drop(state);
        plan.branches.iter().for_each(|branch| drop(branch.close()));
        Ok(())
    }
}
