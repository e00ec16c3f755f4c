//! Names the rules of one schema.
//!
//! Snapshots show these names, so an edit in one place should not rename the rules elsewhere. A rule
//! is therefore named after the definition that it spells, as in `defs.address`, or else after the
//! first path to it, as in `root.orders[]`.

use crate::frontend::schema::algebra::{Algebra, Result, Term, Type, TypedTerm};
use crate::frontend::schema::read::Schema;
use crate::frontend::schema::wording::child_path;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct RuleNames {
    /// The name of each definition, by its term.
    terms: FxHashMap<Term, String>,
    /// The same, by its formulas for arrays and for objects. These find a definition that is only a
    /// part of a term, as it is beside `null` in an `anyOf`.
    formulas: FxHashMap<TypedTerm, String>,
    /// How many rules have claimed each name.
    claims: FxHashMap<String, usize>,
}

impl RuleNames {
    /// Finds the names of the definitions of `schema`, whose own name is `schema_name`.
    pub fn new(algebra: &mut Algebra<'_>, schema: &Schema<'_>, schema_name: &str) -> Result<Self> {
        let prefix = match schema_name {
            "root" => "defs".to_owned(),
            _ => format!("{schema_name}.defs"),
        };
        let mut names = Self::default();
        for &(term, key) in &schema.definitions {
            let term = schema.closed(algebra, term);
            if term == schema.term || names.terms.contains_key(&term) {
                continue;
            }
            let name = child_path(&prefix, key);
            for kind in Type::CONTAINERS {
                let formula = TypedTerm { term: algebra.project(term, kind)?, kind };
                names.formulas.entry(formula).or_insert_with(|| name.clone());
            }
            names.terms.insert(term, name);
        }
        Ok(names)
    }

    /// The name of the definition whose term this is.
    pub fn of_term(&self, term: Term) -> Option<&str> {
        self.terms.get(&term).map(String::as_str)
    }

    /// The name of the definition whose arrays or objects these are.
    pub fn of_formula(&self, formula: TypedTerm) -> Option<&str> {
        self.formulas.get(&formula).map(String::as_str)
    }

    /// `name` for the first rule that asks for it, then `name~2`, and so on.
    pub fn claim(&mut self, name: &str) -> String {
        let claims = self.claims.entry(name.to_owned()).or_default();
        *claims += 1;
        if *claims == 1 { name.to_owned() } else { format!("{name}~{claims}") }
    }
}
