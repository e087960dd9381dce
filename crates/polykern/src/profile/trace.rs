//! A profile as a trace, which Perfetto and `chrome://tracing` open.

use std::io::{self, Write};
use std::path::Path;

use polykern_formats::trace;

use super::{Profile, Span, Work};
use crate::{Result, file};

impl Profile {
    /// Saves a trace that Perfetto opens, with a track for each queue. The file is written whole
    /// or not at all.
    ///
    /// # Errors
    ///
    /// `Io` if the file cannot be written.
    pub fn save_trace(&self, path: impl AsRef<Path>) -> Result<()> {
        file::replace(path.as_ref(), |out| self.write_trace(out))
    }

    /// Writes what [`save_trace`](Self::save_trace) saves: JSON in the Trace Event format.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write_trace(&self, out: impl Write) -> io::Result<()> {
        trace::write(out, &self.device, self.spans.iter().map(stored))
    }
}

fn stored(span: &Span) -> trace::Span<'_> {
    let work = match span.work {
        Work::Launch { ref kernel, groups, group_size } => {
            trace::Work::Launch { kernel, groups, group_size }
        }
        Work::Upload { bytes } => trace::Work::Upload { bytes },
        Work::Download { bytes } => trace::Work::Download { bytes },
        Work::Copy { bytes } => trace::Work::Copy { bytes },
        Work::Fill { bytes } => trace::Work::Fill { bytes },
        Work::Replay { commands } => trace::Work::Replay { commands },
        Work::Other => trace::Work::Other,
    };
    trace::Span { work, queue: span.queue, start: span.start, duration: span.duration }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::Value;

    use super::*;

    #[track_caller]
    fn check(profile: &Profile, sample: &[u8]) {
        let mut trace = Vec::new();
        profile.write_trace(&mut trace).unwrap();
        let [trace, sample] = [&trace[..], sample].map(serde_json::from_slice::<Value>);
        assert_eq!(trace.unwrap(), sample.unwrap());
    }

    #[test]
    fn the_format_is_that_of_the_samples() {
        check(&super::super::example(), include_bytes!("../../tests/samples/trace-v1.json"));

        let works = [Work::Download { bytes: 1 }, Work::Copy { bytes: 2 }, Work::Fill { bytes: 3 }];
        let duration = Duration::from_micros(1);
        let span = |(work, at)| Span { work, queue: 0, start: duration * at, duration };
        let spans = works.into_iter().chain([Work::Other]).zip(0..).map(span).collect();
        let profile = Profile { device: "test:0".into(), spans };
        check(&profile, include_bytes!("../../tests/samples/trace-memory-v1.json"));
    }
}
