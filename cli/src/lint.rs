//! `sgc lint`: would a hosted API take these schemas?

use crate::error::{Code, Error, Result, Status};
use crate::input::SourceFile;
use crate::options::FormatArg;
use crate::output::{Output, OutputFormat, count, printable};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use sgc_compiler::lint::{self, Class, Finding, Provider};
use std::path::{Path, PathBuf};

/// The classes of finding, from the gravest to the mildest.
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
    #[arg(long, value_name = "CLASS", default_value = "rejected", value_parser = class_parser())]
    fail_on: Class,
    #[command(flatten)]
    format: FormatArg,
}

fn class_parser() -> impl TypedValueParser<Value = Class> {
    PossibleValuesParser::new(CLASSES.map(Class::name))
        .try_map(|name| CLASSES.into_iter().find(|class| class.name() == name).ok_or("not a class"))
}

pub fn run(mut args: Args, out: &Output) -> Result<Status> {
    let providers = read_providers(&mut args)?;
    if args.sources.is_empty() {
        return Err(Error::new(Code::Usage, "no source to lint was given"));
    }
    if args.fix && args.sources.len() > 1 {
        return Err(Error::new(Code::Usage, "--fix prints one source at a time"));
    }
    let mut status = Status::Success;
    for path in &args.sources {
        let result = lint_file(path, &providers, &args, out);
        status = status.max(result.unwrap_or_else(|error| out.fail(error)));
    }
    Ok(status)
}

/// The providers that were named, once each and in a fixed order. `--provider` takes several
/// words, so it also catches the sources that follow them. Those are added to `args.sources`.
fn read_providers(args: &mut Args) -> Result<Vec<Provider>> {
    let mut named = Vec::new();
    for word in &args.provider {
        let parsed: Result<Vec<Provider>, _> = word.split(',').map(str::parse).collect();
        match parsed {
            Ok(providers) => named.extend(providers),
            Err(_) if !named.is_empty() && looks_like_path(word) => args.sources.push(word.into()),
            Err(error) => return Err(error.into()),
        }
    }
    let mut providers = Provider::ALL.to_vec();
    providers.retain(|provider| named.contains(provider));
    Ok(providers)
}

fn looks_like_path(word: &str) -> bool {
    word.contains(['.', '/', '-']) || Path::new(word).exists()
}

fn lint_file(path: &Path, providers: &[Provider], args: &Args, out: &Output) -> Result<Status> {
    let mut file = SourceFile::open(path, args.format.format)?;
    if args.fix {
        file = print_fixed(&file, providers, out)?;
    }
    let mut fails = false;
    for &provider in providers {
        let findings = lint::check(&file.source, provider).map_err(|error| file.report(&error))?;
        for finding in &findings {
            let mut report = file.report(finding.diagnostic());
            // A graver class is the lesser one.
            if finding.class() <= args.fail_on {
                fails = true;
            } else {
                report = report.into_warning();
            }
            // Standard output is taken by the fixed source, unless that is a line of JSON.
            if args.fix && out.format != OutputFormat::Json {
                out.report(&report);
            } else {
                let fields = json!({
                    "kind": "finding",
                    "provider": provider.name(),
                    "class": finding.class().name(),
                    "fixable": finding.is_fixable(),
                });
                out.finding(&report, fields)?;
            }
        }
        out.status("Linted", summary(&file.path, provider, &findings));
    }
    Ok(Status::finding_if(fails))
}

/// Prints the source as it is rewritten for `providers`, and gives that.
fn print_fixed(file: &SourceFile, providers: &[Provider], out: &Output) -> Result<SourceFile> {
    let fixed = lint::fix(&file.source, providers).map_err(|error| file.report(&error))?;
    let text = fixed.source().text();
    let changes = fixed.changes();
    if out.format == OutputFormat::Json {
        out.line(json!({"kind": "fix", "file": file.path, "text": text, "changes": changes}))?;
    } else {
        out.write(text.as_bytes())?;
        for change in changes {
            out.status("Changed", printable(change));
        }
    }
    Ok(SourceFile { path: format!("{} (fixed)", file.path), source: fixed.source().clone() })
}

fn summary(path: &str, provider: Provider, findings: &[Finding]) -> String {
    let found = count(findings.len(), "finding");
    let mut text = format!("{path} for {provider} (rules of {}): {found}", provider.rules_date());
    let fixable = findings.iter().filter(|finding| finding.is_fixable()).count();
    if fixable > 0 {
        text += &format!(", {fixable} fixable with --fix");
    }
    text
}
