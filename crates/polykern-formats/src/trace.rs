//! A profile in the Trace Event format, which Perfetto and `chrome://tracing` open.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::time::Duration;

use serde_json::{Value, json};

/// The version of the names and arguments that the events have.
const VERSION: u32 = 1;
/// The device is a process, and its queues are threads. Perfetto keeps the id 0 for idleness.
const PROCESS: usize = 1;
const FIRST_THREAD: usize = 2;

/// One stretch of work on one queue.
#[derive(Debug)]
pub struct Span<'a> {
    /// What was done.
    pub work: Work<'a>,
    /// The queue, numbered from 0.
    pub queue: usize,
    /// When it started, counted from the start of the profile.
    pub start: Duration,
    /// How long it took.
    pub duration: Duration,
}

/// What a [`Span`] was spent on.
#[derive(Debug)]
#[expect(missing_docs, reason = "they are those of `polykern::profile::Work`")]
pub enum Work<'a> {
    Launch { kernel: &'a str, groups: [usize; 3], group_size: [usize; 3] },
    Upload { bytes: usize },
    Download { bytes: usize },
    Copy { bytes: usize },
    Fill { bytes: usize },
    Replay { commands: usize },
    Other,
}

/// Writes the trace of a device, with a track for each queue.
///
/// # Errors
///
/// Those of `out`.
pub fn write<'a>(
    mut out: impl Write,
    device: &str,
    spans: impl Iterator<Item = Span<'a>> + Clone,
) -> io::Result<()> {
    let queues: BTreeSet<_> = spans.clone().map(|span| span.queue).collect();
    let names = queues.into_iter().map(|queue| {
        json!({
            "ph": "M", "name": "thread_name", "pid": PROCESS, "tid": FIRST_THREAD + queue,
            "args": { "name": format!("queue {queue}") },
        })
    });
    let device =
        json!({ "ph": "M", "name": "process_name", "pid": PROCESS, "args": { "name": device } });
    // Event by event, as a tree of them all would take many times the profile's memory.
    write!(out, "{{\"traceEvents\":[\n{device}")?;
    for event in names.chain(spans.map(event)) {
        write!(out, ",\n{event}")?;
    }
    let about = json!({ "format": "polykern-trace", "version": VERSION });
    writeln!(out, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{about}}}")
}

#[inline]
fn event(span: Span<'_>) -> Value {
    let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
    let memory = |name, bytes: Option<usize>| (name, "memory", json!({ "bytes": bytes }));
    let (name, category, args) = match span.work {
        Work::Launch { kernel, groups, group_size } => {
            (kernel, "kernel", json!({ "groups": groups, "group_size": group_size }))
        }
        Work::Replay { commands } => ("[replay]", "graph", json!({ "commands": commands })),
        Work::Upload { bytes } => memory("[upload]", Some(bytes)),
        Work::Download { bytes } => memory("[download]", Some(bytes)),
        Work::Copy { bytes } => memory("[copy]", Some(bytes)),
        Work::Fill { bytes } => memory("[fill]", Some(bytes)),
        Work::Other => memory("[other]", None),
    };
    json!({
        "ph": "X", "name": name, "cat": category, "args": args,
        "pid": PROCESS, "tid": FIRST_THREAD + span.queue,
        "ts": microseconds(span.start), "dur": microseconds(span.duration),
    })
}
