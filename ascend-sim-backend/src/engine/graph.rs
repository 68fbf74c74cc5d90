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
}

pub(super) struct Graph {
    context: Arc<Context>,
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
            plan: OnceLock::new(),
            replays: Mutex::default(),
        }
    }

    pub(super) fn finish(&self, nodes: Vec<(usize, Node)>, branches: usize) -> Result {
        let branches = (1..branches)
            .map(|_| Stream::open(&self.context, Role::Branch, 0))
            .collect::<Result<_>>()?;
        self.plan.get_or_init(|| Plan { nodes, branches });
        Ok(())
    }

    fn plan(&self) -> Result<&Plan> {
        self.plan.get().ok_or_else(|| {
            Error::new(
                ACL_ERROR_RT_MODEL_CAPTURED,
                "the graph is still being captured",
            )
        })
    }
}

impl Model for Graph {
    fn context(&self) -> &Arc<Context> {
        &self.context
    }

    fn launch(&self, stream: &Arc<Stream>) -> Result {
        let Plan { nodes, branches } = self.plan()?;
        ensure!(
            !stream.has_recorder(),
            ACL_ERROR_RT_STREAM_MODEL,
            "{stream} is bound to a model"
        );
        let world = stream.world();
        let site = CallSite::sample(world);
        let tasks = nodes.iter().filter_map(|(_, node)| {
            if let Node::Task(task) = node {
                Some(task)
            } else {
                None
            }
        });
        let mut tasks = tasks
            .map(|task| Prepared::new(world, task.clone(), site.clone()))
            .collect::<Vec<_>>()
            .into_iter();
        let mut state = stream.lock_with_room()?;
        branches
            .iter()
            .try_for_each(|branch| state.end_of(branch).map(drop))?;
        let mut marks = Vec::new();
        for (branch, node) in nodes {
            let target = branch
                .checked_sub(1)
                .map_or(stream, |branch| &branches[branch]);
            match node {
                Node::Task(_) => drop(
                    tasks
                        .next()
                        .map(|task| state.enqueue_task(target, task, Some(stream.clone()))),
                ),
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
        replays
            .iter()
            .for_each(|&replay| state.witness_position(replay));
        drop(state);
        plan.branches.iter().for_each(|branch| drop(branch.close()));
        Ok(())
    }
}
