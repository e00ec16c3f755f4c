//! `sgc lint`: would a hosted API take these schemas?

use crate::build::project::{Project, Unit};
use crate::error::{Code, Error, Result, Status};
use crate::input::SourceFile;
use crate::options::FormatArg;
use crate::output::{Output, OutputFormat, count};
use crate::warnings::Levels;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use sgc_compiler::lint::{self, Class, Finding, Provider};
use sgc_compiler::{Format, Limits};
use std::path::{Path, PathBuf};

/// The classes of finding, from the gravest to the mildest.
const CLASSES: [Class; 3] = [Class::Rejected, Class::Unenforced, Class::Undocumented];
const HOW_TO_CHOOSE: &str =
    "give a SOURCE and --provider, or have an sgc.toml with `providers` under `[lint]`";

#[derive(clap::Args)]
pub struct Args {
    /// Schemas, requests or lists of tools (`-` is standard input) [default: the manifest's]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// Whose rules to apply: openai, anthropic or gemini [default: the manifest's]
    #[arg(long, num_args = 1.., value_name = "NAME")]
    provider: Vec<String>,
    /// Print the source rewritten where that is safe, and report only what is left
    #[arg(long)]
    fix: bool,
    /// The mildest class of finding that fails the run
    #[arg(long, value_name = "CLASS", default_value = "rejected", value_parser = class_parser())]
    fail_on: Class,
    /// The manifest [default: the nearest sgc.toml, here or above]
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    #[command(flatten)]
    format: FormatArg,
}

fn class_parser() -> impl TypedValueParser<Value = Class> {
    PossibleValuesParser::new(CLASSES.map(Class::name))
        .try_map(|name| CLASSES.into_iter().find(|class| class.name() == name).ok_or("not a class"))
}

pub fn run(mut args: Args, out: &Output) -> Result<Status> {
    let mut providers = read_providers(&mut args)?;
    let mut files = Vec::new();
    for path in &args.sources {
        files.push(
            SourceFile::open(path, args.format.format, &Limits::default())
                .map(|file| (file, out.levels.clone())),
        );
    }
    if files.is_empty() || providers.is_empty() || args.manifest_path.is_some() {
        let found = Project::find(args.manifest_path.as_deref(), &out.levels, |it| out.report(it));
        let (project, _) = found.map_err(|error| error.with_help(HOW_TO_CHOOSE))?;
        if providers.is_empty() {
            providers.clone_from(&project.manifest.providers);
        }
        if files.is_empty() {
            files = schemas_of(&project);
        }
    }
    if providers.is_empty() {
        return Err(Error::new(Code::Usage, "no provider is named").with_help(HOW_TO_CHOOSE));
    }
    if args.fix && files.len() > 1 && out.format != OutputFormat::Json {
        let error = Error::new(Code::Usage, "--fix prints one source at a time");
        return Err(error.with_help("name one, or use --output-format json"));
    }
    let mut status = Status::Success;
    for file in files {
        let result =
            file.and_then(|(file, levels)| lint_file(file, &levels, &providers, &args, out));
        status = status.max(result.unwrap_or_else(|error| out.fail(error)));
    }
    Ok(status)
}

/// A project's grammars in other languages are not meant for a provider, and are left out.
fn schemas_of(project: &Project) -> Vec<Result<(SourceFile, Levels)>> {
    let units = project.paths.iter().map(|path| project.read_unit(path));
    let is_schema = |unit: &Unit| unit.file.source.format() == Format::JsonSchema;
    let schemas = units.filter(|unit| unit.as_ref().ok().is_none_or(is_schema));
    schemas.map(|unit| unit.map(|unit| (unit.file, unit.levels))).collect()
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

fn lint_file(
    mut file: SourceFile,
    levels: &Levels,
    providers: &[Provider],
    args: &Args,
    out: &Output,
) -> Result<Status> {
    if args.fix {
        file = print_fixed(&file, providers, out)?;
    }
    let mut fails = false;
    for &provider in providers {
        let findings = lint::check(&file.source, provider).map_err(|error| file.report(&error))?;
        for finding in &findings {
            let mut report = file.report(finding.diagnostic());
            // A graver class is the lesser one.
            if finding.class() > args.fail_on {
                report = report.into_warning();
            }
            let Some(report) = levels.apply(report) else { continue };
            fails |= !report.is_warning();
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
        out.status("Linted", summary(&file, provider, &findings));
    }
    Ok(Status::finding_if(fails))
}

/// Prints the source as it is rewritten for `providers`, and gives that.
fn print_fixed(file: &SourceFile, providers: &[Provider], out: &Output) -> Result<SourceFile> {
    let fixed = lint::fix(&file.source, providers).map_err(|error| file.report(&error))?;
    let text = fixed.source().text();
    let changes = fixed.changes();
    if out.format == OutputFormat::Json {
        out.line(json!({"kind": "fix", "file": file.path, "name": file.source.name(), "text": text, "changes": changes}))?;
    } else {
        out.write(text.as_bytes())?;
        for change in changes {
            out.status("Changed", change);
        }
    }
    Ok(SourceFile { path: format!("{} (fixed)", file.path), source: fixed.source().clone() })
}

fn summary(file: &SourceFile, provider: Provider, findings: &[Finding]) -> String {
    let name = file.source.name();
    let path = if file.path.contains(name) {
        file.path.clone()
    } else {
        format!("{name} in {}", file.path)
    };
    let found = count(findings.len(), "finding");
    let mut text = format!("{path} for {provider} (rules of {}): {found}", provider.rules_date());
    let fixable = findings.iter().filter(|finding| finding.is_fixable()).count();
    if fixable > 0 {
        text += &format!(", {fixable} fixable with --fix");
    }
    text
}
