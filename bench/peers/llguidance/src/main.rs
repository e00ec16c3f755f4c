//! llguidance with its recommended vocabulary slices.
//!
//! The matchers of one grammar are shallow clones, so each gains from the lexer states that the
//! earlier ones built.

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, TokEnv, TokRxInfo, TokTrie};
use llguidance::{Matcher, ParserFactory, token_bytes_from_tokenizer_json};
use sgc_bench_harness::{Engine, Language, Tokens, engine_main};
use std::path::Path;
use std::sync::Arc;

struct Llguidance(ParserFactory);

impl Engine for Llguidance {
    type Grammar = Matcher;
    type Matcher<'g> = Matcher;

    fn new(tokens: Tokens) -> Self {
        let info = TokRxInfo::new(tokens.bytes.len() as u32, tokens.end);
        let special =
            |id| [&[TokTrie::SPECIAL_TOKEN_MARKER], format!("<|{id}|>").as_bytes()].concat();
        let words = tokens.bytes.into_iter().enumerate();
        let words: Vec<_> = words.map(|(id, bytes)| bytes.unwrap_or_else(|| special(id))).collect();
        // With this environment the masks allow every tokenization, as the other engines' do.
        let environment: TokEnv = Arc::new(ApproximateTokEnv::new(TokTrie::from(&info, &words)));
        let mut factory = ParserFactory::new_simple(&environment).expect("the slices compile");
        factory.quiet();
        Self(factory)
    }

    fn compile(&self, language: Language, source: &str) -> Result<Matcher, String> {
        let grammar = match language {
            Language::JsonSchema => TopLevelGrammar::from_json_schema(
                serde_json::from_str(source).map_err(|error| error.to_string())?,
            ),
            Language::Lark => TopLevelGrammar::from_lark(source.to_owned()),
            Language::Gbnf => return Err("GBNF is not supported".into()),
        };
        let matcher = Matcher::new(self.0.create_parser(grammar));
        matcher.get_error().map_or(Ok(matcher), Err)
    }

    fn save(&self, _: &Matcher) -> Option<Vec<u8>> {
        None
    }

    fn load(&self, schema: Vec<u8>) -> Matcher {
        let schema = String::from_utf8(schema).expect("a schema is text");
        self.compile(Language::JsonSchema, &schema).expect("the schema compiled before")
    }

    fn start(grammar: &Matcher) -> Matcher {
        grammar.clone()
    }

    fn allows(matcher: &mut Matcher, _: &mut [u32], token: u32) -> bool {
        matcher.compute_mask_or_eos().is_ok_and(|mask| mask.is_allowed(token))
    }

    fn accept(matcher: &mut Matcher, token: u32) -> bool {
        matcher.consume_token(token).is_ok()
    }

    fn is_complete(matcher: &mut Matcher) -> bool {
        matcher.is_accepting().unwrap_or(false)
    }
}

/// llguidance's own reader, which is lighter than going through the tokenizers crate.
fn read_tokenizer(path: &Path) -> Tokens {
    let text = std::fs::read_to_string(path).expect("the tokenizer can be read");
    let json = serde_json::from_str(&text).expect("the tokenizer is JSON");
    let words = token_bytes_from_tokenizer_json(&json).expect("llguidance reads the tokenizer");
    // Freeing the tree is no part of the way to the first mask.
    std::mem::forget(json);
    Tokens { end: words.len() as u32 - 1, bytes: words.into_iter().map(Some).collect() }
}

fn main() {
    engine_main::<Llguidance>(read_tokenizer);
}
