//! What a source says, apart from how it is worded. The compile cache uses it as a key.
//!
//! Each kind of parsed source writes itself into a [`Meaning`], and leaves out its comments,
//! formatting and descriptions. Sources with equal meanings compile to the same automaton and the
//! same warnings, but their warnings stand at different offsets. So a meaning can also list the
//! *places* at which a warning may stand. Equal meanings list corresponding places in the same
//! order, which lets the cache move a stored warning to a reworded source.

use crate::json::Value;
use crate::normalise::Wording;
use std::fmt::Write;
use std::ops::Range;

/// A source's meaning, as it is being written.
#[derive(Debug, Default)]
pub struct Meaning {
    text: String,
    /// `None` if only the text is wanted.
    places: Option<Vec<WarningPlace>>,
}

#[derive(Debug)]
struct WarningPlace {
    span: Range<usize>,
    /// Whether a warning may stand at any part of the span, and not only at all of it.
    has_parts: bool,
}

impl Meaning {
    /// An empty meaning that also keeps its places.
    pub fn with_places() -> Self {
        Self { text: String::new(), places: Some(Vec::new()) }
    }

    /// An empty meaning for [`add_inner`](Self::add_inner), which keeps places if this one does.
    pub fn start_inner(&self) -> Self {
        if self.places.is_some() { Self::with_places() } else { Self::default() }
    }

    /// Adds the meaning of a source that this one holds as a string. `outer_span` tells where a
    /// span of the inner source is written in this one.
    pub fn add_inner(&mut self, inner: Self, outer_span: impl Fn(Range<usize>) -> Range<usize>) {
        self.add_text(&inner.text);
        if let (Some(places), Some(inner_places)) = (&mut self.places, inner.places) {
            for WarningPlace { span, has_parts } in inner_places {
                places.push(WarningPlace { span: outer_span(span), has_parts });
            }
        }
    }

    /// Adds a fixed word that holds no space, such as the name of a variant.
    pub fn add_word(&mut self, word: &'static str) {
        self.text.push_str(word);
        self.text.push(' ');
    }

    /// Adds a number, such as the length of the list that follows.
    pub fn add_number(&mut self, number: u64) {
        // Writing to a `String` cannot fail.
        let _ = write!(self.text, "{number} ");
    }

    /// Adds any text. Its length goes first, so that it cannot run into what follows.
    pub fn add_text(&mut self, text: &str) {
        self.add_number(text.len() as u64);
        self.text.push_str(text);
    }

    /// Adds a JSON value whole, with the places of all its parts.
    pub fn add_json(&mut self, value: Value<'_>) {
        self.add_json_without(value, &Wording::default());
    }

    /// Adds a JSON Schema without its wording and sample values, with the places of its parts.
    pub fn add_schema(&mut self, schema: Value<'_>) {
        self.add_json_without(schema, &Wording::with_samples(schema));
    }

    fn add_json_without(&mut self, value: Value<'_>, wording: &Wording) {
        // Writing to a `String` cannot fail.
        let _ = value.write(&mut self.text, |member| !wording.includes(member));
        self.text.push(' ');
        if self.places.is_none() {
            return;
        }
        let mut pending = vec![value];
        while let Some(part) = pending.pop() {
            self.add_places_of(part);
            pending.extend(part.children().filter(|&child| !wording.includes(child)));
        }
    }

    /// Notes that a warning may stand at a JSON value or at its key.
    pub fn add_places_of(&mut self, value: Value<'_>) {
        self.add_place(value.span());
        self.add_place(value.key_span());
    }

    /// Notes that a warning may stand at exactly `span`.
    pub fn add_place(&mut self, span: Range<usize>) {
        if let Some(places) = &mut self.places {
            places.push(WarningPlace { span, has_parts: false });
        }
    }

    /// Notes that a warning may stand at any part of `span`. Such a warning can be moved only to a
    /// source that has the very same text there.
    pub fn add_place_with_parts(&mut self, span: Range<usize>) {
        if let Some(places) = &mut self.places {
            places.push(WarningPlace { span, has_parts: true });
        }
    }

    /// The text that is equal exactly for equal meanings.
    pub fn into_text(self) -> String {
        self.text
    }
}

/// A source's text, and its meaning with places.
pub struct PlacedText<'a> {
    /// The source as written.
    pub text: &'a str,
    /// What it means.
    pub meaning: Meaning,
}

impl PlacedText<'_> {
    /// Where a warning at `span` of this text stands in `other`, which has the same meaning.
    /// `None` if that is not certain.
    pub fn move_span(&self, span: &Range<usize>, other: &PlacedText<'_>) -> Option<Range<usize>> {
        let own_places = self.meaning.places.as_ref()?;
        let other_places = other.meaning.places.as_ref()?;
        if own_places.len() != other_places.len() {
            return None;
        }
        let mut moved = None;
        for (from, to) in own_places.iter().zip(other_places) {
            if !from.holds(span) {
                continue;
            }
            let candidate = if from.has_parts {
                if self.text.get(from.span.clone()) != other.text.get(to.span.clone()) {
                    return None;
                }
                let start = to.span.start + (span.start - from.span.start);
                start..start + span.len()
            } else {
                to.span.clone()
            };
            // Places that coincide in one text may lie apart in the other.
            if *moved.get_or_insert(candidate.clone()) != candidate {
                return None;
            }
        }
        moved
    }
}

impl WarningPlace {
    fn holds(&self, span: &Range<usize>) -> bool {
        if self.has_parts {
            self.span.start <= span.start && span.end <= self.span.end
        } else {
            self.span == *span
        }
    }
}
