//! What can be said of an output that is still being written.

use super::follow::rejection;
use super::prefix::JsonPrefix;
use super::{json_part, turn, turn_syntax};
use crate::{Error, Grammar};

/// No list or format has this character, which is for private use. So a string that could have it
/// is free text.
const UNLISTED_CHARACTER: &str = "\u{10FFFD}";

impl Grammar {
    /// The value that the start of a JSON output has settled, as JSON text, if there is any yet.
    ///
    /// Arrays, objects and free text are shown as far as they go. A number, a word, and a string
    /// from an `enum`, a pattern or a format appear only once they are whole. So whatever is shown
    /// stays, and can only grow.
    ///
    /// Fails with [`Error::TextRefused`] if no output starts so.
    pub fn parse_partial(&self, text: &str) -> Result<Option<String>, Error> {
        let info = self.info()?;
        if !super::is_json(&info) {
            return Err(Error::Unreadable { cause: "only JSON can be read in part".into() });
        }
        // A tokenizer decodes the first bytes of a character as this one.
        let text = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
        match self.complete_part(text) {
            Ok(whole) if whole != text || !self.may_gain_digits(whole) => {
                return Ok(json_part(&info, whole).map(|json| json.trim().into()));
            }
            Ok(_) | Err(Error::Unfinished) => {}
            Err(error) => return Err(error),
        }
        let Some(json) = json_part(&info, text) else { return Ok(None) };
        let prefix = JsonPrefix::read(json);
        if let Some(string) = prefix.open_string() {
            let after_quote = text.len() - json.len() + string.start + 1;
            if let Some(shown) = self.free_text(&text[..after_quote], &string.value) {
                return Ok(Some(prefix.with_string(string, shown).trim().into()));
            }
        }
        Ok(prefix.settled().map(|json| json.trim().into()))
    }

    /// Whether a whole output is a number that can still become another.
    fn may_gain_digits(&self, text: &str) -> bool {
        let fits = |next: char| self.fitting_length(&format!("{text}{next}")) > text.len();
        text.ends_with(|c: char| c.is_ascii_digit()) && "0123456789.eE".chars().any(fits)
    }

    /// The start of `value` in whose place the grammar would take any characters after `before`.
    fn free_text<'v>(&self, before: &str, value: &'v str) -> Option<&'v str> {
        let unlisted = UNLISTED_CHARACTER.repeat(value.chars().count().max(1));
        let fitting =
            self.fitting_length(&[before, &unlisted].concat()).checked_sub(before.len())?;
        let count = fitting / UNLISTED_CHARACTER.len();
        let end = value.char_indices().nth(count).map_or(value.len(), |(offset, _)| offset);
        (count > 0).then_some(&value[..end])
    }

    fn fitting_length(&self, text: &str) -> usize {
        rejection(self, text.as_bytes()).map_or(text.len(), |end| end.offset)
    }

    /// The path of the field that the start of an output stands in, such as `$.order.items[0]`.
    ///
    /// In a tool format it leads into the [message](crate::Message), as in
    /// `$.tool_calls[0].function.arguments.city`. Prose, reasoning and other texts have none.
    pub fn path_at(&self, text: &[u8]) -> Option<String> {
        // The text may end inside a character.
        let text = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let info = self.info().ok()?;
        if let Some(syntax) = turn_syntax(self).ok()? {
            return turn::path_at_end(&syntax, text, super::has_leading_space(&info));
        }
        Some(JsonPrefix::read(json_part(&info, text)?).path())
    }
}
