//! Work recorded once and replayed with one call.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::Ordering::AcqRel;
use std::sync::{Arc, Mutex};

use acl_sys::{Api, aclmdlRI, aclmdlRICaptureMode, aclrtStream};

use crate::Stream;
use crate::context::{Core, Held, Resource};
use crate::error::{Error, ErrorKind, Result, call};
use crate::memory::Access;
use crate::order::Mode;
use crate::sync::{Handle, lock};

/// Recorded work, from [`Stream::capture`], which [`Stream::replay`] queues again with one call.
///
/// A graph keeps the buffers and modules that it uses alive, even after they are dropped. A replay
/// is ordered with other work on them like any other call.
pub struct Graph<'context> {
    model: Handle,
    /// The model itself comes first, so that it is destroyed before what it uses.
    uses: Vec<Kept<'context>>,
}

/// A resource that a graph uses.
struct Kept<'context> {
    held: Held<'context>,
    mode: Mode,
}

impl<'context> Kept<'context> {
    fn new(core: &'context Core, resource: &Arc<Resource>, mode: Mode) -> Self {
        resource.aliases.fetch_add(1, AcqRel);
        Self { held: Held { core, resource: Some(resource.clone()) }, mode }
    }
}

impl Drop for Kept<'_> {
    fn drop(&mut self) {
        self.held.resource.iter().for_each(|resource| _ = resource.aliases.fetch_sub(1, AcqRel));
    }
}

/// The part of a recording stream that notes what the recorded work uses.
pub(crate) struct Recorder<'context> {
    pub parent: Stream<'context>,
    /// By the resource's address.
    kept: Mutex<BTreeMap<usize, Kept<'context>>>,
}

impl<'context> Recorder<'context> {
    pub(crate) fn new(parent: Stream<'context>) -> Self {
        Self { parent, kept: Mutex::default() }
    }

    pub(crate) fn keep(&self, resource: &Arc<Resource>, mode: Mode) {
        let mut kept = lock(&self.kept);
        let new = || Kept::new(self.parent.core(), resource, Mode::Read);
        let kept = kept.entry(Arc::as_ptr(resource).addr()).or_insert_with(new);
        kept.mode = kept.mode.max(mode.min(Mode::Write));
    }
}

/// Tracks the work that goes to a raw stream which CANN is capturing, or has bound to a model.
pub(crate) struct Recording<'parent, 'context> {
    stream: Stream<'context>,
    parent: &'parent Stream<'context>,
}

impl<'parent, 'context> Recording<'parent, 'context> {
    pub(crate) fn new(parent: &'parent Stream<'context>, raw: aclrtStream) -> Self {
        Self { stream: parent.recording(Handle(raw)), parent }
    }

    pub(crate) fn stream(&self) -> &Stream<'context> {
        &self.stream
    }

    /// `destroy` runs once the graph is dropped and its replays have ended.
    pub(crate) fn finish(
        self,
        model: aclmdlRI,
        destroy: impl FnOnce(&Api) + Send + 'static,
    ) -> Graph<'context> {
        let core = self.parent.core();
        let held = core.own(destroy);
        // CANN does not run one model on two streams at once, so a replay counts as writing it.
        let mut uses: Vec<_> =
            held.resource.iter().map(|own| Kept::new(core, own, Mode::Write)).collect();
        if let Some(recorder) = self.stream.recorder() {
            uses.extend(std::mem::take(&mut *lock(&recorder.kept)).into_values());
        }
        Graph { model: Handle(model), uses }
    }
}

impl<'context> Stream<'context> {
    /// Records the work that `record` queues on the stream that it is given, without running it.
    ///
    /// Device copies, fills, launches, operators and uploads of slices can be recorded; a slice and
    /// a launch's scalars are frozen as they are now. Whatever involves the host is refused:
    /// waits, downloads, host buffers and callbacks. A buffer made while recording is zero until the
    /// first replay.
    ///
    /// ```
    /// let stream = acl_rs::Context::shared(0)?.create_stream()?;
    /// let mut input = stream.zeros::<u32>(2)?;
    /// let (graph, output) = stream.capture(|recording| recording.duplicate(&input))?;
    /// for round in 0..3 {
    ///     stream.copy(&[round, 7], &mut input)?;
    ///     stream.replay(&graph)?;
    ///     assert_eq!(stream.download(&output)?, [round, 7]);
    /// }
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    #[doc(alias("aclmdlRICaptureBegin", "aclmdlRICaptureEnd", "aclmdlRIDestroy"))]
    pub fn capture<R>(
        &self,
        record: impl FnOnce(&Stream<'context>) -> Result<R>,
    ) -> Result<(Graph<'context>, R)> {
        self.running_lane("a capture")?;
        let mut capture = Capture::begin(self.core())?;
        let recording = Recording::new(self, capture.stream.0);
        let result = record(recording.stream())?;
        let model = capture.end()?;
        // SAFETY: a destructor runs once the graph and its replays are gone.
        Ok((recording.finish(model.0, move |api| unsafe { destroy_model(api, model) }), result))
    }

    /// Queues a graph's work.
    #[doc(alias = "aclmdlRIExecuteAsync")]
    pub fn replay(&self, graph: &Graph<'_>) -> Result<()> {
        self.running_lane("a replay")?;
        self.submit_unwatched(&graph.accesses(), |api, stream| {
            // SAFETY: the graph keeps the model and all that it uses alive, and `submit` orders them.
            unsafe { call!(api, aclmdlRIExecuteAsync(graph.model.0, stream)) }
                .map_err(|error| self.core().fail(error))
        })
    }
}

impl Graph<'_> {
    pub(crate) fn accesses(&self) -> Vec<Access<'_>> {
        self.uses.iter().map(Kept::access).collect()
    }
}

impl Kept<'_> {
    fn access(&self) -> Access<'_> {
        Access::whole(self.held.resource.as_ref(), self.mode)
    }
}

/// A capture on a stream of its own, so that no other thread's work, and no event of ours, can
/// stray into it. Dropping it abandons the capture.
struct Capture<'context> {
    core: &'context Core,
    stream: Handle,
    active: bool,
    _destroys_stream: Held<'context>,
}

impl<'context> Capture<'context> {
    fn begin(core: &'context Core) -> Result<Self> {
        // SAFETY: the output is a valid place.
        let stream =
            core.create_stream(|api, raw| unsafe { call!(api, aclrtCreateStream(raw)) })?;
        let held = core.own(move |api| {
            let stream = stream;
            // SAFETY: the stream never runs work, and the capture is over.
            drop(unsafe { call!(api, aclrtDestroyStream(stream.0)) });
        });
        let entered = core.enter()?;
        // The other modes would forbid unrelated blocking calls meanwhile.
        let mode = aclmdlRICaptureMode::ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
        // SAFETY: the stream is alive.
        unsafe { call!(entered.api, aclmdlRICaptureBegin(stream.0, mode)) }?;
        Ok(Self { core, stream, active: true, _destroys_stream: held })
    }

    fn end(&mut self) -> Result<Handle> {
        let entered = self.core.raw.enter()?;
        let mut model = Handle::NULL;
        // SAFETY: the stream is alive, and the output is a valid place.
        unsafe { call!(entered.api, aclmdlRICaptureEnd(self.stream.0, &mut model.0)) }?;
        self.active = false;
        if model == Handle::NULL {
            return Err(Error::new(ErrorKind::Other, "CANN ended the capture without a graph"));
        }
        Ok(model)
    }
}

impl Drop for Capture<'_> {
    fn drop(&mut self) {
        if self.active
            && let Ok(model) = self.end()
        {
            // SAFETY: the model was never replayed.
            drop(self.core.own(move |api| unsafe { destroy_model(api, model) }));
        }
    }
}

/// # Safety
/// The model is not running, and is not used again.
unsafe fn destroy_model(api: &Api, model: Handle) {
    // SAFETY: the caller's duty.
    drop(unsafe { call!(api, aclmdlRIDestroy(model.0)) });
}

impl fmt::Debug for Graph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("raw", &self.model.0).finish()
    }
}
