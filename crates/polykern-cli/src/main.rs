//! The `polykern` program.

mod commands;
mod files;
mod interrupt;
mod json;
mod npy;
mod number;
mod options;
mod output;
mod safety;
mod transpose;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

use crate::commands::Command;
use crate::output::Stdout;

/// Run GPU kernels on CUDA or OpenCL
#[derive(Parser)]
#[command(name = "polykern", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// What to log on stderr: a level such as `debug`, or a list such as `warn,polykern=trace`
    #[arg(long, global = true, env = "POLYKERN_LOG", default_value = "warn")]
    #[arg(value_name = "FILTER", help_heading = "Logging", value_parser = log_filter)]
    log: Targets,
}

fn main() -> ExitCode {
    let Cli { command, log } = Cli::parse();
    let to_stderr = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .with_span_events(FmtSpan::CLOSE)
        .log_internal_errors(false);
    tracing_subscriber::registry().with(to_stderr).with(log).init();
    #[cfg(unix)]
    if let Err(error) = interrupt::watch() {
        tracing::warn!("cannot watch for signals: {error}");
    }

    let mut out = Stdout::new(io::stdout());
    let result = command.run(&mut out);
    let flushed = out.flush();
    match result.and(flushed.map_err(Into::into)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {}", output::explain(&error)));
            ExitCode::from(if error.is::<options::Usage>() { 2 } else { 1 })
        }
    }
}

fn log_filter(text: &str) -> Result<Targets> {
    // Warnings stay on unless a later level says otherwise.
    let mut directives = vec!["warn"];
    for directive in text.split(',').map(str::trim).filter(|it| !it.is_empty()) {
        // `Targets` would take a mistyped level for a crate's name.
        let level = directive.rsplit_once('=').map_or(directive, |(_, level)| level);
        ensure!(
            !level.is_empty() && level.parse::<LevelFilter>().is_ok(),
            "`{level}` is no level: use off, error, warn, info, debug or trace, or CRATE=LEVEL"
        );
        directives.push(directive);
    }
    Ok(directives.join(",").parse()?)
}
