//! `sgc cache`: looks after the compile cache's folder.

use crate::error::{Code, Error, Result, Status};
use crate::output::{Output, OutputFormat, count, size};
use serde_json::json;
use sgc_compiler::Cache;
use std::time::Duration;

const SECONDS_PER_HOUR: u64 = 3600;
const BYTES_PER_MIB: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show where the cache is, what it holds and how often it was hit
    Stats,
    /// Remove the expired entries, and then the oldest until the rest fit
    Prune(Bounds),
    /// Remove every entry
    Clear,
}

/// What differs from the cache's default bounds.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Bounds {
    /// How long an entry lasts after its last use [default: 24]
    #[arg(long, value_name = "N")]
    pub expiry_hours: Option<u64>,
    /// How large the cache may be [default: 2048]
    #[arg(long, value_name = "N")]
    pub max_mib: Option<u64>,
}

impl Bounds {
    /// The user's cache. A command keeps its grammars itself, so there is no memory tier.
    pub fn open(self) -> Cache {
        let mut cache = Cache::new().with_memory_limit(0);
        if let Some(hours) = self.expiry_hours {
            cache = cache.with_expiry(Duration::from_secs(hours.saturating_mul(SECONDS_PER_HOUR)));
        }
        if let Some(mib) = self.max_mib {
            cache = cache.with_disk_limit(mib.saturating_mul(BYTES_PER_MIB));
        }
        if let Some(folder) = Cache::default_directory() {
            cache = cache.with_directory(folder);
        }
        cache
    }
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    let folder = Cache::default_directory().ok_or_else(|| {
        Error::new(Code::Io, "there is no home folder for the cache").with_help("set SGC_CACHE_DIR")
    })?;
    let cache = match args.action {
        Action::Prune(bounds) => bounds.open(),
        Action::Stats | Action::Clear => Bounds::default().open(),
    };
    let usage = || cache.disk_usage().map_err(Error::io("read", &folder));
    let before = usage()?;
    let removal = match args.action {
        Action::Stats => Ok(()),
        Action::Prune(_) => cache.prune(),
        Action::Clear => cache.clear(),
    };
    removal.map_err(Error::io("remove entries from", &folder))?;

    let now = usage()?;
    let removed = before.entries.saturating_sub(now.entries);
    let seconds = now.compile_time.as_secs_f64();
    if out.format == OutputFormat::Json {
        out.line(json!({
            "directory": folder.to_string_lossy(),
            "entries": now.entries,
            "bytes": now.bytes,
            "hits": now.hits,
            "misses": now.misses,
            "compile_seconds": seconds,
            "removed": removed,
        }))?;
    } else if let Action::Stats = args.action {
        out.line(format!("directory     {}", folder.display()))?;
        out.line(format!("entries       {} ({})", now.entries, size(now.bytes as usize)))?;
        out.line(format!("hits          {}\nmisses        {}", now.hits, now.misses))?;
        out.line(format!("compile time  {seconds:.2}s"))?;
    } else {
        let freed = size(before.bytes.saturating_sub(now.bytes) as usize);
        out.status("Removed", format!("{} ({freed})", count(removed, "cached grammar")));
    }
    Ok(Status::Success)
}
