//! What an artifact records of a compile, and the way back from it.

use crate::base::{Code, Diagnostic, Options};
use crate::frontend::context::Context;
use crate::frontend::source::Source;
use sgc_runtime::Info;

/// Recorded after the options if the output, past any reasoning, is a JSON value. The format does
/// not tell, because a request may ask for a pattern, a choice or a grammar.
const OUTPUT_NAME: &str = "output";
/// The value under that name.
const OUTPUT_JSON: &str = "json";

/// The record of the source that `cx` has read.
pub(crate) fn info(cx: &Context<'_>) -> Info {
    let mut info = Info::default();
    info.format = cx.source.format().name().into();
    info.source = cx.source.text().into();
    info.options = cx.options.record();
    if cx.writes_json {
        info.options.push((OUTPUT_NAME.into(), OUTPUT_JSON.into()));
    }
    info.unenforced.clone_from(&cx.unenforced);
    info.files.clone_from(&cx.files);
    info.compiler = env!("CARGO_PKG_VERSION").into();
    info
}

/// Makes a record say that its grammar is of `source` and `options`, which mean the same.
pub(crate) fn restate(info: &mut Info, source: &Source, options: &Options) {
    info.format = source.format().name().into();
    info.source = source.text().into();
    info.options.retain(|(name, _)| name == OUTPUT_NAME);
    info.options.splice(..0, options.record());
}

/// Whether a grammar's output is JSON.
pub fn writes_json(info: &Info) -> bool {
    info.options.iter().any(|(name, value)| name == OUTPUT_NAME && value == OUTPUT_JSON)
}

/// The options that a grammar was compiled with, by name.
pub fn recorded_options(info: &Info) -> impl Iterator<Item = &(String, String)> {
    info.options.iter().filter(|(name, _)| name != OUTPUT_NAME)
}

impl Source {
    /// The source and options that a grammar was compiled from. The source has no name, and reaches
    /// the files that were recorded with it.
    ///
    /// A format or an option from a later release is an error, with the code `unsupported-version`.
    pub fn recorded(info: &Info) -> Result<(Self, Options), Diagnostic> {
        if info.format.is_empty() {
            return Err(Diagnostic::new(Code::Artifact, "the grammar does not record its source"));
        }
        let too_new = |error: Diagnostic| {
            let version = &info.compiler;
            let cause = error.message();
            let message = format!("the grammar is from sgc {version}, and in this one {cause}");
            Diagnostic::new(Code::UnsupportedVersion, message).with_help("upgrade sgc")
        };
        let mut options = Options::default();
        for (name, value) in recorded_options(info) {
            options.set(name, value).map_err(too_new)?;
        }
        let format = info.format.parse().map_err(too_new)?;
        let source = Self::new("", format, info.source.as_str());
        Ok((source.with_files(info.files.iter().cloned()), options))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Compiler, Format};

    fn record(format: Format, text: &str) -> Info {
        let source = Source::new("test", format, text);
        let compiled = Compiler::without_tokenizer().compile(&source, &Options::default());
        compiled.unwrap().grammar().info().unwrap()
    }

    #[test]
    fn a_record_says_whether_the_output_is_json() {
        for (format, text, is_json) in [
            (Format::Json, "", true),
            (Format::JsonSchema, "const: 1", true),
            (Format::JsonSchema, r#"[{"name": "tool"}]"#, true),
            (Format::JsonSchema, r#"{"structured_outputs": {"json": "true"}}"#, true),
            (Format::JsonSchema, r#"{"structured_outputs": {"regex": "1"}}"#, false),
            (Format::JsonSchema, r#"{"structured_outputs": {"choice": ["1"]}}"#, false),
            (Format::Lark, r#"start: "a" %json {"const": 1}"#, false),
        ] {
            let info = record(format, text);
            assert_eq!(writes_json(&info), is_json, "{text}");
            assert_eq!(Source::recorded(&info).unwrap().1, Options::default());
        }
    }

    #[test]
    fn a_record_from_a_later_release_asks_for_an_upgrade() {
        let [mut format, mut option] = [(); 2].map(|()| record(Format::Regex, "a"));
        format.format = "peg".into();
        option.options.push(("any-order".into(), "true".into()));
        for (info, name) in [(format, "`peg`"), (option, "`any-order`")] {
            let error = Source::recorded(&info).unwrap_err();
            assert_eq!(error.code(), "unsupported-version");
            assert!(error.message().contains(name), "{error}");
        }
    }
}
