//! `sgc diff`: how the outputs that two grammars allow differ. `sgc build` reports changes in the
//! same form.

mod changes;
mod comparison;
mod print;
mod words;

pub use changes::{ChangeKind, ChangeSet, FailOn};
pub use comparison::Comparison;
pub use print::print_changes;

use crate::error::{Code, Error, Result, Status};
use crate::input::{Input, shown};
use crate::options::{CompileArgs, FormatArg};
use crate::output::Output;
use sgc_compiler::diff::Side;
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
    /// Exit with 1 if NEW is wider than OLD, breaks its readers, or differs at all
    #[arg(long, value_name = "CHANGE")]
    fail_on: Option<FailOn>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    compile: CompileArgs,
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    let mut old = Operand::open(&args.old, &args)?;
    let mut new = Operand::open(&args.new, &args)?;
    if !old.is_source && !new.is_source {
        args.compile.warn_if_given(out);
    }
    old.narrow_to(&new)?;
    new.narrow_to(&old)?;
    // Two lone grammars are meant to be compared, whatever their files were called.
    if let ([old_grammar], [new_grammar]) = (&mut old.grammars[..], &new.grammars[..]) {
        old_grammar.name.clone_from(&new_grammar.name);
    }

    let mut changes = ChangeSet::default().with_gate(args.fail_on);
    for NamedSide { name, side } in &new.grammars {
        let kind = match old.get(name) {
            Some(old_side) => Comparison::new(old_side, side)?.into(),
            None => ChangeKind::Added,
        };
        changes.push(name, &new.file, kind);
    }
    for NamedSide { name, .. } in &old.grammars {
        if new.get(name).is_none() {
            changes.push(name, &old.file, ChangeKind::Removed);
        }
    }
    print_changes(&changes, out)?;
    Ok(Status::finding_if(changes.fails()))
}

/// The grammars of OLD or of NEW. A source has exactly one.
struct Operand {
    /// As messages show it.
    file: String,
    grammars: Vec<NamedSide>,
    is_source: bool,
}

struct NamedSide {
    name: String,
    side: Side,
}

impl Operand {
    fn open(path: &Path, args: &Args) -> Result<Self> {
        match Input::open(path, args.format.format, &args.compile.options().limits)? {
            Input::Source(file) => {
                let side = Side::source(&file.source, &args.compile.options());
                let side = side.map_err(|error| file.report(&error))?;
                let grammar = NamedSide { name: file.source.name().into(), side };
                Ok(Self { file: file.path, grammars: vec![grammar], is_source: true })
            }
            Input::Artifact(artifact) => {
                let names = match &args.name {
                    Some(name) => vec![name.as_str()],
                    None => artifact.names().collect(),
                };
                let mut grammars = Vec::new();
                for name in names {
                    let side = Side::artifact(&artifact, name);
                    let side = side.map_err(|error| Error::from(error).in_file(shown(path)))?;
                    grammars.push(NamedSide { name: name.into(), side });
                }
                Ok(Self { file: shown(path), grammars, is_source: false })
            }
        }
    }

    fn get(&self, name: &str) -> Option<&Side> {
        let grammar = self.grammars.iter().find(|grammar| grammar.name == name)?;
        Some(&grammar.side)
    }

    /// If `other` is a source and this has several grammars, keeps only the one with its name.
    fn narrow_to(&mut self, other: &Self) -> Result<()> {
        if !other.is_source || self.grammars.len() < 2 {
            return Ok(());
        }
        let name = &other.grammars[0].name;
        if self.get(name).is_none() {
            let names: Vec<_> = self.grammars.iter().map(|grammar| grammar.name.as_str()).collect();
            let message = format!("the artifact has no grammar named `{name}`");
            let help = format!("pick one with --name: {}", names.join(", "));
            return Err(Error::new(Code::Usage, message).with_help(help));
        }
        self.grammars.retain(|grammar| grammar.name == *name);
        Ok(())
    }
}
