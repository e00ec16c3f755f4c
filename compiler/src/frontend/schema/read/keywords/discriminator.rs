//! OpenAPI's `discriminator`, under [`Options::openapi`](crate::Options::openapi).
//!
//! It names a property whose value, the *tag*, says which schema an object has. A schema's tags are
//! those that the `mapping` gives it, or else its own name. There are two forms:
//!
//! - Beside `oneOf` or `anyOf`, each branch gets its tag.
//! - Anywhere else it is inherited. A reference to `Pet` then stands for each schema that extends
//!   `Pet` by `allOf`, with that schema's tag.

use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, Type};
use crate::frontend::schema::read::{Schema, Subschema};
use sgc_spec::json::Value;
use sgc_spec::keywords::openapi::{Discriminator, is_definition, is_definition_map, is_reference};
use std::ffi::OsStr;
use std::path::Path;

const UNIONS: [&str; 2] = ["oneOf", "anyOf"];

/// A discriminator, with the subschema that has it.
#[derive(Clone, Copy)]
struct Tagging<'d> {
    discriminator: Discriminator<'d>,
    owner: Subschema<'d>,
}

impl<'d> Tagging<'d> {
    fn of(owner: Subschema<'d>) -> Option<Self> {
        Some(Self { discriminator: Discriminator::of(owner.value())?, owner })
    }
}

/// Whether the `$ref` of `schema` gets its tag from the schema around it: from a definition that
/// extends the target, or from a union that has a discriminator.
pub(in crate::frontend::schema::read) fn leaves_tag_open(schema: Value<'_>) -> bool {
    let Some((list, around)) = schema.parent().and_then(|list| Some((list, list.parent()?))) else {
        return false;
    };
    match list.key() {
        Some("allOf") => is_definition(around),
        Some("oneOf" | "anyOf") => Discriminator::of(around).is_some(),
        _ => false,
    }
}

/// The `$ref` of a branch. OpenAPI 3.0 wraps it in `allOf` to put a title or description beside it.
fn reference_of(branch: Value<'_>) -> Option<Value<'_>> {
    let wrapped = branch.get("allOf").filter(|list| list.children().len() == 1);
    branch.get("$ref").or(wrapped.and_then(|list| list.find("/0/$ref")))
}

impl<'d> Schema<'d> {
    /// An object of a schema with a discriminator has to have the property.
    pub(super) fn require_tag(&self, algebra: &mut Algebra<'_>, schema: Subschema<'d>) -> Term {
        let Some(tagging) = self.tagging(schema) else { return Term::TRUE };
        let has_tag = algebra.atom(TermKind::Has(tagging.discriminator.property.into()));
        algebra.atom(TermKind::For(Type::Object, has_tag))
    }

    /// `term`, which is that of a branch of `union`, with the branch's tag.
    pub(in crate::frontend::schema::read) fn with_tag_of_branch(
        &mut self,
        algebra: &mut Algebra<'_>,
        union: Subschema<'d>,
        branch: Subschema<'d>,
        term: Term,
    ) -> Result<Term> {
        let (Some(tagging), Some(reference)) = (self.tagging(union), reference_of(branch.value()))
        else {
            return Ok(term);
        };
        let target = self.follow(branch.at(reference))?;
        self.with_tag(algebra, tagging, target, term)
    }

    /// The term of `schema`, or of all its subtypes if it has or inherits a discriminator.
    pub(in crate::frontend::schema::read) fn read_with_subtypes(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
    ) -> Result<Term> {
        let own = self.read_subschema(algebra, schema)?;
        let mut terms = Vec::new();
        for (subtype, tag) in self.subtypes(algebra, schema)? {
            let term = self.read_subschema(algebra, subtype)?;
            terms.push(algebra.and(&[term, tag]));
        }
        Ok(if terms.is_empty() { own } else { algebra.or(&terms) })
    }

    /// The schemas that `schema` stands for by inheritance, each with the term for its tags.
    pub(in crate::frontend::schema::read) fn subtypes(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
    ) -> Result<Vec<(Subschema<'d>, Term)>> {
        let has_name = is_definition(schema.value()) && schema.value().get("$ref").is_none();
        if !self.is_openapi || !(has_name || Tagging::of(schema).is_some()) {
            return Ok(Vec::new());
        }
        let mut taggings = self.bases(algebra, schema)?.into_iter().filter_map(Tagging::of);
        let Some(tagging) = taggings.find(|it| it.discriminator.is_inherited()) else {
            return Ok(Vec::new());
        };
        let mut subtypes = Vec::new();
        for candidate in self.possible_subtypes(tagging, schema) {
            // The schema that has the discriminator is abstract, unless it maps a tag to itself.
            let is_abstract =
                candidate == tagging.owner && self.mapped_tags(tagging, candidate).is_empty();
            if !is_abstract && self.bases(algebra, candidate)?.contains(&schema) {
                subtypes.push((candidate, self.with_tag(algebra, tagging, candidate, Term::TRUE)?));
            }
        }
        Ok(subtypes)
    }

    /// The definition that holds `part` in its `allOf`, if `base` is a union with a discriminator
    /// and has that definition for a branch. Read as JSON Schema, the two would go in a circle.
    pub(in crate::frontend::schema::read) fn extending_branch(
        &mut self,
        part: Subschema<'d>,
        base: Subschema<'d>,
    ) -> Option<Subschema<'d>> {
        self.tagging(base)?;
        let list = part.value().parent().filter(|list| list.key() == Some("allOf"))?;
        let definition = part.at(list.parent()?);
        let branches =
            UNIONS.iter().filter_map(|name| base.value().get(name)).flat_map(Value::children);
        let mut targets = branches.filter_map(|it| self.follow(base.at(reference_of(it)?)).ok());
        targets.any(|target| target.location == definition.location).then_some(definition)
    }

    /// What `base` says of its `branch`: all but the list of branches, and the branch's tag.
    pub(super) fn read_base_of(
        &mut self,
        algebra: &mut Algebra<'_>,
        base: Subschema<'d>,
        branch: Subschema<'d>,
    ) -> Result<Term> {
        let siblings = self.active_keywords(base);
        let mut parts = Vec::new();
        for keyword in siblings.iter().filter(|keyword| !UNIONS.contains(&keyword.name)) {
            parts.push(self.read_keyword(algebra, base, keyword, &siblings)?);
        }
        parts.push(self.require_tag(algebra, base));
        let term = algebra.and(&parts);
        match self.tagging(base) {
            Some(tagging) => self.with_tag(algebra, tagging, branch, term),
            None => Ok(term),
        }
    }

    fn tagging(&self, schema: Subschema<'d>) -> Option<Tagging<'d>> {
        self.is_openapi.then(|| Tagging::of(schema))?
    }

    /// What a schema is called in its document. A whole file goes by its name, less the extension.
    fn name_of(&self, schema: Subschema<'d>) -> Option<String> {
        let path = Path::new(&self.resources.files[schema.location.file].path);
        let stem =
            path.file_stem().and_then(OsStr::to_str).filter(|_| schema.value().parent().is_none());
        schema.value().key().or(stem).map(String::from)
    }

    /// The definitions beside or inside `schema`, and the targets of the mapping.
    fn possible_subtypes(
        &mut self,
        tagging: Tagging<'d>,
        schema: Subschema<'d>,
    ) -> Vec<Subschema<'d>> {
        let maps = schema.value().parent().into_iter().chain(schema.value().children());
        let definitions = maps.filter(|&map| is_definition_map(map)).flat_map(Value::children);
        // A definition that is a mere reference is another name for its target.
        let definitions = definitions.filter(|definition| definition.get("$ref").is_none());
        let mut candidates: Vec<_> = definitions.map(|definition| schema.at(definition)).collect();
        for (_, target) in tagging.discriminator.mapping() {
            if let Some(target) = self.mapping_target(tagging, target)
                && !candidates.contains(&target)
            {
                candidates.push(target);
            }
        }
        candidates
    }

    fn mapping_target(&mut self, tagging: Tagging<'d>, target: Value<'d>) -> Option<Subschema<'d>> {
        if !is_reference(target.as_str()?) {
            return None;
        }
        let location = self.resources.resolve(tagging.owner.at(target).location).ok()?;
        Some(Subschema { location, ..tagging.owner })
    }

    fn mapped_tags(&mut self, tagging: Tagging<'d>, schema: Subschema<'d>) -> Vec<&'d str> {
        let mut tags = Vec::new();
        for (tag, target) in tagging.discriminator.mapping() {
            let location = self.mapping_target(tagging, target).map(|target| target.location);
            if location == Some(schema.location) || target.as_str() == schema.value().key() {
                tags.push(tag);
            }
        }
        tags
    }

    /// `term`, which is that of `schema`, with only the tags of `schema`.
    fn with_tag(
        &mut self,
        algebra: &mut Algebra<'_>,
        tagging: Tagging<'d>,
        schema: Subschema<'d>,
        term: Term,
    ) -> Result<Term> {
        let property = tagging.discriminator.property;
        algebra.spend(tagging.discriminator.mapping().count())?;
        let name = self.name_of(schema);
        let mut tags: Vec<&str> = self.mapped_tags(tagging, schema);
        if tags.is_empty() {
            tags.extend(name.as_deref());
        }
        if tags.is_empty() || self.lists_other_tags(algebra, schema, property, &tags)? {
            return Ok(term);
        }
        let tags = algebra.names(tags);
        let member = algebra.atom(TermKind::Member(property.into(), tags));
        let tagged = algebra.atom(TermKind::For(Type::Object, member));
        Ok(algebra.and(&[term, tagged]))
    }

    /// Whether `schema` lists values for `property`, and none of `tags` among them. Many documents
    /// give the tags only in this way, and then those are the ones that count.
    fn lists_other_tags(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
        property: &str,
        tags: &[&str],
    ) -> Result<bool> {
        for base in self.bases(algebra, schema)? {
            let declared = base.value().get("properties").and_then(|it| it.get(property));
            let Some(declared) = declared else { continue };
            for part in self.bases(algebra, base.at(declared))? {
                let mut listed: Vec<_> = part.value().get("const").into_iter().collect();
                listed.extend(part.value().get("enum").into_iter().flat_map(Value::children));
                let is_tag =
                    |value: &Value<'_>| value.as_str().is_some_and(|it| tags.contains(&it));
                if !listed.is_empty() && !listed.iter().any(is_tag) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// `schema`, and all that it extends by `allOf` and `$ref`. A broken reference is left out,
    /// since it is an error only where it is read.
    fn bases(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
    ) -> Result<Vec<Subschema<'d>>> {
        let mut bases = vec![schema];
        let mut visited = 0;
        while let Some(&base) = bases.get(visited) {
            algebra.spend(bases.len())?;
            let parts = base.value().get("allOf").into_iter().flat_map(Value::children);
            let mut next: Vec<_> = parts.map(|part| base.at(part)).collect();
            next.extend(base.value().get("$ref").and_then(|it| self.follow(base.at(it)).ok()));
            next.retain(|new| !bases.contains(new));
            bases.extend(next);
            visited += 1;
        }
        Ok(bases)
    }
}
