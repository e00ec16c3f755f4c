//! A notation, made ready to spell with: how a model writes a value.
//!
//! It is made of a [description](crate::frontend::formats). Tags become brackets here: in
//! `<p=a>1</p><p=b>2</p>`, the object opens with `<p=`, its separator is `</p><p=`, and it closes
//! with `</p>`. Only the object with no members needs a pattern of its own. A number is a decimal
//! numeral in every notation.

use super::lookalikes;
use super::markers::{Markers, fixed_text};
use super::quoting::{self, Quoting};
use crate::base::grammar::RangeSet;
use crate::base::{Allowance, Diagnostic, Interrupt, Limits};
use crate::frontend::formats::{NotationDescription, StringDescription, string_openings};
use crate::frontend::regular::Dfa;
use crate::frontend::schema::algebra::Type;
use rustc_hash::FxHashMap;
use sgc_runtime::internal::syntax::{
    self, Around, Pattern, Piece, StringForm, ValueType, raw_ending,
};
use std::cell::RefCell;
use std::rc::Rc;

type Result<T> = std::result::Result<T, Diagnostic>;

/// One way to write values.
#[derive(Clone)]
pub(crate) struct Notation {
    /// Tells it from the other notations of a grammar, and starts the names of its shared rules.
    pub(super) name: Rc<str>,
    /// All that it is made of, which tells it from the notations of other grammars too.
    identity: Rc<str>,
    pub(super) syntax: syntax::Notation,
    pub(super) markers: Rc<Markers>,
    pub(super) object: Punctuation,
    pub(super) array: Punctuation,
    /// If a member repeats its key after the value, what stands between those two.
    pub(super) before_closing_key: Option<Pattern>,
    pub(super) keys: Vec<StringStyle>,
    pub(super) strings: Vec<StringStyle>,
    /// Whether it is JSON with no limits on its strings, whose values are built in [`super::shared`].
    pub(super) is_plain_json: bool,
    /// See [`NotationDescription::is_coerced`].
    pub(super) is_coerced: bool,
    /// The notation of the arrays and objects that are not the whole value, if that is another one.
    pub(super) nested: Option<Rc<Self>>,
    /// Whether its values are compared with each other. It then leaves out the texts whose value a
    /// reader could mistake: objects that repeat a key, and numbers so small that they round to zero.
    pub(super) is_compared: bool,
    /// The same notation for values that are compared, if a matcher can read those. It reads only
    /// JSON, in `engine/distinct/facts.rs`.
    pub(super) compared: Option<Rc<Self>>,
    /// What [`unlike`](Self::unlike) has given.
    unlike: RefCell<FxHashMap<u8, Dfa>>,
}

/// The fixed texts of an array or object that has some members.
#[derive(Clone)]
pub(super) struct Punctuation {
    pub open: Pattern,
    pub separator: Pattern,
    pub close: Pattern,
    /// The one with no members, unless that is `open` and then `close`.
    pub empty: Option<Pattern>,
}

/// One way to write a string or a key.
#[derive(Clone)]
pub(super) struct StringStyle {
    pub delimiters: Delimiters,
    /// The strings that can be written so.
    pub texts: Dfa,
    /// Whether nothing shows such a text to be a string.
    pub is_unmarked: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Delimiters {
    Quoted(&'static Quoting),
    Raw { open: String, close: String },
}

impl Notation {
    /// JSON: `{"a": [1, true, null]}`.
    pub fn json() -> Rc<Self> {
        thread_local! {
            static JSON: Rc<Notation> = {
                let (limits, interrupt) = (Limits::default(), Interrupt::default());
                let allowance = Allowance::new(&limits, &interrupt);
                let json = Notation::new(&NotationDescription::json(), &Rc::default(), allowance);
                json.expect("JSON has no pattern that could pass a limit")
            };
        }
        JSON.with(Rc::clone)
    }

    pub fn new(
        description: &NotationDescription,
        markers: &Rc<Markers>,
        allowance: Allowance<'_>,
    ) -> Result<Rc<Self>> {
        let syntax = &description.syntax;
        let nested = description.nested.as_ref().map(|it| Self::new(it, markers, allowance));
        let nested = nested.transpose()?;
        let mut after_value = syntax.member.after.0.split(|piece| *piece == Piece::Key);
        let member_end = Pattern(after_value.next_back().unwrap_or_default().to_vec());
        let member = Around { before: syntax.before_key.clone(), after: member_end };
        let mut followers = vec![&syntax.member.after];
        if nested.is_none() {
            followers.push(&syntax.item.after);
        }
        let excludes = description.excludes.iter().map(String::as_str);
        let mut texts = Dfa::without_substrings(excludes, allowance)?;
        for excluded in &description.excluded_texts {
            texts = texts.minus(excluded, allowance)?;
        }
        let mut notation = Self {
            name: description.name.as_str().into(),
            identity: format!("{description:?} {markers:?}").into(),
            syntax: syntax.clone(),
            markers: Rc::clone(markers),
            object: Punctuation::new(&syntax.object, &member, &syntax.separator),
            array: Punctuation::new(&syntax.array, &syntax.item, &syntax.separator),
            before_closing_key: after_value.next().map(|pieces| Pattern(pieces.to_vec())),
            keys: styles(&description.keys, &texts, &[&syntax.member.before], allowance)?,
            strings: styles(&description.strings, &texts, &followers, allowance)?,
            is_plain_json: false,
            is_coerced: description.is_coerced,
            nested,
            is_compared: false,
            compared: None,
            unlike: RefCell::default(),
        };
        let is_free = |style: &StringStyle| style.texts.is_any();
        if notation.keys.iter().chain(&notation.strings).all(is_free)
            && notation.nested.is_none()
            && !notation.is_coerced
            && *syntax == NotationDescription::json().syntax
        {
            notation.is_plain_json = true;
            notation.name = "json".into();
        }
        notation.compared = notation.as_json().map(Rc::new);
        Ok(Rc::new(notation))
    }

    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// The bytes that can come right after a value or a key that is a string, or `None` if what comes
    /// there is not this notation's.
    pub(super) fn bytes_after_string(&self, is_key: bool) -> Option<RangeSet> {
        let mut followers = vec![&self.syntax.member.before];
        if !is_key {
            followers = self.syntax.around.iter().map(|around| &around.after).collect();
            followers.extend(&self.before_closing_key);
            followers.extend([&self.object.separator, &self.object.close]);
            if self.nested.is_none() {
                followers.extend([&self.array.separator, &self.array.close]);
            }
        } else if self.before_closing_key.is_some() {
            followers.extend([&self.object.separator, &self.object.close]);
        }
        let mut bytes = Vec::from(if self.syntax.has_spaces { &b" \t\r\n"[..] } else { &[] });
        for pattern in followers {
            for piece in &pattern.0 {
                match piece {
                    Piece::Text(text) | Piece::Optional(text) => bytes.extend(text.bytes().next()),
                    Piece::Space => bytes.extend(b" \n"),
                    _ => return None,
                }
                if matches!(piece, Piece::Text(_)) {
                    break;
                }
            }
        }
        Some(RangeSet::of_values(bytes.into_iter().map(u32::from)))
    }

    /// The part of this notation that is JSON too, for values that are compared.
    fn as_json(&self) -> Option<Self> {
        let has_texts = |punctuation: &Punctuation, texts: [&str; 3]| {
            let Punctuation { open, separator, close, empty } = punctuation;
            let found = [open, separator, close].map(|pattern| fixed_text([pattern]));
            empty.is_none() && found.iter().map(|text| text.trim()).eq(texts)
        };
        let has_brackets = has_texts(&self.array, ["[", ",", "]"])
            && has_texts(&self.object, ["{", ",", "}"])
            && fixed_text([&self.syntax.member.before]).trim() == ":"
            && !self.has_text_around_values();
        let keys = double_quoted(&self.keys)?;
        let strings = double_quoted(&self.strings)?;
        let mut syntax = self.syntax.clone();
        for (words, in_json) in [
            (&mut syntax.true_words, "true"),
            (&mut syntax.false_words, "false"),
            (&mut syntax.null_words, "null"),
        ] {
            // A matcher would take two words for two values.
            words.sort_by_key(|word| word != in_json);
            words.truncate(1);
        }
        (has_brackets && self.nested.is_none()).then(|| Self {
            syntax,
            keys,
            strings,
            is_compared: true,
            ..self.clone()
        })
    }

    /// All the fixed text of `description`, in which there may be markers.
    pub fn fixed_text_of(description: &NotationDescription) -> String {
        let syntax = &description.syntax;
        let arounds = [&syntax.object, &syntax.member, &syntax.array, &syntax.item];
        let arounds = arounds.into_iter().chain(&syntax.around);
        let patterns = arounds.flat_map(|around| [&around.before, &around.after]);
        let mut text = fixed_text(patterns.chain([&syntax.before_key, &syntax.separator]));
        for form in syntax.keys.iter().chain(&syntax.strings) {
            if let StringForm::Raw { open, close } = form {
                text.extend([open, "\n", close, "\n"]);
            }
        }
        text + &description.nested.as_deref().map(Self::fixed_text_of).unwrap_or_default()
    }

    /// Whether its own objects are only ever the whole value, or look unlike any other value.
    pub fn is_for_arguments(&self) -> bool {
        self.nested.is_some() || self.object.empty.is_some() || self.has_text_around_values()
    }

    fn has_text_around_values(&self) -> bool {
        self.syntax.around.iter().any(|around| *around != Around::default())
    }

    /// The key with which a member would be written just as an item is, if there is one.
    pub(super) fn item_key(&self) -> Option<&str> {
        let [.., array, object] = &self.syntax.around;
        if self.nested.is_some() || array != object || self.syntax.array != self.syntax.object {
            return None;
        }
        let tag = self.syntax.item.before.first_text()?;
        let key = tag.strip_prefix(self.syntax.before_key.first_text()?)?;
        key.strip_suffix(self.syntax.member.before.first_text()?)
    }

    /// The strings that look like no value of these [types](ValueType::bit).
    pub(super) fn unlike(&self, types: u8, allowance: Allowance<'_>) -> Result<Dfa> {
        if let Some(known) = self.unlike.borrow().get(&types) {
            return Ok(known.clone());
        }
        let texts = lookalikes::unlike(self, types, allowance)?;
        self.unlike.borrow_mut().insert(types, texts.clone());
        Ok(texts)
    }

    /// Whether the separator and the closing bracket are each one character. Only then can a
    /// collection mark a member on them, since it takes the two to cost the same.
    pub(super) fn has_short_punctuation(&self, kind: Type) -> bool {
        let Punctuation { separator, close, .. } = self.punctuation(kind);
        [separator, close].iter().all(|pattern| {
            let mut texts = pattern.0.iter().filter(|piece| matches!(piece, Piece::Text(_)));
            matches!((texts.next(), texts.next()), (Some(Piece::Text(text)), None) if text.len() == 1)
        })
    }

    pub(super) fn punctuation(&self, kind: Type) -> &Punctuation {
        if kind == Type::Array { &self.array } else { &self.object }
    }

    /// Whether a collection can follow the members of an array or object.
    pub(super) fn can_mark(&self, kind: Type) -> bool {
        let Punctuation { open, separator, close, .. } = self.punctuation(kind);
        let patterns = [open, separator, close, &self.syntax.member.before];
        patterns.into_iter().all(|pattern| self.markers.can_mark(pattern))
    }

    /// Whether a matcher can tell its undeclared keys apart.
    pub(super) fn compares_keys(&self) -> bool {
        let is_json =
            |style: &StringStyle| matches!(style.delimiters, Delimiters::Quoted(&quoting::JSON));
        self.is_compared || (self.compared.is_some() && self.keys.iter().all(is_json))
    }

    /// The name of the shared rule for `what`, such as `json-string`.
    pub(super) fn rule_name(&self, what: &str) -> String {
        let differs_in_twin = matches!(what, "number" | "array" | "object" | "value");
        let infix = if differs_in_twin && self.is_compared { "-distinct-" } else { "-" };
        let is_json = matches!(what, "number" | "integer");
        [if is_json { "json" } else { &self.name }, infix, what].concat()
    }
}

impl Punctuation {
    fn new(whole: &Around, each: &Around, separator: &Pattern) -> Self {
        let has_tags = *each != Around::default();
        Self {
            open: whole.before.clone().then(&each.before.0),
            separator: each.after.clone().then(&separator.0).then(&each.before.0),
            close: each.after.clone().then(&whole.after.0),
            empty: has_tags.then(|| whole.before.clone().then(&whole.after.0)),
        }
    }
}

/// The name of a type in the syntax that the runtime reads.
pub(super) fn value_type(kind: Type) -> ValueType {
    match kind {
        Type::String => ValueType::String,
        Type::Number => ValueType::Number,
        Type::Boolean => ValueType::Boolean,
        Type::Null => ValueType::Null,
        Type::Array => ValueType::Array,
        Type::Object => ValueType::Object,
    }
}

/// The styles of `forms`, for strings among `texts` that each of `followers` may come after.
fn styles(
    forms: &[StringDescription],
    texts: &Dfa,
    followers: &[&Pattern],
    allowance: Allowance<'_>,
) -> Result<Vec<StringStyle>> {
    let mut styles = Vec::new();
    for StringDescription { form, only, except } in forms {
        let mut texts = texts.clone();
        if let Some(only) = only {
            texts = texts.and(only, allowance)?;
        }
        if let Some(except) = except {
            texts = texts.minus(except, allowance)?;
        }
        let all_delimiters = match form {
            StringForm::Json => vec![Delimiters::Quoted(&quoting::JSON)],
            StringForm::Python => {
                [&quoting::PYTHON_SINGLE, &quoting::PYTHON_DOUBLE].map(Delimiters::Quoted).into()
            }
            StringForm::Raw { open, close } => {
                for follower in followers {
                    let ended = Dfa::ended_by(raw_ending(close, follower).trim(), allowance)?;
                    texts = texts.and(&ended, allowance)?;
                }
                vec![Delimiters::Raw { open: open.clone(), close: close.clone() }]
            }
        };
        let is_unmarked = form.is_unmarked();
        if is_unmarked {
            let openings = forms.iter().flat_map(|other| string_openings(&other.form));
            texts = texts.and(&Dfa::without_prefixes(openings, allowance)?, allowance)?;
        }
        for delimiters in all_delimiters {
            styles.push(StringStyle { delimiters, texts: texts.clone(), is_unmarked });
        }
    }
    Ok(styles)
}

/// The one of `styles` that JSON has too, if there is one.
fn double_quoted(styles: &[StringStyle]) -> Option<Vec<StringStyle>> {
    styles.iter().find_map(|style| {
        let quoting = match style.delimiters {
            Delimiters::Quoted(&quoting::JSON) => &quoting::JSON,
            Delimiters::Quoted(&quoting::PYTHON_DOUBLE) => &quoting::PYTHON_AND_JSON,
            _ => return None,
        };
        Some(vec![StringStyle { delimiters: Delimiters::Quoted(quoting), ..style.clone() }])
    })
}
