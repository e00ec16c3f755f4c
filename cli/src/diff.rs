//! `sgc diff`: what changed in the language, and the report that `sgc build` prints too.

mod report;

pub use report::{FailOn, Report};

use crate::error::{Error, Result, Status};
use crate::input::{Input, shown};
use crate::options::{CompileArgs, FormatArg};
use crate::output::Output;
use sgc_compiler::diff::{Side, compare};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// An .sgc artifact or a source (`-` is standard input)
    old: PathBuf,
    /// The artifact or source to judge against OLD
    new: PathBuf,
    /// Compare only this grammar of an artifact [default: all, by name]
    #[arg(long)]
    name: Option<String>,
    /// Exit with 1 if NEW may allow an output that OLD does not, or may differ at all
    #[arg(long, value_name = "CHANGE")]
    fail_on: Option<FailOn>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    compile: CompileArgs,
}

/// The grammars of one argument, by name.
struct Grammars {
    sides: Vec<(String, Side)>,
    is_source: bool,
}

impl Grammars {
    fn open(path: &Path, args: &Args) -> Result<Self> {
        let artifact = match Input::open(path, args.format.format)? {
            Input::Artifact(artifact) => artifact,
            Input::Source(file) => {
                let side = Side::source(&file.source, &args.compile.options());
                let side = side.map_err(|error| file.report(&error))?;
                return Ok(Self {
                    sides: vec![(file.source.name().into(), side)],
                    is_source: true,
                });
            }
        };
        let names =
            args.name.as_deref().map_or_else(|| artifact.names().collect(), |name| vec![name]);
        let side = |name: &str| match Side::artifact(&artifact, name) {
            Ok(side) => Ok((name.to_owned(), side)),
            Err(error) => Err(Error::from(error).in_file(shown(path))),
        };
        Ok(Self { sides: names.into_iter().map(side).collect::<Result<_>>()?, is_source: false })
    }

    fn get(&self, name: &str) -> Option<&Side> {
        self.sides.iter().find(|side| side.0 == name).map(|side| &side.1)
    }

    /// Keeps only the grammar that `other` is the source of, if it is a source.
    fn narrow_to(&mut self, other: &Self) -> Result<()> {
        let ([(name, _)], true, 2..) = (&other.sides[..], other.is_source, self.sides.len()) else {
            return Ok(());
        };
        if self.get(name).is_none() {
            let names: Vec<_> = self.sides.iter().map(|side| side.0.as_str()).collect();
            let error = Error::new("usage", format!("the artifact has no grammar named `{name}`"));
            return Err(error.with_help(format!("pick one with --name: {}", names.join(", "))));
        }
        self.sides.retain(|side| side.0 == *name);
        Ok(())
    }
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    let (mut old, mut new) = (Grammars::open(&args.old, &args)?, Grammars::open(&args.new, &args)?);
    if !old.is_source && !new.is_source {
        args.compile.warn_if_given(out);
    }
    old.narrow_to(&new)?;
    new.narrow_to(&old)?;
    // Two lone grammars are meant to be compared, whatever their files were called.
    if let ([before], [after]) = (&mut old.sides[..], &new.sides[..]) {
        before.0.clone_from(&after.0);
    }
    let (mut report, file) = (Report::default(), shown(&args.new));
    for (name, side) in &new.sides {
        match old.get(name) {
            Some(before) => report.compared(name, &file, compare(before, side)?),
            None => report.added(name),
        }
    }
    for (name, _) in old.sides.iter().filter(|side| new.get(&side.0).is_none()) {
        report.removed(name);
    }
    report.write(out)?;
    Ok(Status::finding_if(args.fail_on.is_some_and(|change| report.fails(change))))
}
