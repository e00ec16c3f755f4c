//! Writes the [`Meaning`] of parsed rules, which is their part of a cache key.
//!
//! Two sources with equal meanings must compile to the same automaton and the same warnings. So
//! everything that translation reads is written here, and every struct is taken apart field by
//! field, so that a new field does not compile until it has been considered. The nodes are written
//! in the order of the tree, because that is the order in which translation makes expressions.
//!
//! Comments, whitespace and offsets are left out. In GBNF and EBNF so are the spelling of a literal
//! and brackets that enclose a single operand. Lark's translation reads more of the source:
//!
//! - Two literals are one terminal exactly when they are spelled alike, so each literal is written
//!   with the number of its spelling.
//! - Translation may read plain Lark again as llguidance's, which decodes escapes in another way.
//!   So the spelling of each string and pattern that has an escape is written.
//! - An instance of a template is named after the spelling of its arguments, so that is written.
//! - Brackets count towards the limits, and decide where a deep rule is split, so they all stay.

use super::ebnf::{EbnfDialect, EbnfRules};
use super::lark::{
    InlineSchema, LarkDialect, LarkScope, LarkStatements, StatementHead, StatementKind,
    TerminalOptions,
};
use super::names::ResolvedRules;
use super::tokens::{ListedTokens, TokenReference};
use super::tree::{RuleDefinition, SyntaxId, SyntaxKind, SyntaxNode, SyntaxTree};
use super::{ParsedContent, ParsedRules};
use crate::base::grammar::{Bounds, RangeSet};
use crate::base::{Diagnostic, Id, IdVec, Interner, define_id};
use sgc_spec::Meaning;

define_id! {
    /// One of the distinct ways in which the literals of a source are written.
    struct LiteralSpellingId;
}

impl ParsedRules {
    /// Adds these rules, which were parsed from `text`, to `meaning`, along with every place at
    /// which a warning about them can stand.
    pub fn write_meaning(&self, text: &str, meaning: &mut Meaning) {
        let Self { content, warnings } = self;
        match content {
            ParsedContent::Ebnf(rules) => write_ebnf(rules, meaning),
            ParsedContent::Lark(statements) => write_lark(statements, text, meaning),
        }
        write_count(warnings.len(), meaning);
        for warning in warnings {
            write_warning(warning, meaning);
        }
    }
}

fn write_ebnf(rules: &EbnfRules, meaning: &mut Meaning) {
    // The targets follow from the names in the tree.
    let EbnfRules { dialect, rules: ResolvedRules { tree, targets: _ }, start, is_stated_gbnf } =
        rules;
    meaning.add_word(match dialect {
        EbnfDialect::Gbnf => "gbnf",
        EbnfDialect::W3c => "ebnf-w3c",
        EbnfDialect::Iso => "ebnf-iso",
    });
    write_tree(tree, GroupBrackets::Dropped, meaning);
    write_count(start.index(), meaning);
    meaning.add_number((*is_stated_gbnf).into());
}

fn write_lark(statements: &LarkStatements, text: &str, meaning: &mut Meaning) {
    let LarkStatements { dialect, tree, heads, scopes } = statements;
    meaning.add_word(match dialect {
        LarkDialect::Plain => "lark",
        LarkDialect::Llguidance => "llguidance",
    });
    write_count(scopes.len(), meaning);
    // The heads tell which statements lie in the span of a scope.
    for LarkScope { parent, span: _, ignores_once, ignores_at_start } in scopes.iter() {
        write_count(parent.map_or(0, Id::index), meaning);
        meaning.add_number((*ignores_once).into());
        meaning.add_number((*ignores_at_start).into());
    }
    write_tree(tree, GroupBrackets::Kept, meaning);
    for head in heads.iter() {
        write_head(head, meaning);
    }
    write_spellings(tree, text, meaning);
    // Translation reads a schema that did not parse from the text, and may read past its braces.
    if tree.nodes.iter().any(is_unparsed_schema) {
        meaning.add_text(text);
        meaning.add_place_with_parts(0..text.len());
    }
}

fn is_unparsed_schema(node: &SyntaxNode) -> bool {
    matches!(&node.kind, SyntaxKind::Schema(schema) if schema.document.is_none())
}

fn write_head(head: &StatementHead, meaning: &mut Meaning) {
    let StatementHead { kind, parameters, scope } = head;
    write_count(scope.index(), meaning);
    meaning.add_word(match kind {
        StatementKind::Define => "define",
        StatementKind::Import => "import",
        StatementKind::Override => "override",
        StatementKind::Extend => "extend",
        StatementKind::Ignore => "ignore",
    });
    write_count(parameters.len(), meaning);
    for parameter in parameters {
        meaning.add_text(parameter);
    }
}

/// Writes which of Lark's literals are spelled alike, and how each template argument is spelled.
fn write_spellings(tree: &SyntaxTree, text: &str, meaning: &mut Meaning) {
    let spelling_of = |node: &SyntaxNode| &text[node.span.clone()];
    let mut spellings = Interner::<LiteralSpellingId, &str>::default();
    for node in tree.nodes.iter() {
        if node.kind.is_literal() {
            write_count(spellings.intern(spelling_of(node)).index(), meaning);
        }
        if matches!(
            node.kind,
            SyntaxKind::Text(_) | SyntaxKind::Chars(_) | SyntaxKind::Pattern { .. }
        ) {
            let spelling = spelling_of(node);
            meaning.add_text(if spelling.contains('\\') { spelling } else { "" });
        }
        if let SyntaxKind::TemplateCall { template: _, arguments } = &node.kind {
            let arguments = arguments.iter().map(|&argument| &tree.nodes[argument]);
            for literal in arguments.filter(|argument| argument.kind.is_literal()) {
                meaning.add_text(spelling_of(literal));
            }
        }
    }
}

/// Whether the node that round brackets make, a sequence of one operand, is part of the meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
enum GroupBrackets {
    Kept,
    Dropped,
}

fn write_tree(tree: &SyntaxTree, brackets: GroupBrackets, meaning: &mut Meaning) {
    let SyntaxTree { nodes, definitions } = tree;
    // The position of each node among those written. Dropped brackets have that of their operand.
    let mut positions = IdVec::<SyntaxId, usize>::default();
    let mut written_count = 0;
    write_count(definitions.len(), meaning);
    for definition in definitions.iter() {
        let RuleDefinition { name, name_span, first_node: _, body } = definition;
        meaning.add_text(name);
        meaning.add_place(name_span.clone());
        for id in definition.nodes() {
            let SyntaxNode { kind, span } = &nodes[id];
            if brackets == GroupBrackets::Dropped
                && let SyntaxKind::Sequence(items) = kind
                && let [operand] = items[..]
            {
                positions.push(positions[operand]);
                continue;
            }
            write_node(kind, &positions, meaning);
            meaning.add_place(span.clone());
            positions.push(written_count);
            written_count += 1;
        }
        meaning.add_word("body");
        write_count(positions[*body], meaning);
    }
}

fn write_node(kind: &SyntaxKind, positions: &IdVec<SyntaxId, usize>, meaning: &mut Meaning) {
    let mut write_operator = |word, operands: &[SyntaxId]| {
        meaning.add_word(word);
        write_count(operands.len(), meaning);
        for &operand in operands {
            write_count(positions[operand], meaning);
        }
    };
    match kind {
        SyntaxKind::Sequence(items) => write_operator("sequence", items),
        SyntaxKind::Choice(branches) => write_operator("choice", branches),
        SyntaxKind::Difference { kept, removed } => write_operator("minus", &[*kept, *removed]),
        SyntaxKind::Repeat { item, bounds } => {
            write_operator("repeat", &[*item]);
            write_bounds(*bounds, meaning);
        }
        SyntaxKind::TemplateCall { template, arguments } => {
            write_operator("call", arguments);
            meaning.add_text(template);
        }
        SyntaxKind::Intersection(operands) => write_operator("and", operands),
        SyntaxKind::Complement(operand) => write_operator("not", &[*operand]),
        SyntaxKind::Attributed { parts, options } => {
            write_operator("attributed", parts);
            write_options(*options, meaning);
        }
        SyntaxKind::Substrings(chunks) => {
            meaning.add_word("substrings");
            write_count(chunks.len(), meaning);
            chunks.iter().for_each(|chunk| meaning.add_text(chunk));
        }
        SyntaxKind::Name(name) => write_labelled("name", name, meaning),
        SyntaxKind::Text(text) => write_labelled("text", text, meaning),
        SyntaxKind::Pattern { pattern, flags } => {
            write_labelled("pattern", pattern, meaning);
            meaning.add_text(flags);
        }
        // The library is fixed, so the path settles the rest of the terminal.
        SyntaxKind::Imported(terminal) => write_labelled("imported", terminal.path, meaning),
        SyntaxKind::Chars(set) => write_set("chars", set, meaning),
        SyntaxKind::Token(token) => write_token(token, meaning),
        SyntaxKind::Schema(schema) => write_schema(schema, meaning),
    }
}

fn write_bounds(Bounds { min, max }: Bounds, meaning: &mut Meaning) {
    meaning.add_number(min);
    match max {
        Some(max) => meaning.add_number(max),
        None => meaning.add_word("unbounded"),
    }
}

fn write_options(options: TerminalOptions, meaning: &mut Meaning) {
    let TerminalOptions { is_lazy, has_stop, max_tokens } = options;
    meaning.add_number(is_lazy.into());
    meaning.add_number(has_stop.into());
    write_bounds(Bounds { min: 0, max: max_tokens }, meaning);
}

fn write_token(token: &TokenReference, meaning: &mut Meaning) {
    let TokenReference { negated, listed } = token;
    meaning.add_word(if *negated { "token-except" } else { "token" });
    match listed {
        ListedTokens::Named(name) => write_labelled("named", name, meaning),
        ListedTokens::Ids(ids) => write_set("ids", ids, meaning),
    }
}

fn write_schema(schema: &InlineSchema, meaning: &mut Meaning) {
    let InlineSchema { start: _, document } = schema;
    match document {
        Some(document) => {
            meaning.add_word("schema");
            meaning.add_schema(document.root());
        }
        None => meaning.add_word("unparsed-schema"),
    }
}

/// A warning of parsing has no file and no JSON pointer.
fn write_warning(warning: &Diagnostic, meaning: &mut Meaning) {
    meaning.add_text(warning.code());
    meaning.add_text(warning.message());
    meaning.add_text(warning.help().unwrap_or_default());
    if let Some(span) = warning.span() {
        meaning.add_place(span);
    }
}

fn write_set(label: &'static str, set: &RangeSet, meaning: &mut Meaning) {
    meaning.add_word(label);
    write_count(set.ranges().len(), meaning);
    for &(low, high) in set.ranges() {
        meaning.add_number(low.into());
        meaning.add_number(high.into());
    }
}

fn write_labelled(label: &'static str, text: &str, meaning: &mut Meaning) {
    meaning.add_word(label);
    meaning.add_text(text);
}

fn write_count(count: usize, meaning: &mut Meaning) {
    meaning.add_number(count as u64);
}
