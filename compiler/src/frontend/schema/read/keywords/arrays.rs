//! The keywords about an array's items.

use super::count;
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, Type};
use crate::frontend::schema::read::active::{ActiveKeyword, ActiveKeywords};
use crate::frontend::schema::read::{Schema, Subschema};

impl<'d> Schema<'d> {
    pub(super) fn read_array_keyword(
        &mut self,
        algebra: &mut Algebra<'_>,
        keyword: ActiveKeyword<'d>,
        siblings: &ActiveKeywords<'d>,
    ) -> Result<Term> {
        let ActiveKeyword { name, argument } = keyword;
        match name {
            "uniqueItems" if siblings.is_true(name) => {
                let unique = algebra.atom(TermKind::Unique);
                self.note_origin(unique, Type::Array, argument);
                Ok(unique)
            }
            "contains" => self.read_contains(algebra, argument, siblings),
            // This is `prefixItems`, or `items` in the drafts before it.
            _ if argument.value().is_array() => self.read_tuple(algebra, argument),
            "items" => {
                let first_index = siblings.tuple_length("prefixItems").unwrap_or(0);
                self.read_later_items(algebra, argument, first_index)
            }
            "additionalItems" => self.read_additional_items(algebra, argument, siblings),
            _ => Ok(Term::TRUE),
        }
    }

    /// Reads `contains`, with the `minContains` and `maxContains` beside it.
    fn read_contains(
        &mut self,
        algebra: &mut Algebra<'_>,
        contains: Subschema<'d>,
        siblings: &ActiveKeywords<'d>,
    ) -> Result<Term> {
        let wanted = self.read_subschema(algebra, contains)?;
        // The items that miss the negation are the items that match.
        let matches_at_most = |most| TermKind::Misses { from: 0, of: !wanted, most };

        let mut lower_bound = Term::TRUE;
        let min = siblings.value("minContains").map_or(1, count);
        if min > 0 {
            lower_bound = !algebra.atom(matches_at_most(min - 1));
            let keyword = siblings.get("minContains").unwrap_or(contains);
            self.note_origin(lower_bound, Type::Array, keyword);
        }
        let mut upper_bound = Term::TRUE;
        if let Some(max) = siblings.get("maxContains") {
            upper_bound = algebra.atom(matches_at_most(count(max.value())));
            self.note_origin(upper_bound, Type::Array, max);
        }
        Ok(algebra.and(&[lower_bound, upper_bound]))
    }

    /// Reads a list with a schema for each of the first items.
    fn read_tuple(&mut self, algebra: &mut Algebra<'_>, list: Subschema<'d>) -> Result<Term> {
        let mut items = Vec::new();
        for (index, term) in self.read_children(algebra, list)?.into_iter().enumerate() {
            items.push(algebra.atom(TermKind::Item(index, term)));
        }
        Ok(algebra.and(&items))
    }

    /// `additionalItems` applies only after a list in `items`.
    fn read_additional_items(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
        siblings: &ActiveKeywords<'d>,
    ) -> Result<Term> {
        if let Some(first_index) = siblings.tuple_length("items") {
            return self.read_later_items(algebra, schema, first_index);
        }
        if siblings.has("prefixItems") {
            let message = "`additionalItems` is ignored beside `prefixItems`";
            self.warn_ignored(schema.location, message, "write `items`");
        }
        Ok(Term::TRUE)
    }

    /// Reads the schema of every item from `first_index` on.
    fn read_later_items(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
        first_index: usize,
    ) -> Result<Term> {
        let item = self.read_subschema(algebra, schema)?;
        Ok(items_from(algebra, first_index, item))
    }
}

/// Every item from `first_index` on is in `item`.
pub(super) fn items_from(algebra: &mut Algebra<'_>, first_index: usize, item: Term) -> Term {
    algebra.atom(TermKind::Misses { from: first_index, of: item, most: 0 })
}
