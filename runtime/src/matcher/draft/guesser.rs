//! Writes the likeliest text that a grammar allows, for as long as there are grounds for a guess.

use super::layout::{Layout, Place};
use super::{Guess, Matcher, copy, names};

/// With at most this many bytes to choose from, a text is one of a list, and not free.
const FEW_BYTES: usize = 26;

/// The most names that are tried for one key or choice.
const MAX_NAMES_TRIED: usize = 128;

/// A matcher that is moving along a guessed text. Its owner takes it back afterwards.
pub(super) struct Guesser<'m> {
    matcher: &'m mut Matcher,
    /// The prompt, the output and the guess.
    text: Vec<u8>,
    layout: Layout,
    /// One for each guessed byte.
    grounds: Vec<Guess>,
}

impl<'m> Guesser<'m> {
    pub(super) fn new(matcher: &'m mut Matcher, prompt: &[u8], output: &[u8]) -> Self {
        let mut layout = Layout::starting_at(prompt.len());
        output.iter().for_each(|&byte| layout.push(byte));
        Self { matcher, text: [prompt, output].concat(), layout, grounds: Vec::new() }
    }

    /// Guesses until there are `limit` bytes or a few more, and gives them with their grounds.
    pub(super) fn run(mut self, limit: usize) -> (Vec<u8>, Vec<Guess>) {
        while self.grounds.len() < limit && self.extend() {}
        (self.text.split_off(self.text.len() - self.grounds.len()), self.grounds)
    }

    /// Adds to the guess, and says whether it is worth going on. If so, it has added a byte.
    fn extend(&mut self) -> bool {
        if let Some(byte) = self.matcher.forced_byte() {
            return self.write(&[byte], Guess::Forced);
        }
        match self.layout.place {
            Place::Outside => self.write_choice(self.last_word_start(), b"") || self.write_echo(),
            Place::BeforeKey => self.write_sign(b"\"}", Guess::Layout),
            Place::InKey => self.write_key(),
            Place::BeforeColon => self.write_sign(b":", Guess::Layout),
            Place::BeforeValue => self.start_value(),
            Place::InString => self.write_choice(self.layout.start, b"\"") || self.finish_string(),
            Place::InScalar => self.finish_scalar(),
            Place::AfterValue => self.write_comma_or_bracket(Guess::Layout),
        }
    }

    /// Appends `bytes`, unless they are empty or the grammar refuses them.
    fn write(&mut self, bytes: &[u8], guess: Guess) -> bool {
        if bytes.is_empty() || self.matcher.accept_bytes(bytes).is_err() {
            return false;
        }
        bytes.iter().for_each(|&byte| self.layout.push(byte));
        self.text.extend_from_slice(bytes);
        self.grounds.resize(self.grounds.len() + bytes.len(), guess);
        true
    }

    /// Appends a name. Once its first byte is right, the rest nearly always is.
    fn write_name(&mut self, name: &[u8], guess: Guess) -> bool {
        let (first, rest) = name.split_at(name.len().min(1));
        self.write(first, guess) && (rest.is_empty() || self.write(rest, Guess::Layout))
    }

    /// The whitespace that is still to come before `sign`, and the sign, if the grammar takes it.
    fn spaced(&mut self, sign: u8) -> Option<Vec<u8>> {
        let gap = self.layout.gap_before(sign);
        let missing = gap.strip_prefix(&self.layout.gap[..]).unwrap_or_default();
        [[missing, &[sign]].concat(), vec![sign]].into_iter().find(|text| takes(self.matcher, text))
    }

    /// Writes the first of `signs` that the grammar takes.
    fn write_sign(&mut self, signs: &[u8], guess: Guess) -> bool {
        let text = signs.iter().find_map(|&sign| self.spaced(sign));
        text.is_some_and(|text| self.write(&text, guess))
    }

    fn start_value(&mut self) -> bool {
        if self.write_sign(b"\"{[", Guess::Layout) || self.write_sign(b"t", Guess::Choice) {
            return true;
        }
        // Nothing says which number comes, but the space before it is often a token of its own.
        if let Some(number) = (b'0'..=b'9').find_map(|digit| self.spaced(digit)) {
            self.write(&number[..number.len() - 1], Guess::Layout);
        }
        false
    }

    fn write_comma_or_bracket(&mut self, guess: Guess) -> bool {
        let Some(container) = self.layout.container() else { return false };
        let (is_object, is_first) = (container.is_object, container.commas == 0);
        let bracket = if is_object { b'}' } else { b']' };
        let (Some(comma), Some(_)) = (self.spaced(b','), self.spaced(bracket)) else {
            return self.write_sign(&[b',', bracket], guess);
        };
        // A line break here is the start of the closing line.
        let may_go_on = self.layout.gap.is_empty();
        let goes_on = may_go_on && if is_object { self.has_next_key(&comma) } else { is_first };
        self.write_sign(&[if goes_on { b',' } else { bracket }], Guess::Choice)
    }

    fn has_next_key(&mut self, comma: &[u8]) -> bool {
        let calls_before = self.matcher.history.call_count();
        let mut opens = |quote: &[u8]| self.matcher.accept_bytes(&[comma, quote].concat()).is_ok();
        let has_key =
            (opens(b"\"") || opens(b" \"")) && self.rest_of_key(self.text.len()).is_some();
        self.matcher.go_back_to(calls_before);
        has_key
    }

    fn write_key(&mut self) -> bool {
        if let Some(rest) = self.rest_of_key(self.layout.start) {
            return self.write_name(&rest, Guess::Key);
        }
        self.write_choice(self.layout.start, b"\"")
    }

    /// The rest of the likeliest key that begins with the text from `start` on, and its quote.
    fn rest_of_key(&mut self, start: usize) -> Option<Vec<u8>> {
        let previous = self.layout.container()?.key.clone();
        let (source, typed) = self.text.split_at(start);
        let next_bytes = self.matcher.next_bytes();
        let keys = names::keys(source, previous, typed).into_iter();
        let rests = keys.map(|key| [&key[typed.len()..], b"\""].concat());
        rests.filter(|rest| next_bytes.contains(&rest[0])).take(MAX_NAMES_TRIED).find(|rest| {
            takes(self.matcher, rest)
                && (next_bytes.len() <= FEW_BYTES || is_typed(self.matcher, rest))
        })
    }

    /// Where only a few texts are allowed, writes the one that the prompt mentions most, with
    /// `closer` after it. The text from `start` on is its beginning.
    fn write_choice(&mut self, start: usize, closer: &[u8]) -> bool {
        let next_bytes = self.matcher.next_bytes();
        if next_bytes.len() > FEW_BYTES {
            return false;
        }
        let (source, typed) = self.text.split_at(start);
        let choices = names::choices(source, typed, &next_bytes).into_iter().take(MAX_NAMES_TRIED);
        let mut rests = choices.map(|choice| [&choice[typed.len()..], closer].concat());
        if let Some(rest) = rests.find(|rest| takes(self.matcher, rest)) {
            return self.write_name(&rest, Guess::Choice);
        }
        let mut signs = next_bytes.into_iter().filter(|byte| !byte.is_ascii_whitespace());
        match (signs.next(), signs.next()) {
            (Some(only), None) if !self.matcher.is_accepting() => {
                self.write(&[only], Guess::Layout)
            }
            _ => false,
        }
    }

    fn last_word_start(&self) -> usize {
        self.text.iter().rposition(|&byte| !names::is_word_byte(byte)).map_or(0, |end| end + 1)
    }

    fn finish_string(&mut self) -> bool {
        let (source, typed) = self.text.split_at(self.layout.start);
        if typed.is_empty() {
            return false;
        }
        let Some(rest) = copy::rest_of_value(source, typed).map(<[u8]>::to_vec) else {
            return self.write_echo();
        };
        (rest.is_empty() || self.write(&rest, Guess::Copy)) && self.write(b"\"", Guess::Ending)
    }

    fn finish_scalar(&mut self) -> bool {
        let (source, typed) = self.text.split_at(self.layout.start);
        if typed.last().is_some_and(u8::is_ascii_alphabetic) {
            return self.write_comma_or_bracket(Guess::Layout);
        }
        let Some(rest) = copy::rest_of_number(source, typed).map(<[u8]>::to_vec) else {
            return self.write_comma_or_bracket(Guess::Choice);
        };
        self.write(&rest, Guess::Copy);
        self.write_comma_or_bracket(Guess::Ending)
    }

    /// Repeats what followed the latest phrase before, as far as the grammar allows.
    fn write_echo(&mut self) -> bool {
        for byte in copy::echo(&self.text).to_vec() {
            let place = self.layout.place;
            if !self.write(&[byte], Guess::Echo) {
                break;
            }
            if self.layout.place != place {
                return true;
            }
        }
        false
    }
}

/// Whether the grammar would take `bytes` next.
fn takes(matcher: &mut Matcher, bytes: &[u8]) -> bool {
    let calls_before = matcher.history.call_count();
    let is_taken = matcher.accept_bytes(bytes).is_ok();
    matcher.go_back_to(calls_before);
    is_taken
}

/// Whether the key that `rest` completes has a type. An open object takes any key, and this tells
/// the ones that its schema declares from the others.
fn is_typed(matcher: &mut Matcher, rest: &[u8]) -> bool {
    let mut may_start_with = |value: &[u8]| {
        [&b": "[..], b":"].iter().any(|colon| takes(matcher, &[rest, colon, value].concat()))
    };
    !(may_start_with(b"\"") && may_start_with(b"[") && may_start_with(b"0"))
}
