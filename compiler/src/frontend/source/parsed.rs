//! Parses a source's text into its typed form, and remembers the result.

// A variant's constructor is bound to one lifetime, so it cannot stand for these closures.
#![expect(clippy::redundant_closure)]

use super::part::Whole;
use super::{Format, detect, size};
use crate::base::{Allowance, Diagnostic, Limits};
use crate::frontend::syntax::{self, ParsedRules, RuleLanguage};
use rustc_hash::FxHashMap;
use sgc_spec::json::{Document, Value, parse_any};
use sgc_spec::request::{Answer, CustomTool, refuse_wrapper};
use sgc_spec::tag::GrammarSyntax;
use sgc_spec::{Fault, Spec};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// The fix for any fault in a list of choices.
pub(crate) const CHOICE_HELP: &str =
    r#"write the choices as a JSON list of strings, such as ["yes", "no"]"#;

/// A source in its typed form. Its spans are those of the source's text.
pub(crate) enum Parsed {
    /// A schema, a request, a structural tag or a list of choices.
    Spec(Spec),
    /// GBNF, EBNF or Lark.
    Rules(ParsedRules),
    /// A regular expression. Every character of it counts, so its text is all that is kept.
    Regex,
    /// A source in the format `json`.
    AnyJson(AnyJson),
}

/// What a source in the format `json` asks for.
#[derive(Clone, Copy)]
pub(crate) struct AnyJson {
    /// Whether the value has to be an object.
    pub wants_object: bool,
    /// Whether the text says anything else, which is ignored.
    pub says_more: bool,
}

/// How a text is parsed. A string inside a request can be in a language that has no [`Format`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Format(Format),
    /// A schema in JSON, with no request around it.
    BareSchema,
    /// A structural tag in JSON, with no request around it.
    BareTag,
    /// EBNF if it looks like that, and otherwise llguidance's Lark. vLLM takes either under `grammar`.
    EbnfOrLark,
}

impl Language {
    pub fn of_custom_tool(tool: &CustomTool<'_>) -> Self {
        if tool.is_regex { Self::Format(Format::Regex) } else { GrammarSyntax::Lark.into() }
    }
}

impl From<GrammarSyntax> for Language {
    fn from(syntax: GrammarSyntax) -> Self {
        match syntax {
            GrammarSyntax::Gbnf => Self::Format(Format::Gbnf),
            GrammarSyntax::Lark => Self::Format(Format::Llguidance),
        }
    }
}

/// What has been parsed of one text. Errors are not remembered, since an interrupt can cause one.
pub(super) struct ParseMemo {
    language: Language,
    /// The document that detection has parsed, under the default limits.
    detected: Option<Arc<Document>>,
    latest: Mutex<Option<ParsedUnder>>,
    /// The memos of the sources that the text holds as strings.
    embedded: Mutex<FxHashMap<(Language, String), Arc<ParseMemo>>>,
    /// The text as a document to take parts from. No interrupt can stop that parse.
    pub whole: OnceLock<Result<Arc<Whole>, Diagnostic>>,
}

/// Whether a text parses depends on the limits, so a result holds only for the same ones.
struct ParsedUnder {
    limits: Limits,
    parsed: Arc<Parsed>,
}

impl ParseMemo {
    pub fn new(language: Language, detected: Option<Document>) -> Self {
        let detected = detected.map(Arc::new);
        Self {
            language,
            detected,
            latest: Mutex::default(),
            embedded: Mutex::default(),
            whole: OnceLock::new(),
        }
    }

    pub fn parsed(&self, text: &str, allowance: Allowance<'_>) -> Result<Arc<Parsed>, Diagnostic> {
        if let Some(latest) = &*lock(&self.latest)
            && latest.limits == *allowance.limits
        {
            return Ok(Arc::clone(&latest.parsed));
        }
        // The lock is not held meanwhile, so that each thread obeys its own interrupt.
        let parsed = Arc::new(self.parse(text, allowance)?);
        let latest = ParsedUnder { limits: allowance.limits.clone(), parsed: Arc::clone(&parsed) };
        *lock(&self.latest) = Some(latest);
        Ok(parsed)
    }

    pub fn embedded(&self, text: &str, language: Language) -> Arc<Self> {
        let mut embedded = lock(&self.embedded);
        let memo = embedded.entry((language, text.to_owned()));
        Arc::clone(memo.or_insert_with(|| Arc::new(Self::new(language, None))))
    }

    fn parse(&self, text: &str, allowance: Allowance<'_>) -> Result<Parsed, Diagnostic> {
        let format = match self.language {
            Language::Format(format) => format,
            Language::BareSchema | Language::BareTag => Format::JsonSchema,
            _ => Format::Ebnf,
        };
        size::check(text, format, allowance.limits)?;
        let nesting = allowance.limits.nesting;
        let rules = |language| syntax::parse(text, language, allowance).map(Parsed::Rules);
        let spec = match self.language {
            Language::Format(Format::JsonSchema) => {
                Spec::read(self.document(text, nesting)?, nesting)?
            }
            Language::Format(Format::StructuralTag) => {
                structural_tag(self.document(text, nesting)?, nesting)
            }
            Language::Format(Format::Choice) => {
                let document = self.document(text, nesting);
                let document = document.map_err(|fault| fault.with_help(CHOICE_HELP))?;
                Spec::of_answer(document, |root| Answer::Choice(root))
            }
            Language::BareSchema => {
                let document = Document::parse(text, nesting)?;
                refuse_wrapper(document.root())?;
                Spec::of_answer(Arc::new(document), |root| Answer::Schema(root))
            }
            Language::BareTag => {
                let document = Document::parse(text, nesting)?;
                Spec::of_answer(Arc::new(document), |root| Answer::Tag(root))
            }
            Language::Format(Format::Json) => {
                return Ok(Parsed::AnyJson(AnyJson::read(text, nesting)));
            }
            Language::Format(Format::Regex) => return Ok(Parsed::Regex),
            Language::Format(Format::Gbnf) => return rules(RuleLanguage::Gbnf),
            Language::Format(Format::Ebnf) => return rules(RuleLanguage::Ebnf),
            Language::Format(Format::EbnfW3c) => return rules(RuleLanguage::EbnfW3c),
            Language::Format(Format::EbnfIso) => return rules(RuleLanguage::EbnfIso),
            Language::Format(Format::Lark) => return rules(RuleLanguage::Lark),
            Language::Format(Format::Llguidance) => return rules(RuleLanguage::Llguidance),
            Language::EbnfOrLark => {
                let is_ebnf = ebnf_or_lark(text) == Format::Ebnf;
                return rules(if is_ebnf { RuleLanguage::Ebnf } else { RuleLanguage::Llguidance });
            }
        };
        Ok(Parsed::Spec(spec))
    }

    /// The text as JSON or YAML.
    fn document(&self, text: &str, nesting: usize) -> Result<Arc<Document>, Fault> {
        match &self.detected {
            Some(document) if nesting >= Limits::default().nesting => Ok(Arc::clone(document)),
            _ => parse_any(text, nesting).map(Arc::new),
        }
    }
}

/// A panic cannot leave a memo half changed, so its value is good even then.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A request that holds a structural tag, or else the whole document as a tag.
fn structural_tag(document: Arc<Document>, nesting: usize) -> Spec {
    if let Ok(spec) = Spec::read(Arc::clone(&document), nesting)
        && let Ok(request) = spec.chosen()
        && matches!(request.answer, Some(Answer::Tag(tag)) if tag.parent().is_some())
    {
        return spec;
    }
    Spec::of_answer(document, |root| Answer::Tag(root))
}

/// The format of a text in [`Language::EbnfOrLark`].
pub(crate) fn ebnf_or_lark(text: &str) -> Format {
    match detect::detect("", text) {
        Ok(detected) if detected.format == Format::Ebnf => Format::Ebnf,
        _ => Format::Llguidance,
    }
}

impl AnyJson {
    /// The text may be empty, or say `object` or `json_object`: bare, quoted or as a `type`.
    fn read(text: &str, nesting: usize) -> Self {
        let document = parse_any(text, nesting).ok();
        let root = document.as_ref().map(Document::root);
        let word = root.and_then(type_or_text).unwrap_or(text.trim());
        let wants_object = matches!(word, "object" | "json_object");
        let says_more = match root {
            Some(root) if root.is_object() => root.members().count() > usize::from(wants_object),
            _ => !wants_object && !word.is_empty(),
        };
        Self { wants_object, says_more }
    }
}

fn type_or_text(root: Value<'_>) -> Option<&str> {
    root.get("type").unwrap_or(root).as_str()
}
