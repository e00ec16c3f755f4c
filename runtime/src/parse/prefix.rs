//! Reads the start of a JSON text: where it stands, and what of it is settled.

use super::path::{ROOT, item_step, member_step};
use super::scalars;

const WORDS: [&str; 3] = ["true", "false", "null"];
/// The bytes of the longest escape, which is a surrogate pair.
const MAX_ESCAPE_LENGTH: usize = 12;

/// As much of a text as could begin a JSON value.
pub struct JsonPrefix<'t> {
    /// What has been read. An unfinished escape is left out.
    text: &'t str,
    is_all_read: bool,
    /// The arrays and objects that are not closed yet, outermost first.
    open: Vec<OpenContainer>,
    /// The end of the last whole value or opening bracket.
    settled: usize,
    next: Next,
}

struct OpenContainer {
    is_array: bool,
    /// How many whole items or members it has.
    length: usize,
    /// The step of a path to the item or member that is being written, if there is one.
    step: Option<String>,
}

/// What has to come next.
enum Next {
    Value,
    ItemOrClose,
    Key,
    KeyOrClose,
    Colon,
    CommaOrClose,
    RestOfKey,
    RestOfString(OpenString),
    RestOfNumber,
    RestOfWord(&'static str),
}

/// A string value that has no closing quote yet.
pub(super) struct OpenString {
    /// The offset of its opening quote.
    pub start: usize,
    /// Its characters so far, decoded.
    pub value: String,
}

impl<'t> JsonPrefix<'t> {
    /// Reads `text` for as long as it is JSON.
    pub fn read(text: &'t str) -> Self {
        let mut prefix =
            Self { text, is_all_read: false, open: Vec::new(), settled: 0, next: Next::Value };
        let mut rest = text;
        while let Some(after) = prefix.advance(rest.trim_start_matches([' ', '\t', '\n', '\r'])) {
            rest = after;
            if prefix.is_inside_scalar() {
                break;
            }
        }
        let is_in_string = matches!(prefix.next, Next::RestOfKey | Next::RestOfString(_));
        let is_cut_escape =
            is_in_string && rest.starts_with('\\') && rest.len() < MAX_ESCAPE_LENGTH;
        prefix.is_all_read = is_cut_escape || rest.trim_ascii().is_empty();
        prefix.text = &text[..text.len() - rest.len()];
        prefix
    }

    fn is_inside_scalar(&self) -> bool {
        use Next::{RestOfKey, RestOfNumber, RestOfString, RestOfWord};
        matches!(self.next, RestOfKey | RestOfString(_) | RestOfNumber | RestOfWord(_))
    }

    /// Reads one scalar or punctuation mark, and gives the text after it.
    fn advance(&mut self, rest: &'t str) -> Option<&'t str> {
        let container = self.open.last_mut();
        match (&self.next, rest.bytes().next()?, container) {
            (Next::ItemOrClose | Next::KeyOrClose | Next::CommaOrClose, byte, Some(container))
                if char::from(byte) == container.closing_bracket() =>
            {
                self.open.pop();
                Some(self.end_value(&rest[1..]))
            }
            (Next::CommaOrClose, b',', Some(container)) => {
                container.step = container.is_array.then(|| item_step(container.length));
                self.next = if container.is_array { Next::Value } else { Next::Key };
                Some(&rest[1..])
            }
            (Next::Key | Next::KeyOrClose, b'"', Some(container)) => {
                let (key, rest) = scalars::characters(&rest[1..], '"', false);
                let Some(rest) = rest.strip_prefix('"') else {
                    self.next = Next::RestOfKey;
                    return Some(rest);
                };
                container.step = Some(member_step(&key));
                self.next = Next::Colon;
                Some(rest)
            }
            (Next::Colon, b':', _) => {
                self.next = Next::Value;
                Some(&rest[1..])
            }
            (Next::Value | Next::ItemOrClose, first, _) => self.start_value(first, rest),
            _ => None,
        }
    }

    fn start_value(&mut self, first: u8, rest: &'t str) -> Option<&'t str> {
        let start = self.text.len() - rest.len();
        match first {
            b'[' | b'{' => {
                let is_array = first == b'[';
                let step = is_array.then(|| item_step(0));
                self.open.push(OpenContainer { is_array, length: 0, step });
                self.settled = start + 1;
                self.next = if is_array { Next::ItemOrClose } else { Next::KeyOrClose };
                Some(&rest[1..])
            }
            b'"' => {
                let (value, rest) = scalars::characters(&rest[1..], '"', false);
                if let Some(rest) = rest.strip_prefix('"') {
                    return Some(self.end_value(rest));
                }
                self.next = Next::RestOfString(OpenString { start, value });
                Some(rest)
            }
            b'-' | b'0'..=b'9' => {
                let is_numeral =
                    |text: &str| scalars::number(text).is_some_and(|it| it.1.is_empty());
                let is_in_numeral = |c: char| c.is_ascii_digit() || "+-.eE".contains(c);
                if rest.chars().all(is_in_numeral)
                    && (is_numeral(rest) || is_numeral(&format!("{rest}1")))
                {
                    self.next = Next::RestOfNumber;
                    return Some("");
                }
                Some(self.end_value(scalars::number(rest)?.1))
            }
            _ => {
                if let Some(after) = WORDS.iter().find_map(|word| rest.strip_prefix(word)) {
                    return Some(self.end_value(after));
                }
                self.next =
                    Next::RestOfWord(WORDS.iter().find_map(|word| word.strip_prefix(rest))?);
                Some("")
            }
        }
    }

    /// Notes that a value ends before `rest`, and gives that back.
    fn end_value(&mut self, rest: &'t str) -> &'t str {
        self.settled = self.text.len() - rest.len();
        self.next = Next::CommaOrClose;
        if let Some(container) = self.open.last_mut() {
            container.length += 1;
            container.step = None;
        }
        rest
    }

    /// The bytes that have been read.
    pub fn length(&self) -> usize {
        self.text.len()
    }

    /// Whether the whole text could begin a JSON value.
    pub fn is_all_read(&self) -> bool {
        self.is_all_read
    }

    /// The path of the innermost value that is being written, such as `$.order.items[0]`.
    pub fn path(&self) -> String {
        let steps = self.open.iter().filter_map(|container| container.step.as_deref());
        [ROOT].into_iter().chain(steps).collect()
    }

    /// What has been read, with the least that makes it a whole JSON text.
    pub fn completed(&self) -> String {
        let ending = match self.next {
            Next::ItemOrClose | Next::KeyOrClose | Next::CommaOrClose => "",
            Next::Value => "null",
            Next::Key => r#""":null"#,
            Next::RestOfKey => r#"":null"#,
            Next::Colon => ":null",
            Next::RestOfString(_) => "\"",
            Next::RestOfNumber if self.text.ends_with(|c: char| c.is_ascii_digit()) => "",
            Next::RestOfNumber => "1",
            Next::RestOfWord(letters) => letters,
        };
        self.closed(&[self.text, ending].concat())
    }

    pub(super) fn open_string(&self) -> Option<&OpenString> {
        match &self.next {
            Next::RestOfString(string) => Some(string),
            _ => None,
        }
    }

    /// The value without whatever scalar or member is unfinished, if anything is left.
    pub(super) fn settled(&self) -> Option<String> {
        (self.settled > 0).then(|| self.closed(&self.text[..self.settled]))
    }

    /// The value with `shown` in place of the unfinished `string`.
    pub(super) fn with_string(&self, string: &OpenString, shown: &str) -> String {
        self.closed(&[&self.text[..string.start], &scalars::quoted(shown)].concat())
    }

    /// `text`, and the closing brackets of all that is open.
    fn closed(&self, text: &str) -> String {
        let mut json = text.to_owned();
        json.extend(self.open.iter().rev().map(OpenContainer::closing_bracket));
        json
    }
}

impl OpenContainer {
    fn closing_bracket(&self) -> char {
        if self.is_array { ']' } else { '}' }
    }
}

#[cfg(test)]
mod tests {
    use super::JsonPrefix;

    #[test]
    fn a_prefix_has_a_path_a_completion_and_a_settled_part() {
        for (text, path, completed, settled) in [
            ("", "$", "null", None),
            ("-", "$", "-1", None),
            (r#"{"a": [1, 2"#, "$.a[1]", r#"{"a": [1, 2]}"#, Some(r#"{"a": [1]}"#)),
            (r#"{"a": ["#, "$.a[0]", r#"{"a": []}"#, Some(r#"{"a": []}"#)),
            (
                r#"{"a b": {"c": tr"#,
                r#"$["a b"].c"#,
                r#"{"a b": {"c": true}}"#,
                Some(r#"{"a b": {}}"#),
            ),
            (r#"{"a": 1, "b"#, "$", r#"{"a": 1, "b":null}"#, Some(r#"{"a": 1}"#)),
            (r#"["x", "y\ud83e"#, "$[1]", r#"["x", "y"]"#, Some(r#"["x"]"#)),
            ("[1.", "$[0]", "[1.1]", Some("[]")),
        ] {
            let prefix = JsonPrefix::read(text);
            assert!(prefix.is_all_read(), "{text}");
            assert_eq!((&*prefix.path(), &*prefix.completed()), (path, completed));
            assert_eq!(prefix.settled().as_deref(), settled);
        }
    }

    #[test]
    fn reading_stops_where_the_text_is_not_json() {
        for (text, length) in [("[1}", 2), ("{a", 1), ("[01", 2), ("\"a\nb\"", 2), ("1 2", 1)] {
            let prefix = JsonPrefix::read(text);
            assert_eq!((prefix.is_all_read(), prefix.length()), (false, length), "{text}");
        }
    }
}
