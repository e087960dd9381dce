//! `polykern cache`

use std::io::Write;

use anyhow::Result;
use polykern::Cache;

use crate::json::Document;
use crate::json::cache::Info;
use crate::output::{self, bytes};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the cache's folder, and how full it is
    Info {
        /// Write JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove every entry
    Clear,
}

impl Options {
    pub(crate) fn run(self, out: &mut dyn Write) -> Result<()> {
        let cache = Cache::standard()?;
        let (folder, limit) = (cache.path().to_string_lossy(), cache.limit());
        match self.action {
            Action::Info { json: true } => Info::new(&cache, &cache.usage()?).write(out)?,
            Action::Info { json: false } => {
                let usage = cache.usage()?;
                let rows = [
                    format!("folder\t{folder}"),
                    format!("entries\t{}", usage.entries),
                    format!("size\t{}", bytes(usage.bytes)),
                    format!("limit\t{}", if limit == 0 { "off".into() } else { bytes(limit) }),
                ];
                output::table(out, rows)?;
            }
            Action::Clear => {
                writeln!(out, "removed {} from {folder}", bytes(cache.clear()?.bytes))?
            }
        }
        Ok(())
    }
}
