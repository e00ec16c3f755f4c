//! One random schema, with its options and a vocabulary whose tokens span its members.

use super::schemas::{self, pick};
use crate::backend::Thresholds;
use crate::backend::table::tests::inputs::END;
use crate::backend::table::tests::try_compile;
use crate::base::Code;
use crate::base::grammar::GrammarForm;
use crate::frontend::translate;
use crate::{Format, Interrupt, KeyOrder, Options, Source, Whitespace};
use fastrand::Rng;
use jsonschema::Validator;
use serde_json::Value;
use sgc_runtime::{Grammar, Token, Vocabulary};
use std::collections::BTreeSet;
use std::fmt;

/// Enough to write every schema's constants, and to escape some characters.
const SMALL_ALPHABET: &str = "{}[],:\"\\ \n-.0123456789abceflnrstué";
/// Spellings of values that the texts of the examples do not have.
const OTHER_SPELLINGS: [&str; 9] =
    ["1.0", ".0,", ".0]", "-0", "e0", "\\u0061", "\\u006", "\\u0062\"", " ,"];
/// The longest token that is cut from an example.
const LONGEST_TOKEN: usize = 12;

pub struct Case {
    seed: u64,
    schema: Value,
    pub options: Options,
    pub validator: Validator,
    /// Values, valid or not, and a text of each.
    pub examples: Vec<(Value, String)>,
    pub vocabulary: Vocabulary,
    /// Whether every byte is a token.
    pub has_all_bytes: bool,
    /// It matches nothing if the front end found that no value is valid.
    pub grammar: GrammarForm,
    /// Whether the front end warned that some object keeps its order.
    pub keeps_some_order: bool,
}

impl Case {
    /// The case of a seed, unless the front end refuses its schema.
    pub fn new(seed: u64) -> Option<Self> {
        let rng = &mut Rng::with_seed(seed);
        let depth = rng.u32(..2);
        let schema = schemas::container(rng, depth);
        let key_order = pick(rng, &[KeyOrder::Any, KeyOrder::Any, KeyOrder::Declared]);
        let whitespace = match rng.u8(..8) {
            0..4 => Whitespace::Compact,
            4 => Whitespace::Spaced,
            5 => Whitespace::Any,
            _ => Whitespace::Flexible,
        };
        let options = Options { key_order: Some(key_order), whitespace, ..Options::default() };
        let gap = if whitespace == Whitespace::Spaced { " " } else { "" };
        let mut examples = Vec::new();
        for _ in 0..30 {
            let value = schemas::likely_value(rng, &schema);
            let text = schemas::shuffled_text(rng, &value, gap);
            examples.push((value, text));
        }
        let has_all_bytes = rng.bool();
        let vocabulary = random_vocabulary(rng, &examples, has_all_bytes);

        let source = Source::new("test", Format::JsonSchema, schema.to_string());
        let interrupt = Interrupt::default();
        let (grammar, warnings) = match translate::read(&source, &options, None, &interrupt) {
            Ok(cx) => (cx.grammar, cx.warnings),
            Err(error) if error.kind() == Code::Unsatisfiable => Default::default(),
            Err(error) if error.kind() == Code::Unenforceable => return None,
            Err(error) => panic!("seed {seed}, {schema}: {error}"),
        };
        Some(Self {
            seed,
            validator: jsonschema::draft202012::new(&schema).unwrap(),
            schema,
            options,
            examples,
            vocabulary,
            has_all_bytes,
            grammar,
            keeps_some_order: warnings.iter().any(|warning| warning.kind() == Code::KeyOrder),
        })
    }

    /// The compiled grammar, or why there is none: it matches nothing, or has too few values.
    pub fn compile(&self, table_steps: u64) -> Result<Grammar, Code> {
        let thresholds = [Thresholds::SMALL, Thresholds::PRODUCT][self.seed as usize % 2];
        try_compile(&self.grammar, &self.vocabulary, table_steps, thresholds).map_err(|error| {
            let is_expected = matches!(error.kind(), Code::EmptyLanguage | Code::Unenforceable);
            assert!(is_expected, "{self}: {error}");
            error.kind()
        })
    }

    pub fn bytes_of(&self, token: u32) -> &[u8] {
        self.vocabulary.token_bytes(token).unwrap_or_default()
    }

    pub fn text_of(&self, tokens: &[u32]) -> String {
        let bytes: Vec<_> =
            tokens.iter().flat_map(|&token| self.bytes_of(token)).copied().collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Checks a finished output.
    #[track_caller]
    pub fn check_output(&self, text: &str) {
        let mut value: Value =
            serde_json::from_str(text).unwrap_or_else(|error| panic!("{self}: {text}: {error}"));
        value.sort_all_objects();
        assert!(self.validator.is_valid(&value), "{self}: {text} is not valid");
        if self.options.has_any_order() && !self.keeps_some_order {
            // Of two members with one key, the value has kept only one.
            let kept = count_members(&value.to_string());
            assert_eq!(count_members(text), kept, "{self}: {text} repeats a key");
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Options { key_order, whitespace, .. } = &self.options;
        let alphabet = if self.has_all_bytes { "all" } else { "few" };
        let Self { seed, schema, .. } = self;
        write!(f, "seed {seed} ({key_order:?} order, {whitespace:?}, {alphabet} bytes), {schema}")
    }
}

fn random_vocabulary(rng: &mut Rng, examples: &[(Value, String)], all_bytes: bool) -> Vocabulary {
    let is_token = |byte: &u8| all_bytes || SMALL_ALPHABET.as_bytes().contains(byte);
    let mut texts: BTreeSet<_> = (0..=u8::MAX).filter(is_token).map(|byte| vec![byte]).collect();
    texts.extend(OTHER_SPELLINGS.map(Vec::from));
    for (_, text) in examples {
        for _ in 0..rng.usize(..8) {
            let start = rng.usize(..text.len());
            let end = text.len().min(start + rng.usize(2..=LONGEST_TOKEN));
            texts.insert(text.as_bytes()[start..end].to_vec());
        }
    }
    let end = Token::Special("<end>".into());
    Vocabulary::new([end].into_iter().chain(texts.into_iter().map(Token::Text)), &[END]).unwrap()
}

/// The members of all the objects in a JSON text, which are the colons outside its strings.
fn count_members(text: &str) -> usize {
    let unescaped = text.replace("\\\\", "").replace("\\\"", "");
    unescaped.split('"').step_by(2).map(|outside| outside.matches(':').count()).sum()
}
