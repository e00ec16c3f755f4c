//! Finds the notations in which one text could stand for two values, so that none is taken.

use sgc_runtime::internal::syntax::{Around, Notation, Pattern, Piece, StringForm};

/// What is wrong with a notation.
pub(super) struct Ambiguity {
    /// The field of its description that has to change.
    pub field: &'static str,
    /// The rest of a sentence about that field.
    pub problem: &'static str,
}

/// With `nests_in_itself`, the notation also writes the arrays and objects inside the arguments.
pub(super) fn ambiguity(notation: &Notation, nests_in_itself: bool) -> Option<Ambiguity> {
    let Notation { member, before_key, item, separator, .. } = notation;
    let found = |field, problem| Some(Ambiguity { field, problem });
    // Where whitespace is free, it sets nothing apart.
    let is_fixed = |pattern: &Pattern| match notation.has_spaces {
        true => pattern.first_text().is_some(),
        false => pattern.0.iter().any(|piece| matches!(piece, Piece::Text(_))),
    };
    if !is_fixed(&member.before) {
        return found("member", "needs some text after its key");
    }
    if ![&member.after, separator, before_key].into_iter().any(is_fixed) {
        let problem = "needs some text to set members apart. Whitespace needs `spaces: false`";
        return found("separator", problem);
    }
    if let Some(field) = ambiguous_word(notation) {
        return found(field, "has a word that could be read as another value");
    }
    if !nests_in_itself {
        return None;
    }
    if ![&item.after, separator, &item.before].into_iter().any(is_fixed) {
        return found("item", "needs some text to set items apart, or the notation needs `nested`");
    }
    // With unmarked strings, the parser is told each value's types.
    if notation.needs_types() {
        return None;
    }
    let [.., around_array, around_object] = &notation.around;
    let problem = "needs an opening of its own, or the notation needs `nested`";
    match (opening(around_array, &notation.array), opening(around_object, &notation.object)) {
        (None, _) => found("array", problem),
        (array, object) if object.is_none() || object == array => found("object", problem),
        _ => None,
    }
}

/// The first fixed text of an array or object.
fn opening(outer: &Around, inner: &Around) -> Option<String> {
    outer.before.clone().then(&inner.before.0).first_text().map(String::from)
}

/// The field, if there is one, with a word that is another's too, or begins as another value does.
fn ambiguous_word(notation: &Notation) -> Option<&'static str> {
    let mut openings = vec!["-"];
    openings
        .extend([&notation.array, &notation.object].iter().filter_map(|it| it.before.first_text()));
    openings.extend(notation.strings.iter().flat_map(string_openings));
    let is_like_other_value = |word: &str| {
        word.chars().next().is_none_or(|first| first.is_ascii_digit() || first.is_whitespace())
            || openings.iter().any(|opening| word.starts_with(opening))
    };
    let mut earlier: Vec<&String> = Vec::new();
    for (field, words) in [
        ("true", &notation.true_words),
        ("false", &notation.false_words),
        ("null", &notation.null_words),
    ] {
        if words.iter().any(|word| is_like_other_value(word) || earlier.contains(&word)) {
            return Some(field);
        }
        earlier.extend(words);
    }
    None
}

/// The texts that show what follows them to be a string of this form.
pub(crate) fn string_openings(form: &StringForm) -> Vec<&str> {
    match form {
        StringForm::Json => vec!["\""],
        StringForm::Python => vec!["\"", "'"],
        StringForm::Raw { .. } if form.is_unmarked() => Vec::new(),
        StringForm::Raw { open, .. } => vec![open.trim()],
    }
}
