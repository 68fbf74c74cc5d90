//! A model that is built by hand, from the tasks of the streams that are bound to it.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Weak;

use super::Step;
use super::interpreter::{Program, Track};
use crate::prelude::*;

pub(crate) struct BuiltModel {
    context: Arc<Context>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    streams: Vec<Weak<Stream>>,
    tracks: Vec<Track>,
    has_end: bool,
    /// Set when the build ends, and taken away with a stream.
    program: Option<Arc<Program>>,
    /// The device reads these tables when the model runs.
    label_lists: Vec<Weak<dyn Any + Send + Sync>>,
    launches: Vec<Ticket>,
}

/// The model of each bound stream of a context, by its handle.
#[derive(Default)]
struct Bindings(Mutex<HashMap<usize, Weak<BuiltModel>>>);

/// Holds the model weakly, since the model's context holds the stream.
struct Binding(Weak<BuiltModel>);

impl Recorder for Binding {
    fn record(&self, stream: &Stream, step: Recorded) {
        if let Some(model) = self.0.upgrade() {
            model.append(stream, Step::Submitted(step));
        }
    }
}

impl BuiltModel {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context, state: Mutex::default() }
    }

    /// The model that `stream` is bound to.
    pub fn of(stream: &Stream) -> Result<Arc<Self>> {
        let model = stream
            .context
            .extension::<Bindings>()
            .0
            .lock()
            .get(&stream.handle().addr())
            .and_then(Weak::upgrade);
        model.ok_or_else(|| {
            Error::new(
                ACL_ERROR_RT_STREAM_MODEL,
                format!("stream {} is not bound to a model; see aclmdlRIBindStream", stream.id),
            )
        })
    }

    fn has(&self, stream: &Stream) -> bool {
        Self::of(stream).is_ok_and(|model| std::ptr::eq(&*model, self))
    }

    pub fn bind(self: &Arc<Self>, stream: &Arc<Stream>, head: bool) {
        let mut state = self.state.lock();
        state.streams.push(Arc::downgrade(stream));
        state.tracks.push(Track { stream: stream.id, head, steps: Vec::new() });
        drop(state);
        stream
            .context
            .extension::<Bindings>()
            .0
            .lock()
            .insert(stream.handle().addr(), Arc::downgrade(self));
        stream.set_recorder(Some(Arc::new(Binding(Arc::downgrade(self)))));
    }

    pub fn unbind(&self, stream: &Stream) -> Result {
        ensure!(
            self.has(stream),
            ACL_ERROR_RT_STREAM_MODEL,
            "stream {} is not bound to this model",
            stream.id
        );
        stream.set_recorder(None);
        stream.context.extension::<Bindings>().0.lock().remove(&stream.handle().addr());
        let mut state = self.state.lock();
        state.tracks.retain(|track| track.stream != stream.id);
        state.program = None;
        let launches = std::mem::take(&mut state.launches);
        drop(state);
        if !launches.iter().all(Ticket::is_done) {
            let message = format!(
                "stream {} was taken from a model that is still running\nsynchronize the stream that executes the model first",
                stream.id
            );
            stream.world().report(Kind::DestroyOrder, message);
        }
        Ok(())
    }

    pub fn append(&self, stream: &Stream, step: Step) {
        let mut state = self.state.lock();
        match state.tracks.iter_mut().find(|track| track.stream == stream.id) {
            Some(track) => track.steps.push(step),
            None => {
                drop(state);
                let message = format!(
                    "a task was submitted to stream {} after aclmdlRIBuildEnd, and will never run",
                    stream.id
                );
                stream.world().report(Kind::Misuse, message);
            }
        }
    }

    pub fn depend_on(&self, label_list: &Arc<impl Any + Send + Sync>) {
        let list: Weak<_> = Arc::downgrade(label_list);
        self.state.lock().label_lists.push(list as Weak<dyn Any + Send + Sync>);
    }

    pub fn end_tasks(&self, stream: &Stream) -> Result {
        ensure!(
            self.has(stream),
            ACL_ERROR_RT_INTERNAL_ERROR,
            "stream {} is not bound to this model",
            stream.id
        );
        self.state.lock().has_end = true;
        self.append(stream, Step::End);
        Ok(())
    }

    pub fn finish(&self) -> Result {
        let mut state = self.state.lock();
        ensure!(
            state.has_end,
            ACL_ERROR_RT_MODEL_EXECUTE,
            "the model has no end; call aclmdlRIEndTask first"
        );
        if state.program.is_none() {
            state.program = Some(Arc::new(Program::new(std::mem::take(&mut state.tracks))));
        }
        Ok(())
    }
}

impl Model for BuiltModel {
    fn context(&self) -> &Arc<Context> {
        &self.context
    }

    fn launch(&self, stream: &Arc<Stream>) -> Result {
        let state = self.state.lock();
        let Some(program) = state.program.clone() else {
            bail!(
                ACL_ERROR_RT_INTERNAL_ERROR,
                "the model is not complete: aclmdlRIBuildEnd was not called, or a stream was unbound"
            );
        };
        let label_lists = state.label_lists.clone();
        drop(state);
        let execute = move |run: &Run| {
            if label_lists.iter().any(|list| list.strong_count() == 0) {
                let message = "a model runs after one of its label lists was destroyed";
                run.world().report(Kind::UseAfterFree, message.to_owned());
                bail!(ACL_ERROR_RT_MODEL_EXECUTE, "{message}");
            }
            program.execute(run)
        };
        let ticket = stream.submit(Task::new("built model", Unit::Control, execute).may_block())?;
        let mut state = self.state.lock();
        state.launches.retain(|launch| !launch.is_done());
        state.launches.push(ticket);
        Ok(())
    }

    fn destroy(&self) -> Result {
        let streams = std::mem::take(&mut self.state.lock().streams);
        let bound = streams.iter().filter_map(Weak::upgrade).filter(|stream| self.has(stream));
        bound.into_iter().try_for_each(|stream| self.unbind(&stream))
    }
}
