//! The text of one output: searching what the latest token added, and streaming what is settled.
//!
//! The text is bytes, since a token may hold part of a character. Text is settled once no later
//! token can change how it reads. With the stop string `END`, only `an ` of `an EN` is settled.

/// The bytes of an output's tokens, joined.
#[derive(Clone, Default)]
pub(super) struct OutputText {
    bytes: Vec<u8>,
    /// Where the latest token's bytes start.
    latest_token_start: usize,
    /// How many of the bytes have been streamed.
    streamed: usize,
}

impl OutputText {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn push_token(&mut self, bytes: &[u8]) {
        self.latest_token_start = self.bytes.len();
        self.bytes.extend(bytes);
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.bytes.truncate(length);
    }

    /// Where each occurrence of `needle` starts that ends within the latest token.
    pub(super) fn new_occurrences(&self, needle: &str) -> impl Iterator<Item = usize> {
        let earliest = (self.latest_token_start + 1).saturating_sub(needle.len());
        occurrences(&self.bytes[earliest.min(self.bytes.len())..], needle)
            .map(move |offset| earliest + offset)
    }

    /// Streams the new text, except an end that may become one of `stops` or is part of a character.
    pub(super) fn take_settled(&mut self, stops: &[String]) -> String {
        let new = &self.bytes[self.streamed..];
        let may_become_stop =
            |end: &[u8]| stops.iter().any(|stop| stop.as_bytes().starts_with(end));
        let possible_stop = (0..new.len()).find(|&start| may_become_stop(&new[start..]));
        let before_stop = &new[..possible_stop.unwrap_or(new.len())];
        let last_chunk = before_stop.utf8_chunks().last();
        let partial_character = last_chunk.map_or(0, |chunk| chunk.invalid().len());
        self.take(before_stop.len() - partial_character)
    }

    /// Streams all the new text.
    pub(super) fn take_rest(&mut self) -> String {
        self.take(self.bytes.len() - self.streamed)
    }

    fn take(&mut self, length: usize) -> String {
        let bytes = &self.bytes[self.streamed..][..length];
        self.streamed += length;
        String::from_utf8_lossy(bytes).into_owned()
    }
}

/// Where each occurrence of `needle` starts in `text`. An empty needle has none.
pub(super) fn occurrences(text: &[u8], needle: &str) -> impl Iterator<Item = usize> {
    let needle = needle.as_bytes();
    (0..text.len()).filter(move |&start| !needle.is_empty() && text[start..].starts_with(needle))
}
