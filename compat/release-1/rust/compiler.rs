//! The public items of `sgc-compiler` in release 1.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::{Duration, Instant};

use sgc_compat::{has_type, implements};
use sgc_compiler::{
    BuildScript, Cache, CacheStats, Compiled, Compiler, Diagnostic, DiskUsage, Format, Interrupt,
    Limits, Options, Report, Source, Whitespace, diff, lint,
};
use sgc_runtime::{Artifact, Grammar, Info, Vocabulary};

// diff::Verdict
implements!(diff::Verdict: Clone + Copy + Debug + PartialEq + Eq + Hash + Display);
implements!(diff::Verdict: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: diff::Verdict = diff::Verdict::Equal;
const _: diff::Verdict = diff::Verdict::Narrower;
const _: diff::Verdict = diff::Verdict::Wider;
const _: diff::Verdict = diff::Verdict::Incomparable;
const _: diff::Verdict = diff::Verdict::Unknown;
const _: fn(diff::Verdict) -> &'static str = diff::Verdict::name;
const _: fn(diff::Verdict) -> bool = diff::Verdict::may_break_readers;

// diff::Side
implements!(diff::Side: Clone + Debug);
implements!(diff::Side: Send + Sync + Unpin);
const _: fn(&Source, &Options) -> Result<diff::Side, Diagnostic> = diff::Side::source;
const _: fn(&Grammar) -> Result<diff::Side, Diagnostic> = diff::Side::grammar;
const _: fn(&Artifact, &str) -> Result<diff::Side, Diagnostic> = diff::Side::artifact;

// diff::Diff
implements!(diff::Diff: Clone + Debug + PartialEq + Eq);
implements!(diff::Diff: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&diff::Diff) -> diff::Verdict = diff::Diff::verdict;
const _: fn(&diff::Diff) -> &[String] = diff::Diff::only_old;
const _: fn(&diff::Diff) -> &[String] = diff::Diff::only_new;
const _: fn(&diff::Diff) -> &[String] = diff::Diff::paths;
const _: fn(&diff::Diff) -> &[String] = diff::Diff::changes;

// diff::compare
const _: fn(&diff::Side, &diff::Side) -> Result<diff::Diff, Diagnostic> = diff::compare;

// diff::compare_until
const _: fn(&diff::Side, &diff::Side, &Interrupt) -> Result<diff::Diff, Diagnostic> =
    diff::compare_until;

// lint::Provider
implements!(lint::Provider: Clone + Copy + Debug + PartialEq + Eq + Hash + Display);
implements!(lint::Provider: FromStr<Err = Diagnostic>);
implements!(lint::Provider: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: lint::Provider = lint::Provider::OpenAi;
const _: lint::Provider = lint::Provider::Anthropic;
const _: lint::Provider = lint::Provider::Gemini;
const _: &[lint::Provider] = lint::Provider::ALL;
const _: fn(lint::Provider) -> &'static str = lint::Provider::name;
const _: fn(lint::Provider) -> &'static str = lint::Provider::rules_date;

// lint::Class
implements!(lint::Class: Clone + Copy + Debug + PartialEq + Eq + Hash + PartialOrd + Ord + Display);
implements!(lint::Class: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: lint::Class = lint::Class::Rejected;
const _: lint::Class = lint::Class::Unenforced;
const _: lint::Class = lint::Class::Undocumented;
const _: fn(lint::Class) -> &'static str = lint::Class::name;

// lint::Finding
implements!(lint::Finding: Clone + Debug);
implements!(lint::Finding: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&lint::Finding) -> lint::Class = lint::Finding::class;
const _: fn(&lint::Finding) -> &Diagnostic = lint::Finding::diagnostic;
const _: fn(&lint::Finding) -> bool = lint::Finding::is_fixable;

// lint::Fixed
implements!(lint::Fixed: Clone + Debug);
implements!(lint::Fixed: Send + Sync + Unpin);
const _: fn(&lint::Fixed) -> &Source = lint::Fixed::source;
const _: fn(&lint::Fixed) -> &[String] = lint::Fixed::changes;

// lint::check
const _: fn(&Source, lint::Provider) -> Result<Vec<lint::Finding>, Diagnostic> = lint::check;

// lint::fix
const _: fn(&Source, &[lint::Provider]) -> Result<lint::Fixed, Diagnostic> = lint::fix;

// BuildScript
implements!(BuildScript: Clone + Debug);
implements!(BuildScript: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&Vocabulary) -> BuildScript = BuildScript::new;
const _: fn(BuildScript, bool) -> BuildScript = BuildScript::thin;
const _: fn(&BuildScript, &str) -> Result<PathBuf, Report> = BuildScript::write;

fn build_script_source(script: BuildScript, path: impl Into<PathBuf>) -> BuildScript {
    BuildScript::source(script, path)
}

fn build_script_source_with(
    script: BuildScript,
    path: impl Into<PathBuf>,
    options: &Options,
) -> BuildScript {
    BuildScript::source_with(script, path, options)
}

// Cache
implements!(Cache: Default + Debug);
implements!(Cache: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn() -> Cache = Cache::new;
const _: fn() -> Option<PathBuf> = Cache::default_directory;
const _: fn(Cache, usize) -> Cache = Cache::with_memory_limit;
const _: fn(Cache, u64) -> Cache = Cache::with_disk_limit;
const _: fn(Cache, Duration) -> Cache = Cache::with_expiry;
const _: fn(Cache, bool) -> Cache = Cache::read_only;
const _: fn(&Cache, &Artifact) -> Result<usize, Diagnostic> = Cache::preload;
const _: fn(&Cache, &Compiler, &Source, &Options) -> Result<Compiled, Diagnostic> = Cache::compile;
const _: fn(&Cache, &Compiler, &Source, &Options, &Interrupt) -> Result<Compiled, Diagnostic> =
    Cache::compile_until;
const _: fn(&Cache, &Compiler, &Source, &Options) -> Option<Compiled> = Cache::get;
const _: fn(&Cache) -> CacheStats = Cache::stats;
const _: fn(&Cache) -> io::Result<DiskUsage> = Cache::disk_usage;
const _: fn(&Cache) -> io::Result<()> = Cache::prune;
const _: fn(&Cache) -> io::Result<()> = Cache::clear;

fn cache_with_directory(cache: Cache, directory: impl Into<PathBuf>) -> Cache {
    Cache::with_directory(cache, directory)
}

// CacheStats
implements!(CacheStats: Clone + Copy + Debug + Default + PartialEq + Eq);
implements!(CacheStats: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

fn cache_stats_fields(stats: CacheStats) {
    has_type::<u64>(stats.hits);
    has_type::<u64>(stats.misses);
    has_type::<Duration>(stats.compile_time);
    has_type::<usize>(stats.memory_entries);
    has_type::<usize>(stats.memory_bytes);
}

// DiskUsage
implements!(DiskUsage: Clone + Copy + Debug + Default + PartialEq + Eq);
implements!(DiskUsage: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

fn disk_usage_fields(usage: DiskUsage) {
    has_type::<usize>(usage.entries);
    has_type::<u64>(usage.bytes);
    has_type::<u64>(usage.hits);
    has_type::<u64>(usage.misses);
    has_type::<Duration>(usage.compile_time);
}

// Compiled
implements!(Compiled: Clone + Debug);
implements!(Compiled: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&Compiled) -> &Grammar = Compiled::grammar;
const _: fn(Compiled) -> Grammar = Compiled::into_grammar;
const _: fn(&Compiled) -> &[Diagnostic] = Compiled::warnings;

// Compiler
implements!(Compiler: Clone + Debug);
implements!(Compiler: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&Vocabulary) -> Compiler = Compiler::new;
const _: fn() -> Compiler = Compiler::without_tokenizer;
const _: fn(&Compiler) -> &Vocabulary = Compiler::vocabulary;
const _: fn(&Compiler, &Source, &Options) -> Result<Compiled, Diagnostic> = Compiler::compile;
const _: fn(&Compiler, &Source, &Options, &Interrupt) -> Result<Compiled, Diagnostic> =
    Compiler::compile_until;
const _: fn(&Compiler, &Source, &Options) -> Result<String, Diagnostic> = Compiler::graph;
const _: fn(&Compiler, &Source, &Options) -> Result<String, Diagnostic> = Compiler::dump;

// Diagnostic
implements!(Diagnostic: Clone + Debug + PartialEq + Eq + Display + std::error::Error);
implements!(Diagnostic: From<sgc_runtime::Error>);
implements!(Diagnostic: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&Diagnostic) -> &str = Diagnostic::code;
const _: fn(&Diagnostic) -> &str = Diagnostic::message;
const _: fn(&Diagnostic) -> Option<&str> = Diagnostic::file;
const _: fn(&Diagnostic) -> Option<Range<usize>> = Diagnostic::span;
const _: fn(&Diagnostic) -> Option<&str> = Diagnostic::pointer;
const _: fn(&Diagnostic) -> Option<&str> = Diagnostic::help;
const _: fn(&Diagnostic, &Source, &str) -> Report = Diagnostic::report;

// Interrupt
implements!(Interrupt: Clone + Debug + Default);
implements!(Interrupt: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(Instant) -> Interrupt = Interrupt::at;
const _: fn(&Interrupt) = Interrupt::cancel;

// Limits
implements!(Limits: Clone + Debug + PartialEq + Eq + Default);
implements!(Limits: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

fn limits_fields(limits: Limits) {
    has_type::<usize>(limits.nesting);
    has_type::<usize>(limits.pattern_states);
    has_type::<u64>(limits.schema_steps);
    has_type::<usize>(limits.states);
    has_type::<u64>(limits.table_steps);
}

// Options
implements!(Options: Clone + Debug + Default + PartialEq + Eq + Display);
implements!(Options: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&mut Options, &str, &str) -> Result<(), Diagnostic> = Options::set;

fn options_fields(options: Options) {
    has_type::<Whitespace>(options.whitespace);
    has_type::<bool>(options.closed_objects);
    has_type::<bool>(options.lenient);
    has_type::<bool>(options.leading_space);
    has_type::<bool>(options.deny_fallback);
    has_type::<Option<String>>(options.reasoning_end);
    has_type::<Limits>(options.limits);
}

// Whitespace
implements!(Whitespace: Clone + Copy + Debug + Default + PartialEq + Eq + Hash + Display);
implements!(Whitespace: FromStr<Err = Diagnostic>);
implements!(Whitespace: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: Whitespace = Whitespace::Compact;
const _: Whitespace = Whitespace::Spaced;
const _: Whitespace = Whitespace::Flexible;
const _: Whitespace = Whitespace::Any;
const _: &[Whitespace] = Whitespace::ALL;
const _: fn(Whitespace) -> &'static str = Whitespace::name;

// Report
implements!(Report: Clone + PartialEq + Eq + From<Diagnostic> + From<sgc_runtime::Error> + Display);
implements!(Report: Debug + std::error::Error);
implements!(Report: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(Report) -> Report = Report::into_warning;
const _: fn(&Report) -> bool = Report::is_warning;
const _: fn(&Report) -> &str = Report::code;
const _: fn(&Report) -> &str = Report::message;
const _: fn(&Report) -> Option<&str> = Report::file;
const _: fn(&Report) -> Option<usize> = Report::line;
const _: fn(&Report) -> Option<usize> = Report::column;
const _: fn(&Report) -> Option<&str> = Report::pointer;
const _: fn(&Report) -> Option<&str> = Report::help;

fn report_in_file(report: Report, path: impl Into<String>) -> Report {
    Report::in_file(report, path)
}

// Format
implements!(Format: Clone + Copy + Debug + PartialEq + Eq + Hash + Display);
implements!(Format: FromStr<Err = Diagnostic>);
implements!(Format: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: Format = Format::JsonSchema;
const _: Format = Format::Gbnf;
const _: Format = Format::Ebnf;
const _: Format = Format::EbnfW3c;
const _: Format = Format::EbnfIso;
const _: Format = Format::Lark;
const _: Format = Format::Regex;
const _: Format = Format::Choice;
const _: Format = Format::StructuralTag;
const _: Format = Format::Json;
const _: &[Format] = Format::ALL;
const _: fn(Format) -> &'static str = Format::name;

// Source
implements!(Source: Clone + Debug);
implements!(Source: Send + Sync + Unpin);
const _: fn(&Info) -> Result<(Source, Options), Diagnostic> = Source::recorded;
const _: fn(&str, &[u8], Option<Format>) -> Result<Source, Diagnostic> = Source::from_bytes;
const _: fn(&Source) -> &str = Source::name;
const _: fn(&Source) -> Format = Source::format;
const _: fn(&Source) -> &str = Source::text;

fn source_new(name: impl Into<String>, format: Format, text: impl Into<String>) -> Source {
    Source::new(name, format, text)
}

fn source_detect(name: impl Into<String>, text: impl Into<String>) -> Result<Source, Diagnostic> {
    Source::detect(name, text)
}

fn source_with_name(source: Source, name: impl Into<String>) -> Source {
    Source::with_name(source, name)
}

fn source_with_resolver(
    source: Source,
    read: impl Fn(&str) -> io::Result<Vec<u8>> + Send + Sync + 'static,
) -> Source {
    Source::with_resolver(source, read)
}

fn source_with_files(source: Source, files: impl IntoIterator<Item = (String, String)>) -> Source {
    Source::with_files(source, files)
}

fn source_with_directory(source: Source, directory: impl Into<PathBuf>) -> Source {
    Source::with_directory(source, directory)
}
