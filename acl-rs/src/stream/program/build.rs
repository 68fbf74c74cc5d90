//! Turning a recorded program into work.

use std::ptr;

use acl_sys::{ACL_MODEL_STREAM_FLAG_HEAD, ACL_STREAM_PERSISTENT};

use super::Program;
use super::scaffold::{Scaffold, Table, has_inline_labels};
use crate::error::{Result, call};
use crate::graph::Recording;
use crate::order::RawStream;
use crate::sync::{Deadline, Handle, lock};
use crate::{Graph, Stream};

impl<'context> Stream<'context> {
    /// Records work with branches and loops in it, and queues it once.
    ///
    /// What can be recorded is as for [`capture`](Self::capture), and a buffer that is made on a path
    /// not taken is zero. CANN 8.1 has no way to run a program. The legacy releases have, and there
    /// this call waits for it.
    ///
    /// ```
    /// let stream = acl_rs::Context::shared(0)?.create_stream()?;
    /// // A queue of flags, which each turn of the loop moves up by one.
    /// let mut queue = stream.upload(&[1u32, 1, 1, 0, 7])?;
    /// let mut flag = stream.upload(&[1u32])?;
    ///
    /// let queued = stream.run_program(|program| {
    ///     program.repeat_while(&mut flag, |flag| {
    ///         let rest = program.duplicate(&queue.slice(1..)?)?;
    ///         program.copy(&rest, &mut queue.slice_mut(..4)?)?;
    ///         program.copy(&queue.slice(..1)?, flag)
    ///     })
    /// });
    /// # if queued.as_ref().is_err_and(|error| error.kind() == acl_rs::ErrorKind::Unsupported) { return Ok(()); }
    /// queued?;
    /// assert_eq!(stream.download(&queue)?, [0, 7, 7, 7, 7]);
    /// # Ok::<(), acl_rs::Error>(())
    /// ```
    pub fn run_program<R>(
        &self,
        record: impl FnOnce(&Program<'_, 'context>) -> Result<R>,
    ) -> Result<R> {
        if has_inline_labels(self.core.api) {
            return self.run_inline(record);
        }
        let (graph, result) = self.build_program(record)?;
        self.replay(&graph).map(|()| result)
    }

    /// Like [`run_program`](Self::run_program), but gives a graph to [`replay`](Self::replay) any
    /// number of times. It needs CANN 8.5.
    #[doc(alias(
        "aclmdlRIBuildBegin",
        "aclmdlRIBindStream",
        "aclmdlRIEndTask",
        "aclmdlRIBuildEnd"
    ))]
    pub fn build_program<R>(
        &self,
        record: impl FnOnce(&Program<'_, 'context>) -> Result<R>,
    ) -> Result<(Graph<'context>, R)> {
        self.running_lane("a program")?;
        let (core, api) = (self.core, self.core.api);
        let entered = core.enter()?;
        let scaffold = Scaffold::new(core);
        let mut model = Handle::NULL;
        // SAFETY: the output is a valid place.
        unsafe { call!(api, aclmdlRIBuildBegin(&mut model.0, 0)) }?;
        lock(&scaffold.parts).model = Some(model);
        // SAFETY: the output is a valid place.
        let stream = core.create_stream(|api, raw| unsafe {
            call!(api, aclrtCreateStreamWithConfig(raw, 0, ACL_STREAM_PERSISTENT))
        })?;
        lock(&scaffold.parts).stream = Some(stream);
        // SAFETY: the scaffold keeps both alive.
        unsafe { call!(api, aclmdlRIBindStream(model.0, stream.0, ACL_MODEL_STREAM_FLAG_HEAD)) }?;
        lock(&scaffold.parts).bound = true;
        drop(entered);

        let recording = Recording::new(self, stream.0);
        let result = Program::record(recording.stream(), &scaffold, record)?;
        let recorded = recording.stream();
        // SAFETY: the scaffold keeps both alive, and the graph keeps the scaffold.
        recorded.submit(&[scaffold.held.shared()], |api, stream| unsafe {
            call!(api, aclmdlRIEndTask(model.0, stream))?;
            call!(api, aclmdlRIBuildEnd(model.0, ptr::null_mut()))
        })?;
        Ok((recording.finish(model.0, Scaffold::destructor(&scaffold.parts)), result))
    }

    /// With no model to hold the work back until we know what it must wait for, a stream of its own
    /// jumps over it, waits, and jumps back.
    fn run_inline<R>(&self, record: impl FnOnce(&Program<'_, 'context>) -> Result<R>) -> Result<R> {
        self.running_lane("a program")?;
        let core = self.core;
        // SAFETY: the output is a valid place.
        let handle =
            core.create_stream(|api, raw| unsafe { call!(api, aclrtCreateStream(raw)) })?;
        let side = Stream::owning(core, RawStream { handle, owned: true });
        let scaffold = Scaffold::new(core);
        let [start, end, gate] = [c"start", c"end", c"gate"].map(|name| scaffold.table(1, name));
        let (start, end, gate) = (start?, end?, gate?);

        let recording = Recording::new(self, handle.0);
        // SAFETY: here and below, the stream is stamped as using the scaffold, and inline jumps need no word.
        side.submit(&[scaffold.held.shared()], |api, stream| unsafe {
            gate.jump(api, ptr::null_mut(), stream)
        })?;
        let skipping = Landing { side: &side, label: gate };
        // SAFETY: as above.
        side.submit(&[], |api, stream| unsafe { start.place(api, 0, stream) })?;
        let result = Program::record(recording.stream(), &scaffold, record)?;
        // SAFETY: as above.
        side.submit(&[], |api, stream| unsafe { end.jump(api, ptr::null_mut(), stream) })?;
        drop(skipping);

        side.wait(&self.record()?)?;
        let graph = recording.finish(ptr::null_mut(), Scaffold::destructor(&scaffold.parts));
        let leaving = Landing { side: &side, label: end };
        // SAFETY: as above, and `submit` orders the program after other work on all that it uses.
        side.submit(&graph.accesses(), |api, stream| unsafe {
            start.jump(api, ptr::null_mut(), stream)
        })?;
        drop(leaving);
        side.synchronize().map(|()| result)
    }
}

/// A label that a stream may be skipping to. Dropping the value places it and drains the stream,
/// also after an error or a panic, while what the queued tasks name is still alive.
struct Landing<'a, 'context> {
    side: &'a Stream<'context>,
    label: Table,
}

impl Drop for Landing<'_, '_> {
    fn drop(&mut self) {
        let Stream { core, lane, raw, .. } = self.side;
        // Without the label the stream is lost, so this works in a failed context, and tries twice.
        let place = || {
            let entered = core.raw.enter()?;
            // SAFETY: the scaffold outlives this value.
            unsafe { self.label.place(entered.api, 0, raw.0) }.map(|()| entered)
        };
        let drained =
            place().or_else(|_| place()).and_then(|_entered| core.drain(lane, Deadline::NEVER));
        if let Err(error) = drained {
            core.fail(error);
        }
    }
}
