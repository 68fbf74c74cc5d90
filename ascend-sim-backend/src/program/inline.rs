//! Labels on an ordinary stream, as in the `legacy` profile.
//!
//! From its first label call on, each task of the stream passes through here when its turn comes. A jump
//! forward skips tasks until its label arrives, and a jump back runs the remembered ones again.
//! Events and callbacks are not tasks, so they take effect once, where they were queued.

use std::collections::HashMap;
use std::sync::Weak;

use super::step::{LoopGuard, Step, Target};
use crate::prelude::*;

/// Kept alive by the labels that were used on the stream, and by its queued tasks.
pub(crate) struct InlineFlow {
    world: Arc<World>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    history: Vec<Arc<Step>>,
    labels: HashMap<u64, usize>,
    skipping_to: Option<Target>,
}

/// The flow of each stream of a context that has one, by its handle.
#[derive(Default)]
struct Flows(Mutex<HashMap<usize, Weak<InlineFlow>>>);

impl InlineFlow {
    pub fn of(stream: &Stream) -> Arc<Self> {
        let flows = stream.context.extension::<Flows>();
        let mut flows = flows.0.lock();
        flows.retain(|_, flow| flow.strong_count() > 0);
        flows.get(&stream.handle().addr()).and_then(Weak::upgrade).unwrap_or_else(|| {
            let flow = Arc::new(Self { world: stream.world().clone(), state: Mutex::default() });
            flows.insert(stream.handle().addr(), Arc::downgrade(&flow));
            flow
        })
    }

    /// Puts a task that is being submitted under the control of the stream's labels, if it has any.
    pub fn govern(stream: &Stream, task: Task) -> Task {
        let flow = stream
            .context
            .extension::<Flows>()
            .0
            .lock()
            .get(&stream.handle().addr())
            .and_then(Weak::upgrade);
        let Some(flow) = flow else { return task };
        let step = Arc::new(Step::Submitted(Recorded::Task(task.clone())));
        task.with_body(move |run| flow.arrive(&step, run))
    }

    /// The task that sets a label or jumps. It must not be governed again.
    pub fn control(self: Arc<Self>, name: &'static str, step: Step) -> Task {
        let step = Arc::new(step);
        Task::new(name, Unit::Control, move |run: &Run| self.arrive(&step, run)).may_block()
    }

    fn arrive(&self, step: &Arc<Step>, run: &Run) -> Result {
        let State { history, labels, skipping_to } = &mut *self.state.lock();
        let mut next = history.len();
        history.push(step.clone());
        if let Step::Label(id) = **step {
            labels.insert(id, next);
            skipping_to.take_if(|target| target.id == id);
        }
        let mut guard = LoopGuard::default();
        while let (Some(step), None) = (history.get(next), &skipping_to) {
            next += 1;
            match &**step {
                Step::Submitted(Recorded::Task(task)) => {
                    run.execute(task)?;
                    guard.worked();
                }
                Step::Jump(jump) => {
                    let Some(target) = jump.decide(run)? else {
                        continue;
                    };
                    let Some(&place) = labels.get(&target.id) else {
                        *skipping_to = Some(target.clone());
                        break;
                    };
                    if place < next {
                        guard.turn(run, &target.name, history.len())?;
                    }
                    next = place;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Drop for InlineFlow {
    fn drop(&mut self) {
        if let Some(Target { name, .. }) = &self.state.get_mut().skipping_to {
            self.world.report(Kind::Misuse, format!("a stream jumped to {name}, which was never set on it, and skipped all its later tasks"));
        }
    }
}
