//! Reads llguidance's attributes of a rule, as in `text[suffix="</a>", max_tokens=50]: /.*/`.
//!
//! `capture` and `stop_capture` only name parts of the output. Any other attribute makes the body of
//! its rule one terminal.

use super::TerminalOptions;
use super::read::{LarkReader, Rule};
use crate::base::{Code, Diagnostic};
use crate::frontend::syntax::errors::{syntax_error, unsupported};
use crate::frontend::syntax::tree::{SyntaxId, SyntaxKind, SyntaxTree};
use crate::frontend::syntax::{Span, literal, span_of};
use pest::iterators::Pair;

#[derive(Default)]
pub(super) struct RuleAttributes {
    options: TerminalOptions,
    /// The value of `suffix` or `stop`.
    suffix: Option<SyntaxId>,
    /// The place of an attribute that only a terminal can have.
    needs_terminal: Option<Span>,
    has_temperature: bool,
}

impl RuleAttributes {
    /// Reads the `[ ]` after the name of `rule`.
    pub fn read<'a>(
        &mut self,
        reader: &mut LarkReader<'a>,
        rule: &str,
        list: Pair<'a, Rule>,
    ) -> Result<(), Diagnostic> {
        for attribute in list.into_inner() {
            let span = span_of(&attribute);
            let written = attribute.as_str();
            let is_well_formed = attribute.as_rule() == Rule::attribute;
            let mut parts = attribute.into_inner();
            let key = parts.next().filter(|_| is_well_formed).map_or("", |key| key.as_str());
            if matches!(key, "capture" | "stop_capture") {
                continue;
            }
            reader.require_llguidance(&span)?;
            if !rule.trim_start_matches('_').starts_with(|c: char| c.is_ascii_lowercase()) {
                let error = syntax_error(span, "only a rule can have attributes");
                return Err(error.with_help("write its name in lower case"));
            }
            match (key, parts.next()) {
                ("lazy", None) => self.options.is_lazy = true,
                ("suffix" | "stop", Some(value)) => self.read_suffix(reader, key, value)?,
                ("max_tokens", Some(value))
                    if value.as_str().bytes().all(|b| b.is_ascii_digit()) =>
                {
                    self.options.max_tokens = Some(literal::count(value.as_str(), &span)?);
                }
                ("temperature", Some(_)) => {
                    let message = "a grammar cannot set the temperature, so this has no effect";
                    reader.warnings.push(Diagnostic::new(Code::IgnoredHint, message).at(span));
                    self.has_temperature = true;
                    continue;
                }
                _ => {
                    let help =
                        "use `lazy`, `suffix=\"…\"`, `stop=\"…\"`, `max_tokens=N` or `capture`";
                    return Err(unsupported(span, &format!("the rule attribute `{written}`"))
                        .with_help(help));
                }
            }
            self.needs_terminal = Some(span);
        }
        Ok(())
    }

    fn read_suffix<'a>(
        &mut self,
        reader: &mut LarkReader<'a>,
        key: &str,
        value: Pair<'a, Rule>,
    ) -> Result<(), Diagnostic> {
        let span = span_of(&value);
        if self.suffix.is_some() {
            return Err(syntax_error(span, "a rule can have only one `suffix` or `stop`"));
        }
        let suffix = reader.atom(value)?;
        // `stop=""` stands for the end of the output.
        if !matches!(&suffix, SyntaxKind::Text(text) if text.is_empty()) {
            self.options.is_lazy = true;
            self.options.has_stop = key == "stop";
            self.suffix = Some(reader.statements.tree.push(suffix, span));
        }
        Ok(())
    }

    /// Applies the attributes to the body of their rule, which is the newest node of `tree`.
    pub fn apply(self, text: &str, tree: &mut SyntaxTree) -> Result<(), Diagnostic> {
        let body = tree.newest_node();
        let span = tree.nodes[body].span.clone();
        let is_grammar = match tree.nodes[body].kind {
            SyntaxKind::Schema(_) => true,
            SyntaxKind::Name(_) => text[span.clone()].starts_with("%lark"),
            _ => false,
        };
        match self.needs_terminal {
            Some(attribute) if is_grammar => {
                let what = format!("`{}` on `%json` or `%lark`", &text[attribute.clone()]);
                return Err(unsupported(attribute, &what));
            }
            None if is_grammar || !self.has_temperature => return Ok(()),
            _ => {}
        }
        let parts = [body].into_iter().chain(self.suffix).collect();
        tree.push(SyntaxKind::Attributed { parts, options: self.options }, span);
        Ok(())
    }
}
