//! The flags that say how to read and compile a source.
//!
//! The compile options are not listed here. Each gets its flag from the compiler's table
//! [`OPTIONS`].

use crate::error::{Code, Error};
use crate::output::Output;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};
use sgc_compiler::internal::{self, OPTIONS, OptionDeclaration, OptionKind};
use sgc_compiler::{Cache, Format, Options};
use std::path::Path;

const NO_CACHE: &str = "no-cache";

#[derive(clap::Args, Clone, Copy)]
pub struct FormatArg {
    /// The language of a source [default: what its extension and content imply]
    #[arg(long, value_parser = format_parser())]
    pub format: Option<Format>,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let names = Format::ALL.iter().map(|format| format.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Format>())
}

/// A flag for each compile option, and `--no-cache`.
#[derive(Clone, Default)]
pub struct CompileArgs {
    options: Options,
    no_cache: bool,
}

impl CompileArgs {
    pub fn options(&self) -> Options {
        self.options.clone()
    }

    /// The user's compile cache, unless `--no-cache` was given.
    pub fn cache(&self) -> Option<Cache> {
        if self.no_cache {
            return None;
        }
        Some(crate::cache::Bounds::default().open())
    }

    /// Warns if an option was given to a command that turns out to have only artifacts to read.
    pub fn warn_if_given(&self, out: &Output) {
        if self.options != Options::default() {
            out.warning(Error::new(
                Code::UnusedOption,
                "compile options do not apply to an artifact",
            ));
        }
    }
}

impl clap::Args for CompileArgs {
    fn augment_args(command: Command) -> Command {
        let choices = OPTIONS.iter().filter(|option| !option.is_limit);
        let limits = OPTIONS.iter().filter(|option| option.is_limit);
        let no_cache = Arg::new(NO_CACHE)
            .long(NO_CACHE)
            .help("Neither read nor write the compile cache")
            .action(ArgAction::SetTrue);
        command
            .next_help_heading("Compile options")
            .args(choices.map(flag_for))
            .arg(no_cache)
            .args(limits.map(flag_for))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for CompileArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut args = Self::default();
        args.update_from_arg_matches(matches)?;
        Ok(args)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.no_cache = matches.get_flag(NO_CACHE);
        for option in OPTIONS {
            if let Some(value) = given_value(option, matches) {
                let result = self.options.set(option.name, &value);
                result.map_err(|error| clap::Error::raw(ErrorKind::ValueValidation, error))?;
            }
        }
        if let Some(value) = &mut self.options.tool_format
            && !internal::is_tool_format_name(value)
            && Path::new(value).exists()
        {
            let invalid = |cause: String| {
                clap::Error::raw(
                    ErrorKind::Io,
                    format!("cannot read the tool format {value}: {cause}"),
                )
            };
            let bytes = std::fs::read(&value).map_err(|error| invalid(error.to_string()))?;
            *value = internal::tool_format_of_file(&bytes)
                .map_err(|error| invalid(error.to_string()))?;
        }
        Ok(())
    }
}

fn flag_for(option: &OptionDeclaration<Options>) -> Arg {
    let flag = Arg::new(option.name)
        .long(option.name)
        .value_name(option.value_name)
        .help(option.help)
        .hide_short_help(option.is_limit);
    match option.kind {
        OptionKind::Switch => flag.action(ArgAction::SetTrue),
        OptionKind::Number => flag.value_parser(clap::value_parser!(u64)),
        OptionKind::Text => flag,
        OptionKind::Choice { names } => {
            let default_text = option.default_text();
            let default = names.iter().copied().find(|&name| Some(name) == default_text.as_deref());
            flag.value_parser(PossibleValuesParser::new(names)).default_value(default)
        }
    }
}

/// The value of an option's flag, as the text that [`Options::set`] takes.
fn given_value(option: &OptionDeclaration<Options>, matches: &ArgMatches) -> Option<String> {
    match option.kind {
        OptionKind::Switch => matches.get_flag(option.name).then(|| "true".to_owned()),
        OptionKind::Number => matches.get_one::<u64>(option.name).map(u64::to_string),
        OptionKind::Text | OptionKind::Choice { .. } => matches.get_one(option.name).cloned(),
    }
}
