//! The state of one translation, which every language adds to.

use crate::base::grammar::{Expr, GrammarForm};
use crate::base::{Allowance, Diagnostic, Interrupt, Options};
use crate::frontend::modules::{ModuleCache, Modules};
use crate::frontend::source::Source;
use rustc_hash::FxHashMap;
use sgc_runtime::Vocabulary;
use sgc_runtime::internal::syntax::TurnSyntax;
use std::mem::take;

/// What the translation of each source language reads and adds to. Languages nest: a Lark grammar
/// or a structural tag hands the same context on for each JSON Schema inside it.
pub(crate) struct Context<'a> {
    pub source: &'a Source,
    pub options: &'a Options,
    /// Absent when a source is read with no tokenizer.
    pub vocabulary: Option<&'a Vocabulary>,
    pub interrupt: &'a Interrupt,
    pub grammar: GrammarForm,
    pub warnings: Vec<Diagnostic>,
    /// What [`Options::lenient`] left out, in words. The artifact records it.
    pub unenforced: Vec<String>,
    /// The path and text of each file read through the source's resolver.
    pub files: Vec<(String, String)>,
    /// Whether any file has been looked for, even in vain.
    pub has_sought_files: bool,
    /// Whether the whole source asks for a JSON value. The artifact records it.
    pub writes_json: bool,
    /// Whether the output may go on after what is being translated.
    pub may_be_followed: bool,
    /// How to read an output back, if the source has a tool format. The artifact stores it.
    pub turn: Option<TurnSyntax>,
    pub shared: SharedExprs,
    /// Whether the grammar is only to be compiled. No snapshot shows it then, so it may take any
    /// form that has the same texts.
    pub is_only_compiled: bool,
    /// Present if it may also import modules.
    pub module_cache: Option<&'a ModuleCache>,
}

/// What all the schemas of a grammar share. It is built for the whitespace of the options.
#[derive(Default)]
pub(crate) struct SharedExprs {
    pub json: FxHashMap<JsonVariant, JsonExprs>,
    /// The rules for any array and any object in other notations, by their names and by whether
    /// keys come in any order.
    pub containers: FxHashMap<(String, bool), Expr>,
    /// The characters of any string in some style, by the name that its module would have.
    pub styled_strings: FxHashMap<String, Expr>,
}

/// What makes JSON's shared expressions differ from the plain ones.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct JsonVariant {
    /// Whether no object may repeat a key.
    pub has_distinct_keys: bool,
    /// Whether its values are compared with each other.
    pub is_compared: bool,
}

/// The expressions that all JSON values share. `spell::shared` builds them.
#[derive(Clone, Copy)]
pub(crate) struct JsonExprs {
    /// The whitespace after an opening bracket, and after an item or member.
    pub gap: Expr,
    /// The whitespace after a comma or a colon.
    pub gap_after: Expr,
    pub string: StringExprs,
    // Each of the rest is any value of its kind.
    pub integer: Expr,
    pub number: Expr,
    pub array: Expr,
    pub object: Expr,
    pub value: Expr,
}

/// The shared expressions for JSON's strings.
#[derive(Clone, Copy)]
pub(crate) struct StringExprs {
    /// Any string.
    pub any: Expr,
    /// Any string, with a tick for each character.
    pub counted: Expr,
    /// Any characters in their canonical spelling, and then the closing quote.
    pub canonical_tail: Expr,
}

impl<'a> Context<'a> {
    pub fn new(
        source: &'a Source,
        options: &'a Options,
        vocabulary: Option<&'a Vocabulary>,
        interrupt: &'a Interrupt,
    ) -> Self {
        Self {
            source,
            options,
            vocabulary,
            interrupt,
            grammar: GrammarForm::default(),
            warnings: Vec::new(),
            unenforced: Vec::new(),
            files: Vec::new(),
            has_sought_files: false,
            writes_json: false,
            may_be_followed: options.tool_format.is_some(),
            turn: None,
            shared: SharedExprs::default(),
            is_only_compiled: false,
            module_cache: None,
        }
    }

    /// The modules that the grammar may import, if it may import any.
    pub fn modules(&self) -> Option<Modules<'a>> {
        Some(Modules { cache: self.module_cache?, limits: &self.options.limits })
    }

    /// Runs `translate`, which may look inside any expression that it makes.
    pub fn without_modules<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let Some(cache) = self.module_cache.take() else { return translate(self) };
        let imported = take(&mut self.shared);
        let result = translate(self);
        (self.module_cache, self.shared) = (Some(cache), imported);
        result
    }

    /// What one operation on a pattern may spend.
    pub fn allowance(&self) -> Allowance<'a> {
        Allowance::new(&self.options.limits, self.interrupt)
    }

    /// Runs `translate` on this context's grammar, with another source and other options.
    ///
    /// The two have the same shared expressions if they allow the same whitespace. If not,
    /// `translate` builds its own, and nothing after it uses those.
    pub fn within<T>(
        &mut self,
        source: &Source,
        options: &Options,
        translate: impl FnOnce(&mut Context<'_>) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let shares_exprs = options.whitespace == self.options.whitespace;
        let mut inner = Context {
            source,
            options,
            vocabulary: self.vocabulary,
            interrupt: self.interrupt,
            grammar: take(&mut self.grammar),
            warnings: take(&mut self.warnings),
            unenforced: take(&mut self.unenforced),
            files: take(&mut self.files),
            has_sought_files: self.has_sought_files,
            writes_json: false,
            may_be_followed: self.may_be_followed,
            turn: None,
            shared: SharedExprs::default(),
            is_only_compiled: self.is_only_compiled,
            module_cache: self.module_cache,
        };
        if shares_exprs {
            inner.shared = take(&mut self.shared);
        }
        let result = translate(&mut inner);
        self.grammar = inner.grammar;
        self.warnings = inner.warnings;
        self.unenforced = inner.unenforced;
        self.files = inner.files;
        self.has_sought_files = inner.has_sought_files;
        if shares_exprs {
            self.shared = inner.shared;
        }
        result
    }
}
