//! Dynamic scopes, which decide what a `$dynamicRef` or a `$recursiveRef` names.
//!
//! Such a reference names the outermost schema with its anchor, among the resources that were
//! passed on the way to it. A scope holds just those outermost anchors, so all the routes that
//! agree on them share one reading of a subschema. Most schemas have only the empty scope.

use super::location::SchemaLocation;
use super::resources::DynamicAnchor;
use super::{Schema, Subschema};
use crate::base::{Interner, define_id};
use crate::frontend::schema::algebra::{Algebra, Result};

define_id! {
    /// One of the [`Scopes`].
    pub(super) struct ScopeId;
}

impl ScopeId {
    /// The scope with no anchors.
    pub const EMPTY: Self = Self(0);
}

/// The scopes met so far, each with its anchors in order of name.
pub(super) struct Scopes<'d>(Interner<ScopeId, Vec<DynamicAnchor<'d>>>);

impl<'d> Scopes<'d> {
    pub fn new() -> Self {
        let mut scopes = Interner::default();
        scopes.intern(Vec::new());
        Self(scopes)
    }

    /// `scope` with each of `anchors` whose name it lacks.
    fn extend(
        &mut self,
        algebra: &mut Algebra<'_>,
        scope: ScopeId,
        anchors: &[DynamicAnchor<'d>],
    ) -> Result<ScopeId> {
        let outer = &self.0[scope];
        algebra.spend(1 + anchors.len() * outer.len())?;
        let is_new = |anchor: &&DynamicAnchor<'d>| find_anchor(outer, anchor.name).is_none();
        let added: Vec<_> = anchors.iter().filter(is_new).copied().collect();
        if added.is_empty() {
            return Ok(scope);
        }
        let mut extended = [&outer[..], &added].concat();
        extended.sort_by_key(|anchor| anchor.name);
        // The cost grows with the number of scopes, so that the limit on steps bounds that number.
        algebra.spend(self.0.len())?;
        Ok(self.0.intern(extended))
    }
}

fn find_anchor<'d>(anchors: &[DynamicAnchor<'d>], name: &str) -> Option<SchemaLocation<'d>> {
    anchors.iter().find(|anchor| anchor.name == name).map(|anchor| anchor.schema)
}

impl<'d> Schema<'d> {
    /// `schema`, with the dynamic anchors of its resource added to its scope.
    pub(super) fn enter_resource(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
    ) -> Result<Subschema<'d>> {
        let anchors = &self.resources.of(schema.location).dynamic_anchors;
        let scope = self.scopes.extend(algebra, schema.scope, anchors)?;
        Ok(Subschema { scope, ..schema })
    }

    /// The target of a `$ref`, `$dynamicRef` or `$recursiveRef`.
    pub(super) fn follow(&mut self, reference: Subschema<'d>) -> Result<Subschema<'d>> {
        let static_target = self.resources.resolve(reference.location)?;
        let location = self.dynamic_target(reference, static_target).unwrap_or(static_target);
        Ok(Subschema { location, ..reference })
    }

    /// The schema that the scope puts in place of `static_target`. That happens only if the
    /// reference is dynamic and names `static_target` by a dynamic anchor.
    fn dynamic_target(
        &self,
        reference: Subschema<'d>,
        static_target: SchemaLocation<'d>,
    ) -> Option<SchemaLocation<'d>> {
        if reference.value().key() == Some("$ref") {
            return None;
        }
        let (_, name) = reference.value().as_str()?.split_once('#')?;
        let anchored = find_anchor(&self.resources.of(static_target).dynamic_anchors, name)?;
        if anchored != static_target {
            return None;
        }
        find_anchor(&self.scopes.0[reference.scope], name)
    }
}
