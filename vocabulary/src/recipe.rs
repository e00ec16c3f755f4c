//! How a tokenizer splits and merges text.
//!
//! Masks never depend on this. It is kept as plain data, from which `sgc-tokenizer` builds an
//! encoder when a text is first encoded.

/// What a tokenizer file says about encoding.
pub enum Recipe {
    /// The text of a `tokenizer.json`.
    Json(String),
    /// Byte-level BPE in which the pair that makes the lowest id is merged first.
    Ranks {
        /// The pattern that cuts text into words.
        split: String,
    },
    /// Byte-level BPE with a list of merges.
    Merges {
        /// The patterns that cut text into words, applied one after another.
        splits: &'static [&'static str],
        /// The merges in order of priority, each written `left right`.
        merges: Vec<String>,
        /// Whether a word that is a token becomes that token, whatever the merges would give.
        prefers_whole_words: bool,
    },
    /// SentencePiece.
    Pieces {
        /// The piece of each id.
        pieces: Vec<ScoredPiece>,
        /// How the pieces of a text are chosen.
        algorithm: PieceAlgorithm,
    },
    /// The vocabulary is known, but not how to encode with it.
    Unknown {
        /// The error that encoding gives.
        reason: String,
    },
}

/// A token of a SentencePiece model.
pub struct ScoredPiece {
    /// The token as the file writes it, with `▁` for a space.
    pub text: String,
    /// The encoder prefers a piece with a higher score.
    pub score: f32,
}

/// The ways in which a text can be cut into SentencePiece's pieces.
pub enum PieceAlgorithm {
    /// Merges pairs, first the pair that makes the piece with the highest score.
    Bpe,
    /// Takes the cut into pieces that has the highest total score.
    Unigram,
    /// Merges pairs within each line or run of line feeds, by this list and not by the scores. The
    /// merges are in order of priority, each written `left right`.
    Merges(Vec<String>),
}

/// The patterns that cut text into words before merging, by the model that introduced them.
pub(crate) mod split {
    pub const GPT2: &str =
        r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";
    pub const CL100K: &str = concat!(
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}",
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    );
    pub const QWEN: &str = concat!(
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}",
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    );
    pub const O200K: &str = concat!(
        r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+",
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?",
        r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*",
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?",
        r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    );
    pub const TEKKEN: &str = concat!(
        r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+",
        r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*",
        r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    );
    pub const DIGITS: &str = r"\p{N}";
}
