//! Reads the description of a notation.

use super::ambiguity::{Ambiguity, ambiguity};
use super::fields::{Fields, Matching, regex};
use super::pattern::Written;
use super::{NOTATIONS, Result};
use crate::base::{Code, PlacedValue};
use crate::frontend::regular::Dfa;
use sgc_runtime::internal::syntax::{Around, Notation, Pattern, Piece, StringForm, raw_ending};
use sgc_spec::fields::{expected, field, refuse_unknown_fields, required};
use sgc_spec::json::Value;
use std::cmp::Reverse;

const FIELDS: &[&str] = &[
    "like",
    "object",
    "array",
    "member",
    "item",
    "separator",
    "spaces",
    "keys",
    "strings",
    "true",
    "false",
    "null",
    "around",
    "nested",
    "excludes",
    "excludes_regex",
    "coerced",
];
/// The fields of `around`: one for each entry of [`Notation::around`], and one for the rest.
const AROUND_FIELDS: [&str; 6] = ["null", "number", "boolean", "array", "object", "other"];

/// A notation, with the limits on its strings that only the grammar needs.
#[derive(Clone, Debug)]
pub(crate) struct NotationDescription {
    /// The names of its rules start with this.
    pub name: String,
    pub syntax: Notation,
    /// One for each of the syntax's forms of a key.
    pub keys: Vec<StringDescription>,
    /// One for each of its forms of a string.
    pub strings: Vec<StringDescription>,
    /// What no key or string can hold.
    pub excludes: Vec<String>,
    /// The same, as automata of the texts that hold something.
    pub excluded_texts: Vec<Dfa>,
    /// Whether a host's parser turns even a quoted string into another type that its schema allows.
    pub is_coerced: bool,
    /// The notation of the arrays and objects inside its own, if that is another one.
    pub nested: Option<Box<Self>>,
}

#[derive(Clone, Debug)]
pub(crate) struct StringDescription {
    pub form: StringForm,
    /// The texts that may take this form.
    pub only: Option<Dfa>,
    /// The texts that may not.
    pub except: Option<Dfa>,
}

impl NotationDescription {
    /// `description` may be the name of a built-in notation.
    pub(super) fn read(description: Value<'_>) -> Result<Self> {
        let fields = Fields::new(description, NOTATIONS.root())?;
        let mut notation = Self::without_nested(&fields)?;
        if let Some(written) = fields.get("nested") {
            let nested_fields = Fields::new(written, NOTATIONS.root())?;
            if nested_fields.get("nested").is_some() {
                return Err(expected(written, "a notation that nests in itself").into());
            }
            let mut nested = Self::without_nested(&nested_fields)?;
            if nested.syntax.needs_types() {
                return Err(expected(written, "a notation whose strings have an opening").into());
            }
            nested.add_limits(&nested_fields)?;
            nested.name = format!("{}.{}", notation.name, nested.name);
            notation.nested = Some(Box::new(nested));
        }
        notation.add_limits(&fields)?;
        Ok(notation)
    }

    /// Adds the limits on strings that `fields` has, here and in the nested notation.
    pub(super) fn add_limits(&mut self, fields: &Fields<'_>) -> Result<()> {
        let mut excluded_texts = Vec::new();
        for value in fields.each("excludes_regex").unwrap_or_default() {
            excluded_texts.push(regex(value, Matching::Anywhere)?);
        }
        let excludes = fields.texts("excludes")?;
        let is_coerced = fields.flag("coerced", false)?;
        self.for_each_level(|notation| {
            notation.excludes.extend_from_slice(&excludes);
            notation.excluded_texts.extend_from_slice(&excluded_texts);
            notation.is_coerced |= is_coerced;
        });
        Ok(())
    }

    /// Changes this notation and the nested one alike.
    pub fn for_each_level(&mut self, change: impl Fn(&mut Self)) {
        change(self);
        if let Some(nested) = &mut self.nested {
            change(nested);
        }
    }

    fn without_nested(fields: &Fields<'_>) -> Result<Self> {
        fields.refuse_others_than(FIELDS)?;
        let written = |key, default| match fields.get(key) {
            Some(value) => Written::of(value),
            None => Ok(Written { text: default, place: fields.own() }),
        };
        let whole_member = written("member", "${key}:${value}")?;
        let (before_key, rest) = whole_member.split_at("key")?;
        let before_key = before_key.pattern(&[])?;
        let (before_value, after_value) = rest.split_at("value")?;
        let after = after_value.pattern(&[("key", Piece::Key)])?;
        let member = Around { before: before_value.pattern(&[])?, after };
        let closes_key =
            |pair: &[Piece]| pair[0] != Piece::Key || matches!(pair[1], Piece::Text(_));
        if member.after.0.last() == Some(&Piece::Key) || !member.after.0.windows(2).all(closes_key)
        {
            return Err(whole_member.error("needs some text after its second `${key}`"));
        }
        let item = written("item", "${value}")?.around("value", &[])?;

        let keys = read_strings(fields, "keys", &[(&before_key, &member.before)])?;
        let mut places = vec![(&member.before, &member.after)];
        if fields.get("nested").is_none() {
            places.push((&item.before, &item.after));
        }
        let strings = read_strings(fields, "strings", &places)?;
        let forms =
            |strings: &[StringDescription]| strings.iter().map(|it| it.form.clone()).collect();
        let words = |key: &str| match fields.texts(key) {
            Ok(words) if words.is_empty() => Ok(vec![key.to_owned()]),
            words => words,
        };
        let has_tags = !before_key.0.is_empty() || !member.after.0.is_empty();
        let syntax = Notation {
            object: written("object", "{${members}}")?.around("members", &[])?,
            array: written("array", "[${members}]")?.around("members", &[])?,
            separator: written("separator", ",")?.pattern(&[])?,
            has_spaces: fields.flag("spaces", true)? && !has_tags,
            keys: forms(&keys),
            strings: forms(&strings),
            true_words: words("true")?,
            false_words: words("false")?,
            null_words: words("null")?,
            around: read_around(fields)?,
            before_key,
            member,
            item,
        };
        if let Some(Ambiguity { field, problem }) =
            ambiguity(&syntax, fields.get("nested").is_none())
        {
            let place = fields.get(field).unwrap_or(fields.own());
            return Err(place.diagnostic(Code::InvalidOption, format!("`{field}` {problem}")));
        }
        let is_built_in = fields.own().parent().is_some_and(|parent| parent.parent().is_none());
        let name = fields.own().key().filter(|_| is_built_in).unwrap_or("arguments");
        Ok(Self {
            name: name.into(),
            syntax,
            keys,
            strings,
            excludes: Vec::new(),
            excluded_texts: Vec::new(),
            is_coerced: false,
            nested: None,
        })
    }
}

fn read_around(fields: &Fields<'_>) -> Result<[Around; 5]> {
    let mut around = <[Around; 5]>::default();
    let Some(patterns) = fields.get("around") else { return Ok(around) };
    if !patterns.is_object() {
        return Err(expected(patterns, "a pattern for each type").into());
    }
    refuse_unknown_fields(patterns, &AROUND_FIELDS)?;
    for (around, key) in around.iter_mut().zip(AROUND_FIELDS) {
        if let Some(pattern) = field(patterns, key).or_else(|| field(patterns, "other")) {
            *around = Written::of(pattern)?.around("value", &[])?;
        }
    }
    Ok(around)
}

/// The forms under `key`, for strings that stand between each pair of patterns in `places`.
fn read_strings(
    fields: &Fields<'_>,
    key: &str,
    places: &[(&Pattern, &Pattern)],
) -> Result<Vec<StringDescription>> {
    let Some(values) = fields.each(key).filter(|values| !values.is_empty()) else {
        return Ok(vec![StringDescription { form: StringForm::Json, only: None, except: None }]);
    };
    let mut strings = Vec::new();
    for value in values {
        let string = read_string(value)?;
        if let StringForm::Raw { close, .. } = &string.form {
            for (before, after) in places {
                let may_take_spaces =
                    matches!(before.0.last(), Some(Piece::Space | Piece::Optional(_)));
                if raw_ending(close, after).trim().is_empty() {
                    let message = "nothing ends this raw string: some fixed text has to follow it";
                    return Err(value.diagnostic(Code::InvalidOption, message));
                } else if may_take_spaces && string.form.is_unmarked() && string.only.is_none() {
                    let message =
                        "this raw string has no clear start: optional text comes before it";
                    return Err(value.diagnostic(Code::InvalidOption, message));
                }
            }
        }
        strings.push(string);
    }
    // A reader takes the first form that fits, so those that say the most come first.
    strings.sort_by_key(|string| match &string.form {
        StringForm::Raw { open, close } => {
            (string.form.is_unmarked(), Reverse(open.len() + close.len()))
        }
        _ => (false, Reverse(0)),
    });
    Ok(strings)
}

fn read_string(value: Value<'_>) -> Result<StringDescription> {
    let mut form = value;
    if value.is_object() {
        refuse_unknown_fields(value, &["form", "pattern", "except"])?;
        form = required(value, "form")?;
    }
    let written = Written::of(form)?;
    let form = match written.text {
        "json" => StringForm::Json,
        "python" => StringForm::Python,
        _ => {
            let (open, close) = written.split_at("text")?;
            if open.text.contains("${") || close.text.contains("${") {
                return Err(written.error("can have no placeholder but `${text}`"));
            }
            StringForm::Raw { open: open.text.into(), close: close.text.into() }
        }
    };
    let texts = |key| field(value, key).map(|value| regex(value, Matching::Whole)).transpose();
    Ok(StringDescription { form, only: texts("pattern")?, except: texts("except")? })
}
