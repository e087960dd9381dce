//! Queues, each with a thread that runs its commands in order, and their events.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{mem, thread};

use polykern_core::{Buffer, Command, Event, Queue, Result, bail, downcast, error};

use crate::device::Cores;
use crate::images::Image;
use crate::launch::Launch;
use crate::lock;
use crate::memory::HostBuffer;
use crate::progress::Progress;

#[derive(Debug)]
pub(crate) struct HostQueue {
    line: Arc<Line>,
    is_timed: bool,
}

#[derive(Debug)]
struct Line {
    cores: Arc<Cores>,
    /// It is there once the thread is.
    pending: Mutex<Option<Tasks>>,
    submitted: Progress,
    completed: Progress,
}

#[derive(Debug)]
struct Tasks {
    list: Vec<(Task, Range<usize>)>,
    /// Their arguments and patterns.
    bytes: Vec<u8>,
}

#[derive(Debug)]
enum Task {
    Launch(Launch),
    Copy { from: usize, to: usize, size: usize },
    Fill { to: usize, size: usize },
    Wait(HostEvent),
    NoteTime(Time),
    Stop,
}

type Time = Arc<OnceLock<Instant>>;

#[derive(Clone, Debug)]
struct HostEvent {
    line: Arc<Line>,
    /// The tasks up to it.
    count: u64,
    /// Its start and its end, on a timed queue.
    times: Option<[Time; 2]>,
}

impl Tasks {
    /// With room for a usual backlog, so that a submission allocates nothing.
    fn new() -> Self {
        Self { list: Vec::with_capacity(1024), bytes: Vec::with_capacity(128 << 10) }
    }
}

impl Task {
    fn of(command: &Command<'_>, cores: &Cores, bytes: &mut Vec<u8>) -> Result<Self> {
        let at = |buffer: &dyn Buffer, offset: usize| {
            Result::<_>::Ok(downcast::<HostBuffer>(buffer)?.address + offset)
        };
        let pixels = |image: &dyn Buffer| downcast(image).map(Image::address);
        let (from, to, size) = match *command {
            Command::Launch(ref launch) => {
                return Launch::new(launch, *lock(&cores.watch), bytes).map(Self::Launch);
            }
            Command::Fill { buffer, offset, size, pattern } => {
                bytes.extend(pattern);
                return Ok(Self::Fill { to: at(buffer, offset)?, size });
            }
            Command::Write { buffer, offset, host } => {
                (host.as_ptr() as *mut u8 as usize, at(buffer, offset)?, host.len())
            }
            Command::Read { buffer, offset, host } => {
                (at(buffer, offset)?, host.as_ptr() as *mut u8 as usize, host.len())
            }
            Command::Copy { source, source_offset, target, target_offset, size } => {
                (at(source, source_offset)?, at(target, target_offset)?, size)
            }
            Command::CopyToImage { buffer, offset, image, info } => {
                (at(buffer, offset)?, pixels(image)?, info.size())
            }
            Command::CopyFromImage { buffer, offset, image, info } => {
                (pixels(image)?, at(buffer, offset)?, info.size())
            }
            _ => bail!(Unsupported, "the host device has no such command"),
        };
        Ok(Self::Copy { from, to, size })
    }
}

/// # Safety
///
/// There are `size` bytes at `to`, which is a multiple of the pattern's length.
unsafe fn fill(to: *mut u8, size: usize, pattern: &[u8]) {
    /// Once so much is filled, that is copied again and again, from the cache.
    const RUN: usize = 16 << 10;

    // SAFETY: passed on to the caller.
    unsafe {
        if pattern.iter().all(|&byte| byte == pattern[0]) {
            return to.write_bytes(pattern[0], size);
        }
        to.copy_from_nonoverlapping(pattern.as_ptr(), pattern.len());
        let (mut filled, mut run) = (pattern.len(), pattern.len());
        while filled < size {
            to.add(filled).copy_from_nonoverlapping(to, run.min(size - filled));
            filled += run;
            run = if run < RUN { filled } else { run };
        }
    }
}

impl Line {
    fn serve(&self, mut tasks: Tasks) {
        loop {
            self.submitted.wait_for(self.completed.count() + 1);
            lock(&self.pending).iter_mut().for_each(|pending| mem::swap(pending, &mut tasks));
            for (task, bytes) in tasks.list.drain(..) {
                let bytes = &tasks.bytes[bytes];
                // SAFETY: whoever submitted the commands has vouched for their memory.
                unsafe {
                    match task {
                        Task::Launch(launch) if self.cores.fault.get().is_none() => {
                            launch.run(bytes, &self.cores)
                        }
                        Task::Launch(_) => {}
                        Task::Copy { from, to, size } => {
                            (to as *mut u8).copy_from_nonoverlapping(from as *const u8, size)
                        }
                        Task::Fill { to, size } => fill(to as *mut u8, size, bytes),
                        Task::Wait(event) => event.line.completed.wait_for(event.count),
                        Task::NoteTime(time) => _ = time.set(Instant::now()),
                        Task::Stop => return,
                    }
                }
                self.completed.advance(1);
            }
            tasks.bytes.clear();
        }
    }
}

impl HostQueue {
    pub(crate) fn new(cores: Arc<Cores>) -> Self {
        let (submitted, completed) = Default::default();
        Self {
            line: Arc::new(Line { cores, pending: Mutex::new(None), submitted, completed }),
            is_timed: false,
        }
    }

    fn push(&self, task: impl FnOnce(&mut Vec<u8>) -> Result<Task>) -> Result<()> {
        let mut pending = lock(&self.line.pending);
        let tasks = match &mut *pending {
            Some(tasks) => tasks,
            None => {
                let (line, builder) =
                    (self.line.clone(), thread::Builder::new().name("polykern-queue".into()));
                let started = builder.spawn(move || line.serve(Tasks::new()));
                started.map_err(|cause| {
                    error!(OutOfMemory, "cannot start a thread").caused_by(cause)
                })?;
                pending.insert(Tasks::new())
            }
        };
        let start = tasks.bytes.len();
        tasks.list.push((task(&mut tasks.bytes)?, start..tasks.bytes.len()));
        self.line.submitted.advance(1);
        Ok(())
    }

    fn note_time(&self) -> Result<Option<Time>> {
        let time = self.is_timed.then(Time::default);
        time.iter().try_for_each(|time| self.push(|_| Ok(Task::NoteTime(time.clone()))))?;
        Ok(time)
    }

    fn event(&self, times: Option<(Time, Time)>) -> HostEvent {
        HostEvent {
            line: self.line.clone(),
            count: self.line.submitted.count(),
            times: times.map(Into::into),
        }
    }
}

impl Drop for HostQueue {
    fn drop(&mut self) {
        if lock(&self.line.pending).is_some() {
            _ = self.push(|_| Ok(Task::Stop));
        }
    }
}

impl Queue for HostQueue {
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()> {
        self.push(|bytes| Task::of(command, &self.line.cores, bytes))
    }

    unsafe fn submit_with_event(&self, command: &Command<'_>) -> Result<Box<dyn Event>> {
        let start = self.note_time()?;
        // SAFETY: passed on to the caller.
        unsafe { self.submit(command) }?;
        Ok(Box::new(self.event(start.zip(self.note_time()?))))
    }

    fn record(&self) -> Result<Box<dyn Event>> {
        Ok(Box::new(self.event(self.note_time()?.map(|now| (now.clone(), now)))))
    }

    unsafe fn wait_for(&self, event: &dyn Event) -> Result<()> {
        self.push(|_| downcast(event).cloned().map(Task::Wait))
    }

    fn flush(&self) -> Result<()> {
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.event(None).wait()
    }

    fn timed(&self) -> Result<Box<dyn Queue>> {
        let mut queue = Self::new(self.line.cores.clone());
        queue.is_timed = true;
        Ok(Box::new(queue))
    }
}

impl HostEvent {
    fn time(&self, which: usize) -> Result<Instant> {
        let time = self.times.as_ref().and_then(|times| times[which].get().copied());
        time.ok_or_else(|| error!(Invalid, "the event has no time"))
    }
}

impl Event for HostEvent {
    fn is_complete(&self) -> Result<bool> {
        let is_complete = self.line.completed.count() >= self.count;
        self.line.cores.health().map(|()| is_complete)
    }

    fn wait(&self) -> Result<()> {
        self.line.completed.wait_for(self.count);
        self.line.cores.health()
    }

    unsafe fn span_since(&self, origin: &dyn Event) -> Result<Range<Duration>> {
        let origin = downcast::<Self>(origin)?.time(1)?;
        Ok(self.time(0)?.duration_since(origin)..self.time(1)?.duration_since(origin))
    }
}
