//! The events of a running profile, and how they become spans.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use polykern_core::Command;

use super::{Span, Work};
use crate::ordering::{Follower, Observer, Timeline};
use crate::threads::{Mutex, lock};
use crate::{Error, Result, backend};

/// Polling costs a driver call, so it waits until this many events can be given back.
const UNPOLLED_EVENTS: usize = 256;

/// All that one profiler follows.
pub(super) struct Log {
    /// A completed event, from which times are counted.
    origin: Arc<dyn backend::Event>,
    tracks: Mutex<Vec<(Weak<Timeline>, Arc<Track>)>>,
    /// Why the profile has a gap. A queue's own work does not fail for the profile's sake.
    failure: OnceLock<Error>,
    has_stopped: AtomicBool,
}

/// The commands of one queue.
pub(super) struct Track {
    queue: usize,
    origin: Arc<dyn backend::Event>,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    /// Each with the number of the submission, if that was a replay.
    ended: Vec<(Span, Option<u64>)>,
    running: VecDeque<(Work, Option<u64>, Arc<dyn backend::Event>)>,
}

impl Log {
    pub(super) fn new(origin: Arc<dyn backend::Event>) -> Self {
        Self {
            origin,
            tracks: Mutex::default(),
            failure: OnceLock::new(),
            has_stopped: false.into(),
        }
    }

    /// Leaves each queue.
    pub(super) fn stop(&self) {
        self.has_stopped.store(true, Ordering::SeqCst);
        for (timeline, track) in &*lock(&self.tracks) {
            self.keep_failure(timeline.upgrade().map_or(Ok(()), |it| it.remove_observer(&**track)));
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// What a log that has stopped holds, in the order of the starts.
    #[inline]
    pub(super) fn spans(&self) -> Result<Vec<Span>> {
        self.check()?;
        let mut spans = Vec::new();
        let tracks = std::mem::take(&mut *lock(&self.tracks));
        for (timeline, track) in tracks {
            // A command's own event does not bring the reports of its checks.
            timeline.upgrade().map_or(Ok(()), |timeline| timeline.finish())?;
            let mut entries = std::mem::take(&mut *lock(&track.entries));
            while let Some((.., event)) = entries.running.front() {
                event.wait()?;
                track.end_oldest(&mut entries)?;
            }
            spans.extend(with_replays(&entries.ended));
        }
        // The sort is stable, so a replay stays ahead of its first command.
        spans.sort_by_key(|span| span.start);
        Ok(spans)
    }

    fn keep_failure(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.failure.get_or_init(|| error);
        }
    }
}

impl Follower for Log {
    fn follow(&self, timeline: &Arc<Timeline>) {
        let mut tracks = lock(&self.tracks);
        let (queue, origin) = (tracks.len(), self.origin.clone());
        let track = Arc::new(Track { queue, origin, entries: Mutex::default() });
        tracks.push((Arc::downgrade(timeline), track.clone()));
        drop(tracks);
        self.keep_failure(timeline.add_observer(track.clone()));
        if self.has_stopped.load(Ordering::SeqCst) {
            self.keep_failure(timeline.remove_observer(&*track));
        }
    }
}

impl Observer for Track {
    fn note(
        &self,
        command: &Command<'_>,
        kernel: Option<&str>,
        replay: Option<u64>,
        event: &Arc<dyn backend::Event>,
    ) {
        let entries = &mut *lock(&self.entries);
        entries.running.push_back((describe(command, kernel), replay, event.clone()));
        // An event that fails here stays, and fails again when the profile ends.
        while entries.running.len() > UNPOLLED_EVENTS
            && entries.running[0].2.is_complete().unwrap_or(false)
            && self.end_oldest(entries).is_ok()
        {}
    }
}

impl Track {
    /// Turns the oldest running command, which has completed, into a span.
    fn end_oldest(&self, entries: &mut Entries) -> Result<()> {
        let (work, replay, event) = &entries.running[0];
        // SAFETY: both events are of timed queues of one device, and have ended.
        let times = unsafe { event.span_since(&*self.origin) }?;
        // A queue runs one command at a time, but CUDA's starts lose digits as a run grows long.
        let earliest = entries.ended.last().map_or(Duration::ZERO, |(span, _)| span.end());
        let (start, duration) = (times.start.max(earliest), times.end.saturating_sub(times.start));
        let span = Span { work: work.clone(), queue: self.queue, start, duration };
        entries.ended.push((span, *replay));
        entries.running.pop_front();
        Ok(())
    }
}

fn describe(command: &Command<'_>, kernel: Option<&str>) -> Work {
    match (command, kernel) {
        (Command::Launch(launch), Some(kernel)) => Work::Launch {
            kernel: kernel.into(),
            groups: launch.groups,
            group_size: launch.group_size,
        },
        (Command::Write { host, .. }, _) => Work::Upload { bytes: host.len() },
        (Command::Read { host, .. }, _) => Work::Download { bytes: host.len() },
        (Command::Copy { size, .. }, _) => Work::Copy { bytes: *size },
        (Command::CopyToImage { info, .. } | Command::CopyFromImage { info, .. }, _) => {
            Work::Copy { bytes: info.size() }
        }
        (Command::Fill { size, .. }, _) => Work::Fill { bytes: *size },
        _ => Work::Other,
    }
}

/// The spans of one queue, with one more in front of and around the commands of each replay.
fn with_replays(ended: &[(Span, Option<u64>)]) -> impl Iterator<Item = Span> {
    ended.chunk_by(|(_, a), (_, b)| a == b).flat_map(|commands| {
        let ((first, replay), (last, _)) = (&commands[0], &commands[commands.len() - 1]);
        let around = replay.map(|_| Span {
            work: Work::Replay { commands: commands.len() },
            duration: last.end() - first.start,
            ..*first
        });
        around.into_iter().chain(commands.iter().map(|(span, _)| span.clone()))
    })
}
