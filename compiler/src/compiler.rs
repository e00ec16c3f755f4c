//! The compile pipeline. It does no I/O.

use crate::lexicon::Lexicon;
use crate::{Diagnostic, Interrupt, Limits, Options, Source, frontend, grammar, lower, table};
use sgc_runtime::{Grammar, Info, Token, Vocabulary};
use std::fmt;
use std::sync::{Arc, OnceLock};

/// Compiles sources for one vocabulary. Cheap to clone, and shared freely between threads.
///
/// The first compile also prepares the vocabulary, so keep a compiler for as long as its tokenizer
/// is in use.
///
/// ```
/// use sgc_compiler::{Compiler, Format, Options, Source};
///
/// let source = Source::new("answer", Format::Gbnf, r#"root ::= "yes" | "no""#);
/// let compiled = Compiler::without_tokenizer().compile(&source, &Options::default())?;
/// let mut matcher = compiled.grammar().matcher();
/// assert!(matcher.accept_bytes(b"yes").is_ok() && matcher.is_accepting());
/// # Ok::<(), sgc_compiler::Diagnostic>(())
/// ```
#[derive(Clone)]
pub struct Compiler {
    vocabulary: Vocabulary,
    has_tokenizer: bool,
    lexicon: Arc<OnceLock<Lexicon>>,
}

/// A grammar, with what the compiler had to say about its source.
#[derive(Clone, Debug)]
pub struct Compiled {
    pub(crate) grammar: Grammar,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Compiler {
    /// A compiler for this vocabulary.
    pub fn new(vocabulary: &Vocabulary) -> Self {
        Self { vocabulary: vocabulary.clone(), has_tokenizer: true, lexicon: Arc::default() }
    }

    /// A compiler for working on text alone. Its tokens are the 256 bytes, then an end token.
    pub fn without_tokenizer() -> Self {
        let tokens = (0..=255).map(|byte| Token::Text(vec![byte]));
        let vocabulary = Vocabulary::new(tokens.chain([Token::Special("<end>".into())]), &[256]);
        Self { has_tokenizer: false, ..Self::new(&vocabulary.expect("257 tokens fit")) }
    }

    /// The vocabulary that it compiles for.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// The vocabulary, if it is a tokenizer's.
    pub(crate) fn tokenizer_vocabulary(&self) -> Option<&Vocabulary> {
        self.has_tokenizer.then_some(&self.vocabulary)
    }

    /// Compiles `source`. The same source, options and vocabulary always give the same grammar.
    pub fn compile(&self, source: &Source, options: &Options) -> Result<Compiled, Diagnostic> {
        self.compile_until(source, options, &Interrupt::default())
    }

    /// Compiles `source`, unless `interrupt` fires first.
    pub fn compile_until(
        &self,
        source: &Source,
        options: &Options,
        interrupt: &Interrupt,
    ) -> Result<Compiled, Diagnostic> {
        interrupt.check()?;
        let read = frontend::read(source, options, self.tokenizer_vocabulary(), interrupt)?;
        let info = crate::record::info(&read);
        let grammar =
            self.build(source.name(), &read.grammar, &info, &options.limits, interrupt)?;
        let mut warnings = read.warnings;
        if grammar.stats().has_fallback {
            let message = "the mask table passed its work limit, so some masks would be computed \
                           while decoding: as exactly, but in milliseconds";
            let help = "simplify the grammar, or raise the `table-steps` limit";
            let fallback = Diagnostic::new("fallback", message).with_help(help);
            if options.deny_fallback {
                return Err(fallback);
            }
            warnings.push(fallback);
        }
        Ok(Compiled { grammar, warnings })
    }

    /// Compiles the grammar form.
    pub(crate) fn build(
        &self,
        name: &str,
        grammar: &grammar::Grammar,
        info: &Info,
        limits: &Limits,
        interrupt: &Interrupt,
    ) -> Result<Grammar, Diagnostic> {
        let lexicon = self.lexicon.get_or_init(|| Lexicon::new(&self.vocabulary));
        let lowered = lower::lower(grammar, lexicon, limits, interrupt)?;
        let table = table::tabulate(&lowered, lexicon, limits.table_steps, interrupt)?;
        sgc_runtime::internal::assemble(name, &self.vocabulary, lowered.automaton, &table, info)
            .map_err(|error| Diagnostic::new("internal", error.to_string()))
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler").field("vocabulary", &self.vocabulary).finish_non_exhaustive()
    }
}

impl Compiled {
    /// The grammar.
    pub fn grammar(&self) -> &Grammar {
        &self.grammar
    }

    /// The grammar, without the warnings.
    pub fn into_grammar(self) -> Grammar {
        self.grammar
    }

    /// What is worth knowing about the source, though it compiled.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}
