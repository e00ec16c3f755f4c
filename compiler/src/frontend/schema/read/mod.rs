//! Reads a schema into a term of the algebra.
//!
//! Each subschema is read once, and only if something applies it. A reference is replaced by its
//! target's term, so equal subschemas are equal terms however they are written; only a schema that
//! is met again while it is being read becomes a [`Node::Recursive`].

mod blame;
mod dialect;
mod explain;
mod keywords;
mod resources;
mod unevaluated;
pub(crate) mod uri;

use super::algebra::{Algebra, Node, Result, TOO_COMPLEX, Term, Type, deeper};
use crate::json::{Decimal, Value};
use crate::{Diagnostic, Options, Source};
use dialect::Draft;
pub use dialect::{KEYWORDS, Shape, keyword};
pub use resources::Shelf;
use resources::{Place, Resources};
use rustc_hash::{FxHashMap, FxHashSet};

/// The outermost schema for each dynamic anchor on the way to a subschema.
type Scope<'d> = Vec<(&'d str, Place<'d>)>;

/// A subschema as reached by one route: its place, and the number of its dynamic scope.
#[derive(Clone, Copy)]
struct Subschema<'d> {
    place: Place<'d>,
    scope: usize,
}

impl<'d> Subschema<'d> {
    fn at(self, value: Value<'d>) -> Self {
        Self { place: self.place.at(value), ..self }
    }
}

enum Progress {
    /// With its number, once it has been met again.
    Reading(Option<usize>),
    Read(Term),
}

/// Where an atom that may have to be refused was written.
struct Site<'d> {
    atom: Term,
    /// The type that the atom is about.
    kind: Type,
    keyword: Place<'d>,
    /// The subschema that holds the keyword, once it is read.
    owner: Option<Term>,
    /// Why it cannot be enforced, if that is known already.
    fault: Option<Diagnostic>,
}

/// A schema as a term, with all that links the term back to its text.
pub struct Schema<'d> {
    pub term: Term,
    /// The targets of references, each with its last key.
    pub definitions: Vec<(Term, &'d str)>,
    /// The whole numbers that an `enum` or `const` writes with a point.
    pub pointed: FxHashSet<Decimal>,
    pub resources: Resources<'d>,
    closed_objects: bool,
    progress: FxHashMap<((usize, u32), usize), Progress>,
    /// Each subschema's term and place, innermost first.
    places: Vec<(Term, Place<'d>)>,
    recursive: Vec<(usize, Place<'d>)>,
    scopes: Vec<Scope<'d>>,
    patterns: FxHashMap<&'d str, Result<Term>>,
    sites: Vec<Site<'d>>,
    warned: FxHashSet<String>,
}

impl<'d> Schema<'d> {
    /// Reads `root` as a whole schema: `#` refers to it, wherever it stands in its document.
    pub fn read(
        algebra: &mut Algebra<'_>,
        source: &'d Source,
        options: &Options,
        root: Value<'d>,
        shelf: &'d Shelf,
    ) -> Result<Self> {
        let mut schema = Self {
            term: Term::FALSE,
            definitions: Vec::new(),
            pointed: FxHashSet::default(),
            resources: Resources::new(source, root, options.limits.nesting, shelf)?,
            closed_objects: options.closed_objects,
            progress: FxHashMap::default(),
            places: Vec::new(),
            recursive: Vec::new(),
            scopes: vec![Vec::new()],
            patterns: FxHashMap::default(),
            sites: Vec::new(),
            warned: FxHashSet::default(),
        };
        let term = schema.subschema(algebra, schema.root());
        let term = term.map_err(|error| schema.blame(algebra, error))?;
        schema.check_recursion(algebra)?;
        schema.term = schema.closed(algebra, term);
        Ok(schema)
    }

    fn root(&self) -> Subschema<'d> {
        Subschema { place: self.resources.root(), scope: 0 }
    }

    /// `term` as the options make it.
    pub fn closed(&self, algebra: &mut Algebra<'_>, term: Term) -> Term {
        if self.closed_objects { algebra.atom(Node::Closed(term)) } else { term }
    }

    fn subschema(&mut self, algebra: &mut Algebra<'_>, schema: Subschema<'d>) -> Result<Term> {
        if let Some(truth) = schema.place.value.as_bool() {
            return Ok(Term::constant(truth));
        }
        let schema = self.enter(algebra, schema)?;
        let key = (schema.place.id(), schema.scope);
        match self.progress.get_mut(&key) {
            Some(Progress::Read(term)) => return Ok(*term),
            Some(Progress::Reading(number)) => {
                let number = *number.get_or_insert_with(|| {
                    algebra.recursive.push(Term::FALSE);
                    algebra.recursive.len() - 1
                });
                return Ok(algebra.atom(Node::Recursive(number)));
            }
            None => drop(self.progress.insert(key, Progress::Reading(None))),
        }
        let start = algebra.steps();
        let mut term = deeper(|| self.keywords(algebra, schema)).map_err(|error| {
            if algebra.was_costly(start) {
                self.blame_at(algebra, error, schema.place)
            } else {
                error
            }
        })?;
        if let Some(&Progress::Reading(Some(number))) = self.progress.get(&key) {
            algebra.recursive[number] = term;
            self.recursive.push((number, schema.place));
            term = algebra.atom(Node::Recursive(number));
        }
        self.progress.insert(key, Progress::Read(term));
        self.places.push((term, schema.place));
        Ok(term)
    }

    /// Adds the dynamic anchors of a subschema's resource to its scope.
    fn enter(&mut self, algebra: &mut Algebra<'_>, schema: Subschema<'d>) -> Result<Subschema<'d>> {
        let (scope, anchors) =
            (&self.scopes[schema.scope], &self.resources.of(schema.place).dynamic_anchors);
        algebra.spend(1 + anchors.len() * scope.len())?;
        let mut new =
            anchors.iter().filter(|new| scope.iter().all(|old| old.0 != new.0)).peekable();
        if new.peek().is_none() {
            return Ok(schema);
        }
        let mut wider: Scope<'d> = scope.iter().chain(new).copied().collect();
        wider.sort_by_key(|&(name, _)| name);
        algebra.spend(self.scopes.len())?;
        let ids = |scope: &Scope<'d>| scope.iter().map(|(_, place)| place.id()).collect::<Vec<_>>();
        let known = self.scopes.iter().position(|scope| ids(scope) == ids(&wider));
        let scope = known.unwrap_or_else(|| {
            self.scopes.push(wider);
            self.scopes.len() - 1
        });
        Ok(Subschema { scope, ..schema })
    }

    /// The target of a `$ref`, `$dynamicRef` or `$recursiveRef`.
    fn follow(&mut self, reference: Subschema<'d>) -> Result<Subschema<'d>> {
        let (value, mut place) = (reference.place.value, self.resources.resolve(reference.place)?);
        if value.key() != Some("$ref") {
            let name = value.as_str().and_then(|text| text.split_once('#')).map(|(_, name)| name);
            let named = |(anchor, _): &&(&str, Place<'d>)| Some(*anchor) == name;
            let own = self.resources.of(place).dynamic_anchors.iter().find(named);
            if own.is_some_and(|(_, anchored)| anchored.id() == place.id()) {
                place = self.scopes[reference.scope].iter().find(named).map_or(place, |a| a.1);
            }
        }
        Ok(Subschema { place, ..reference })
    }

    /// The keywords of a subschema that constrain under its draft, in the order written.
    fn active(&mut self, schema: Subschema<'d>) -> Vec<(&'d str, Subschema<'d>)> {
        let (value, draft) = (schema.place.value, self.resources.of(schema.place).draft);
        let only_ref = draft <= Draft::Seven && value.get("$ref").is_some();
        let (mut active, warned) = (Vec::new(), self.warned.len());
        for (name, member) in value.members() {
            let (message, help) = match keyword(name) {
                Some(keyword) if !keyword.constrains => continue,
                Some(keyword) if !keyword.is_in(draft) => (
                    format!("`{name}` is ignored, because it is not a keyword of {}", draft.name()),
                    "remove `$schema` to have every keyword apply".to_owned(),
                ),
                Some(_) if only_ref && name != "$ref" => (
                    format!("`{name}` is ignored beside `$ref` in {}", draft.name()),
                    "put the two in an `allOf`".to_owned(),
                ),
                Some(_) => {
                    active.push((name, schema.at(member)));
                    continue;
                }
                None => match misspelled(name) {
                    Some(meant) => (
                        format!("`{name}` is ignored, because it is not a keyword"),
                        format!("did you mean `{meant}`?"),
                    ),
                    None => continue,
                },
            };
            self.warn(schema.place.at(member), "ignored-keyword", message, help);
        }
        // Most likely some other file, or a piece of a request in a shape that we do not know.
        if active.is_empty()
            && value.parent().is_none()
            && self.warned.len() == warned
            && let Some((name, member)) = value.members().find(|m| keyword(m.0).is_none())
        {
            let message = format!("`{name}` is not a keyword, so this schema allows any JSON");
            let help = "give the schema itself, or the whole request".to_owned();
            self.warn(schema.place.at(member), "ignored-keyword", message, help);
        }
        active
    }

    /// Warns, unless the same has been said of another place.
    fn warn(&mut self, place: Place<'d>, code: &str, message: String, help: String) {
        if self.warned.insert(message.clone()) {
            let warning = self.resources.diagnostic(place, code, message).with_help(help);
            self.resources.warnings.push(warning);
        }
    }

    /// Refuses a schema that applies itself to the same value, which has no meaning.
    fn check_recursion(&self, algebra: &Algebra<'_>) -> Result<()> {
        // Whether each visited term is finished; and the terms to visit or, if marked, to finish.
        let mut finished: FxHashMap<Term, bool> = FxHashMap::default();
        for &(number, place) in &self.recursive {
            let mut pending = vec![(algebra.recursive[number].positive(), false)];
            while let Some((term, finish)) = pending.pop() {
                match finished.insert(term, finish) {
                    _ if finish => continue,
                    Some(true) => {
                        finished.insert(term, true);
                        continue;
                    }
                    Some(false) => {
                        let message = "this schema refers to itself without going into a value";
                        let error = self.resources.diagnostic(place, "ref-cycle", message);
                        return Err(
                            error.with_help("a `$ref` can recur under `properties` or `items`")
                        );
                    }
                    None => pending.push((term, true)),
                }
                let parts = match &*algebra.node(term) {
                    Node::And(parts) | Node::Or(parts) | Node::One(parts) => parts.to_vec(),
                    Node::Recursive(number) => vec![algebra.recursive[*number]],
                    _ => Vec::new(),
                };
                pending.extend(parts.into_iter().map(|part| (part.positive(), false)));
            }
        }
        Ok(())
    }

    /// Why `literal` cannot be enforced, said at each place that puts it into `formula`. `why` is
    /// for the atoms whose fault depends on what stands beside them.
    pub fn refusals(
        &self,
        algebra: &mut Algebra<'_>,
        (formula, kind): (Term, Type),
        literal: Term,
        why: &str,
    ) -> Result<Vec<Diagnostic>> {
        let facts: FxHashSet<Term> = algebra.conjuncts(formula).into_iter().collect();
        let (mut near, mut far) = (Vec::new(), Vec::new());
        // Strings, arrays and objects share the atoms for their sizes.
        let is_size = matches!(*algebra.node(literal), Node::AtLeast(_));
        let sites = self.sites.iter().filter(|site| site.atom.positive() == literal.positive());
        for site in sites.filter(|site| !is_size || site.kind == kind) {
            let own = algebra.project(site.owner.unwrap_or(Term::FALSE), kind)?;
            let is_near = algebra.conjuncts(own).iter().all(|part| facts.contains(part));
            if is_near { &mut near } else { &mut far }.push(site);
        }
        let refusals = if near.is_empty() { far } else { near }.into_iter().map(|site| {
            site.fault.clone().unwrap_or_else(|| {
                let name = site.keyword.value.key().unwrap_or_default();
                let message = format!("`{name}` cannot be enforced here: {why}");
                self.resources.diagnostic(site.keyword, "unenforceable", message)
            })
        });
        let mut refusals: Vec<_> = refusals.collect();
        if refusals.is_empty() {
            refusals.push(Diagnostic::new("unenforceable", format!("cannot be enforced: {why}")));
        }
        Ok(refusals)
    }

    /// An error that names a keyword that gives `literal`, and says that it `does` something. Also
    /// whether the keyword asks for the literal outright, rather than for its negation.
    pub fn fault(&self, literal: Term, kind: Type, code: &str, does: &str) -> (Diagnostic, bool) {
        let sites = self.sites.iter().filter(|site| site.kind == kind);
        let sites = sites.filter(|site| site.atom.positive() == literal.positive());
        let Some(site) = sites.min_by_key(|site| site.atom != literal) else {
            return (Diagnostic::new(code, format!("the schema {does}")), true);
        };
        let subject = if site.atom == literal { "" } else { "the negation of " };
        let name = site.keyword.value.key().unwrap_or_default();
        let message = format!("{subject}`{name}` {does}");
        (self.resources.diagnostic(site.keyword, code, message), site.atom == literal)
    }

    /// Places `error` at the subschema whose term is `term`, unless it has a place or is one for
    /// [`blame`](Self::blame).
    pub fn locate(&self, error: Diagnostic, term: Term) -> Diagnostic {
        if error.code() == TOO_COMPLEX {
            return error;
        }
        let found = self.places.iter().find(|&&(own, _)| own == term).map(|&(_, place)| place);
        match found.or((term == self.term).then(|| self.resources.root())) {
            Some(place) if error.span().is_none() && error.pointer().is_none() => {
                let error = error.at(place.value.key_span()).at_pointer(place.value.pointer());
                self.resources.in_file(place, error)
            }
            _ => error,
        }
    }
}

/// The constraining keyword that `name` is one slip away from.
fn misspelled(name: &str) -> Option<&'static str> {
    let close = |keyword: &str| {
        keyword.len() > 4
            && keyword.len().abs_diff(name.len()) <= 1
            && keyword.as_bytes()[..1].eq_ignore_ascii_case(&name.as_bytes()[..1])
            && strsim::osa_distance(&keyword.to_lowercase(), &name.to_lowercase()) <= 1
    };
    KEYWORDS.iter().filter(|keyword| keyword.constrains).map(|k| k.name).find(|k| close(k))
}
