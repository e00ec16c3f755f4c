//! Reads a schema into a term of the algebra.
//!
//! Each subschema is read once, and only if something applies it. A reference is replaced by its
//! target's term, so equal subschemas are equal terms however they are written. Only a schema that
//! is met again while it is being read becomes a [`TermKind::Recursive`].
//!
//! - `resources`, `references` and `scope` find what a reference names.
//! - `active` picks the keywords of a subschema that apply, and `keywords` gives each its term.
//! - A term does not say where it was written. `origins`, `blame` and `explain` lead from a term
//!   back to the text, for diagnostics. `violation` finds the keyword that a given value breaks.

mod active;
mod blame;
mod empty_properties;
mod explain;
mod keywords;
mod location;
mod origins;
mod recursion;
mod references;
mod resources;
mod scope;
mod violation;

use super::algebra::{Algebra, Result, Term, TermKind, Type, deeper};
use crate::base::Options;
use crate::frontend::source::Source;
use location::SchemaLocation;
use origins::{AtomOrigin, TermOrigin};
use recursion::RecursiveSchema;
pub use references::Shelf;
use resources::Resources;
use rustc_hash::{FxHashMap, FxHashSet};
use scope::{ScopeId, Scopes};
use sgc_spec::json::{Decimal, Value};
pub use violation::{Examination, Instance};

/// A subschema, or a keyword's value, as reached by one route. The route matters because it decides
/// what a `$dynamicRef` names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Subschema<'d> {
    location: SchemaLocation<'d>,
    scope: ScopeId,
}

impl<'d> Subschema<'d> {
    fn value(self) -> Value<'d> {
        self.location.value
    }

    /// Another value of the same file, reached by the same route.
    fn at(self, value: Value<'d>) -> Self {
        Self { location: self.location.at(value), ..self }
    }

    fn children(self) -> impl Iterator<Item = Self> {
        self.value().children().map(move |child| self.at(child))
    }
}

/// How far the reading of a subschema has come.
#[derive(Clone, Copy)]
enum ReadStatus {
    Started,
    /// It was met again before it was finished, and stands for the [`TermKind::Recursive`] with
    /// this number.
    Recursive(usize),
    Finished(Term),
}

/// A schema as a term, with all that links the term back to its text.
pub struct Schema<'d> {
    pub term: Term,
    /// The targets of references, each with the key that it is written under.
    pub definitions: Vec<(Term, &'d str)>,
    /// The whole numbers that an `enum` or `const` writes with a point, like `1.0`.
    pub pointed: FxHashSet<Decimal>,
    pub resources: Resources<'d>,
    /// Whether objects take no key that their schema does not declare.
    closed_objects: bool,
    /// Whether OpenAPI's `discriminator` and formats are enforced.
    is_openapi: bool,
    statuses: FxHashMap<Subschema<'d>, ReadStatus>,
    scopes: Scopes<'d>,
    recursive_schemas: Vec<RecursiveSchema<'d>>,
    /// One for each subschema, in the order finished, so the inner come before the outer.
    term_origins: Vec<TermOrigin<'d>>,
    atom_origins: Vec<AtomOrigin<'d>>,
    /// What each pattern gave, so that one that is written twice is compiled once.
    patterns: FxHashMap<&'d str, Result<Term>>,
    /// The messages of the warnings so far.
    warned: FxHashSet<String>,
}

impl<'d> Schema<'d> {
    /// Reads `root` as a whole schema: `#` refers to it, wherever it stands in its document.
    ///
    /// If it `is_strict`, its objects are closed even if the options do not ask for that, but its
    /// dictionaries are not.
    pub fn read(
        algebra: &mut Algebra<'_>,
        source: &'d Source,
        options: &Options,
        is_strict: bool,
        root: Value<'d>,
        shelf: &'d Shelf,
    ) -> Result<Self> {
        let mut schema = Self {
            term: Term::FALSE,
            definitions: Vec::new(),
            pointed: FxHashSet::default(),
            resources: Resources::new(source, root, &options.limits, shelf)?,
            closed_objects: options.closed_objects || is_strict,
            is_openapi: options.openapi,
            statuses: FxHashMap::default(),
            scopes: Scopes::new(),
            recursive_schemas: Vec::new(),
            term_origins: Vec::new(),
            atom_origins: Vec::new(),
            patterns: FxHashMap::default(),
            warned: FxHashSet::default(),
        };
        let term = schema.read_with_subtypes(algebra, schema.root());
        let term = term.map_err(|error| schema.blame(algebra, error))?;
        schema.check_recursion(algebra)?;
        if is_strict && !options.closed_objects {
            // `"properties": {}` is how a tool says that it has no arguments.
            let has_no_keys = root.get("properties").is_some_and(|it| it.children().len() == 0)
                && algebra.project(term, Type::Object)? == Term::TRUE;
            algebra.keeps_dictionaries = !has_no_keys;
        }
        schema.term = schema.closed(algebra, term);
        Ok(schema)
    }

    /// `term` with its objects closed to undeclared keys, if the options ask for that.
    pub fn closed(&self, algebra: &mut Algebra<'_>, term: Term) -> Term {
        if self.closed_objects { algebra.atom(TermKind::Closed(term)) } else { term }
    }

    fn root(&self) -> Subschema<'d> {
        Subschema { location: self.resources.root(), scope: ScopeId::EMPTY }
    }

    /// The term of `schema`, which is worked out only the first time.
    fn read_subschema(&mut self, algebra: &mut Algebra<'_>, schema: Subschema<'d>) -> Result<Term> {
        if let Some(truth) = schema.value().as_bool() {
            return Ok(Term::constant(truth));
        }
        let schema = self.enter_resource(algebra, schema)?;
        match self.statuses.get(&schema) {
            None => self.read_new_subschema(algebra, schema),
            Some(&ReadStatus::Finished(term)) => Ok(term),
            Some(&ReadStatus::Recursive(number)) => Ok(algebra.atom(TermKind::Recursive(number))),
            Some(ReadStatus::Started) => {
                // The body is filled in once the subschema is finished.
                let number = algebra.recursive.len();
                algebra.recursive.push(Term::FALSE);
                self.statuses.insert(schema, ReadStatus::Recursive(number));
                Ok(algebra.atom(TermKind::Recursive(number)))
            }
        }
    }

    fn read_new_subschema(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
    ) -> Result<Term> {
        let location = schema.location;
        self.statuses.insert(schema, ReadStatus::Started);
        let first_step = algebra.steps();
        let mut term = match deeper(|| self.read_keywords(algebra, schema)) {
            Ok(term) => term,
            Err(error) if algebra.was_costly(first_step) => {
                return Err(self.blame_at(algebra, error, location));
            }
            Err(error) => return Err(error),
        };
        if let ReadStatus::Recursive(number) = self.statuses[&schema] {
            algebra.recursive[number] = term;
            self.recursive_schemas.push(RecursiveSchema { number, location });
            term = algebra.atom(TermKind::Recursive(number));
        }
        self.statuses.insert(schema, ReadStatus::Finished(term));
        self.term_origins.push(TermOrigin { term, location });
        Ok(term)
    }
}
