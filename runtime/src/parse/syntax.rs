//! How a model writes a turn and the values in it, as plain data.
//!
//! The compiler makes a grammar of these records, and stores them in the artifact for the parser.
//! Their fields, in order, are the layout of that section, so none may be changed or moved.

use bincode::{Decode, Encode};

/// The letters and digits of a [`Piece::Id`].
pub const ID_LENGTH: usize = 9;

/// A part of the text that stands around a call or a value.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum Piece {
    Text(String),
    /// This text, or nothing.
    Optional(String),
    /// Some spaces and line feeds, or none.
    Space,
    /// The tool's name.
    Name,
    /// The call's id.
    Id,
    /// The call's number, in digits.
    Index,
    /// The member's key once more, after its value.
    Key,
}

/// Pieces in turn. No two texts are neighbours, and none is empty.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Pattern(pub Vec<Piece>);

impl Pattern {
    pub fn of_text(text: &str) -> Self {
        Self::default().then(&[Piece::Text(text.into())])
    }

    /// This pattern, and then `pieces`.
    pub fn then(mut self, pieces: &[Piece]) -> Self {
        for piece in pieces {
            match (self.0.last_mut(), piece) {
                (_, Piece::Text(text)) if text.is_empty() => {}
                (Some(Piece::Text(last)), Piece::Text(text)) => last.push_str(text),
                _ => self.0.push(piece.clone()),
            }
        }
        self
    }

    /// The first text that is always there and is not blank, without the whitespace around it.
    pub fn first_text(&self) -> Option<&str> {
        self.0.iter().find_map(|piece| match piece {
            Piece::Text(text) => Some(text.trim()).filter(|text| !text.is_empty()),
            _ => None,
        })
    }
}

/// What stands before and after something.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Around {
    pub before: Pattern,
    pub after: Pattern,
}

/// One way to write a string or a key.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum StringForm {
    Json,
    /// In either quote, with Python's escapes.
    Python,
    /// As it is, with no escapes.
    Raw {
        open: String,
        close: String,
    },
}

impl StringForm {
    /// Whether nothing shows such a text to be a string.
    pub fn is_unmarked(&self) -> bool {
        matches!(self, Self::Raw { open, .. } if open.trim().is_empty())
    }
}

/// The whole text that ends a raw string: its own `close`, and if that is blank, also the text
/// with which `follower` begins. The string cannot hold the part of this that is not whitespace.
pub fn raw_ending(close: &str, follower: &Pattern) -> String {
    match follower.0.first() {
        Some(Piece::Text(text)) if close.trim().is_empty() => [close, text].concat(),
        _ => close.into(),
    }
}

/// The types of value, in the order in which a text that could be several is tried as each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    Null,
    Number,
    Boolean,
    Array,
    Object,
    String,
}

impl ValueType {
    /// The [bits](Self::bit) of all six.
    pub const ALL_BITS: u8 = 0b11_1111;
    pub const ALL_BUT_STRING: [Self; 5] =
        [Self::Null, Self::Number, Self::Boolean, Self::Array, Self::Object];

    /// Its bit in [`Shape::types`].
    pub fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// One way to write values.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Notation {
    pub object: Around,
    pub before_key: Pattern,
    /// What stands between a key and its value, and after that value.
    pub member: Around,
    pub array: Around,
    pub item: Around,
    pub separator: Pattern,
    /// Whether JSON's whitespace may stand between those parts.
    pub has_spaces: bool,
    /// Like the next, in the order in which they are tried.
    pub keys: Vec<StringForm>,
    pub strings: Vec<StringForm>,
    pub true_words: Vec<String>,
    pub false_words: Vec<String>,
    pub null_words: Vec<String>,
    /// What stands around a value of each of [`ValueType::ALL_BUT_STRING`].
    pub around: [Around; 5],
}

impl Notation {
    /// Whether it takes a [`Shape`] to tell a string from another value.
    pub fn needs_types(&self) -> bool {
        self.strings.iter().any(StringForm::is_unmarked)
    }
}

/// The position of a [`Shape`] among those of one tool. The first is that of its arguments.
pub type ShapeIndex = u32;

/// The types that the values at one place in a tool's arguments can have.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Shape {
    /// The [bit](ValueType::bit) of each.
    pub types: u8,
    /// The shapes of the members that the schema names, sorted by key. A place with no shape can
    /// hold any value.
    pub members: Vec<(String, Option<ShapeIndex>)>,
    pub other_members: Option<ShapeIndex>,
    pub items: Option<ShapeIndex>,
}

impl Shape {
    /// The shape of the member with this key.
    pub fn member(&self, key: &str) -> Option<ShapeIndex> {
        match self.members.binary_search_by(|(known, _)| known.as_str().cmp(key)) {
            Ok(found) => self.members[found].1,
            Err(_) => self.other_members,
        }
    }
}

#[derive(Clone, Debug, Encode, Decode)]
pub struct ToolSyntax {
    pub name: String,
    /// There are none unless the notation [needs them](Notation::needs_types).
    pub shapes: Vec<Shape>,
}

/// A part of a turn that may hold free text.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Passage {
    pub around: Around,
    pub has_text: bool,
}

/// The ways to write a turn. Each list holds alternatives.
#[derive(Clone, Debug, Encode, Decode)]
pub struct TurnSyntax {
    /// What a turn begins with. A passage with no text stands for no reasoning.
    pub reasoning: Vec<Passage>,
    /// The rest of a turn with no call.
    pub answer: Vec<Passage>,
    /// What comes before the calls.
    pub content: Vec<Passage>,
    /// What stands around all the calls. Here the free text comes last.
    pub calls: Vec<Passage>,
    /// What stands around the arguments of one call.
    pub call: Vec<Around>,
    pub separator: Pattern,
    /// The id of a call that has all the pieces of this pattern.
    pub id: Pattern,
    /// What free text cannot hold. The calls begin with one of these.
    pub triggers: Vec<String>,
    pub notation: Notation,
    /// The notation of the arrays and objects inside the arguments, if it is another one.
    pub nested: Option<Notation>,
    /// The longest names come first.
    pub tools: Vec<ToolSyntax>,
}

impl TurnSyntax {
    /// The first fixed text of the calls.
    pub fn opening(&self) -> Option<&str> {
        let list = self.calls.first()?.around.before.first_text();
        list.or(self.call.first()?.before.first_text())
    }
}
