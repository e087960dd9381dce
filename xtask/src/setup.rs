//! Gives the machine a device and a CUDA compiler, and points the shell's environment at them.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use which::which;
use xshell::cmd;

use crate::cargo::Workspace;
use crate::install::{PIP, POCL, run_with_consent, succeeds};

/// Python packages that hold native libraries.
pub(crate) struct Wheels {
    pub(crate) what: &'static str,
    /// pip's options in front of the folder.
    pub(crate) place: &'static [&'static str],
    pub(crate) names: &'static [&'static str],
}

/// NVRTC, and the headers that real `.cu` files include.
const CUDA: Wheels = Wheels {
    what: "NVIDIA's run-time compiler and CUDA headers, under NVIDIA's licence, in the build folder",
    place: &["--target"],
    names: &[
        "nvidia-cuda-nvrtc==13.0.88",
        "nvidia-cuda-runtime==13.0.96",
        "nvidia-cuda-crt==13.0.88",
        "nvidia-cuda-cccl==13.0.85",
    ],
};

const NVRTC_IN_WHEEL: &str = if cfg!(windows) {
    "nvidia/cu13/bin/x86_64/nvrtc64_130_0.dll"
} else {
    "nvidia/cu13/lib/libnvrtc.so.13"
};

/// A device, as `polykern devices --json` lists it.
#[derive(Deserialize)]
pub(crate) struct Device {
    pub(crate) id: String,
    pub(crate) backend: String,
    pub(crate) name: String,
    pub(crate) kind: String,
}

/// Keeps compiled kernels in the build folder, out of the user's own caches.
pub(crate) fn private_caches(Workspace { sh, scratch, .. }: &Workspace) {
    sh.set_var("POLYKERN_CACHE_DIR", scratch.join("cache/polykern"));
    sh.set_var("POCL_CACHE_DIR", scratch.join("cache/pocl"));
}

/// The devices that the program `cli` finds. If no driver has one, installs PoCL first.
pub(crate) fn devices(workspace: &Workspace, cli: &Path) -> Result<Vec<Device>> {
    let has_driver = |found: &[Device]| found.iter().any(|device| device.backend != "host");
    let found = list_devices(workspace, cli)?;
    if has_driver(&found) {
        return Ok(found);
    }
    install_pocl(workspace)?;
    let found = list_devices(workspace, cli)?;
    let reasons = cmd!(workspace.sh, "{cli} devices").read()?;
    ensure!(has_driver(&found), "PoCL is installed, but offers no device:\n{reasons}");
    Ok(found)
}

pub(crate) fn list_devices(workspace: &Workspace, cli: &Path) -> Result<Vec<Device>> {
    #[derive(Deserialize)]
    struct Listing {
        devices: Vec<Device>,
    }
    let json = cmd!(workspace.sh, "{cli} devices --json").read()?;
    Ok(serde_json::from_str::<Listing>(&json)?.devices)
}

fn install_pocl(Workspace { sh, scratch, .. }: &Workspace) -> Result<()> {
    let prefix = scratch.join("pocl");
    let loader = prefix.join("lib/libOpenCL.so.1");
    if !loader.exists() {
        eprintln!("This machine has no CUDA or OpenCL device.");
        let Err(no_system_package) = POCL.commands(sh) else { return POCL.install(sh) };
        let conda = ["micromamba", "mamba", "conda"].into_iter().find(|name| which(name).is_ok());
        let conda =
            conda.with_context(|| format!("{no_system_package:#}; found no conda either"))?;
        let create = cmd!(
            sh,
            "{conda} create -y -q -p {prefix} --override-channels -c conda-forge pocl-cpu"
        );
        run_with_consent("PoCL, an OpenCL driver for the CPU, in the build folder", &[create])?;
    }
    sh.set_var("OPENCL_DYLIB_PATH", loader);
    Ok(())
}

/// Makes sure that the program `cli` can compile CUDA, installing NVIDIA's wheels if it cannot.
pub(crate) fn nvrtc(workspace: &Workspace, cli: &Path) -> Result<()> {
    if !has_nvrtc(workspace, cli)? {
        let wheels = workspace.scratch.join("cuda");
        install_wheels(workspace, &CUDA, &wheels)?;
        workspace.sh.set_var("POLYKERN_NVRTC", wheels.join(NVRTC_IN_WHEEL));
    }
    Ok(())
}

/// Whether the program `cli` can compile CUDA, once it is pointed at the wheels if those are there.
pub(crate) fn has_nvrtc(Workspace { sh, scratch, .. }: &Workspace, cli: &Path) -> Result<bool> {
    let library = scratch.join("cuda").join(NVRTC_IN_WHEEL);
    if sh.var_os("POLYKERN_NVRTC").is_some() {
        return Ok(true);
    } else if library.exists() {
        sh.set_var("POLYKERN_NVRTC", library);
        return Ok(true);
    }
    let probe = scratch.join("probe.cu");
    sh.write_file(&probe, "#include <cuda_fp16.h>\n__global__ void probe(__half*) {}\n")?;
    Ok(succeeds(cmd!(sh, "{cli} inspect {probe} --target sm_80")))
}

pub(crate) fn install_wheels(
    Workspace { sh, .. }: &Workspace,
    wheels: &Wheels,
    folder: &Path,
) -> Result<()> {
    let python = if cfg!(windows) { "python" } else { "python3" };
    if !succeeds(cmd!(sh, "{python} -m pip --version")) {
        PIP.install(sh)?;
    }
    // The folder gets its name last, so that an interrupted download is not taken for a whole one.
    let partial = folder.with_extension("partial");
    sh.remove_path(&partial)?;
    let pip = cmd!(sh, "{python} -m pip install -q --no-deps --only-binary :all:");
    run_with_consent(wheels.what, &[pip.args(wheels.place).arg(&partial).args(wheels.names)])?;
    sh.remove_path(folder)?;
    Ok(std::fs::rename(partial, folder)?)
}
