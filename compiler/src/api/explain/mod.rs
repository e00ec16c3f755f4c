//! Says where a text stands in a grammar, what may follow it, and why it is rejected.
//!
//! The compiled grammar alone decides how far a text fits. The rest comes from reading its source
//! again, and is left out if that fails.
//!
//! | module | job |
//! |---|---|
//! | `expected` | what may come next, in words |
//! | `json` | the path, the subschemas and the broken keyword of a JSON output |
//! | `trace` | the open rules of any other output |
//! | `relax` | whether an option alone is at fault |
//! | `cause` | picks the cause of a rejection from those |
//! | `token` | why one token is masked |
//! | `print` | text and JSON |

mod cause;
mod expected;
mod json;
mod print;
mod relax;
mod token;
mod trace;

use crate::api::caller::Caller;
use crate::base::grammar::GrammarForm;
use crate::base::{Code, Diagnostic, Interrupt, Options};
use crate::frontend::source::{Format, Source};
use crate::frontend::translate;
pub use cause::Cause;
use expected::{Expected, valid_start};
use relax::RelaxedGrammars;
use sgc_runtime::internal::{Position, furthest, json_part};
use sgc_runtime::{Grammar, Info};
use std::cell::OnceCell;
pub use token::{Token, TokenVerdict};

/// Explains texts under one grammar.
pub struct Explainer {
    grammar: Grammar,
    info: Info,
    source: Source,
    /// What the reader knows the source as.
    label: String,
    options: Options,
    form: OnceCell<Option<GrammarForm>>,
    relaxed: RelaxedGrammars,
}

/// What a text is meant to be.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// A whole output.
    Whole,
    /// The start of one.
    Start,
}

/// How a text stands to a grammar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// It is an output.
    Complete,
    /// It is only the start of one.
    Unfinished,
    /// No output starts so.
    Rejected,
}

/// All that can be said of a text.
pub struct Explanation {
    /// How it stands.
    pub standing: Standing,
    /// How many of its bytes fit. The next three fields are about that place.
    pub offset: usize,
    /// The path of the field that is being written, in JSON or in a tool call.
    pub path: Option<String>,
    /// The subschemas or the rules that are open, outermost first.
    pub stack: Vec<Frame>,
    /// What may come next, in words.
    pub expected: Vec<String>,
    /// Why it is not what it was meant to be, if it is not.
    pub rejection: Option<Rejection>,
    /// What was asked about a token.
    pub token: Option<TokenVerdict>,
}

/// A rule, a keyword, or the subschema for a path.
#[derive(Clone)]
pub struct Frame {
    /// The rule's name, the keyword or the path.
    pub name: String,
    place: Option<SourceLine>,
}

#[derive(Clone)]
struct SourceLine {
    file: String,
    line: usize,
    text: String,
}

/// Why a text or a token does not fit.
#[derive(Default)]
pub struct Rejection {
    message: String,
    /// The path of a value, and the keyword that it breaks.
    keyword: Option<(String, Frame)>,
    /// The innermost rule that is open.
    rule: Option<Frame>,
    causes: Vec<Cause>,
    /// What to do about it.
    pub help: Option<String>,
}

impl Explanation {
    /// Names the options in its fixes as `caller` gives them.
    pub fn reword_for(&mut self, caller: Caller) {
        let of_token = self.token.as_mut().and_then(|token| token.rejection.as_mut());
        for rejection in self.rejection.iter_mut().chain(of_token) {
            rejection.help = rejection.help.as_deref().map(|help| caller.reworded(help));
        }
    }
}

impl Rejection {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }
}

impl Explainer {
    /// `written` is the grammar's source with its path. Without it, the recorded source is shown.
    pub fn new(grammar: &Grammar, written: Option<(&Source, &str)>) -> Result<Self, Diagnostic> {
        let info = grammar.info()?;
        // A grammar from a later release can still say what it expects.
        let unknown = |_| (Source::new("", Format::Gbnf, ""), Options::default());
        let (recorded, options) = Source::recorded(&info).unwrap_or_else(unknown);
        let (source, label) = match written {
            Some((source, path)) => (source.clone(), path.to_owned()),
            None => (recorded, format!("<{}>", grammar.name())),
        };
        let (form, relaxed) = Default::default();
        Ok(Self { grammar: grammar.clone(), info, source, label, options, form, relaxed })
    }

    /// The text shows special tokens by their names.
    pub fn explain(&self, text: &[u8], reading: Reading) -> Explanation {
        let Position { mut matcher, offset } = furthest(&self.grammar, text);
        let standing = match offset == text.len() {
            false => Standing::Rejected,
            true if matcher.is_accepting() => Standing::Complete,
            true => Standing::Unfinished,
        };
        let expected = Expected::of(&mut matcher, self.grammar.vocabulary());
        let fitting = valid_start(&text[..offset]);

        let json = json_part(&self.info, fitting).map(|json| {
            let start = fitting.len() - json.len();
            self.read_json(&valid_start(text)[start..], json.len())
        });
        let (path, stack) = match &json {
            Some(json) => (Some(json.path.clone()), self.subschemas(json)),
            None => (self.grammar.path_at(fitting.as_bytes()), self.rules(fitting)),
        };

        let is_cut_short = standing == Standing::Unfinished && reading == Reading::Whole;
        let rejection = (standing == Standing::Rejected || is_cut_short).then(|| {
            let mut rejection = Rejection::new(expected.mismatch(fitting, &text[offset..]));
            rejection.rule = stack.last().filter(|_| json.is_none()).cloned();
            // A number can be whole as JSON, and still too small.
            if !is_cut_short || json.as_ref().is_some_and(|it| it.syntax == json::Syntax::Whole) {
                self.add_cause(&mut rejection, (text, offset), reading, json.as_ref());
            }
            rejection
        });
        let expected = expected.items();
        Explanation { standing, offset, path, stack, expected, rejection, token: None }
    }

    fn subschemas(&self, json: &json::JsonReading) -> Vec<Frame> {
        let Some((examination, source)) = &json.examined else { return Vec::new() };
        examination.trail.iter().map(|(path, place)| self.frame(path, place, source)).collect()
    }

    fn rules(&self, text: &str) -> Vec<Frame> {
        let vocabulary = self.grammar.vocabulary();
        let read = || {
            let interrupt = Interrupt::default();
            let cx = translate::read(&self.source, &self.options, Some(vocabulary), &interrupt);
            cx.ok().map(|cx| cx.grammar)
        };
        let Some(form) = self.form.get_or_init(read) else { return Vec::new() };
        let mut known = rustc_hash::FxHashMap::default();
        let mut frames = Vec::new();
        for id in trace::open_rules(form, vocabulary, text) {
            let rule = form.rule(id);
            let frame = known.entry(id).or_insert_with(|| match rule.span.clone() {
                Some(span) => {
                    // Lark's rules are copied for their contexts, with a number after a slash.
                    let name = rule.name.split('/').next().unwrap_or_default();
                    self.frame(name, &Diagnostic::new(Code::Rejected, "").at(span), &self.source)
                }
                None => Frame { name: rule.name.clone(), place: None },
            });
            frames.push(frame.clone());
        }
        frames
    }

    fn frame(&self, name: &str, place: &Diagnostic, source: &Source) -> Frame {
        let report = place.report(source, &self.label);
        let line = || {
            let file = report.file()?.to_owned();
            Some(SourceLine { file, line: report.line()?, text: report.line_text()? })
        };
        Frame { name: name.into(), place: line() }
    }
}
