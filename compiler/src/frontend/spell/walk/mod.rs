//! Walks the term of a schema, and builds the expression for its values in a notation.
//!
//! A term becomes the union of its cases, type by type: [`scalars`] and [`strings`] spell the cases
//! of scalars, and [`containers`] those of arrays and objects, whose slots hold terms again. Some
//! of the latter are [`collections`]. Each
//! branch of objects gets a rule, named after its definition or its path, and so does whatever is
//! recursive or has a long [label](labels). An object with an integer `id` and an optional list of
//! strings `tags` has this snapshot:
//!
//! ```text
//! root = {
//!   "id": json-integer
//!   "tags"?: [...json-string]
//! }
//! ```
//!
//! Results are remembered by term and [site](site), so equal subschemas share one expression. No
//! punctuation is written here: all of it comes from the notation.

mod blocks;
mod collections;
mod containers;
mod counters;
mod labels;
mod layout_graph;
mod members;
mod names;
mod refusals;
mod scalars;
mod site;
mod strings;
mod styled;

use super::{Notation, shapes, shared};
use crate::base::grammar::{Expr, RangeSet, RuleId};
use crate::base::{Code, Diagnostic};
use crate::frontend::context::{Context, JsonExprs};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, Type, TypedTerm, deeper};
use crate::frontend::schema::read::{Schema, Shelf};
use crate::frontend::schema::wording::branch_suffix;
use labels::LabelledExpr;
use names::RuleNames;
use refusals::RefusedLiteral;
use rustc_hash::{FxHashMap, FxHashSet};
use scalars::ScalarRole;
use sgc_runtime::internal::syntax::Shape;
use sgc_spec::json::Value;
use site::Site;
use std::rc::Rc;

/// How the values of a schema are to be written.
#[derive(Clone)]
pub(crate) struct Spelling {
    pub notation: Rc<Notation>,
    /// Whether objects take only the keys that they declare, unless they are dictionaries.
    pub is_strict: bool,
    /// Whether the value has to be an object, as the arguments of a call are.
    pub is_object: bool,
}

impl Spelling {
    /// In JSON, just as the schema says.
    pub fn json() -> Self {
        Self { notation: Notation::json(), is_strict: false, is_object: false }
    }
}

/// The texts of a schema's values, and what a reader needs to know of their types.
pub(crate) struct Spelled {
    pub expr: Expr,
    pub shapes: Vec<Shape>,
}

impl Spelled {
    /// Texts of which a reader needs to know nothing.
    pub fn plain(expr: Expr) -> Self {
        Self { expr, shapes: Vec::new() }
    }
}

/// The values of the schema `root`, which is read as a whole schema wherever it stands in its
/// document. The names of its rules start with `name`.
pub(crate) fn spell_schema(
    cx: &mut Context<'_>,
    spelling: &Spelling,
    root: Value<'_>,
    name: &str,
) -> Result<Spelled> {
    let is_too_large =
        |error: &Diagnostic| matches!(error.kind(), Code::SchemaTooComplex | Code::TooManyStates);
    let earlier_warnings = cx.warnings.len();
    let earlier_records = cx.unenforced.len();
    let error = match read_and_spell(cx, spelling, root, name, Strategy::Usual) {
        Err(error) if is_too_large(&error) => error,
        result => return result,
    };
    // What the first try has added to the grammar is never reached.
    cx.warnings.truncate(earlier_warnings);
    cx.unenforced.truncate(earlier_records);
    match read_and_spell(cx, spelling, root, name, Strategy::Compact) {
        Err(second) if is_too_large(&second) => Err(error),
        result => result,
    }
}

/// When an object in declared order is a [collection](collections).
#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    /// Only where it has to be. States are quicker to decode with, and every release reads them.
    Usual,
    /// Wherever it has conditions or bounds. This is tried if the usual way is too large.
    Compact,
}

fn read_and_spell(
    cx: &mut Context<'_>,
    spelling: &Spelling,
    root: Value<'_>,
    name: &str,
    strategy: Strategy,
) -> Result<Spelled> {
    let mut algebra = Algebra::new(&cx.options.limits, cx.interrupt);
    algebra.has_portable_formats = cx.options.tool_format.is_some();
    algebra.may_split_patterns = cx.is_only_compiled;
    let shelf = Shelf::default();
    let mut schema =
        Schema::read(&mut algebra, cx.source, cx.options, spelling.is_strict, root, &shelf)?;
    let result = check_and_spell(cx, &mut algebra, &mut schema, spelling, name, strategy);
    cx.has_sought_files |= schema.resources.has_sought_files;
    result.map_err(|error| {
        // Some of these rules may have been left without a body.
        cx.shared.containers.clear();
        schema.blame(&algebra, error)
    })
}

fn check_and_spell<'a>(
    cx: &mut Context<'a>,
    algebra: &mut Algebra<'a>,
    schema: &mut Schema<'_>,
    spelling: &Spelling,
    name: &str,
    strategy: Strategy,
) -> Result<Spelled> {
    if !algebra.inhabited(schema.term).map_err(|error| schema.locate(error, schema.term))? {
        return Err(schema.unsatisfiable(algebra)?);
    }
    let term = whole_term(algebra, schema, spelling)?;
    take_warnings_and_files(cx, schema);
    let names = RuleNames::new(algebra, schema, name)?;
    let notation = &spelling.notation;
    let mut shapes = Vec::new();
    if notation.syntax.needs_types() {
        shapes = shapes::find(algebra, term, notation.nested.is_none())?;
    }
    // JSON's own rules come before the schema's, whichever of them it uses.
    shared::exprs(cx, false);
    let mut speller = Speller {
        cx,
        algebra,
        schema,
        spelling,
        shapes,
        names,
        strategy,
        current_value: schema.term,
        comparing: None,
        merged: FxHashSet::default(),
        values: FxHashMap::default(),
        key_classes: FxHashMap::default(),
        branches: FxHashMap::default(),
        characters: FxHashMap::default(),
        refused: FxHashSet::default(),
        left_out: None,
    };
    let expr = speller.value(term, speller.first_site(), name)?.expr;
    speller.cx.warnings.extend(speller.schema.emptied_objects(speller.algebra));
    speller.cx.warnings.extend(speller.schema.empty_properties(speller.algebra));
    match speller.left_out {
        Some(reason) if expr == Expr::NEVER => Err(reason),
        _ => Ok(Spelled { expr, shapes: speller.shapes }),
    }
}

/// The values of `schema` that can stand as a whole in `spelling`.
fn whole_term(algebra: &mut Algebra<'_>, schema: &Schema<'_>, spelling: &Spelling) -> Result<Term> {
    let stands_for_any_arguments =
        spelling.notation.is_for_arguments() && schema.term == Term::TRUE;
    if !spelling.is_object && !stands_for_any_arguments {
        return Ok(schema.term);
    }
    let is_object = algebra.atom(TermKind::Types(Type::Object.bit()));
    let objects = algebra.and(&[schema.term, is_object]);
    if !algebra.inhabited(objects)? {
        let message = "the arguments of a call are an object, and this schema allows none";
        return Err(schema.locate(Diagnostic::new(Code::Unsatisfiable, message), schema.term));
    }
    Ok(objects)
}

/// Moves into the context the warnings and files of `schema` that no earlier schema has put there.
fn take_warnings_and_files(cx: &mut Context<'_>, schema: &mut Schema<'_>) {
    let mut warnings = std::mem::take(&mut schema.resources.warnings);
    warnings.retain(|new| cx.warnings.iter().all(|old| old.message() != new.message()));
    cx.warnings.extend(warnings);
    for (path, text) in std::mem::take(&mut schema.resources.texts) {
        if cx.files.iter().all(|(known, _)| *known != path) {
            cx.files.push((path, text));
        }
    }
}

/// The state of the walk over one schema.
struct Speller<'s, 'a, 'd> {
    cx: &'s mut Context<'a>,
    algebra: &'s mut Algebra<'a>,
    schema: &'s Schema<'d>,
    spelling: &'s Spelling,
    /// Empty unless a reader needs the types of values to tell them apart.
    shapes: Vec<Shape>,
    names: RuleNames,
    strategy: Strategy,
    /// The innermost term whose values are being spelled, which places a warning.
    current_value: Term,
    /// The innermost array whose items are being spelled to be compared, which takes the blame if
    /// they cannot be.
    comparing: Option<TypedTerm>,
    /// The unions of objects that are spelled as one collection, and not branch by branch.
    merged: FxHashSet<TypedTerm>,
    /// The expression for each term, as a value.
    values: FxHashMap<AtSite<Term>, LabelledExpr>,
    /// The expression for each class of undeclared keys.
    key_classes: FxHashMap<AtSite<Term>, LabelledExpr>,
    /// Each branch of arrays or objects that has been begun.
    branches: FxHashMap<AtSite<TypedTerm>, BranchProgress>,
    /// The canonical spelling of each set of characters in JSON.
    characters: FxHashMap<RangeSet, Expr>,
    /// What has been refused already, so that it is not said twice.
    refused: FxHashSet<RefusedLiteral>,
    /// Why some values cannot be written. This is an error only if no other value is left.
    left_out: Option<Diagnostic>,
}

/// The key of a memo: some values, and where they stand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct AtSite<T> {
    values: T,
    site: Site,
}

enum BranchProgress {
    /// Its cases are being spelled, and it will have this name if it gets a rule.
    Begun(String),
    /// The same, but it has been met inside itself, and so has a rule already.
    Recursive(DeclaredRule),
    Done(LabelledExpr),
}

/// A rule whose body is still to be given.
struct DeclaredRule {
    id: RuleId,
    reference: LabelledExpr,
}

impl Speller<'_, '_, '_> {
    /// The values of `term`. `path` names the rules that it needs, unless it is a definition.
    fn value(&mut self, term: Term, site: Site, path: &str) -> Result<LabelledExpr> {
        let key = AtSite { values: term, site };
        if let Some(known) = self.values.get(&key) {
            return Ok(known.clone());
        }
        let path = self.names.of_term(term).unwrap_or(path).to_owned();
        let start = self.algebra.steps();
        let outer_value = std::mem::replace(&mut self.current_value, term);
        let alternatives = deeper(|| self.alternatives(term, site, &path));
        self.current_value = outer_value;
        self.algebra.note_if_costly(term, start);
        let alternatives = alternatives.map_err(|error| self.schema.locate(error, term))?;
        if let Some(known) = self.values.get(&key) {
            // The term is recursive, and was finished inside one of its own branches.
            return Ok(known.clone());
        }
        let mut value = LabelledExpr::union(&mut self.cx.grammar, &alternatives);
        if value.has_long_label() && alternatives.len() > 1 {
            let rule = self.declare(&path);
            value = self.define(rule, value.expr);
        }
        self.values.insert(key, value.clone());
        Ok(value)
    }

    /// An expression for each constant or case of scalars, and for each branch of arrays or objects.
    fn alternatives(&mut self, term: Term, site: Site, path: &str) -> Result<Vec<LabelledExpr>> {
        let notation = self.notation(site);
        let mut formulas = Vec::with_capacity(Type::ALL.len());
        for kind in Type::ALL {
            formulas.push(TypedTerm { term: self.algebra.project(term, kind)?, kind });
        }
        let is_free = formulas.iter().all(|formula| formula.term == Term::TRUE);
        if is_free && notation.is_plain_json {
            let any_value = self.shared(site).value;
            return Ok(vec![LabelledExpr::new(any_value, notation.rule_name("value"))]);
        }
        let site = Site { is_free, ..site };
        let mut alternatives = Vec::new();
        for formula in formulas.into_iter().filter(|formula| formula.term != Term::FALSE) {
            let of_type = if formula.kind.is_scalar() {
                self.scalars(formula, site, ScalarRole::Value)?
            } else {
                self.containers(formula, site, path)?
            };
            for mut value in of_type {
                if !site.is_whole {
                    value.expr =
                        notation.with_around(&mut self.cx.grammar, formula.kind, value.expr);
                }
                alternatives.push(value);
            }
        }
        Ok(alternatives)
    }

    /// An expression for each branch of a formula about arrays or objects.
    fn containers(
        &mut self,
        formula: TypedTerm,
        site: Site,
        path: &str,
    ) -> Result<Vec<LabelledExpr>> {
        let path = self.names.of_formula(formula).unwrap_or(path).to_owned();
        let formula = self.without_array_lookalikes(formula, site);
        let site = self.container_site(site, formula.kind);
        let mut branches = self.algebra.branches(formula.term)?;
        if self.merges_union(formula, &branches)? {
            branches = vec![formula.term];
        }
        let mut containers = Vec::new();
        for &term in &branches {
            let path = path.clone() + &branch_suffix(self.algebra, term, branches.len());
            containers.push(self.branch(TypedTerm { term, ..formula }, site, path)?);
        }
        Ok(containers)
    }

    /// One branch of arrays or objects. Every recursion of a schema passes through here.
    fn branch(&mut self, mut branch: TypedTerm, site: Site, path: String) -> Result<LabelledExpr> {
        if !self.merged.contains(&branch) {
            branch.term = self.algebra.without_implied(branch.term, branch.kind)?;
        }
        if branch.term == Term::TRUE {
            return self.any_container(branch, site);
        }
        let key = AtSite { values: branch, site };
        match self.branches.get(&key) {
            Some(BranchProgress::Done(done)) => Ok(done.clone()),
            Some(BranchProgress::Recursive(rule)) => Ok(rule.reference.clone()),
            Some(BranchProgress::Begun(name)) => {
                let rule = self.declare(&name.clone());
                let reference = rule.reference.clone();
                self.branches.insert(key, BranchProgress::Recursive(rule));
                Ok(reference)
            }
            None => {
                let path = self.names.of_formula(branch).map_or(path, str::to_owned);
                self.new_branch(key, &path)
            }
        }
    }

    /// Any array or any object. All the schemas of a grammar share one rule for it.
    fn any_container(&mut self, branch: TypedTerm, site: Site) -> Result<LabelledExpr> {
        let notation = self.notation(site);
        let name = notation.rule_name(branch.kind.name());
        if notation.is_plain_json {
            let shared = self.shared(site);
            let any = if branch.kind == Type::Array { shared.array } else { shared.object };
            return Ok(LabelledExpr::new(any, name));
        }
        let key = (name.clone(), self.cx.options.has_any_order());
        if let Some(&known) = self.cx.shared.containers.get(&key) {
            return Ok(LabelledExpr::new(known, name));
        }
        let rule = self.declare(&name);
        self.cx.shared.containers.insert(key, rule.reference.expr);
        let cases = self.cases(branch, Site { shape: None, ..site }, &name)?;
        let body = LabelledExpr::union(&mut self.cx.grammar, &cases).expr;
        let body = self.cx.grammar.shared(body);
        Ok(self.define(rule, body))
    }

    fn cases(&mut self, branch: TypedTerm, site: Site, path: &str) -> Result<Vec<LabelledExpr>> {
        let mut cases = Vec::new();
        for case in self.algebra.cases(branch.term, branch.kind)?.iter() {
            if self.algebra.prove_case(case)?.is_some() && self.counter_can_hold_minimums(case)? {
                cases.push(self.container(case, branch, site, path)?);
            }
        }
        Ok(cases)
    }

    fn new_branch(&mut self, key: AtSite<TypedTerm>, path: &str) -> Result<LabelledExpr> {
        let AtSite { values: branch, site } = key;
        self.branches.insert(key, BranchProgress::Begun(path.to_owned()));
        let cases = self.cases(branch, site, path)?;
        let body = LabelledExpr::union(&mut self.cx.grammar, &cases);
        // An object takes several lines of a snapshot, so only an array can stand in a label.
        let fits_in_label = branch.kind == Type::Array
            && body.has_short_label()
            && cases.iter().all(LabelledExpr::has_short_label);
        let result = match self.branches.remove(&key) {
            Some(BranchProgress::Recursive(rule)) => self.define(rule, body.expr),
            _ if fits_in_label || body.expr == Expr::NEVER => body,
            _ => {
                let rule = self.declare(path);
                self.define(rule, body.expr)
            }
        };
        self.branches.insert(key, BranchProgress::Done(result.clone()));
        Ok(result)
    }

    fn shared(&mut self, site: Site) -> JsonExprs {
        shared::exprs(self.cx, site.is_compared)
    }

    /// Adds a warning about the value that is being spelled, unless it has been given already.
    fn warn(&mut self, warning: Diagnostic) -> Diagnostic {
        // Closing makes terms that have no place of their own.
        let written = match *self.algebra.node(self.current_value) {
            TermKind::Closed(inner) => inner,
            _ => self.current_value,
        };
        let warning = self.schema.locate(self.schema.locate(warning, written), self.schema.term);
        if !self.cx.warnings.contains(&warning) {
            self.cx.warnings.push(warning.clone());
        }
        warning
    }

    /// A new rule called `name`, with a number if that name is taken.
    fn declare(&mut self, name: &str) -> DeclaredRule {
        let name = self.names.claim(name);
        let id = self.cx.grammar.declare(&*name, None);
        DeclaredRule { id, reference: LabelledExpr::new(self.cx.grammar.reference(id), name) }
    }

    /// Gives a rule its body, and returns the reference to it.
    fn define(&mut self, rule: DeclaredRule, body: Expr) -> LabelledExpr {
        self.cx.grammar.define(rule.id, body);
        rule.reference
    }
}
