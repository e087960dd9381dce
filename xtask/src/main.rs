//! `cargo xtask`: the project's own commands. Each but `demo` installs what it needs, after saying so.

mod builds;
mod bundle;
mod cargo;
mod chart;
mod debian;
mod demo;
mod drivers;
mod fuzz;
mod hip;
mod install;
mod lint;
mod models;
mod mpi;
mod outside;
mod piglit;
mod prebuilt;
mod real_kernels;
mod report;
mod semver;
mod setup;
mod test;

use anyhow::Result;
use clap::Parser;

use crate::cargo::Workspace;

/// Set-up, tests and packaging for polykern.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the saxpy example on every device
    Demo,
    /// Run the tests on every device
    Test(test::Options),
    /// Check formatting, clippy's lints, the API docs and the shell scripts
    Lint,
    /// Feed the parsers with random input
    Fuzz(fuzz::Options),
    /// Gather binaries into bundle/, for a GPU host that has no Rust
    Bundle(bundle::Options),
    /// Write the table in docs/conformance.md from the suite's reports
    ConformanceTable(report::Options),
    /// Draw the chart in docs/performance.md from the benchmark's report
    TransferChart(chart::Options),
}

fn main() -> Result<()> {
    let task = Task::parse();
    let workspace = Workspace::load()?;
    match task {
        Task::Demo => demo::run(&workspace),
        Task::Test(options) => test::run(&workspace, &options),
        Task::Lint => lint::run(&workspace),
        Task::Fuzz(options) => fuzz::run(&workspace, &options),
        Task::Bundle(options) => bundle::run(&workspace, &options),
        Task::ConformanceTable(options) => report::run(&workspace, &options),
        Task::TransferChart(options) => chart::run(&workspace, &options),
    }
}
