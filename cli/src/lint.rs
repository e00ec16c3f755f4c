//! `sgc lint`: would a hosted API take these schemas?

use crate::error::{Error, Result, Status};
use crate::input::SourceFile;
use crate::options::FormatArg;
use crate::output::{Output, OutputFormat, count, printable};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use sgc_compiler::lint::{self, Class, Provider};
use std::path::{Path, PathBuf};

const CLASSES: [Class; 3] = [Class::Rejected, Class::Unenforced, Class::Undocumented];

#[derive(clap::Args)]
pub struct Args {
    /// Schemas, requests or lists of tools (`-` is standard input)
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// Whose rules to apply: openai, anthropic or gemini
    #[arg(long, required = true, num_args = 1.., value_name = "NAME")]
    provider: Vec<String>,
    /// Print the source rewritten where that is safe, and report only what is left
    #[arg(long)]
    fix: bool,
    /// The mildest class of finding that fails the run
    #[arg(long, value_name = "CLASS", default_value = "rejected", value_parser = class())]
    fail_on: Class,
    #[command(flatten)]
    format: FormatArg,
}

fn class() -> impl TypedValueParser<Value = Class> {
    PossibleValuesParser::new(CLASSES.map(Class::name))
        .try_map(|name| CLASSES.into_iter().find(|class| class.name() == name).ok_or("not a class"))
}

pub fn run(mut args: Args, out: &Output) -> Result<Status> {
    let mut providers = Vec::new();
    for word in &args.provider {
        match word.split(',').map(str::parse).collect::<std::result::Result<Vec<Provider>, _>>() {
            Ok(named) => providers.extend(named),
            // `--provider` takes several names, so it also catches the sources that follow them.
            Err(_)
                if !providers.is_empty()
                    && (word.contains(['.', '/', '-']) || Path::new(word).exists()) =>
            {
                args.sources.push(word.into());
            }
            Err(error) => return Err(error.into()),
        }
    }
    let providers: Vec<_> =
        Provider::ALL.iter().copied().filter(|p| providers.contains(p)).collect();
    match args.sources.len() {
        0 => return Err(Error::new("usage", "no source to lint was given")),
        2.. if args.fix => return Err(Error::new("usage", "--fix prints one source at a time")),
        _ => {}
    }
    let statuses = args.sources.iter().map(|path| {
        lint_file(path, &providers, &args, out).unwrap_or_else(|error| out.fail(error))
    });
    Ok(statuses.max().unwrap_or(Status::Success))
}

fn lint_file(path: &Path, providers: &[Provider], args: &Args, out: &Output) -> Result<Status> {
    let mut file = SourceFile::open(path, args.format.format)?;
    if args.fix {
        let fixed = lint::fix(&file.source, providers).map_err(|error| file.report(&error))?;
        if out.format == OutputFormat::Json {
            let (text, changes) = (fixed.source().text(), fixed.changes());
            out.line(json!({"kind": "fix", "file": file.path, "text": text, "changes": changes}))?;
        } else {
            out.write(fixed.source().text().as_bytes())?;
            fixed.changes().iter().for_each(|change| out.status("Changed", printable(change)));
        }
        file =
            SourceFile { path: format!("{} (fixed)", file.path), source: fixed.source().clone() };
    }
    let mut fails = false;
    for &provider in providers {
        let findings = lint::check(&file.source, provider).map_err(|error| file.report(&error))?;
        for finding in &findings {
            let (report, class) = (file.report(finding.diagnostic()), finding.class());
            let report = if class <= args.fail_on { report } else { report.into_warning() };
            fails |= class <= args.fail_on;
            if args.fix && out.format != OutputFormat::Json {
                out.report(&report);
            } else {
                let fields = json!({
                    "kind": "finding",
                    "provider": provider.name(),
                    "class": class.name(),
                    "fixable": finding.is_fixable(),
                });
                out.finding(&report, fields)?;
            }
        }
        let fixable = match findings.iter().filter(|finding| finding.is_fixable()).count() {
            0 => String::new(),
            fixable => format!(", {fixable} fixable with --fix"),
        };
        let (found, date) = (count(findings.len(), "finding"), provider.rules_date());
        out.status(
            "Linted",
            format!("{} for {provider} (rules of {date}): {found}{fixable}", file.path),
        );
    }
    Ok(Status::finding_if(fails))
}
