//! Turns a term into the grammar form.
//!
//! A term becomes the union of its cases, type by type. Each branch of objects gets a rule, named
//! after its definition or its path, and so does whatever is recursive or long. Equal terms give
//! the same expression.
//!
//! Snapshots show an expression by its label, so a label says all that the expression allows, and
//! depends on nothing else in the schema.

mod container;
mod counter;
mod machine;
mod scalar;
mod syntax;

use super::algebra::{Algebra, Result, Term, Type, child_path, deeper};
use super::read::Schema;
use crate::Diagnostic;
use crate::frontend::Context;
use crate::grammar::{Expr, RangeSet, RuleId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
pub(crate) use syntax::Syntax;

/// A label longer than this goes into a rule of its own.
const MAX_LABEL: usize = 100;

/// An expression, with the words that stand for it inside another's description.
#[derive(Clone)]
struct Piece {
    expr: Expr,
    label: Rc<str>,
}

impl Piece {
    fn new(expr: Expr, label: impl Into<Rc<str>>) -> Self {
        Self { expr, label: label.into() }
    }
}

enum Branch {
    /// Being emitted under this name; with its rule, once it is met inside itself.
    Open(String, Option<(RuleId, Piece)>),
    Done(Piece),
}

struct Emitter<'e, 'a, 'd> {
    cx: &'e mut Context<'a>,
    algebra: &'e mut Algebra<'a>,
    schema: &'e Schema<'d>,
    syntax: Syntax,
    values: FxHashMap<Term, Piece>,
    keys: FxHashMap<Term, Piece>,
    branches: FxHashMap<(Term, Type), Branch>,
    spellings: FxHashMap<RangeSet, Expr>,
    /// The name of each definition, by its term and by its formulas for arrays and objects.
    definitions: FxHashMap<(Term, Option<Type>), String>,
    /// How many rules have asked for each name.
    names: FxHashMap<String, usize>,
    refused: FxHashSet<(Term, Term)>,
    /// Why some values were left out, which is an error if no others are left.
    left_out: Option<Diagnostic>,
}

/// The expression for the values of `schema`. Its rules' names start with `name`.
pub fn emit<'a>(
    cx: &mut Context<'a>,
    algebra: &mut Algebra<'a>,
    schema: &Schema<'_>,
    name: &str,
) -> Result<Expr> {
    let mut definitions = FxHashMap::default();
    let prefix = if name == "root" { "defs".to_owned() } else { format!("{name}.defs") };
    for &(term, key) in &schema.definitions {
        let term = schema.closed(algebra, term);
        if term != schema.term && !definitions.contains_key(&(term, None)) {
            let path = child_path(&prefix, key);
            for kind in [Type::Array, Type::Object] {
                let formula = algebra.project(term, kind)?;
                definitions.entry((formula, Some(kind))).or_insert_with(|| path.clone());
            }
            definitions.insert((term, None), path);
        }
    }
    let mut emitter = Emitter {
        syntax: super::syntax(cx),
        cx,
        algebra,
        schema,
        values: FxHashMap::default(),
        keys: FxHashMap::default(),
        branches: FxHashMap::default(),
        spellings: FxHashMap::default(),
        definitions,
        names: FxHashMap::default(),
        refused: FxHashSet::default(),
        left_out: None,
    };
    let expr = emitter.value(schema.term, name)?.expr;
    emitter.left_out.filter(|_| expr == Expr::NEVER).map_or(Ok(expr), Err)
}

impl Emitter<'_, '_, '_> {
    fn value(&mut self, term: Term, path: &str) -> Result<Piece> {
        if let Some(piece) = self.values.get(&term) {
            return Ok(piece.clone());
        }
        let path = self.definitions.get(&(term, None)).map_or(path, |name| name).to_owned();
        let start = self.algebra.steps();
        let pieces = deeper(|| self.pieces(term, &path));
        self.algebra.charge(term, start);
        let pieces = pieces.map_err(|error| self.schema.locate(error, term))?;
        if let Some(piece) = self.values.get(&term) {
            // It was finished inside one of its own branches.
            return Ok(piece.clone());
        }
        let mut piece = self.union(&pieces);
        if piece.label.len() > MAX_LABEL && pieces.len() > 1 {
            let (rule, named) = self.declare(&path);
            self.cx.grammar.define(rule, piece.expr);
            piece = named;
        }
        Ok(self.values.entry(term).or_insert(piece).clone())
    }

    fn pieces(&mut self, term: Term, path: &str) -> Result<Vec<Piece>> {
        let mut formulas = [Term::FALSE; 6];
        for (formula, kind) in formulas.iter_mut().zip(Type::ALL) {
            *formula = self.algebra.project(term, kind)?;
        }
        if formulas == [Term::TRUE; 6] {
            return Ok(vec![Piece::new(self.syntax.value, "json-value")]);
        }
        let mut pieces = Vec::new();
        for (formula, kind) in formulas.into_iter().zip(Type::ALL) {
            if kind.is_scalar() && formula != Term::FALSE {
                pieces.extend(self.scalars(formula, kind, Term::FALSE)?);
            } else if formula != Term::FALSE {
                let path = self.definitions.get(&(formula, Some(kind))).map_or(path, |name| name);
                let (path, branches) = (path.to_owned(), self.algebra.branches(formula)?);
                for &branch in &branches {
                    let tag = self.algebra.tag(branch).filter(|_| branches.len() > 1);
                    let path = tag.map_or_else(|| path.clone(), |tag| format!("{path}({tag})"));
                    pieces.push(self.branch(branch, kind, path)?);
                }
            }
        }
        Ok(pieces)
    }

    fn branch(&mut self, branch: Term, kind: Type, path: String) -> Result<Piece> {
        let key = (self.algebra.without_implied(branch, kind)?, kind);
        match (self.branches.get(&key), key) {
            (_, (Term::TRUE, Type::Array)) => {
                return Ok(Piece::new(self.syntax.array, "json-array"));
            }
            (_, (Term::TRUE, _)) => return Ok(Piece::new(self.syntax.object, "json-object")),
            (Some(Branch::Done(piece) | Branch::Open(_, Some((_, piece)))), _) => {
                return Ok(piece.clone());
            }
            (Some(Branch::Open(name, None)), _) => {
                let name = name.clone();
                let (rule, piece) = self.declare(&name);
                self.branches.insert(key, Branch::Open(name, Some((rule, piece.clone()))));
                return Ok(piece);
            }
            (None, _) => {}
        }
        let path = self.definitions.get(&(key.0, Some(kind))).cloned().unwrap_or(path);
        self.branches.insert(key, Branch::Open(path.clone(), None));
        let mut pieces = Vec::new();
        for case in self.algebra.cases(key.0, kind)?.iter() {
            if self.algebra.case_inhabited(case)? && self.is_countable(case)? {
                pieces.push(self.container(case, key.0, &path)?);
            }
        }
        let mut piece = self.union(&pieces);
        let is_short = |piece: &Piece| (1..=MAX_LABEL).contains(&piece.label.len());
        let is_inline = kind == Type::Array && is_short(&piece) && pieces.iter().all(is_short);
        let rule = match self.branches.remove(&key) {
            Some(Branch::Open(_, Some(declared))) => Some(declared),
            _ if is_inline || piece.expr == Expr::NEVER => None,
            _ => Some(self.declare(&path)),
        };
        if let Some((rule, named)) = rule {
            self.cx.grammar.define(rule, piece.expr);
            piece = named;
        }
        self.branches.insert(key, Branch::Done(piece.clone()));
        Ok(piece)
    }

    fn union(&mut self, pieces: &[Piece]) -> Piece {
        if let [only] = pieces {
            return only.clone();
        }
        let mut seen = FxHashSet::from_iter([Expr::NEVER]);
        let (exprs, labels): (Vec<_>, Vec<_>) =
            pieces.iter().filter(|p| seen.insert(p.expr)).map(|p| (p.expr, &*p.label)).unzip();
        Piece::new(self.cx.grammar.alt(exprs), labels.join(" | "))
    }

    /// A new rule called `name`, with a number if that is taken.
    fn declare(&mut self, name: &str) -> (RuleId, Piece) {
        let uses = self.names.entry(name.to_owned()).or_default();
        *uses += 1;
        let name = if *uses == 1 { name.to_owned() } else { format!("{name}~{uses}") };
        let rule = self.cx.grammar.declare(&*name, None);
        (rule, Piece::new(self.cx.grammar.reference(rule), name))
    }

    /// Fails because `literal` cannot be enforced, or under `lenient` records that it is not.
    fn refuse(&mut self, within: (Term, Type), literal: Term, why: &str) -> Result<()> {
        if !self.refused.insert((within.0, literal)) {
            return Ok(());
        }
        for refusal in self.schema.refusals(self.algebra, within, literal, why)? {
            if !self.cx.options.lenient {
                let help = refusal.help().map_or_else(String::new, |help| format!("{help}, or "));
                return Err(
                    refusal.with_help(help + "compile with `--lenient` to leave it unenforced")
                );
            }
            let (file, pointer) =
                (refusal.file().unwrap_or_default(), refusal.pointer().unwrap_or_default());
            let record = format!("{file}#{pointer}: {}", refusal.message());
            if !self.cx.unenforced.contains(&record) {
                self.cx.unenforced.push(record);
                self.cx.warnings.push(refusal);
            }
        }
        Ok(())
    }
}
