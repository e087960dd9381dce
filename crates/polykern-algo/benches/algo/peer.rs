//! CUB and Boost.Compute. Each case is built into a library of its own, and runs on our queue and buffers.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use libloading::Library;
use polykern::{Buffer, Device, DeviceKind, Language, RawBuffer, RawQueue};

use crate::case::{Algorithm, Case, Memory};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Peer {
    Cub,
    Boost,
}

/// As in `call.h`.
#[repr(C)]
struct Call {
    queue: *mut c_void,
    buffers: [*mut c_void; 7],
    scratch_size: usize,
    first: usize,
    len: usize,
}

/// One case of a peer, ready to run on `Memory`.
pub(crate) struct Loaded {
    run: unsafe extern "C" fn(&mut Call) -> i32,
    call: Call,
}

impl Peer {
    pub(crate) fn of(device: &Device, case: Case) -> Option<Self> {
        let is_boosts =
            matches!(case.algorithm, Algorithm::Reduce | Algorithm::Scan | Algorithm::Sort);
        match (device.info().language, device.info().kind) {
            (Language::Cuda, _) if case.algorithm != Algorithm::Copy => Some(Self::Cub),
            (_, DeviceKind::Cpu) if is_boosts && device.queue().export().is_ok() => {
                Some(Self::Boost)
            }
            _ => None,
        }
    }

    /// Compiles the case into `folder`, unless it is there.
    pub(crate) fn build(self, case: Case, device: &Device, folder: &Path) -> Result<PathBuf> {
        let library = folder.join(format!("{self:?}-{}.so", case.to_string().replace(' ', "-")));
        if library.exists() {
            return Ok(library);
        }
        let (sources, architecture) =
            (tempfile::tempdir()?, device.info().architecture.as_deref().unwrap_or("native"));
        let (compiler, name, text, options) = match self {
            Self::Cub => (
                "nvcc",
                "cub.cu",
                include_str!("cub.cu"),
                format!("-Xcompiler=-fPIC -arch={architecture}"),
            ),
            Self::Boost => ("g++", "boost.cpp", include_str!("boost.cpp"), "-fPIC -lOpenCL".into()),
        };
        std::fs::write(sources.path().join("call.h"), include_str!("call.h"))?;
        std::fs::write(sources.path().join(name), text)?;
        let mut command = Command::new(compiler);
        command
            .arg(sources.path().join(name))
            .args(["-std=c++17", "-O3", "-shared", "-o"])
            .arg(&library);
        let output = command.args(options.split(' ')).args(case.defines()).output();
        let output = output.with_context(|| format!("cannot run {compiler}"))?;
        ensure!(
            output.status.success(),
            "{compiler} failed:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(library)
    }
}

impl Loaded {
    pub(crate) fn new(library: &Path, memory: &Memory) -> Result<Self> {
        let Memory {
            queue, input, values, output, count, spare_keys, spare_values, scratch, ..
        } = memory;
        let buffers = [input, values, output, count, spare_keys, spare_values, scratch].map(handle);
        let (RawQueue::Cuda(queue) | RawQueue::OpenCl(queue)) = queue.export()? else {
            bail!("no peer takes this queue");
        };
        let buffers =
            buffers.into_iter().collect::<Result<Vec<_>>>()?.try_into().expect("they are seven");
        // SAFETY: it was built from one of the two sources here. It is never unloaded.
        let run = unsafe { *Box::leak(Box::new(Library::new(library)?)).get(b"run")? };
        Ok(Self {
            run,
            call: Call { queue, buffers, scratch_size: scratch.size_in_bytes(), first: 0, len: 0 },
        })
    }

    pub(crate) fn run(&self, first: usize, len: usize) -> Result<()> {
        // SAFETY: the benchmark keeps the memory alive, and each range inside it.
        let status = unsafe { (self.run)(&mut Call { first, len, ..self.call }) };
        ensure!(status == 0, "the peer failed with {status}");
        Ok(())
    }
}

fn handle(buffer: &Buffer<u32>) -> Result<*mut c_void> {
    match buffer.export()? {
        RawBuffer::Cuda(address) => Ok(address as *mut c_void),
        RawBuffer::OpenCl(memory) => Ok(memory),
        other => bail!("no peer takes {other:?}"),
    }
}
