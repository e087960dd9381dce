//! The commands. Each has a module with its `Options`, whose `run` writes results to `out`.

mod bench;
mod cache;
mod check;
mod compile;
mod conformance;
mod devices;
mod emit;
mod inspect;
mod qrng;
mod run;
mod subdivide;

use anyhow::Result;

use crate::output::Stdout;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the devices, and say why a backend has none
    Devices(devices::Options),
    /// Compile a kernel file and show its kernels' signatures
    Inspect(inspect::Options),
    /// Run one kernel, with arguments from the command line or from .npy files
    Run(Box<run::Options>),
    /// Check that devices behave as polykern promises
    Conformance(conformance::Options),
    /// Write quasirandom points or Brownian paths to a .npy or CSV file
    Qrng(qrng::Options),
    /// Refine an OBJ mesh into a subdivision surface
    Subdivide(subdivide::Options),
    /// Time polykern beside hand-written driver code
    Bench(bench::Options),
    /// Compile a manifest's kernels ahead of time, for a program that needs only the driver
    Compile(compile::Options),
    /// Show or clear the disk cache of compiled code
    Cache(cache::Options),
    /// Compile a kernels.toml, and hold its declarations against the sources
    Check(check::Options),
    /// Write each kernel of a kernels.toml as stand-alone .cu, .cl and .hip files
    Emit(emit::Options),
}

impl Command {
    pub(crate) fn run(self, out: &mut Stdout) -> Result<()> {
        match self {
            Self::Devices(options) => options.run(out),
            Self::Inspect(options) => options.run(out),
            Self::Run(options) => options.run(out),
            Self::Conformance(options) => options.run(out),
            Self::Qrng(options) => options.run(out),
            Self::Subdivide(options) => options.run(),
            Self::Bench(options) => options.run(out),
            Self::Compile(options) => options.run(out),
            Self::Cache(options) => options.run(out),
            Self::Check(options) => options.run(out),
            Self::Emit(options) => options.run(out),
        }
    }
}
