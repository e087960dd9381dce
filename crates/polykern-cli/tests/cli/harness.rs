//! Runs the real program in a folder of its own.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use polykern::{Language, discover};
use serde_json::Value;
use tempfile::TempDir;

macro_rules! embed {
    ($folder:literal: $($name:literal),+) => {
        [$(($name, include_bytes!(concat!($folder, "/", $name)).as_slice())),+]
    };
}

const KERNELS: &[(&str, &[u8])] =
    &embed!("kernels": "portable.pk", "native.cl", "native.cu", "structs.pk");

/// Inputs and expected results, all saved by NumPy. Those named after a type hold the same array,
/// `arange(24).reshape(2, 3, 4) * 5 % 24`, and `doubled` is twice that.
const ARRAYS: &[(&str, &[u8])] = &embed!("arrays":
    "bodies_big_endian.npy", "bodies_grown.npy", "bodies_packed.npy", "body.npy",
    "complex_big_endian.npy", "conjugated.npy", "doubled.npy", "empty.npy", "f16.npy", "f32.npy",
    "f32_big_endian.npy", "f32_fortran.npy", "f32_version_3.npy", "f64_big_endian_fortran.npy",
    "i64.npy", "mask.npy", "objects.npy", "points.npy", "points_moved.npy", "scalar.npy",
    "stars.npy", "stars_with_mass.npy", "steps_signed.npy", "steps_swapped.npy", "tenths.npy",
    "text.npy", "u8.npy"
);

/// The id and language of every device. There is at least one.
pub(crate) fn devices() -> Vec<(String, Language)> {
    let discovery = discover();
    let all = discovery.select("all").unwrap();
    all.iter().map(|device| (device.id().to_owned(), device.info().language)).collect()
}

/// The file `stem` in the language that a device's compiler is given.
pub(crate) fn native(stem: &str, language: Language) -> String {
    match language {
        Language::Cuda => format!("{stem}.cu"),
        Language::OpenCl => format!("{stem}.cl"),
        other => panic!("the tests have no files in {other}"),
    }
}

/// A temporary folder that holds the kernels and the arrays.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        // While a loader starts, a child would inherit only the first of its drivers.
        discover();
        let folder = Self(TempDir::new().unwrap());
        KERNELS.iter().chain(ARRAYS).for_each(|(name, content)| folder.write(name, content));
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// `polykern` with the words of `line` as its arguments.
    pub(crate) fn command(&self, line: &str) -> Command {
        // A bundle's script sets the variable at run time.
        let program = std::env::var_os("CARGO_BIN_EXE_polykern");
        let mut command = Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_polykern").into()));
        command.args(line.split_whitespace()).current_dir(&self.0).stdin(Stdio::null());
        command.env_remove("POLYKERN_DEVICE").env_remove("POLYKERN_LOG");
        command
    }

    /// What a command that succeeds writes to stdout.
    #[track_caller]
    pub(crate) fn stdout(&self, line: &str) -> String {
        finish(&mut self.command(line), 0).0
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.stdout(line)).unwrap()
    }

    /// Checks that a command fails with `code`, has no results, and says `expected`.
    #[track_caller]
    pub(crate) fn refuses(&self, line: &str, code: i32, expected: &str) {
        let (stdout, stderr) = finish(&mut self.command(line), code);
        assert_eq!(stdout, "", "{line}");
        assert!(stderr.contains(expected), "{line}\nshould say: {expected}\nbut says: {stderr}");
    }

    /// Checks that two .npy files have the same dtype, shape, order and data.
    #[track_caller]
    pub(crate) fn assert_same_array(&self, actual: &str, expected: &str) {
        let read = |name| {
            let content = fs::read(self.path(name)).unwrap();
            let mut data = &content[..];
            let header = npyz::NpyHeader::from_reader(&mut data).unwrap();
            (header.dtype(), header.shape().to_vec(), header.order(), data.to_vec())
        };
        assert_eq!(read(actual), read(expected), "{actual} and {expected}");
    }
}

/// Runs a command, checks its exit code, and returns its stdout and stderr.
#[track_caller]
pub(crate) fn finish(command: &mut Command, code: i32) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(status.code(), Some(code), "{command:?}\n{stdout}{stderr}");
    (stdout, stderr)
}
