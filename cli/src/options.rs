//! The compile options, as flags.

use crate::output::Output;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sgc_compiler::{Cache, Format, Options, Whitespace};

#[derive(clap::Args, Clone, Copy)]
pub struct FormatArg {
    /// The language of a source [default: what its extension and content imply]
    #[arg(long, value_parser = format())]
    pub format: Option<Format>,
}

fn format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.iter().map(|format| format.name()))
        .try_map(|name| name.parse::<Format>())
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Compile options")]
pub struct CompileArgs {
    /// The whitespace allowed in JSON
    #[arg(long, value_name = "MODE", default_value = "flexible", value_parser = whitespace())]
    whitespace: Whitespace,
    /// Forbid the keys that an object's schema does not declare
    #[arg(long)]
    closed_objects: bool,
    /// Leave out, with a warning, the constraints that cannot be enforced
    #[arg(long)]
    lenient: bool,
    /// Allow one space before the text, as SentencePiece models write
    #[arg(long)]
    leading_space: bool,
    /// Fail if some masks would have to be computed while decoding
    #[arg(long)]
    deny_fallback: bool,
    /// Allow free text up to this tag, such as </think>, before the grammar applies
    #[arg(long, value_name = "TAG")]
    reasoning_end: Option<String>,
    /// Neither read nor write the compile cache
    #[arg(long)]
    no_cache: bool,
    /// Limit how deeply a source may nest
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_nesting: Option<usize>,
    /// Limit the states of one pattern's automaton
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_pattern_states: Option<usize>,
    /// Limit the steps spent resolving a schema's combinators and references
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_schema_steps: Option<u64>,
    /// Limit the states of the whole automaton
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_states: Option<usize>,
    /// Limit the steps spent on the mask table; masks past it are computed while decoding
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_table_steps: Option<u64>,
}

fn whitespace() -> impl TypedValueParser<Value = Whitespace> {
    PossibleValuesParser::new(Whitespace::ALL.iter().map(|mode| mode.name()))
        .try_map(|name| name.parse::<Whitespace>())
}

impl CompileArgs {
    pub fn cache(&self) -> Option<Cache> {
        (!self.no_cache).then(|| crate::cache::Bounds::default().open())
    }

    /// For a command that turns out to have only artifacts to read.
    pub fn warn_if_given(&self, out: &Output) {
        if self.options() != Options::default() {
            out.warn("unused-option", "compile options do not apply to an artifact");
        }
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.whitespace = self.whitespace;
        options.closed_objects = self.closed_objects;
        options.lenient = self.lenient;
        options.leading_space = self.leading_space;
        options.deny_fallback = self.deny_fallback;
        options.reasoning_end = self.reasoning_end.clone();
        let limits = &mut options.limits;
        limits.nesting = self.max_nesting.unwrap_or(limits.nesting);
        limits.pattern_states = self.max_pattern_states.unwrap_or(limits.pattern_states);
        limits.schema_steps = self.max_schema_steps.unwrap_or(limits.schema_steps);
        limits.states = self.max_states.unwrap_or(limits.states);
        limits.table_steps = self.max_table_steps.unwrap_or(limits.table_steps);
        options
    }
}
