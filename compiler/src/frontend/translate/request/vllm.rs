//! Turns the settings in vLLM's `structured_outputs` into compile options.

use crate::base::{Diagnostic, Whitespace};
use crate::frontend::context::Context;
use crate::frontend::regular::{Dfa, Regex, RegexDialect};
use crate::frontend::translate::unenforced::cannot_enforce;
use sgc_spec::fields::string;
use sgc_spec::json::Value;
use sgc_spec::request::VllmSettings;

/// Each whitespace mode from the widest down, with a pattern for what it writes in one gap.
const GAP_PATTERNS: [(Whitespace, &str); 4] = [
    (Whitespace::Any, r"[ \t\r\n]*"),
    (Whitespace::Flexible, r"| |\n[ \t]{0,64}"),
    (Whitespace::Spaced, " ?"),
    (Whitespace::Compact, ""),
];

/// The options that `settings` ask for, by name. They narrow those of the context.
pub(super) fn options(
    cx: &mut Context<'_>,
    settings: VllmSettings<'_>,
) -> Result<Vec<(String, String)>, Diagnostic> {
    let mut whitespace = settings.disables_any_whitespace()?.then_some(Whitespace::Compact);
    if let Some(pattern) = settings.whitespace_pattern() {
        match widest_mode_within(cx, pattern, whitespace.unwrap_or(cx.options.whitespace))? {
            Some(mode) => whitespace = Some(mode),
            None => cannot_enforce(cx, pattern, "every whitespace mode leaves some gaps empty")?,
        }
    }
    let mut options = Vec::from_iter(whitespace.map(|mode| ("whitespace", mode.name())));
    if settings.disables_additional_properties()? {
        options.push(("closed-objects", "true"));
    }
    Ok(options.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
}

/// The widest mode, up to `widest`, all of whose gaps match `pattern`.
fn widest_mode_within(
    cx: &Context<'_>,
    pattern: Value<'_>,
    widest: Whitespace,
) -> Result<Option<Whitespace>, Diagnostic> {
    let allowance = cx.allowance();
    let matches_of = |text: &str| -> Result<Dfa, Diagnostic> {
        let regex = Regex::parse(text, RegexDialect::Common, allowance);
        let dfa = regex.and_then(|regex| regex.whole(allowance));
        dfa.map_err(|error| error.at(pattern.span()).at_pointer(pattern.pointer()))
    };
    let allowed = matches_of(string(pattern)?)?;
    for (mode, gap) in GAP_PATTERNS.into_iter().skip_while(|&(mode, _)| mode != widest) {
        let forbidden = matches_of(gap)?.minus(&allowed, allowance)?;
        if forbidden.is_empty() {
            return Ok(Some(mode));
        }
    }
    Ok(None)
}
