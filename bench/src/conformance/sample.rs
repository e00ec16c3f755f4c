//! Draws outputs through the masks, and has the jsonschema crate validate them.
//!
//! A uniform draw would almost never leave a string or spell a declared key. So each step draws
//! from one class of tokens, and every other sample starts from a prefix of a valid instance.

use fastrand::Rng;
use jsonschema::{Draft, Validator};
use serde_json::Value;
use sgc_runtime::{Grammar, Vocabulary};

/// The tokens that a sample may use beyond the fewest that would finish it.
const SLACK: usize = 300;

/// Whether `mask` allows `token`.
pub fn allows(mask: &[u32], token: u32) -> bool {
    mask[token as usize / 32] >> (token % 32) & 1 == 1
}

/// Draws texts from the grammars of one vocabulary.
pub struct Sampler {
    /// Masks: every text token, the visible single bytes, and the tokens with JSON's punctuation.
    classes: [Vec<u32>; 3],
}

impl Sampler {
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let tests: [fn(&[u8]) -> bool; 3] = [
            |_| true,
            |bytes| matches!(bytes, [byte] if byte.is_ascii_graphic()),
            |bytes| bytes.iter().any(|byte| b"\"\\,[]{}".contains(byte)),
        ];
        let class = |test: fn(&[u8]) -> bool| {
            let mut mask = vec![0; vocabulary.mask_words()];
            for id in 0..vocabulary.len() {
                let member = vocabulary.token_bytes(id as u32).is_some_and(test);
                mask[id / 32] |= u32::from(member) << (id % 32);
            }
            mask
        };
        Self { classes: tests.map(class) }
    }

    /// One finished text that starts with as much of `prefix` as the grammar takes.
    pub fn draw(&self, grammar: &Grammar, prefix: &[u32], rng: &mut Rng) -> Result<String, String> {
        let vocabulary = grammar.vocabulary();
        let mut matcher = grammar.matcher();
        let mut tokens = prefix[..matcher.validate_tokens(prefix)].to_vec();
        let fault = |error: sgc_runtime::Error| error.to_string();
        tokens.iter().try_for_each(|&token| matcher.accept_token(token)).map_err(fault)?;
        let budget = matcher.tokens_to_finish() + 1 + rng.usize(..SLACK);
        matcher.set_token_budget(Some(budget)).map_err(fault)?;
        let text = |tokens: &[u32]| -> Vec<u8> {
            tokens.iter().filter_map(|&id| vocabulary.token_bytes(id)).flatten().copied().collect()
        };
        let mut mask = vec![0; vocabulary.mask_words()];
        for _ in 0..budget {
            matcher.fill_bitmask(&mut mask).map_err(fault)?;
            let class = &self.classes[rng.usize(..self.classes.len())];
            let token = pick(&mask, class, rng).or_else(|| pick(&mask, &self.classes[0], rng));
            let may_end = allows(&mask, vocabulary.end_tokens()[0]);
            if may_end && (token.is_none() || rng.u8(..4) == 0) {
                return String::from_utf8(text(&tokens)).map_err(|error| error.to_string());
            }
            let Some(token) = token else { break };
            matcher.accept_token(token).map_err(fault)?;
            tokens.push(token);
        }
        Err(format!("the masks lead to no end after {}", String::from_utf8_lossy(&text(&tokens))))
    }
}

/// A token of both masks, each as likely as another.
fn pick(mask: &[u32], class: &[u32], rng: &mut Rng) -> Option<u32> {
    let words = || mask.iter().zip(class).map(|(a, b)| a & b);
    let count: u32 = words().map(u32::count_ones).sum();
    let mut rank = rng.u32(..count.max(1));
    for (index, word) in (0..).zip(words()).filter(|(_, word)| *word != 0) {
        if rank < word.count_ones() {
            let bit = (0..32).filter(|bit| word >> bit & 1 == 1).nth(rank as usize)?;
            return Some(index * 32 + bit);
        }
        rank -= word.count_ones();
    }
    None
}

/// A validator with formats on. A schema that the crate refuses as it stands, such as one with old
/// spellings and no `$schema`, is read under the newest draft that takes it.
pub fn validator(schema: &str) -> Option<Validator> {
    let mut schema: Value = serde_json::from_str(schema).ok()?;
    let options = || jsonschema::options().should_validate_formats(true);
    options().build(&schema).ok().or_else(|| {
        schema.as_object_mut()?.shift_remove("$schema");
        [Draft::Draft202012, Draft::Draft201909, Draft::Draft7, Draft::Draft4]
            .into_iter()
            .find_map(|draft| options().with_draft(draft).build(&schema).ok())
    })
}

/// Says what is wrong with `text`, if anything.
pub fn validate(validator: &Validator, text: &str) -> Result<(), String> {
    let value: Value = serde_json::from_str(text).map_err(|error| format!("{error}: {text}"))?;
    let fault = |error: jsonschema::ValidationError<'_>| {
        format!("{} at #{} ({error}): {text}", error.schema_path(), error.instance_path())
    };
    validator.validate(&value).map_err(fault)
}
