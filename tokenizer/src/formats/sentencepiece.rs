//! SentencePiece's `.model` files, which are protocol buffers, and the kinds of piece that GGUF
//! took over from them.

use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::recipe::Recipe;
use crate::spelling::{SPACE_MARK, Spelling};

pub(super) const NORMAL: u64 = 1;
const UNKNOWN: u64 = 2;
const CONTROL: u64 = 3;
pub(super) const USER_DEFINED: u64 = 4;
pub(super) const UNUSED: u64 = 5;

pub(super) const SPELLING: Spelling = Spelling::Pieces { space: SPACE_MARK, byte_fallback: true };

pub(super) fn add_piece(
    definition: &mut Definition,
    id: u32,
    piece: &[u8],
    kind: u64,
) -> Result<()> {
    match (kind, str::from_utf8(piece)) {
        (UNUSED, _) => Ok(()),
        (UNKNOWN | CONTROL, _) => definition.add_named(id, &String::from_utf8_lossy(piece), true),
        (USER_DEFINED, Ok(piece)) => definition.add_named(id, piece, false),
        (_, Ok(piece)) => definition.add_text(id, definition.spelling.bytes(piece)),
        (_, Err(_)) => definition.add_text(id, piece.to_vec()),
    }
}

/// A model starts with its first piece, which starts with its text and goes on with its score.
pub(super) fn is_model(bytes: &[u8]) -> bool {
    matches!(bytes, [0x0A, _, 0x0A, length, rest @ ..] if rest.get(usize::from(*length)) == Some(&0x15))
}

pub(super) fn read(bytes: &[u8]) -> Result<Definition> {
    let (mut pieces, mut trainer, mut normalizer) = (Vec::new(), None, Message::default());
    for (number, value) in Message::parse(bytes)?.0 {
        match (number, value) {
            (1, Field::Bytes(piece)) => pieces.push(Message::parse(piece)?),
            (2, Field::Bytes(spec)) => trainer = Some(Message::parse(spec)?),
            (3, Field::Bytes(spec)) => normalizer = Message::parse(spec)?,
            _ => {}
        }
    }
    // The trainer's settings follow the pieces, so a file without them has lost its end.
    let trainer = trainer.ok_or_else(damaged)?;
    let scored = pieces.iter().map(|piece| {
        let score = piece.bytes(2).try_into().map_or(0.0, f32::from_le_bytes);
        (String::from_utf8_lossy(piece.bytes(1)).into_owned(), score)
    });
    let unigram = trainer.number(3).unwrap_or(1) == 1;
    let mut definition =
        Definition::new(SPELLING, Recipe::Pieces { pieces: scored.collect(), unigram });
    for (id, piece) in (0..).zip(&pieces) {
        add_piece(&mut definition, id, piece.bytes(1), piece.number(3).unwrap_or(NORMAL))?;
    }
    let special = |field, default| {
        let id = u32::try_from(trainer.number(field).unwrap_or(default)).ok();
        id.filter(|&id| definition.name(id).is_some())
    };
    (definition.bos, definition.eos) = (special(41, 1), special(42, 2));
    definition.prompt_start.extend(definition.bos);
    definition.prefix_space = normalizer.number(3) != Some(0);
    Ok(definition)
}

fn damaged() -> Error {
    Error::malformed("this SentencePiece model is damaged or cut short")
}

#[derive(Clone, Copy)]
enum Field<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

/// The numbered fields of one protocol buffer message.
#[derive(Default)]
struct Message<'a>(Vec<(u64, Field<'a>)>);

impl<'a> Message<'a> {
    fn parse(mut rest: &'a [u8]) -> Result<Self> {
        let mut fields = Vec::new();
        while !rest.is_empty() {
            let key = varint(&mut rest)?;
            let length = match key & 7 {
                0 => {
                    fields.push((key >> 3, Field::Number(varint(&mut rest)?)));
                    continue;
                }
                1 => 8,
                2 => usize::try_from(varint(&mut rest)?).map_err(|_| damaged())?,
                5 => 4,
                _ => return Err(damaged()),
            };
            fields.push((key >> 3, Field::Bytes(rest.split_off(..length).ok_or_else(damaged)?)));
        }
        Ok(Self(fields))
    }

    fn field(&self, wanted: u64) -> Option<Field<'a>> {
        self.0.iter().find_map(|&(number, field)| (number == wanted).then_some(field))
    }

    fn number(&self, field: u64) -> Option<u64> {
        if let Some(Field::Number(number)) = self.field(field) { Some(number) } else { None }
    }

    fn bytes(&self, field: u64) -> &'a [u8] {
        if let Some(Field::Bytes(bytes)) = self.field(field) { bytes } else { &[] }
    }
}

fn varint(rest: &mut &[u8]) -> Result<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = rest.split_off_first().ok_or_else(damaged)?;
        value |= u64::from(byte & 0x7F) << shift;
        if byte & 0x80 == 0 {
            return Ok(value);
        }
    }
    Err(damaged())
}
