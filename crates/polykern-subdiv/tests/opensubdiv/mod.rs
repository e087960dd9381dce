//! OpenSubdiv, through `reference.cpp`. The tests and the benchmark share this.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use polykern_subdiv::{Location, Scheme};
use tempfile::TempDir;

/// The program.
pub(crate) struct Reference {
    program: PathBuf,
    _folder: TempDir,
}

impl Reference {
    /// Builds it, unless `POLYKERN_OSD_REFERENCE` names one that was built elsewhere.
    pub(crate) fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        if let Some(program) = env::var_os("POLYKERN_OSD_REFERENCE") {
            return Ok(Self { program: program.into(), _folder: folder });
        }
        let [source, program] = ["reference.cpp", "reference"].map(|name| folder.path().join(name));
        fs::write(&source, include_str!("reference.cpp"))?;
        let mut build = Command::new("c++");
        build
            .args(["-std=c++17", "-O2", "-pthread", "-o"])
            .args([&program, &source])
            .arg("-losdCPU");
        let output = build.output().context("cannot run `c++`")?;
        let log = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "cannot build on OpenSubdiv (Debian's libosd-dev):\n{log}"
        );
        Ok(Self { program, _folder: folder })
    }

    /// Runs one of its commands on the text of an OBJ file.
    pub(crate) fn run(
        &self,
        command: &str,
        (mesh, scheme): (&str, Scheme),
        level: usize,
        locations: &[Location],
    ) -> Result<Arrays> {
        let folder = tempfile::tempdir()?;
        let files = ["mesh.obj", "locations"].map(|name| folder.path().join(name));
        fs::write(&files[0], mesh)?;
        fs::write(&files[1], bytemuck::cast_slice(locations))?;
        let (name, _) =
            SCHEMES.iter().find(|(_, own)| *own == scheme).context("an unknown scheme")?;

        let mut process = Command::new(&self.program);
        process.args([command, name, &level.to_string()]).args(files).stdout(Stdio::piped());
        let mut child = process.spawn().with_context(|| format!("cannot run {process:?}"))?;
        let arrays = Arrays::read(child.stdout.take().context("no pipe")?);
        let status = child.wait()?;
        ensure!(status.success(), "OpenSubdiv's `{command}` ended with {status}");
        Ok(arrays?)
    }
}

const SCHEMES: [(&str, Scheme); 3] =
    [("bilinear", Scheme::Bilinear), ("catmark", Scheme::CatmullClark), ("loop", Scheme::Loop)];

/// The scheme that a name such as `catmark_car.obj` starts with.
pub(crate) fn scheme_of(file: &Path) -> Option<Scheme> {
    let name = file.file_name()?.to_str()?;
    SCHEMES.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|&(_, scheme)| scheme)
}

/// What a command printed.
pub(crate) struct Arrays(Vec<Vec<u32>>);

impl Arrays {
    pub(crate) fn read(input: impl Read) -> io::Result<Self> {
        let (mut input, mut arrays) = (BufReader::new(input), Vec::new());
        while !input.fill_buf()?.is_empty() {
            let mut count = [0; 8];
            input.read_exact(&mut count)?;
            let mut array = vec![0; u64::from_le_bytes(count) as usize];
            input.read_exact(bytemuck::cast_slice_mut(&mut array))?;
            arrays.push(array);
        }
        Ok(Self(arrays))
    }

    /// `N` arrays from the one at `first`.
    pub(crate) fn get<T: bytemuck::Pod, const N: usize>(&self, first: usize) -> [&[T]; N] {
        std::array::from_fn(|index| bytemuck::cast_slice(&self.0[first + index]))
    }
}
