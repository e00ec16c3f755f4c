//! SentencePiece's `.model` files, and the kinds of piece that GGUF took over from them.
//!
//! A model is one protocol buffer message. It holds a nested message for each piece, in the order
//! of the ids, and then the settings of the trainer and of the normalizer.

use super::protobuf::{ProtoMessage, ProtoValue};
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::recipe::{PieceAlgorithm, Recipe, ScoredPiece};
use crate::spelling::{Spelling, parse_byte_token};

/// The numbers of the fields that are read, each named after the message that holds it.
mod field {
    pub const MODEL_PIECE: u64 = 1;
    pub const MODEL_TRAINER: u64 = 2;
    pub const MODEL_NORMALIZER: u64 = 3;
    pub const PIECE_TEXT: u64 = 1;
    pub const PIECE_SCORE: u64 = 2;
    pub const PIECE_KIND: u64 = 3;
    pub const TRAINER_ALGORITHM: u64 = 3;
    pub const TRAINER_BOS_ID: u64 = 41;
    pub const TRAINER_EOS_ID: u64 = 42;
    pub const NORMALIZER_ADDS_PREFIX_SPACE: u64 = 3;
}

/// The trainer's code for the Unigram algorithm, which is also its default.
const UNIGRAM_CODE: u64 = 1;
/// The start token of a trainer that names none.
const DEFAULT_BOS_ID: u64 = 1;
/// The end token of a trainer that names none.
const DEFAULT_EOS_ID: u64 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PieceKind {
    Trained,
    /// `<0xNN>`, which stands for a lone byte however the trained pieces are spelled.
    Byte,
    /// The unknown piece, or a control piece.
    Special,
    /// Text that the encoder finds whole.
    UserDefined,
    Unused,
}

impl PieceKind {
    /// The kind that a file means by `code`, or by giving none.
    pub(super) fn from_code(code: Option<u64>) -> Self {
        match code {
            Some(2 | 3) => Self::Special,
            Some(4) => Self::UserDefined,
            Some(5) => Self::Unused,
            Some(6) => Self::Byte,
            _ => Self::Trained,
        }
    }
}

pub(super) fn add_piece(
    definition: &mut Definition,
    id: u32,
    piece: &[u8],
    kind: PieceKind,
) -> Result<()> {
    match (kind, str::from_utf8(piece)) {
        (PieceKind::Unused, _) => Ok(()),
        (PieceKind::Special, _) => definition.add_special(id, &String::from_utf8_lossy(piece)),
        (PieceKind::UserDefined, Ok(text)) => definition.add_named_text(id, text),
        (PieceKind::Byte, Ok(text)) if let Some(byte) = parse_byte_token(text) => {
            definition.add_text(id, vec![byte])
        }
        (PieceKind::Trained | PieceKind::Byte, Ok(text)) => {
            definition.add_text(id, definition.spelling.token_bytes(text))
        }
        (_, Err(_)) => definition.add_text(id, piece.to_vec()),
    }
}

/// The format has no magic number. But a model starts with its first piece, and a piece starts with
/// its text and goes on with its score.
pub(super) fn is_model(bytes: &[u8]) -> bool {
    const PIECE_KEY: u8 = 0x0A;
    const TEXT_KEY: u8 = 0x0A;
    const SCORE_KEY: u8 = 0x15;
    let [PIECE_KEY, _piece_length, TEXT_KEY, text_length, rest @ ..] = bytes else { return false };
    rest.get(usize::from(*text_length)) == Some(&SCORE_KEY)
}

pub(super) fn read(bytes: &[u8]) -> Result<Definition> {
    let Some(model) = ModelMessages::parse(bytes) else {
        return Err(Error::malformed("this SentencePiece model is damaged or cut short"));
    };
    let mut definition = Definition::new(Spelling::sentencepiece(), model.recipe());
    for (id, piece) in (0..).zip(&model.pieces) {
        let kind = PieceKind::from_code(piece.integer(field::PIECE_KIND));
        add_piece(&mut definition, id, piece.bytes(field::PIECE_TEXT), kind)?;
    }

    // A model without one of these tokens has the id -1 for it, which is no `u32`.
    let named_token = |field_number, default| {
        let id = model.trainer.integer(field_number).unwrap_or(default);
        u32::try_from(id).ok().filter(|id| definition.names.contains_key(id))
    };
    let bos_token = named_token(field::TRAINER_BOS_ID, DEFAULT_BOS_ID);
    let eos_token = named_token(field::TRAINER_EOS_ID, DEFAULT_EOS_ID);
    definition.bos_token = bos_token;
    definition.eos_token = eos_token;
    definition.prompt_start.extend(bos_token);
    definition.adds_prefix_space =
        model.normalizer.integer(field::NORMALIZER_ADDS_PREFIX_SPACE) != Some(0);
    Ok(definition)
}

/// The messages that a model holds.
struct ModelMessages<'a> {
    pieces: Vec<ProtoMessage<'a>>,
    trainer: ProtoMessage<'a>,
    normalizer: ProtoMessage<'a>,
}

impl<'a> ModelMessages<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let mut pieces = Vec::new();
        let mut trainer = None;
        let mut normalizer = ProtoMessage::default();
        for model_field in ProtoMessage::parse(bytes)?.fields {
            let ProtoValue::Bytes(nested) = model_field.value else { continue };
            match model_field.number {
                field::MODEL_PIECE => pieces.push(ProtoMessage::parse(nested)?),
                field::MODEL_TRAINER => trainer = Some(ProtoMessage::parse(nested)?),
                field::MODEL_NORMALIZER => normalizer = ProtoMessage::parse(nested)?,
                _ => {}
            }
        }
        // The trainer's settings follow the pieces, so a file without them has lost its end.
        Some(Self { pieces, trainer: trainer?, normalizer })
    }

    fn recipe(&self) -> Recipe {
        let algorithm = match self.trainer.integer(field::TRAINER_ALGORITHM) {
            None | Some(UNIGRAM_CODE) => PieceAlgorithm::Unigram,
            Some(_) => PieceAlgorithm::Bpe,
        };
        Recipe::Pieces { pieces: self.pieces.iter().map(scored_piece).collect(), algorithm }
    }
}

fn scored_piece(piece: &ProtoMessage<'_>) -> ScoredPiece {
    let text = String::from_utf8_lossy(piece.bytes(field::PIECE_TEXT)).into_owned();
    let score = piece.bytes(field::PIECE_SCORE).try_into().map_or(0.0, f32::from_le_bytes);
    ScoredPiece { text, score }
}
