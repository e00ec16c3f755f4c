//! The code of every error and warning that the compiler, the command and the bindings give.

/// Declares [`Code`], so that each variant and its name are written once.
macro_rules! codes {
    ($($variant:ident = $name:literal,)+) => {
        /// A kind of fault. Users see its [name](Self::name), which never changes its meaning.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code {
            $(#[doc = concat!("`", $name, "`")] $variant,)+
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            /// The name that reports show, such as `undefined-rule`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

codes! {
    // Text and options.
    Io = "io",
    InvalidEncoding = "invalid-encoding",
    UndetectedFormat = "undetected-format",
    InvalidOption = "invalid-option",
    InvalidJson = "invalid-json",
    InvalidYaml = "invalid-yaml",
    DuplicateKey = "duplicate-key",
    TooDeep = "too-deep",
    TooLarge = "too-large",

    // Requests, tags and choices.
    InvalidRequest = "invalid-request",
    RemovedField = "removed-field",
    ToolLeftOut = "tool-left-out",
    UnknownToolFormat = "unknown-tool-format",
    UnreachableTag = "unreachable-tag",
    InvalidChoice = "invalid-choice",
    IgnoredSource = "ignored-source",
    UnsupportedConstruct = "unsupported-construct",

    // Schemas.
    InvalidSchema = "invalid-schema",
    UnsupportedDraft = "unsupported-draft",
    UnknownDraft = "unknown-draft",
    UnknownFormat = "unknown-format",
    IgnoredKeyword = "ignored-keyword",
    NonstandardKeyword = "nonstandard-keyword",
    EmptyProperty = "empty-property",
    UnresolvedRef = "unresolved-ref",
    RefCycle = "ref-cycle",
    Unenforceable = "unenforceable",
    Unwritable = "unwritable",
    KeyOrder = "key-order",
    EmptyObject = "empty-object",
    Unvalidated = "unvalidated",
    Unsatisfiable = "unsatisfiable",
    SchemaTooComplex = "schema-too-complex",

    // Patterns and counts.
    InvalidRegex = "invalid-regex",
    UnsupportedRegex = "unsupported-regex",
    BlankPattern = "blank-pattern",
    PatternTooLarge = "pattern-too-large",
    NotRegular = "not-regular",
    CountTooLarge = "count-too-large",
    ReversedBounds = "reversed-bounds",
    ReversedRange = "reversed-range",

    // Grammars written as rules.
    Syntax = "syntax",
    InvalidEscape = "invalid-escape",
    AmbiguousDialect = "ambiguous-dialect",
    EmptyClass = "empty-class",
    EmptyDifference = "empty-difference",
    DuplicateRule = "duplicate-rule",
    UndefinedRule = "undefined-rule",
    UnusedRule = "unused-rule",
    NoStartRule = "no-start-rule",
    NeverEndingRule = "never-ending-rule",
    InvalidTerminal = "invalid-terminal",
    LostBackslash = "lost-backslash",
    IgnoredHint = "ignored-hint",
    TemplateTooLarge = "template-too-large",

    // Tokens that a grammar names.
    NeedsTokenizer = "needs-tokenizer",
    UnknownToken = "unknown-token",
    EndToken = "end-token",
    TooManyTokens = "too-many-tokens",

    // The automaton and the mask table.
    EmptyLanguage = "empty-language",
    CountedLeftRecursion = "counted-left-recursion",
    TooManyStates = "too-many-states",
    Fallback = "fallback",
    AmbiguousRule = "ambiguous-rule",
    Internal = "internal",

    // A compile that is stopped or cached.
    Cancelled = "cancelled",
    Deadline = "deadline",
    CacheUnwritable = "cache-unwritable",

    // Artifacts.
    Artifact = "artifact",
    UnsupportedVersion = "unsupported-version",
    WrongTokenizer = "wrong-tokenizer",
    Budget = "budget",

    // What lint finds.
    NotASchema = "not-a-schema",
    NotStrict = "not-strict",
    RootNotObject = "root-not-object",
    OpenObject = "open-object",
    MissingType = "missing-type",
    UndeclaredKey = "undeclared-key",
    OptionalProperty = "optional-property",
    Recursion = "recursion",
    ExternalRef = "external-ref",
    OverLimit = "over-limit",
    UnknownKeyword = "unknown-keyword",
    UnsupportedKeyword = "unsupported-keyword",
    UnsupportedValue = "unsupported-value",
    UnsupportedFormat = "unsupported-format",
    UnsupportedPattern = "unsupported-pattern",
    UnsupportedCombination = "unsupported-combination",
    UnsupportedSpelling = "unsupported-spelling",
    CannotFix = "cannot-fix",

    // The command's arguments and inputs.
    Usage = "usage",
    UnusedOption = "unused-option",
    DuplicateName = "duplicate-name",
    Tokenizer = "tokenizer",
    Rejected = "rejected",
    Unfinished = "unfinished",
    Overruled = "overruled",
    Gate = "gate",

    // A project that `sgc build` builds.
    Manifest = "manifest",
    Lock = "lock",
    Git = "git",
    Stale = "stale",
    TokenizerChanged = "tokenizer-changed",

    // A model that `sgc generate` runs.
    Model = "model",
    Prompt = "prompt",
    Repetition = "repetition",
    Length = "length",
}

impl Code {
    /// The code that is called `name`.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.name() == name)
    }

    /// Whether the source breaks the rules of its own language, so that no other tool could
    /// read it either. The other codes say what sgc cannot do, or warn.
    pub fn is_malformed_source(self) -> bool {
        matches!(
            self,
            Self::InvalidEncoding
                | Self::InvalidOption
                | Self::InvalidJson
                | Self::InvalidYaml
                | Self::InvalidRequest
                | Self::InvalidChoice
                | Self::InvalidSchema
                | Self::InvalidRegex
                | Self::InvalidEscape
                | Self::InvalidTerminal
                | Self::Syntax
                | Self::UndefinedRule
        )
    }
}
