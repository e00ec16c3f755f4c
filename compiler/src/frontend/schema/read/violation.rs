//! Follows a value through a schema as it is written, to explain a text.
//!
//! It finds the subschemas that lead to a place in the value, and the keyword that the text breaks
//! first. Of a union it follows the branch that the text keeps to for longest.

use super::active::{ActiveKeyword, ActiveKeywords};
use super::keywords::leaves_tag_open;
use super::location::SchemaLocation;
use super::{Schema, Subschema};
use crate::base::{Code, Diagnostic};
use crate::frontend::schema::algebra::{Algebra, Result, Term, deeper};
use rustc_hash::FxHashMap;
use sgc_runtime::internal::{item_step, member_step};
use sgc_spec::json::{Value, ValueKind};

/// The keywords that a value cannot be said to break until it has ended.
const JUDGED_AT_END: &[&str] = &[
    "required",
    "minLength",
    "minItems",
    "minProperties",
    "contains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "not",
];

/// A value that was parsed from a text, and a place in that text.
#[derive(Clone, Copy)]
pub struct Instance<'v> {
    pub value: Value<'v>,
    /// The bytes of the text that were given. The rest was added to make it whole.
    pub given_length: usize,
    /// The place, in bytes.
    pub offset: usize,
    /// The path of the value at that place.
    pub path: &'v str,
}

/// What a schema says of an [`Instance`]. Each diagnostic only gives a place in the schema.
pub struct Examination {
    /// Each path from the root to the place, with the subschema for it.
    pub trail: Vec<(String, Diagnostic)>,
    /// The keyword that is broken first, and the path of the value that breaks it.
    pub violation: Option<(String, String, Diagnostic)>,
    /// Whether the schema allows the value as it was completed.
    pub is_valid: bool,
}

#[derive(Clone, Default)]
struct Finding<'d, 'v> {
    /// From the innermost value out.
    trail: Vec<(Value<'v>, SchemaLocation<'d>)>,
    violation: Option<Violation<'d, 'v>>,
}

#[derive(Clone, Copy)]
struct Violation<'d, 'v> {
    /// Where in the text it shows.
    offset: usize,
    value: Value<'v>,
    keyword: SchemaLocation<'d>,
}

impl Finding<'_, '_> {
    /// How far the text gets before it breaks a keyword.
    fn reach(&self) -> usize {
        self.violation.map_or(usize::MAX, |violation| violation.offset)
    }

    /// Adds what another keyword of the same schema has found.
    fn merge(&mut self, other: Self) {
        if other.reach() < self.reach() {
            self.violation = other.violation;
        }
        if other.trail.len() > self.trail.len() {
            self.trail = other.trail;
        }
    }
}

impl<'d> Schema<'d> {
    pub fn examine(
        &mut self,
        algebra: &mut Algebra<'_>,
        instance: Instance<'_>,
    ) -> Result<Examination> {
        let root = self.root();
        let on_path = |value: &Value<'_>| is_prefix(&path_of(*value), instance.path);
        let chain = std::iter::successors(Some(instance.value), |it| it.children().rfind(on_path));
        let path_ids = chain.map(Value::id).collect();
        let mut examiner =
            Examiner { schema: self, algebra, instance, path_ids, known: FxHashMap::default() };
        let Finding { trail, violation } = examiner.with_subtypes(root, instance.value)?;
        let is_valid = algebra.evaluate(self.term, instance.value)? == Term::TRUE;

        let place = |location: SchemaLocation<'d>| {
            self.resources.diagnostic(location, Code::Rejected, "").at(location.value.key_span())
        };
        let trail =
            trail.into_iter().rev().map(|(value, at)| (path_of(value), place(at))).collect();
        let violation = violation.map(|Violation { value, keyword, .. }| {
            (keyword_name(keyword.value).to_owned(), path_of(value), place(keyword))
        });
        Ok(Examination { trail, violation, is_valid })
    }
}

fn path_of(value: Value<'_>) -> String {
    let mut steps = Vec::new();
    for inner in value.ancestors() {
        steps.push(match (inner.key(), inner.parent()) {
            (Some(key), _) => member_step(key),
            (None, Some(array)) => item_step(array.index_of(inner)),
            (None, None) => "$".into(),
        });
    }
    steps.reverse();
    steps.concat()
}

/// The `discriminator` of `schema`, or the schema itself if it only inherits one.
fn discriminator_of(schema: Subschema<'_>) -> Subschema<'_> {
    schema.value().get("discriminator").map_or(schema, |keyword| schema.at(keyword))
}

fn is_prefix(start: &str, path: &str) -> bool {
    path.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The keyword at `value`, or the one that holds it if it is the schema `false` in a list or a map.
fn keyword_name(value: Value<'_>) -> &str {
    let is_in_map =
        matches!(value.parent().and_then(Value::key), Some("properties" | "patternProperties"));
    let skipped = usize::from(is_in_map && value.as_bool() == Some(false));
    value.ancestors().skip(skipped).find_map(Value::key).unwrap_or("false")
}

struct Examiner<'s, 'a, 'd, 'v> {
    schema: &'s mut Schema<'d>,
    algebra: &'s mut Algebra<'a>,
    instance: Instance<'v>,
    /// The ids of the values from the root to the place, which ascend.
    path_ids: Vec<u32>,
    /// By the id of the value. Unions inside unions would otherwise take exponential time.
    known: FxHashMap<(Subschema<'d>, u32), Finding<'d, 'v>>,
}

impl<'d, 'v> Examiner<'_, '_, 'd, 'v> {
    fn subschema(&mut self, schema: Subschema<'d>, value: Value<'v>) -> Result<Finding<'d, 'v>> {
        if let Some(known) = self.known.get(&(schema, value.id())) {
            return Ok(known.clone());
        }
        let mut finding = Finding::default();
        if schema.value().as_bool() == Some(false) {
            finding = self.broken(schema, value, value.key_span().start);
        }
        let entered = self.schema.enter_resource(self.algebra, schema)?;
        let siblings = self.schema.active_keywords(entered);
        for keyword in siblings.iter() {
            finding.merge(deeper(|| self.keyword(entered, keyword, &siblings, value))?);
        }
        let is_in_trail = finding.trail.last().is_some_and(|(last, _)| last.id() == value.id());
        if self.path_ids.binary_search(&value.id()).is_ok() && !is_in_trail {
            finding.trail.push((value, schema.location));
        }
        self.algebra.spend(finding.trail.len())?;
        self.known.insert((schema, value.id()), finding.clone());
        Ok(finding)
    }

    fn keyword(
        &mut self,
        schema: Subschema<'d>,
        keyword: ActiveKeyword<'d>,
        siblings: &ActiveKeywords<'d>,
        value: Value<'v>,
    ) -> Result<Finding<'d, 'v>> {
        if matches!(keyword.name, "$ref" | "$dynamicRef" | "$recursiveRef") {
            let target = self.schema.follow(keyword.argument)?;
            if !leaves_tag_open(schema.value()) {
                return self.with_subtypes(target, value);
            }
            // A base that lists this schema as a branch is judged whole, below.
            if self.schema.extending_branch(schema, target).is_none() {
                return self.subschema(target, value);
            }
        }
        if let Some(applied) = self.applied(keyword, siblings, value)? {
            let mut finding = Finding::default();
            for (inner_schema, inner_value) in applied {
                finding.merge(self.subschema(inner_schema, inner_value)?);
            }
            return Ok(finding);
        }
        let is_union = matches!(keyword.name, "anyOf" | "oneOf");
        let mut finding = Finding::default();
        if is_union {
            let mut branches = Vec::new();
            for branch in keyword.argument.children() {
                let tag =
                    self.schema.with_tag_of_branch(self.algebra, schema, branch, Term::TRUE)?;
                branches.push((branch, tag));
            }
            finding = self.best_branch(schema, keyword.argument, branches, value)?;
            if finding.violation.is_some() {
                return Ok(finding);
            }
        }
        let term = self.schema.read_keyword(self.algebra, schema, keyword, siblings)?;
        if self.algebra.evaluate(term, value)? == Term::FALSE {
            let span = value.span();
            let offset = if is_union || JUDGED_AT_END.contains(&keyword.name) {
                span.end - 1
            } else if keyword.name != "type" && value.children().len() > 0 {
                // An array or object with too much in it is at fault wherever the text stops.
                self.instance.offset.clamp(span.start, span.end - 1)
            } else {
                span.start
            };
            finding.merge(self.broken(keyword.argument, value, offset));
        }
        Ok(finding)
    }

    /// Each subschema of `keyword` with the value that it applies to, if that is all that it does.
    fn applied(
        &mut self,
        ActiveKeyword { name, argument }: ActiveKeyword<'d>,
        siblings: &ActiveKeywords<'d>,
        value: Value<'v>,
    ) -> Result<Option<Vec<(Subschema<'d>, Value<'v>)>>> {
        let items = value.children().filter(|_| value.is_array());
        let mut applied = Vec::new();
        match name {
            "allOf" => applied.extend(argument.children().map(|part| (part, value))),
            "then" | "else" => {
                let Some(condition) = siblings.get("if") else { return Ok(None) };
                let condition = self.schema.read_subschema(self.algebra, condition)?;
                if self.algebra.evaluate(condition, value)? == Term::constant(name == "then") {
                    applied.push((argument, value));
                }
            }
            "properties" => {
                for (key, member) in value.members() {
                    applied.extend(argument.value().get(key).map(|it| (argument.at(it), member)));
                }
            }
            "patternProperties" | "additionalProperties" => {
                let key_sets = self.schema.read_key_patterns(self.algebra, siblings)?;
                for (key, member) in value.members() {
                    let text = ValueKind::String(key.into());
                    let mut matching = Vec::new();
                    let patterns = siblings.get("patternProperties").into_iter();
                    for (&keys, schema) in
                        key_sets.iter().zip(patterns.flat_map(Subschema::children))
                    {
                        if self.algebra.contains_scalar(keys, &text)? == Some(true) {
                            matching.push((schema, member));
                        }
                    }
                    let is_declared =
                        siblings.value("properties").is_some_and(|it| it.get(key).is_some());
                    if name == "patternProperties" {
                        applied.extend(matching);
                    } else if matching.is_empty() && !is_declared {
                        applied.push((argument, member));
                    }
                }
            }
            "items" | "prefixItems" if argument.value().is_array() => {
                applied.extend(argument.children().zip(items));
            }
            "items" => {
                let first = siblings.tuple_length("prefixItems").unwrap_or(0);
                applied.extend(items.skip(first).map(|item| (argument, item)));
            }
            _ => return Ok(None),
        }
        Ok(Some(applied))
    }

    /// What `schema` finds, or the subtype of it that the value's tag selects.
    fn with_subtypes(
        &mut self,
        schema: Subschema<'d>,
        value: Value<'v>,
    ) -> Result<Finding<'d, 'v>> {
        let subtypes = self.schema.subtypes(self.algebra, schema)?;
        if subtypes.is_empty() {
            return self.subschema(schema, value);
        }
        self.best_branch(schema, discriminator_of(schema), subtypes, value)
    }

    /// Each of the `branches` of `owner` comes with the term for its tags. If several fail at one
    /// place, none of them is the one that was meant, and the blame goes to `keyword`.
    fn best_branch(
        &mut self,
        owner: Subschema<'d>,
        keyword: Subschema<'d>,
        branches: Vec<(Subschema<'d>, Term)>,
        value: Value<'v>,
    ) -> Result<Finding<'d, 'v>> {
        let mut findings = Vec::new();
        for (branch, tag) in branches {
            if self.algebra.evaluate(tag, value)? != Term::FALSE {
                findings.push(self.subschema(branch, value)?);
            }
        }
        if findings.is_empty() {
            let offset = self.instance.offset.clamp(value.span().start, value.span().end - 1);
            return Ok(self.broken(discriminator_of(owner), value, offset));
        }
        // A branch for another type says less than any other that fails as early.
        let rank = |finding: &Finding<'_, '_>| {
            let is_of_type = |it: Violation<'_, '_>| it.keyword.value.key() != Some("type");
            (finding.reach(), finding.violation.is_none_or(is_of_type))
        };
        let best_rank = findings.iter().map(rank).max();
        findings.retain(|finding| Some(rank(finding)) == best_rank);
        let is_tied = findings.len() > 1;
        let mut best = findings.into_iter().next().unwrap_or_default();
        if is_tied && let Some(violation) = &mut best.violation {
            violation.keyword = keyword.location;
        }
        Ok(best)
    }

    /// A violation that shows at `offset`, unless that part of the text was never given.
    fn broken(&self, keyword: Subschema<'d>, value: Value<'v>, offset: usize) -> Finding<'d, 'v> {
        let violation = Violation { offset, value, keyword: keyword.location };
        let is_given = offset < self.instance.given_length;
        Finding { trail: Vec::new(), violation: is_given.then_some(violation) }
    }
}
