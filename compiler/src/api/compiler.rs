//! The compile pipeline. It does no I/O.

use crate::api::templates::{self, TemplateFacts};
use crate::backend::{self, Lexicon, Thresholds};
use crate::base::tokens::byte_vocabulary;
use crate::base::{Allowance, Diagnostic, Interrupt, Options, Work};
use crate::frontend::modules::ModuleCache;
use crate::frontend::source::Source;
use crate::frontend::translate;
use sgc_runtime::internal::with_turn;
use sgc_runtime::{Grammar, Vocabulary};
use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

/// Compiles sources for one vocabulary. Cheap to clone, and shared freely between threads.
///
/// Keep a compiler for as long as its tokenizer is in use. The first compile prepares the vocabulary,
/// and later ones reuse JSON's strings and numbers, and the tools of earlier lists. Those take up to
/// 64 MiB, and make no difference to what a compile gives.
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
    modules: Arc<ModuleCache>,
    template: Option<Arc<TemplateFacts>>,
    threads: Option<NonZeroUsize>,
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
        Self {
            vocabulary: vocabulary.clone(),
            has_tokenizer: true,
            lexicon: Arc::default(),
            modules: Arc::default(),
            template: None,
            threads: None,
        }
    }

    /// Gives it the model's chat template, from which `auto` takes a [tool format](Options::tool_format)
    /// and its [reasoning](Options::reasoning). The template is not run until one of those needs it.
    pub fn with_chat_template(self, template: Option<&str>) -> Self {
        Self { template: template.map(|text| Arc::new(TemplateFacts::new(text))), ..self }
    }

    /// Limits the threads that one compile may use. Otherwise a large grammar is compiled on all cores.
    /// The grammar is the same either way.
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// A compiler for working on text alone. Its tokens are the 256 bytes, then an end token.
    pub fn without_tokenizer() -> Self {
        Self { has_tokenizer: false, ..Self::new(&byte_vocabulary()) }
    }

    /// The vocabulary that it compiles for.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// The vocabulary, if it is a tokenizer's.
    pub(crate) fn tokenizer_vocabulary(&self) -> Option<&Vocabulary> {
        self.has_tokenizer.then_some(&self.vocabulary)
    }

    /// `options`, with what the chat template says in place of each `auto`.
    pub(crate) fn settled<'o>(&self, options: &'o Options) -> Result<Cow<'o, Options>, Diagnostic> {
        templates::settled(options, self.template.as_deref())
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
        let options = &*self.settled(options)?;
        let with_modules = self.build(source, options, interrupt, Some(&self.modules));
        self.modules.trim();
        let Compiled { grammar, mut warnings } = match with_modules? {
            Some(compiled) => compiled,
            None => self.build(source, options, interrupt, None)?.expect("there is no module"),
        };
        if grammar.stats().has_fallback {
            let fallback =
                Allowance::new(&options.limits, interrupt).meter(Work::Table).over_limit();
            if options.deny_fallback {
                return Err(fallback);
            }
            warnings.push(fallback);
        }
        Ok(Compiled { grammar, warnings })
    }

    /// Translates and compiles `source`. There is no result if it uses a module in a way that the
    /// module was not made for, as when a digit follows a number.
    fn build(
        &self,
        source: &Source,
        options: &Options,
        interrupt: &Interrupt,
        modules: Option<&ModuleCache>,
    ) -> Result<Option<Compiled>, Diagnostic> {
        let vocabulary = self.tokenizer_vocabulary();
        let read = translate::read_to_compile(source, options, vocabulary, interrupt, modules)?;
        let info = crate::api::record::info(&read);
        let lexicon = self.lexicon.get_or_init(|| Lexicon::new(&self.vocabulary));
        let allowance = Allowance { threads: self.threads, ..read.allowance() };
        let (name, thresholds) = (source.name(), Thresholds::PRODUCT);
        let built = backend::compile(name, &info, &read.grammar, lexicon, allowance, thresholds)?;
        let Some((mut grammar, late_warnings)) = built else { return Ok(None) };
        if let Some(syntax) = &read.turn {
            grammar = with_turn(grammar, syntax);
        }
        Ok(Some(Compiled { grammar, warnings: [read.warnings, late_warnings].concat() }))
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
