//! The timeline of what ran: a trace file in the JSON format that Perfetto opens, and a task log.
//!
//! Its times are modelled, not measured. A task starts once it has been submitted and all that it
//! waits for has ended, so streams overlap exactly where the program allows them to.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use crate::prelude::*;

/// A device's ordinal and a stream's id.
pub(crate) type Track = (i32, u32);

/// A task that has run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskRecord {
    /// The kernel's or the operator's name, or the call that queued it.
    pub name: String,
    /// `kernel`, `copy`, `collective` or `control`.
    pub category: &'static str,
    /// The ordinal of its device.
    pub device: i32,
    /// The id of its stream on that device.
    pub stream: u32,
    /// When it began and ended, in modelled time.
    pub time: Range<Duration>,
    /// How many bytes it read and wrote.
    pub bytes: usize,
}

/// A trace on disk. It is complete JSON after each flush, and more can still be added.
pub(crate) struct TraceFile {
    path: PathBuf,
    /// `None` after a failed write.
    output: Option<BufWriter<File>>,
    named: HashSet<Track>,
    arrows: u64,
}

impl TraceFile {
    pub(crate) fn create(path: &Path) -> Result<Arc<Mutex<Self>>> {
        let file = File::create(path).or_else(|why| {
            bail!(ACL_ERROR_INVALID_FILE, "cannot write the trace {}: {why}", path.display())
        })?;
        let mut trace = Self {
            path: path.into(),
            output: Some(BufWriter::new(file)),
            named: HashSet::new(),
            arrows: 0,
        };
        let first = json!({"ph": "M", "name": "trace_source", "pid": 0, "args": {"name": "ascend-sim, modelled time"}});
        trace.write(|output| write!(output, "[{first}"));
        trace.flush();
        Ok(Arc::new(Mutex::new(trace)))
    }

    fn write(&mut self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        if let Some(Err(why)) = self.output.as_mut().map(write) {
            eprintln!("the simulator cannot write the trace {}: {why}", self.path.display());
            self.output = None;
        }
    }

    fn add(&mut self, (device, stream): Track, time: Duration, mut event: Value) {
        // Perfetto keeps process and thread 0 for the kernel's idle task.
        let (pid, tid) = (device + 1, stream + 1);
        if self.named.insert((device, stream)) {
            for (what, name) in [
                ("process_name", format!("device {device}")),
                ("thread_name", format!("stream {stream}")),
            ] {
                let name = json!({"ph": "M", "name": what, "pid": pid, "tid": tid, "args": {"name": name}});
                self.write(|output| write!(output, ",\n{name}"));
            }
        }
        (event["pid"], event["tid"], event["ts"]) =
            (pid.into(), tid.into(), microseconds(time).into());
        self.write(|output| write!(output, ",\n{event}"));
    }

    fn flush(&mut self) {
        const END: &[u8] = b"\n]\n";
        self.write(|output| {
            output
                .write_all(END)
                .and_then(|()| output.seek(SeekFrom::Current(-(END.len() as i64))).map(drop))
        });
    }
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

/// Where a world's timeline goes, if anywhere.
#[derive(Default)]
pub(crate) struct Timeline {
    pub(crate) trace: Option<Arc<Mutex<TraceFile>>>,
    pub(crate) log: Option<Mutex<Vec<TaskRecord>>>,
}

impl Timeline {
    pub(crate) fn task(
        &self,
        track: Track,
        name: &str,
        unit: Unit,
        time: Range<Duration>,
        bytes: usize,
    ) {
        let category = unit.category();
        if let Some(trace) = &self.trace {
            let duration = microseconds(time.end - time.start);
            trace.lock().add(track, time.start, json!({"ph": "X", "name": name, "cat": category, "dur": duration, "args": {"bytes": bytes}}));
        }
        if let Some(log) = &self.log {
            log.lock().push(TaskRecord {
                name: name.into(),
                category,
                device: track.0,
                stream: track.1,
                time,
                bytes,
            });
        }
    }

    /// A wait that began at `since`, for a record that was reached at `recorded`.
    pub(crate) fn wait(&self, from: Track, recorded: Duration, to: Track, since: Duration) {
        let Some(trace) = self.trace.as_ref().filter(|_| from != to) else {
            return;
        };
        let mut trace = trace.lock();
        trace.arrows += 1;
        let (id, end) = (trace.arrows, since.max(recorded));
        // An arrow joins two slices, and is drawn forwards only if they are in time order.
        trace.add(from, recorded, json!({"ph": "X", "name": "record", "cat": "event", "dur": 0}));
        trace.add(from, recorded, json!({"ph": "s", "name": "wait", "cat": "event", "id": id}));
        trace.add(to, end, json!({"ph": "X", "name": "wait", "cat": "event", "dur": 0, "args": {"waited_us": microseconds(end - since)}}));
        trace.add(to, end, json!({"ph": "f", "bp": "e", "name": "wait", "cat": "event", "id": id}));
    }

    pub(crate) fn marker(&self, track: Track, text: &str, time: Duration) {
        if let Some(trace) = &self.trace {
            trace.lock().add(
                track,
                time,
                json!({"ph": "i", "s": "t", "name": text, "cat": "marker"}),
            );
        }
    }

    pub(crate) fn memory(&self, device: i32, time: Duration, bytes: u64) {
        if let Some(trace) = &self.trace {
            trace.lock().add(
                (device, 0),
                time,
                json!({"ph": "C", "name": "memory in use", "args": {"bytes": bytes}}),
            );
        }
    }

    pub(crate) fn flush(&self) {
        if let Some(trace) = &self.trace {
            trace.lock().flush();
        }
    }
}
