//! Why a text is rejected, beyond what was expected in its place.

use super::json::{JsonReading, Syntax};
use super::relax::Blame;
use super::{Explainer, Reading, Rejection};

/// The kind of thing that keeps a text out of a grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The value breaks a keyword of the schema.
    Keyword,
    /// The keys are not in the declared order.
    KeyOrder,
    /// The whitespace is not that of the mode.
    Whitespace,
    /// A key is not declared, and the objects are closed by an option.
    ClosedObjects,
    /// An object has a key twice.
    RepeatedKey,
    /// The text is not JSON.
    NotJson,
    /// The value is valid, but is written in a way that the grammar leaves out.
    Spelling,
}

impl Cause {
    /// The name that JSON output has for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Keyword => "keyword",
            Self::KeyOrder => "key-order",
            Self::Whitespace => "whitespace",
            Self::ClosedObjects => "closed-objects",
            Self::RepeatedKey => "repeated-key",
            Self::NotJson => "not-json",
            Self::Spelling => "spelling",
        }
    }
}

impl Explainer {
    /// Adds what can be told of why the grammar takes `text` only up to `offset`.
    pub(super) fn add_cause(
        &self,
        rejection: &mut Rejection,
        (text, offset): (&[u8], usize),
        reading: Reading,
        json: Option<&JsonReading>,
    ) {
        let syntax = json.map(|json| json.syntax);
        let examined = json.and_then(|json| json.examined.as_ref());
        let violation = examined.and_then(|(it, source)| Some((it.violation.as_ref()?, source)));
        // The last value of an unfinished text may only seem to break a keyword.
        let is_surely_invalid = syntax == Some(Syntax::RepeatedKey)
            || (violation.is_some() && syntax == Some(Syntax::Whole));
        let blame =
            if is_surely_invalid { None } else { self.blame_options(text, offset, reading) };
        let is_at_end_of_json = |json: &JsonReading| json.syntax == Syntax::InvalidAt(json.offset);

        let (cause, help) = match (blame, violation) {
            (Some(blame), violation) if blame.is_all || violation.is_none() => {
                rejection.causes = blame.causes.into();
                rejection.help = Some(self.help_for(&blame));
                return;
            }
            _ if json.is_some_and(is_at_end_of_json) => (Cause::NotJson, "this is not JSON"),
            (_, Some(((keyword, path, place), source))) => {
                rejection.keyword = Some((path.clone(), self.frame(keyword, place, source)));
                (Cause::Keyword, "the value itself is not valid, however it is written")
            }
            _ if syntax == Some(Syntax::RepeatedKey) => (Cause::RepeatedKey, "keys come once each"),
            _ if syntax == Some(Syntax::Whole) && examined.is_some_and(|(it, _)| it.is_valid) => (
                Cause::Spelling,
                "the value is valid, but sgc writes it another way: an integer has no point, a bounded \
                 number no exponent, and a listed string no needless escape",
            ),
            _ => return,
        };
        rejection.causes = vec![cause];
        rejection.help = Some(help.into());
    }

    fn help_for(&self, blame: &Blame) -> String {
        let mut faults = Vec::new();
        let mut fixes = Vec::new();
        for cause in blame.causes {
            let (fault, fix) = match cause {
                Cause::KeyOrder => ("key order", "with `--key-order any`"),
                Cause::Whitespace => ("whitespace", "with `--whitespace any`"),
                _ if self.options.closed_objects => {
                    ("an undeclared key", "without `--closed-objects`")
                }
                _ => ("an undeclared key", "with `--open-objects`"),
            };
            faults.push(fault);
            fixes.push(fix);
        }
        let verb = if faults.len() == 1 { "is" } else { "are" };
        let [faults, fixes] = [faults, fixes].map(|words| words.join(" and "));
        if blame.is_all {
            format!("only {faults} {verb} at fault; the text fits if compiled {fixes}")
        } else {
            format!("{faults} {verb} at fault here; compiled {fixes}, the text fails further on")
        }
    }
}
