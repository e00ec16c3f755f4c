//! Translates `%json`, with the options in its schema's `x-guidance`.
//!
//! Those options say how the value is laid out. `whitespace_pattern`, or else `whitespace_flexible`,
//! gives the gap that may stand between any two parts. The two separators are patterns too.

use super::patterns::translate_pattern;
use crate::base::grammar::Expr;
use crate::base::{Code, Diagnostic, PlacedValue};
use crate::frontend::context::Context;
use crate::frontend::regular::Dfa;
use crate::frontend::spell::{self, Spelling};
use sgc_spec::fields::{field, flag, refuse_unknown_fields, string};
use sgc_spec::json::Value;

const LAYOUT_OPTIONS: [&str; 4] =
    ["whitespace_flexible", "whitespace_pattern", "item_separator", "key_separator"];

/// These let llguidance allow more than the schema does, or more spellings. They have no effect here.
const LOOSENING_OPTIONS: [&str; 3] =
    ["coerce_one_of", "lenient", "json_allow_general_unicode_escapes"];

/// The letters that JSON allows after a backslash, but for `/`, which llguidance never does.
const ESCAPE_LETTERS: &str = "nrbtf\\\"u";

/// The values of `schema`. Its rules are named after `name`.
pub(super) fn translate(
    cx: &mut Context<'_>,
    schema: Value<'_>,
    name: &str,
) -> Result<Expr, Diagnostic> {
    let spell =
        |cx: &mut Context<'_>| Ok(spell::spell_schema(cx, &Spelling::json(), schema, name)?.expr);
    let Some(options) = field(schema, "x-guidance") else { return spell(cx) };
    check_options(options)?;
    let is_flexible = flag(options, "whitespace_flexible")? != Some(false);
    let pattern = field(options, "whitespace_pattern");
    let space = space_after_separators(cx, options)?;
    let gap = match pattern {
        Some(pattern) => gap_of_pattern(cx, pattern)?,
        None if is_flexible && space.is_empty() => return spell(cx),
        None if is_flexible => spell::gap(&mut cx.grammar, cx.options.whitespace),
        None => Expr::EMPTY,
    };
    let space = cx.grammar.text(space);
    let gap_after = cx.grammar.seq([space, gap]);
    spell::with_gaps(cx, gap, gap_after, spell)
}

fn check_options(options: Value<'_>) -> Result<(), Diagnostic> {
    if !options.is_object() {
        return Err(options.diagnostic(Code::Syntax, "`x-guidance` takes an object"));
    }
    let known = [&LAYOUT_OPTIONS[..], &LOOSENING_OPTIONS, &["json_allowed_escapes"]].concat();
    refuse_unknown_fields(options, &known)?;
    if let Some(allowed) = field(options, "json_allowed_escapes") {
        let letters = string(allowed)?;
        if !ESCAPE_LETTERS.chars().all(|letter| letters.contains(letter)) {
            let message = "a `json_allowed_escapes` that leaves an escape out is not supported";
            return Err(allowed.diagnostic(Code::UnsupportedConstruct, message));
        }
    }
    Ok(())
}

/// The texts of the pattern in `value`.
fn read_pattern(cx: &mut Context<'_>, value: Value<'_>) -> Result<Dfa, Diagnostic> {
    let place = |error: Diagnostic| error.at(value.span());
    let expr = translate_pattern(cx, string(value)?, &value.span()).map_err(place)?;
    Dfa::from_expr(&cx.grammar, expr, cx.allowance()).map_err(place)
}

fn gap_of_pattern(cx: &mut Context<'_>, pattern: Value<'_>) -> Result<Expr, Diagnostic> {
    let allowance = cx.allowance();
    let texts = read_pattern(cx, pattern)?;
    // A pattern such as `\s*` also matches characters that JSON does not take for white space.
    let only_spaces = Dfa::without_matches([r"[^ \t\r\n]".to_owned()], allowance)?;
    let spaces = texts.and(&only_spaces, allowance)?.minus(&Dfa::words([""]), allowance)?;
    let spaces = spaces.to_expr(&mut cx.grammar);
    Ok(cx.grammar.optional(spaces))
}

/// What follows both the comma and the colon: nothing, or one space.
fn space_after_separators(
    cx: &mut Context<'_>,
    options: Value<'_>,
) -> Result<&'static str, Diagnostic> {
    let mut separators = Vec::new();
    for (key, sign) in [("item_separator", ","), ("key_separator", ":")] {
        let texts = match field(options, key) {
            Some(pattern) => read_pattern(cx, pattern)?,
            None => Dfa::words([sign]),
        };
        separators.push((sign, texts));
    }
    let all_allow = |space: &&str| {
        separators.iter().all(|(sign, texts)| texts.matches(&format!("{sign}{space}")))
    };
    let Some(space) = ["", " "].into_iter().find(all_allow) else {
        let message = "this `item_separator` and `key_separator` are not supported";
        let help = r#"allow "," and ":", or ", " and ": ""#;
        return Err(options.diagnostic(Code::UnsupportedConstruct, message).with_help(help));
    };
    if separators.iter().any(|(_, texts)| texts.list(1).is_none()) {
        let message =
            format!("of what these separators allow, only `,{space}` and `:{space}` are written");
        let help = "allow more with `whitespace_pattern`";
        cx.warnings.push(options.diagnostic(Code::IgnoredHint, message).with_help(help));
    }
    Ok(space)
}
