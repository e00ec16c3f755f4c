//! sgc as one of the engines, with its default options or with keys in any order.

use crate::conformance::allows;
use sgc_bench_harness::{Engine, Language, Tokens};
use sgc_compiler::{Compiler, Format, KeyOrder, Options, Source};
use sgc_runtime::{Artifact, ArtifactWriter, Error, Grammar, Matcher, Token, Vocabulary};
use std::num::NonZeroUsize;
use std::path::Path;

const NAME: &str = "bench";

/// A compiler for one vocabulary. The harness makes an engine from tokens alone, so the key order
/// is part of the type.
pub struct SgcEngine<const ANY_ORDER: bool>(Compiler);

pub type Sgc = SgcEngine<false>;
pub type SgcAnyOrder = SgcEngine<true>;

impl Sgc {
    /// The vocabulary that a worker makes of `tokens`.
    pub fn vocabulary(tokens: &Tokens) -> Vocabulary {
        let token = |(id, bytes): (usize, &Option<Vec<u8>>)| {
            bytes.clone().map_or_else(|| Token::Special(format!("<|{id}|>")), Token::Text)
        };
        Vocabulary::new(tokens.bytes.iter().enumerate().map(token), &[tokens.end])
            .expect("the tokens came from a vocabulary")
    }

    /// Turns the thin artifact that a worker saved into a full one.
    pub fn make_full(path: &Path, vocabulary: &Vocabulary) -> Result<(), Error> {
        let mut writer = ArtifactWriter::new(vocabulary);
        writer.add(&Artifact::open(path)?.with_vocabulary(vocabulary)?.grammar(NAME)?)?;
        writer.save(path)
    }
}

impl<const ANY_ORDER: bool> Engine for SgcEngine<ANY_ORDER> {
    type Grammar = Grammar;
    type Matcher<'g> = Matcher;

    fn new(tokens: Tokens) -> Self {
        Self(Compiler::new(&Sgc::vocabulary(&tokens)).with_threads(NonZeroUsize::MIN))
    }

    fn compile(&self, language: Language, source: &str) -> Result<Grammar, String> {
        let format = match language {
            Language::JsonSchema => Format::JsonSchema,
            Language::Lark => Format::Lark,
            Language::Gbnf => Format::Gbnf,
        };
        let mut options = Options::default();
        if ANY_ORDER {
            options.key_order = Some(KeyOrder::Any);
        }
        let compiled = self.0.compile(&Source::new(NAME, format, source), &options);
        Ok(compiled.map_err(|error| error.to_string())?.into_grammar())
    }

    fn save(&self, grammar: &Grammar) -> Option<Vec<u8>> {
        let mut writer = ArtifactWriter::new(self.0.vocabulary()).thin(true);
        writer.add(grammar).expect("the grammar is for this vocabulary");
        Some(writer.to_bytes())
    }

    fn load(&self, saved: Vec<u8>) -> Grammar {
        let load =
            || Artifact::from_bytes(saved)?.with_vocabulary(self.0.vocabulary())?.grammar(NAME);
        load().expect("sgc loads what it saved")
    }

    fn start(grammar: &Grammar) -> Matcher {
        grammar.matcher()
    }

    fn allows(matcher: &mut Matcher, mask: &mut [u32], token: u32) -> bool {
        matcher.fill_bitmask(mask).is_ok() && allows(mask, token)
    }

    fn accept(matcher: &mut Matcher, token: u32) -> bool {
        matcher.accept_token(token).is_ok()
    }

    fn is_complete(matcher: &mut Matcher) -> bool {
        matcher.is_accepting()
    }
}
