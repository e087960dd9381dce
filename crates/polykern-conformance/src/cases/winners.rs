//! The tuner's winners on disk.

use std::path::PathBuf;
use std::{fs, thread};

use polykern::tune::Tuned;
use polykern::{Result, Tuner};
use tempfile::TempDir;

use super::tuning::{Bench, TUNING};
use crate::check::{Check, Stop, ensure, equal};
use crate::{Case, Fixture};

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("winners/used-again", used_again),
        Case::new("winners/damaged-file", damaged_file).provoking_warnings(),
        Case::new("winners/newer-file", newer_file).provoking_warnings(),
        Case::new("winners/unwritable-folder", unwritable_folder).provoking_warnings(),
        Case::new("winners/written-at-once", written_at_once),
    ]
}

/// A folder of winners that is empty at first.
struct Store {
    bench: Bench,
    folder: TempDir,
}

impl Store {
    fn new(t: &Fixture) -> Check<Self> {
        Ok(Self { bench: Bench::new(t)?, folder: tempfile::tempdir()? })
    }

    fn tuner<'a>(&self, size: usize) -> Tuner<'a> {
        self.describe(self.bench.tuner(), size)
    }

    fn describe<'a>(&self, tuner: Tuner<'a>, size: usize) -> Tuner<'a> {
        tuner.vary("factor", [1, 2]).problem_size([size]).store(self.folder.path().join("new"))
    }

    fn tune(&self, size: usize) -> Result<Tuned> {
        self.bench.run(self.tuner(size))
    }

    /// Tunes, and gives the winner's file with its text.
    fn fill(&self) -> Check<(PathBuf, String)> {
        let file = self.tune(1)?.file().ok_or_else(|| Stop::fail("no file"))?.to_owned();
        Ok((file.clone(), fs::read_to_string(file)?))
    }
}

fn used_again(t: &Fixture) -> Check {
    let store = Store::new(t)?;
    ensure(store.tuner(1000).stored()?.is_none(), "an empty folder has a winner")?;
    let (first, second) = (store.tune(1000)?, store.tune(513)?);
    equal((first.trials().len(), second.trials().len()), (2, 0))?;
    equal((second.config(), second.time()), (first.config(), first.time()))?;
    equal(store.bench.run(store.tuner(1000).retune())?.trials().len(), 2)?;

    let device = &store.bench.t.device;
    let (source, edited) = (TUNING.source(), TUNING.source().define("STEP", 2));
    for (other, is_stored) in [
        (store.describe(Tuner::new(&t.device, &source, "step_up"), 1024), true),
        (store.tuner(1025), false),
        (store.tuner(1000).require(|config| config["factor"] == 1), false),
        (store.describe(Tuner::new(device, &edited, "step_up"), 1000), false),
        (store.describe(Tuner::new(device, &source, "write_and_read"), 1000), false),
    ] {
        equal(other.stored()?.is_some(), is_stored)?;
    }
    Ok(())
}

fn damaged_file(t: &Fixture) -> Check {
    let store = Store::new(t)?;
    let (file, text) = store.fill()?;
    for damaged in [&text[..text.len() / 2], &text.replace("\"factor\": ", "\"factor\": 9")] {
        fs::write(&file, damaged)?;
        equal([store.tune(1)?.trials().len(), store.tune(1)?.trials().len()], [2, 0])?;
    }
    Ok(())
}

fn newer_file(t: &Fixture) -> Check {
    let (store, newer) = (Store::new(t)?, r#"{ "version": 2, "winners": [] }"#);
    let (file, _) = store.fill()?;
    fs::write(&file, newer)?;
    let tuned = store.tune(1)?;
    equal((tuned.trials().len(), tuned.file()), (2, None))?;
    equal(fs::read_to_string(file)?, newer)
}

fn unwritable_folder(t: &Fixture) -> Check {
    let store = Store::new(t)?;
    fs::write(store.folder.path().join("new"), "a file in the folder's place")?;
    let tuned = store.tune(1)?;
    equal((tuned.trials().len(), tuned.file()), (2, None))
}

/// Two threads for each of two classes of size.
fn written_at_once(t: &Fixture) -> Check {
    let store = &Store::new(t)?;
    let outcomes = thread::scope(|scope| {
        let tune = |size| scope.spawn(move || store.bench.run(store.tuner(size).retune()));
        [1, 2, 1, 2].map(tune).map(|thread| thread.join())
    });
    for outcome in outcomes {
        let tuned = outcome.map_err(|_| Stop::fail("a thread panicked"))??;
        ensure(tuned.file().is_some(), "a winner was not stored")?;
    }
    equal([store.tune(1)?.trials().len(), store.tune(2)?.trials().len()], [0, 0])?;
    equal(fs::read_dir(store.folder.path().join("new"))?.count(), 2)
}
